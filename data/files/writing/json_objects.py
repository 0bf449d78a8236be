"""Writing JSON and JSON Lines."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...arrays import Cells
from ...values.cells import Strings, as_strings, cell_text, is_numeric
from ..chunks import Chunk, Encoding
from ..file_source import FileSource
from ..formats.json_objects import DECODER
from ..formats.nested import Keys
from ..streams import open_text
from .base import Copier, Output, TableWriter, TextOutput, joined

_BETWEEN = re.compile(r"[\s,:]*")
_OPENING = re.compile(r'\s*\{(\s*)"(?:[^"\\]|\\.)*"(\s*:[ \t]*)')


def _value(cell: Any) -> str:
    is_missing = (
        cell is pd.NA or cell is pd.NaT or (isinstance(cell, float) and not math.isfinite(cell))
    )
    return "null" if is_missing else json.dumps(cell, ensure_ascii=False, default=cell_text)


def _values(column: Cells) -> Strings:
    if is_numeric(column) or column.dtype.kind == "b":
        cells = pa.array(column)
        if column.dtype.kind == "f":
            cells = pc.if_else(pc.is_finite(cells), cells, None)
        return cells.cast(pa.large_string()).fill_null("null")
    if not isinstance(column.dtype, pd.StringDtype):
        return pa.array(map(_value, column.tolist()), pa.large_string())
    strings = as_strings(column)
    special = pc.match_substring_regex(strings, r'["\\\x00-\x1f]')
    escaped = pa.array(map(_value, strings.filter(special).to_pylist()), pa.large_string())
    return pc.replace_with_mask(joined(['"', strings, '"']), special, escaped)


def _members(table: pd.DataFrame, comma: str = ", ", colon: str = ": ") -> Strings:
    """Each row's keys and values, without the braces."""
    parts = [
        part for name in table for part in (comma + _value(name) + colon, _values(table[str(name)]))
    ]
    return joined([parts[0].removeprefix(comma), *parts[1:]])


class JsonLinesWriter(TableWriter):
    def _open(self, table: pd.DataFrame) -> None:
        self.text = TextOutput(self.output, Encoding())

    def _append(self, table: pd.DataFrame) -> None:
        self.text.write_all(joined(["{", _members(table), "}\n"]))

    def finish(self) -> None:
        self.text.finish()


class JsonWriter(JsonLinesWriter):
    def _append(self, table: pd.DataFrame) -> None:
        if len(table) and not self.rows:
            self.text.write_all(joined(["[\n  {", _members(table[:1]), "}"]))
            table = table[1:]
        self.text.write_all(joined([",\n  {", _members(table), "}"]))

    def finish(self) -> None:
        self.text.write(b"\n]\n" if self.rows else b"[]\n")
        super().finish()


def _additions(added: pd.DataFrame, example: str, at: int = 0) -> tuple[list[str], int]:
    """What to put after each object's last value, laid out like the object at ``at``.

    Also the length of the comma that each begins with.
    """
    indent, colon = found.groups() if (found := _OPENING.match(example, at)) else ("", ": ")
    comma = "," + (indent if "\n" in indent else " " * colon.endswith(" "))
    return joined([comma, _members(added, comma, colon)]).to_pylist(), len(comma)


def _extended(text: str, addition: str, comma: int) -> str:
    """``text`` ends with an object."""
    body = text.rstrip()[:-1].rstrip()
    return body + (addition[comma:] if body.endswith("{") else addition) + text[len(body) :]


class JsonLinesCopier(Copier):
    def __init__(self, output: Output, source: FileSource) -> None:
        super().__init__(output, source)
        self.text = TextOutput(output, output.dialect.encoding)

    def _copy(self, chunk: Chunk, added: pd.DataFrame) -> None:
        first, lines = chunk.origin
        lines, places = list(lines), (added.index - first).tolist()
        additions, comma = _additions(added, lines[places[0]] if places else "")
        for place, addition in zip(places, additions, strict=True):
            lines[place] = _extended(lines[place], addition, comma)
        self.text.write("".join(lines).encode())

    def finish(self) -> None:
        self.text.finish()


def _skip(text: str, at: int) -> int:
    return found.end() if (found := _BETWEEN.match(text, at)) else at


def _value_under(text: str, at: int, keys: Keys) -> int:
    """Where it starts, within the object at ``at``. The reader has checked that it is there."""
    for wanted in keys:
        start, at = at, _skip(text, at + 1)
        if text[start] == "[":
            for _ in range(int(wanted)):
                at = _skip(text, DECODER.raw_decode(text, at)[1])
            continue
        while text[at] != "}":  # to the end, since the last of two equal keys counts
            key, at = DECODER.raw_decode(text, at)
            at = _skip(text, at)
            start = at if key == wanted else start
            at = _skip(text, DECODER.raw_decode(text, at)[1])
        at = start
    return at


def _item_ends(text: str, at: int) -> Iterator[int]:
    while text[at : at + 1] == "{":
        end = DECODER.raw_decode(text, at)[1]
        yield end
        at = _skip(text, end)


class JsonCopier(JsonLinesCopier):
    def _copy(self, chunk: Chunk, added: pd.DataFrame) -> None:
        with open_text(self.file, chunk.dialect.encoding) as stream:
            text = stream.read()
        start, done = _skip(text, 0), 0
        if chunk.origin is not None:
            start = _skip(text, _value_under(text, start, chunk.origin) + 1)
        additions, comma = _additions(added, text, start)
        for end, addition in zip(_item_ends(text, start), additions, strict=True):
            self.text.write(_extended(text[done:end], addition, comma).encode())
            done = end
        self.text.write(text[done:].encode())
