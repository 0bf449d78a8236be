"""A file, or a folder of parts, that can be read in chunks as often as needed."""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from itertools import chain
from os import PathLike
from pathlib import Path
from urllib.parse import unquote

import pandas as pd

from ..errors import CatalogError, OutputError
from ..values.conventions import Conventions
from ..values.names import name_key
from .chunks import Chunk, ReadOptions
from .formats import READERS, format_of
from .formats.delimited import read_delimited
from .source import Source


@contextmanager
def naming(path: object) -> Iterator[None]:
    """Put the file's name before any complaint about its contents."""
    try:
        yield
    except CatalogError as error:
        if isinstance(error, OutputError) or str(error).startswith(
            (f"{path}:", f"{path} ", f"{path}{os.sep}")
        ):
            raise
        raise CatalogError(f"{path}: {error}") from error


class FileSource(Source):
    def __init__(self, path: str | PathLike[str], options: ReadOptions | None = None) -> None:
        self.path, self.options = Path(path), options or ReadOptions()
        self.notes: dict[str, None] = {}  # in order, and once however often the file is read
        if not self.path.exists():
            raise CatalogError(f"{self.path} does not exist. Check the path.")
        self.parts = self._find_parts() if self.path.is_dir() else [self.path]
        if not all(part.is_file() for part in self.parts):
            raise CatalogError(f"{self.path} is not a file. Save the data as one.")

    def _find_parts(self) -> list[Path]:
        parts = [
            part
            for part in sorted(self.path.rglob("*"))
            if part.is_file()
            and format_of(part) in READERS
            and not any(name[0] in "._~" for name in part.relative_to(self.path).parts)
        ]
        if not parts:
            raise CatalogError(f"{self.path} holds no CSV, Parquet, xlsx or JSON Lines files.")
        return parts

    def _read(self, part: Path) -> Iterator[Chunk]:
        if format_of(part) == ".xls":
            raise CatalogError(f"{part} is in Excel's old format. Save it as xlsx or CSV.")
        # Tools that partition by a column move it into the folders' names.
        folders = part.relative_to(self.path).parts[:-1]
        partition = dict(unquote(name).split("=", 1) for name in folders if "=" in name)
        with naming(part):
            try:
                for chunk in READERS.get(format_of(part), read_delimited)(part, self.options):
                    if self.options.names:
                        chunk.table.columns = pd.Index(self.options.names)
                    for name, value in partition.items():
                        chunk.table[name] = "" if value == "__HIVE_DEFAULT_PARTITION__" else value
                    self.notes.update(dict.fromkeys(f"{part.name}: {note}" for note in chunk.notes))
                    yield chunk
            except (OSError, EOFError, zlib.error) as error:
                raise CatalogError(f"It cannot be read: {error}.") from error

    @cached_property
    def first(self) -> Chunk:
        return next(self._read(self.parts[0]))

    @cached_property
    def columns(self) -> list[str]:
        return list(self.first.table.columns)

    def conventions(self) -> Conventions:
        options = self.options
        return Conventions(options.decimal, options.date_order, self.first.separator == ";")

    def chunks_of(self, number: int) -> Iterator[Chunk]:
        """The rows of one part, under the first part's column names."""
        part, names = self.parts[number], {name_key(name): name for name in self.columns}
        for chunk in self._read(part):
            if set(map(name_key, chunk.table.columns)) != names.keys():
                raise CatalogError(f"{part} does not have the same columns as {self.parts[0]}.")
            table = chunk.table.rename(columns=lambda name: names[name_key(name)])[self.columns]
            yield replace(
                chunk, table=table, done=(number + chunk.done) / len(self.parts), part=number
            )

    @property
    def is_one_chunk(self) -> bool:
        return len(self.parts) == 1 and self.first.is_last

    def chunks(self) -> Iterator[Chunk]:
        if self.is_one_chunk:
            return iter([self.first])
        return chain.from_iterable(map(self.chunks_of, range(len(self.parts))))

    def read(self) -> pd.DataFrame:
        """All the rows that could be read, with their cells as they were."""
        return pd.concat([chunk.clear_rows() for chunk in self.chunks()])
