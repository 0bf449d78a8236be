"""Results on standard output; progress and remarks on standard error. Users' text stays text."""

import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

import rich.box
import rich.progress
import rich.table
from rich.console import Console
from rich.text import Text

from ..data.files.atomic import STANDARD_STREAM
from ..data.progress import Progress
from ..data.values.cells import printable

if TYPE_CHECKING:
    from ..catalog.findings.tables import Table

_MOST_REMARKS = 25


def _console(stderr: bool = False) -> Console:
    console = Console(stderr=stderr, highlight=False, markup=False, emoji=False)
    if not console.is_terminal:
        console.width = 160
    return console


def say(*lines: str, style: str = "", stderr: bool = False) -> None:
    console = _console(stderr)
    for line in lines:
        console.print(Text(printable(line), style), soft_wrap=not console.is_terminal)


def remark(remarks: Iterable[str]) -> None:
    remarks = list(remarks)
    if len(remarks) > _MOST_REMARKS + 1:
        remarks[_MOST_REMARKS:] = [f"{len(remarks) - _MOST_REMARKS:,} more notes are not shown."]
    say(*(f"Note: {text}" for text in remarks), style="yellow", stderr=True)


def complain(message: str) -> None:
    say(f"Error: {message}", style="red", stderr=True)


def show(content: "Table") -> None:
    if not content.rows:
        return
    table = rich.table.Table(
        box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True
    )
    for name in content.header:
        is_number = name.startswith(">")
        table.add_column(
            Text(printable(name[is_number:])),
            justify="right" if is_number else "left",
            overflow="fold",
        )
    for row in content.rows:
        table.add_row(*(Text(printable(cell, 100)) for cell in row))
    _console().print("", table, "")


def results_beside(*tables: Path | None) -> AbstractContextManager[object]:
    """Where a table goes to standard output, what is said of it goes to standard error."""
    return redirect_stdout(sys.stderr) if STANDARD_STREAM in tables else nullcontext()


def show_json(result: dict[str, Any]) -> None:
    print(json.dumps(result, indent=2))


@contextmanager
def progress_bar() -> Iterator[Progress]:
    console = _console(stderr=True)
    columns = (
        "{task.description}",
        rich.progress.BarColumn(),
        rich.progress.TaskProgressColumn(),
        rich.progress.TimeElapsedColumn(),
    )
    with rich.progress.Progress(
        *columns,
        console=console,
        transient=True,
        disable=not console.is_terminal,
        refresh_per_second=4,
    ) as bar:
        task = bar.add_task("Starting", total=1.0001)  # a finished task would stop the clock
        yield lambda description, done: bar.update(task, description=description, completed=done)
