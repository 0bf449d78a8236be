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
    target: options.Target = "category",
    model: Annotated[ModelName, Option(help="The kind of model.")] = ModelName.mlp,
    effort: options.Effort = options.EffortName.balanced,
    precision: Annotated[
        float | None,
        Option(
            metavar="P", help="Send enough rows to review that this share of the rest is right."
        ),
    ] = None,
    earlier: Annotated[
        Path | None, Option("--from", metavar="MODEL", help="Add to what this model knows.")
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
    from ..catalog.checkpoints import Checkpoints
    from ..catalog.cluster import ClusterWorkshop
    from ..catalog.findings import training_findings
    from ..catalog.model_file import load_catalog_model
    from ..catalog.settings import Settings
    from ..catalog.training import train
    from ..catalog.workshop import Workshop
    from ..data.atomic import check_outputs
    from ..data.chunks import ReadOptions
    from .inputs import choices_from, labelled_source, reading
    from .showing import model_json, profile_json, remark_on, show_findings, write_page
    from .terminal import progress_bar, remark, say, show_json

    choices = choices_from(ignore, use, types, group, time)
    settings = Settings(model.value, effort.value, precision, choices, device.value, seed)
    # On a cluster it is the workers that need the device.
    here = select_device("cpu" if cluster else settings.backend)
    check_outputs([out, report], [file, earlier])
    start = load_catalog_model(earlier, "cpu").trained_ if earlier else None
    source, target = labelled_source(
        file, target, ReadOptions(encoding, header, sheet, decimal, date_order)
    )
    checkpoints = Checkpoints(out.with_name(f"{out.name}.checkpoints"), resume, checkpoint_every)
    with reading(source, cluster) as source, progress_bar() as progress:
        shop = here, seed, progress, checkpoints
        workshop = ClusterWorkshop(*shop, backend=settings.backend) if cluster else Workshop(*shop)
        training = train(source, target, settings, workshop, start)
        classifier = (
            CatalogClassifier.from_settings(settings)
            .set_params(backend="cpu")
            .adopt(training.model)
        )
        findings = training_findings(training, classifier.labeller(), with_regions=bool(report))
    save(classifier, out)
    checkpoints.clear()
    remark_on(training.prepared.profile)
    remark(training.remarks)
    write_page(findings, report, f"SmartCart, trained on {file.name}")
    if as_json:
        rule, (result,) = training.model.rule, findings.models.values()
        review = {
            "precision": rule.precision,
            "threshold": rule.threshold if rule.is_reachable else None,
            "coverage": rule.coverage,
        }
        held_out = {"held_out_rows": result.scorecard.rows, "model": result.name, "out": str(out)}
        show_json(model_json(result) | review | held_out | profile_json(training.prepared.profile))
    else:
        show_findings(findings)
        say(f"Saved {out}.")
