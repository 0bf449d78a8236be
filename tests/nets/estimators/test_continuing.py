"""Training that is paused, by any route, ends where unbroken training does."""

import pickle

import numpy as np
import pytest
from sklearn.exceptions import NotFittedError
from smartcart.nets import MLPClassifier, Perceptron

BASE = {"hidden_layer_sizes": (8,), "batch_size": 50, "random_state": 0, "learning_rate_init": 0.02}
VARIANTS = [
    {},
    {"solver": "sgd", "learning_rate": "invscaling"},
    {"solver": "sgd", "learning_rate": "adaptive", "tol": 1.0, "n_iter_no_change": 2},
    {"dropout": 0.3, "batch_norm": True, "warmup_steps": 7, "decay": "cosine", "decay_steps": 40},
]


def assert_same(actual, expected):
    assert actual.loss_curve_ == expected.loss_curve_
    for name in "coefs_", "intercepts_", "batch_norms_":
        for got, wanted in zip(getattr(actual, name), getattr(expected, name), strict=True):
            np.testing.assert_array_equal(got, wanted)


@pytest.mark.parametrize("variant", [*VARIANTS, {"early_stopping": True}], ids=str)
def test_warm_start_after_pickling_and_set_params(problem, variant):
    paused = MLPClassifier(**BASE, **variant, max_iter=6).fit(*problem)
    resumed = pickle.loads(pickle.dumps(paused)).set_params(warm_start=True, max_iter=4)
    assert_same(resumed.fit(*problem), MLPClassifier(**BASE, **variant, max_iter=10).fit(*problem))


@pytest.mark.parametrize("variant", VARIANTS, ids=str)
def test_partial_fit(problem, variant):
    model = MLPClassifier(**BASE, **variant)
    for _ in range(10):
        model.partial_fit(*problem, classes=[0, 1, 2])
    assert_same(model, MLPClassifier(**BASE, **variant, max_iter=10).fit(*problem))


def test_after_early_stopping_has_stopped(problem):
    model = MLPClassifier(**BASE, early_stopping=True, n_iter_no_change=2).fit(*problem)
    total = model.n_iter_ + 15
    assert total < 100
    model.set_params(warm_start=True, n_iter_no_change=np.inf, max_iter=15).fit(*problem)
    unbroken = MLPClassifier(**BASE, early_stopping=True, n_iter_no_change=np.inf, max_iter=total)
    assert_same(model, unbroken.fit(*problem))
    assert len(model.partial_fit(*problem).loss_curve_) == total + 1


def test_new_rows_are_not_judged_by_the_old_best_score(problem):
    X, y = problem
    model = MLPClassifier(**BASE, early_stopping=True, warm_start=True).fit(X, y)
    assert model.fit(X, (y + 1) % 3).score(X, (y + 1) % 3) > 0.6


def test_a_changed_rate_takes_effect(problem):
    model = MLPClassifier(**BASE, max_iter=2).fit(*problem)
    before = model.coefs_[0].copy()
    model.set_params(learning_rate_init=1e-12).partial_fit(*problem)
    np.testing.assert_allclose(model.coefs_[0], before, atol=1e-9)


def test_weights_set_by_hand_are_used(problem):
    model = MLPClassifier(**BASE, early_stopping=True, max_iter=3).fit(*problem)
    model.coefs_[1] = np.zeros((8, 3))
    assert len(set(model.predict(problem[0]))) == 1
    model.set_params(learning_rate_init=1e-12).partial_fit(*problem)
    np.testing.assert_allclose(model.coefs_[1], 0, atol=1e-9)


@pytest.mark.filterwarnings("ignore::smartcart.nets.CollapseWarning")
def test_a_later_batch_may_lack_classes_but_not_add_them(problem):
    X, y = problem
    model = MLPClassifier(**BASE, max_iter=2, warm_start=True).fit(X, y)
    model.fit(X[y > 0], y[y > 0]).partial_fit(X[y == 1], y[y == 1])
    assert model.predict_proba(X).shape == (len(X), 3)
    with pytest.raises(ValueError, match=r"does not know: \[3\]"):
        model.partial_fit(X, y + 1)


def test_a_changed_architecture_is_refused(problem):
    model = MLPClassifier(**BASE, max_iter=2, warm_start=True).fit(*problem)
    with pytest.raises(ValueError, match="cannot continue"):
        model.set_params(hidden_layer_sizes=(9,)).fit(*problem)


def interrupt(epoch):
    if epoch.number % 3 == 0:
        raise KeyboardInterrupt


def test_ctrl_c_is_raised_and_leaves_no_half_trained_model(problem):
    model = MLPClassifier(**BASE, max_iter=4, warm_start=True)
    with pytest.raises(KeyboardInterrupt):
        model.fit(*problem, callback=interrupt)
    with pytest.raises(NotFittedError):
        model.predict(problem[0])
    model.fit(*problem)
    with pytest.raises(KeyboardInterrupt):
        model.fit(*problem, callback=interrupt)
    assert_same(model.fit(*problem), MLPClassifier(**BASE, max_iter=8).fit(*problem))


@pytest.mark.parametrize("average", [False, True])
def test_the_perceptron(problem, average):
    model = Perceptron(average=average, max_iter=2, warm_start=True).fit(*problem).fit(*problem)
    unbroken = Perceptron(average=average, max_iter=5).fit(*problem)
    np.testing.assert_array_equal(model.partial_fit(*problem).coef_, unbroken.coef_)
    assert model.mistakes_ == unbroken.mistakes_


def test_hand_set_weights_are_not_judged_by_the_old_best_score(problem):
    model = MLPClassifier(**BASE, early_stopping=True, warm_start=True).fit(*problem)
    model.coefs_ = [-coef for coef in model.coefs_]
    model.set_params(learning_rate_init=0.002, n_iter_no_change=np.inf, max_iter=60)
    before = model.score(*problem)
    assert model.fit(*problem).score(*problem) > before + 0.1


def test_the_loss_on_a_few_rows_does_not_cut_a_later_fit_short(problem):
    X, y = problem
    model = MLPClassifier(**BASE, warm_start=True, max_iter=40)
    for _ in range(200):
        model.partial_fit(X[:10], y[:10], classes=[0, 1, 2])
    assert model.fit(X, y).n_iter_ == 40


def test_weights_of_the_wrong_shape_are_refused(problem):
    model = MLPClassifier(**BASE, max_iter=2).fit(*problem)
    model.intercepts_[0] = np.zeros(3)
    with pytest.raises(ValueError, match="does not fit"):
        model.predict(problem[0])
