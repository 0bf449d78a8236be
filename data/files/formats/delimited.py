"""CSV and its relatives, as tables."""

import csv
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ... import limits
from ...subsampling import subsample
from ...values.cells import buffers
from ..chunks import Chunk, ReadOptions, text_column
from ..layout import (
    SAMPLE_ROWS,
    CellPattern,
    Layout,
    cell_patterns,
    find_layout,
    mend,
    rows_before_totals,
)
from ..streams import line_blocks
from .csv_lines import Rows, find_separator, pads_separators, parse_lines, split_loosely

_BREAK = re.compile(r"\r\n?|\n")


class _Table:
    """Turns rows into chunks, once the first of them have shown the layout."""

    def __init__(self, rows: Rows, separator: str, options: ReadOptions) -> None:
        self.layout: Layout = find_layout(rows[:SAMPLE_ROWS], options.header, options.expected)
        self.separator, self.width = separator, len(self.layout.names)
        self._columns: list[CellPattern] = []

    def _patterns(self, rows: Rows) -> list[CellPattern]:
        if not self._columns:
            whole = [row for row in rows if len(row) == self.width]
            self._columns = cell_patterns(subsample(whole, 400_000 // self.width), self.width)
        return self._columns

    def _are_rows(self, lines: Rows, others: Rows) -> bool:
        if not lines or any(len(cells) != self.width for cells in lines):
            return False
        columns = self._patterns(others)
        is_telling = any(column.numeric or column.choices for column in columns)
        return is_telling and all(all(map(CellPattern.fits, columns, cells)) for cells in lines)

    def unswallowed(
        self, rows: Rows, ends: list[int], lines: list[str], first: int
    ) -> tuple[Rows, list[int]]:
        """Split up rows that were read as one cell, from a stray quote to a later inch mark."""
        new_rows: Rows = []
        new_ends: list[int] = []
        for row, previous, end in zip(rows, [0, *ends], ends, strict=False):
            breaks = sum(len(_BREAK.findall(cell)) for cell in row) if end > previous + 1 else 0
            spanned = lines[end - breaks - first : end + 1 - first] if breaks else []
            apart = [split_loosely(line, self.separator) for line in spanned]
            found = apart if self._are_rows(apart, rows) else [row]
            new_rows += found
            new_ends += range(end + 1 - len(found), end + 1)
        return new_rows, new_ends

    def _mended(self, rows: Rows, ends: list[int], chunk: Chunk) -> None:
        ragged = [index for index, row in enumerate(rows) if len(row) != self.width]
        unclear, joined = [], []
        for index in ragged:
            row, last = rows[index], self.width - 1
            mended = mend(row, self._patterns(rows), self.separator)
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

    def regular_chunk(self, lines: list[str], first: int, done: float) -> Chunk | None:
        """Several times quicker, where every line is one whole, ordinary row."""
        mark, names, header = re.escape(self.separator), self.layout.names, self.layout.header
        cell, texts = f'("([^"]|"")*"|[^"{mark}]*)', pa.array(lines, pa.large_string())
        is_regular = (
            not pads_separators(lines, self.separator)
            and pc.max(pc.binary_length(texts)).as_py() < limits.CELL_CHARACTERS
            and pc.all(pc.match_substring_regex(texts, rf"^{cell}({mark}{cell})*[\r\n]*$")).as_py()
            and not pc.any(pc.match_substring_regex(texts, rf'^[\s\pZ"{mark}]*$')).as_py()
        )
        if not is_regular:
            return None
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(buffers(texts)[1]),
                pyarrow.csv.ReadOptions(column_names=names, use_threads=False),
                pyarrow.csv.ParseOptions(delimiter=self.separator),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
            )
        except pa.ArrowInvalid:  # a ragged row
            return None
        if header and pc.any(pc.equal(table.column(0), header[0])).as_py():
            return None
        index = pd.Index(first + np.arange(len(lines)), name="line")
        return Chunk(
            table.combine_chunks().to_pandas().set_axis(index), done, self.separator, is_last=False
        )

    def chunk(self, rows: Rows, ends: list[int], done: float, is_last: bool) -> Chunk:
        chunk = Chunk(pd.DataFrame(), done, self.separator, is_last=is_last)
        header = self.layout.header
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
    first = 1
    table: _Table | None = None
    if declared := re.fullmatch(r'"?sep=(.)"?\s*', lines[0] if lines else ""):
        lines, first = lines[1:], 2
    separator = declared[1] if declared else find_separator(lines)
    while True:
        following, done = next(blocks, None), position / size
        chunk, used = table and following and table.regular_chunk(lines, first, done), len(lines)
        if not chunk:
            rows, ends, used = parse_lines(lines, first, separator, following is None)
            is_first, table = table is None, table or _Table(rows, separator, options)
            skipped = table.layout.start * is_first
            has_long_rows = bool(ends) and ends[-1] - first >= len(rows)
            rows, ends = rows[skipped:], ends[skipped:]
            if has_long_rows:
                rows, ends = table.unswallowed(rows, ends, lines, first)
            chunk = table.chunk(rows, ends, done, following is None)
            chunk.notes[:0] = table.layout.notes() * is_first
            del rows
        yield chunk
        if following is None:
            return
        lines, position, first = lines[used:] + following[0], following[1], first + used
