"""The files that make up a table: one file, a folder, a zip, or what a pipe brings."""

import atexit
import os
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import nullcontext
from functools import cache
from pathlib import Path, PurePath, PurePosixPath
from urllib.parse import unquote

from .. import limits
from ..errors import CatalogError
from .atomic import STANDARD_STREAM
from .formats import FORMATS, is_workbook
from .input_file import InputFile, ending_of

# Beside other tables, these are a read-me, a manifest, or the same rows again.
_LAST_RESORTS = (".json", ".xml", ".txt", ".zip")
# Their folders also hold deleted rows, which only their logs tell apart.
_TABLE_FORMATS = {
    "_delta_log": "a Delta Lake",
    ".hoodie": "an Apache Hudi",
    "metadata/*.metadata.json": "an Apache Iceberg",
}


def shown_name(path: Path) -> str:
    return "standard input" if path == STANDARD_STREAM else str(path)


@cache
def _kept(path: Path, stream: object) -> Path:
    """A pipe can be read only once, and a table is read several times."""
    descriptor, name = tempfile.mkstemp(prefix="smartcart-")
    atexit.register(Path(name).unlink, missing_ok=True)
    is_standard = path == STANDARD_STREAM
    with (
        os.fdopen(descriptor, "wb") as copy,
        nullcontext(sys.stdin.buffer) if is_standard else path.open("rb") as pipe,
    ):
        if pipe.isatty():
            raise CatalogError("It is the terminal. Pipe a file in, or name one.")
        while block := pipe.read(2**20):
            limits.check_bytes(copy.tell() + len(block), limits.PIPED_BYTES, "Name a file instead.")
            copy.write(block)
    return Path(name)


def _is_hidden(name: str) -> bool:
    return name[0] in "._~"


def _refuse_table_format(name: str) -> CatalogError:
    return CatalogError(
        f"It is {name} table, whose files include deleted rows. Export its current rows as "
        "Parquet or CSV."
    )


def _check_plain(folder: Path) -> None:
    for mark, name in _TABLE_FORMATS.items():
        if any(folder.glob(mark)):
            raise _refuse_table_format(name)


def _files_under(root: Path) -> Iterator[PurePath]:
    """Links are followed, but nothing is listed twice, so a circle of them ends."""
    seen = {root.resolve()}

    def are_new(folder: Path, names: list[str]) -> Iterator[str]:
        for name in sorted(names, key=lambda name: ((folder / name).is_symlink(), name)):
            if not _is_hidden(name) and (real := (folder / name).resolve()) not in seen:
                seen.add(real)
                yield name

    def fail(error: OSError) -> None:
        raise error

    for parent in root.resolve().parents[:3]:  # it may be one partition of such a table
        _check_plain(parent)
    for folder, folders, files in root.walk(on_error=fail, follow_symlinks=True):
        _check_plain(folder)
        folders[:] = are_new(folder, folders)
        yield from ((folder / name).relative_to(root) for name in are_new(folder, files))


def _tables_among(files: list[PurePath], notes: list[str]) -> list[PurePath]:
    def rank(file: PurePath) -> int:
        ending = ".zip" if file.suffix.lower() == ".zip" else ending_of(file)
        if ending in _LAST_RESORTS:
            return 1 + _LAST_RESORTS.index(ending)
        return 0 if ending in FORMATS else len(_LAST_RESORTS) + 1

    best = min(map(rank, files), default=None)
    if best is None or (best > len(_LAST_RESORTS) and len(files) > 1):
        raise CatalogError("It holds no CSV, workbook, Parquet, JSON or XML files.")
    if skipped := [file for file in files if best < rank(file) <= len(_LAST_RESORTS)]:
        notes.append(f"{len(skipped):,} file(s) such as {min(skipped)} are not read.")
    return sorted(file for file in files if rank(file) == best)


def _partition(file: PurePath) -> dict[str, str]:
    """Tools that partition by a column move it into the folders' names."""
    pairs = (map(unquote, name.split("=", 1)) for name in file.parts[:-1] if "=" in name)
    return {name: "" if value == "__HIVE_DEFAULT_PARTITION__" else value for name, value in pairs}


def _unzipped(file: InputFile, notes: list[str]) -> list[InputFile]:
    with file.path.open("rb") as stream:
        if stream.read(2) != b"PK" or not zipfile.is_zipfile(stream):
            return [file]
        members = {PurePosixPath(n): n for n in zipfile.ZipFile(stream).namelist() if n[-1:] != "/"}
    if is_workbook(members.values()) or "[Content_Types].xml" in members.values():
        return [file]
    for mark, name in _TABLE_FORMATS.items():
        if any(member.match(mark) or mark in member.parts for member in members):
            raise _refuse_table_format(name)
    shown: list[PurePath] = [each for each in members if not any(map(_is_hidden, each.parts))]
    return [
        InputFile(
            file.path,
            f"{file.name}{os.sep}{member}",
            members[PurePosixPath(member)],
            file.partition | _partition(member),
        )
        for member in _tables_among(shown, notes)
    ]


def find_parts(path: Path, notes: list[str]) -> list[InputFile]:
    if path == STANDARD_STREAM or path.is_fifo():
        stream = sys.stdin if path == STANDARD_STREAM else path.stat().st_mtime_ns
        files = [InputFile(_kept(path, stream), shown_name(path))]
    elif path.is_dir():
        files = [
            InputFile((path / file).absolute(), str(path / file), None, _partition(file))
            for file in _tables_among(list(_files_under(path)), notes)
        ]
    else:
        files = [InputFile(path.absolute(), str(path))]
    for file in files:
        if not file.path.is_file():
            raise CatalogError(f"{file.name} is not a file. Save the data as one.")
    return [part for file in files for part in _unzipped(file, notes)]
