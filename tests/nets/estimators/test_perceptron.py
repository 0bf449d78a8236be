import numpy as np
import pytest
import scipy.sparse
from smartcart.nets import Perceptron


def by_the_book(X, positive, rate, epochs):
    """One class against the rest: the weights after each row, with the bias last."""
    weights, history = np.zeros(X.shape[1] + 1), []
    for _ in range(epochs):
        for row, target in zip(np.c_[X, np.ones(len(X))], np.where(positive, 1, -1), strict=True):
            prediction = 1 if row @ weights >= 0 else -1
            weights = weights + rate * (target - prediction) * row
            history.append(weights)
    return np.array(history)


@pytest.mark.parametrize("classes", [2, 3, 9])
@pytest.mark.parametrize("average", [False, True])
@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
def test_it_follows_the_classical_rule(problem, form, average, classes):
    X, y = problem[0], np.arange(230) % classes
    model = Perceptron(eta0=0.1, max_iter=3, shuffle=False, average=average).fit(form(X), y)
    runs = np.array(
        [by_the_book(X, y == c, 0.1, 3) for c in (range(classes) if classes > 2 else [1])]
    )
    expected = runs.mean(axis=1) if average else runs[:, -1]
    np.testing.assert_allclose(np.c_[model.coef_, model.intercept_], expected, atol=1e-10)
    changed = np.diff(runs, axis=1, prepend=0).any(axis=(0, 2))
    assert model.mistakes_ == changed.reshape(3, -1).sum(axis=1).tolist()


def test_it_stops_after_a_pass_without_a_mistake(problem):
    X = problem[0][np.abs(problem[0][:, 0]) > 0.5]
    model = Perceptron(max_iter=1000).fit(X, X[:, 0] > 0)
    assert model.mistakes_.index(0) + 1 == len(model.mistakes_) == model.n_iter_
    assert model.score(X, X[:, 0] > 0) == 1


def test_a_score_of_zero_is_the_positive_class():
    model = Perceptron(shuffle=False).fit([[-1.0], [1.0]], ["no", "yes"])
    assert model.decision_function([[1.0]]) == 0
    assert model.predict([[1.0]]) == "yes"


def test_a_batch_adds_its_corrections_together(problem):
    X, y = problem[0], problem[1] % 2
    model = Perceptron(max_iter=1, batch_size=len(X)).fit(X, y)
    np.testing.assert_allclose(model.coef_[0], -2 * X[y == 0].sum(axis=0))
