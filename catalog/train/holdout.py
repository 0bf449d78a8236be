"""Which rows are held out, to score on or to tune on."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ...data.dataset.spec import DatasetSpec
from ...data.errors import CatalogError
from ...data.rows.subsets import Subset
from .run import Run

FOLDS = 5
MOST_HELD_OUT = 30_000
VALIDATION_SHARE = 0.12
_ENOUGH_TO_SCORE, _ENOUGH_FOR_A_THRESHOLD = 800, 10_000  # held-out products
_ENOUGH_TO_COMPARE_ONCE = 10_000  # rows
_FEW_ROWS = 300
_WORTH_A_REFIT = 0.05  # the share of rows held out


def _test_seed(run: Run) -> int | None:
    """None holds out the latest rows."""
    return None if run.spec.time else run.runner.seed_for("held out")


def validation_split(
    run: Run, rows: Subset, share: float = VALIDATION_SHARE
) -> tuple[Subset, Subset]:
    """Rows to choose recipes on, and the rest."""
    return rows.split(share, run.runner.seed_for("tuning"))


@dataclass(frozen=True)
class Split:
    """Each test is scored by a trial model, which is trained on all the other rows."""

    whole: Subset
    tests: list[Subset]

    @cached_property
    def trainings(self) -> list[Subset]:
        return [self.whole.without(test) for test in self.tests]

    def subsets(self, always_refit: bool = False) -> dict[str, Subset]:
        """What to train on: the trials, then all the rows unless the only trial lacks very few."""
        named = {f"trial{index or ''}": rows for index, rows in enumerate(self.trainings)}
        refits = (
            always_refit or len(named) > 1 or self.tests[0].rows >= _WORTH_A_REFIT * self.whole.rows
        )
        return named | {"final": self.whole} if refits else named

    def checked(self, spec: DatasetSpec) -> Self:
        if not (self.tests and self.tests[0].rows and self.trainings[0].rows):
            alike = [f'the same "{spec.time.name}"'] if spec.time else []
            reason = ", or ".join(filter(None, [*alike, str(spec.key)]))
            raise CatalogError(
                f"Every row has {reason}, so none can be held out. Add more products."
                if reason
                else "There are too few rows to hold any out. Add more products."
            )
        return self


def split_to_score(run: Run, with_threshold: bool, eligible: Subset | None = None) -> Split:
    """Rows are held out from among the ``eligible`` ones, or from all."""
    whole, eligible, seed = run.whole, eligible or run.whole, _test_seed(run)
    wanted = (_ENOUGH_FOR_A_THRESHOLD if with_threshold else _ENOUGH_TO_SCORE) / eligible.products
    if seed is not None and wanted > 1 / FOLDS and whole.store.blocks == 1:
        # A trial scores more like the final model if it lacks a tenth of the rows, not a fifth.
        # So use tenths if five of them hold enough products, or if the catalog is tiny.
        in_tenths = wanted <= 0.5 and not with_threshold
        tests = eligible.folds(2 * FOLDS if in_tenths or whole.rows < _FEW_ROWS else FOLDS, seed)
        # With the final model, an odd number of trials keeps a pair of cores busy.
        tests = tests[: FOLDS if in_tenths else 3 if wanted <= 2 / FOLDS else None]
    else:
        share = float(np.clip(max(wanted, 2000 / eligible.products), 0.1, 0.2))
        if eligible.rows * wanted < MOST_HELD_OUT:
            share = min(share, MOST_HELD_OUT / eligible.rows)
        tests = [eligible.split(share, seed)[0]]
    return Split(whole, tests).checked(run.spec)


def split_to_audit(run: Run) -> Split:
    """Every row is in one test."""
    return Split(run.whole, run.whole.folds(FOLDS, run.runner.seed_for("audit"))).checked(run.spec)


@dataclass(frozen=True)
class ComparisonSplit(Split):
    validation: Subset  # to tune and calibrate on; it is in no test
    repeats: int  # how many tests each tested row is in

    def __str__(self) -> str:
        folds = f"{FOLDS}-fold cross-validation, repeated {self.repeats} times"
        return folds if self.repeats > 1 else "one held-out set"


def split_to_compare(run: Run) -> ComparisonSplit:
    whole, repeats = run.whole, 1
    has_many_products = whole.products >= 1000 or whole.store.blocks > 1
    if run.spec.time or (whole.rows >= _ENOUGH_TO_COMPARE_ONCE and has_many_products):
        test, rest = whole.split(min(0.25, MOST_HELD_OUT / whole.rows), _test_seed(run))
        share = min(VALIDATION_SHARE, MOST_HELD_OUT / rest.rows)
        validation, tests = validation_split(run, rest, share)[0], [test]
    else:
        validation, rest = validation_split(run, whole)
        repeats = 4 if whole.rows <= 2000 and not run.spec.schema.texts else 2
        seeds = (run.runner.seed_for(f"repeat {repeat}") for repeat in range(repeats))
        tests = [fold for seed in seeds for fold in rest.folds(FOLDS, seed)]
    if not (validation.rows and all(test.rows for test in tests) and len(tests) >= repeats * 2 - 1):
        raise CatalogError(
            "There are too few different products to compare models on. Add more rows."
        )
    return ComparisonSplit(whole, tests, validation, repeats)
