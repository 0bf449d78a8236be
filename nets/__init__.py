"""The mathematics, once, on the array API, and three scikit-learn estimators over it."""

from .diagnosis import CollapseWarning, DivergenceError
from .logistic import LogisticRegression
from .mlp import MLPClassifier
from .perceptron import Perceptron

__all__ = [
    "CollapseWarning",
    "DivergenceError",
    "LogisticRegression",
    "MLPClassifier",
    "Perceptron",
]
