"""Learning from new rows against training afresh on all of them."""

import numpy as np
from smartcart.catalog import CatalogClassifier

from .measure import Run, header, row


def run(run: Run) -> None:
    print("\nTest accuracy in percent. The new rows are a fifth at random, plus every tenth class.")
    header("Task", "Before", "Updated", "Afresh", "Old classes, before", "Old classes, updated")
    for task in run.tasks():
        new_classes = np.sort(task.y.unique())[9::10]
        is_new = task.y.isin(new_classes) | (np.random.default_rng(0).random(len(task.y)) < 0.2)
        model = CatalogClassifier(warm_start=True).fit(task.X[~is_new], task.y[~is_new])
        before = model.predict(task.X_test) == task.y_test
        after = model.fit(task.X[is_new], task.y[is_new]).predict(task.X_test) == task.y_test
        afresh = CatalogClassifier().fit(task.X, task.y).predict(task.X_test) == task.y_test
        old = ~task.y_test.isin(new_classes)
        row(
            task.name,
            *(
                f"{100 * right.mean():.1f}"
                for right in (before, after, afresh, before[old], after[old])
            ),
        )
