import numpy as np
import pytest
import scipy.sparse
from smartcart.backend import SparseRows
from smartcart.nets.optimizers import adagrad_rule


@pytest.fixture
def rows():
    """With an empty row, a repeated entry, a stored zero and a very long row."""
    random = np.random.default_rng(0)
    columns = np.r_[[3, 1, 3], [0, 5], random.integers(0, 9, 2000)].astype(np.int32)
    values = np.r_[[1.0, 2, 3], [0, 4], random.normal(size=2000)]
    return SparseRows(np.array([0, 3, 3, 5, 2005]), columns, values, 12)


def test_sparse_products_match_dense_ones(xp, rows):
    device, dense, random = xp.device(), rows.to_scipy().toarray(), np.random.default_rng(1)
    table, delta = random.normal(size=(12, 5)), random.normal(size=(4, 5))
    gathered, scattered = device.empty(4, 5), device.empty(12, 5)
    device.product(rows, device.array(table), gathered)
    device.transposed_product(rows, device.array(delta), scattered)
    np.testing.assert_allclose(device.to_host(gathered), dense @ table)
    np.testing.assert_allclose(device.to_host(scattered), dense.T @ delta)


def test_a_row_update_is_one_adagrad_step_on_the_summed_gradient(xp, rows):
    device, delta = xp.device(), np.random.default_rng(1).normal(size=(4, 5))
    table, history = device.zeros(12, 5), device.zeros(12) + 0.1
    device.update_rows(adagrad_rule, table, history, rows, device.array(delta), 0.5)
    gradient = rows.to_scipy().toarray().T @ delta
    expected = 0.1 + (gradient**2).mean(axis=1)
    np.testing.assert_allclose(device.to_host(history), expected)
    np.testing.assert_allclose(device.to_host(table), -0.5 * gradient / np.sqrt(expected)[:, None])


@pytest.mark.parametrize("count", [1, 3, 4, 9])
def test_reductions_match_numpy(xp, count):
    device, matrix = xp.device(), np.random.default_rng(0).normal(size=(count, 6))
    peaks, sums = device.empty(count), device.empty(6)
    device.row_max(device.array(matrix), peaks)
    device.column_sum(device.array(matrix), sums)
    np.testing.assert_array_equal(device.to_host(peaks), matrix.max(axis=1))
    np.testing.assert_allclose(device.to_host(sums), matrix.sum(axis=0))


def test_taking_and_slicing_rows_match_scipy(rows):
    dense, order = rows.to_scipy().toarray(), np.array([2, 1, 0, 2])
    np.testing.assert_array_equal(rows.take(order).to_scipy().toarray(), dense[order])
    np.testing.assert_array_equal(rows.between(1, 3).to_scipy().toarray(), dense[1:3])


def test_a_sparse_matrix_with_an_index_out_of_range_is_refused():
    matrix = scipy.sparse.csr_array(np.eye(3))
    matrix.indices[0] = 99
    with pytest.raises(ValueError, match="indices"):
        SparseRows.from_scipy(matrix, np.float32)
