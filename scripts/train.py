from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from . import options


class ModelName(StrEnum):
    mlp = "mlp"
    logistic = "logistic"
    logistic_binned = "logistic_binned"
    perceptron = "perceptron"


def run(
    file: options.File,
    out: Annotated[Path, Option(metavar="MODEL", help="Where to save the model.")],
    target: Annotated[
        str | None,
        Option(
            metavar="COLUMN",
            help="The label column: its name, or its position from 1.",
            show_default="category",
        ),
    ] = None,
    model: Annotated[
        ModelName | None, Option(help="The kind of model.", show_default="mlp")
    ] = None,
    effort: Annotated[
        options.EffortName | None,
        Option(help="How much time to trade for accuracy.", show_default="balanced"),
    ] = None,
    precision: Annotated[
        float | None,
        Option(
            metavar="P", help="Send enough rows to review that this share of the rest is right."
        ),
    ] = None,
    earlier: Annotated[
        Path | None,
        Option("--from", metavar="MODEL", help="Add to what this model knows, with its settings."),
    ] = None,
    resume: Annotated[bool, Option("--resume", help="Carry on from the last checkpoint.")] = False,
    checkpoint_every: Annotated[
        float, Option(min=0, metavar="SECONDS", help="The time between checkpoints.")
    ] = 30,
    report: options.Report = None,
    cluster: options.Cluster = None,
    ignore: options.Ignore = None,
    use: options.Use = None,
    types: options.Types = None,
    group: options.Group = None,
    time: options.Time = None,
    encoding: options.Encoding = None,
    header: options.Header = None,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
    date_order: options.DateOrder = None,
    device: options.Device = options.DeviceName.cpu,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Train a model, score it on held-out products, and save it."""
    from ..backend import select_device
    from ..catalog import CatalogClassifier, save
    from ..catalog.findings.summaries import training_findings
    from ..catalog.predict.predicting import source_for
    from ..catalog.saving.model_file import load_catalog_model
    from ..catalog.train.checkpoints import Checkpoints
    from ..catalog.train.cluster import ClusterRunner
    from ..catalog.train.jobs import JobRunner
    from ..catalog.train.training import train
    from ..data.files.atomic import check_outputs
    from ..data.files.chunks import ReadOptions
    from .inputs import choices_from, inherited_target, labelled_source, reading, target_in
    from .showing import remark_on, show_findings, training_json, write_page
    from .terminal import progress_bar, remark, say, show_json

    choices = vars(choices_from(ignore, use, types, group, time))
    given = {"model": model and model.value, "effort": effort and effort.value, **choices}
    # On a cluster it is the workers that need the device.
    here = select_device("cpu" if cluster else device.value)
    check_outputs([out, report], [file, earlier])
    classifier = load_catalog_model(earlier, "cpu") if earlier else CatalogClassifier()
    start, known = (classifier.trained_, classifier.classes_.tolist()) if earlier else (None, [])
    classifier.set_params(**{name: value for name, value in given.items() if value})
    classifier.set_params(
        **{} if precision is None else {"precision": precision}, random_state=seed
    )
    settings = replace(classifier.settings(), backend=device.value)
    how = ReadOptions(encoding, header, sheet, decimal, date_order)
    if start:
        source = source_for(file, how, start.survey)
        target = target_in(source, target or inherited_target(source, start.survey.target))
    else:
        source, target = labelled_source(file, target or "category", how)
    checkpoints = Checkpoints(out.with_name(f"{out.name}.checkpoints"), resume, checkpoint_every)
    with reading(source, cluster, device.value) as source, progress_bar() as progress:
        shop = here, seed, progress, checkpoints
        runner = ClusterRunner(*shop, backend=settings.backend) if cluster else JobRunner(*shop)
        training = train(source, target, settings, runner, start)
        classifier.adopt(training.model, known)
        findings = training_findings(training, classifier.labeller(), with_regions=bool(report))
    save(classifier, out)
    checkpoints.clear()
    remark_on(training.dataset.profile)
    remark(training.fitted.remarks)
    write_page(findings, report, f"SmartCart, trained on {file.name}")
    if as_json:
        show_json(training_json(training, findings) | {"out": str(out)})
    else:
        show_findings(findings)
        say(f"Saved {out}.")
