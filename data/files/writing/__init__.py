"""Tables written a chunk at a time. The output's ending chooses the writer."""

import shutil
import sys
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory

from ...errors import OutputError
from ..atomic import STANDARD_STREAM, whole_file, whole_stream
from ..file_source import FileSource
from ..formats import FORMATS
from ..input_file import ending_of
from .base import Copier, Output, TableWriter, Writer, zip_with
from .delimited import CsvCopier, CsvWriter, separator_for
from .feed import FeedCopier
from .json_objects import JsonCopier, JsonLinesCopier, JsonLinesWriter, JsonWriter
from .ods import OdsCopier
from .parquet import ParquetCopier, ParquetWriter
from .xlsx import XlsxCopier, XlsxWriter

_WRITERS: dict[str, type[TableWriter]] = {
    "csv": CsvWriter,
    "json": JsonWriter,
    "jsonl": JsonLinesWriter,
    "parquet": ParquetWriter,
    "xlsx": XlsxWriter,
}
_COPIERS: dict[str, type[Copier]] = {
    "csv": CsvCopier,
    "json": JsonCopier,
    "jsonl": JsonLinesCopier,
    "xml": FeedCopier,
    "parquet": ParquetCopier,
    "xlsx": XlsxCopier,
    "ods": OdsCopier,
}
_BINARY = ("parquet", "xlsx", "ods")


def _has_macros(source: FileSource) -> bool:
    """Excel refuses a workbook whose ending says otherwise."""
    with zipfile.ZipFile(source.parts[0].seekable()) as archive:
        return b"macroEnabled.main" in archive.read("[Content_Types].xml")


def _format_for(path: Path, source: FileSource | None) -> str | None:
    ending = ending_of(path)
    if not ending and (path == STANDARD_STREAM or path.suffix.lower() == ".zip"):
        return source.format if source and source.format != "xls" else "csv"
    if source and {source.format, FORMATS.get(ending)} == {"json", "jsonl"}:
        return source.format if ending == source.parts[0].ending else FORMATS[ending]
    return FORMATS.get(ending)


def _may_copy(path: Path, source: FileSource) -> bool:
    name, ending = _format_for(path, source), ending_of(path)
    if name != source.format or len(source.parts) > 1 or source.parts[0].partition:
        return False
    return name != "xlsx" or not ending or _has_macros(source) == (ending == ".xlsm")


def check_table_format(path: Path, source: FileSource | None = None, is_copy: bool = False) -> None:
    """With ``is_copy``, the output will have every row of ``source``, in order."""
    name = _format_for(path, source)
    if path.suffix.lower() == ".gz" and name in _BINARY:
        raise OutputError(f"{path} would be packed twice. Leave out the .gz.")
    if path == STANDARD_STREAM and name in _BINARY and sys.stdout.isatty():
        raise OutputError(f"The output would be {name}, not text. Redirect it, or name a file.")
    is_new = name in _WRITERS and ending_of(path) != ".xlsm"
    is_copied = is_copy and name in _COPIERS and (source is None or _may_copy(path, source))
    if not (is_new or is_copied or (not ending_of(path) and name)):
        raise OutputError(
            f"{path} needs one of the endings .csv, .tsv, .xlsx, .parquet, .json or .jsonl. Only a "
            "whole file that came as .xlsm, .ods or a feed is also written as one."
        )


class Outputs:
    """Files that replace earlier ones only when every one of them is complete."""

    def __init__(self, stack: ExitStack, source: FileSource | None) -> None:
        self._stack, self._source = stack, source
        self._writers: list[Writer] = []
        self._packing = ExitStack()
        self.remarks: list[str] = []

    def _output(self, path: Path) -> Output:
        target = whole_stream() if path == STANDARD_STREAM else whole_file(path)
        draft = self._stack.enter_context(target)
        if path.suffix.lower() == ".zip":
            folder = self._stack.enter_context(TemporaryDirectory(prefix=".", dir=draft.parent))
            self._packing.callback(self._zip, Path(folder, "table"), draft, path)
            draft = Path(folder, "table")
        stack = self._stack.enter_context(ExitStack())
        return Output(path, ending_of(path), draft, stack, self._source, self.remarks)

    def _zip(self, table: Path, draft: Path, path: Path) -> None:
        source, name = self._source, path.stem
        if not ending_of(path):
            name += f".{_format_for(path, source)}"
        with ExitStack() as stack:
            others, part = None, source.parts[0] if source else None
            is_copy = any(isinstance(w, Copier) and w.output.path == path for w in self._writers)
            if is_copy and part and part.member and PurePath(part.member).suffix.lower() != ".gz":
                others, name = stack.enter_context(zipfile.ZipFile(part.path)), part.member
            elif part and part.member and self._writers[0].output.path == path:
                self.remarks.append(f"{path.name} holds one table, and no other file of the input.")
            with table.open("rb") as written, zip_with(draft, name, others) as member:
                shutil.copyfileobj(written, member)

    def _new(self, output: Output) -> TableWriter:
        check_table_format(output.path, self._source)
        writer = _WRITERS.get(_format_for(output.path, self._source) or "", CsvWriter)(output)
        self._writers.append(writer)
        return writer

    def table(self, path: Path) -> TableWriter:
        """For any rows."""
        return self._new(self._output(path))

    def copy(self, path: Path) -> Writer:
        """For every row of the source. In the source's own format, all else stays as it is."""
        output, source = self._output(path), self._source
        check_table_format(path, source, is_copy=True)
        if source is None or source.format not in _COPIERS or not _may_copy(path, source):
            return self._new(output)
        if source.format == "csv" and separator_for(output) != output.dialect.separator:
            return self._new(output)
        self._writers.append(_COPIERS[source.format](output, source))
        return self._writers[-1]

    def finish(self) -> None:
        for writer in self._writers:
            writer.finish()
        self._packing.close()


@contextmanager
def writing(source: FileSource | None = None) -> Iterator[Outputs]:
    """``source`` is the file that the rows came from."""
    with ExitStack() as stack:
        outputs = Outputs(stack, source)
        yield outputs
        outputs.finish()
