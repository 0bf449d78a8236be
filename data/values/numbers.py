"""Numbers as people type them: currencies, thousands marks, decimal commas and units."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..arrays import Cells, Floats
from .cells import Strings, as_strings, buffers, distinct, is_numeric
from .missing import means_missing
from .units import UNITS, Unit, is_currency

_SIGNS = str.maketrans("−–—×’٫٬", "---x'.'")
_NUMBER = re.compile(
    r"(?P<before>[^\d]{0,12}?) ?(?:(?P<times>\d{1,4}) ?x ?)?"
    r"(?P<digits>\d+(?:[ ']\d{2,4}(?!\d))*(?:[.,]\d+)*|(?<![^\W\d])[.,]\d+)"
    r"(?P<exponent>e[+-]?\d{1,3})?(?:[.,]-+|/-|\.)? ?(?P<after>[^\d]{0,16})"
)
_ABOUT = re.compile(r"^(?:approx|about|around|ca|from|up ?to|mrp|[~≈<>≤≥=+'])+")
_EITHER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")  # 1.234 may be a thousand times 1,234
_GROUPED = re.compile(r"\d{1,4}(?:([.,])\d{2,4})(?:\1\d{2,4})*")


class Reading(NamedTuple):
    value: float  # if the only mark could be either, as if it were a decimal one
    mark: str = ""  # the decimal mark that this cell proves
    doubtful: str = ""  # the mark that could be either
    unit: Unit | None = None


def _read_digits(digits: str) -> Reading | None:
    digits = digits.replace(" ", "").replace("'", "")
    marks = re.findall("[.,]", digits)
    if not marks:
        return Reading(float(digits))
    last = marks[-1]
    if _EITHER.fullmatch(digits):
        return Reading(float(digits.replace(",", ".")), doubtful=last)
    if marks.count(last) > 1:
        if not (_GROUPED.fullmatch(digits) and len(digits.rpartition(last)[2]) > 2):
            return None
        if digits.count(last) == 2 and len(digits.split(last)[1]) == 2 and digits[-5] == last:
            return None  # 08.11.2019
        return Reading(float(digits.replace(last, "")), "." if last == "," else ",")
    whole, _, fraction = digits.rpartition(last)
    if len(marks) > 1 and not _GROUPED.fullmatch(whole):
        return None
    return Reading(float(f"{re.sub('[.,]', '', whole)}.{fraction}"), last)


def read_number(cell: str) -> Reading | None:
    text = " ".join(unicodedata.normalize("NFKC", cell).translate(_SIGNS).lower().split())
    match = _NUMBER.fullmatch(text) if len(text) < 64 else None
    reading = _read_digits(match["digits"]) if match else None
    if not (match and reading):
        return None
    around = match["before"] + match["after"]
    negative = around.count("-") == 1 or ("(" in match["before"] and ")" in match["after"])
    before, after = (re.sub(r"[-(). ]", "", match[side]) for side in ("before", "after"))
    before = _ABOUT.sub("", before)
    unit = (
        UNITS.get(after)
        or UNITS.get(after.removesuffix("each"))
        or UNITS.get(before * (before == "%"))
    )
    if (before and not is_currency(before) and before != "%") or (
        after and not (unit or is_currency(after))
    ):
        return None
    value = reading.value
    if match["exponent"] and value < 1e15:
        value = float(f"{value}{match['exponent']}")
    if match["times"] and (unit is None or unit.measures not in ("mass", "volume", "count")):
        return None  # 2x200 g is a multipack, but 20x30 cm is a size
    value *= int(match["times"] or 1) * (-1 if negative else 1)
    # No price in these currencies has three decimals.
    mark = "." if reading.doubtful == "," and before in ("$", "£", "₹", "¥", "rs") else reading.mark
    return Reading(value, mark, reading.doubtful, unit) if np.isfinite(value) else None


@dataclass(frozen=True)
class TypedNumbers:
    """A column's cells, read as far as they can be without knowing its conventions."""

    cells: list[str]  # the distinct ones
    readings: list[Reading | None]
    which: NDArray[np.int32]  # for each row

    def share(self) -> float:
        """The share of the filled cells that are numbers, forgiving a few stray words."""
        counts = np.bincount(self.which, minlength=len(self.cells))
        is_number = np.array([reading is not None for reading in self.readings], bool)
        is_word = np.array([bool(word) for word in self.strays()], bool)
        if is_word.sum() <= min(3, is_number.sum() / 3):
            return float(is_number.any())
        return float(counts[is_number].sum() / counts[is_number | is_word].sum())

    def strays(self) -> list[str]:
        """For each distinct cell, its text if it is neither a number nor missing."""
        words = (
            "" if r else c.strip().lower() for c, r in zip(self.cells, self.readings, strict=True)
        )
        return ["" if means_missing(word) or word.startswith("#") else word for word in words]

    def proven_mark(self) -> str:
        """The decimal mark that the column shows by itself, if it does."""
        readings = [reading for reading in self.readings if reading]
        proofs = Counter(reading.mark for reading in readings if reading.mark)
        return next((mark for mark, _ in proofs.most_common(1)), "")

    def likely_mark(self) -> str:
        """In a column such as 950, 1.299 and 12.500, the mark is likely for thousands."""
        readings = [reading for reading in self.readings if reading]
        doubtful = [reading.doubtful for reading in readings if reading.doubtful]
        bare = [abs(reading.value) for reading in readings if not reading.doubtful]
        if len(doubtful) >= 3 and len(set(doubtful)) == 1 and 100 <= max(bare, default=0) < 1000:
            return "." if doubtful[0] == "," else ","
        return ""

    def doubtful_cells(self) -> list[str]:
        pairs = zip(self.cells, self.readings, strict=True)
        return [
            cell for cell, reading in pairs if reading and reading.doubtful and not reading.mark
        ]

    def units(self) -> Counter[Unit]:
        found: Counter[Unit] = Counter()
        for reading, count in zip(self.readings, np.bincount(self.which).tolist(), strict=True):
            if reading and reading.unit:
                found[reading.unit] += count
        return found

    def commonest_unit(self) -> Unit | None:
        return next((unit for unit, _ in self.units().most_common(1)), None)

    def values(self, mark: str, bare: Unit | None, size: float) -> Floats:
        """Numbers in units of ``size``. A cell with no unit of its own is in ``bare``."""

        def value(reading: Reading | None) -> float:
            if reading is None:
                return np.nan
            grouped = reading.doubtful not in ("", reading.mark or mark)
            number = round(reading.value * 1000, 6) if grouped else reading.value
            unit = reading.unit or bare
            if unit is None or unit.size == size:
                return number
            return float(f"{number * unit.size / size:.15g}")

        return np.array([value(reading) for reading in self.readings], np.float64)[self.which]


def _plain_numbers(strings: Strings) -> Floats | None:
    """The quick way, for a column that a program wrote and that can only mean one thing."""
    trimmed = pc.ascii_trim_whitespace(strings)
    try:
        numbers = pc.if_else(pc.equal(trimmed, ""), None, trimmed).cast(pa.float64())
    except pa.ArrowInvalid:
        return None
    offsets, text = buffers(trimmed)
    if (text[offsets[0] : offsets[-1]] == ord(".")).any():
        proof = r"^-?(0?\.|\d{4,}\.|\d*\.(\d{1,2}|\d{4,})$)|[eE]"
        parts = trimmed[:256], trimmed
        if not any(pc.any(pc.match_substring_regex(part, proof)).as_py() for part in parts):
            return None
    return numbers.to_numpy(zero_copy_only=False)  # type: ignore[no-any-return]


def _unmistakable(cell: Any) -> Any:
    """A true number among cells of text must not be read by their convention."""
    return f"{cell}0" if isinstance(cell, float) and _EITHER.fullmatch(str(abs(cell))) else cell


def read_numbers(column: Cells) -> Floats | TypedNumbers:
    """The numbers themselves where the column is plain, with NaN where missing."""
    if is_numeric(column):
        numbers = column.to_numpy(np.float64, na_value=np.nan)
    else:
        strings = as_strings(column.map(_unmistakable) if column.dtype == object else column)
        plain = _plain_numbers(strings)
        if plain is None:
            cells, which = distinct(strings)
            return TypedNumbers(cells, [read_number(cell) for cell in cells], which)
        numbers = plain
    return np.where(np.isfinite(numbers), numbers, np.nan)
