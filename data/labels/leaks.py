"""Columns that restate the label, and so are never read."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from ...backend.host.hashing import Hashes, combine
from ..columns.inference import Kind, names_a_measurement, names_a_taxonomy
from ..values.cells import as_strings, code_hashes
from ..values.dates import read_dates
from ..values.numbers import GAPS, read_numbers

AGREEMENT = 0.99
_AGREEMENT_IF_NAMED = 0.95  # a column called "subcategory" needs less proof
_BRAND = re.compile(
    "brand|vendor|manufacturer|maker|supplier|seller|marke|marca|marque", re.IGNORECASE
)
_PLACEHOLDERS = [*GAPS, "other", "others", "unknown", "misc", "uncategorized", "tbd"]


def agreement(clues: NDArray[Any], answers: NDArray[Any]) -> float:
    """How far beyond chance each product's answer follows from the others that share its clue."""
    clue, answer = pd.factorize(clues)[0], pd.factorize(answers)[0]
    pair, pairs = pd.factorize(clue * (answer.max() + 1) + answer)
    alike, owner = np.bincount(pair), pairs // (answer.max() + 1)
    commonest = np.zeros(clue.max() + 1, np.int64)
    np.maximum.at(commonest, owner, alike)
    leaders = np.bincount(owner, alike == commonest[owner])
    testable = np.bincount(clue)[clue] > 1
    if testable.sum() < max(8, len(clue) / 2):
        return 0.0
    right = (alike[pair] == commonest[clue]) & (leaders[clue] == 1)
    chance = np.bincount(answer[testable]).max() / testable.sum()
    if (1 - chance) * testable.sum() < 3.5:
        return 0.0  # a few exceptions to one common answer are too little to go on
    return float((right[testable].mean() - chance) / (1 - chance))


def _restatement(
    cells: "pd.Series[Any]", labels: NDArray[np.int64], products: Hashes, any_level: bool
) -> str | None:
    values = code_hashes(as_strings(cells))
    is_gap = np.isin(values, code_hashes(pa.array(_PLACEHOLDERS, pa.large_string())))
    if len(pd.unique(values[~is_gap])) < 2:  # then the placeholder is one of its two values
        is_gap = values == 0
    counted = ~is_gap & ~pd.Series(combine(products, values, 0)).duplicated().to_numpy()
    if not counted.any():
        return None
    finer, coarser = (
        agreement(values[counted], labels[counted]),
        agreement(labels[counted], values[counted]),
    )
    enough = _AGREEMENT_IF_NAMED if names_a_taxonomy(str(cells.name)) else AGREEMENT
    if min(finer, coarser) >= enough:
        return "it restates the label"
    if any_level and max(finer, coarser) >= enough:
        return f"it restates the label, at a {'finer' if finer > coarser else 'coarser'} level"
    return None


def _follows_entry_order(days: NDArray[np.float64], labels: NDArray[np.int64]) -> bool:
    known = ~np.isnan(days)
    days, labels = days[known], labels[known]
    # Labels that share a date are put in no particular order, whatever the file's.
    order = np.lexsort((np.random.default_rng(0).random(len(days)), days))
    changes, classes = np.count_nonzero(np.diff(labels[order])), len(np.unique(labels))
    return bool(len(days) >= 10 * classes and changes < 2 * classes + len(days) / 200)


def find_leak(
    cells: "pd.Series[Any]", kind: Kind, labels: NDArray[np.int64], products: Hashes
) -> str | None:
    """Why to leave a column out. Brands and measurements are known before the class is."""
    name = str(cells.name)
    if kind == "date":
        dates = read_dates(cells)
        in_turn = _follows_entry_order(dates.values(dates.proven_order()), labels)
        return ("the classes were entered in turn, so it acts as a row number") if in_turn else None
    any_level = names_a_taxonomy(name) or not _BRAND.search(name)
    if kind == "vector":
        return None
    if kind == "number":
        numbers = None if names_a_measurement(name) else read_numbers(cells)
        if not isinstance(numbers, np.ndarray) or (numbers % 1 > 0).any():
            return None
        any_level = not (numbers < 100).any()  # small counts may well keep to one class
    if kind != "category" and len(as_strings(cells).unique()) > max(
        len(cells) / 10, int(labels.max()) + 2
    ):
        return None
    return _restatement(cells, labels, products, any_level)
