"""The primitives on sparse rows, as tasks. See sparse_stages.cu."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ..device import Rule
from ..formulas import Array, Formula, Number
from ..host.sparse import Parts
from .codegen import entries_code, rule_code, written_code
from .tasks import LANES, RESIDENT_BLOCKS, THREADS, WARPS, Task, clear, rowwise

_STAGES = written_code("sparse_stages.cu")
_GROUP_ROWS, _MOST_BOUNDS = 32, 2**26
_LEAST_PIECE, _MOST_PIECES = 32, 2**14  # the second bounds the memory for the sums of pieces

# Values count as touched by row, since a tile touches only those within its own spans.


def mapped(applied: Formula, rows: Parts, numbers: Sequence[Any], out: Array) -> Task:
    (spans, _, values), code = rows, entries_code(applied)
    arguments, needs = (out, spans, values, *numbers), (_STAGES, rule_code(applied.function), code)
    return Task(code.name, arguments, (out,), len(spans), LANES, (out, spans, values), code=needs)


def gather(rows: Parts, table: Array, out: Array) -> Task:
    task = rowwise("gather", out, *rows, table, by_row=rows)
    task.code = [_STAGES]
    return task


def _by_entry(stage: str, rows: Parts, writes: Sequence[Array], *arguments: Any) -> Task:
    return Task(stage, (*arguments, *rows), writes, len(rows[0]), LANES, rows, code=[_STAGES])


def _spread(stage: str, threads: int, writes: Sequence[Array], *arguments: Any) -> Task:
    """A stage whose amount of work is known only to the GPU, and needs at most ``threads``."""
    blocks = min(math.ceil(threads / THREADS), RESIDENT_BLOCKS)
    return Task(stage, (blocks, *arguments), writes, blocks=blocks, code=[_STAGES])


class RowUpdates:
    """`Device.update_rows`, visiting only the rows that change. Calls share their buffers."""

    def __init__(self) -> None:
        self._buffers: dict[tuple[str, Any], Array] = {}

    def _buffer(self, name: str, like: Array, size: int, dtype: DTypeLike = np.int32) -> Array:
        buffer = self._buffers.get((name, dtype))
        if buffer is None or len(buffer) < size:
            buffer = self._buffers[name, dtype] = np.zeros_like(like, dtype, shape=size)
        return buffer

    def tasks(
        self,
        rule: Rule,
        table: Array,
        state: Array,
        rows: Parts,
        entries: int,
        matrix: Array,
        rate: Number,
    ) -> list[Task]:
        """``rows`` has at most this many ``entries``."""
        if entries >= 2**31:
            raise MemoryError("A batch of sparse rows has too many entries for the GPU.")
        (height, width), columns = table.shape, min(len(table), entries)
        groups = min(math.ceil(len(matrix) / _GROUP_ROWS), LANES - 1, 1 + _MOST_BOUNDS // height)
        least = max(_LEAST_PIECE, entries // _MOST_PIECES)
        most_long = entries // least + 1
        bounds, listed, count, totals, pieces, long_columns, sorted_rows = (
            self._buffer(name, table, size)
            for name, size in {
                "bounds": height * (groups + 1),
                "listed": columns,
                "count": 1,
                "totals": 4,
                "pieces": 4 * (columns + most_long),
                "long columns": 4 * most_long,
                "rows": entries,
            }.items()
        )
        keys = self._buffer("keys", table, entries, np.int64)
        ordered = sorted_rows, self._buffer("values", table, entries, table.dtype)
        parts = self._buffer("parts", table, 2 * most_long * width, table.dtype)
        buckets, found, cut = (bounds, groups), (listed, count), (totals, pieces, long_columns)
        code, update = rule_code(rule), (table, state, width, rate, totals, parts)
        additions = [
            _spread(
                f"add_pieces<{code.name}>",
                LANES * (columns + most_long),
                (table, state, parts),
                *(*update, pieces, *ordered, matrix),
            ),
            _spread(
                f"add_parts<{code.name}>", LANES * most_long, (table, state), *update, long_columns
            ),
        ]
        for task in additions:
            task.code = [_STAGES, code]
        return [
            clear(totals),
            _by_entry("count_entries", rows, (bounds, *found), *buckets, *found),
            _spread("place_columns", columns, (bounds, *cut), *buckets, *found, *cut, least),
            _by_entry("fill_buckets", rows, (bounds, keys), *buckets, keys),
            _spread("sort_buckets", entries, ordered, *ordered, *buckets, keys, totals, *rows),
            _spread("clear_buckets", WARPS * columns, (bounds,), *buckets, *found),
            clear(count),
            *additions,
        ]
