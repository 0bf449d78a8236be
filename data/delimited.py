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
from .kinds import names_a_title
from .layout import SAMPLE_ROWS, Layout, Profile, find_layout, mend, profiles, rows_before_totals
from .streams import line_blocks

Rows = list[list[str]]
_BREAK = re.compile(r"\r\n?|\n")


def _find_separator(lines: list[str]) -> str:
    """The one that splits the most rows into the same number of cells."""

    def agreement(separator: str) -> int:
        rows = islice(csv.reader(lines, delimiter=separator, skipinitialspace=True), SAMPLE_ROWS)
        widths: Counter[int] = Counter()
        with suppress(csv.Error):  # the real reading names the line
            widths.update(len(row) for row in rows if "".join(row).strip())
        commonest = max((count for width, count in widths.items() if width > 1), default=0)
        return commonest if 3 * commonest > widths[1] else 0

    bare = sum(
        not any(mark in line for mark in "\t;,|") for line in lines[1:SAMPLE_ROWS] if line.strip()
    )
    if lines and names_a_title(lines[0]) and bare:
        return "\t"  # a list of titles, whose commas are their own
    scores = {separator: agreement(separator) for separator in "\t;,|"}
    return max(scores, key=scores.__getitem__) if any(scores.values()) else ","


def _pads_separators(lines: list[str], separator: str) -> bool:
    """Whether a space after a separator is layout, and not part of the cell."""
    text = "".join(lines[:SAMPLE_ROWS])
    return text.count(separator + " ") > 0.9 * text.count(separator) or f'{separator} "' in text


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
    used, padded = 0, _pads_separators(lines, separator)
    while used < len(lines):
        remaining = map(lines.__getitem__, range(used, len(lines)))
        reader = csv.reader(remaining, delimiter=separator, skipinitialspace=padded, strict=True)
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

    def _profiles(self, rows: Rows) -> list[Profile]:
        if not self._columns:
            whole = [row for row in rows if len(row) == self.width]
            self._columns = profiles(
                whole[:: max(1, len(whole) * self.width // 200_000)], self.width
            )
        return self._columns

    def _are_rows(self, lines: Rows, others: Rows) -> bool:
        if not lines or any(len(cells) != self.width for cells in lines):
            return False
        columns = self._profiles(others)
        is_telling = any(column.numeric or column.choices for column in columns)
        return is_telling and all(all(map(Profile.fits, columns, cells)) for cells in lines)

    def unswallowed(
        self, rows: Rows, ends: list[int], lines: list[str], first: int
    ) -> tuple[Rows, list[int]]:
        """Part the rows that a stray quote, closed by a later inch mark, has made into one."""
        new_rows: Rows = []
        new_ends: list[int] = []
        for row, previous, end in zip(rows, [0, *ends], ends, strict=False):
            breaks = sum(len(_BREAK.findall(cell)) for cell in row) if end > previous + 1 else 0
            spanned = lines[end - breaks - first : end + 1 - first] if breaks else []
            apart = [_split_loosely(line, self.separator) for line in spanned]
            found = apart if self._are_rows(apart, rows) else [row]
            new_rows += found
            new_ends += range(end + 1 - len(found), end + 1)
        return new_rows, new_ends

    def _mended(self, rows: Rows, ends: list[int], chunk: Chunk) -> None:
        ragged = [index for index, row in enumerate(rows) if len(row) != self.width]
        unclear, joined = [], []
        for index in ragged:
            row, last = rows[index], self.width - 1
            mended = mend(row, self._profiles(rows), self.separator)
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
        if is_last and (count := rows_before_totals(rows)) < len(rows):
            chunk.notes.append(f"The totals from line {ends[count]} on are skipped.")
            rows, ends = rows[:count], ends[:count]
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
        notes, skipped = [], 0
        if table is None:
            table = _Table(rows, separator, options)
            skipped = table.layout.start
            rows, ends, notes = (
                rows[skipped:],
                ends[skipped:],
                table.layout.notes(),
            )
        if ends and ends[-1] - first >= len(rows) + skipped:
            rows, ends = table.unswallowed(rows, ends, lines, first)
        chunk = table.chunk(rows, ends, position / size, following is None)
        chunk.notes[:0] = notes
        del rows
        yield chunk
        if following is None:
            return
        lines, position, first = lines[used:] + following[0], following[1], first + used
