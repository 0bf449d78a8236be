"""Choosing rows, reductions and sparse products on NumPy arrays."""

from typing import Any

import numpy as np

from ..host.jit import fetch_into_cache, inlined, kernel

# Filled in by `specialise` for the templates below.
formula: Any = None
real: Any = None
xp: Any = None


@kernel
def take(matrix: Any, picks: Any) -> Any:
    width, flat = matrix.shape[1], matrix.reshape(-1)
    out, lead = np.empty((len(picks), width), matrix.dtype), 1 + 256 // width
    for i in range(len(picks)):
        row, later = picks[i], np.int64(picks[min(i + lead, len(picks) - 1)])
        for j in range(0, width, 16):
            fetch_into_cache(flat, later * width + j)
        for j in range(width):
            out[i, j] = matrix[row, j]
    return out


@kernel
def dot(left: Any, right: Any) -> float:
    total = 0.0
    for index in range(len(left)):
        total += left[index] * right[index]
    return total


@kernel
def row_max(matrix: Any, out: Any) -> None:
    # Four rows at once: one running maximum would wait for itself at every element.
    last = matrix.shape[0] - 1
    for a in range(0, last + 1, 4):
        b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
        at_a, at_b, at_c, at_d = matrix[a, 0], matrix[b, 0], matrix[c, 0], matrix[d, 0]
        for j in range(matrix.shape[1]):
            at_a, at_b = max(at_a, matrix[a, j]), max(at_b, matrix[b, j])
            at_c, at_d = max(at_c, matrix[c, j]), max(at_d, matrix[d, j])
        out[a], out[b], out[c], out[d] = at_a, at_b, at_c, at_d


@kernel
def column_sum(matrix: Any, out: Any) -> None:
    for j in range(matrix.shape[1]):
        out[j] = 0
    for i in range(matrix.shape[0]):
        for j in range(matrix.shape[1]):
            out[j] += matrix[i, j]


@inlined
def _weighted_sum(
    start: int, stop: int, picks: Any, weights: Any, matrix: Any, out: Any, row: int
) -> None:
    """``out[row] = weights[start:stop] @ matrix[picks[start:stop]]``."""
    for j in range(matrix.shape[1]):
        out[row, j] = 0
    # Four rows at a time keep four reads from memory in flight.
    while start + 4 <= stop:
        a, b, c, d = picks[start], picks[start + 1], picks[start + 2], picks[start + 3]
        p, q, r, s = weights[start], weights[start + 1], weights[start + 2], weights[start + 3]
        for j in range(matrix.shape[1]):
            out[row, j] += p * matrix[a, j] + q * matrix[b, j] + r * matrix[c, j] + s * matrix[d, j]
        start += 4
    for entry in range(start, stop):
        a, p = picks[entry], weights[entry]
        for j in range(matrix.shape[1]):
            out[row, j] += p * matrix[a, j]


@kernel
def gather(offsets: Any, columns: Any, values: Any, matrix: Any, out: Any) -> None:
    picks, weights = np.empty_like(columns[:1024]), np.empty_like(values[:1024])
    for row in range(len(offsets) - 1):
        start, stop = offsets[row], offsets[row + 1]
        if stop - start > len(picks):
            picks, weights = np.empty_like(columns[start:stop]), np.empty_like(values[start:stop])
        kept = 0
        for entry in range(start, stop):
            picks[kept], weights[kept] = columns[entry], values[entry]
            kept += values[entry] != 0
        _weighted_sum(0, kept, picks, weights, matrix, out, row)


@kernel
def scatter(offsets: Any, columns: Any, values: Any, matrix: Any, out: Any) -> None:
    for row in range(len(offsets) - 1):
        for entry in range(offsets[row], offsets[row + 1]):
            column, value = columns[entry], values[entry]
            for j in range(matrix.shape[1]):
                out[column, j] += value * matrix[row, j]


@kernel
def transpose(offsets: Any, columns: Any, values: Any, width: int) -> tuple[Any, Any, Any, Any]:
    """Group the non-zero entries by column: the columns present, and their sparse rows."""
    cursor = np.zeros(width, np.int32)
    present = np.empty(len(columns) + 1, np.int32)
    count = 0
    for entry in range(len(columns)):
        column, counts = columns[entry], values[entry] != 0
        present[count] = column
        count += counts & (cursor[column] == 0)
        cursor[column] += counts
    starts = np.zeros(count + 1, np.int64)
    for index in range(count):
        starts[index + 1] = starts[index] + cursor[present[index]]
        cursor[present[index]] = starts[index]
    rows, weights = np.empty(len(columns) + 1, np.int32), np.empty(len(columns) + 1, values.dtype)
    for row in range(len(offsets) - 1):
        for entry in range(offsets[row], offsets[row + 1]):
            column, counts = columns[entry], values[entry] != 0
            place = cursor[column] if counts else len(columns)
            rows[place], weights[place] = row, values[entry]
            cursor[column] += counts
    return present[:count], starts, rows, weights


def update_rows(
    present: Any,
    starts: Any,
    rows: Any,
    weights: Any,
    matrix: Any,
    table: Any,
    state: Any,
    rate: Any,
) -> None:
    width = table.shape[1]
    change = np.empty((1, width), table.dtype)
    for index in range(len(present)):
        _weighted_sum(starts[index], starts[index + 1], rows, weights, matrix, change, 0)
        square = real(0)
        for j in range(width):
            square += change[0, j] * change[0, j]
        row = present[index]
        state[row], multiple = formula(xp, state[row], square / real(width), real(rate))
        for j in range(width):
            table[row, j] -= multiple * change[0, j]
