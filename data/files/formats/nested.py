"""Products given as objects, as a table. A nested key becomes a column such as "price.amount"."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import pandas as pd

from ... import limits
from ...errors import CatalogError
from ...values.names import distinct_names, name_key
from ..chunks import Chunk, Dialect, ReadOptions, typed_column
from ..input_file import InputFile

Object = dict[str, Any]
Keys = tuple[str, ...]  # from a product down to one of its values
Types = dict[Keys, set[type]]

_MOST_KEYS = 500  # an object with more is keyed by something such as a SKU, and stays one cell
_NOTHING: Object = {}


@dataclass(frozen=True)
class Objects:
    """Consecutive products of a file."""

    objects: list[Object]
    index: "pd.Index[Any]"
    done: float = 1.0
    origin: Any = None


def is_split(name: str, known: Collection[str]) -> bool | None:
    """Whether a model reads this object as several columns. None if it does not read it."""
    keys = set(map(name_key, known))
    if any(key.startswith(name_key(name) + ".") for key in keys):
        return True
    return False if name_key(name) in keys else None


def _gathered(value: Any) -> Object:
    """A list of objects as one object of lists."""
    if type(value) is not list:
        return _NOTHING
    gathered: Object = {}
    for each in value:
        for key, inner in each.items() if type(each) is dict else ():
            gathered.setdefault(key, []).append(inner)
    return gathered


def _within(objects: list[Any], key: str) -> list[Object]:
    values = (each.get(key) for each in objects)
    return [each if type(each) is dict else _gathered(each) for each in values]


def _survey(objects: list[Object], known: Collection[str], types: Types, above: Keys = ()) -> None:
    """Add the types that each key holds. An object that stays whole counts as a `dict`."""
    limits.check_nesting(len(above) + 1)
    found: dict[str, set[type]] = defaultdict(set)
    shapes: dict[tuple[Any, ...], None] = dict.fromkeys(
        (*each, *map(type, each.values())) for each in objects
    )
    for shape in shapes:
        for key, kind in zip(shape, shape[len(shape) // 2 :], strict=False):
            found[key].add(kind)
    for key, kinds in found.items():
        keys = (*above, key)
        own = types.setdefault(keys, set())
        if list in kinds and is_split(".".join(keys), known):  # as for --target categories.name
            kinds = kinds - {list} | {dict}
        if dict in kinds:
            inner, split = (
                list(filter(None, _within(objects, key))),
                is_split(".".join(keys), known),
            )
            if split or (split is None and len(set(chain.from_iterable(inner))) <= _MOST_KEYS):
                _survey(inner, known, types, keys)
                kinds.remove(dict)
        own |= kinds
        limits.check_width(len(types))


def _columns(types: Types) -> Types:
    whole = {keys for keys, kinds in types.items() if dict in kinds}
    parents = {keys[:-1] for keys in types} - whole
    return {
        keys: kinds
        for keys, kinds in types.items()
        if (keys not in parents or kinds - {type(None)})
        and not any(keys[:depth] in whole for depth in range(len(keys)))
    }


def _table(block: Objects, types: Types) -> pd.DataFrame:
    if len(block.objects) * len(types) > limits.WHOLE_CELLS:
        raise CatalogError(
            f"Its products and their {len(types):,} keys make over {limits.WHOLE_CELLS:,} cells "
            "at once, which is the limit."
        )
    levels: dict[Keys, list[Object]] = {(): block.objects}

    def level(keys: Keys) -> list[Object]:
        if keys not in levels:
            levels[keys] = _within(level(keys[:-1]), keys[-1])
        return levels[keys]

    columns, parents = [], {keys[:depth] for keys in types for depth in range(len(keys))}
    for keys, kinds in types.items():
        key = keys[-1]
        cells = [each.get(key) for each in level(keys[:-1])]
        if keys in parents or kinds <= {type(None)}:
            cells = [cell if type(cell) in kinds else None for cell in cells]
        columns.append(typed_column(cells, kinds))
    names = distinct_names(".".join(keys).encode(errors="replace").decode() for keys in types)
    return pd.DataFrame(dict(zip(names, columns, strict=True)), block.index)


def object_chunks(
    file: InputFile, options: ReadOptions, dialect: Dialect, blocks: Callable[[], Iterator[Objects]]
) -> Iterator[Chunk]:
    """A key may first appear, or change its type, anywhere. So a long file is read twice."""
    only: list[Objects] = []
    if "columns" not in file.learnt:
        types: Types = {}
        dotted = [name for name in options.expected if "." in name]
        count = 0
        for count, block in enumerate(blocks(), 1):
            _survey(block.objects, [*options.known, *dotted], types)
            only = [block] if count == 1 else []
        if not types:
            raise CatalogError("It has no products. Check the export.")
        file.learnt["columns"] = _columns(types), count
    types, count = file.learnt["columns"]
    for number, block in enumerate(only or blocks(), 1):
        yield Chunk(
            _table(block, types), block.done, dialect, block.origin, is_last=number == count
        )
