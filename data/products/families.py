"""Families: rows that are joined by shared signatures, directly or through other rows."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from operator import attrgetter
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ...backend.host.hashing import Hashes, HashIndex
from ...backend.host.word_sets import flatten, unite
from ..arrays import Floats, Integers
from ..rows.store import Store, scratch_space
from ..rows.subsets import Subset

_PARTITIONS = 64  # of the signatures, so that one at a time is in memory


def _entries(signatures: Hashes) -> tuple[Hashes, Integers]:
    """Each signature, and its row."""
    return signatures[signatures != 0], np.nonzero(signatures)[1].copy()


def _join(parents: Integers, ranks: Hashes, hashes: Hashes, rows: NDArray[Any]) -> None:
    index = HashIndex(hashes)
    unite(parents, ranks, rows, rows[index.firsts][index.numbers])


def family_keys(signatures: Hashes) -> Hashes:
    """For each row, the least first signature in its family, so the rows' order changes nothing."""
    parents, ranks = np.arange(signatures.shape[1]), signatures[0].copy()
    _join(parents, ranks, *_entries(signatures))
    flatten(parents)
    return np.asarray(ranks[parents])


def _mapped(file: IO[bytes], dtype: DTypeLike) -> NDArray[Any]:
    file.flush()
    return np.asarray(np.memmap(file, dtype, "r+"))


def _roots_on_disk(store: Store) -> Iterator[tuple[Hashes, Floats]]:
    """The family's key and earliest time, for the rows of each block."""
    with ExitStack() as stack:
        files = (stack.enter_context(tempfile.TemporaryFile()) for _ in range(3 + _PARTITIONS))
        parent_file, rank_file, time_file, *partitions = files
        starts = [0]
        for signatures, times in Subset(store).each(attrgetter("signatures", "times")):
            hashes, rows = _entries(signatures)
            partition = (hashes >> np.uint64(32)).astype(np.uint8) % _PARTITIONS
            order = np.argsort(partition, kind="stable")
            entries = np.column_stack([hashes.view(np.int64), rows + starts[-1]])[order]
            cuts = np.bincount(partition, minlength=_PARTITIONS).cumsum()[:-1]
            for file, some in zip(partitions, np.split(entries, cuts), strict=True):
                file.write(some.tobytes())
            starts.append(starts[-1] + len(times))
            parent_file.write(np.arange(*starts[-2:]).tobytes())
            rank_file.write(signatures[0].tobytes())
            time_file.write(times.tobytes())
        parents, ranks = _mapped(parent_file, np.int64), _mapped(rank_file, np.uint64)
        for file in partitions:
            file.seek(0)
            saved = np.frombuffer(file.read(), np.int64).reshape(-1, 2).T.copy()
            _join(parents, ranks, saved[0].view(np.uint64), saved[1])
        flatten(parents)
        earliest, blocks = _mapped(time_file, np.float64), np.split(parents, starts[1:-1])
        for roots, times in zip(blocks, np.split(earliest, starts[1:-1]), strict=True):
            np.minimum.at(earliest, roots, times.copy())
        for roots in blocks:
            yield ranks[roots], earliest[roots]


def join_families(store: Store) -> None:
    """Give each row its family's key, and the time at which that family first appeared."""
    if store.blocks == 1:
        block = Subset(store).sample
        keys = family_keys(block.signatures)
        family, earliest = HashIndex(keys).numbers, np.full(len(block), np.inf)
        np.minimum.at(earliest, family, block.times)
        store.relabel(0, keys, earliest[family])
        return
    with scratch_space():
        for index, (keys, times) in enumerate(_roots_on_disk(store)):
            store.relabel(index, keys, times)
