"""Dates in their usual spellings, as days since 1970."""

import datetime
import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..arrays import Cells, Floats
from .cells import as_strings, distinct

_TIME = (
    r"(?:(?:t|,? )(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?"
    r" ?(?P<half>[ap]m)? ?(?:z|utc|gmt|[+-]\d\d(?::?\d\d)?)?)?"
)
_DAY, _MONTH = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?", r"(?P<month>[a-z]{3,9})\.?"
_YEAR, _WEEKDAY = r"(?P<year>\d{4}|\d\d)", r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_SPELLINGS = [
    re.compile(date + _TIME)
    for date in (
        r"(?P<year>\d{4})[-/.年] ?(?P<month>\d\d?)[-/.月] ?(?P<day>\d\d?)日?",
        rf"(?P<first>\d\d?)(?P<mark>[-/.]) ?(?P<middle>\d\d?)(?P=mark) ?{_YEAR}",
        rf"{_WEEKDAY}{_DAY}[ -]{_MONTH},?[ -]{_YEAR}",
        rf"{_WEEKDAY}{_MONTH} {_DAY},? {_YEAR}",
    )
]
_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    name[:n]: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for n in (3, 4, 9)
}
_EPOCH = datetime.date(1970, 1, 1).toordinal()
_SPREADSHEET_EPOCH = 25569


def match_date(cell: str) -> dict[str, str] | None:
    text = " ".join(cell.lower().split()) if len(cell) < 64 else ""
    return next((m.groupdict("") for s in _SPELLINGS if (m := s.fullmatch(text))), None)


def _days(parts: dict[str, str] | None, order: str) -> float:
    if parts is None:
        return np.nan
    if "first" in parts:
        day, month = (parts["first"], parts["middle"])[:: 1 if order == "dmy" else -1]
    else:
        day, month = parts["day"], parts["month"]
    year = int(parts["year"])
    year += 0 if year > 99 else 2000 if year < 70 else 1900
    try:
        date = datetime.date(year, int(_MONTHS.get(month, month)), int(day))
    except ValueError:
        return np.nan
    hour, minute, second = (int(parts[name] or 0) for name in ("hour", "minute", "second"))
    hour = hour % 12 + 12 * (parts["half"] == "pm") if parts["half"] else hour
    return date.toordinal() - _EPOCH + (hour * 3600 + minute * 60 + second) / 86400


@dataclass(frozen=True)
class TypedDates:
    cells: list[str]  # the distinct ones
    parts: list[dict[str, str] | None]
    which: NDArray[np.int32]  # for each row

    def proven_order(self) -> str:
        """ "dmy" or "mdy", if the column shows which by itself."""
        numeric = [parts for parts in self.parts if parts and "first" in parts]
        day_first = sum(int(parts["first"]) > 12 for parts in numeric)
        month_first = sum(int(parts["middle"]) > 12 for parts in numeric)
        if day_first != month_first:
            return "dmy" if day_first > month_first else "mdy"
        return "dmy" if any(parts["mark"] == "." for parts in numeric) else ""

    def doubtful_cells(self) -> list[str]:
        return [
            cell
            for cell, parts in zip(self.cells, self.parts, strict=True)
            if parts and "first" in parts and int(parts["first"]) != int(parts["middle"])
        ]

    def values(self, order: str) -> Floats:
        days = np.array([_days(parts, order) for parts in self.parts], np.float64)
        for index in np.flatnonzero(np.isnan(days)):
            if re.fullmatch(r"[1-7]\d{4}(\.\d+)?", self.cells[index].strip()):
                days[index] = float(self.cells[index]) - _SPREADSHEET_EPOCH
        return days[self.which]


def read_dates(column: Cells) -> TypedDates:
    cells, which = distinct(as_strings(column))
    return TypedDates(cells, [match_date(cell) for cell in cells], which)
