from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from . import options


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
        Literal["mlp", "logistic", "logistic_binned", "perceptron"] | None,
        Option(help="The kind of model.", show_default="mlp"),
    ] = None,
    effort: Annotated[
        options.EffortName | None,
        Option(help="How much time to trade for accuracy.", show_default="balanced"),
    ] = None,
    precision: Annotated[
        float | None,
        Option(
            metavar="P", help="The share of unreviewed labels that must be right, such as 0.95."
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
    columns: options.ColumnsGroup = options.COLUMNS,
    time: options.Time = None,
    how: options.ReadingGroup = options.READING,
    device: options.Device = "cpu",
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Train a model, score it on held-out products, and save it."""
    from ..catalog import CatalogClassifier, save
    from ..catalog.findings.summaries import training_findings
    from ..catalog.saving.model_file import load_catalog_model
    from ..catalog.train.checkpoints import Checkpoints
    from ..data.files.atomic import check_outputs
    from .inputs import labelled_source, reading
    from .showing import remark_on, show_findings, training_json, write_page
    from .terminal import progress_bar, remark, say, show_json

    check_outputs([out, report], [file, earlier])
    classifier = load_catalog_model(earlier, "cpu") if earlier else CatalogClassifier()
    given: dict[str, object] = {"model": model, "effort": effort}
    given |= vars(replace(columns, time=time))
    classifier.set_params(**{name: value for name, value in given.items() if value})
    precision = classifier.precision if precision is None else precision
    classifier.set_params(precision=precision, backend=device, random_state=seed)
    classifier.settings()  # a bad option is refused before any file is blamed for it
    spec = classifier.trained_.spec if earlier else None
    source, labels = labelled_source(file, target, how, spec)
    checkpoints = Checkpoints(out.with_name(f"{out.name}.checkpoints"), resume, checkpoint_every)
    with reading(source, cluster, device) as source, progress_bar() as progress:
        training = classifier.fit_source(source, labels, bool(earlier), (), progress, checkpoints)
        labeller = classifier.set_params(backend="cpu").labeller()
        findings = training_findings(training, labeller, with_regions=bool(report))
    save(classifier, out)
    checkpoints.clear()
    remark_on(training.dataset.profile)
    remark(training.assessment.remarks)
    write_page(findings, report, f"SmartCart, trained on {file.name}")
    if as_json:
        show_json(training_json(training, findings) | {"out": str(out)})
    else:
        show_findings(findings)
        say(f"Saved {out}.")
