import csv
import gzip
import io
import json
import zipfile
from types import SimpleNamespace
from xml.sax.saxutils import escape

import pandas as pd
import pytest
import xlsxwriter
import xlwt
from odf import number, opendocument, style, table, teletype, text
from smartcart.data.files.chunks import ReadOptions
from smartcart.data.files.file_source import FileSource
from smartcart.data.files.writing import writing


def save_csv(path, rows, encoding="utf-8", newline="\n", **dialect):
    lines = []
    for row in rows:
        line = io.StringIO()
        csv.writer(line, **dialect).writerow(row)
        lines.append(line.getvalue()[:-2] + newline)
    path.write_bytes("".join(lines).encode(encoding))


def objects(rows):
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


def save_json(path, rows, wrap=lambda products: products, **style):
    path.write_text(json.dumps(wrap(objects(rows)), **style), "utf-8")


def save_json_lines(path, rows, **style):
    path.write_text("".join(json.dumps(each, **style) + "\n" for each in objects(rows)), "utf-8")


def save_feed(path, rows, tags=("rss", "item"), indent="", encoding="utf-8"):
    root, item = tags
    items = "".join(
        f"{indent}<{item}>"
        + "".join(f"{indent}<g:{key}>{escape(cell)}</g:{key}>" for key, cell in each.items())
        + f"{indent}</{item}>"
        for each in objects(rows)
    )
    body = f"<channel><title>Shop</title>{items}</channel>" if root == "rss" else items
    feed = f'<?xml version="1.0" encoding="{encoding}"?><{root} xmlns:g="urn:g">{body}</{root}>'
    path.write_bytes(feed.encode(encoding, "xmlcharrefreplace"))


def save_xlsx(path, rows, first_format="General", **options):
    with xlsxwriter.Workbook(path, {"strings_to_formulas": False, **options}) as book:
        sheet, first = book.add_worksheet(), book.add_format({"num_format": first_format})
        for index, row in enumerate(rows):
            sheet.write_row(index, 0, row)
            sheet.write(index, 0, row[0], first)


def save_xls(path, rows, first_format="General"):
    book = xlwt.Workbook()
    sheet, first = book.add_sheet("Products"), xlwt.easyxf(num_format_str=first_format)
    for index, row in enumerate(rows):
        for column, cell in enumerate(row):
            sheet.write(index, column, cell, *[first] * (column == 0))
    book.save(path)


def save_ods(path, rows, first_format=""):
    book, sheet = opendocument.OpenDocumentSpreadsheet(), table.Table(name="Products & more")
    padded = number.NumberStyle(name="padded")
    padded.addElement(number.Number(minintegerdigits=max(len(first_format), 1)))
    book.styles.addElement(padded)
    book.automaticstyles.addElement(
        style.Style(name="code", family="table-cell", datastylename="padded")
    )
    for row in rows:
        line = table.TableRow()
        for column, cell in enumerate(row):
            kind = {"valuetype": "string"} if cell != "" else {}
            if not isinstance(cell, str):
                kind = {"valuetype": "float", "value": cell}
                if column == 0:
                    kind["stylename"], cell = "code", str(cell).zfill(len(first_format))
            line.addElement(element := table.TableCell(**kind))
            for part in str(cell).split("\n") if kind else ():
                element.addElement(paragraph := text.P())
                teletype.addTextToElement(paragraph, part)
        line.addElement(table.TableCell(numbercolumnsrepeated=1000))  # as LibreOffice writes them
        sheet.addElement(line)
    book.spreadsheet.addElement(sheet)
    book.save(str(path))


def save_parquet(path, rows):
    pd.DataFrame(rows[1:], columns=rows[0]).to_parquet(path)


SAVERS = {
    ".csv": save_csv,
    ".json": save_json,
    ".jsonl": save_json_lines,
    ".xml": save_feed,
    ".xlsx": save_xlsx,
    ".xls": save_xls,
    ".ods": save_ods,
    ".parquet": save_parquet,
}


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    """Saves rows, the first of them the header, with another library than ours."""

    def save(name, rows, **style):
        path = tmp_path_factory.mktemp("saved") / name
        plain = path.with_suffix("") if path.suffix in (".gz", ".zip") else path
        if isinstance(rows, str | bytes):
            plain.write_bytes(rows.encode() if isinstance(rows, str) else rows)
        else:
            SAVERS[plain.suffix](plain, rows, **style)
        if path.suffix == ".gz":
            path.write_bytes(gzip.compress(plain.read_bytes()))
        elif path.suffix == ".zip":
            with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
                archive.write(plain, plain.name)
        return path

    return save


@pytest.fixture(scope="session")
def cells_of():
    """The header and the rows of a file, before any cell is taken for a number."""

    def read(path, **options):
        found = FileSource(path, ReadOptions(**options)).read()
        return [found.columns.tolist(), *found.to_numpy().tolist()]

    return read


@pytest.fixture(scope="session")
def copied():
    """Writes a file again with one more column, as `predict` does."""

    def copy(path, name=None, added="new", **options):
        source = FileSource(path, ReadOptions(**options))
        out, values = path.with_name(name or f"out-{path.name}"), iter(added)
        with writing(source) as outputs:
            writer = outputs.copy(out)
            for chunk in source.chunks():
                cells = [
                    added if isinstance(added, str) else next(values) for _ in chunk.table.index
                ]
                writer.extend(chunk, pd.DataFrame({"answer": cells}, chunk.table.index))
        return SimpleNamespace(path=out, raw=out.read_bytes(), remarks=" ".join(outputs.remarks))

    return copy
