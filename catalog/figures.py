"""The report's plots, as Matplotlib figures."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter
from numpy.typing import NDArray

from ..data.dataset.profile import Profile, Scatter
from ..data.values.cells import printable
from .findings.insights import Regions
from .findings.results import TITLES, Findings, Measurement, ModelResult

# Okabe and Ito's colours, which stay distinct under colour blindness.
_COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#8a7d00", "#5d3a9b"]
_GREY = "#b8bcc2"
_MOST_BARS, _MOST_CONFUSED, _LABEL = 15, 12, 24
_STYLE: Any = {
    "text.parse_math": False,  # a "$" in a label is a dollar
    "text.usetex": False,
    "svg.fonttype": "none",  # the browser then draws any script
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 11,
    "legend.frameon": False,
}


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE):
        yield


def _panels(count: int, width: float, height: float, **shared: Any) -> tuple[Figure, list[Axes]]:
    figure = Figure((width, height), layout="constrained")
    return figure, list(figure.subplots(1, count, squeeze=False, **shared)[0])


def _short(name: str) -> str:
    """A path is told apart by its end."""
    is_long_path = ">" in name and len(name) > _LABEL
    return printable(name[::-1], _LABEL)[::-1] if is_long_path else printable(name, _LABEL)


def _palette(labels: NDArray[Any], classes: int) -> tuple[NDArray[Any], list[int]]:
    """A colour for each class: the commonest get their own, and the rest share grey."""
    sizes = np.bincount(labels, minlength=classes)
    named = sorted(int(c) for c in np.argsort(-sizes, kind="stable")[: len(_COLOURS)] if sizes[c])
    colours = np.tile(to_rgb(_GREY), (classes, 1))
    colours[named] = [to_rgb(colour) for colour in _COLOURS[: len(named)]]
    return colours, named


def _dots(
    figure: Figure, panels: list[Axes], scatter: Scatter, names: Sequence[str]
) -> NDArray[Any]:
    colours, named = _palette(scatter.labels, len(names))
    order = np.argsort(np.isin(scatter.labels, named), kind="stable")
    for panel in panels:
        x, y = scatter.points[:, order]
        panel.scatter(
            x, y, 7, colours[scatter.labels[order]], linewidths=0, alpha=0.8, rasterized=True
        )
        panel.set_xlabel(printable(scatter.x_name, 40))
    panels[0].set_ylabel(printable(scatter.y_name, 40))
    entries = [(colours[number], _short(names[number])) for number in named]
    entries += [(_GREY, "other classes")] * (not np.isin(scatter.labels, named).all())
    marks = [Line2D([], [], marker="o", linestyle="", color=colour) for colour, _ in entries]
    columns = min(len(entries), 3 if figure.get_figwidth() < 8 else 5)
    figure.legend(
        marks,
        [text for _, text in entries],
        loc="outside lower center",
        ncols=columns,
        fontsize=8,
        columnspacing=1,
    )
    return colours


def class_balance(profile: Profile) -> Figure:
    sizes = sorted(profile.class_sizes.items(), key=lambda item: -item[1])
    shown = sizes[:_MOST_BARS]
    figure, (panel,) = _panels(1, 5.2, 4)
    bars = panel.barh(range(len(shown)), [rows for _, rows in shown], color=_COLOURS[0])
    panel.bar_label(bars, fmt="{:,.0f}", padding=2, fontsize=8)
    panel.set_yticks(range(len(shown)), [_short(name) for name, _ in shown], parse_math=False)
    panel.invert_yaxis()
    panel.margins(x=0.15)
    rest = f" (the {len(shown)} largest of {len(sizes):,} classes)" * (len(sizes) > len(shown))
    panel.set_xlabel(f"Products{rest}")
    return figure


def data_scatter(profile: Profile, scatter: Scatter) -> Figure:
    figure, (panel,) = _panels(1, 5.2, 4)
    _dots(figure, [panel], scatter, list(profile.class_sizes))
    for values, name, axis in zip(scatter.points, "xy", (panel.xaxis, panel.yaxis), strict=True):
        known = values[np.isfinite(values)]
        if len(known) and known.min() > 0 and known.max() > 20 * np.median(known):
            panel.set(**{f"{name}scale": "log"})
            axis.set_major_formatter("{x:g}")
    panel.minorticks_off()
    return figure


def regions_plot(regions: Regions, names: Sequence[str]) -> Figure:
    figure, panels = _panels(
        len(regions.answers), 10.4 if len(regions.answers) > 1 else 6, 4.4, sharex=True, sharey=True
    )
    colours = _dots(figure, panels, regions.scatter, names)
    extent = regions.xs[0], regions.xs[-1], regions.ys[0], regions.ys[-1]
    for panel, (name, answers) in zip(panels, regions.answers.items(), strict=True):
        panel.imshow(
            0.72 + 0.28 * colours[answers],
            origin="lower",
            extent=extent,
            aspect="auto",
            interpolation="nearest",
        )
        panel.set(title=TITLES.get(name, name), xlim=extent[:2], ylim=extent[2:])
        if not regions.scatter.x_name:
            panel.set(xticks=[], yticks=[])
    return figure


def loss_curves(models: Sequence[ModelResult]) -> Figure:
    figure, panels = _panels(len(models), min(10.4, 5.2 * len(models)), 2.8)
    for panel, model in zip(panels, models, strict=True):
        panel.plot(
            np.arange(1, len(model.losses) + 1),
            model.losses,
            color=_COLOURS[0],
            marker="." * (len(model.losses) < 20),
        )
        measure = "Share of mistakes" if model.name == "perceptron" else "Loss"
        panel.set(title=model.title, xlabel="Pass", ylabel=measure, ylim=(0, None))
    return figure


def confusion_matrices(models: Sequence[ModelResult]) -> Figure:
    """With many classes, the ones in the commonest mix-ups, and the rest as one."""
    names = models[-1].scorecard.classes
    pairs = np.concatenate([model.scorecard.confusion for model in models])
    worst = pairs[np.lexsort((-pairs[:, 2], pairs[:, 0] == pairs[:, 1])), :2]
    shown = list(range(len(names)))
    if len(names) > _MOST_CONFUSED:
        shown = list(dict.fromkeys(worst.ravel().tolist()))[:_MOST_CONFUSED]
    labels = [_short(names[n]) for n in shown] + ["other classes"] * (len(shown) < len(names))
    place = np.full(len(names), len(shown))
    place[shown] = np.arange(len(shown))
    figure, panels = _panels(
        len(models), min(10.4, 2.4 + 4 * len(models)), 3.6 if len(labels) < 6 else 5.6, sharey=True
    )
    for panel, model in zip(panels, models, strict=True):
        label, predicted, rows = model.scorecard.confusion.T
        counts = np.zeros((len(labels), len(labels)))
        np.add.at(counts, (place[label], place[predicted]), rows / model.scorecard.repeats)
        counts[len(shown) :, len(shown) :] = 0  # that cell would mix right and wrong answers
        totals = np.bincount(place[label], rows, len(labels)) / model.scorecard.repeats
        shares = counts / np.maximum(totals, 1)[:, None]
        panel.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="nearest")
        for row, column in zip(*np.nonzero(counts >= 0.5), strict=True):
            colour = "white" if shares[row, column] > 0.55 else "black"
            count, size = f"{counts[row, column] + 1e-6:.0f}", 10 if len(labels) < 6 else 7
            panel.text(column, row, count, ha="center", va="center", color=colour, fontsize=size)
        panel.set_xticks(
            range(len(labels)), labels, rotation=45, ha="right", fontsize=8, parse_math=False
        )
        panel.set_yticks(range(len(labels)), labels, fontsize=8, parse_math=False)
        panel.set(title=model.title, xlabel="Predicted")
    panels[0].set_ylabel("Label")
    return figure


def _as_percentages(panel: Axes, x: str, y: str) -> None:
    panel.set(xlabel=x, ylabel=y, xlim=(0, 1.01))
    panel.xaxis.set_major_formatter(PercentFormatter(1))
    panel.yaxis.set_major_formatter(PercentFormatter(1))
    panel.legend(fontsize=8)


def calibration_plot(models: Sequence[ModelResult]) -> Figure:
    figure, (panel,) = _panels(1, 5.2, 3.8)
    panel.plot([0, 1], [0, 1], color=_GREY, linestyle="--")
    for model, colour in zip(reversed(models), _COLOURS, strict=False):
        tenths = model.scorecard.in_tenths
        rows, right, confidence = tenths[:, tenths[0] >= min(10, tenths[0].max())]
        label = f"{model.title}: off by {model.scorecard.calibration_error:.1%} on average"
        panel.plot(confidence / rows, right / rows, marker="o", color=colour, label=label)
    _as_percentages(panel, "Confidence", "Share that is right")
    return figure


def coverage_plot(models: Sequence[ModelResult]) -> Figure:
    figure, (panel,) = _panels(1, 5.2, 3.8)
    for model, colour in zip(reversed(models), _COLOURS, strict=False):
        coverage, precision = model.scorecard.precision_by_coverage()
        steady = coverage >= 0.02
        panel.plot(
            coverage[steady],
            precision[steady],
            color=colour,
            label=model.title,
            marker="o" * int(steady.sum() == 1),
        )
    _as_percentages(
        panel, "Share labelled alone, most confident first", "Share of those that is right"
    )
    return figure


def scaling_plot(measurements: Sequence[Measurement], best_accuracy: float) -> Figure:
    with styled():
        figure, (time, memory, accuracy) = _panels(3, 10.4, 3.2, sharex=True)
        rows = [each.rows for each in measurements]
        time.loglog(rows, [each.train_seconds for each in measurements], "o-", label="train")
        time.loglog(rows, [each.predict_seconds for each in measurements], "o-", label="predict")
        memory.plot(rows, [each.peak_megabytes for each in measurements], "o-")
        accuracy.plot(rows, [each.accuracy for each in measurements], "o-", label="held-out rows")
        accuracy.axhline(best_accuracy, color=_GREY, linestyle="--", label="best possible")
        for panel, title in (time, "Seconds"), (memory, "Peak memory, MB"), (accuracy, "Accuracy"):
            panel.set(title=title, xlabel="Rows")
            panel.xaxis.set_major_formatter("{x:,.0f}")
            panel.minorticks_off()
        time.yaxis.set_major_formatter("{x:g}")
        memory.set_ylim(bottom=0)
        accuracy.yaxis.set_major_formatter(PercentFormatter(1))
        time.legend()
        accuracy.legend()
    return figure


def figures(findings: Findings) -> dict[str, Figure]:
    """Every plot that applies to these findings, by name."""
    featured, profile = [findings.models[name] for name in findings.featured], findings.profile
    found = {}
    with styled():
        if profile and profile.class_sizes:
            found["class_balance"] = class_balance(profile)
        if profile and profile.scatter:
            found["scatter"] = data_scatter(profile, profile.scatter)
        if findings.regions:
            found["regions"] = regions_plot(findings.regions, featured[-1].scorecard.classes)
        if with_losses := [model for model in findings.models.values() if model.losses]:
            found["losses"] = loss_curves(with_losses)
        if featured:
            found["confusion"] = confusion_matrices(featured)
            found["calibration"] = calibration_plot(featured)
            found["coverage"] = coverage_plot(featured)
    return found
