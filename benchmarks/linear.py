"""Perceptron and LogisticRegression against scikit-learn's, at equal epochs or equal loss."""

from itertools import product

import numpy as np
import scipy.sparse
import sklearn.linear_model
from sklearn.metrics import log_loss
from smartcart.nets import LogisticRegression, Perceptron

from .measure import Run, check, geometric_mean, header, row, settle, timed

ROWS = 30_000


def problem(is_sparse, classes):
    random = np.random.default_rng(0)
    if is_sparse:  # 40 words from 20,000, some far commoner than others; sums of them are exact
        words = (20_000 * random.random(ROWS * 40) ** 3).astype(np.int32)
        offsets = np.arange(ROWS + 1, dtype=np.int32) * 40
        X = scipy.sparse.csr_array((np.full(len(words), 5 / 32), words, offsets), (ROWS, 20_000))
        X.sum_duplicates()
    else:
        X = random.standard_normal((ROWS, 50)) @ (np.eye(50) + random.normal(0, 0.1, (50, 50)))
    scores = X @ random.standard_normal((X.shape[1], classes))
    return X, (3 * scores / scores.std() + random.gumbel(size=scores.shape)).argmax(axis=1)


def objective(model, X, y):
    return log_loss(y, model.predict_proba(X)) + (model.coef_**2).sum() / (2 * len(y))


def by_the_book(X, y, passes):
    """The classical perceptron's weights. scikit-learn's differ, at ties and in the bias."""
    X, weights = scipy.sparse.csr_array(X), np.zeros((X.shape[1], y.max() + 1))
    bias = np.zeros(y.max() + 1)
    for _ in range(passes):
        for label, start, stop in zip(y, X.indptr, X.indptr[1:], strict=False):
            columns, values = X.indices[start:stop], X.data[start:stop]
            step = -2.0 * (values @ weights[columns] + bias >= 0)
            step[label] += 2
            weights[columns] += values[:, None] * step
            bias += step
    return weights.T


def run(_: Run) -> None:
    header("Model", "Input", "Classes", "SmartCart, ms", "scikit-learn, ms", "Speed")
    ratios = []
    for name, is_sparse, classes in product(
        ("Perceptron", "LogisticRegression"), (False, True), (3, 100)
    ):
        X, y = problem(is_sparse, classes)
        if name == "Perceptron":
            ours = Perceptron(max_iter=10)
            theirs = sklearn.linear_model.Perceptron(
                max_iter=10, tol=None, n_jobs=-1 if classes > 3 else None
            )
        else:
            ours, theirs = (
                LogisticRegression(tol=5e-5),
                sklearn.linear_model.LogisticRegression(max_iter=1000),
            )
        times = []
        for model in ours, theirs:
            settle()
            times.append(timed(model.fit, X, y, repeats=3)[0])
        if name == "Perceptron":
            check(ours.n_iter_ == theirs.n_iter_ == 10, "the perceptrons made unequal passes")
            in_order = Perceptron(max_iter=2, shuffle=False).fit(X, y)
            check(np.allclose(in_order.coef_, by_the_book(X, y, 2)), "the perceptron's weights")
        else:
            losses = objective(ours, X, y), objective(theirs, X, y)
            check(losses[0] <= losses[1] + 1e-5, f"logistic regression's losses {losses}")
        ratios.append(times[1] / times[0])
        row(
            name,
            "sparse" if is_sparse else "dense",
            classes,
            *(f"{1e3 * t:,.0f}" for t in times),
            f"{ratios[-1]:.1f}x",
        )
    print(
        f"\nGeometric mean: Perceptron {geometric_mean(ratios[:4]):.1f}x, LogisticRegression "
        f"{geometric_mean(ratios[4:]):.1f}x."
    )
