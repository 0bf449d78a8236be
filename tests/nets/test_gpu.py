"""What only a GPU does. test_backends.py checks its answers."""

import gc
import importlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse
from sklearn.base import clone
from smartcart.backend import select_device
from smartcart.nets import LogisticRegression, MLPClassifier, Perceptron
from smartcart.nets.batches import Examples
from smartcart.nets.dense import Dense
from smartcart.nets.layer import Layer, divide
from smartcart.nets.losses import SoftmaxCrossEntropy
from smartcart.nets.network import Network
from smartcart.nets.objective import Objective
from smartcart.nets.optimizers import Adam
from smartcart.nets.schedules import Schedule
from smartcart.nets.training import Trainer

pytestmark = pytest.mark.gpu
MODEL = MLPClassifier((32,), max_iter=3, batch_size=500, dropout=0.2, random_state=0)


def many_rows(rows=20_000, width=12):
    X = np.random.default_rng(0).standard_normal((rows, width), np.float32)
    return X, X[:, :4].argmax(axis=1)


def trainer_on(device, *middle):
    draw = np.random.default_rng(0).normal
    layers = [Dense(device.array(draw(size=shape)), None) for shape in ((8, 5), (5, 3))]
    objective = Objective(Network([layers[0], *middle, layers[1]]), SoftmaxCrossEntropy(), device)
    return Trainer(objective, [Adam(objective.flat, device, 0.01)], Schedule())


@pytest.fixture
def memory_limit(cupy):
    pool = cupy.get_default_memory_pool()

    def limit(size):
        gc.collect()
        pool.free_all_blocks()
        pool.set_limit(pool.total_bytes() + size)

    yield limit
    pool.set_limit(0)


@pytest.mark.hardware
def test_one_seed_gives_the_cpus_curve_in_float32(gpu):
    X, y = many_rows()
    model = clone(MODEL).set_params(hidden_layer_sizes=(256, 256), max_iter=10)
    expected = clone(model).fit(X, y).loss_curve_
    np.testing.assert_allclose(
        model.set_params(backend="gpu").fit(X, y).loss_curve_, expected, 1e-3
    )


def test_later_steps_run_no_python_and_wait_for_nothing(gpu, problem):
    """Waiting for the device while a step is recorded would raise an error."""
    trainer, examples, steps = trainer_on(gpu), Examples(gpu, *problem), []
    step = trainer._step
    trainer._step = lambda *arguments: steps.append(step(*arguments))
    losses = [trainer.run(examples, 10) for _ in range(5)]
    assert (len(steps), trainer.steps) == (2, 115)
    assert losses[-1] < losses[0] / 2


def test_a_layer_of_plain_array_operations_still_trains(gpu, problem):
    class Halve(Layer):
        def forward(self, inputs, space):
            return inputs * 0.5

        def backward(self, inputs, outputs, delta, space):
            return delta * 0.5

    expected, actual = (
        trainer_on(device, Halve()).run(Examples(device, *problem), 10)
        for device in (select_device("cpu"), gpu)
    )
    assert actual == pytest.approx(expected, 1e-4)


@pytest.mark.parametrize("is_sparse", [False, True])
@pytest.mark.parametrize(
    "model", [MODEL, LogisticRegression(), Perceptron(max_iter=2, batch_size=500)]
)
def test_cupy_arrays_never_pass_through_the_host(gpu, cupy, monkeypatch, model, is_sparse):
    (X, y), weights, fetched = many_rows(3000), np.arange(3000) % 3 + 1.0, []
    expected = clone(model).fit(X, y, weights).predict(X)
    sparse = importlib.import_module("cupyx.scipy.sparse")
    X = sparse.csr_matrix(scipy.sparse.csr_matrix(X)) if is_sparse else cupy.asarray(X)
    fetch = cupy.asnumpy
    monkeypatch.setattr(cupy, "asnumpy", lambda array: fetched.append(array) or fetch(array))
    predicted = clone(model).fit(X, cupy.asarray(y), cupy.asarray(weights)).predict(X)
    # The model keeps its weights and its last order of the rows, the only array of int32.
    sizes = [each.size for each in fetched if gpu.holds(each) and each.dtype != np.int32]
    assert 0 < max(sizes) < 1000
    assert (predicted.get() == expected).mean() > 0.97


@pytest.mark.hardware
def test_rows_that_do_not_fit_stream_from_the_host(gpu, memory_limit):
    X, y = many_rows(500_000, 400)
    model = clone(MODEL).set_params(backend="gpu", max_iter=2)
    expected = clone(model).fit(X, y)
    answers = expected.predict(X)
    memory_limit(X.nbytes * 3 // 4)
    assert not gpu.has_room_for(X.nbytes)
    np.testing.assert_allclose(model.fit(X, y).loss_curve_, expected.loss_curve_, 1e-5)
    assert (model.predict(X) == answers).mean() > 0.999


@pytest.mark.hardware
def test_running_out_of_memory_gives_a_remedy_and_spoils_nothing(gpu, memory_limit):
    memory_limit(2**27)
    model = clone(MODEL).set_params(backend="gpu")
    with pytest.raises(MemoryError, match="Lower batch_size"):
        clone(model).set_params(hidden_layer_sizes=(8000,), batch_size=20_000).fit(*many_rows())
    assert model.fit(*many_rows()).score(*many_rows()) > 0.6


def test_a_large_array_arrives_whole(gpu):
    values = np.asfortranarray(np.random.default_rng(0).random((300_001, 41)))
    np.testing.assert_array_equal(gpu.array(values).get(), values.astype(np.float32))


@pytest.mark.hardware
def test_products_that_fill_the_gpu_give_the_cpus_curve(gpu):
    X, y = many_rows(10 * 1024)
    model = clone(MODEL).set_params(hidden_layer_sizes=(1024, 1024), batch_size=1024, max_iter=2)
    expected = clone(model).fit(X, y).loss_curve_
    np.testing.assert_allclose(
        model.set_params(backend="gpu").fit(X, y).loss_curve_, expected, 1e-3
    )


@pytest.mark.hardware
def test_tf32_is_used_only_when_asked_for(gpu):
    left, right = np.random.default_rng(0).standard_normal((2, 512, 512))
    errors = []
    for device in gpu, select_device("gpu-tf32"):
        out = device.empty(512, 512)
        device.product(device.array(left), device.array(right), out)
        errors.append(np.linalg.norm(out.get() - left @ right) / np.linalg.norm(left @ right))
    assert errors[0] < 2e-6
    assert 2e-5 < errors[1] < 2e-3 or int(gpu.place.compute_capability) < 80


def test_a_long_sparse_matrix_is_added_up_in_slices(gpu, monkeypatch):
    monkeypatch.setattr("smartcart.backend.gpu.device._MOST_SORTED_ROWS", 64)
    rows, delta = scipy.sparse.random_array((150, 9), density=0.3, rng=0), many_rows(150)[0]
    out = gpu.empty(9, 12)
    gpu.transposed_product(gpu.sparse(rows), gpu.array(delta), out)
    np.testing.assert_allclose(out.get(), rows.T @ delta, atol=1e-5)


def test_bfloat16_rounds_the_operands_and_not_the_sums(gpu):
    def rounded(values):
        fraction, exponent = np.frexp(values)
        return np.ldexp(np.rint(fraction * 256) / 256, exponent).astype(np.float64)

    device, draw = select_device("gpu-bf16"), np.random.default_rng(0).standard_normal
    left, right, delta = (draw(shape, np.float32) for shape in ((35, 300), (300, 203), (35, 203)))
    left[3, 4] = np.nan
    X, W, D = map(device.array, (left, right, delta))
    for multiply, operands, expected in (
        (device.product, (X, W), rounded(left) @ rounded(right)),
        (device.product, (D, W.T), rounded(delta) @ rounded(right).T),
        (device.transposed_product, (X, D), rounded(left).T @ rounded(delta)),
    ):
        out = device.empty(*expected.shape)
        multiply(*operands, out)
        np.testing.assert_allclose(out.get(), expected, atol=1e-4)


def test_bfloat16_learns_as_float32_does(gpu):
    X, y = many_rows(320)
    model = clone(MODEL).set_params(hidden_layer_sizes=(200, 190), batch_size=32, max_iter=2)
    expected = clone(model).fit(X, y).loss_curve_
    model.set_params(backend="gpu-bf16").fit(X, y)
    assert model.coefs_[1].dtype == np.float32
    np.testing.assert_allclose(model.loss_curve_, expected, 5e-3)


def test_a_device_keeps_to_its_gpu_in_any_thread(gpu, cupy, problem):
    if cupy.cuda.runtime.getDeviceCount() < 2:
        pytest.skip("it needs two GPUs")
    (X, y), out = problem, []
    with cupy.cuda.Device(1):
        second = select_device("gpu")

    def work():
        scores, rows = second.empty(230, 230), second.sparse(scipy.sparse.csr_array(X))
        second.product(rows, second.array(X.T), scores)
        divide(scores.reshape(-1), 2.0)
        out.extend([scores, second.take(second.integers(y), second.integers([3, 1]))])

    with ThreadPoolExecutor(1) as pool:
        pool.submit(work).result()
    assert [array.device.id for array in out] == [1, 1]
    np.testing.assert_allclose(second.to_host(out[0]), X @ X.T / 2, atol=1e-4)


@pytest.mark.hardware
def test_threads_and_streams_give_the_same_run(gpu, cupy):
    X, y = many_rows()
    model = clone(MODEL).set_params(backend="gpu", hidden_layer_sizes=(256, 256))

    def curve(number):
        with cupy.cuda.Stream(non_blocking=True) if number % 2 else cupy.cuda.get_current_stream():
            return clone(model).fit(X, y).loss_curve_

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(curve, range(8))) == [curve(0)] * 8


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
def test_a_gap_in_inputs_from_the_host_is_refused(gpu, problem, form):
    problem[0][5, 2] = np.nan
    with pytest.raises(ValueError, match="Input X contains NaN"):
        LogisticRegression(backend="gpu").fit(form(problem[0]), problem[1])


def test_a_sparse_matrix_with_an_index_out_of_range_is_refused(gpu, problem):
    X = importlib.import_module("cupyx.scipy.sparse").csr_matrix(
        scipy.sparse.csr_matrix(problem[0])
    )
    X.indices[3] = 8
    with pytest.raises(ValueError, match="out of range"):
        LogisticRegression().fit(X, problem[1])
