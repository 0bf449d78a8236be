"""Each primitive as tasks: calls of the stages in gpu_stages.cu, and what memory they touch."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .formulas import Array, Formula
from .gpu_tracing import Code, entries_code, formula_code, rule_code
from .sparse import Parts

# These agree with gpu_stages.cu.
THREADS, LANES, PATCH_ROWS, PATCH_COLUMNS = 256, 32, 4, 16
RESIDENT_BLOCKS = 512  # about how many a large GPU runs at once

# Past these, cuBLAS gains more than a launch of its own costs.
MOST_WEIGHTS, MOST_MULTIPLICATIONS = 2**15, 2**24


@dataclass(slots=True, eq=False)
class Task:
    """It reads every array among its arguments. It works on ``rows``, or else in ``blocks``."""

    stage: str
    arguments: Sequence[Any]
    writes: Sequence[Array]
    rows: int = 0
    width: int = 1  # how many threads a row can keep busy
    by_row: Sequence[Array] = ()  # the arrays of which a tile touches only its own rows
    least_tile: int = 1
    blocks: int = 0
    code: Sequence[Code] = ()  # what the stage needs beyond gpu_stages.cu

    def __post_init__(self) -> None:
        self.arguments = [x.item() if isinstance(x, np.generic) else x for x in self.arguments]


def _scratch(like: Array, *shape: int) -> Array:
    return np.empty_like(like, None, "C", shape=shape)


def _width(matrix: Array) -> int:
    return int(matrix.shape[1]) if matrix.ndim == 2 else 1


def _rowwise(stage: str, out: Array, *others: Any, by_row: Sequence[Array] = ()) -> Task:
    width = _width(out)
    return Task(stage, (width, out, *others), (out,), len(out), width, (out, *by_row))


def formula(applied: Formula, operands: Sequence[Any]) -> Task:
    roles, code, first = list(applied.operands.values()), formula_code(applied), operands[0]
    sums, tiled = operands[len(roles) :], ("matrix", "column", roles[0])
    return Task(
        code.name,
        (_width(first), *operands),
        (*operands[: len(applied.results) - len(sums)], *sums),
        len(first),
        _width(first),
        (*(each for each, role in zip(operands, roles, strict=False) if role in tiled), *sums),
        code=(rule_code(applied.function), code),
    )


def take(matrix: Array, picks: Array, out: Array) -> Task:
    return _rowwise("take", out, matrix, picks, by_row=[picks])


def clear(out: Array) -> Task:
    return _rowwise("clear", out)


def load_turn(table: Array, turn: Array, out: Array) -> Task:
    """``out = table[turn]``."""
    return Task("load_turn", (out, table, turn, len(out)), (out,), len(out), by_row=(out,))


def next_turn(turn: Array) -> Task:
    return Task("next_turn", (turn,), (turn,), blocks=1)


def row_max(matrix: Array, out: Array) -> Task:
    width = _width(matrix)
    return Task("row_max", (width, out, matrix), (out,), len(out), width, (out, matrix))


def _in_runs(
    out: Array, length: int, least: int, blocks: int, task: Callable[[Array, int, int], Task]
) -> list[Task]:
    """A long sum is cut into runs, whose sums are then added in a fixed order."""
    runs = min(length // least, 2 * RESIDENT_BLOCKS // blocks)
    if runs < 4:
        return [task(out, length, blocks)]
    run = math.ceil(length / runs)
    parts = _scratch(out, math.ceil(length / run), out.size)
    across = math.ceil(out.size / LANES)
    return [task(parts, run, blocks * len(parts)), _column_sums(parts, out, len(parts), across)]


def _column_sums(matrix: Array, out: Array, run: int, blocks: int) -> Task:
    return Task("column_sums", (out, matrix, *matrix.shape, run), (out,), blocks=blocks)


def column_sum(matrix: Array, out: Array) -> list[Task]:
    across = math.ceil(out.size / LANES)
    return _in_runs(out, len(matrix), 256, across, lambda *cut: _column_sums(matrix, *cut))


def dot(left: Array, right: Array, out: Array) -> list[Task]:
    def task(sums: Array, run: int, blocks: int) -> Task:
        return Task("dots", (sums, left, right, len(left), run), (sums,), blocks=blocks)

    return _in_runs(out, len(left), 4096, 1, task)


def is_small(rows: int, weights: int) -> bool:
    return weights <= MOST_WEIGHTS and rows * weights <= MOST_MULTIPLICATIONS


def product(rows: Array, matrix: Array, out: Array) -> Task:
    strides = (stride // matrix.itemsize for stride in matrix.strides)
    task = _rowwise("product", out, rows, matrix, len(matrix), *strides, by_row=[rows])
    task.least_tile = PATCH_ROWS if matrix.size >= 4096 else 1  # each tile reads all the weights
    return task


def transposed_product(rows: Array, matrix: Array, out: Array) -> list[Task]:
    def task(sums: Array, run: int, blocks: int) -> Task:
        arguments = sums, rows, matrix, len(rows), *out.shape, run
        return Task("transposed_products", arguments, (sums,), blocks=blocks)

    patches = math.ceil(len(out) / PATCH_ROWS) * math.ceil(out.shape[1] / PATCH_COLUMNS)
    return _in_runs(out, len(rows), 256, patches, task)


# Values count as touched by row, since a tile touches only those within its own spans.


def mapped(applied: Formula, rows: Parts, numbers: Sequence[Any], out: Array) -> Task:
    (spans, _, values), code = rows, entries_code(applied)
    arguments, needs = (out, spans, values, *numbers), (rule_code(applied.function), code)
    return Task(code.name, arguments, (out,), len(spans), LANES, (out, spans, values), code=needs)


def gather(rows: Parts, table: Array, out: Array) -> Task:
    return _rowwise("gather", out, *rows, table, by_row=rows)


def scatter(rows: Parts, matrix: Array, table: Array) -> Task:
    width = _width(matrix)
    return Task(
        "scatter", (width, table, *rows, matrix), (table,), len(matrix), width, (*rows, matrix)
    )


class RowUpdates:
    """`Device.update_rows` for tables of one shape. Only the rows that change are visited."""

    def __init__(self, table: Array) -> None:
        self.changes = np.zeros_like(table)
        self.listed, self.is_listed, self.count = (
            np.zeros_like(table, np.int32, shape=size) for size in (len(table), len(table), 1)
        )

    def tasks(
        self, rule: Any, table: Array, state: Array, rows: Parts, matrix: Array, rate: Any
    ) -> list[Task]:
        code, blocks = rule_code(rule), RESIDENT_BLOCKS
        lists = self.listed, self.count, self.is_listed
        changed = table, state, self.changes, self.is_listed
        arguments = blocks, *changed, self.listed, self.count, table.shape[1], rate
        return [
            clear(self.count),
            Task("list_columns", (*lists, *rows), lists, len(matrix), LANES, rows),
            scatter(rows, matrix, self.changes),
            Task(f"apply_changes<{code.name}>", arguments, changed, blocks=blocks, code=[code]),
        ]
