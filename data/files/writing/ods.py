"""Adding columns to an OpenDocument sheet."""

import re
import zipfile
from collections.abc import Sequence
from typing import Any

import pandas as pd

from ...values.cells import cell_text
from ..chunks import Chunk
from ..formats import ods_xml
from ..formats.workbook import SheetOrigin
from .base import Copier, rendered, zip_with
from .markup import xml_text


def _cell(value: Any) -> str:
    if not (text := xml_text(cell_text(value))):
        return "<table:table-cell/>"
    if isinstance(value, bool):
        kind = f'"boolean" office:boolean-value="{text.lower()}"'
    else:
        kind = f'"float" office:value="{text}"' if isinstance(value, int | float) else '"string"'
    text = re.sub(r"^ |(?<= ) ", "<text:s/>", text).replace("\n", "</text:p><text:p>")
    return f"<table:table-cell office:value-type={kind}><text:p>{text}</text:p></table:table-cell>"


def _repeated(element: str, direction: str, count: int) -> str:
    """A row or a cell, standing for this many."""
    if count <= 0:
        return ""
    opening, rest = element.split(">", 1)
    name, space, attributes = ods_xml.REPEATS.sub("", opening).partition(" ")
    repeats = f' table:number-{direction}-repeated="{count}"' * (count > 1)
    closing = "/" * name.endswith("/")
    return f"{name.removesuffix('/')}{repeats}{closing}{space}{attributes}>{rest}"


def _extended(row: re.Match[str], first: int, new: Sequence[str]) -> str:
    before, after, width = [], [], 0
    for start, count, cell in ods_xml.cells_in(row):
        width = start + count
        before.append(cell[0] if width <= first else _repeated(cell[0], "columns", first - start))
        if width > first + len(new):
            after.append(_repeated(cell[0], "columns", width - max(start, first + len(new))))
    gap = _repeated("<table:table-cell/>", "columns", first - width)
    opening = f"<table:table-row{ods_xml.REPEATS.sub('', row[1])}>"
    return "".join((opening, *before, gap, *new, *after, "</table:table-row>"))


class OdsCopier(Copier):
    def _copy(self, chunk: Chunk, added: pd.DataFrame) -> None:
        origin: SheetOrigin = chunk.origin
        archive = self.output.stack.enter_context(zipfile.ZipFile(self.file.seekable()))
        content, done = archive.read("content.xml").decode(), 0
        columns = (rendered(added[name], _cell) for name in added.columns)
        new: dict[int, Any] = dict(zip(added.index, zip(*columns, strict=True), strict=True))
        new |= dict.fromkeys(origin.header_rows, tuple(map(_cell, added.columns)))
        if not origin.header_rows:
            self._remark_on_no_header(added)
        rows = list(ods_xml.rows_in(content, origin.name))
        # A formula whose result is blank is not among the cells that we read.
        formulas = (
            start + count
            for _, _, row in rows
            if "table:formula=" in row[0]
            for start, count, cell in ods_xml.cells_in(row)
            if "table:formula=" in cell[2]
        )
        first = max(origin.width, max(formulas, default=0))
        with zip_with(self.output.draft, "content.xml", archive) as file:
            for start, count, row in rows:
                if start + 1 in new:
                    numbers = range(start + 1, start + 1 + count)
                    copies = (_extended(row, first, new.get(number, ())) for number in numbers)
                    file.write((content[done : row.start()] + "".join(copies)).encode())
                    done = row.end()
            file.write(content[done:].encode())

    def finish(self) -> None:
        """A workbook is one chunk, so it is complete."""
