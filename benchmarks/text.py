"""Catalogs with titles, against TF-IDF with a linear SVM, and fastText."""

from functools import partial

import numpy as np

from . import peers
from .contest import outcome, smartcart, warm_up
from .measure import Run, geometric_mean, header, row, settle, timed

PEERS = {
    "SVM, words + characters": peers.svm,
    "SVM, words": partial(peers.svm, characters=False),
    "fastText": peers.fast_text,
    "fastText + characters": partial(peers.fast_text, characters=True),
}


def run(run: Run) -> None:
    print("\nTest accuracy in percent / seconds to fit.")
    header("Task", "SmartCart", "effort best", *PEERS)
    summary = []
    for task in run.tasks(has_text=True):
        warm_up(task)
        ours, careful = (
            outcome(smartcart, task, run.seeds),
            outcome(partial(smartcart, effort="best"), task, run.seeds),
        )
        theirs = [outcome(tool, task) for tool in PEERS.values()]
        row(task.name, ours, careful, *theirs)
        best, svm = max(theirs, key=lambda peer: peer.accuracy), theirs[0]
        settle()
        rates = [
            len(task.X_test) / timed(each.predict, task.X_test, repeats=7)[0]
            for each in (ours, theirs[2])
        ]
        single = [1e6 * timed(each.predict, task.X_test[:1], repeats=50)[0] for each in (ours, svm)]
        cut = 1 - (100 - careful.accuracy) / (100 - best.accuracy)
        ratios = svm.seconds / ours.seconds, rates[0] / rates[1], single[1] / single[0]
        summary.append(
            (
                task.name,
                (ours.accuracy - best.accuracy, ours.macro_f1 - best.macro_f1, 100 * cut),
                ratios,
                rates[0],
                single[0],
            )
        )
    header(
        "Task",
        "Accuracy over best peer",
        "Macro-F1 over it",
        "Errors cut by effort best, %",
        "Fit vs SVM",
        "Predict vs fastText",
        "One row vs SVM",
        "Rows a second",
        "One row, µs",
    )
    for name, gains, ratios, rate, single in summary:
        row(
            name,
            *(f"{gain:+.2f}" for gain in gains),
            *(f"{ratio:.1f}x" for ratio in ratios),
            f"{rate:,.0f}",
            f"{single:.0f}",
        )
    gains, ratios = (np.transpose([each[part] for each in summary]) for part in (1, 2))
    row(
        "Mean",
        *(f"{gain.mean():+.2f}" for gain in gains),
        *(f"{geometric_mean(ratio):.1f}x" for ratio in ratios),
        "",
        "",
    )
