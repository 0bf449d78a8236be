"""Which titles are near-identical, in any language.

A word weighs more the rarer it is, and nothing if it is an option: a colour, a size or a code
that only tells a product's variants apart. Which words are options is measured on the catalog.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from ...backend.host.hashing import Hashes, HashIndex, Words, split_words
from ...backend.host.sparse_building import first_in_row
from ...backend.host.word_sets import (
    MOST_WORDS,
    heaviest_first,
    not_in_partner,
    overlaps,
    prefix_hashes,
)
from ..arrays import Flags, Integers
from ..values.cells import Strings, buffers

_CORES = 3  # of one title
_CORE_SHARE = 0.9  # of a title's weight
_LEAST_OVERLAP = 0.4  # for the closest title to count as a sibling
_OPTION_SHARES = 0.6, 0.4  # of the titles with a word, that differ in it from their sibling
_LEAST_CUT = 0.08  # in the number of different titles, for the options to be believed
SAME_LABEL = 0.9  # beyond chance, among siblings
_ROUNDS = 4  # each finds one kind of option: colours, then sizes
_END_OF_SYLLABLE = "([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]\\pM+)"


def title_words(titles: Strings) -> Words:
    """Thai, Lao, Burmese and Khmer have no spaces, so they are cut after each vowel mark."""
    if (buffers(titles)[1] >> 1 == 0x70).any():  # their UTF-8 starts with E0 or E1
        titles = pc.replace_substring_regex(titles, _END_OF_SYLLABLE, r"\1 ")
    return split_words(*buffers(titles))


def _sums(offsets: Integers, hashes: Hashes) -> Hashes:
    running = np.concatenate([np.zeros(1, np.uint64), np.cumsum(hashes)])
    return np.diff(running[offsets])


def text_hashes(text: Strings) -> Hashes:
    """Equal for texts with the same words, in any order; 0 where there are none."""
    words = split_words(*buffers(text))
    return _sums(words.offsets, words.hashes)


@dataclass(frozen=True)
class Titles:
    """The words of each title, as their numbers in ``vocabulary``."""

    offsets: Integers
    words: NDArray[np.int32]
    vocabulary: Hashes

    @classmethod
    def of(cls, titles: Strings) -> Self:
        words = title_words(titles)
        index = HashIndex(words.hashes)
        is_first = first_in_row(words.offsets, index.numbers, len(index.keys)) > 0
        places = np.arange(len(is_first)) - words.offsets[:-1].repeat(np.diff(words.offsets))
        return cls(words.offsets, index.numbers, index.keys)._with(is_first & (places < MOST_WORDS))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def rows(self) -> Integers:
        return np.arange(len(self)).repeat(np.diff(self.offsets))

    @cached_property
    def counts(self) -> Integers:
        """How many titles have each word."""
        return np.bincount(self.words, minlength=len(self.vocabulary))

    @cached_property
    def rarities(self) -> NDArray[np.float32]:
        """Inverse document frequency."""
        return np.log((len(self) + 1) / np.maximum(self.counts, 1), dtype=np.float32)

    def _with(self, entries: Flags) -> Self:
        offsets = np.concatenate([[0], np.cumsum(entries)])[self.offsets]
        return replace(self, offsets=offsets, words=self.words[entries])

    def distinct(self, without: Flags) -> tuple[Self, Integers]:
        """The titles that differ in other words than these, and the first row that has each."""
        kept = self._with(~without[self.words])
        firsts = HashIndex(_sums(kept.offsets, self.vocabulary[kept.words])).firsts
        is_first = np.zeros(len(self), np.bool_)
        is_first[firsts] = True
        kept = kept._with(is_first[kept.rows])
        return replace(kept, offsets=np.append(kept.offsets[firsts], len(kept.words))), firsts

    def overlap(self, one: Integers, other: Integers) -> NDArray[np.float32]:
        return overlaps(self.offsets, self.words, self.rarities, one, other)

    def _sort_key(self, words: NDArray[np.int32], backwards: bool = False) -> Hashes:
        """16 bits of each of the first four words."""
        key = np.zeros(len(self), np.uint64)
        hashes = np.append(self.vocabulary[words], np.uint64(0))
        starts, stops = self.offsets[:-1], self.offsets[1:]
        for place in range(4):
            entries = stops - 1 - place if backwards else starts + place
            word = hashes[np.where(stops - starts > place, entries, -1)]
            key = key << np.uint64(16) | word >> np.uint64(48)
        return key

    def siblings(self) -> Integers:
        """Each title's closest other, or itself if none is close.

        Only neighbours in three orders are compared (Hernandez and Stolfo, 1995): by the first
        words, by the last, and by the rarest that another title has too.
        """
        shared = (self.rarities * (self.counts > 1))[self.words]
        rarest = self.words[heaviest_first(self.offsets, self.vocabulary[self.words], shared)[1]]
        closest, best = np.arange(len(self)), np.full(len(self), _LEAST_OVERLAP, np.float32)
        for key in map(self._sort_key, (self.words, self.words, rarest), (False, True, False)):
            order = np.argsort(key)
            for distance in 1, 2:
                pairs = order[:-distance], order[distance:]
                overlap = self.overlap(*pairs)
                for one, other in pairs, pairs[::-1]:
                    closer = np.flatnonzero(overlap > best[one])
                    closest[one[closer]], best[one[closer]] = other[closer], overlap[closer]
        return closest


def agreement_beyond_chance(agrees: Flags, labels: NDArray[Any]) -> float:
    """1 if every pair shares a label, and 0 if as many do as pairs drawn at random."""
    by_chance = ((np.bincount(labels) / len(labels)) ** 2).sum()
    return float(1 - (~agrees).sum() / max((1 - by_chance) * len(agrees), 1e-9))


def _likely_options(titles: Titles, labels: NDArray[Any], sampled: float) -> Iterator[Flags]:
    """Flags for the words that siblings differ in, strict and then loose. The last: unknown."""
    siblings, counts, size = titles.siblings(), titles.counts, len(titles.vocabulary)
    differs = not_in_partner(titles.offsets, titles.words, siblings)
    swaps = np.bincount(titles.words, differs, size)
    # In a small sample of a catalog, most titles have lost their siblings.
    paired = np.bincount(titles.words, (siblings != np.arange(len(titles)))[titles.rows], size)
    chances = np.maximum(paired, counts * min(1.5 * sampled, 1))
    # A rare word has little evidence of its own, so it leans on the words that are as rare.
    band = np.frexp(np.append(counts, 1))[1]
    usual = np.bincount(band[:-1], swaps, 2) / np.maximum(np.bincount(band[:-1], chances, 2), 10)
    shares = (np.append(swaps, 0) + 3 * usual[band]) / (np.append(chances, 0) + 3)
    shares[:-1][(swaps == counts) & (counts > 1)] = 1
    for least in _OPTION_SHARES:
        rows = np.flatnonzero(np.bincount(titles.rows, differs & (shares >= least)[titles.words]))
        agreement = agreement_beyond_chance(labels[rows] == labels[siblings[rows]], labels)
        if len(rows) >= max(10, _LEAST_CUT * len(titles)) and agreement >= SAME_LABEL:
            yield shares >= least


def _name_products(cores: Titles, labels: NDArray[Any]) -> bool:
    """False if the titles shrink to a few short ones, such as "shirt", which are only kinds."""
    return len(cores) >= max(100, 10 * (int(labels.max()) + 1)) or len(cores.words) >= 2.5 * len(
        cores
    )


@dataclass(frozen=True)
class WordWeights:
    words: Hashes
    weights: NDArray[np.float32]  # each word's, then that of an unknown one

    @classmethod
    def fit(cls, titles: Titles, labels: NDArray[Any], sampled: float) -> Self:
        """``sampled`` is the share of the catalog that these titles are."""
        is_option = np.zeros(len(titles.vocabulary) + 1, np.bool_)
        products, firsts = titles.distinct(is_option)
        rarities = np.append(products.rarities, np.log(len(products) + 1))
        for _ in range(_ROUNDS):
            for found in _likely_options(products, labels[firsts], sampled):
                fewer, rows = titles.distinct(is_option | found)
                if len(fewer) <= (1 - _LEAST_CUT) * len(products) and _name_products(fewer, labels):
                    products, firsts, is_option = fewer, rows, is_option | found
                    break
            else:
                break
        return cls(titles.vocabulary, (rarities**2 * ~is_option).astype(np.float32))

    @cached_property
    def _index(self) -> HashIndex:
        return HashIndex(self.words)

    def extended(self, other: "WordWeights") -> "WordWeights":
        """Known words keep their weights, so that earlier titles keep their cores."""
        is_new = self._index.find(other.words) < 0
        return WordWeights(
            np.concatenate([self.words, other.words[is_new]]),
            np.insert(self.weights, len(self.words), other.weights[:-1][is_new]),
        )

    def cores(self, titles: Strings) -> Hashes:
        """(cores, rows): each title less its lightest words. Near-identical titles share a core.

        Two that do have a cosine of at least `_CORE_SHARE`.
        """
        offsets, hashes, _ = title_words(titles)
        weights = self.weights[self._index.find(hashes)]
        offsets, order = heaviest_first(offsets, hashes, weights)
        return prefix_hashes(offsets, hashes[order], weights[order], _CORE_SHARE, _CORES)
