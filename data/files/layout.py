"""Finding the table among a file's rows: titles above it, its header, totals below it."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import Any

from .. import limits
from ..errors import CatalogError
from ..values.cells import cell_text
from ..values.dates import match_date
from ..values.hints import names_a_product_id, names_a_title
from ..values.missing import means_missing
from ..values.names import distinct_names, name_key
from ..values.numbers import read_number
from ..values.units import UNITS, is_currency

TextRow = Sequence[str]
SAMPLE_ROWS = 300
_MOST_TITLE_ROWS = 30
_MOST_SUBHEADINGS = 5
_REQUIRED = re.compile(r"(?i)#? ?(conditional(ly)? )?(required|optional|mandatory)\b")
_FIELD_NAME = re.compile(r"[a-z:][\w\[\]#.=:-]*", re.ASCII)
_TOTAL = re.compile(
    r"(grand |sub)?totals?:?|sum:?|summe:?|gesamt:?|合计|合計|итого:?", re.IGNORECASE
)


def is_value(cell: str) -> bool:
    has_digit = any(map(str.isnumeric, cell))
    return has_digit and (read_number(cell) is not None or match_date(cell) is not None)


def _filled(row: TextRow) -> int:
    return sum(map(bool, map(str.strip, row)))


@dataclass(frozen=True)
class CellPattern:
    """What a column's cells look like."""

    numeric: bool
    choices: frozenset[str] | None  # if it repeats a few values

    def fits(self, cell: str) -> bool:
        text = cell.strip().lower()
        if self.numeric:
            return means_missing(text) or is_value(text)
        return not text or self.choices is None or text in self.choices


def cell_patterns(rows: Sequence[TextRow], width: int) -> list[CellPattern]:
    found = []
    for index in range(width):
        cells = [row[index].strip().lower() for row in rows if len(row) > index]
        missing = set(filter(means_missing, set(cells)))
        values = [cell for cell in cells if cell not in missing]
        numeric = sum(map(is_value, values[:20])) > 0.7 * len(values[:20])
        repeats = 0 < len(set(values)) <= len(values) / 4
        found.append(CellPattern(numeric, frozenset(cells) if repeats else None))
    return found


def _looks_like_data(row: TextRow, below: Sequence[TextRow]) -> bool:
    filled = [cell.strip() for cell in row if cell.strip()]
    if len(filled) > 1 and filled == [str(number) for number in range(len(filled))]:
        return False  # the header that pandas writes for unnamed columns
    votes, below = 0, [other for other in below if other != row]
    for cell, pattern in zip(row, cell_patterns(below, len(row)), strict=True):
        if not means_missing(cell) and (pattern.numeric or pattern.choices):
            votes += 1 if pattern.fits(cell) else -1
    # Several years in one row are column names, though they look like values.
    years = all(re.fullmatch(r"(19|20)\d\d", cell) for cell in filled if is_value(cell))
    return votes > 0 and not (years and sum(map(is_value, filled)) > 1)


def _is_units_row(row: TextRow, below: Sequence[TextRow]) -> bool:
    words = [cell.strip().lower() for cell in row]
    bare = [word.strip("[]()") for word in words if word and word != "-"]
    numeric = [
        p.numeric and not means_missing(w)
        for w, p in zip(words, cell_patterns(below, len(row)), strict=True)
    ]
    return any(numeric) and all(word in UNITS or is_currency(word) for word in bare)


def _names_a_field(name: str) -> bool:
    return names_a_title(name) or names_a_product_id(name)


def _are_field_names(row: TextRow, below: Sequence[TextRow]) -> bool:
    """Templates such as Amazon's head each column twice: for people, then for the importer."""
    names = [cell.strip() for cell in row if cell.strip()]
    return (
        len(set(names)) == len(names) > 2
        and all(map(_FIELD_NAME.fullmatch, names))
        and sum("_" in name for name in names) > len(names) / 2
        and any(map(_names_a_field, names))
        and not any(all(map(_FIELD_NAME.fullmatch, filter(None, other))) for other in below[:5])
    )


def _says_required(row: TextRow) -> bool:
    words = [cell.strip() for cell in row if cell.strip()]
    return sum(bool(_REQUIRED.match(word)) for word in words) > max(len(words) / 2, 1)


def _is_advice(row: TextRow, below: Sequence[TextRow]) -> bool:
    """Words above columns of numbers, and nothing like a product's."""
    cells = zip(row, cell_patterns(below, len(row)), strict=True)
    telling = [(c, each) for c, each in cells if c.strip() and (each.numeric or each.choices)]
    return any(each.numeric for _, each in telling) and not any(e.fits(c) for c, e in telling)


def _subheadings(below: Sequence[TextRow]) -> int:
    count = 0
    for row in below[: min(_MOST_SUBHEADINGS, len(below) - 1)]:
        if any(map(is_value, row)) or not (
            _is_units_row(row, below[count + 1 :])
            or _are_field_names(row, below[count + 1 :])
            or _says_required(row)
            or (count and _says_required(below[count - 1]) and _is_advice(row, below[count + 1 :]))
        ):
            break
        count += 1
    return count


def says_total(row: TextRow) -> bool:
    words = [cell.strip() for cell in row if cell.strip() and read_number(cell) is None]
    return len(words) == 1 and bool(_TOTAL.fullmatch(words[0]))


def _is_totals_row(row: TextRow, rows_above: Iterable[TextRow]) -> bool:
    """A row that says "Total", and whose other cells add up their columns."""
    if not says_total(row):
        return False
    above = list(rows_above)
    if len(row) > 2 and sum(cell.strip() not in ("", "0") for cell in row) == 1:
        return True  # its formulas were never calculated
    for index, total in enumerate(map(read_number, row)):
        if total is not None:
            readings = [read_number(other[index]) for other in above]
            added = sum(reading.value for reading in readings if reading)
            if len(above) > 1 and added and abs(total.value - added) <= 1e-3 * abs(added):
                return True
    return False


def rows_before_totals(rows: Sequence[Sequence[Any]]) -> int:
    """How many rows are left without a last row of totals, and any footnotes below that."""
    for index in range(len(rows) - 1, max(len(rows) - 5, 0), -1):
        cells = list(map(cell_text, rows[index]))
        if _is_totals_row(cells, (list(map(cell_text, row)) for row in rows[:index])):
            return index
        if _filled(cells) > 1:
            break
    return len(rows)


@dataclass(frozen=True)
class Layout:
    names: list[str]
    header: TextRow | None
    header_rows: list[int]  # the header, and any row of field names below it
    titles: int  # filled rows above the table
    start: int  # the first row of data
    subheadings: int = 0  # rows of units, field names or advice between the header and the data

    @property
    def written_names(self) -> dict[str, str]:
        header = self.header or ()
        return dict(zip(self.names, header, strict=True)) if len(header) == len(self.names) else {}

    def notes(self) -> list[str]:
        remarks = {
            f"{self.titles} row(s) above the table are skipped.": self.titles,
            "There is no header, so the columns are named by position.": self.header is None,
            f"{self.subheadings} row(s) of units, names or advice below the header are skipped.": (
                self.subheadings
            ),
        }
        return [remark for remark, applies in remarks.items() if applies]


def _table_start(rows: Sequence[TextRow], width: int) -> int:
    """The first row that spans the table, past titles, export details and group names."""
    filled = [_filled(row) for row in rows]
    usual = sorted(count for count in filled if count)
    full = usual[len(usual) * 3 // 4]
    first = next(i for i, count in enumerate(filled) if count >= min(full, width))
    for index in range(first):
        row = rows[index]
        nearly = filled[index] > full / 2 and len(row) >= width - 1 and all(filled[index:first])
        unnamed_index = filled[index] == full - 1 > 0 and not row[0].strip()
        has_blank_names = (
            index == first - 1
            and filled[index] > 1
            and len(row) == width
            and _is_header(rows, index)
        )
        if unnamed_index or ((nearly or has_blank_names) and not _is_header(rows, first)):
            return index
    return first if first < _MOST_TITLE_ROWS else next(i for i, n in enumerate(filled) if n)


def _is_header(rows: Sequence[TextRow], index: int) -> bool:
    """Whether the row has a word above some column of numbers, and no numbers of its own."""
    columns = cell_patterns(rows[index + 1 :], len(rows[index]))
    return any(column.numeric for column in columns) and not any(map(is_value, rows[index]))


def find_layout(rows: Sequence[TextRow], header: bool | None, expected: Collection[str]) -> Layout:
    """``rows`` are the file's first. A row that holds all the ``expected`` names is the header."""
    widths = Counter(len(row) for row in rows if _filled(row))
    if not widths:
        raise CatalogError("It is empty. Check the export.")
    limits.check_width(max(widths))
    width = max(widths, key=lambda size: (widths[size], size))
    start, wanted = _table_start(rows, width), {name_key(n) for n in expected if not n.isdecimal()}
    named = [
        i
        for i, row in enumerate(rows[:_MOST_TITLE_ROWS])
        if wanted and wanted <= set(map(name_key, row))
    ]
    if named and header is not False:
        start, header = (start if start in named else named[0]), True
    elif header is not False:
        # Field names are the same in every language, so they make the better header.
        for index in range(start + 1, min(start + 3, len(rows) - 1)):
            if _are_field_names(rows[index], rows[index + 1 :]) and not any(
                map(is_value, chain.from_iterable(rows[start:index]))
            ):
                start = index
        header = header or not _looks_like_data(rows[start], rows[start + 1 :])
    titles = sum(bool(_filled(row)) for row in rows[:start])
    if not header:
        return Layout(distinct_names([""] * width), None, [], titles, start)
    names, below = list(rows[start]), rows[start + 1 :]
    if len(names) == width - 1 and _has_row_names(below):
        names.insert(0, "")
    count = _subheadings(below)
    repeats = [start + 1 + i for i in range(count) if _are_field_names(below[i], below[i + 1 :])]
    return Layout(
        distinct_names(names), rows[start], [start, *repeats], titles, start + 1 + count, count
    )


def _has_row_names(rows: Sequence[TextRow]) -> bool:
    """R writes row numbers with no name above them."""
    return all(row[0] == str(number) and row[-1] for number, row in enumerate(rows[:5], 1) if row)


def _stops_early(row: TextRow, columns: Sequence[CellPattern]) -> bool:
    """Whether a short row lacks its last cells, and not some in the middle."""
    in_place = list(map(CellPattern.fits, columns, row))
    if all(in_place):
        return True
    if any(column.numeric and not fits for column, fits in zip(columns, in_place, strict=False)):
        return False

    def evidence(column: CellPattern, cell: str) -> int:
        """Free text fits anything, so it proves nothing."""
        if not (cell.strip() and (column.numeric or column.choices)):
            return 0
        return 1 if column.fits(cell) else -column.numeric

    moved = columns[len(columns) - len(row) :]
    gains = (
        evidence(new, c) - evidence(old, c)
        for c, old, new in zip(row, columns, moved, strict=False)
    )
    return max(accumulate(reversed(list(gains)))) <= 0


def mend(row: TextRow, columns: Sequence[CellPattern], separator: str) -> list[str] | None:
    """Give a ragged row the right number of cells, if there is just one sensible way."""
    surplus = len(row) - len(columns)
    if surplus < 0:
        return [*row, *[""] * -surplus] if _stops_early(row, columns) else None
    if not _filled(row[len(columns) :]):
        return list(row[: len(columns)])
    ways = [  # a separator was left unquoted in one cell
        [*row[:at], separator.join(row[at : at + surplus + 1]), *row[at + surplus + 1 :]]
        for at in range(len(columns))
    ]
    sensible = [way for way in ways if all(map(CellPattern.fits, columns, way))]
    return sensible[0] if len(sensible) == 1 else None
