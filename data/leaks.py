"""Columns that give the label away, and so would inflate a score."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..backend.hashing import Hashes, combine

AGREEMENT = 0.99
_BRAND = re.compile(
    "brand|vendor|manufacturer|maker|supplier|seller|marke|marca|marque", re.IGNORECASE
)


def determines(clues: NDArray[Any], answers: NDArray[Any]) -> bool:
    """Whether each product's answer follows from the other products that share its clue."""
    clue, answer = pd.factorize(clues)[0], pd.factorize(answers)[0]
    pair, pairs = pd.factorize(clue * (answer.max() + 1) + answer)
    alike, owner = np.bincount(pair), pairs // (answer.max() + 1)
    commonest = np.zeros(clue.max() + 1, np.int64)
    np.maximum.at(commonest, owner, alike)
    leaders = np.bincount(owner, alike == commonest[owner])
    testable = np.bincount(clue)[clue] > 1
    if testable.sum() < max(8, len(clue) / 2):
        return False
    right = (alike[pair] == commonest[clue]) & (leaders[clue] == 1)
    chance = np.bincount(answer[testable]).max() / testable.sum()
    # A few exceptions to one common answer are too little to go on.
    enough = (1 - chance) * testable.sum() >= 3.5
    return bool(enough and right[testable].mean() - chance >= AGREEMENT * (1 - chance))


def restatement(
    name: str, values: Hashes, labels: NDArray[np.int64], products: Hashes, is_number: bool
) -> str | None:
    """How a column restates the label, if it does. Each product counts once."""
    repeated = pd.Series(combine(products, values, 0)).duplicated().to_numpy()
    counted = (values != 0) & ~repeated
    if not counted.any():
        return None
    values, labels = values[counted], labels[counted]
    finer, coarser = determines(values, labels), determines(labels, values)
    if finer and coarser:
        return "it restates the label"
    # A brand or a measurement may well keep to one class; it is known before the class is.
    if is_number or _BRAND.search(name):
        return None
    if finer or coarser:
        return f"it restates the label, at a {'finer' if finer else 'coarser'} level"
    return None


def follows_entry_order(days: NDArray[np.float64], labels: NDArray[np.int64]) -> bool:
    """Whether the classes were entered one after another, so that a date acts as a row number."""
    known = ~np.isnan(days)
    days, labels = days[known], labels[known]
    # Labels that share a date are put in no particular order, whatever the file's.
    order = np.lexsort((np.random.default_rng(0).random(len(days)), days))
    changes, classes = np.count_nonzero(np.diff(labels[order])), len(np.unique(labels))
    return bool(len(days) >= 10 * classes and changes < 2 * classes + len(days) / 200)
