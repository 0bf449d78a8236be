"""A file as text: its encoding, and its blocks of whole lines."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import TextIO

from .. import limits
from ..errors import CatalogError
from .chunks import Encoding
from .input_file import InputFile

BLOCK_CHARACTERS = 2**22
_SAMPLE_BYTES = 2**22
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *(f"cp{page}" for page in (1250, 1251, 1252, 1253, 1254, 1255, 1256, 932, 949)),
    *("gb18030", "big5", "euc-jp", "koi8-r"),
)
_CELL_ENDS = bytes.maketrans(b'\t,;"', b"\n" * 4)
_MARKS = codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE
_ASCII = bytes(range(128))
_DECLARED = re.compile(rb"""\s*<\?xml[^>]* encoding=["'](?!(?i:utf-16))([\w.-]+)""")


def detected(sample: bytes) -> tuple[str | None, str | None]:
    """The encoding, unless it is not text; and the media type."""
    import chardet

    found = chardet.detect_all(
        sample, ignore_threshold=True, include_encodings=_ENCODINGS, compat_names=False
    )
    # A few signs such as "£" fit any code page, and Windows-1252 is by far the commonest.
    prior = 2 + 16 / max(len(sample.translate(None, _ASCII)), 1) ** 2
    best = max(
        found, key=lambda it: it["confidence"] * (prior if it["encoding"] == "cp1252" else 1)
    )
    return best["encoding"], best["mime_type"]


def head_of(file: InputFile) -> bytes:
    with file.open() as stream:
        return stream.read(2**16)


def _telling_cells(file: InputFile) -> bytes:
    """Plain ASCII reads alike in every encoding, and would drown the rest."""
    with file.open() as stream:
        for block in iter(partial(stream.read, _SAMPLE_BYTES), b""):
            if not block.isascii():
                lines = (block + stream.readline(_SAMPLE_BYTES)).splitlines()
                telling = b"\n".join(islice((each for each in lines if not each.isascii()), 2000))
                cells = telling.translate(_CELL_ENDS).splitlines()
                return b" ".join(cell for cell in cells if not cell.isascii())
    return b""


def _is_mostly_utf8(sample: bytes) -> bool:
    valid = sample.decode(errors="ignore").encode()
    return len(valid.translate(None, _ASCII)) > 0.8 * len(sample.translate(None, _ASCII))


def encoding_of(file: InputFile, named: str | None) -> Encoding:
    if "encoding" not in file.learnt:
        head = head_of(file)
        if named is None and (declared := _DECLARED.match(head)):
            named = declared[1].decode()
        if named is None:
            is_marked = head.startswith(_MARKS) or b"\0" in head[:100]
            sample = head if is_marked else _telling_cells(file)
            # A few damaged characters must not garble the rest, so they are refused by their line.
            is_utf8 = not is_marked and _is_mostly_utf8(sample)
            named = (not is_utf8 and detected(sample)[0]) or "utf-8"
        try:
            "".encode(named)
        except LookupError as error:
            message = f'There is no encoding "{named}". Try one such as cp1251.'
            raise CatalogError(message) from error
        codec = codecs.lookup(named).name.removesuffix("-sig").replace("ascii", "utf-8")
        if codec in ("utf-16", "utf-32"):  # a copy keeps the order of the bytes
            codec += "-be" if head.startswith("\ufeff".encode(codec + "-be")) else "-le"
        has_mark = codec.startswith("utf") and head.startswith("\ufeff".encode(codec))
        file.learnt["encoding"] = Encoding(codec, has_mark)
    encoding: Encoding = file.learnt["encoding"]
    return encoding


@contextmanager
def open_text(file: InputFile, encoding: Encoding) -> Iterator[TextIO]:
    """After any byte order mark, and with line ends as they are."""
    with file.open() as stream, io.TextIOWrapper(stream, encoding.codec, newline="") as text:
        try:
            text.read(encoding.has_mark)
            yield text
        except UnicodeDecodeError as error:
            stream.seek(0)
            lines = io.TextIOWrapper(stream, encoding.codec, "replace")
            number = next((n for n, line in enumerate(lines, 1) if "\ufffd" in line), 1)
            raise CatalogError(
                f"Line {number} is not {encoding.codec} text. Mend that line, or name the file's "
                "encoding with --encoding."
            ) from error


def share_read(text: TextIO, file: InputFile) -> float:
    return text.buffer.tell() / file.size


def lines_of(text: str) -> list[str]:
    """With their ends. `str.splitlines` would also break at characters that a cell may hold."""
    return io.StringIO(text, newline="").readlines()


def line_blocks(file: InputFile, encoding: Encoding) -> Iterator[tuple[str, float]]:
    """Yield some whole lines, and the share of the file that has been read."""
    with open_text(file, encoding) as text:
        while block := text.read(BLOCK_CHARACTERS):
            rest = text.readline(limits.LINE_CHARACTERS)
            if len(rest) == limits.LINE_CHARACTERS:
                raise CatalogError(f"A line is over the limit of {len(rest):,} characters.")
            yield block + rest, share_read(text, file)
