"""Planning and compiling GPU kernels, which needs no GPU."""

import re

import numpy as np
import pytest
from smartcart.backend import Matrix, Namespace, fuse
from smartcart.backend.gpu import sparse_tasks
from smartcart.backend.gpu import tasks as gpu_tasks
from smartcart.backend.gpu.codegen import formula_code, written_code
from smartcart.backend.gpu.plan import Kernel, levels_of, source_of
from smartcart.nets.dense import add_bias
from smartcart.nets.dropout import drop
from smartcart.nets.optimizers import adagrad_rule


@pytest.fixture
def new(plannable):
    return lambda *shape, dtype="float32": plannable(np.zeros(shape, dtype))


def stages(*tasks):
    return [sorted([task.stage for task in chain] for chain in level) for level in levels_of(tasks)]


@pytest.mark.parametrize("precision", ["float32", "float64"])
def test_every_hand_written_stage_compiles(new, nvrtc, precision):
    matrix, vector, number = new(2000, 8, dtype=precision), new(8, dtype=precision), new(dtype="f8")
    table, picks = new(8, 8, dtype=precision), new(2000, dtype="i4")
    sparse = new(2000, 2, dtype="i8"), picks, vector
    tasks = [
        gpu_tasks.take(matrix, picks, matrix),
        gpu_tasks.load_turn(picks, number, picks),
        gpu_tasks.next_turn(number),
        gpu_tasks.row_max(matrix, vector),
        *gpu_tasks.column_sum(matrix, vector),
        *gpu_tasks.dot(vector, vector, number),
        gpu_tasks.product(matrix, table, matrix),
        *gpu_tasks.transposed_product(matrix, matrix, table),
        sparse_tasks.gather(sparse, table, matrix),
        sparse_tasks.mapped(drop, sparse, (number, 1, 2, 3.0), vector),
        *sparse_tasks.RowUpdates().tasks(adagrad_rule, table, vector, sparse, 8, matrix, number),
        gpu_tasks.narrow(matrix)[0],
    ]
    assert nvrtc(source_of(Kernel.of([[task] for task in tasks]).outline))
    written = written_code("stages.cu").source + written_code("sparse_stages.cu").source
    names = set(re.findall(r"void (\w+)\((?:Rows rows|int\b)", written))
    helpers = {"each_element", "each_row", "each_entry", "each_of", "each_piece", "sum_rows"}
    assert names - helpers == {task.stage.partition("<")[0] for task in tasks}


def test_work_on_the_same_rows_shares_a_chain(new):
    inputs, hidden, peaks = new(9, 4), new(9, 4), new(9)
    assert stages(
        gpu_tasks.take(new(50, 4), new(9, dtype="i8"), inputs),
        gpu_tasks.clear(new(3)),
        gpu_tasks.product(inputs, new(4, 4), hidden),
        gpu_tasks.row_max(hidden, peaks),
    ) == [[["clear"], ["take", "product", "row_max"]]]


def test_a_task_that_needs_other_rows_waits(new):
    matrix, sums = new(9, 4), new(4)
    bias = gpu_tasks.formula_task(add_bias, (new(9, 4), sums))
    assert stages(gpu_tasks.clear(matrix), *gpu_tasks.column_sum(matrix, sums), bias) == [
        [["clear"]],
        [["column_sums"]],
        [[bias.stage]],
    ]


def test_nothing_is_overwritten_while_other_rows_read_it(new):
    flat = new(20)
    product = gpu_tasks.product(new(9, 4), flat[4:].reshape(4, 4), new(9, 4))
    assert stages(product, gpu_tasks.clear(flat)) == [[["product"]], [["clear"]]]
    assert len(stages(product, gpu_tasks.clear(flat[:4]))) == 1


@pytest.mark.parametrize("view", [lambda m: m.reshape(4, 9), lambda m: m[1:]])
def test_the_same_memory_in_other_rows_waits(new, view):
    matrix = new(9, 4)
    assert len(stages(gpu_tasks.clear(matrix), gpu_tasks.clear(view(matrix)))) == 2


def test_a_matrix_times_itself_waits_for_all_its_rows(new):
    square = new(4, 4)
    assert len(stages(gpu_tasks.clear(square), gpu_tasks.product(square, square, new(4, 4)))) == 2


def test_a_long_chain_keeps_within_a_kernels_arguments(new):
    matrix = new(9, 4)
    tasks = [gpu_tasks.clear(matrix) for _ in range(300)]
    levels = levels_of(tasks)
    assert [task for (chain,) in levels for task in chain] == tasks
    assert max(len(Kernel.of(level).arguments) for level in levels) <= 512


def test_one_kernel_serves_every_shape(new):
    small, large = (Kernel.of([[gpu_tasks.clear(new(rows, 7))]]) for rows in (3, 50_000))
    assert small.outline == large.outline
    assert small.blocks < large.blocks


def test_a_formula_that_branches_is_refused():
    @fuse
    def branching(xp: Namespace, x: Matrix) -> Matrix:
        return x if x > 0.0 else -x

    with pytest.raises(TypeError, match=r"xp\.where"):
        formula_code(branching)
