"""Tables written a chunk at a time, as CSV, xlsx or Parquet. No cell becomes a formula."""

import gzip
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ..arrays import Cells
from ..errors import OutputError
from ..values.cells import Strings, as_strings, buffers, cell_text, is_numeric
from ..values.numbers import read_number
from .atomic import whole_file
from .formats import format_of

_SHEET_ROWS, _SHEET_CELL = 1_048_576, 32_767
_FORMULA = r"^[\t\r]|^\s*[=+\-@＝＋－＠]"
_NUMERAL = r"^(-?(0|[1-9]\d{0,10})(\.\d{1,4})?)?$"  # a spreadsheet holds 15 digits exactly


class TableWriter(ABC):
    def __init__(self, path: Path, draft: Path, stack: ExitStack, separator: str) -> None:
        """``separator`` is that of the file the cells came from, if it was a text file."""
        self.path, self.draft, self.stack, self.separator = path, draft, stack, separator
        self.rows = self.escaped = 0
        self._is_open = False

    def write(self, table: pd.DataFrame) -> None:
        if not self._is_open:
            self._open(table)
            self._is_open = True
        self._append(table)
        self.rows += len(table)

    def remarks(self) -> list[str]:
        escaped = (
            f"{self.escaped:,} cell(s) of {self.path.name} would be formulas in a spreadsheet, and "
            "are escaped with an apostrophe. To keep them exactly, write .xlsx or .parquet."
        )
        return [escaped] if self.escaped else []

    def close(self) -> None:
        self.stack.close()

    @abstractmethod
    def _open(self, table: pd.DataFrame) -> None: ...

    @abstractmethod
    def _append(self, table: pd.DataFrame) -> None: ...


def _is_harmless(cell: str) -> bool:
    """A signed amount, or a dash that stands for a missing value."""
    text = cell.strip()
    return text in ("", "-", "--") or (
        text[0] in "+-" and read_number(text) is not None and "=" not in text
    )


class _CsvWriter(TableWriter):
    def _open(self, table: pd.DataFrame) -> None:
        zipped = self.path.name.lower().endswith(".gz")
        self._file = self.stack.enter_context(
            gzip.GzipFile(self.draft, "wb", 6) if zipped else self.draft.open("wb")
        )
        # Decimal commas need the semicolons that they came with.
        self._mark = (
            "\t" if format_of(self.path) == ".tsv" else ";" if self.separator == ";" else ","
        )
        names = self._safe(pa.array(map(str, table.columns), pa.large_string()))
        self._file.write((self._mark.join(names.to_pylist()) + "\n").encode())

    def _safe(self, cells: Strings) -> Strings:
        risky = pc.match_substring_regex(cells, _FORMULA)
        if pc.any(risky).as_py():
            found = cells.filter(risky).to_pylist()
            safe = [cell if _is_harmless(cell) else "'" + cell for cell in found]
            self.escaped += sum(before != after for before, after in zip(found, safe, strict=True))
            cells = pc.replace_with_mask(cells, risky, pa.array(safe, pa.large_string()))
        # A spreadsheet may split on any of these marks, which could start a new cell with "=".
        special = pc.match_substring_regex(cells, rf'[{self._mark}"\r\n\t]|^ |[,;]\s*[=+\-@]')
        if pc.any(special).as_py():
            quoted = _joined(['"', pc.replace_substring(cells, '"', '""'), '"'], "")
            cells = pc.if_else(special, quoted, cells)
        return cells

    def _cells(self, column: Cells) -> Strings:
        if not is_numeric(column):
            return self._safe(as_strings(column))
        cells = pa.array(column).cast(pa.large_string()).fill_null("")
        return pc.replace_substring(cells, ".", ",") if self._mark == ";" else cells

    def _append(self, table: pd.DataFrame) -> None:
        lines = _joined(
            [_joined([self._cells(table[name]) for name in table], self._mark), ""], "\n"
        )
        for part in lines.chunks if isinstance(lines, pa.ChunkedArray) else [lines]:
            offsets, text = buffers(part)
            self._file.write(text[offsets[0] : offsets[-1]].data)


def _joined(parts: list[Any], between: str) -> Strings:
    typed = [
        pa.scalar(p, pa.large_string()) if isinstance(p, str) else p for p in (*parts, between)
    ]
    return pc.binary_join_element_wise(*typed)


class _ParquetWriter(TableWriter):
    def _open(self, table: pd.DataFrame) -> None:
        self._schema = pa.Schema.from_pandas(
            self._uniform(table), preserve_index=False
        ).remove_metadata()
        self._file = self.stack.enter_context(pq.ParquetWriter(self.draft, self._schema))

    def _uniform(self, table: pd.DataFrame) -> pd.DataFrame:
        """A Parquet column has one type, so one that mixes numbers and text becomes text."""
        mixed = [name for name in table.columns if table[name].dtype == object]
        return table.assign(
            **{name: table[name].map(cell_text, na_action="ignore").astype("str") for name in mixed}
        )

    def _append(self, table: pd.DataFrame) -> None:
        table = self._uniform(table)
        try:
            typed = pa.Table.from_pandas(table, preserve_index=False).cast(self._schema)
        except pa.ArrowException as error:
            raise OutputError(f"A column changes its type ({error}). Write CSV instead.") from error
        self._file.write_table(typed)


class _WorkbookWriter(TableWriter):
    def _open(self, table: pd.DataFrame) -> None:
        import xlsxwriter

        options = {
            "constant_memory": True,
            # A failed write would otherwise leave the rows behind in the shared temporary folder.
            "tmpdir": self.stack.enter_context(TemporaryDirectory(ignore_cleanup_errors=True)),
            "remove_timezone": True,
            "default_date_format": "yyyy-mm-dd hh:mm:ss",
        }
        self._book = xlsxwriter.Workbook(self.draft, options)
        self._sheet = self._book.add_worksheet()
        self._decimals = [self._book.add_format({"num_format": f"{0:.{n}f}"}) for n in range(5)]
        self._day = self._book.add_format({"num_format": "yyyy-mm-dd"})
        self.stack.callback(self._close)
        self._sheet.freeze_panes(1, 0)
        for position, name in enumerate(table.columns):
            self._put(0, position, str(name), False)

    def _close(self) -> None:
        from xlsxwriter.exceptions import XlsxFileError

        try:
            self._book.close()
        except XlsxFileError as error:
            raise OSError(getattr(error.__context__, "errno", None), str(error)) from error

    def _put(self, row: int, column: int, cell: Any, is_numeral: bool) -> None:
        sheet, text = self._sheet, cell_text(cell)
        if not text:
            return
        if is_numeral:
            sheet.write_number(
                row, column, float(text), self._decimals[len(text.partition(".")[2])]
            )
        elif isinstance(cell, bool):
            sheet.write_boolean(row, column, cell)
        elif isinstance(cell, int | float) and abs(cell) < 1e15:
            sheet.write_number(row, column, cell)
        elif isinstance(cell, pd.Timestamp):
            sheet.write_datetime(row, column, cell, self._day if cell == cell.normalize() else None)
        elif len(text) <= _SHEET_CELL:
            sheet.write_string(row, column, text)
        else:
            raise OutputError(
                f"{self.path}: row {row + 1} has a cell longer than the {_SHEET_CELL:,} "
                "characters that xlsx holds. Write CSV or Parquet instead."
            )

    def _append(self, table: pd.DataFrame) -> None:
        if self.rows + len(table) >= _SHEET_ROWS:
            raise OutputError(
                f"{self.path}: xlsx holds {_SHEET_ROWS:,} rows. Write CSV or Parquet instead."
            )
        numerals = [
            self.separator in (",", "\t", "|")
            and isinstance(table[name].dtype, pd.StringDtype)
            and pc.all(pc.match_substring_regex(as_strings(table[name]), _NUMERAL)).as_py()
            for name in table
        ]
        columns = (table[name].tolist() for name in table)
        for row, cells in enumerate(zip(*columns, strict=True), self.rows + 1):
            for position, cell in enumerate(cells):
                self._put(row, position, cell, numerals[position])


_WRITERS: dict[str, type[TableWriter]] = {
    ".csv": _CsvWriter,
    ".tsv": _CsvWriter,
    ".parquet": _ParquetWriter,
    ".xlsx": _WorkbookWriter,
}


def check_table_format(path: Path) -> None:
    writer = _WRITERS.get(format_of(path))
    if writer is None or (path.suffix.lower() == ".gz" and writer is not _CsvWriter):
        raise OutputError(
            f"{path} needs one of the endings .csv, .tsv, .csv.gz, .xlsx or .parquet."
        )


@contextmanager
def table_writer(path: Path, separator: str = "") -> Iterator[TableWriter]:
    check_table_format(path)
    with whole_file(path) as draft, ExitStack() as stack:
        yield _WRITERS[format_of(path)](path, draft, stack, separator)
