"""The mathematics, once, on the array API, and three scikit-learn estimators over it."""

from .estimators.diagnosis import CollapseWarning, DivergenceError
from .estimators.logistic import LogisticRegression
from .estimators.mlp import MLPClassifier
from .estimators.perceptron import Perceptron

__all__ = [
    "CollapseWarning",
    "DivergenceError",
    "LogisticRegression",
    "MLPClassifier",
    "Perceptron",
]
