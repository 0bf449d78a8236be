"""Writing CSV. No cell that is added, or moved from another format, becomes a formula."""

from dataclasses import replace

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...arrays import Cells
from ...values.cells import Strings, as_strings, is_numeric
from ...values.numbers import read_number
from ..chunks import Chunk, Dialect
from ..file_source import FileSource
from ..formats.csv_lines import NULL
from ..formats.delimited import Lines
from ..streams import lines_of
from .base import Copier, Output, TableWriter, TextOutput, Writer, joined

_FORMULA = r"^[\t\r]|^\s*[=+\-@＝＋－＠]"


def _is_harmless(cell: str) -> bool:
    """A signed amount, or a dash that stands for a missing value."""
    text = cell.strip()
    return text in ("", "-", "--") or (
        text[0] in "+-" and read_number(text) is not None and "=" not in text
    )


def _is_same_kind(output: Output) -> bool:
    """Whether the input was CSV too, which a spreadsheet would open just as it opens ours."""
    mark = output.dialect.separator
    # A space in front keeps a cell from being a formula, and reading takes that space away.
    return bool(output.source and mark and not output.dialect.is_padded) and (
        mark == separator_for(output) or _has_same_ending(output)
    )


def _has_same_ending(output: Output) -> bool:
    return output.source is not None and output.ending in ("", output.source.parts[0].ending)


def separator_for(output: Output) -> str:
    mark = output.dialect.separator
    # A list of titles has no separator, and its commas are its own.
    if mark and _has_same_ending(output) and output.source and len(output.source.columns) > 1:
        return mark
    if output.ending in (".tsv", ".txt"):
        return "\t"
    return ";" if mark == ";" else ","  # decimal commas need the semicolons that they came with


class _CsvCells(Writer):
    """Turns columns into the text between separators."""

    dialect: Dialect
    text: TextOutput

    def _escaped(self, cells: Strings) -> Strings:
        risky = pc.match_substring_regex(cells, _FORMULA)
        if not pc.any(risky).as_py():
            return cells
        found = cells.filter(risky).to_pylist()
        safe = [cell if _is_harmless(cell) else "'" + cell for cell in found]
        self.escaped += sum(before != after for before, after in zip(found, safe, strict=True))
        return pc.replace_with_mask(cells, risky, pa.array(safe, pa.large_string()))

    def _quoted(self, cells: Strings) -> Strings:
        mark, quote = self.dialect.separator, '""'
        if self.dialect.backslashes:
            cells, quote = pc.replace_substring(cells, "\\", "\\\\"), '\\"'
            if mark == "\t":  # MySQL's tabbed files have no quotes around their cells
                return pc.replace_substring_regex(cells, r'[\t\r\n]|^"', r"\\\0")
        # A spreadsheet may split on any of these marks, which could start a new cell with "=".
        special = pc.match_substring_regex(cells, rf'\Q{mark}\E|["\r\n\t]|^ |[,;]\s*[=+\-@]')
        if not pc.any(special).as_py():
            return cells
        return pc.if_else(
            special, joined(['"', pc.replace_substring(cells, '"', quote), '"']), cells
        )

    def _cells(self, column: Cells, is_own: bool = False) -> Strings:
        if not is_numeric(column):
            strings = as_strings(column)
            return self._quoted(strings if is_own else self._escaped(strings))
        cells = pa.array(column).cast(pa.large_string()).fill_null("")
        return pc.replace_substring(cells, ".", ",") if self.dialect.separator == ";" else cells

    def _names(self, names: list[str], is_own: bool = False) -> list[str]:
        return list(self._cells(pd.Series(names, dtype="str"), is_own).to_pylist())

    def finish(self) -> None:
        self.text.finish()
        if self.escaped:
            self.output.remarks.append(
                f"{self.escaped:,} cell(s) of {self.output.path.name} would be formulas in a "
                "spreadsheet, and are escaped with an apostrophe. To keep them exactly, write "
                ".xlsx or .parquet."
            )


class CsvWriter(_CsvCells, TableWriter):
    def _open(self, table: pd.DataFrame) -> None:
        output = self.output
        self.dialect = replace(output.dialect, separator=separator_for(output), backslashes=False)
        if not output.dialect.separator:
            self.dialect = Dialect(separator=self.dialect.separator)
        self._own = set(output.source.columns if output.source and _is_same_kind(output) else ())
        self.text = TextOutput(output, self.dialect.encoding)
        names = self._names(output.header(table), bool(self._own))
        self.text.write((self.dialect.separator.join(names) + self.dialect.newline).encode())

    def _append(self, table: pd.DataFrame) -> None:
        cells = [self._cells(table[name], name in self._own) for name in table.columns]
        rows = joined(cells, self.dialect.separator)
        self.text.write_all(joined([rows, self.dialect.newline]))


class CsvCopier(_CsvCells, Copier):
    def __init__(self, output: Output, source: FileSource) -> None:
        super().__init__(output, source)
        self.text = TextOutput(output, output.dialect.encoding)

    def _rewritten(self, cells: list[str]) -> str:
        written = self._cells(pd.Series(cells, dtype="str"), is_own=not self.dialect.is_padded)
        pairs = zip(cells, written.to_pylist(), strict=True)
        return self.dialect.separator.join(old if old == NULL else new for old, new in pairs)

    def _copy(self, chunk: Chunk, added: pd.DataFrame) -> None:
        self.dialect, mark = chunk.dialect, chunk.dialect.separator
        lines: Lines = chunk.origin
        texts, first = lines_of(lines.text)[: lines.count], lines.first
        if first == 1 and not lines.headers:
            self._remark_on_no_header(added)
        cells = joined(["", *(self._cells(added[name]) for name in added.columns)], mark)
        endings = dict(zip(added.index.tolist(), cells.to_pylist(), strict=True))
        for number in lines.broken.keys() & endings.keys():  # its cells would not line up
            start, end = lines.broken[number] - first, number - first
            newline = texts[end][len(texts[end].rstrip("\r\n")) :]
            row = self._rewritten(lines.cells[number])
            texts[start : end + 1] = [*[""] * (end - start), row + newline]
        endings |= dict.fromkeys(lines.fillers, mark * len(added.columns))
        if lines.headers:
            names = mark.join(["", *self._names(list(added.columns))])
            endings |= dict.fromkeys(lines.headers, names)
        lacking = {n: cells for n, cells in lines.short.items() if n not in lines.broken}
        for number, ending in endings.items():
            text = texts[number - first]
            body = text.rstrip("\r\n")
            if number in lacking:
                ending = mark * lacking[number] + ending
                body = body[: len(body) + min(lacking[number], 0)]  # spare separators go last
            texts[number - first] = body + ending + text[len(body) :]
        self.text.write("".join(texts).encode())
