"""Five textbook experiments, each a few settings on the estimators."""

import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.datasets import load_digits, load_iris, make_classification
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

from ...backend import select_device
from ...data import CatalogError, make_catalog
from ...data.columns.options import ColumnOptions
from ...data.dataset.profile import Profile, inspect_source
from ...data.files.file_source import naming
from ...data.files.source import TableSource
from ...data.labels.target import Target
from ...nets import CollapseWarning, LogisticRegression, MLPClassifier, Perceptron
from ...nets.estimators.descent import Epoch
from ..findings.results import Findings, ModelResult
from ..model.scorecard import Answers, Tally
from . import demo_data

TrainTest = list[NDArray[Any]]  # training inputs, test inputs, training labels, test labels
Options = dict[str, Any]

# Gradient descent with nothing added, run to the end.
PLAIN: Options = {"solver": "sgd", "momentum": 0.0, "alpha": 0.0, "n_iter_no_change": np.inf}


@dataclass(frozen=True, kw_only=True)
class Demo(Findings):
    train_accuracies: dict[str, float]
    main: str  # the model that the experiment is about
    details: dict[str, Any]


@dataclass
class Experiment:
    """Fits each model of an experiment, and keeps the results."""

    backend: str
    seed: int | None
    say: Callable[[str], None]
    results: dict[str, ModelResult] = field(default_factory=dict)
    train_accuracies: dict[str, float] = field(default_factory=dict)
    collapsed: list[str] = field(default_factory=list)

    def run(self, name: str, model: Any, split: TrainTest, every: int = 0) -> float:
        """Report the loss after ``every`` so many epochs, and return the test accuracy."""
        X, X_test, y, y_test = split
        model.set_params(
            backend=self.backend, **({} if self.seed is None else {"random_state": self.seed})
        )

        def report(epoch: Epoch) -> None:
            if (epoch.number - 1) % every == 0:
                self.say(f"{name}: loss {epoch.loss:.6f} at epoch {epoch.number - 1}")

        started = time.perf_counter()
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("ignore", ConvergenceWarning)  # the epochs are part of the recipe
            warnings.simplefilter("always", CollapseWarning)
            model.fit(X, y, **({"callback": report} if every else {}))
        seconds = time.perf_counter() - started
        self.collapsed += [name for warning in caught if warning.category is CollapseWarning]
        classes = np.union1d(y, y_test)
        confidence = np.ones(len(y_test), np.float32)  # a perceptron has none
        if hasattr(model, "predict_proba"):
            confidence = model.predict_proba(X_test).max(axis=1)
        tally = Tally(classes.astype(str).tolist())
        answers = Answers(np.searchsorted(classes, model.predict(X_test)), confidence)
        tally.add(np.searchsorted(classes, y_test), answers, lambda row: f"test row {row + 1}")
        weights = (
            [*model.coefs_, *model.intercepts_]
            if hasattr(model, "coefs_")
            else [model.coef_, model.intercept_]
        )
        losses, size = getattr(model, "loss_curve_", []), sum(array.nbytes for array in weights)
        self.results[name] = ModelResult(name, tally.scorecard(), seconds, size, losses)
        self.train_accuracies[name] = model.score(X, y)
        return self.results[name].accuracy

    def conclude(
        self,
        main: str,
        headline: str,
        lessons: list[str],
        profile: Profile | None = None,
        **details: Any,
    ) -> Demo:
        return Demo(
            headline=headline,
            explanation=lessons,
            models=self.results,
            featured=[*(name for name in self.results if name != main), main],
            method=f"Scored on {self.results[main].scorecard.rows:,} test rows.",
            profile=profile,
            train_accuracies=self.train_accuracies,
            main=main,
            details=details | {"collapsed": self.collapsed},
        )


def _split(
    X: Any, y: Any, test: float = 0.2, stratified: bool = False, standardised: bool = False
) -> TrainTest:
    sizes = np.unique(y, return_counts=True)[1]
    can_stratify = sizes.min() > 1 and len(sizes) <= test * len(y)
    split: TrainTest = train_test_split(
        X, y, test_size=test, random_state=42, stratify=y if stratified and can_stratify else None
    )
    if standardised:
        scaler = StandardScaler().fit(split[0])
        split[:2] = map(scaler.transform, split[:2])
    return split


def lab(experiment: Experiment, path: Path | None) -> Demo:
    """A perceptron, logistic regression and a 5-16-3 network on a small catalog."""
    table, target = (
        demo_data.table_and_target(path) if path else (make_catalog(1200), Target("category"))
    )
    split = _split(*demo_data.numbers_and_labels(table, target), stratified=True, standardised=True)
    experiment.run("perceptron", Perceptron(eta0=0.01, max_iter=100, shuffle=False), split)
    linear = experiment.run("logistic", LogisticRegression(max_iter=1000), split)
    settings: Options = {
        "init": "he_normal",
        "learning_rate_init": 0.1,
        "batch_size": 32,
        "max_iter": 500,
    }
    network = experiment.run(
        "mlp", MLPClassifier((16,), **PLAIN, **settings, random_state=42), split, 50
    )
    low, high = experiment.results["mlp"].scorecard.interval
    lessons = [
        "The perceptron draws straight boundaries and never settles where classes overlap. "
        "Logistic regression draws the likeliest straight ones. The network's hidden layer can "
        "bend them.",
        f"On so few test rows, the network's accuracy could be anywhere from {low:.1%} to "
        f"{high:.1%}. For a verdict that does not hang on one split, run smartcart compare.",
    ]
    headline = f"The network scores {network:.1%}, and logistic regression {linear:.1%}."
    return experiment.conclude(
        "mlp", headline, lessons, inspect_source(TableSource(table), target, ColumnOptions())
    )


def neuron(experiment: Experiment, path: Path | None) -> Demo:
    """One sigmoid neuron tells two kinds of image apart."""
    split = _split(*demo_data.images(path))
    settings: Options = {
        "init": "zeros",
        "batch_size": len(split[0]),
        "shuffle": False,
        "max_iter": 2000,
    }
    model = MLPClassifier((), **PLAIN, **settings, learning_rate_init=0.001)
    accuracy = experiment.run("neuron", model, split, 100)
    lessons = [
        "With zero weights it says one half for every image, so the cost starts at ln 2 = "
        "0.693147.",
        "One neuron is logistic regression. It weighs each pixel alone, so it learns colours and "
        "rough positions, but no shapes.",
    ]
    return experiment.conclude(
        "neuron", f"One neuron scores {accuracy:.2%}.", lessons, costs=model.loss_curve_[::100]
    )


def digits(experiment: Experiment, path: Path | None) -> Demo:
    """Handwritten digits, with and without the activation."""
    X, y = demo_data.from_file(path) if path else load_digits(return_X_y=True)
    split = _split(X, y, test=0.25, stratified=True, standardised=True)
    model = MLPClassifier((64,), max_iter=500, random_state=42)
    network = experiment.run("mlp", model, split, 20)
    linear = experiment.run("logistic", LogisticRegression(max_iter=1000), split)
    flat = experiment.run(
        "no activation", MLPClassifier((64,), "identity", max_iter=500, random_state=42), split
    )
    parameters = sum(array.size for array in model.coefs_ + model.intercepts_)
    lessons = [
        f"It has {parameters:,} parameters, and stopped at epoch {model.n_iter_}.",
        f"Without its activation the same network scores {flat:.1%}, beside {linear:.1%} for "
        "logistic regression: two linear layers multiply out to one, so it is only a linear model.",
    ]
    return experiment.conclude(
        "mlp",
        f"The network scores {network:.1%}.",
        lessons,
        parameters=parameters,
        epochs=model.n_iter_,
    )


def sigmoid(experiment: Experiment, path: Path | None) -> Demo:
    """An all-sigmoid network on squared error, then a modern one."""
    generated = {"n_features": 10, "n_informative": 8, "n_redundant": 2, "random_state": 42}
    split = _split(*(demo_data.from_file(path) if path else make_classification(1000, **generated)))
    classic = MLPClassifier(
        (16,), "logistic", **PLAIN, loss="squared_error", learning_rate_init=0.1, max_iter=5000,
        init=lambda random, *shape: random.normal(0, 0.01, shape),
        batch_size=len(split[0]), random_state=42,
    )  # fmt: skip
    modern = MLPClassifier(
        (16,),
        batch_norm=True,
        dropout=0.1,
        learning_rate_init=0.01,
        batch_size=64,
        decay="cosine",
        n_iter_no_change=np.inf,
        random_state=42,
    )
    old = experiment.run("sigmoid", classic, split, 500)
    linear = experiment.run("logistic", LogisticRegression(max_iter=1000), split)
    new = experiment.run("relu", modern, split, 40)
    lessons = [
        "A sigmoid is nearly straight around zero, and squared error through it gives small "
        "gradients. So tiny weights stay small, and the network acts like a linear model.",
        f"With ReLU, Adam, batch normalisation and dropout, the same 16 units score {new:.1%}.",
    ]
    return experiment.conclude(
        "sigmoid",
        f"The sigmoid network scores {old:.1%}, and logistic regression {linear:.1%}.",
        lessons,
    )


def tiny(experiment: Experiment, path: Path | None) -> Demo:
    """Two ReLU units without biases, trained one row at a time."""
    if path:
        pixels, digit = demo_data.from_file(path)
        if "5" not in digit:
            raise CatalogError(
                "It has no label 5. Give MNIST as a table: the pixels, then the digit."
            )
        split = _split(pixels / 255, (digit == "5").astype(np.int64))
    else:
        lengths, species = load_iris(return_X_y=True)
        X, y = lengths[:, [0, 2]], (species > 0).astype(np.int64)
        split = [X[:100], X[100:], y[:100], y[100:]]
    settings: Options = PLAIN | {
        "loss": "squared_error_linear",
        "fit_intercept": False,
        "learning_rate_init": 0.01,
    }
    settings |= {"batch_size": 1, "shuffle": False, "max_iter": 25, "random_state": 123}
    model = MLPClassifier((2,), **settings, init=lambda random, *shape: random.random_sample(shape))
    accuracy, lessons = experiment.run("tiny", model, split, 5), []
    if len(set(split[3])) == 1:
        lessons.append("The test rows are all of one class, so their score proves little.")
    if experiment.collapsed:
        model.set_params(init=lambda random, *shape: random.random_sample(shape) / shape[0])
        revived = experiment.run("small start", model, split, 5)
        lessons += [
            "The network collapsed: it gives every row the same answer, so its score is only that "
            "class's share. Large positive weights over many inputs made a huge first error. The "
            "step that corrected it pushed both units below zero, where a ReLU has no gradient.",
            f"With the same start divided by each layer's inputs, it scores {revived:.1%}.",
        ]
    else:
        lessons.append("Two units are enough where a line through the origin parts the classes.")
    return experiment.conclude("tiny", f"The tiny network scores {accuracy:.1%}.", lessons)


DEMOS = {demo.__name__: demo for demo in (lab, neuron, digits, sigmoid, tiny)}


def run_demo(
    name: str, path: Path | None, backend: str, seed: int | None, say: Callable[[str], None]
) -> Demo:
    if name not in DEMOS:
        raise CatalogError(f'There is no demo "{name}". Choose from {", ".join(DEMOS)}.')
    select_device(backend)
    with naming(path or name):
        return DEMOS[name](Experiment(backend, seed, say), path)
