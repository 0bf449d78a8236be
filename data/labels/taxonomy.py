"""Labels that are paths through a taxonomy, such as ``Home > Kitchen > Knives``."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

from ..arrays import Integers
from .target import label_key

_SEPARATORS = (">", "›", "»", "→", "|", "/", "\\")


@dataclass(frozen=True)
class Level:
    names: NDArray[Any]
    of_class: Integers  # each class's ancestor at this level, or itself if shallower


def levels_of(classes: Sequence[str]) -> list[Level]:
    """The levels from the top down to the leaves; none if the labels are not paths."""
    for separator in _SEPARATORS:
        paths = [name.split(separator) for name in classes]
        nested = [path for path in paths if len(path) > 1 and path[0].strip()]
        if len(nested) >= len(paths) / 2 and len({label_key(path[0]) for path in nested}) < len(
            nested
        ):
            return [_level(paths, separator, depth + 1) for depth in range(max(map(len, paths)))]
    return []


def _level(paths: list[list[str]], separator: str, depth: int) -> Level:
    names = np.array([separator.join(path[:depth]).strip() for path in paths], dtype=object)
    _, firsts, of_class = np.unique(
        list(map(label_key, names)), return_index=True, return_inverse=True
    )
    return Level(names[firsts], of_class)


def deepest_safe(
    probabilities: NDArray[Any], levels: list[Level], threshold: float
) -> NDArray[Any]:
    """For each row, the deepest branch whose classes together reach ``threshold``, or ""."""
    safe = np.full(len(probabilities), "", dtype=object)
    for level in levels[:-1]:
        classes = len(level.of_class)
        branches = scipy.sparse.csr_array((np.ones(classes), (level.of_class, np.arange(classes))))
        totals = branches @ probabilities.T
        safe = np.where(totals.max(axis=0) >= threshold, level.names[totals.argmax(axis=0)], safe)
    return safe
