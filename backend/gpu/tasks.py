"""Each primitive as tasks: calls of the stages in stages.cu, and what memory they touch."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..formulas import Array, Formula
from .codegen import Code, formula_code, rule_code

# These agree with stages.cu.
THREADS, LANES, PATCH_ROWS, PATCH_COLUMNS = 256, 32, 4, 16
WARPS = THREADS // LANES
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
    code: Sequence[Code] = ()  # what the stage needs beyond stages.cu

    def __post_init__(self) -> None:
        self.arguments = [x.item() if isinstance(x, np.generic) else x for x in self.arguments]


def _scratch(like: Array, *shape: int) -> Array:
    return np.empty_like(like, None, "C", shape=shape)


def _width(matrix: Array) -> int:
    return int(matrix.shape[1]) if matrix.ndim == 2 else 1


def rowwise(stage: str, out: Array, *others: Any, by_row: Sequence[Array] = ()) -> Task:
    width = _width(out)
    return Task(stage, (width, out, *others), (out,), len(out), width, (out, *by_row))


def formula_task(applied: Formula, operands: Sequence[Any]) -> Task:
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
    return rowwise("take", out, matrix, picks, by_row=[picks])


def narrow(matrix: Array) -> tuple[Task, Array]:
    """A copy in bfloat16. Its rows start 16 bytes apart, as the quickest products need."""
    if not matrix.flags.c_contiguous:
        task, copy = narrow(matrix.T)
        return task, copy.T
    rows, width = matrix.shape
    copy = np.empty_like(matrix, np.uint16, shape=(rows, math.ceil(width / 8) * 8))
    arguments = width, copy, copy.shape[1], matrix
    return Task("narrow", arguments, (copy,), rows, width, (copy, matrix)), copy


def clear(out: Array) -> Task:
    return rowwise("clear", out)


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
    task = rowwise("product", out, rows, matrix, len(matrix), *strides, by_row=[rows])
    task.least_tile = PATCH_ROWS if matrix.size >= 4096 else 1  # each tile reads all the weights
    return task


def transposed_product(rows: Array, matrix: Array, out: Array) -> list[Task]:
    def task(sums: Array, run: int, blocks: int) -> Task:
        arguments = sums, rows, matrix, len(rows), *out.shape, run
        return Task("transposed_products", arguments, (sums,), blocks=blocks)

    patches = math.ceil(len(out) / PATCH_ROWS) * math.ceil(out.shape[1] / PATCH_COLUMNS)
    return _in_runs(out, len(rows), 256, patches, task)
