"""Tables without text, against LightGBM, CatBoost and scikit-learn's default network."""

from functools import partial

import numpy as np

from . import peers
from .contest import outcome, smartcart, warm_up
from .measure import Run, geometric_mean, header, row


def run(run: Run) -> None:
    print("\nTest accuracy in percent / seconds to fit.")
    header(
        "Task",
        "SmartCart",
        "effort best",
        "effort fast",
        "LightGBM, stopped on loss",
        "LightGBM, on errors",
        "CatBoost",
        "scikit-learn MLP",
    )
    summary = []
    for task in run.tasks(has_text=False):
        warm_up(task)
        ours, careful, quick = (
            outcome(partial(smartcart, effort=effort), task, run.seeds)
            for effort in ("balanced", "best", "fast")
        )
        light, cat, plain = (
            outcome(tool, task) for tool in (peers.light_gbm, peers.cat_boost, peers.default_mlp)
        )
        longer = outcome(partial(peers.light_gbm, stop_on="error"), task)
        row(task.name, ours, careful, quick, light, longer, cat, plain)
        best = max(light.accuracy, longer.accuracy, cat.accuracy)
        gains = (
            ours.accuracy - best,
            100 - 100 * (100 - careful.accuracy) / (100 - best),
            quick.accuracy - plain.accuracy,
        )
        summary.append(
            (
                task.name,
                gains,
                (
                    cat.seconds / ours.seconds,
                    light.seconds / ours.seconds,
                    plain.seconds / quick.seconds,
                ),
            )
        )
    header(
        "Task",
        "Accuracy over best trees",
        "Errors cut by effort best, %",
        "Effort fast over scikit-learn",
        "Fit vs CatBoost",
        "Fit vs LightGBM",
        "Effort fast vs scikit-learn",
    )
    for name, gains, ratios in summary:
        row(name, *(f"{gain:+.2f}" for gain in gains), *(f"{ratio:.1f}x" for ratio in ratios))
    gains, ratios = (np.transpose([each[part] for each in summary]) for part in (1, 2))
    row(
        "Mean",
        *(f"{gain.mean():+.2f}" for gain in gains),
        *(f"{geometric_mean(ratio):.1f}x" for ratio in ratios),
    )
