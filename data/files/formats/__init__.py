"""A reader for each file format. `READERS` says which one opens a file."""

from collections.abc import Callable, Iterator
from pathlib import Path

from ..chunks import Chunk, ReadOptions
from .delimited import read_delimited
from .json_lines import read_json_lines
from .parquet import read_parquet
from .workbook import read_workbook

READERS: dict[str, Callable[[Path, ReadOptions], Iterator[Chunk]]] = {
    ".csv": read_delimited,
    ".tsv": read_delimited,
    ".jsonl": read_json_lines,
    ".ndjson": read_json_lines,
    ".json": read_json_lines,
    ".parquet": read_parquet,
    ".pq": read_parquet,
    ".xlsx": read_workbook,
    ".xlsm": read_workbook,
}


def format_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix
