"""The verdict on generated catalogs whose truth is known."""

from collections import Counter

from smartcart.catalog import compare
from smartcart.data import make_catalog

from .measure import Run, header, row

SEEDS = 40
CASES = [("linear", 5000), ("linear", 20_000), ("curved", 5000)]
VERDICTS = ("needed", "inconclusive", "not_needed")


def run(_: Run) -> None:
    header("Boundary", "Rows", *VERDICTS)
    for boundary, rows in CASES:
        found = Counter(
            compare(make_catalog(rows, boundary=boundary, seed=seed), random_state=seed).verdict
            for seed in range(SEEDS)
        )
        row(boundary, f"{rows:,}", *(found[verdict] for verdict in VERDICTS))
