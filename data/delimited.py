"""CSV and its relatives."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd

from . import limits
from .chunks import Chunk, ReadOptions, text_column
from .errors import CatalogError
from .layout import SAMPLE_ROWS, Layout, Profile, find_layout, is_totals_row, mend, profiles
from .streams import line_blocks

Rows = list[list[str]]


def _find_separator(lines: list[str]) -> str:
    """The one that splits the most rows into the same number of cells."""

    def agreement(separator: str) -> int:
        rows = islice(csv.reader(lines, delimiter=separator, skipinitialspace=True), SAMPLE_ROWS)
        widths: Counter[int] = Counter()
        with suppress(csv.Error):  # the real reading names the line
            widths.update(len(row) for row in rows if "".join(row).strip())
        commonest = max((count for width, count in widths.items() if width > 1), default=0)
        return commonest if 3 * commonest > widths[1] else 0

    scores = {separator: agreement(separator) for separator in "\t;,|"}
    return max(scores, key=scores.__getitem__) if any(scores.values()) else ","


def _split_loosely(line: str, separator: str) -> list[str]:
    """Split a line whose quotes do not pair up, keeping the stray ones as text."""
    mark = re.escape(separator)
    cells = re.findall(
        rf' *"((?:[^"]|"(?! *{mark}))*)" *{mark}|([^{mark}]*){mark}',
        line.rstrip("\r\n") + separator,
    )
    return [bare or quoted.replace('""', '"') for quoted, bare in cells]


def _parse(
    lines: list[str], first: int, separator: str, is_last: bool
) -> tuple[Rows, list[int], int]:
    """The rows, the line on which each ends, and how many of ``lines`` they used."""
    rows: Rows = []
    ends: list[int] = []
    used = 0
    while used < len(lines):
        remaining = map(lines.__getitem__, range(used, len(lines)))
        reader = csv.reader(remaining, delimiter=separator, skipinitialspace=True, strict=True)
        before, base = len(rows), first + used - 1
        try:
            for row in reader:
                rows.append(row)
                ends.append(base + reader.line_num)
        except csv.Error as error:
            used = ends[-1] - first + 1 if len(rows) > before else used
            if "end of data" in str(error) and not is_last:
                break  # a quoted cell runs on into the next block
            row = _split_loosely(lines[used], separator)
            if max(map(len, row)) > limits.CELL_CHARACTERS or _is_one_long_cell(lines, used, error):
                raise CatalogError(
                    f"Line {first + used} has a cell over the limit of {limits.CELL_CHARACTERS:,} "
                    "characters, or a quotation mark that is never closed."
                ) from error
            rows.append(row)
            ends.append(first + used)
            used += 1
        else:
            used = len(lines)
    return rows, ends, used


def _is_one_long_cell(lines: list[str], at: int, error: csv.Error) -> bool:
    return "field limit" in str(error) and lines[at].count('"') % 2 == 1


class _Table:
    """Turns rows into chunks, once the first of them have shown the layout."""

    def __init__(self, rows: Rows, separator: str, options: ReadOptions) -> None:
        self.layout: Layout = find_layout(rows[:SAMPLE_ROWS], options.header, options.expected)
        self.separator, self.width = separator, len(self.layout.names)
        self._columns: list[Profile] = []

    def _mended(self, rows: Rows, ends: list[int], chunk: Chunk) -> None:
        ragged = [index for index, row in enumerate(rows) if len(row) != self.width]
        if ragged and not self._columns:
            whole = [row for row in rows if len(row) == self.width]
            self._columns = profiles(
                whole[:: max(1, len(whole) * self.width // 200_000)], self.width
            )
        unclear, joined = [], []
        for index in ragged:
            row, last = rows[index], self.width - 1
            mended = mend(row, self._columns, self.separator)
            if mended is None:
                unclear.append(ends[index])
            elif "".join(row[self.width :]).strip():
                joined.append(ends[index])
            rows[index] = mended or [*(row + [""] * last)[:last], self.separator.join(row[last:])]
        chunk.unclear = np.array(unclear, np.int64)
        for lines, what in (
            (joined, "had an unquoted separator, and were mended"),
            (unclear, f"do not have {self.width} cells, and could not be read"),
        ):
            if lines:
                listed = ", ".join(map(str, lines[:10])) + (", ..." if len(lines) > 10 else "")
                chunk.notes.append(f"{len(lines)} row(s) {what}: line {listed}.")

    def chunk(self, rows: Rows, ends: list[int], done: float, is_last: bool) -> Chunk:
        chunk, header = (
            Chunk(pd.DataFrame(), done, self.separator, is_last=is_last),
            self.layout.header,
        )
        kept = [
            i
            for i, row in enumerate(rows)
            if row != header and (row and (row[0].strip() or "".join(row).strip()))
        ]
        if is_last and kept and rows[kept[-1]] == ["```"]:
            kept.pop()
        if len(kept) < len(rows):
            if header in rows:
                chunk.notes.append(
                    f"Repeats of the header are skipped, from line {ends[rows.index(header)]}."
                )
            rows, ends = [rows[i] for i in kept], [ends[i] for i in kept]
        self._mended(rows, ends, chunk)
        if is_last and rows and is_totals_row(rows[-1], rows[:-1]):
            rows.pop()
            chunk.notes.append(f"Line {ends.pop()} holds totals, and is skipped.")
        cells = list(chain.from_iterable(rows))
        columns = {
            name: text_column(cells[i :: self.width]) for i, name in enumerate(self.layout.names)
        }
        chunk.table = pd.DataFrame(columns, pd.Index(np.array(ends, np.int64), name="line"))
        return chunk


def read_delimited(path: Path, options: ReadOptions) -> Iterator[Chunk]:
    csv.field_size_limit(limits.CELL_CHARACTERS)
    size, blocks = max(path.stat().st_size, 1), line_blocks(path, options.encoding)
    lines, position = next(blocks, ([], 0))
    first, table = 1, None
    if declared := re.fullmatch(r'"?sep=(.)"?\s*', lines[0] if lines else ""):
        lines, first = lines[1:], 2
    separator = declared[1] if declared else _find_separator(lines)
    while True:
        following = next(blocks, None)
        rows, ends, used = _parse(lines, first, separator, following is None)
        notes = []
        if table is None:
            table = _Table(rows, separator, options)
            rows, ends, notes = (
                rows[table.layout.start :],
                ends[table.layout.start :],
                table.layout.notes(),
            )
        chunk = table.chunk(rows, ends, position / size, following is None)
        chunk.notes[:0] = notes
        del rows
        yield chunk
        if following is None:
            return
        lines, position, first = lines[used:] + following[0], following[1], first + used
