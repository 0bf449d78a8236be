"""One seed gives one run, whichever library holds the arrays."""

import pickle

import numpy as np
import pytest
import scipy.sparse
from sklearn.base import clone
from smartcart.backend import to_host
from smartcart.nets import LogisticRegression, MLPClassifier, Perceptron

MLP = {"hidden_layer_sizes": (6, 5), "max_iter": 4, "batch_size": 64, "random_state": 0}
ESTIMATORS = [
    MLPClassifier(**MLP),
    MLPClassifier(**MLP, solver="sgd", activation="logistic", loss="squared_error"),
    MLPClassifier(**MLP, solver="lbfgs", activation="tanh"),
    MLPClassifier(**MLP, dropout=0.3, weight_decay=0.1, early_stopping=True),
    MLPClassifier(**MLP, batch_norm=True, fit_intercept=False),
    LogisticRegression(max_iter=5),
    LogisticRegression(max_iter=5, solver="adam", random_state=0),
    Perceptron(max_iter=2, average=True),
    Perceptron(max_iter=2, batch_size=32),
]

pytestmark = pytest.mark.filterwarnings("ignore::smartcart.nets.CollapseWarning")


def weights_of(model):
    return np.concatenate([np.ravel(w) for w in getattr(model, "coefs_", None) or [model.coef_]])


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 2e-4), ("float64", 1e-9)])
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=str)
def test_weights_match_numpy(xp, problem, estimator, precision, tolerance):
    X, y = problem[0].astype(precision), problem[1]
    expected = clone(estimator).fit(X, y)
    actual = clone(estimator).fit(xp.asarray(X), xp.asarray(y))
    assert weights_of(actual).dtype == precision
    np.testing.assert_allclose(weights_of(actual), weights_of(expected), atol=tolerance)
    np.testing.assert_array_equal(to_host(actual.predict(xp.asarray(X))), expected.predict(X))


def test_results_stay_where_the_input_is(xp, problem):
    X, y = map(xp.asarray, problem)
    model = MLPClassifier(**MLP).fit(X, y)
    for result in model.predict(X), model.predict_proba(X), model.predict_log_proba(X):
        assert (type(result), result.device) == (type(X), X.device)


def test_a_model_trained_anywhere_predicts_on_numpy(xp, problem):
    model = MLPClassifier(**MLP).fit(*map(xp.asarray, problem))
    expected = to_host(model.predict_proba(xp.asarray(problem[0])))
    pickled = pickle.dumps(model)
    assert b"cupy" not in pickled
    np.testing.assert_allclose(pickle.loads(pickled).predict_proba(problem[0]), expected)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=str)
@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
def test_rows_that_stay_on_the_host_give_the_same_model(xp, problem, monkeypatch, estimator, form):
    X, y = problem
    expected, device = clone(estimator).fit(form(X), y), xp.device()
    monkeypatch.setattr(device, "has_room_for", lambda size: False)
    monkeypatch.setattr("smartcart.nets.estimator.select_device", lambda *_: device)
    actual = clone(estimator).fit(form(X), y)
    np.testing.assert_allclose(weights_of(actual), weights_of(expected), atol=1e-9)
    np.testing.assert_array_equal(
        actual.predict(form(np.tile(X, (5, 1)))), np.tile(expected.predict(X), 5)
    )


def test_running_out_of_memory_gives_a_remedy(problem):
    with pytest.raises(MemoryError, match="Lower batch_size"):
        MLPClassifier((2**50,)).fit(*problem)
