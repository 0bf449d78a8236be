"""Guessing what kind of thing a column holds."""

import re
from typing import Any, NamedTuple

import numpy as np
import pyarrow.compute as pc

from ..arrays import Cells, Floats
from ..encoders import ENCODERS
from ..subsampling import subsample
from ..values.cells import as_strings, is_numeric
from ..values.dates import match_date
from ..values.hints import (
    names_a_code,
    names_a_date,
    names_a_measurement,
    names_a_product_id,
    names_a_taxonomy,
    names_prose,
)
from ..values.missing import means_missing
from ..values.numbers import TypedNumbers, read_numbers

_PROBE = 1000  # cells enough to tell what a column looks like
_LINK = re.compile(r"(https?://|www\.|//)\S|\S+\.(jpe?g|png|webp|gif|html?|pdf)$", re.IGNORECASE)
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff]")


class Guess(NamedTuple):
    kind: str
    reason: str
    useful: bool = True


def _counts_rows(numbers: Floats) -> bool:
    """Whole numbers that were handed out in turn, not measured."""
    numbers = numbers[~np.isnan(numbers)]
    if len(numbers) < 5 or (numbers % 1).any():
        return False
    values, steps = np.unique(numbers), np.diff(numbers)
    if len(values) == len(numbers) == np.ptp(values) + 1 and (
        len(values) >= 20 or (steps == 1).all()
    ):
        return True
    # Measurements this close together would coincide far more often.
    repeats, middle = len(numbers) - len(values), np.ptp(np.quantile(numbers, [0.1, 0.9])) + 1
    by_chance = min((0.8 * len(numbers)) ** 2 / (2 * middle), len(numbers) / 3)
    ascending = len(values) > max(100, len(numbers) / 5) and np.isin(steps, (0, 1)).mean() > 0.95
    same_length = values[0] >= 1e5 and len(f"{values[0]:.0f}") == len(f"{values[-1]:.0f}")
    serials = len(values) > 0.9 * len(numbers) and (same_length or values[0] >= 1e10)
    return bool((by_chance >= 8 and repeats <= by_chance / 8) or ascending or serials)


def _share(cells: list[str], test: Any) -> float:
    return sum(bool(test(cell)) for cell in cells) / max(len(cells), 1)


def _code_kind(variety: int, filled: int, reason: str) -> Guess:
    if variety > filled / 2 or variety > max(filled / 20, 50):
        return Guess("id", f"an identifier: {reason}", useful=False)
    return Guess("category", f"a code with {variety:,} values")


def _holds_numbers(column: Cells) -> bool:
    numbers = read_numbers(column)
    return not isinstance(numbers, TypedNumbers) or numbers.share() >= 0.8


def _kind_of_words(name: str, cells: list[str], variety: int, filled: int) -> Guess:
    category = Guess("category", f"{variety:,} different values")
    if names_a_taxonomy(name) or _share(cells, lambda cell: " > " in cell) > 0.5:
        return category
    if names_prose(name):
        return Guess("text", "free text")
    words = np.mean([len(cell.split()) + len(_UNSPACED.findall(cell)) / 2 for cell in cells])
    coded = _share(cells, lambda cell: re.fullmatch(r"[!-~]*\d[!-~]*|(\w+[-_]){2,}\w+", cell))
    if coded > 0.8 and variety > filled / 10:
        return _code_kind(variety, filled, "its values are codes that seldom repeat")
    if variety > filled * (0.1 if words >= 3.5 else 0.3 if words >= 1.8 else 0.5) and variety > 8:
        return Guess("text", "free text")
    return category


def infer_kind(column: Cells) -> Guess:
    """An encoder may claim the column. Otherwise its name and its cells decide."""
    for kind, encoder in ENCODERS.items():
        if reason := encoder.recognise(column):
            return Guess(kind, reason)
    name, is_typed_number = str(column.name), is_numeric(column)
    if is_typed_number:
        present = column.dropna()
        filled, variety, cells = len(present), present.nunique(), []
    else:
        strings = pc.utf8_trim_whitespace(as_strings(column))
        mask = pc.not_equal(strings, "")
        present, strings = column[mask.to_numpy(zero_copy_only=False)], strings.filter(mask)
        filled, variety = len(strings), len(strings.unique())
        cells = [cell[:500] for cell in subsample(strings, _PROBE).to_pylist()]
        cells = [cell for cell in cells if not means_missing(cell)] or cells
    if filled == 0:
        return Guess("category", "it is empty", useful=False)
    if _share(cells, _LINK.match) > 0.8:
        return Guess("id", "it holds links", useful=False)
    if names_a_product_id(name) and not names_a_taxonomy(name):
        return Guess("id", "its name suggests an identifier", useful=False)
    numeric = is_typed_number or (
        _holds_numbers(subsample(present, _PROBE)) and _holds_numbers(present)
    )
    if names_a_code(name) and not (numeric and _is_measured(present)):
        return _code_kind(variety, filled, "its name says so")
    if _share(cells, match_date) > 0.8:
        guess = Guess("date", "dates")
    elif not numeric:
        guess = _kind_of_words(name, cells, variety, filled)
    elif names_a_date(name) and _are_day_counts(present):
        guess = Guess("date", "dates as a spreadsheet's serial numbers")
    elif _share(cells, re.compile(r"'?0\d+|'\d+").fullmatch) > 0.02:
        guess = _code_kind(variety, filled, "digits kept as text")
    elif (
        not names_a_measurement(name)
        and isinstance(numbers := read_numbers(present), np.ndarray)
        and _counts_rows(numbers)
    ):
        guess = Guess("id", "row numbers or serial numbers", useful=False)
    elif names_a_taxonomy(name) and not _is_measured(present) and variety < filled / 4:
        guess = Guess("category", f"a code with {variety:,} values")
    else:
        guess = Guess("number", "numbers")
    if variety == 1 and filled == len(column):
        return guess._replace(reason="it is the same in every row", useful=False)
    return guess


def _are_day_counts(column: Cells) -> bool:
    numbers = read_numbers(column)
    return isinstance(numbers, np.ndarray) and not ((numbers < 25_000) | (numbers > 60_000)).any()


def _is_measured(column: Cells) -> bool:
    numbers = read_numbers(column.iloc[:_PROBE])
    if isinstance(numbers, TypedNumbers):
        return any(reading and (reading.unit or reading.value % 1) for reading in numbers.readings)
    return bool((numbers % 1 > 0).any())
