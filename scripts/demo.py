from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from . import options


def run(
    name: Annotated[
        str, Argument(metavar="[NAME]", help="lab, neuron, digits, sigmoid or tiny.")
    ] = "lab",
    data: Annotated[
        Path | None, Option(metavar="FILE", help="Your own data, in place of the built-in set.")
    ] = None,
    report: options.Report = None,
    device: options.Device = "cpu",
    seed: Annotated[
        int | None,
        Option(min=0, max=2**32 - 1, help="For the weights; by default, the textbook's."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Run a textbook experiment."""
    from ..catalog.experiments.demos import run_demo
    from ..data.files.atomic import check_outputs
    from .showing import demo_json, show_demo, write_page
    from .terminal import say, show_json

    check_outputs([report], [data])
    demo = run_demo(name, data, device, seed, lambda line: say(line, stderr=as_json))
    write_page(demo, report, f"SmartCart demo: {name}")
    if as_json:
        show_json(demo_json(demo))
    else:
        show_demo(demo)
