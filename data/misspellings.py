"""Titles that differ by a slip of the keyboard."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..backend.hashing import Hashes, HashIndex
from ..backend.word_sets import flatten, letters_apart, unite
from .cells import Strings, buffers
from .similarity import text_hashes

_NEIGHBOURS = 3
_SHORTEST = 8  # bytes


@dataclass(frozen=True)
class Misspellings:
    """For each title of a sample that has a near twin, the hash of the one that stands for both."""

    titles: Hashes
    twins: Hashes

    @classmethod
    def fit(cls, titles: Strings, labels: NDArray[Any]) -> Self:
        """A slip leaves the start or the end of a title intact, so twins sort side by side."""
        index = HashIndex(text_hashes(titles))
        titles, labels, parents = (
            titles.take(index.firsts),
            labels[index.firsts],
            np.arange(len(index.keys)),
        )
        offsets, text = buffers(titles)
        for sort_key in titles, pc.utf8_reverse(titles):
            order = pc.sort_indices(sort_key).to_numpy().astype(np.int64)
            order = order[np.diff(offsets)[order] >= _SHORTEST]
            order = order[np.argsort(labels[order].astype(np.uint16), kind="stable")]
            for gap in range(1, _NEIGHBOURS + 1):
                one, other = order[:-gap], order[gap:]
                twins = (labels[one] == labels[other]) & (
                    letters_apart(offsets, text, one, other) <= 2
                )
                unite(parents, index.keys, one[twins], other[twins])
        flatten(parents)
        moved = parents != np.arange(len(parents))
        return cls(index.keys[moved], index.keys[parents[moved]])

    def extended(self, other: "Misspellings") -> "Misspellings":
        is_new = self._index.find(other.titles) < 0
        return Misspellings(
            np.append(self.titles, other.titles[is_new]), np.append(self.twins, other.twins[is_new])
        )

    @cached_property
    def _index(self) -> HashIndex:
        return HashIndex(self.titles)

    def twins_of(self, hashes: Hashes) -> Hashes:
        """0 for a title that has none."""
        return np.append(self.twins, np.uint64(0))[self._index.find(hashes)]
