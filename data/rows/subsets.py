"""Subsets of a catalog. A row's side of a split is a hash of its family's key and the seed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, islice, pairwise
from typing import Protocol

import numpy as np

from ...backend.host.hashing import Hashes, HashIndex, combine
from ...backend.threads import in_order
from .. import limits
from ..arrays import Flags, Floats, Integers
from .block import Block, Filter
from .store import Store

_FEW_ROWS = 20


def positions(keys: Hashes, seed: int) -> Floats:
    """A number from 0 to 1 for each key, which decides its side of a split."""
    return (combine(keys, keys, seed) >> np.uint64(11)) / 2.0**53


class Condition(Protocol):
    def keeps(self, block: Block) -> Flags: ...


@dataclass(frozen=True)
class Cut:
    """The rows whose position is from ``low`` up to ``high``."""

    seed: int | None  # None places the rows by time, latest first
    low: float = -np.inf
    high: float = np.inf

    def place(self, block: Block) -> Floats:
        if self.seed is None:
            return -block.times
        return positions(block.keys, self.seed)

    def keeps(self, block: Block) -> Flags:
        places = self.place(block)
        return (places >= self.low) & (places < self.high)


@dataclass(frozen=True)
class Outside:
    cuts: tuple[Condition, ...]

    def keeps(self, block: Block) -> Flags:
        return ~_all_keep(self.cuts, block)


def _all_keep(cuts: tuple[Condition, ...], block: Block) -> Flags:
    kept = np.ones(len(block), np.bool_)
    for cut in cuts:
        kept &= cut.keeps(block)
    return kept


def _kept_by(cuts: tuple[Condition, ...], block: Block) -> Block:
    return block.take(np.flatnonzero(_all_keep(cuts, block))) if cuts else block


def _summary[Result](
    cuts: tuple[Condition, ...], summarise: Callable[[Block], Result], block: Block
) -> Result:
    return summarise(_kept_by(cuts, block))


def _count_labels(block: Block) -> Integers:
    return np.bincount(block.labels, minlength=2 * limits.CLASSES)  # an update may add classes


def _share_of(shares: Floats, block: Block) -> Block:
    return block.take(np.flatnonzero(positions(block.keys, 0) < shares[block.labels]))


@dataclass(frozen=True)
class Subset:
    store: Store
    cuts: tuple[Condition, ...] = ()

    def where(self, condition: Condition) -> "Subset":
        return Subset(self.store, (*self.cuts, condition))

    def without(self, other: "Subset") -> "Subset":
        return self.where(Outside(other.cuts))

    @property
    def filter(self) -> Filter:
        return partial(_kept_by, self.cuts)

    @cached_property
    def sample(self) -> Block:
        """All the rows if they fit in one block, and otherwise a random share of them."""
        return self.store.read(0, self.filter)

    @property
    def rows(self) -> int:
        """Exact for one block, and an estimate for more."""
        return len(self.sample) * self.store.blocks

    @cached_property
    def products(self) -> int:
        """How many families the sample has."""
        return len(HashIndex(self.sample.keys).keys)

    def block(self, index: int) -> Block:
        return self.sample if index == 0 else self.store.read(index, self.filter)

    def __iter__(self) -> Iterator[Block]:
        return map(self.block, range(self.store.blocks))

    def each[Result](self, summarise: Callable[[Block], Result]) -> Iterator[Result]:
        """A summary of each block, made wherever the block is kept."""
        if self.store.blocks == 1:
            return iter([summarise(self.sample)])
        read = partial(self.store.read, keep=partial(_summary, self.cuts, summarise))
        return in_order(read, range(self.store.blocks))

    @cached_property
    def _label_counts(self) -> Integers:
        return np.asarray(sum(self.each(_count_labels)))

    def class_sizes(self, n_classes: int) -> Integers:
        return self._label_counts[:n_classes]

    @cached_property
    def broad_sample(self) -> Block:
        """The sample, topped up with rows of the classes that it has few of."""
        in_sample, sizes = _count_labels(self.sample), self._label_counts
        is_rare = (in_sample < _FEW_ROWS) & (sizes > in_sample)
        if not is_rare.any():
            return self.sample
        wanted = min(_FEW_ROWS, len(self.sample) / is_rare.sum())
        shares = is_rare * wanted / np.maximum(sizes, 1)
        return Block.join([self.sample, *islice(self.each(partial(_share_of, shares)), 1, None)])

    def collect(self, limit: int) -> Block:
        """All the rows, or about ``limit`` of them if there are more."""
        blocks: list[Block] = []
        for block in chain([self.sample], in_order(self.block, range(1, self.store.blocks))):
            blocks.append(block)
            if sum(map(len, blocks)) >= limit:
                break
        return Block.join(blocks).thinned(limit)

    def _slices(self, seed: int | None, shares: list[float]) -> list["Subset"]:
        """Cuts fall between families. With two families or more, no side is empty."""
        places = np.sort(Cut(seed).place(self.sample))
        later = places[places > places[0]] if places[-1] > places[0] else np.array([-np.inf])
        ties = len(places) - len(later)
        inner = [later[np.clip(round(s * len(places)) - ties, 0, len(later) - 1)] for s in shares]
        bounds = pairwise([-np.inf, *inner, np.inf])
        return [self.where(Cut(seed, low, high)) for low, high in bounds]

    def split(self, share: float, seed: int | None) -> tuple["Subset", "Subset"]:
        """About ``share`` of the rows, and the rest."""
        held, rest = self._slices(seed, [share])
        return held, rest

    def folds(self, count: int, seed: int) -> list["Subset"]:
        folds = self._slices(seed, [fold / count for fold in range(1, count)])
        return [fold for fold in folds if fold.rows]
