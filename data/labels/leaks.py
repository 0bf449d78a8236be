"""Tests for leaks: columns that only restate the label, and so are never read."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from ...backend.host.hashing import Hashes, combine
from ..arrays import Cells, Floats, Integers
from ..values.cells import as_strings, code_hashes
from ..values.hints import names_a_taxonomy
from ..values.missing import PLACEHOLDERS

AGREEMENT = 0.99
_AGREEMENT_IF_NAMED = 0.95  # a column called "subcategory" needs less proof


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


def restatement(cells: Cells, labels: Integers, products: Hashes, any_level: bool) -> str | None:
    """With ``any_level``, a finer or coarser version of the label counts too."""
    values = code_hashes(as_strings(cells))
    is_missing = np.isin(values, code_hashes(pa.array(PLACEHOLDERS, pa.large_string())))
    if len(pd.unique(values[~is_missing])) < 2:  # then the placeholder is one of its two values
        is_missing = values == 0
    counted = ~is_missing & ~pd.Series(combine(products, values, 0)).duplicated().to_numpy()
    if not counted.any():
        return None
    finer = agreement(values[counted], labels[counted])
    coarser = agreement(labels[counted], values[counted])
    enough = _AGREEMENT_IF_NAMED if names_a_taxonomy(str(cells.name)) else AGREEMENT
    if min(finer, coarser) >= enough:
        return "it restates the label"
    if any_level and max(finer, coarser) >= enough:
        return f"it restates the label, at a {'finer' if finer > coarser else 'coarser'} level"
    return None


def has_few_values(cells: Cells, labels: Integers) -> bool:
    """Whether numbers or texts repeat enough to be a code for the class."""
    return len(as_strings(cells).unique()) <= max(len(cells) / 10, int(labels.max()) + 2)


def follows_entry_order(days: Floats, labels: Integers) -> bool:
    known = ~np.isnan(days)
    days, labels = days[known], labels[known]
    # Labels that share a date are put in no particular order, whatever the file's.
    order = np.lexsort((np.random.default_rng(0).random(len(days)), days))
    changes, n_classes = np.count_nonzero(np.diff(labels[order])), len(np.unique(labels))
    return bool(len(days) >= 10 * n_classes and changes < 2 * n_classes + len(days) / 200)
