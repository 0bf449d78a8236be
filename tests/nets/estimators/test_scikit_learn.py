"""The estimators against scikit-learn's own, and inside its tools."""

import inspect

import numpy as np
import pytest
import scipy.sparse
import sklearn.linear_model
import sklearn.neural_network
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from smartcart.nets import LogisticRegression, MLPClassifier, Perceptron

pytestmark = pytest.mark.filterwarnings("ignore::smartcart.nets.CollapseWarning")


def expected_failures(estimator):
    if not isinstance(estimator, Perceptron):
        return {}
    reason = "The rule learns one row at a time, so a double step differs from two steps."
    return {f"check_sample_weight_equivalence_on_{k}_data": reason for k in ("dense", "sparse")}


@parametrize_with_checks(
    [MLPClassifier(max_iter=100), LogisticRegression(), Perceptron()],
    expected_failed_checks=expected_failures,
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_every_argument_has_the_same_default_and_position():
    for method in "__init__", "fit", "partial_fit":
        theirs = inspect.signature(getattr(sklearn.neural_network.MLPClassifier, method)).parameters
        ours = inspect.signature(getattr(MLPClassifier, method)).parameters
        described = [[(p.name, p.default, p.kind) for p in ps.values()] for ps in (ours, theirs)]
        assert described[0][: len(theirs)] == described[1]


def assert_same_run(settings, X, y, **fit_options):
    settings = {"hidden_layer_sizes": (9, 7), "max_iter": 25, "random_state": 3} | settings
    ours = MLPClassifier(**settings).fit(X, y, **fit_options)
    theirs = sklearn.neural_network.MLPClassifier(**settings).fit(X, y, **fit_options)
    for name, expected in vars(theirs).items():
        if name in ("coefs_", "intercepts_"):
            for got, wanted in zip(getattr(ours, name), expected, strict=True):
                np.testing.assert_allclose(got, wanted, atol=1e-6, rtol=0)
        elif name.endswith("_") and not name.startswith("_"):
            assert getattr(ours, name) == pytest.approx(expected, abs=1e-6), name
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-6)
    np.testing.assert_array_equal(ours.predict(X), theirs.predict(X))


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"activation": "tanh", "alpha": 0.5, "batch_size": 17, "beta_1": 0.5, "epsilon": 1e-3},
        {"activation": "logistic", "shuffle": False, "hidden_layer_sizes": 5},
        {"activation": "identity", "hidden_layer_sizes": ()},
        {"tol": 0.05, "n_iter_no_change": 3},
        {"solver": "sgd"},
        {"solver": "sgd", "nesterovs_momentum": False, "learning_rate": "invscaling"},
        {"solver": "sgd", "learning_rate": "adaptive", "tol": 1.0, "n_iter_no_change": 2},
        {"solver": "lbfgs", "activation": "tanh"},
    ],
    ids=str,
)
def test_a_seed_gives_the_same_run(problem, settings, classes):
    assert_same_run(settings, problem[0], problem[1] % classes)


@pytest.mark.parametrize("solver", ["adam", "lbfgs"])
def test_the_same_run_with_weights_sparse_rows_or_several_labels(problem, solver):
    X, y = problem
    assert_same_run({"solver": solver}, X, y, sample_weight=np.abs(X[:, 0]))
    assert_same_run({"solver": solver}, scipy.sparse.csc_matrix(X * (X > 0)), y)
    assert_same_run({"solver": solver}, X, (X[:, :3] > 0).astype(int))


def test_the_same_run_when_unscaled_inputs_saturate_the_outputs(problem):
    assert_same_run({}, problem[0] * 500, problem[1])


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "shared", [{}, {"C": 0.02, "class_weight": {0: 3}}, {"fit_intercept": False}]
)
@pytest.mark.parametrize("solver", ["lbfgs", "sgd", "adam"])
def test_converged_logistic_regression_agrees(problem, solver, shared, classes):
    X, y, shared = problem[0], problem[1] % classes, shared | {"tol": 1e-12, "max_iter": 3000}
    ours = LogisticRegression(solver=solver, random_state=0, **shared).fit(X, y)
    theirs = sklearn.linear_model.LogisticRegression(**shared).fit(X, y)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-4)
    assert ours.coef_.shape == theirs.coef_.shape


@pytest.mark.parametrize("precision", ["float32", "float64"])
@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
@pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")
def test_logistic_regression_converges_by_default_on_unscaled_inputs(problem, form, precision):
    X, y = problem[0] * np.geomspace(0.01, 100, 8), problem[1]
    exact = sklearn.linear_model.LogisticRegression(solver="newton-cholesky", tol=1e-12).fit(X, y)
    ours = LogisticRegression().fit(form(X.astype(precision)), y)
    tolerance = 1e-4 if precision == "float64" else 1e-3
    np.testing.assert_allclose(ours.predict_proba(X), exact.predict_proba(X), atol=tolerance)


@pytest.mark.parametrize(
    ("estimator", "grid"),
    [
        (MLPClassifier((16,), max_iter=60, learning_rate_init=0.01), {"alpha": [1e-4, 1e-2]}),
        (LogisticRegression(), {"C": [0.1, 1]}),
        (Perceptron(average=True), {"eta0": [0.1, 1]}),
    ],
)
def test_in_a_parallel_grid_search_over_a_pipeline(problem, estimator, grid):
    pipeline = make_pipeline(StandardScaler(), estimator)
    grid = {f"{pipeline.steps[-1][0]}__{name}": values for name, values in grid.items()}
    assert GridSearchCV(pipeline, grid, n_jobs=2, cv=2).fit(*problem).best_score_ > 0.55


@pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")
def test_logistic_regression_converges_by_default_on_correlated_inputs():
    X, y = load_breast_cancer(return_X_y=True)
    exact = sklearn.linear_model.LogisticRegression(solver="newton-cholesky", tol=1e-12).fit(X, y)
    np.testing.assert_allclose(
        LogisticRegression().fit(X, y).predict_proba(X), exact.predict_proba(X), atol=1e-4
    )
