"""A file, or a folder of parts, that can be read in chunks as often as needed."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from itertools import chain
from os import PathLike
from pathlib import Path

import pandas as pd

from ..errors import CatalogError, OutputError
from ..values.conventions import Conventions
from ..values.names import name_key
from .atomic import STANDARD_STREAM
from .chunks import Chunk, ReadOptions
from .formats import READERS, format_of
from .input_file import DAMAGE, InputFile
from .parts import find_parts, shown_name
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


@contextmanager
def _reading(name: str) -> Iterator[None]:
    with naming(name):
        try:
            yield
        except (OSError, *DAMAGE) as error:
            raise CatalogError(f"It cannot be read: {error}.") from error


class FileSource(Source):
    def __init__(self, path: str | PathLike[str], options: ReadOptions | None = None) -> None:
        path = Path(path)
        self.name, self.options = shown_name(path), options or ReadOptions()
        if path != STANDARD_STREAM and not path.exists():
            raise CatalogError(f"{path} does not exist. Check the path.")
        notes: list[str] = []
        with _reading(self.name):
            self.parts = find_parts(path, notes)
        self.notes = dict.fromkeys(notes)  # in order, and once however often the file is read

    def _read(self, part: InputFile) -> Iterator[Chunk]:
        with _reading(part.name):
            for chunk in READERS[format_of(part, self.options)](part, self.options):
                if self.options.names:
                    chunk.table.columns = pd.Index(self.options.names)
                for name, value in part.partition.items():
                    chunk.table[name] = value
                short = Path(part.name).name
                self.notes.update(dict.fromkeys(f"{short}: {note}" for note in chunk.notes))
                yield chunk

    @cached_property
    def first(self) -> Chunk:
        return next(self._read(self.parts[0]))

    @cached_property
    def columns(self) -> list[str]:
        return list(self.first.table.columns)

    @cached_property
    def format(self) -> str:
        with _reading(self.parts[0].name):
            return format_of(self.parts[0], self.options)

    def conventions(self) -> Conventions:
        options = self.options
        return Conventions(options.decimal, options.date_order, self.first.dialect.separator == ";")

    def chunks_of(self, number: int) -> Iterator[Chunk]:
        """The rows of one part, under the first part's column names."""
        part = self.parts[number]
        for chunk in self._read(part):
            if number == 0 and "columns" not in vars(self):
                vars(self).setdefault("first", chunk)  # so that it is not read twice
            names = {name_key(name): name for name in self.columns}
            if set(map(name_key, chunk.table.columns)) != names.keys():
                first = self.parts[0].name
                raise CatalogError(f"{part.name} does not have the same columns as {first}.")
            table = chunk.table
            if table.columns.tolist() != self.columns:
                table = table.set_axis([names[name_key(n)] for n in table], axis=1)[self.columns]
            yield replace(
                chunk, table=table, done=(number + chunk.done) / len(self.parts), part=number
            )

    @property
    def is_one_chunk(self) -> bool:
        return len(self.parts) == 1 and self.first.is_last

    def chunks(self) -> Iterator[Chunk]:
        if "first" in vars(self) and self.is_one_chunk:
            return iter([self.first])
        return chain.from_iterable(map(self.chunks_of, range(len(self.parts))))

    def read(self) -> pd.DataFrame:
        """All the rows that could be read, with their cells as they were."""
        return pd.concat([chunk.clear_rows() for chunk in self.chunks()])
