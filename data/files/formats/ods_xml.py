"""What calamine does not tell of an OpenDocument sheet: merged cells, and the text on show."""

import html
import re
from collections.abc import Iterator

from ... import limits

_TABLE = re.compile(r'<table:table\s[^>]*?table:name="([^"]*)"[^>]*>')
_ROW = re.compile(r"<table:table-row\b(?!-)([^>]*?)(?:/>|>(.*?)</table:table-row>)", re.DOTALL)
_CELL = re.compile(r"<(table:(?:covered-)?table-cell)\b([^>]*?)(?:/>|>(.*?)</\1>)", re.DOTALL)
REPEATS = re.compile(r'\stable:number-(?:rows|columns)-repeated="(\d+)"')
_SPAN = re.compile(r'number-rows-spanned="(?!1")(\d+)"')
_CODE = r'value-type="float"[^>]*>\s*<text:p>([^<\d]*0\d[-/ ()\d]*)</text:p>'

Run = tuple[int, int, re.Match[str]]  # the first of some equal rows or cells, from 0; how many


def _runs(matches: Iterator[re.Match[str]], attributes: int) -> Iterator[Run]:
    first = 0
    for match in matches:
        count = int(repeats[1]) if (repeats := REPEATS.search(match[attributes])) else 1
        yield first, count, match
        first += count


def rows_in(content: str, name: str) -> Iterator[Run]:
    start = next(each for each in _TABLE.finditer(content) if html.unescape(each[1]) == name).end()
    return _runs(_ROW.finditer(content, start, content.find("</table:table>", start)), 1)


def cells_in(row: re.Match[str]) -> Iterator[Run]:
    return _runs(_CELL.finditer(row[2] or ""), 2)


def _unpacked(xml: str) -> int:
    """The length that it would have without repeats."""
    spaces = sum(map(int, re.findall(r'text:c="(\d{1,18})', xml)))
    cells = re.findall(r'columns-repeated="(\d{1,18})\d*"[^>]*(?<!/)>(.*?)</table:', xml, re.DOTALL)
    return len(xml) + spaces + sum(int(count) * _unpacked(cell) for count, cell in cells)


def check_repeats(content: str) -> None:
    """One short element can stand for millions of cells."""
    rows = re.findall(
        r'rows-repeated="(\d{1,18})\d*"[^>]*(?<!/)>(.*?)</table:table-row>', content, re.DOTALL
    )
    repeated = (int(count) * _unpacked(row) for count, row in rows if "value-type" in row)
    limits.check_bytes(_unpacked(content) + sum(repeated))


def _cells_like(
    content: str, name: str, pattern: re.Pattern[str]
) -> Iterator[tuple[int, int, str]]:
    if not pattern.search(content):
        return
    for top, height, row in rows_in(content, name):
        for left, width, cell in cells_in(row) if pattern.search(row[0]) else ():
            if found := pattern.search(cell[0]):
                for number in range(top, top + height):
                    yield from ((number, left + offset, found[1]) for offset in range(width))


def merged_cells(content: str, name: str) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    return [
        ((row, column), (row + int(height) - 1, column))
        for row, column, height in _cells_like(content, name, _SPAN)
    ]


def padded_cells(content: str, name: str) -> Iterator[tuple[int, int, list[str]]]:
    """The row and column of each number that shows a zero in front, and the pattern of its text."""
    for row, column, shown in _cells_like(content, name, re.compile(_CODE)):
        yield row, column, ["0" if each.isdecimal() else each for each in html.unescape(shown)]
