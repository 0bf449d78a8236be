"""JSON: a list of products, which may be under a key; or a product on each line."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import pandas as pd

from ... import limits
from ...errors import CatalogError
from ...values.names import name_key
from ..chunks import Chunk, Dialect, ReadOptions
from ..input_file import InputFile
from ..streams import encoding_of, line_blocks, lines_of, open_text
from .nested import Keys, Object, Objects, object_chunks


def _whole_number(digits: str) -> int | str:
    return int(digits) if len(digits) < 19 else digits  # longer ones are codes


_FEW = 10
_LIST_NAME = re.compile("products|items|data|results|records", re.IGNORECASE)
DECODER = json.JSONDecoder(parse_int=_whole_number, strict=False)


@contextmanager
def _within_nesting_limit() -> Iterator[None]:
    try:
        yield
    except RecursionError:
        limits.check_nesting(limits.NESTING + 1)


def _object_on(line: str, number: int) -> Object:
    try:
        value = DECODER.decode(line)
    except ValueError as error:
        raise CatalogError(
            f"Line {number} is not a whole JSON object. JSON Lines has one object on each line."
        ) from error
    if not isinstance(value, dict):
        raise CatalogError(f"Line {number} is not an object. Write one on each line.")
    return value


def _objects_on(lines: list[str], numbers: list[int]) -> list[Object]:
    """As one list, which is twice as quick; and one by one only to name the line at fault."""
    with suppress(ValueError):
        objects: list[Object] = DECODER.decode(f"[{','.join(lines)}]")
        if list(map(type, objects)) == [dict] * len(lines):
            return objects
    return list(map(_object_on, lines, numbers))


def read_json_lines(file: InputFile, options: ReadOptions) -> Iterator[Chunk]:
    """A chunk's origin is the number of its first line, and its lines."""
    encoding = encoding_of(file, options.encoding)

    def blocks() -> Iterator[Objects]:
        first = 1
        for text, done in line_blocks(file, encoding):
            lines = lines_of(text)
            numbers = [number for number, line in enumerate(lines, first) if not line.isspace()]
            objects = _objects_on([lines[number - first] for number in numbers], numbers)
            index = pd.Index(np.array(numbers, np.int64), name="line")
            yield Objects(objects, index, done, (first, lines))
            first += len(lines)

    with _within_nesting_limit():
        yield from object_chunks(file, options, Dialect(encoding), blocks)


def _lists_in(value: Any, keys: Keys = ()) -> Iterator[tuple[Keys, list[Any]]]:
    """Each list of objects that could be the products."""
    limits.check_nesting(len(keys))
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _lists_in(inner, (*keys, key))
    elif isinstance(value, list) and any(isinstance(each, dict) for each in value):
        yield keys, value
        if not keys and len(value) < _FEW:  # phpMyAdmin lists a header, a database and a table
            for position, each in enumerate(value):
                yield from (
                    found for found in _lists_in(each, (str(position),)) if found[0][-1] == "data"
                )


def _find_products(document: Any, options: ReadOptions) -> tuple[Keys | None, list[Any], int]:
    """The list with the most of the expected keys, or else the longest; and how many there are.

    Its keys are None if the document is itself one product.
    """
    wanted = {name_key(name.partition(".")[0]) for name in options.expected}

    def fitness(found: tuple[Keys | None, list[Any]]) -> tuple[int, ...]:
        keys = {key for each in found[1][:1000] if isinstance(each, dict) for key in each}
        path = found[0] or ()
        is_named = bool(path) and _LIST_NAME.fullmatch(path[-1]) is not None
        is_outer = not any(map(str.isdecimal, path))
        # A wrapper may have a "title" of its own, beside its "products".
        matches = len(wanted & set(map(name_key, keys))) * (found[0] is not None or not is_wrapper)
        return matches, is_outer, is_named, len(found[1])

    lists: list[tuple[Keys | None, list[Any]]] = list(_lists_in(document))
    is_wrapper = any(keys and _LIST_NAME.fullmatch(keys[-1]) for keys, _ in lists)
    is_product = isinstance(document, dict) and any(
        isinstance(value, str) for value in document.values()
    )
    values = document.items() if isinstance(document, dict) else [("products", document)]
    if not lists and any(value == [] and _LIST_NAME.fullmatch(key) for key, value in values):
        raise CatalogError("It has no products. Check the export.")
    if not lists and not is_product:
        raise CatalogError("It holds no list of products. Export one JSON object for each product.")
    return *max(lists + [(None, [document])] * is_product, key=fitness), len(lists)


def _document_chunk(file: InputFile, options: ReadOptions) -> Chunk:
    encoding = encoding_of(file, options.encoding)
    try:
        with open_text(file, encoding) as text:
            keys, objects, lists = _find_products(DECODER.decode(text.read()), options)
    except json.JSONDecodeError as error:
        raise CatalogError(
            f"It is not valid JSON at line {error.lineno}, character {error.colno}: "
            f"{error.msg.removesuffix(' at')}. Check that the export is complete."
        ) from error
    for number, each in enumerate(objects, 1):
        if not isinstance(each, dict):
            raise CatalogError(f"Item {number} of its list is not an object.")
    block = Objects(objects, pd.RangeIndex(1, len(objects) + 1, name="item"), origin=keys)
    (chunk,) = object_chunks(file, options, Dialect(encoding), lambda: iter([block]))
    if keys and lists > 1:
        chunk.notes.append(f'Reading the list "{".".join(keys)}", one of {lists}.')
    return chunk


def read_json(file: InputFile, options: ReadOptions) -> Iterator[Chunk]:
    """The chunk's origin is the keys that lead to the list."""
    limits.check_bytes(file.size, limits.JSON_BYTES, "Save it as JSON Lines, which has no limit.")
    with _within_nesting_limit():
        yield _document_chunk(file, options)
