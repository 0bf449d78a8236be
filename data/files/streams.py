"""A text file, gzipped or not, as blocks of whole lines."""

import codecs
import gzip
import io
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO

import charset_normalizer

from .. import limits
from ..errors import CatalogError

_BLOCK_CHARACTERS = 2**22
_SAMPLE_BYTES = 2**24


def _guess_encoding(sample: bytes) -> str:
    if len(sample) == _SAMPLE_BYTES and not sample.startswith((codecs.BOM_LE, codecs.BOM_BE)):
        sample = sample[: sample.rfind(b"\n")]  # not in the middle of a character
    match = charset_normalizer.from_bytes(sample, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if match is None:
        raise CatalogError(
            "It is not text in UTF-8, UTF-16 or Windows-1252. Name its encoding with --encoding."
        )
    return match.encoding


def line_blocks(path: Path, encoding: str | None) -> Iterator[tuple[list[str], int]]:
    """Yield some lines, with their ends, and how many of the file's bytes have been read."""
    with ExitStack() as stack:
        packed = stack.enter_context(path.open("rb"))
        raw: IO[bytes] | gzip.GzipFile = packed
        if packed.peek(2)[:2] == b"\x1f\x8b":
            raw = stack.enter_context(gzip.GzipFile(fileobj=packed))
        if encoding is None:
            encoding = _guess_encoding(raw.read(_SAMPLE_BYTES))
            raw.seek(0)
        try:
            "".encode(encoding)
        except LookupError as error:
            raise CatalogError(
                f'There is no encoding "{encoding}". Try one such as cp1251.'
            ) from error
        stream = stack.enter_context(io.TextIOWrapper(raw, encoding, newline=""))
        unpacked = 0
        try:
            while block := stream.read(_BLOCK_CHARACTERS):
                rest = stream.readline(limits.LINE_CHARACTERS)
                if len(rest) == limits.LINE_CHARACTERS:
                    raise CatalogError(f"A line is over the limit of {len(rest):,} characters.")
                block = block if unpacked else block.removeprefix("\ufeff")
                unpacked += len(block)
                if unpacked > limits.GZIP_RATIO * (packed.tell() + 2**13):
                    raise CatalogError(
                        f"It unpacks to over {limits.GZIP_RATIO} times its size, which is the "
                        "limit. If it is a real catalog, unpack it first."
                    )
                yield io.StringIO(block + rest, newline="").readlines(), packed.tell()
        except UnicodeError as error:
            message = f"It is not all {encoding} text. Name its encoding with --encoding."
            raise CatalogError(message) from error
