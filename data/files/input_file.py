"""One file's bytes, whether it is plain, gzipped or in a zip."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePath
from typing import IO, Any, cast

from .. import limits
from ..errors import CatalogError

_BLOCK_BYTES = 2**22
DAMAGE = (EOFError, zlib.error, zipfile.BadZipFile)  # what unpacking raises
_ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2)
PACKED_ENDINGS = (".gz", ".zip")


def ending_of(name: str | PurePath) -> str:
    """The ending that names the format, such as ".csv" for ``Shop.CSV.gz``."""
    path = PurePath(PurePath(name).name.lower())
    return PurePath(path.stem).suffix if path.suffix in PACKED_ENDINGS else path.suffix


def _check_ratio(unpacked: int, packed: int) -> None:
    if unpacked > limits.UNPACKED_RATIO * (packed + 2**13):
        raise CatalogError(
            f"It unpacks to over {limits.UNPACKED_RATIO} times its size, which is the limit. If it "
            "is a real catalog, unpack it first."
        )


def check_member(info: zipfile.ZipInfo) -> None:
    if info.flag_bits & 1:
        raise CatalogError("It is locked with a password. Unzip it first.")
    if info.compress_type not in _ZIP_METHODS:
        raise CatalogError("It is zipped by an unusual method. Unzip it first.")
    _check_ratio(info.file_size, info.compress_size)


@dataclass
class InputFile:
    path: Path
    name: str  # for messages
    member: str | None = None  # if ``path`` is a zip
    partition: dict[str, str] = field(default_factory=dict)  # columns that its folders name
    learnt: dict[str, Any] = field(default_factory=dict)  # on one reading, to shorten the next

    @property
    def ending(self) -> str:
        return ending_of(self.name)

    @contextmanager
    def _streams(self) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        """The bytes on disk, and the same unpacked."""
        with ExitStack() as stack:
            stream: Any
            packed = stream = stack.enter_context(self.path.open("rb"))
            if self.member is not None:
                archive = stack.enter_context(zipfile.ZipFile(packed))
                info = archive.getinfo(self.member)
                check_member(info)
                stream = stack.enter_context(archive.open(info))
            if stream.peek(2)[:2] == b"\x1f\x8b":
                stream = stack.enter_context(gzip.GzipFile(fileobj=stream))
            yield packed, cast(IO[bytes], stream)

    @cached_property
    def size(self) -> int:
        """Unpacked. Gzip does not record it reliably, so that is measured."""
        with self._streams() as (packed, stream):
            if not isinstance(stream, gzip.GzipFile):
                if self.member is None:
                    return self.path.stat().st_size
                return zipfile.ZipFile(packed).getinfo(self.member).file_size
            start = packed.tell() if self.member else 0
            while stream.read(_BLOCK_BYTES):
                _check_ratio(stream.tell(), packed.tell() - start)
            return stream.tell()

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        if self.size == 0:
            raise CatalogError("It is empty. Check the export.")
        with self._streams() as (_, stream):
            yield stream

    def seekable(self) -> Path | io.BytesIO:
        """For the formats that are read out of order."""
        with self.open() as stream:
            if isinstance(stream, io.BufferedReader):
                return self.path
            limits.check_bytes(self.size, remedy="Unpack it first.")
            return io.BytesIO(stream.read())
