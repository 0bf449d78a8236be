"""Files that are written whole or not at all."""

import os
import shutil
import sys
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from ..errors import OutputError

STANDARD_STREAM = Path("-")


def _draft_for(path: Path) -> Path:
    # Beside its target, since a rename is atomic only within one file system.
    return path.with_name(f".{path.name[:40]}.{uuid.uuid4().hex[:8]}.partial")


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error.strerror or str(error)
        raise OutputError(f"{path} cannot be written: {reason}. Nothing was changed.") from error


def _same_or_inside(path: Path, other: Path) -> bool:
    linked = path.exists() and other.exists() and path.samefile(other)
    return linked or path.resolve().is_relative_to(other.resolve())


def check_outputs(
    outputs: Iterable[Path | None], inputs: Iterable[Path | None] = (), are_tables: bool = False
) -> None:
    """Refuse, before any work is done, outputs that would fail or would destroy something."""
    taken = {path: "an input" for path in inputs if path and path != STANDARD_STREAM}
    is_streamed = False
    for path in filter(None, outputs):
        if path == STANDARD_STREAM:
            if not are_tables:
                raise OutputError("Only a table can go to standard output. Name a file.")
            if is_streamed:
                raise OutputError("Only one output can go to standard output. Name a file.")
            is_streamed = True
            continue
        with _explained(path):
            for other, role in taken.items():
                if _same_or_inside(path, other):
                    relation = "in a folder that is" if other.is_dir() else "also"
                    raise OutputError(f"{path} is {relation} {role}. Choose another path.")
            if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
                raise OutputError(f"{path} is not a file that can be written. Choose another path.")
            draft = _draft_for(path.resolve())
            draft.touch()
            draft.unlink()
        taken[path] = "another output"


@contextmanager
def whole_folder(path: Path) -> Iterator[Path]:
    """Yield a folder to fill. It becomes ``path``, which must be new or empty, at the end."""
    draft = _draft_for(path.resolve())
    with _explained(path):
        if path.exists() and (path.is_file() or any(path.iterdir())):
            raise OutputError(f"{path} already exists. Name a new or empty folder.")
        try:
            draft.mkdir()
            yield draft
            draft.replace(path.resolve())
        finally:
            shutil.rmtree(draft, ignore_errors=True)


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yield a path to write to. It replaces ``path`` only if the block finishes."""
    check_outputs([path])
    target = path.resolve()
    draft = _draft_for(target)
    with _explained(path):
        try:
            draft.touch()
            if target.exists():
                shutil.copymode(target, draft)
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def whole_stream() -> Iterator[Path]:
    """Yield a path to write to. It is sent to standard output only if the block finishes."""
    with TemporaryDirectory() as folder:
        draft = Path(folder, "table")
        with _explained(draft):
            yield draft
        with draft.open("rb") as written:
            try:
                shutil.copyfileobj(written, sys.stdout.buffer)
                sys.stdout.buffer.flush()
            except BrokenPipeError:  # as when `head` has seen enough
                raise
            except OSError as error:
                raise OutputError(f"Standard output cannot be written: {error}.") from error
