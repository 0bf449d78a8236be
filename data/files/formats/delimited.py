"""CSV and its relatives, as tables."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ... import limits
from ...subsampling import subsample
from ..chunks import Chunk, Dialect, Encoding, ReadOptions, text_column
from ..input_file import InputFile
from ..layout import (
    SAMPLE_ROWS,
    CellPattern,
    cell_patterns,
    find_layout,
    mend,
    rows_before_totals,
    says_total,
)
from ..streams import encoding_of, line_blocks, lines_of
from .csv_lines import (
    NULL,
    Parsed,
    Rows,
    escapes_with_backslashes,
    find_separator,
    first_lines,
    pads_separators,
    parse_lines,
    split_loosely,
)

# What terminals, database shells and chat tools put around a table.
_DEBRIS = r"^\s*(```\w*|\x1a|\(\d+ rows?( affected)?\)|-{3,}[-+\s]*)\s*$"
_BREAK = re.compile(r"\r\n?|\n")


@dataclass
class Lines:
    """A chunk's origin. Rows go by the number of the line on which they end."""

    first: int
    text: str
    count: int = 0
    headers: list[int] = field(default_factory=list)
    fillers: list[int] = field(default_factory=list)  # as wide as the table, but not products
    short: dict[int, int] = field(default_factory=dict)  # how many cells it lacks; or has spare
    broken: dict[int, int] = field(default_factory=dict)  # the line on which it starts
    cells: dict[int, list[str]] = field(default_factory=dict)  # of the broken rows, mended

    @cached_property
    def texts(self) -> list[str]:
        return lines_of(self.text)


class _Table:
    """Turns lines into chunks, once the first of them have shown the layout."""

    def __init__(self, rows: Rows, dialect: Dialect, options: ReadOptions) -> None:
        head = [["" if cell == NULL else cell for cell in row] for row in rows[:SAMPLE_ROWS]]
        self.layout = find_layout(head, options.header, options.expected)
        self.dialect = replace(dialect, header=self.layout.written_names)
        self.separator, self.width = dialect.separator, len(self.layout.names)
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

    def _unswallowed(self, parsed: Parsed, lines: Lines) -> tuple[Rows, list[int]]:
        """Split up rows that were read as one cell, from a stray quote to a later inch mark."""
        rows: Rows = []
        ends: list[int] = []
        for row, previous, end in zip(parsed.rows, [0, *parsed.ends], parsed.ends, strict=False):
            breaks = sum(len(_BREAK.findall(cell)) for cell in row) if end > previous + 1 else 0
            last = end + 1 - lines.first
            spanned = lines.texts[max(last - breaks - 1, 0) : last] if breaks else []
            apart = [split_loosely(line, self.separator) for line in spanned]
            found = apart if self._are_rows(apart, parsed.rows) else [row]
            if len(found) > 1:
                parsed.loose.append(end - breaks)
            rows += found
            ends += range(end + 1 - len(found), end + 1)
        return rows, ends

    def _mended(self, rows: Rows, ends: list[int], starts: dict[int, int], chunk: Chunk) -> None:
        """``starts`` has the first line of each ragged row."""
        unclear, joined, lines = [], [], chunk.origin
        for index in [index for index, row in enumerate(rows) if len(row) != self.width]:
            row, end, last = rows[index], ends[index], self.width - 1
            mended = mend(row, self._patterns(rows), self.separator)
            spare = row[self.width :]
            is_cut = not lines.texts[end - lines.first].endswith(("\n", "\r")) and not spare
            if is_cut and not self._patterns(rows)[len(row) - 1].fits(row[-1]):
                mended = None  # the file stops in the middle of a cell
            if mended is None:
                unclear.append(end)
            elif "".join(spare).strip():
                joined.append(end)
            if lines.texts[end - lines.first].rstrip("\r\n").endswith(self.separator * len(spare)):
                lines.short[end] = self.width - len(row)
            if any(spare) or end not in lines.short:
                lines.broken[end] = starts[end]
            rows[index] = mended or [*(row + [""] * last)[:last], self.separator.join(row[last:])]
        chunk.unclear = np.array(unclear, np.int64)
        for numbers, what in (
            (joined, "had an unquoted separator, and were mended"),
            (unclear, f"do not have {self.width} cells, and could not be read"),
        ):
            if numbers:
                listed = ", ".join(map(str, numbers[:10])) + (", ..." if len(numbers) > 10 else "")
                chunk.notes.append(f"{len(numbers)} row(s) {what}: line {listed}.")

    def _regular_table(self, text: str) -> pa.Table | None:
        mark, names, header = re.escape(self.separator), self.layout.names, self.layout.header
        padded = pads_separators(first_lines(text, SAMPLE_ROWS), self.separator)
        if padded or self.dialect.backslashes or not self.separator.isascii():
            return None
        raw, cell = text.encode(), rf'("([^"\r\n]|"")*"|[^"{mark}\r\n]*)'
        pattern = rf"^{cell}([{mark}\r\n]{cell})*$"
        if b'"' in raw and not pc.match_substring_regex(pa.scalar(raw), pattern).as_py():
            return None
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(raw),
                pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=2**26),
                pyarrow.csv.ParseOptions(delimiter=self.separator, ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.large_string()),
                    check_utf8=False,
                    null_values=[NULL],
                    strings_can_be_null=NULL in text,
                ),
            )
        except pa.ArrowInvalid:  # a ragged row
            return None
        columns = [each.fill_null("") if each.null_count else each for each in table.columns]
        blank = None  # the rows that are blank so far
        for cells in columns:
            is_blank = pc.equal(pc.utf8_trim_whitespace(cells), "")
            blank = is_blank if blank is None else pc.and_(blank, is_blank)
            if not pc.any(blank).as_py():
                break
        ends = [*columns[0][:1].to_pylist(), *columns[0][-1:].to_pylist()]
        is_regular = (
            not pc.any(blank).as_py()
            and not (header and pc.any(pc.equal(columns[-1], header[-1])).as_py())
            and not any(re.match(_DEBRIS, cell) for cell in ends)
            and all(pc.max(pc.binary_length(c)).as_py() < limits.CELL_CHARACTERS for c in columns)
        )
        return pa.table(columns, names) if is_regular else None

    def _note_the_top(self, top: Parsed, chunk: Chunk) -> None:
        """Of the rows above the data."""
        lines, start = chunk.origin, self.layout.start
        chunk.notes += self.layout.notes()
        lines.headers += [top.ends[index] for index in self.layout.header_rows]
        rows = zip(top.rows[:start], top.ends, strict=False)
        lines.fillers += {end for row, end in rows if len(row) == self.width} - set(lines.headers)

    def regular_chunk(self, lines: Lines, top: Parsed | None, is_last: bool) -> Chunk | None:
        """Several times quicker, where every line is one whole, ordinary row."""
        skipped = 0
        if top:
            skipped = top.ends[self.layout.start - 1] if self.layout.start else top.ends[0] - 1
        last_lines = lines_of(lines.text[-100_000:])[-4:] if is_last else []
        if (top and top.loose) or any(
            says_total(split_loosely(line, self.separator)) for line in last_lines
        ):
            return None
        cells = self._regular_table(lines.text[sum(map(len, first_lines(lines.text, skipped))) :])
        if cells is None:
            return None
        lines.count = skipped + len(cells)
        index = pd.Index(lines.first + np.arange(skipped, lines.count), name="line")
        table = cells.to_pandas().set_axis(index)
        chunk = Chunk(table, dialect=self.dialect, origin=lines, is_last=is_last)
        if top:
            self._note_the_top(top, chunk)
        return chunk

    def chunk(self, parsed: Parsed, lines: Lines, is_first: bool, is_last: bool) -> Chunk:
        chunk = Chunk(pd.DataFrame(), dialect=self.dialect, origin=lines, is_last=is_last)
        header, start = self.layout.header, self.layout.start * is_first
        rows, ends = parsed.rows[start:], parsed.ends[start:]
        if ends and ends[-1] - lines.first >= len(parsed.rows):
            rows, ends = self._unswallowed(parsed._replace(rows=rows, ends=ends), lines)
        every_row, every_end, above = (
            rows,
            ends,
            parsed.ends[start - 1] if start else lines.first - 1,
        )
        # Files that were joined end to end repeat their byte order mark with their header.
        rows = [
            [row[0][1:].strip('"'), *row[1:]] if row and row[0][:1] == "\ufeff" else row
            for row in rows
        ]
        kept = [
            i
            for i, row in enumerate(rows)
            if row != header and (row and (row[0].strip() or "".join(row).strip()))
        ]
        for end in -1, 0:
            if kept and re.match(_DEBRIS, "".join(rows[kept[end]])):
                kept.pop(end)
        if is_first:
            self._note_the_top(parsed, chunk)
        if len(kept) < len(rows):
            if repeats := [end for row, end in zip(rows, ends, strict=True) if row == header]:
                chunk.notes.append(f"Repeats of the header are skipped, from line {repeats[0]}.")
                lines.headers += repeats
            rows, ends = [rows[i] for i in kept], [ends[i] for i in kept]
        befores = zip(every_row, every_end, [above, *every_end], strict=False)
        starts = {end: before + 1 for row, end, before in befores if len(row) != self.width}
        self._mended(rows, ends, starts, chunk)
        # An importer would read on past the end of a line that leaves a quote open.
        lines.broken |= {n: n for n in parsed.loose if lines.texts[n - lines.first].count('"') % 2}
        if is_last and (count := rows_before_totals(rows)) < len(rows):
            chunk.notes.append(f"The totals from line {ends[count]} on are skipped.")
            rows, ends = rows[:count], ends[:count]
        if len(ends) < len(every_end):
            lines.fillers += set(every_end).difference(ends, starts, lines.headers)
        lines.cells = {end: row for end, row in zip(ends, rows, strict=True) if end in lines.broken}
        cells = list(chain.from_iterable(rows))
        if NULL in lines.text:
            cells = ["" if cell == NULL else cell for cell in cells]
        columns = {
            name: text_column(cells[i :: self.width]) for i, name in enumerate(self.layout.names)
        }
        chunk.table = pd.DataFrame(columns, pd.Index(np.array(ends, np.int64), name="line"))
        return chunk


def _find_dialect(text: str, encoding: Encoding) -> tuple[Dialect, int]:
    """Also how many lines declare it."""
    declared = re.match(r'"?sep=(.)"?[^\S\r\n]*[\r\n]', text)
    separator = declared[1] if declared else find_separator(first_lines(text, 10 * SAMPLE_ROWS))
    newline = re.search(r"\r\n|\r(?!\r\n)|\n", text)
    is_padded = pads_separators(first_lines(text, SAMPLE_ROWS), separator)
    dialect = Dialect(encoding, separator, newline[0] if newline else "\n", is_padded)
    return dialect, bool(declared)


def _top_rows(text: str, skipped: int, dialect: Dialect, is_last: bool) -> Parsed:
    """Enough to show the layout, however many lines each row takes."""
    count = skipped + SAMPLE_ROWS
    while True:
        lines = first_lines(text, count)
        is_all = len(lines) < count
        top = parse_lines(
            lines[skipped:], 1 + skipped, dialect.separator, is_last and is_all, dialect.backslashes
        )
        if is_all or len(top.rows) >= SAMPLE_ROWS:
            return top
        count *= 4


def read_delimited(file: InputFile, options: ReadOptions) -> Iterator[Chunk]:
    csv.field_size_limit(limits.CELL_CHARACTERS)
    encoding = encoding_of(file, options.encoding)
    blocks = line_blocks(file, encoding)
    text, done = next(blocks, ("", 1.0))
    dialect, skipped = _find_dialect(text, encoding)
    table: _Table | None = None
    first, separator = 1, dialect.separator
    while True:
        following, lines, top, rest = next(blocks, None), Lines(first, text), None, ""
        is_last = following is None
        if not dialect.backslashes and escapes_with_backslashes(text, separator):
            dialect = replace(dialect, backslashes=True)
        if table is None:
            top = _top_rows(text, skipped, dialect, is_last)
            table = _Table(top.rows, dialect, options)
        table.dialect = replace(table.dialect, backslashes=dialect.backslashes)
        chunk = table.regular_chunk(lines, top, is_last)
        if chunk is None:
            texts = lines.texts[skipped:]
            parsed = parse_lines(texts, first + skipped, separator, is_last, dialect.backslashes)
            lines.count, rest = skipped + parsed.used, "".join(texts[parsed.used :])
            chunk = table.chunk(parsed, lines, top is not None, is_last)
            del parsed, texts, lines.texts
        chunk.done = done
        if top and not options.encoding and not encoding.codec.startswith("utf"):
            chunk.notes.append(
                f"It is read as {encoding.codec}. If letters look wrong, name its --encoding."
            )
        yield chunk
        if following is None:
            return
        text, done, first, skipped = rest + following[0], following[1], first + lines.count, 0
