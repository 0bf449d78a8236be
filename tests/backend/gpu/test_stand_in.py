"""The stand-in notices the faults that GPU code is prone to. Each test plants one."""

import numpy as np
import pytest
from smartcart.backend.gpu import plan
from smartcart.nets import DivergenceError, MLPClassifier

pytestmark = [pytest.mark.gpu, pytest.mark.stand_in]


@pytest.fixture(autouse=True)
def fresh_kernels(gpu, monkeypatch):
    monkeypatch.setattr("smartcart.backend.gpu.launch._kernels", {})


def agrees_with_the_cpu():
    X = np.random.default_rng(0).standard_normal((640, 8))
    curves = []
    for backend in "cpu", "gpu":
        model = MLPClassifier(
            (6,), max_iter=3, batch_size=64, decay="cosine", random_state=0, backend=backend
        )
        try:
            curves.append(model.fit(X, X[:, :3].argmax(axis=1)).loss_curve_)
        except DivergenceError:  # memory that nothing has written is NaN
            return False
    return np.allclose(*curves, rtol=0, atol=1e-8)


def test_sound_code_agrees_with_the_cpu():
    assert agrees_with_the_cpu()


@pytest.mark.parametrize(
    ("sound", "faulty"),
    [
        ("out[part * width + j] = sum", "out[part * width + (j + 1) % width] = sum"),
        ("% LANES] = x;\n  __syncthreads();", "% LANES] = x;"),
    ],
    ids=["wrong index", "missing barrier"],
)
def test_a_fault_in_a_kernel(monkeypatch, sound, faulty):
    def source_of(outline):
        source = plan.source_of(outline)
        assert sound in source
        return source.replace(sound, faulty)

    monkeypatch.setattr("smartcart.backend.gpu.launch.source_of", source_of)
    assert not agrees_with_the_cpu()


def test_a_missing_dependency_between_tasks(monkeypatch):
    """The planner is not told what memory the weights' gradient needs, so it starts too soon."""
    touch = plan._touch

    def overlooked(task, array):
        found = touch(task, array)
        return found._replace(start=0, stop=0) if task.stage == "transposed_products" else found

    monkeypatch.setattr(plan, "_touch", overlooked)
    assert not agrees_with_the_cpu()


def test_a_rate_that_is_frozen_in_the_replayed_graph(monkeypatch):
    from smartcart.backend.gpu import graphs

    record = graphs._Recording

    def frozen(step, picks, numbers, *others):
        rate = float(numbers[0, -1])
        return record(lambda *dials: step(*dials[:-1], rate), picks, numbers, *others)

    monkeypatch.setattr(graphs, "_Recording", frozen)
    assert not agrees_with_the_cpu()
