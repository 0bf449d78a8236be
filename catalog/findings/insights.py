"""Why two models differ: the classes they confuse, the columns they need, the lines they draw."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...data.columns.schema import Schema
from ...data.dataset.profile import Scatter, two_numbers
from ...data.rows.block import Block
from ...data.rows.records import Records
from ...data.subsampling import subsample
from ..model.ensemble import Scorer
from ..model.scorecard import Scorecard

_ROWS, _MOST_COLUMNS, _GRID = 2000, 40, 90


class Confusion(NamedTuple):
    first: str
    second: str
    linear_errors: int
    network_errors: int

    @property
    def is_beyond_chance(self) -> bool:
        fewer, more = sorted((self.linear_errors, self.network_errors))
        return more - fewer >= max(2, math.sqrt(more))


class Importance(NamedTuple):
    """The accuracy lost when a column is shuffled."""

    column: str
    network: float
    linear: float


@dataclass(frozen=True)
class Regions:
    scatter: Scatter
    xs: NDArray[Any]
    ys: NDArray[Any]
    answers: dict[str, NDArray[Any]]  # for each model, its class at each (y, x)
    caption: str


def _errors_by_pair(card: Scorecard) -> Counter[tuple[int, int]]:
    errors: Counter[tuple[int, int]] = Counter()
    for label, predicted, rows in card.confusion.tolist():
        errors[min(label, predicted), max(label, predicted)] += rows * (label != predicted)
    return errors


def confusions_changed(linear: Scorecard, network: Scorecard) -> list[Confusion]:
    """The pairs of classes that the network helps most, then those that it harms most."""
    before, after, names = _errors_by_pair(linear), _errors_by_pair(network), linear.classes
    pairs = [
        Confusion(
            names[a],
            names[b],
            round(before[a, b] / linear.repeats),
            round(after[a, b] / network.repeats),
        )
        for change in (before - after, after - before)
        for (a, b), _ in change.most_common(5)
    ]
    return [pair for pair in pairs if pair.is_beyond_chance]


def _shuffled(records: Records, schema: Schema, place: int, order: NDArray[Any]) -> Records:
    kept, moved = records.take(np.arange(len(records))), records.take(order)
    for section, places in schema.places.items():
        for index in np.flatnonzero(places == place):
            getattr(kept, section)[index] = getattr(moved, section)[index]
    return kept


def importances(network: Scorer, linear: Scorer, schema: Schema, held: Block) -> list[Importance]:
    if len(schema.used) > _MOST_COLUMNS:
        return []
    random = np.random.default_rng(0)
    held = held.take(random.permutation(len(held))[:_ROWS])
    order = random.permutation(len(held))

    def accuracies(records: Records) -> NDArray[Any]:
        return np.array(
            [(scorer.predict(records) == held.labels).mean() for scorer in (network, linear)]
        )

    intact = accuracies(held.records)
    found = []
    for place, column in enumerate(schema.used):
        lost = intact - accuracies(_shuffled(held.records, schema, place, order))
        found.append(Importance(column.name, *lost.tolist()))
    return sorted(found, key=lambda importance: -importance.network)


def _axis(values: NDArray[Any]) -> NDArray[Any]:
    low, high = np.nanquantile(values, [0.005, 0.99]) if np.isfinite(values).any() else (0, 1)
    return np.linspace(low, high if high > low else low + 1, _GRID)


def _slice_of_numbers(
    scorers: dict[str, Scorer], schema: Schema, held: Block, chosen: list[int]
) -> Regions:
    records = held.records
    names = [schema.owners("numbers")[index].name for index in chosen]
    xs, ys = (_axis(records.numbers[index]) for index in chosen)
    grid = records.take(np.zeros(_GRID**2, np.int64))
    grid.numbers[:] = next(iter(scorers.values())).ensemble.features.scaling.median[:, None]
    grid.numbers[chosen] = [axis.ravel() for axis in np.meshgrid(xs, ys)]
    for codes, seen in zip(grid.codes, records.codes, strict=True):
        codes[:] = Counter(seen.tolist()).most_common(1)[0][0]
    answers = {name: scorer.predict(grid).reshape(_GRID, _GRID) for name, scorer in scorers.items()}
    caption = (
        "The background is the class that each model gives a product whose other columns are "
        "typical. Dots are products, in the colour of their label."
    )
    return Regions(
        Scatter(names[0], names[1], records.numbers[chosen], held.labels), xs, ys, answers, caption
    )


def _map_of_products(scorers: dict[str, Scorer], held: Block) -> Regions:
    """Words have no axes, so place the products by how the last model scores them."""
    from scipy.spatial import KDTree

    scores = list(scorers.values())[-1].all_scores(held.records).astype(np.float64)
    sizes = np.bincount(held.labels, minlength=scores.shape[1])[: scores.shape[1]]
    scores = scores[:, np.argsort(-sizes)[:200]]
    components = np.linalg.svd(scores - scores.mean(axis=0), full_matrices=False)[0].T
    points = components[[0, min(1, len(held) - 1)]]
    xs, ys = map(_axis, points)
    nearest = KDTree(points.T).query(np.stack(np.meshgrid(xs, ys), axis=-1))[1]
    answers = {name: scorer.predict(held.records)[nearest] for name, scorer in scorers.items()}
    caption = (
        "Products, placed so that similar ones are close, in the colour of their label. "
        "The background is the class that each model gives the nearest product."
    )
    return Regions(Scatter("", "", points, held.labels), xs, ys, answers, caption)


def decision_regions(scorers: dict[str, Scorer], schema: Schema, held: Block) -> Regions:
    held, chosen = held.take(subsample(np.arange(len(held)), 1000)), two_numbers(schema)
    if chosen and not held.records.texts:
        return _slice_of_numbers(scorers, schema, held, chosen)
    return _map_of_products(scorers, held)
