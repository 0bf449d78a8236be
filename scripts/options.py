"""Arguments and options that several commands share."""

from collections.abc import Callable
from inspect import Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

if TYPE_CHECKING:
    from ..data.columns.options import ColumnOptions
    from ..data.files.chunks import ReadOptions


EffortName = Literal["fast", "balanced", "best"]
CATALOG_HELP = "CSV, a workbook, Parquet, JSON or a feed; a zip or folder of them; or - for a pipe."
File = Annotated[Path, Argument(metavar="FILE", help=CATALOG_HELP)]
Out = Annotated[
    Path,
    Option("--out", metavar="OUT", help="Its ending chooses the format; - is standard output."),
]
Model = Annotated[Path, Argument(metavar="MODEL", help="A model written by train.")]
TargetColumn = Annotated[
    str, Option(metavar="COLUMN", help="The label column: its name, or its position from 1.")
]
Device = Annotated[Literal["cpu", "gpu", "gpu-tf32", "gpu-bf16"], Option(help="Where to compute.")]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, help="The same seed gives the same result.")]
Effort = Annotated[EffortName, Option(help="How much time to trade for accuracy.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Report = Annotated[
    Path | None, Option(metavar="PAGE", help="Also write a web page of the results.")
]
Cluster = Annotated[
    str | None,
    Option(metavar="ADDRESS", help='Run on this Dask scheduler, or "local" to start one.'),
]

Ignore = Annotated[
    list[str] | None, Option(metavar="COLUMN", help="Leave a column out. Repeatable.")
]
Use = Annotated[
    list[str] | None,
    Option(metavar="COLUMN", help="Keep a column that would be left out. Repeatable."),
]
Types = Annotated[
    list[str] | None,
    Option(
        "--type",
        metavar="COLUMN=KIND",
        help="Set a kind: number, category, text, date, attributes, vector or id. Repeatable.",
    ),
]
Group = Annotated[
    str | None, Option(metavar="COLUMN", help="Keep rows that share this on one side of a split.")
]
Time = Annotated[
    str | None, Option(metavar="COLUMN", help="Hold out the latest rows by this column.")
]


def _reading(
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="The file's text encoding, such as cp1251.")
    ] = None,
    header: Annotated[
        bool | None, Option("--header/--no-header", help="Whether the first row names the columns.")
    ] = None,
    sheet: Annotated[
        str | None, Option(metavar="NAME", help="A workbook's sheet, if the wrong one is read.")
    ] = None,
    decimal: Annotated[
        str | None, Option(metavar=".|,", help="The decimal mark, where 1,234 is ambiguous.")
    ] = None,
    date_order: Annotated[
        str | None, Option(metavar="dmy|mdy", help="For dates such as 01/02/2024.")
    ] = None,
) -> "ReadOptions":
    from ..data.files.chunks import ReadOptions

    return ReadOptions(encoding, header, sheet, decimal, date_order)


def _columns(
    ignore: Ignore = None, use: Use = None, types: Types = None, group: Group = None
) -> "ColumnOptions":
    from ..data import CatalogError
    from ..data.columns.options import ColumnOptions

    for setting in types or ():
        if "=" not in setting:
            raise CatalogError(f'--type takes COLUMN=KIND, such as price=number, not "{setting}".')
    kinds = dict(setting.rsplit("=", 1) for setting in types or ())
    return ColumnOptions(ignore or (), use or (), kinds, group)


# As a parameter's default, each stands for a group of options. See `with_groups`.
READING: Any = _reading
COLUMNS: Any = _columns
type ReadingGroup = ReadOptions
type ColumnsGroup = ColumnOptions


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Typer sees each group's own options, and the command gets what the group makes of them."""
    parameters = signature(command).parameters.values()
    groups = {each.name: each.default for each in parameters if each.default in (READING, COLUMNS)}
    spread = [
        option
        for each in parameters
        for option in (
            signature(each.default).parameters.values() if each.name in groups else [each]
        )
    ]

    def run(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(*map(given.pop, signature(group).parameters))
        command(**given)

    run.__doc__ = command.__doc__
    run.__annotations__ = {each.name: each.annotation for each in spread}
    vars(run)["__signature__"] = Signature(spread)
    return run
