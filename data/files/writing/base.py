"""What every writer does, and the text and zip files that they write into."""

import gzip
import io
import shutil
import zipfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, cast

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ...arrays import Cells
from ...errors import CatalogError
from ...values.cells import Strings, buffers
from ..chunks import Chunk, Dialect, Encoding
from ..file_source import FileSource
from ..input_file import DAMAGE


@dataclass(frozen=True)
class Output:
    path: Path  # as the user named it
    ending: str
    draft: Path
    stack: ExitStack  # closed whether or not the writing succeeds
    source: FileSource | None
    remarks: list[str] = field(default_factory=list)

    @property
    def dialect(self) -> Dialect:
        """That of the file which the cells came from."""
        return self.source.first.dialect if self.source else Dialect()

    def header(self, table: pd.DataFrame) -> list[str]:
        """With blank and repeated names as the input had them."""
        return [self.dialect.header.get(name, str(name)) for name in table.columns]


class Writer(ABC):
    """Writes an input's rows, with more columns."""

    def __init__(self, output: Output) -> None:
        self.output, self.rows = output, 0
        self.escaped = 0  # cells that a spreadsheet would have taken for formulas

    @abstractmethod
    def extend(self, chunk: Chunk, added: pd.DataFrame) -> None:
        """Every chunk of the input comes, in order. ``added`` has the index of its table."""

    @abstractmethod
    def finish(self) -> None: ...


class TableWriter(Writer):
    """Makes a new file, of any rows."""

    _is_open = False

    def write(self, table: pd.DataFrame) -> None:
        if not self._is_open:
            self._open(table)
            self._is_open = True
        self._append(table)
        self.rows += len(table)

    def extend(self, chunk: Chunk, added: pd.DataFrame) -> None:
        self.write(pd.concat([chunk.table, added], axis=1))

    @abstractmethod
    def _open(self, table: pd.DataFrame) -> None: ...

    @abstractmethod
    def _append(self, table: pd.DataFrame) -> None: ...


class Copier(Writer):
    """Copies the input file, and changes nothing but what it adds."""

    def __init__(self, output: Output, source: FileSource) -> None:
        super().__init__(output)
        self.file = source.parts[0]

    def extend(self, chunk: Chunk, added: pd.DataFrame) -> None:
        self._copy(chunk, added)
        self.rows += len(added)

    @abstractmethod
    def _copy(self, chunk: Chunk, added: pd.DataFrame) -> None: ...

    def _remark_on_no_header(self, added: pd.DataFrame) -> None:
        self.output.remarks.append(
            f"The file has no header. The columns added at its end are {', '.join(added.columns)}."
        )


class TextOutput:
    """Takes UTF-8, and ends in ``encoding`` if that has every character."""

    def __init__(self, output: Output, encoding: Encoding, errors: str = "strict") -> None:
        self._output, self._encoding, self._errors = output, encoding, errors
        self._is_direct = encoding.codec == "utf-8"
        self._file = output.stack.enter_context(self._draft() if self._is_direct else self._spool())
        self.write("\ufeff".encode() * encoding.has_mark)

    def _spool(self) -> IO[bytes]:
        return TemporaryFile(dir=self._output.draft.parent)

    def _draft(self) -> IO[bytes]:
        if self._output.path.suffix.lower() == ".gz":
            file = self._output.stack.enter_context(self._output.draft.open("wb", buffering=0))
            return cast(IO[bytes], gzip.GzipFile("", "wb", 6, file))  # or it holds the draft's name
        return self._output.draft.open("wb")

    def write(self, text: Any) -> None:
        self._file.write(text)

    def write_all(self, strings: Strings) -> None:
        for part in strings.chunks if isinstance(strings, pa.ChunkedArray) else [strings]:
            offsets, text = buffers(part)
            self.write(text[offsets[0] : offsets[-1]].data)

    def _recode(self, text: io.TextIOWrapper, codec: str) -> None:
        text.seek(0)
        with self._draft() as draft:
            while block := text.read(2**22):
                draft.write(block.encode(codec, self._errors))

    def finish(self) -> None:
        if self._is_direct:
            self._file.close()
            return
        with io.TextIOWrapper(self._file, "utf-8", newline="") as text:
            try:
                self._recode(text, self._encoding.codec)
            except UnicodeEncodeError as error:
                self._recode(text, "utf-8")
                self._output.remarks.append(
                    f"The output is in UTF-8, since the added cells need a character that "
                    f'{self._encoding.codec} lacks: "{error.object[error.start]}".'
                )


@contextmanager
def zip_with(
    draft: Path, member: str, others: zipfile.ZipFile | None = None
) -> Iterator[IO[bytes]]:
    """Yield a member to write. Those of ``others`` are copied around it, in their order."""

    def copy(infos: list[zipfile.ZipInfo]) -> None:
        for info in infos:
            assert others
            new = zipfile.ZipInfo(info.filename, info.date_time)
            new.compress_type, new.external_attr = info.compress_type, info.external_attr
            new.file_size = info.file_size
            try:
                with others.open(info) as old, archive.open(new, "w") as file:
                    shutil.copyfileobj(old, file)
            except (*DAMAGE, RuntimeError) as error:
                raise CatalogError(
                    f"Its part {info.filename} cannot be copied: {error}."
                ) from error

    infos = others.infolist() if others else []
    at = next((i for i, info in enumerate(infos) if info.filename == member), len(infos))
    with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
        copy(infos[:at])
        # Spreadsheets refuse the extension for large members, so it is used only when needed.
        with TemporaryFile(dir=draft.parent) as written:
            yield written
            is_large = written.tell() >= zipfile.ZIP64_LIMIT
            written.seek(0)
            with archive.open(member, "w", force_zip64=is_large) as file:
                shutil.copyfileobj(written, file)
        copy(infos[at + 1 :])


def joined(parts: list[Any], between: str = "") -> Strings:
    """Row by row. A part is a column of strings, or one string for every row."""
    typed = [
        pa.scalar(p, pa.large_string()) if isinstance(p, str) else p for p in (*parts, between)
    ]
    return pc.binary_join_element_wise(*typed)


def rendered(column: Cells, render: Callable[[Any], Any]) -> NDArray[Any]:
    """Each different value is rendered once. A missing one comes as None."""
    codes, values = pd.factorize(column)
    return np.array([*map(render, values.tolist()), render(None)], dtype=object)[codes]
