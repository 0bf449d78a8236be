"""The ``smartcart`` command."""

import io
import sys
import warnings

import typer

from . import audit, compare, demo, evaluate, generate, inspect, predict, scale, train
from .options import with_groups

app = typer.Typer(
    help="Sort products into categories, and find out whether that needs a neural network.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in generate, inspect, compare, train, evaluate, predict, audit, scale, demo:
    app.command(module.__name__.rpartition(".")[2])(with_groups(module.run))


def _as_remark(message: Warning | str, *place: object, **more: object) -> None:
    from .terminal import remark

    remark([str(message)])


def _unless_already_told(unraisable: "sys.UnraisableHookArgs") -> None:
    """Files that a library left open on a full disk fail again as Python closes them."""
    if not isinstance(unraisable.exc_value, OSError):
        sys.__unraisablehook__(unraisable)


def main() -> None:
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    warnings.showwarning = _as_remark
    try:
        app(prog_name="smartcart")
    except (ValueError, RuntimeError, MemoryError) as error:
        from ..backend import BackendError
        from ..data import CatalogError
        from ..nets import DivergenceError
        from .terminal import complain

        if isinstance(error, MemoryError):
            complain("Memory ran out. Try --effort fast, fewer columns, or --device cpu.")
        elif isinstance(error, CatalogError | BackendError | DivergenceError):
            complain(str(error))
        else:
            raise
        sys.unraisablehook = _unless_already_told
        sys.exit(2)
