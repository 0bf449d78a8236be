from typing import Annotated

from typer import Option

from . import options


def run(
    model: options.Model,
    file: options.File,
    target: Annotated[
        str | None,
        Option(metavar="COLUMN", help="The label column; by default, the one trained on."),
    ] = None,
    include_seen: Annotated[
        bool, Option("--include-seen", help="Also score the products that it was trained on.")
    ] = False,
    report: options.Report = None,
    cluster: options.Cluster = None,
    how: options.ReadingGroup = options.READING,
    device: options.Device = "cpu",
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Score a model on new labelled products."""
    from ..catalog.findings.summaries import evaluation_findings
    from ..catalog.predict.evaluating import evaluate_file
    from ..data.dataset.profile import profile_under
    from ..data.files.atomic import check_outputs
    from .inputs import labelled_source, labeller_from, reading
    from .showing import model_json, show_findings, write_page
    from .terminal import progress_bar, remark, show_json

    check_outputs([report], [model, file])
    labeller = labeller_from(model, device, cluster)
    spec = labeller.model.spec
    source, labels = labelled_source(file, target or spec.target.column, how, spec)
    with reading(source, cluster, device) as source, progress_bar() as progress:
        evaluation = evaluate_file(labeller, source, labels, include_seen, progress)
        profile = profile_under(spec, source, labels) if report else None
    findings = evaluation_findings(evaluation, labeller, profile)
    remark(evaluation.remarks)
    write_page(findings, report, f"SmartCart: {model.name} on {file.name}")
    if as_json:
        result, card = next(iter(findings.models.values()), None), evaluation.scorecard
        counts = {
            "rows": card.rows if card else 0,
            "products": card.products if card else 0,
            "set_aside": evaluation.seen,
        }
        review = {"coverage": evaluation.coverage, "precision": evaluation.precision}
        leaky = {"accuracy_with_suspects": evaluation.accuracy_with_suspects}
        show_json(counts | model_json(result) | leaky | review)
    else:
        show_findings(findings)
