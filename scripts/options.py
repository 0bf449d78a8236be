"""Arguments and options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


class DeviceName(StrEnum):
    cpu = "cpu"
    gpu = "gpu"
    gpu_tf32 = "gpu-tf32"
    gpu_bf16 = "gpu-bf16"


class EffortName(StrEnum):
    fast = "fast"
    balanced = "balanced"
    best = "best"


CATALOG_HELP = "CSV, TSV, xlsx, Parquet or JSON Lines; or a folder of such parts."
File = Annotated[Path, Argument(metavar="FILE", help=CATALOG_HELP)]
Model = Annotated[Path, Argument(metavar="MODEL", help="A model written by train.")]
Target = Annotated[
    str, Option(metavar="COLUMN", help="The label column: its name, or its position from 1.")
]
Device = Annotated[DeviceName, Option(help="Where to compute.")]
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
        help="Set a kind: number, category, text, date, vector or id. Repeatable.",
    ),
]
Group = Annotated[
    str | None, Option(metavar="COLUMN", help="Keep rows that share this on one side of a split.")
]
Time = Annotated[
    str | None, Option(metavar="COLUMN", help="Hold out the latest rows by this column.")
]

Encoding = Annotated[
    str | None, Option(metavar="NAME", help="The file's text encoding, such as cp1251.")
]
Header = Annotated[
    bool | None, Option("--header/--no-header", help="Whether the first row names the columns.")
]
Sheet = Annotated[
    str | None, Option(metavar="NAME", help="The sheet of a workbook; by default the largest.")
]
Decimal = Annotated[
    str | None, Option(metavar=".|,", help="The decimal mark, where 1,234 is ambiguous.")
]
DateOrder = Annotated[str | None, Option(metavar="dmy|mdy", help="For dates such as 01/02/2024.")]
