"""Row-at-a-time sweeps over NumPy arrays. See `Device.sweep`."""

from typing import Any

import numpy as np

from ..host.jit import fetch_into_cache

# Filled in by `specialise`.
formula: Any = None
real: Any = None
xp: Any = None


def dense_sweep(
    rows: Any, labels: Any, rates: Any, order: Any, classes: Any, tables: Any, clock: int
) -> int:
    """``tables`` is transposed, (1 or 2, outputs, inputs + 1), so each score is one dot product."""
    changed, width = 0, rows.shape[1]
    for position in range(len(order)):
        row, any_step = order[position], False
        for output in range(len(classes)):
            score = real(0)
            for j in range(width):
                score += tables[0, output, j] * rows[row, j]
            score += tables[0, output, width]
            step = formula(xp, score, labels[row], classes[output], rates[row])
            if step != 0:
                any_step = True
                for table in range(len(tables)):
                    for j in range(width):
                        tables[table, output, j] += step * rows[row, j]
                    tables[table, output, width] += step
                    step *= real(clock + position)
        changed += any_step
    return changed


def sparse_sweep(
    rows: Any, labels: Any, rates: Any, order: Any, classes: Any, tables: Any, clock: int
) -> int:
    offsets, columns, values = rows
    changed, scores = 0, np.empty(len(classes), tables.dtype)
    for position in range(len(order)):
        row, any_step = order[position], False
        # Shuffled rows come from far apart in memory, and waiting for them is most of the time.
        later = order[min(position + 2, len(order) - 1)]
        fetch_into_cache(offsets, np.int64(order[min(position + 6, len(order) - 1)]))
        for entry in range(offsets[later], offsets[later + 1], 8):
            fetch_into_cache(columns, entry)
            fetch_into_cache(values, entry)
        start, stop = np.uint64(offsets[row]), np.uint64(offsets[row + 1])
        if len(classes) < 8:  # too few for a vector: keep each sum in a register
            for output in range(len(classes)):
                score = real(0)
                for entry in range(start, stop):
                    score += values[entry] * tables[0, np.uint32(columns[entry]), output]
                scores[output] = score
        else:
            scores[:] = 0
            for entry in range(start, stop):
                column, value = columns[entry], values[entry]
                for output in range(len(classes)):
                    scores[output] += value * tables[0, column, output]
        for output in range(len(classes)):
            score = scores[output] + tables[0, -1, output]
            step = formula(xp, score, labels[row], classes[output], rates[row])
            if step != 0:
                any_step = True
                for table in range(len(tables)):
                    for entry in range(start, stop):
                        tables[table, np.uint32(columns[entry]), output] += step * values[entry]
                    tables[table, -1, output] += step
                    step *= real(clock + position)
        changed += any_step
    return changed
