"""Adding elements to each item of a product feed."""

from functools import partial
from typing import Any

import pandas as pd

from ...values.cells import cell_text
from ..chunks import Chunk
from ..file_source import FileSource
from ..streams import BLOCK_CHARACTERS, open_text
from .base import Copier, Output, TextOutput, rendered
from .markup import xml_text


def _element(name: str, value: Any) -> bytes:
    text = str(value).lower() if isinstance(value, bool) else xml_text(cell_text(value))
    return f"<{name}>{text}</{name}>".encode()


def _indent(body: bytes) -> bytes:
    """The line break and the spaces before the last element, if it starts a line."""
    opening = body.rfind(b"<" + body[body.rfind(b"</") + 2 : -1])
    before = body[max(opening - 200, 0) : max(opening, 0)]
    space = before[len(before.rstrip()) :]
    return space if b"\n" in space else b""


class FeedCopier(Copier):
    def __init__(self, output: Output, source: FileSource) -> None:
        super().__init__(output, source)
        encoding = output.dialect.encoding
        self._input = output.stack.enter_context(open_text(self.file, encoding))
        self._text = TextOutput(output, encoding, errors="xmlcharrefreplace")
        self._unwritten, self._written = b"", 0

    def _next_block(self) -> bytes:
        return self._input.read(BLOCK_CHARACTERS).encode()

    def _copy(self, chunk: Chunk, added: pd.DataFrame) -> None:
        ends = [end - self._written for end in chunk.origin]
        text, done = self._unwritten, 0
        pieces: list[bytes] = []
        while len(text) < ends[-1] and (block := self._next_block()):
            text += block
        columns = [rendered(added[name], partial(_element, name)) for name in added.columns]
        for end, elements in zip(ends, zip(*columns, strict=True), strict=True):
            body = text[done:end].rstrip()
            pieces += body, _indent(body).join((b"", *elements)), text[done + len(body) : end]
            done = end
        self._text.write(b"".join(pieces))
        self._unwritten, self._written = text[done:], self._written + done

    def finish(self) -> None:
        self._text.write(self._unwritten)
        for block in iter(self._next_block, b""):
            self._text.write(block)
        self._text.finish()
