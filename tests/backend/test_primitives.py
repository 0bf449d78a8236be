from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse
from smartcart.backend import SparseRows
from smartcart.backend.host.twister import drawing_from, uniform
from smartcart.nets.dropout import Dropout
from smartcart.nets.layer import Workspace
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
    gradient, expected = rows.to_scipy().toarray().T @ delta, 0.0
    for count in 1, 2:
        device.update_rows(adagrad_rule, table, history, rows, device.array(delta), 0.5)
        squares = 0.1 + count * (gradient**2).mean(axis=1)
        expected = expected - 0.5 * gradient / np.sqrt(squares)[:, None]
        np.testing.assert_allclose(device.to_host(history), squares)
        np.testing.assert_allclose(device.to_host(table), expected)


def skewed_rows(count, width=50):
    """Some columns are in most rows, several times over, and some are in none."""
    random = np.random.default_rng(0)
    offsets = np.r_[0, random.integers(0, 9, count).cumsum()]
    columns = ((width - 5) * random.random(offsets[-1]) ** 4).astype(np.int32)
    return SparseRows(offsets, columns, random.normal(size=offsets[-1]), width)


@pytest.mark.parametrize(("count", "units"), [(1, 1), (33, 256), (70, 300), (1100, 3)])
def test_row_updates_of_any_size_match_the_dense_sum(xp, count, units):
    device, rows = xp.device(), skewed_rows(count)
    delta = np.random.default_rng(1).normal(size=(count, units))
    gradient = rows.to_scipy().T @ delta
    table, history, summed = device.zeros(50, units), device.full(50, 0.1), device.empty(50, units)
    device.transposed_product(rows, device.array(delta), summed)
    device.update_rows(adagrad_rule, table, history, rows, device.array(delta), 0.5)
    squares = 0.1 + (gradient**2).mean(axis=1, keepdims=True)
    np.testing.assert_allclose(device.to_host(summed), gradient)
    np.testing.assert_allclose(device.to_host(table), -0.5 * gradient / np.sqrt(squares))


def test_sparse_sums_have_the_same_bits_each_time(xp):
    device, rows, sums = xp.device("float32"), skewed_rows(1100), set()
    rows = device.array(rows.with_values(rows.values.astype(np.float32)))
    delta, out = device.array(np.random.default_rng(1).normal(size=(1100, 8))), device.empty(50, 8)
    for _ in range(6):
        device.transposed_product(rows, delta, out)
        sums.add(device.to_host(out).tobytes())
    assert len(sums) == 1


@pytest.mark.parametrize(
    ("rows", "width"), [(1, 6), (3, 1), (4, 6), (9, 3), (70, 700), (5001, 37)], ids=str
)
def test_reductions_match_numpy(xp, rows, width):
    device, matrix = xp.device(), np.random.default_rng(0).normal(size=(rows, width))
    peaks, sums, flat = device.empty(rows), device.empty(width), device.array(matrix.ravel())
    device.row_max(device.array(matrix), peaks)
    device.column_sum(device.array(matrix), sums)
    np.testing.assert_array_equal(device.to_host(peaks), matrix.max(axis=1))
    np.testing.assert_allclose(device.to_host(sums), matrix.sum(axis=0))
    assert float(device.dot(flat, flat)) == pytest.approx((matrix**2).sum())


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-3), ("float64", 1e-10)])
@pytest.mark.parametrize(
    ("rows", "depth", "width"),
    [(1, 1, 1), (5, 0, 3), (7, 3, 17), (130, 67, 70), (3001, 5, 16), (33, 300, 201)],
    ids=str,
)
def test_dense_products_match_numpy(xp, rows, depth, width, precision, tolerance):
    device, draw = xp.device(precision), np.random.default_rng(0).normal
    left, right, delta = (
        draw(size=(rows, depth)),
        draw(size=(depth, width)),
        draw(size=(rows, width)),
    )
    for multiply, operands, expected in (
        (device.product, (device.array(left), device.array(right)), left @ right),
        (device.product, (device.array(delta), device.array(right).T), delta @ right.T),
        (device.transposed_product, (device.array(left), device.array(delta)), left.T @ delta),
    ):
        out = device.zeros(*expected.shape) + np.nan
        multiply(*operands, out)
        np.testing.assert_allclose(device.to_host(out), expected, atol=tolerance)


def test_dropped_entries_are_those_of_the_dense_mask(xp, rows):
    device, dropout = xp.device(), Dropout(0.4, seed=3)
    space, picks = Workspace(device, training=True), np.array([3, 0])
    space.step = 5
    mask = device.to_host(dropout.forward(device.zeros(2, 2000) + 1, space))
    thinned = dropout.thin(device.take(device.array(rows), device.integers(picks)), space.step)
    taken, actual = rows.take(picks), device.empty(2, 12)
    expected = taken.with_values(taken.values * np.r_[mask[0], mask[1, :3]]).to_scipy().toarray()
    device.product(thinned, device.array(np.eye(12)), actual)
    np.testing.assert_allclose(device.to_host(actual), expected)


@pytest.mark.parametrize("size", [0, 1, 2, 49, 623, 1024, 1025, 300_000])
def test_the_shuffle_is_numpys(size):
    random, numpys = np.random.RandomState(size), np.random.RandomState(size)
    assert random.normal() == numpys.normal()  # which leaves a second one in the state
    order = np.arange(size, dtype=np.int32)
    with drawing_from(random) as twister:
        twister.skip(size)
        twister.shuffle(order)
    numpys.permutation(size)
    np.testing.assert_array_equal(order, numpys.permutation(size))
    np.testing.assert_array_equal(random.normal(size=3), numpys.normal(size=3))


def test_threads_that_share_a_generator_get_different_numbers():
    random = np.random.RandomState(0)
    with ThreadPoolExecutor(4) as pool:
        firsts = pool.map(lambda _: uniform(random, 1.0, (1000, 1000), float)[0, 0], range(40))
    assert len(set(firsts)) == 40


def test_numbers_that_numpy_draws_in_another_thread_are_not_repeated():
    random, shape = np.random.RandomState(0), (300, 300)
    draws = [lambda: uniform(random, 1.0, shape, float), lambda: random.uniform(-1, 1, shape)]
    with ThreadPoolExecutor(4) as pool:
        numbers = np.stack(list(pool.map(lambda draw: draw(), draws * 20)))
    assert np.isin(numbers, numbers[:, 0, 0]).sum() == 40


def test_a_draw_waits_for_one_that_numpy_is_making():
    bits, shape = np.random.MT19937(0), (300, 300)
    random = np.random.RandomState(bits)
    uniform(random, 1.0, shape, float)  # so that the wait is not for the compiler
    with ThreadPoolExecutor(1) as pool, bits.lock, pytest.raises(TimeoutError):
        pool.submit(uniform, random, 1.0, shape, float).result(timeout=0.2)


@pytest.mark.parametrize("generator", [np.random.MT19937, np.random.PCG64])
@pytest.mark.parametrize("drawn", [0, 1, 2, 622, 623, 624])
@pytest.mark.parametrize("shape", [(3, 5), (312, 110), (211, 301)])
def test_the_uniform_numbers_are_numpys(generator, drawn, shape):
    ours, numpys = (np.random.RandomState(generator(0)) for _ in range(2))
    assert ours.bytes(4 * drawn) == numpys.bytes(4 * drawn)
    for dtype in np.float32, np.float64:
        actual, expected = uniform(ours, 0.3, shape, dtype), numpys.uniform(-0.3, 0.3, shape)
        np.testing.assert_allclose(actual, expected.astype(dtype), 0, 1e-16, strict=True)
    assert ours.random() == numpys.random()


def test_taking_and_slicing_rows_match_scipy(rows):
    dense, order = rows.to_scipy().toarray(), np.array([2, 1, 0, 2])
    np.testing.assert_array_equal(rows.take(order).to_scipy().toarray(), dense[order])
    np.testing.assert_array_equal(rows.between(1, 3).to_scipy().toarray(), dense[1:3])


def test_a_sparse_matrix_with_an_index_out_of_range_is_refused():
    matrix = scipy.sparse.csr_array(np.eye(3))
    matrix.indices[0] = 99
    with pytest.raises(ValueError, match="indices"):
        SparseRows.from_scipy(matrix, np.float32)
