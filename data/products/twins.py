"""Titles that are copies of another: misspelt, cut short, or with a word left out."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from ...backend.host.hashing import Hashes, HashIndex
from ...backend.host.word_sets import Rows, flatten, is_cut_short, letters_apart, unite
from ..values.cells import Strings, buffers
from .similarity import Titles, text_hashes

_NEIGHBOURS = 3
_LETTERS_A_SLIP = 8
_SHORTEST_STUB = 12  # characters
_LEAST_OVERLAP = 0.4
_MOST_COPIES = 20  # of one title; a longer chain of small steps is a range of products
_SYSTEMATIC = 0.3  # the share of abridged titles. Any catalog has a few by chance


@dataclass(frozen=True)
class Twins:
    """For each title of a sample that is a copy, the hash of the one that stands for it."""

    titles: Hashes
    twins: Hashes

    @classmethod
    def _joined(
        cls, titles: Strings, labels: NDArray[Any], are_twins: Callable[[Rows, Rows], NDArray[Any]]
    ) -> Self:
        """A copy keeps the start or the end of its title, so twins sort side by side."""
        index, parents = HashIndex(hashes := text_hashes(titles)), np.arange(len(titles))
        distinct = titles.take(index.firsts)
        for sort_key in distinct, pc.utf8_reverse(distinct):
            order = index.firsts[pc.sort_indices(sort_key).to_numpy()]
            order = order[np.argsort(labels[order].astype(np.uint16), kind="stable")]
            for distance in range(1, _NEIGHBOURS + 1):
                one, other = order[:-distance], order[distance:]
                twins = (labels[one] == labels[other]) & are_twins(one, other)
                unite(parents, hashes, one[twins], other[twins])
        flatten(parents)
        moved = (parents != np.arange(len(parents))) & (
            np.bincount(parents)[parents] <= _MOST_COPIES
        )
        return cls(hashes[moved], hashes[parents[moved]])

    @classmethod
    def misspelt(cls, titles: Strings, labels: NDArray[Any]) -> Self:
        allowed = np.minimum(pc.utf8_length(titles).to_numpy() // _LETTERS_A_SLIP, 2)
        return cls._joined(
            titles,
            labels,
            lambda one, other: letters_apart(*buffers(titles), one, other) <= allowed[one],
        )

    @classmethod
    def abridged(cls, titles: Strings, labels: NDArray[Any]) -> Self:
        words, is_long = Titles.of(titles), pc.utf8_length(titles).to_numpy() >= _SHORTEST_STUB
        weights = np.bincount(words.rows, words.rarities[words.words], len(words))

        def are_twins(one: Rows, other: Rows) -> NDArray[Any]:
            overlap, lighter = words.overlap(one, other), np.minimum(weights[one], weights[other])
            is_within = overlap * (weights[one] + weights[other]) >= 1.999 * lighter
            is_stub = is_long[one] & is_cut_short(*buffers(titles), one, other)
            return np.asarray(is_stub | (is_within & (overlap >= _LEAST_OVERLAP)))

        found = cls._joined(titles, labels, are_twins)
        kept = slice(None if len(found.titles) >= _SYSTEMATIC * len(titles) else 0)
        return cls(found.titles[kept], found.twins[kept])

    def extended(self, other: "Twins") -> "Twins":
        is_new = self._index.find(other.titles) < 0
        return Twins(
            np.append(self.titles, other.titles[is_new]), np.append(self.twins, other.twins[is_new])
        )

    @cached_property
    def _index(self) -> HashIndex:
        return HashIndex(self.titles)

    def of(self, hashes: Hashes) -> Hashes:
        """0 for a title that has none."""
        return np.append(self.twins, np.uint64(0))[self._index.find(hashes)]
