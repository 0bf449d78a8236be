"""Assembling sparse rows on the host."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .jit import kernel
from .sparse import Parts, SparseRows


@kernel
def _count_kept(offsets: Any, columns: Any, width: int, counts: Any) -> None:
    for row in range(len(counts)):
        kept = 0
        for entry in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            kept += 0 <= columns[entry] < width
        counts[row] += kept


@kernel
def _append_kept(
    offsets: Any,
    columns: Any,
    values: Any,
    width: int,
    ends: Any,
    new_columns: Any,
    new_values: Any,
) -> None:
    for row in range(len(ends)):
        end = ends[row]
        for entry in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            if 0 <= columns[entry] < width:
                new_columns[end], new_values[end] = columns[entry], values[entry]
                end += 1
        ends[row] = end


@kernel
def _count_products(offsets: Any, columns: Any, inner_offsets: Any, counts: Any) -> None:
    for row in range(len(counts)):
        for entry in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            counts[row] += inner_offsets[columns[entry] + 1] - inner_offsets[columns[entry]]


@kernel
def _append_products(
    outer: Parts, inner: Parts, ends: Any, new_columns: Any, new_values: Any
) -> None:
    (offsets, columns, values), (inner_offsets, inner_columns, inner_values) = outer, inner
    for row in range(len(ends)):
        end = np.uint64(ends[row])
        for entry in range(offsets[row], offsets[row + 1]):
            column, value = columns[entry], values[entry]
            for part in range(
                np.uint64(inner_offsets[column]), np.uint64(inner_offsets[column + 1])
            ):
                new_columns[end], new_values[end] = inner_columns[part], value * inner_values[part]
                end += np.uint64(1)
        ends[row] = end


def merge(
    terms: Sequence[SparseRows],
    rows: int,
    width: int,
    products: Sequence[tuple[SparseRows, SparseRows]] = (),
) -> SparseRows:
    """The sum of ``terms`` and of each pair's product, with repeated entries left unsummed.

    A term's entries are left out if their column is not between 0 and ``width``.
    """
    offsets = np.zeros(rows + 1, np.int64)
    for term in terms:
        _count_kept(term.offsets, term.columns, width, offsets[1:])
    for outer, inner in products:
        _count_products(outer.offsets, outer.columns, inner.offsets, offsets[1:])
    offsets = offsets.cumsum()
    columns, values = np.empty(offsets[-1], np.int32), np.empty(offsets[-1], np.float32)
    ends = offsets[:-1].copy()
    for term in terms:
        _append_kept(*term.parts, width, ends, columns, values)
    for outer, inner in products:
        _append_products(outer.parts, inner.parts, ends, columns, values)
    return SparseRows(offsets, columns, values, width)


def stack(upper: SparseRows, lower: SparseRows) -> SparseRows:
    return SparseRows(
        np.concatenate([upper.offsets, lower.offsets[1:] + upper.offsets[-1]]),
        np.concatenate([upper.columns, lower.columns]),
        np.concatenate([upper.values, lower.values]),
        upper.width,
    )


@kernel
def row_sums(offsets: NDArray[np.int64], values: NDArray[np.float32]) -> NDArray[np.float32]:
    sums = np.zeros(len(offsets) - 1, np.float32)
    for row in range(len(sums)):
        for entry in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            sums[row] += values[entry]
    return sums


@kernel
def first_in_row(offsets: NDArray[np.int64], columns: NDArray[np.int32], width: int) -> Any:
    """For each entry, 1 unless its row has had that column before."""
    last_seen, first = np.full(width, -1, np.int32), np.empty(len(columns), np.float32)
    for row in range(len(offsets) - 1):
        for entry in range(offsets[row], offsets[row + 1]):
            first[entry] = last_seen[columns[entry]] != row
            last_seen[columns[entry]] = row
    return first


@kernel
def _count_rows(offsets: Any, columns: Any, weights: Any, counts: Any) -> None:
    last_seen = np.full(len(counts), -1, np.int32)
    for row in range(len(weights)):
        for entry in range(offsets[row], offsets[row + 1]):
            counts[columns[entry]] += weights[row] * (last_seen[columns[entry]] != row)
            last_seen[columns[entry]] = row


def rows_with(
    offsets: NDArray[np.int64], columns: NDArray[np.int32], weights: NDArray[np.float64], width: int
) -> NDArray[np.float64]:
    """For each column, the total weight of the rows that have it."""
    counts = np.zeros(width)
    _count_rows(offsets, columns, weights, counts)
    return counts
