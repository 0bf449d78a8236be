import numpy as np
import pytest
import scipy.sparse
from smartcart.backend import SparseRows
from smartcart.nets.activations import ACTIVATIONS
from smartcart.nets.batches import Examples
from smartcart.nets.dense import Dense
from smartcart.nets.dropout import Dropout
from smartcart.nets.embedding import Embedding, MixedRows
from smartcart.nets.losses import SigmoidCrossEntropy, SoftmaxCrossEntropy, SquaredError
from smartcart.nets.network import Network
from smartcart.nets.objective import Objective
from smartcart.nets.weights import Weights

random = np.random.default_rng(0)
X, LABELS, WEIGHTS = random.normal(size=(6, 3)), np.array([0, 1, 2, 1, 0, 2]), random.random(6)
SPARSE = SparseRows.from_scipy(scipy.sparse.csr_array(X * (X > -0.5)), np.float64)


def finite_differences(objective, batch, values):
    """Central differences of the objective with respect to each entry of ``values``."""
    slopes = np.zeros(values.shape)
    for index in np.ndindex(values.shape):
        original, losses = float(values[index]), []
        for nudge in (1e-6, -1e-6):
            values[index] = original + nudge
            losses.append(objective.over_all([batch]))
        values[index] = original
        slopes[index] = (losses[0] - losses[1]) / 2e-6
    return slopes


def assert_gradient(device, network, loss, inputs=X, targets=LABELS):
    objective = Objective(network, loss, device, penalty=0.3, smoothing=0.1)
    (batch,) = Examples(device, inputs, targets, WEIGHTS).batches(6)
    expected = finite_differences(objective, batch, objective.flat.values)
    objective.over_all([batch])
    np.testing.assert_allclose(device.to_host(objective.flat.gradients), expected, atol=1e-7)
    return objective, batch


def network_of(device, activation="tanh", outputs=3, bias=True, norm=False, dropout=0.0):
    seeded = np.random.RandomState(1)
    weights = Weights.draw(
        [3, 4, 3, outputs], "glorot_uniform", seeded, activation, bias, norm, "f8"
    )
    return weights.network(device, activation, bias, dropout)


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_through_each_activation(xp, activation):
    assert_gradient(xp.device(), network_of(xp.device(), activation), SoftmaxCrossEntropy())


@pytest.mark.parametrize(
    "loss", [SigmoidCrossEntropy(), SquaredError("logistic"), SquaredError("identity")]
)
@pytest.mark.parametrize("outputs", [1, 3])
def test_of_each_loss(xp, loss, outputs):
    targets = LABELS % 2 if outputs == 1 else scipy.sparse.csr_array((X > 0).astype(np.int8))
    assert_gradient(xp.device(), network_of(xp.device(), outputs=outputs), loss, targets=targets)


@pytest.mark.parametrize("options", [{"bias": False}, {"norm": True}, {"dropout": 0.4}])
def test_through_each_optional_layer(xp, options):
    assert_gradient(xp.device(), network_of(xp.device(), **options), SoftmaxCrossEntropy())


def test_with_sparse_inputs(xp):
    assert_gradient(xp.device(), network_of(xp.device()), SoftmaxCrossEntropy(), SPARSE)


def test_of_an_embedding_table(xp):
    device, draw = xp.device(), np.random.default_rng(2).normal
    dense = Dense(device.array(draw(size=(3, 3))), device.zeros(3))
    embedding = Embedding(dense, device.array(draw(size=(3, 3))), Dropout(0.3, seed=0))
    network = Network(
        [embedding, ACTIVATIONS["tanh"], Dense(device.array(draw(size=(3, 3))), None)]
    )
    objective, batch = assert_gradient(device, network, SoftmaxCrossEntropy(), MixedRows(X, SPARSE))
    gradient = device.empty(3, 3)
    device.transposed_product(*embedding.gradient_factors, gradient)
    np.testing.assert_allclose(
        device.to_host(gradient), finite_differences(objective, batch, embedding.table), atol=1e-7
    )
