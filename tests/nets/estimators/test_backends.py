"""One seed gives one run, whichever library holds the arrays."""

import pickle
from contextlib import closing

import numpy as np
import pytest
import scipy.sparse
from sklearn.base import clone
from smartcart.backend import to_host
from smartcart.nets import LogisticRegression, MLPClassifier, Perceptron
from smartcart.nets.estimators.shuffles import shuffles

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
def test_weights_match_numpy(other_xp, problem, estimator, precision, tolerance):
    X, y = problem[0].astype(precision), problem[1]
    expected = clone(estimator).fit(X, y)
    actual = clone(estimator).fit(other_xp.asarray(X), other_xp.asarray(y))
    assert weights_of(actual).dtype == precision
    np.testing.assert_allclose(weights_of(actual), weights_of(expected), atol=tolerance)
    np.testing.assert_array_equal(to_host(actual.predict(other_xp.asarray(X))), expected.predict(X))


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
@pytest.mark.parametrize(
    "options",
    [
        {"dropout": 0.3, "decay": "cosine", "warmup_steps": 5, "weight_decay": 0.1, "alpha": 0.1},
        {"batch_norm": True, "solver": "sgd", "learning_rate": "invscaling"},
        {"class_weight": "balanced", "early_stopping": True, "label_smoothing": np.float32(0.25)},
        {"hidden_layer_sizes": (200, 190), "loss": "squared_error"},
        {"hidden_layer_sizes": (4,) * 25, "activation": "tanh"},
    ],
    ids=lambda options: "-".join(options),
)
def test_a_longer_run_has_the_same_curve(other_xp, problem, monkeypatch, options, form):
    """Enough steps that a GPU replays them, the short last batch too."""
    (X, y), weights = problem, np.arange(230) % 7
    estimator = MLPClassifier(**MLP | {"max_iter": 10} | options)
    expected = clone(estimator).fit(form(X), y, weights)
    monkeypatch.setattr(
        "smartcart.nets.estimators.base.select_device", lambda *_: other_xp.device()
    )
    actual = clone(estimator).fit(form(X), other_xp.asarray(y), other_xp.asarray(weights))
    np.testing.assert_allclose(actual.loss_curve_, expected.loss_curve_, atol=1e-8)
    np.testing.assert_allclose(actual.predict_proba(X), expected.predict_proba(X), atol=1e-7)


@pytest.mark.parametrize("part_bytes", [2**27, 2000])
@pytest.mark.parametrize("is_on_host", [False, True])
def test_several_labels_a_row_give_the_same_curve(
    other_xp, problem, monkeypatch, is_on_host, part_bytes
):
    X, y = problem[0], problem[0][:, :3] > 0
    model = MLPClassifier(**MLP | {"batch_size": 16, "early_stopping": True})
    expected = clone(model).fit(X, y)
    monkeypatch.setattr("smartcart.nets.batches.PART_BYTES", part_bytes)
    device = other_xp.device()
    monkeypatch.setattr(device, "has_room_for", lambda size: size <= part_bytes)
    monkeypatch.setattr("smartcart.nets.estimators.base.select_device", lambda *_: device)
    model.fit(other_xp.asarray(X), y if is_on_host else other_xp.asarray(y))
    np.testing.assert_allclose(model.loss_curve_, expected.loss_curve_)
    assert model.validation_scores_ == expected.validation_scores_


def test_labels_too_many_to_keep_dense_give_the_same_curve(problem, monkeypatch):
    X, y, model = problem[0], problem[0][:, :3] > 0, MLPClassifier(**MLP | {"batch_size": 16})
    expected = clone(model).fit(X, y).loss_curve_
    monkeypatch.setattr("smartcart.nets.batches.PART_BYTES", 2000)
    np.testing.assert_allclose(model.fit(X, scipy.sparse.csr_array(y)).loss_curve_, expected)


@pytest.mark.parametrize("bad", [2, -1, 0.5, np.nan])
def test_several_labels_a_row_must_be_0_or_1(xp, problem, bad):
    y = (problem[0][:, :3] > 0).astype(type(bad))
    y[7, 1] = bad
    with pytest.raises(ValueError, match="only 0 and 1"):
        MLPClassifier(**MLP).fit(xp.asarray(problem[0]), xp.asarray(y))


@pytest.mark.parametrize("is_multilabel", [False, True])
def test_labels_and_weights_stay_on_the_device(other_xp, problem, monkeypatch, is_multilabel):
    X, weights = np.tile(problem[0], (5, 1)), np.arange(1150) % 3 + 0.5
    y = X[:, :3] > 0 if is_multilabel else np.tile(problem[1], 5)
    balance = None if is_multilabel else "balanced"
    model = MLPClassifier(**MLP, early_stopping=True, class_weight=balance, validation_fraction=0.3)
    expected = clone(model).fit(X, y, weights).score(X, y, weights)
    kind, fetched = type(other_xp.device()), []
    fetch = kind.to_host

    def watched(device, array):
        if not isinstance(array, np.ndarray):
            fetched.append(np.prod(array.shape))
        return fetch(device, array)

    monkeypatch.setattr(kind, "to_host", watched)
    placed = list(map(other_xp.asarray, (X, y, weights)))
    assert model.fit(*placed).score(*placed) == pytest.approx(expected)
    assert 0 < max(fetched) < 200  # the model's own weights


@pytest.mark.parametrize("dtype", [np.int64, np.int8, np.float64])
def test_the_score_is_the_share_of_right_answers(xp, problem, dtype):
    (X, y), model = problem, LogisticRegression().fit(*problem)
    y = np.where(np.arange(230) < 20, 9, y).astype(dtype)  # a class that it does not know
    expected = np.mean(model.predict(X) == y)
    assert model.score(xp.asarray(X), xp.asarray(y)) == pytest.approx(expected)
    with pytest.raises(ValueError, match="inconsistent numbers"):
        model.score(xp.asarray(X), xp.asarray(y[:1]))


def test_a_batch_that_weighs_nothing_is_skipped(xp, problem):
    (X, y), kept = problem, np.arange(230) // 16 != 2
    model = MLPClassifier(**MLP | {"batch_size": 16, "shuffle": False})
    expected = weights_of(clone(model).fit(X[kept], y[kept]))
    np.testing.assert_allclose(weights_of(model.fit(xp.asarray(X), y, kept)), expected, atol=1e-9)


@pytest.mark.parametrize("names", [[False, True], [-7, 300], [2.0, 5.0]], ids=str)
def test_labels_on_the_device_keep_their_type(xp, problem, names):
    X, y = problem[0], np.array(names)[problem[1] % 2]
    model = LogisticRegression().fit(xp.asarray(X), xp.asarray(y))
    assert model.classes_.dtype == y.dtype
    expected = LogisticRegression().fit(X, y).predict(X)
    np.testing.assert_array_equal(to_host(model.predict(xp.asarray(X))), expected)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_gap_in_the_inputs_is_refused(xp, problem, bad):
    problem[0][17, 3] = bad
    with pytest.raises(ValueError, match="Input X contains"):
        MLPClassifier(**MLP).fit(*map(xp.asarray, problem))


@pytest.mark.parametrize("generator", [np.random.MT19937, np.random.PCG64])
@pytest.mark.parametrize("runs_apart", [False, True])
@pytest.mark.parametrize(("rows", "used"), [(50, 3), (3000, 17), (70_000, 4)])
def test_the_orders_are_numpys_however_they_are_drawn(
    xp, monkeypatch, generator, runs_apart, rows, used
):
    ours, numpys = (np.random.RandomState(generator(0)) for _ in range(2))
    device, expected = xp.device(), np.arange(rows)[::-1]
    monkeypatch.setattr(device, "runs_apart", runs_apart)
    with closing(shuffles(expected, ours, 40, device)) as orders:
        for _ in range(used):
            expected = expected[numpys.permutation(rows)]
            np.testing.assert_array_equal(device.to_host(next(orders)), expected)
    assert ours.random() == numpys.random()


@pytest.mark.parametrize("runs_apart", [False, True])
def test_fits_that_share_a_generator_never_repeat_an_order(xp, monkeypatch, runs_apart):
    random, device, rows = np.random.RandomState(0), xp.device(), np.arange(3000)
    monkeypatch.setattr(device, "runs_apart", runs_apart)
    fits = [shuffles(rows, random, 40, device) for _ in range(3)]
    orders = {tuple(device.to_host(next(fit))) for fit in fits}
    for fit in fits:
        orders.add(tuple(random.permutation(rows)))
        fit.close()
    assert len(orders | {tuple(random.permutation(rows))}) == 7


def test_a_generator_is_always_where_numpy_would_have_left_it(xp, monkeypatch):
    """A callback may draw from it between epochs."""
    ours, numpys, device = np.random.RandomState(0), np.random.RandomState(0), xp.device()
    monkeypatch.setattr(device, "runs_apart", True)
    expected = np.arange(3000)
    for epoch, order in enumerate(shuffles(expected, ours, 20, device)):
        expected = expected[numpys.permutation(3000)]
        np.testing.assert_array_equal(device.to_host(order), expected)
        np.testing.assert_equal(ours.get_state(), numpys.get_state())
        if epoch == 12:
            assert ours.random() == numpys.random()
    assert epoch == 19


def test_results_stay_where_the_input_is(other_xp, problem):
    X, y = map(other_xp.asarray, problem)
    model = MLPClassifier(**MLP).fit(X, y)
    for result in model.predict(X), model.predict_proba(X), model.predict_log_proba(X):
        assert (type(result), result.device) == (type(X), X.device)


def test_a_model_trained_anywhere_predicts_on_numpy(other_xp, problem):
    model = MLPClassifier(**MLP).fit(*map(other_xp.asarray, problem))
    expected = to_host(model.predict_proba(other_xp.asarray(problem[0])))
    pickled = pickle.dumps(model)
    assert b"cupy" not in pickled
    np.testing.assert_allclose(pickle.loads(pickled).predict_proba(problem[0]), expected)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=str)
@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
def test_rows_that_stay_on_the_host_give_the_same_model(
    other_xp, problem, monkeypatch, estimator, form
):
    X, y = problem
    expected, device = clone(estimator).fit(form(X), y), other_xp.device()
    monkeypatch.setattr("smartcart.nets.batches.PART_BYTES", 5000)
    monkeypatch.setattr(device, "has_room_for", lambda size: False)
    monkeypatch.setattr("smartcart.nets.estimators.base.select_device", lambda *_: device)
    assert not device.holds(device.rows(X))
    actual = clone(estimator).fit(form(X), y)
    np.testing.assert_allclose(weights_of(actual), weights_of(expected), atol=1e-9)
    np.testing.assert_array_equal(
        actual.predict(form(np.tile(X, (5, 1)))), np.tile(expected.predict(X), 5)
    )


def test_running_out_of_memory_gives_a_remedy(problem):
    with pytest.raises(MemoryError, match="Lower batch_size"):
        MLPClassifier((2**50,)).fit(*problem)
