"""What training promises, beside what it delivers on products that it has never seen."""

import tempfile
from collections.abc import Iterable, Iterator
from itertools import permutations

import numpy as np
import pandas as pd
from smartcart.catalog import CatalogClassifier

from .exports import Catalog, exports, invented_words, variants
from .measure import Run, Task, header, row
from .shell import smartcart

_DRAWS = 5
_RELATED = [{"instacart", "bigbasket"}]  # both sell groceries, so neither is foreign to the other


def _as_new(model: CatalogClassifier, X: pd.DataFrame) -> pd.DataFrame:
    return X.drop(columns=[column.name for column in model.columns_ if column.is_suspect])


def _alone(model: CatalogClassifier, X: pd.DataFrame, y: pd.Series) -> tuple[float, float]:
    """The share of the rows that needs no review, and the share of those that is right."""
    labelled = model.label(X)
    accepted = ~labelled["needs_review"]
    return accepted.mean(), (labelled["predicted"] == y)[accepted].mean()


def _promises(title: str, catalogs: Iterable[Catalog], trained_share: float) -> None:
    """Each catalog's products are dealt into five parts, and each draw trains on other parts."""
    header(title, "Printed", "Fresh", "Gap", "Fresh, with suspects", "Printed alone", "Fresh alone")
    gaps = []
    for name, X, y, products in catalogs:
        numbers = pd.factorize(products)[0]
        places = np.random.default_rng(0).random(numbers.max() + 1)[numbers]
        draws = []
        for draw in range(_DRAWS):
            old = (places + draw / _DRAWS) % 1 < trained_share
            model = CatalogClassifier(random_state=draw).fit(X[old], y[old])
            new = _as_new(model, X[~old])
            scores = model.accuracy_, model.score(new, y[~old]), model.score(X[~old], y[~old])
            draws.append([*scores, model.trained_.rule.coverage, _alone(model, new, y[~old])[0]])
        printed, fresh, filled, *alone = 100 * np.mean(draws, axis=0)
        gaps.append(printed - fresh)
        with_suspects = f"{filled:.1f}" if filled != fresh else ""
        figures = f"{printed:.1f}", f"{fresh:.1f}", f"{gaps[-1]:+.1f}", with_suspects
        row(name, *figures, *(f"{share:.0f}%" for share in alone))
    if gaps:
        print(
            f"\nThe gap is {np.mean(gaps):+.1f} on average: {min(gaps):+.1f} to {max(gaps):+.1f}."
        )


def _foreign(tasks: list[Task]) -> None:
    names = "Own, more review", "Foreign accepted", "Mixed in", "Own, at 0.9", "Foreign, at 0.9"
    header("Trained on titles of", *names)
    for task in tasks:
        others = [
            other.X_test[["title"]]
            for own, other in permutations(tasks, 2)
            if own is task and {own.name, other.name} not in _RELATED
        ]
        cells = []
        for precision in None, 0.9:
            model = CatalogClassifier(precision=precision).fit(task.X[["title"]], task.y)
            own = model.label(task.X_test)
            more = (own["needs_review"] & (own["confidence"] >= model.threshold_)).mean()
            worst = max((~model.label(other)["needs_review"]).mean() for other in others)
            cells += [f"{100 * more:.1f}", f"{worst:.1%}"]
            if precision is None:  # as a tenth of a file of the catalog's own products
                count = len(task.X_test) // 9
                files = (pd.concat([other[:count], task.X_test[["title"]]]) for other in others)
                worst = max((~model.label(file)["needs_review"][:count]).mean() for file in files)
                cells.append(f"{worst:.1%}")
        row(task.name, *cells)


def _damaged(X: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    for name in X:
        is_number = X[name].dtype.kind in "if"
        yield f"{name} blank", X.assign(**{name: np.nan if is_number else ""})
        for factor in (1000, 0.001, 2.2, 0.39) if is_number else ():
            yield f"{name} x {factor}", X.assign(**{name: X[name] * factor})


def _precision_under_damage(tasks: list[Task]) -> None:
    header("Task", "P", "Alone", "Right", "Damaged files", "Below P", "Worst", "Alone", "Right")
    for task in tasks:
        precision = 0.9 if task.name in ("adult", "churn", "olist") else 0.95
        model = CatalogClassifier(precision=precision).fit(task.X, task.y)
        found = {name: _alone(model, X, task.y_test) for name, X in _damaged(task.X_test)}
        # A share of fewer than 50 rows says little.
        shown = {name: each for name, each in found.items() if each[0] * len(task.y_test) >= 50}
        worst = min(shown, key=lambda name: shown[name][1], default="")
        row(
            task.name,
            precision,
            *(f"{share:.1%}" for share in _alone(model, task.X_test, task.y_test)),
            len(found),
            sum(right < precision for _, right in shown.values()),
            worst,
            *([f"{share:.1%}" for share in shown[worst]] if worst else ["", ""]),
        )


def _added_columns(y: pd.Series) -> dict[str, dict[str, object]]:
    random, rows = np.random.default_rng(0), len(y)

    def noise(number: int) -> pd.Series:
        values = random.choice(["matte", "gloss"], rows) if number % 2 else random.random(rows)
        return pd.Series(values, y.index).where(random.random(rows) < 0.1)

    return {
        "Neither": {},
        "Tags": {"tags": y + ", " + pd.Series(invented_words(rows, random), y.index)},
        "Shelf": {"shelf": pd.factorize(y)[0] * 20 + random.random(rows).round(1) * 19},
        "Noise": {f"attribute {number}": noise(number) for number in range(100)},
    }


def _distractions(tasks: list[Task]) -> None:
    print("\nAccuracy on new products, whose tags and shelf are blank: printed / fresh.")
    header("Task", "Rows", *_added_columns(tasks[0].y[:9]))
    for task in tasks:
        for rows in 3000, len(task.y):
            cells, y = [], task.y[:rows]
            new = _added_columns(task.y_test)["Noise"] | {"tags": "", "shelf": np.nan}
            for columns in _added_columns(y).values():
                model = CatalogClassifier().fit(task.X[:rows].assign(**columns), y)
                fresh = model.score(task.X_test.assign(**new), task.y_test)
                cells.append(f"{100 * model.accuracy_:.1f} / {100 * fresh:.1f}")
            row(task.name, f"{rows:,}", *cells)


def _steadiness(task: Task, seeds: int) -> None:
    header(f"Seed, {task.name} at 0.95", "Printed alone", "Fresh alone", "Right")
    for seed in range(seeds):
        model = CatalogClassifier(precision=0.95, random_state=seed).fit(task.X, task.y)
        shares = model.trained_.rule.coverage, *_alone(model, task.X_test, task.y_test)
        row(seed, *(f"{share:.1%}" for share in shares))


def _growth(task: Task) -> None:
    """Products that the title half tells, each in five shuffled variants with a code of its own."""
    header("Rows", "Train, s", "Train, MB", "Printed", "Fresh")
    random = np.random.default_rng(0)
    common = task.y.isin(task.y.value_counts().index[:20])
    titles, labels = task.X["title"][common].to_numpy(), task.y[common].to_numpy()

    def catalog(rows: int) -> pd.DataFrame:
        own, other = random.integers(len(titles), size=(2, rows // 5))
        code = pd.Series(random.integers(2**40, size=len(own))).map("m{:x}".format)
        label = np.where(random.random(len(own)) < 0.3, labels[other], labels[own])
        table = pd.DataFrame({"title": code + " " + titles[own], "category": label})
        sizes = ("petit", "moyen", "grand", "géant", "nain")
        parts = [table.assign(title=table["title"] + f" {size}") for size in sizes]
        return pd.concat(parts).sample(frac=1, random_state=0)

    with tempfile.TemporaryDirectory() as folder:
        catalog(100_000).to_parquet(f"{folder}/new.parquet", index=False)
        for rows in 30_000, 300_000, 3_000_000:
            catalog(rows).to_parquet(f"{folder}/in.parquet", index=False)
            trained = smartcart(folder, "train in.parquet --out model --json")
            fresh = smartcart(folder, "evaluate model new.parquet --include-seen --json")
            scores = (f"{step.result['accuracy']:.1%}" for step in (trained, fresh))
            row(f"{rows:,}", f"{trained.seconds:.0f}", f"{trained.megabytes:,.0f}", *scores)


def _varied(task: Task) -> Iterator[Catalog]:
    """A fifth of these products is trained on."""
    common = task.y[task.y.isin(task.y.value_counts().index[:20])][:2500]
    return variants(task.X["title"][common.index], common, seed=1)


def run(run: Run) -> None:
    assert run.data is not None
    tasks = list(run.tasks())
    titled = [task for task in tasks if task.has_text]
    groceries = next((task for task in titled if task.name == "instacart"), titled[0])
    _promises("Export", exports(run.data), 0.8)
    _promises("Variants", _varied(groceries), 0.2)
    _foreign(titled)
    _precision_under_damage(tasks)
    _distractions([task for task in tasks if task.has_text or task.name == "drybean"])
    _steadiness(groceries, run.seeds)
    _growth(groceries)
