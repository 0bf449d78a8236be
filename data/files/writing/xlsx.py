"""Writing xlsx. Text is stored as text, so none becomes a formula."""

import html
import re
import zipfile
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
import pyarrow.compute as pc

from ...errors import OutputError
from ...values.cells import as_strings, cell_text
from ..chunks import Chunk
from ..formats import xlsx_xml
from ..formats.workbook import SheetOrigin
from .base import Copier, Output, TableWriter, rendered, zip_with
from .markup import NOT_IN_XML

_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_CELL = 1_048_576, 16_384, 32_767
_NUMERAL = r"^(-?(0|[1-9]\d{0,10})(\.\d{1,4})?)?$"  # a spreadsheet holds 15 digits exactly
_FILLED = re.compile(rb"""\sr=["']([A-Z]+)\d[^>]*(?<!/)>\s*<(?!/)""")
_PLACES = re.compile(rb'<[\w:]+ r="([A-Z]+)')
_COLUMNS = re.compile(rb"<(?:\w+:)?col\s[^>]*/>")
_SPANS = re.compile(rb'\sspans="[^"]*"')


def _too_large(output: Output, what: str) -> OutputError:
    return OutputError(f"{output.path}: {what} that xlsx holds. Write CSV or Parquet instead.")


class XlsxWriter(TableWriter):
    def _open(self, table: pd.DataFrame) -> None:
        import xlsxwriter

        stack = self.output.stack
        options = {
            "constant_memory": True,
            # A failed write would otherwise leave the rows behind in the shared temporary folder.
            "tmpdir": stack.enter_context(TemporaryDirectory(ignore_cleanup_errors=True)),
            "remove_timezone": True,
            "default_date_format": "yyyy-mm-dd hh:mm:ss",
        }
        self._book = xlsxwriter.Workbook(self.output.draft, options)
        self._sheet = self._book.add_worksheet()
        self._decimals = [self._book.add_format({"num_format": f"{0:.{n}f}"}) for n in range(5)]
        self._day = self._book.add_format({"num_format": "yyyy-mm-dd"})
        self._closing = stack.enter_context(type(stack)())
        self._closing.callback(self._close)
        self._sheet.freeze_panes(1, 0)
        for position, name in enumerate(self.output.header(table)):
            self._put(0, position, name, False)

    def _close(self) -> None:
        from xlsxwriter.exceptions import XlsxFileError

        try:
            self._book.close()
        except XlsxFileError as error:
            raise OSError(getattr(error.__context__, "errno", None), str(error)) from error

    def finish(self) -> None:
        self._closing.close()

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
        elif len(text) > _SHEET_CELL:
            what = f"row {row + 1} has a cell longer than the {_SHEET_CELL:,} characters"
            raise _too_large(self.output, what)
        elif text.startswith("<r>") and text.endswith("</r>"):  # or it is taken for raw XML
            sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
        else:
            sheet.write_string(row, column, text)

    def _append(self, table: pd.DataFrame) -> None:
        if self.rows + len(table) >= _SHEET_ROWS:
            raise _too_large(self.output, f"there are more than the {_SHEET_ROWS:,} rows")
        numerals = [
            self.output.dialect.separator in (",", "\t", "|")
            and isinstance(table[name].dtype, pd.StringDtype)
            and pc.all(pc.match_substring_regex(as_strings(table[name]), _NUMERAL)).as_py()
            for name in table
        ]
        columns = (table[name].tolist() for name in table)
        for row, cells in enumerate(zip(*columns, strict=True), self.rows + 1):
            for position, cell in enumerate(cells):
                self._put(row, position, cell, numerals[position])


def _letters(column: int) -> bytes:
    return (_letters(column // 26 - 1) if column >= 26 else b"") + bytes([65 + column % 26])


class XlsxCopier(Copier):
    """Edits one sheet's XML. A library that loads and saves a workbook would lose parts of it,
    among them the results of its formulas."""

    def _contents(self, value: Any, prefix: bytes) -> bytes:
        """A cell's XML from its type on. Nothing for a blank."""
        if not (text := cell_text(value)):
            return b""
        if isinstance(value, bool):
            xml = f' t="b"><{{0}}v>{value:d}</{{0}}v>'.format(prefix.decode())
        elif isinstance(value, int | float):
            xml = f"><{{0}}v>{text}</{{0}}v>".format(prefix.decode())
        elif len(text) > _SHEET_CELL:
            raise _too_large(self.output, f"a cell is longer than the {_SHEET_CELL:,} characters")
        else:
            text = re.sub(r"_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", html.escape(text, quote=False))
            text = NOT_IN_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
            xml = ' t="inlineStr"><{0}is><{0}t xml:space="preserve">{1}</{0}t></{0}is>'.format(
                prefix.decode(), text.replace("\r", "&#13;")
            )
        return xml.encode() + b"</%bc>" % prefix

    def _unhidden(self, columns: re.Match[bytes]) -> bytes:
        """A sheet may hide its unused columns, among them those that are added."""
        xml, bounds = columns[0], dict(re.findall(rb'\s(min|max)="(\d+)"', columns[0]))
        if len(bounds) < 2 or not re.search(rb'\s(hidden="(1|true)|width="0")', xml):
            return xml
        low, high, end = int(bounds[b"min"]), int(bounds[b"max"]), self._first + len(self._columns)
        return b"".join(
            re.sub(
                rb' max="\d+"',
                b' max="%d"' % last,
                re.sub(rb' min="\d+"', b' min="%d"' % first, xml),
            )
            for first, last in ((low, min(high, self._first)), (max(low, end + 1), high))
            if first <= last
        )

    def _row(self, row: re.Match[bytes], number: int, new: Any, is_header: bool) -> bytes:
        prefix, before, after, style = row[1], row[3] or b"", b"", b' s="0"'
        # Blank cells with a format may be where the new ones go, or beyond.
        last = _PLACES.match(before, max(before.rfind(b"<%bc" % prefix), 0))
        if is_header or not last or xlsx_xml.column_number(last[1]) >= self._first:
            cells = list(xlsx_xml.cells_in(row))
            kept = [cell for column, cell in cells if column < self._first]
            before = b"".join(cell[0] for cell in kept)
            after = b"".join(cell[0] for at, cell in cells if at >= self._first + len(new))
            if is_header and kept:
                style = b' s="%d"' % xlsx_xml.style_of(kept[-1])
        added = b"".join(
            b'<%bc r="%b%d"%b%b' % (prefix, letters, number, style, contents)
            for letters, contents in zip(self._columns, new, strict=True)
            if contents
        )
        opening = b"<%brow%b>" % (prefix, _SPANS.sub(b"", row[2]))
        return b"".join((opening, before, added, after, b"</%brow>" % prefix))

    def _copy(self, chunk: Chunk, added: pd.DataFrame) -> None:
        origin: SheetOrigin = chunk.origin
        archive = self.output.stack.enter_context(zipfile.ZipFile(self.file.seekable()))
        member = xlsx_xml.sheet_member(archive, origin.name)
        sheet = archive.read(member)
        # A formula whose result is blank, or was never saved, is not among the cells that we read.
        filled = map(xlsx_xml.column_number, set(_FILLED.findall(sheet)))
        self._first = max(origin.width, max(filled, default=0) + 1)
        if (end := self._first + len(added.columns)) > _SHEET_COLUMNS:
            raise _too_large(
                self.output, f"there would be more than the {_SHEET_COLUMNS:,} columns"
            )
        self._columns = [_letters(column) for column in range(self._first, end)]
        prefix = next(xlsx_xml.rows_in(sheet))[1][1]
        columns = (rendered(added[name], lambda v: self._contents(v, prefix)) for name in added)
        new: dict[int, Any] = dict(zip(added.index, zip(*columns, strict=True), strict=True))
        names = [self._contents(name, prefix) for name in added.columns]
        if not origin.header_rows:
            self._remark_on_no_header(added)

        def widened(found: re.Match[bytes]) -> bytes:
            return found[1] + _letters(max(xlsx_xml.column_number(found[2]), end - 1)) + found[3]

        with zip_with(self.output.draft, member, archive) as file:
            done = 0
            for number, row in xlsx_xml.rows_in(sheet):
                is_header = number in origin.header_rows
                if cells := names if is_header else new.pop(number, None):
                    between = sheet[done : row.start()]
                    if not done:
                        between = xlsx_xml.DIMENSION.sub(widened, between, 1)
                        between = _COLUMNS.sub(self._unhidden, between)
                    file.write(between)
                    file.write(self._row(row, number, cells, is_header))
                    done = row.end()
            file.write(sheet[done:])
            if new:
                raise OutputError(
                    f"Row {min(new)} cannot be found in the sheet. Write CSV instead."
                )

    def finish(self) -> None:
        """A workbook is one chunk, so it is complete."""
