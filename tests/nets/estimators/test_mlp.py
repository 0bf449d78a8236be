import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import log_loss
from smartcart.backend import select_device
from smartcart.nets import CollapseWarning, DivergenceError, MLPClassifier
from smartcart.nets.dropout import Dropout
from smartcart.nets.estimators.labels import validation_split
from smartcart.nets.layer import Workspace
from smartcart.nets.schedules import Schedule


def small(**settings):
    base = {"hidden_layer_sizes": (16,), "max_iter": 30, "learning_rate_init": 0.02}
    return MLPClassifier(**base | {"random_state": 0} | settings)


@pytest.mark.parametrize(
    "convert",
    [
        lambda y: y.astype(np.uint8),
        lambda y: y * 10.0,
        lambda y: y.astype(object),
        lambda y: y.astype(str),
        lambda y: y.astype("S1"),
        lambda y: pd.Series(y.astype(str), dtype="str"),
        lambda y: pd.Series(y, dtype="Int64"),
        lambda y: pd.Categorical(y.astype(str)),
        lambda y: y.astype("datetime64[D]"),
    ],
)
def test_any_label_type_gives_the_same_model(problem, convert):
    X, y = problem
    expected = small(early_stopping=True).fit(X, y).predict(X)
    actual = small(early_stopping=True).fit(X, convert(y)).predict(X)
    assert actual.tolist() == np.asarray(convert(expected)).tolist()


@pytest.mark.parametrize("index_type", [np.int32, np.int64])
def test_any_sparse_index_type_gives_the_dense_result(problem, index_type):
    X, y = problem[0].astype(np.float32), problem[1]
    sparse = scipy.sparse.csr_array(X)
    sparse.indices, sparse.indptr = (
        sparse.indices.astype(index_type),
        sparse.indptr.astype(index_type),
    )
    probabilities = small().fit(sparse, y).predict_proba(sparse)
    assert probabilities.dtype == np.float32
    np.testing.assert_allclose(probabilities, small().fit(X, y).predict_proba(X), atol=1e-4)


def test_many_rows_predict_as_few_do(problem):
    X, y = problem
    model = small().fit(X, y)
    many = model.predict_proba(np.tile(X, (10, 1)))
    np.testing.assert_allclose(many, np.tile(model.predict_proba(X), (10, 1)))


def test_overflow_is_named_as_divergence(problem):
    model = small(solver="sgd", activation="identity", learning_rate_init=1e4, batch_size=10)
    with pytest.raises(DivergenceError, match="Lower learning_rate_init"):
        model.fit(*problem)


@pytest.mark.filterwarnings("ignore::smartcart.nets.CollapseWarning")
def test_a_rising_loss_is_named_as_divergence(problem):
    with pytest.warns(ConvergenceWarning, match="diverged"):
        small(solver="sgd", learning_rate_init=100, max_iter=5, batch_size=230).fit(*problem)


def test_only_a_collapsed_network_warns(problem, recwarn):
    small().fit(*problem)
    assert CollapseWarning not in [warning.category for warning in recwarn]
    with pytest.warns(CollapseWarning):
        small(init="zeros").fit(*problem)


def test_the_validation_split_is_stratified_and_trains_on_one_row_classes():
    labels = np.r_[np.repeat([0, 1], [400, 100]), np.arange(2, 52)]
    training, held = validation_split(select_device("cpu"), labels, 53, 0.1, seed=0)
    assert np.bincount(labels[held], minlength=52).tolist() == [40, 10] + [0] * 50
    assert sorted([*training, *held]) == list(range(550))


def test_early_stopping_keeps_the_best_epoch_on_given_rows(problem):
    X, y = problem
    model = small(early_stopping=True).fit(X[:150], y[:150], X_val=X[150:], y_val=y[150:])
    best = np.argmax(model.validation_scores_)
    assert model.t_ == 150 * model.n_iter_
    assert model.score(X[150:], y[150:]) == model.best_validation_score_
    expected = log_loss(y[150:], model.predict_proba(X[150:]))
    assert model.validation_loss_curve_[best] == pytest.approx(expected)


def test_a_callback_sees_each_epoch_and_can_stop(problem):
    seen = []
    model = small().fit(*problem, callback=lambda epoch: seen.append(epoch) or epoch.number == 4)
    assert [(epoch.number, epoch.loss) for epoch in seen] == list(enumerate(model.loss_curve_, 1))
    assert model.n_iter_ == 4


def test_class_weights_are_row_weights(problem):
    X, y = problem
    expected = small().fit(X, y, sample_weight=np.where(y == 1, 5.0, 1.0))
    np.testing.assert_allclose(small(class_weight={1: 5}).fit(X, y).coefs_[0], expected.coefs_[0])


def test_label_smoothing_sets_the_best_probability():
    X, y = np.eye(4), np.arange(4)
    model = small(solver="lbfgs", alpha=0, label_smoothing=0.2, tol=1e-9, max_iter=200).fit(X, y)
    np.testing.assert_allclose(model.predict_proba(X), 0.8 * X + 0.05, atol=1e-3)


def test_weight_decay_shrinks_a_weight_that_has_no_gradient(problem):
    X, y = problem[0] * (np.arange(8) > 0), problem[1]
    plain, decayed = (small(alpha=0, weight_decay=decay, max_iter=5).fit(X, y) for decay in (0, 2))
    np.testing.assert_allclose(decayed.coefs_[0][0], plain.coefs_[0][0] * (1 - 0.02 * 2) ** 10)


@pytest.mark.parametrize("loss", ["squared_error", "squared_error_linear"])
@pytest.mark.parametrize("classes", [2, 3])
def test_squared_error_learns_and_gives_probabilities(problem, loss, classes):
    X, y = problem[0], problem[1] % classes
    model = small(loss=loss, max_iter=80).fit(X, y)
    probabilities = model.predict_proba(X)
    assert model.score(X, y) > 0.75
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert (probabilities[np.arange(len(X)), model.predict(X)] == probabilities.max(axis=1)).all()


def test_batch_norm_predicts_from_running_statistics(problem):
    X, y = problem
    model = small(batch_norm=True, max_iter=100, learning_rate_init=1e-9, n_iter_no_change=np.inf)
    model.set_params(batch_size=len(X)).fit(X, y)
    hidden = X @ model.coefs_[0] + model.intercepts_[0]
    expected = [hidden.mean(axis=0), hidden.var(axis=0, ddof=1)]
    np.testing.assert_allclose(model.batch_norms_[0][2:], expected, atol=1e-3)
    np.testing.assert_allclose(model.predict_proba(X[:1]), model.predict_proba(X)[:1])


def test_dropout_masks_have_the_right_rate_and_are_independent(xp):
    device = xp.device()
    space, masks = Workspace(device, training=True), []
    for space.step in range(2):
        masks.append(
            device.to_host(Dropout(0.3, 1).forward(device.zeros(300, 200) + 1, space)).copy()
        )
    assert np.unique(masks) == pytest.approx([0, 1 / 0.7])
    assert np.mean(masks) == pytest.approx(1, abs=0.01)
    first = masks[0]
    for left, right in (first, masks[1]), (first[1:], first[:-1]), (first[:, 1:], first[:, :-1]):
        assert abs(np.corrcoef(left.ravel(), right.ravel())[0, 1]) < 0.02


def test_schedules():
    assert Schedule(2, "linear", 6).pace(np.arange(8)).tolist() == [
        0.5,
        1,
        1,
        0.75,
        0.5,
        0.25,
        0,
        0,
    ]
    assert Schedule(0, "cosine", 6, floor=0.2).pace(2) == pytest.approx(0.2 + 0.8 * 0.75)


def test_options_that_lbfgs_cannot_honour_are_refused(problem):
    with pytest.raises(ValueError, match="dropout cannot be used with lbfgs"):
        small(solver="lbfgs", dropout=0.1).fit(*problem)
