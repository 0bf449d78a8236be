"""What calamine does not tell of an xlsx sheet: its place in the zip, and its cells' formats."""

import re
import zipfile
from collections.abc import Iterator
from functools import cache
from posixpath import join, normpath
from xml.etree.ElementTree import fromstring

from ... import limits
from ...errors import CatalogError
from .padded_codes import code_pattern

# XML has no bare "<" in its text, so a pattern finds tags, several times sooner than a parser.
ROW = re.compile(rb"<(\w+:|)row\b([^>]*?)(?:/>|>([^<]*+(?:<(?!/\1row>)[^<]*+)*+)</\1row>)")
CELL = re.compile(rb"<(\w+:|)c\b([^>]*?)(?:/>|>(.*?)</\1c>)", re.DOTALL)
DIMENSION = re.compile(rb"""(\bdimension ref=["']\w+:)([A-Z]+)(\d+)""")
_PLACE = re.compile(rb"""\sr=["']([A-Z]*)(\d+)""")
_STYLE = re.compile(rb"""\ss=["'](\d+)""")


@cache
def column_number(letters: bytes) -> int:
    """From 0."""
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters))) - 1


def rows_in(sheet: bytes) -> Iterator[tuple[int, re.Match[bytes]]]:
    """Each with its number from 1, which a row need not state."""
    number = 0
    for row in ROW.finditer(sheet):
        number = int(place[2]) if (place := _PLACE.search(row[2])) else number + 1
        yield number, row


def cells_in(row: re.Match[bytes]) -> Iterator[tuple[int, re.Match[bytes]]]:
    column = -1
    for cell in CELL.finditer(row[3] or b""):
        column = column_number(place[1]) if (place := _PLACE.search(cell[2])) else column + 1
        yield column, cell


def style_of(cell: re.Match[bytes]) -> int:
    return int(style[1]) if (style := _STYLE.search(cell[2])) else 0


def sheet_member(archive: zipfile.ZipFile, name: str) -> str:
    sheets = fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet")
    sheet = next(each for each in sheets if each.get("name") == name)
    key = next(value for attribute, value in sheet.items() if attribute.endswith("}id"))
    links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(link.attrib["Target"] for link in links if link.get("Id") == key)
    return normpath(join("xl", target.replace("/xl/", "", 1) if target[0] == "/" else target))


def check_extent(archive: zipfile.ZipFile, name: str) -> None:
    """A sheet takes memory for every cell up to its furthest one."""
    with archive.open(sheet_member(archive, name)) as sheet:
        corner = DIMENSION.search(sheet.read(4096))
    if corner and (column_number(corner[2]) + 1) * int(corner[3]) > limits.WHOLE_CELLS:
        raise CatalogError(
            f'Sheet "{name}" reaches cell {(corner[2] + corner[3]).decode()}, past the limit of '
            f"{limits.WHOLE_CELLS:,} cells. Delete the stray cells, or save it as CSV."
        )


def padded_cells(archive: zipfile.ZipFile, name: str) -> Iterator[tuple[int, int, list[str]]]:
    """The row and column, from 0, of each cell whose format pads a code; and that format."""
    if "xl/styles.xml" not in archive.namelist():
        return
    styles = fromstring(archive.read("xl/styles.xml"))
    formats = {
        each.get("numFmtId"): code_pattern(each.get("formatCode", ""))
        for each in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    patterns = {
        style: pattern
        for style, each in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
        if (pattern := formats.get(each.get("numFmtId")))
    }
    if not patterns:
        return
    sheet = archive.read(sheet_member(archive, name))
    styled = b"|".join(b"%d" % style for style in patterns)
    found = re.findall(rb'(?: r="([A-Z]+)(\d+)")? s="(%b)"' % styled, sheet)
    if found and all(letters for letters, _, _ in found):  # as nearly every program writes them
        columns = {letters: column_number(letters) for letters in {each[0] for each in found}}
        yield from ((int(row) - 1, columns[at], patterns[int(style)]) for at, row, style in found)
        return
    for number, row in rows_in(sheet):
        for column, cell in cells_in(row):
            if pattern := patterns.get(style_of(cell)):
                yield number - 1, column, pattern
