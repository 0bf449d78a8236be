"""Product feeds in RSS or Atom, as Google Merchant Center takes them."""

from collections.abc import Iterator
from typing import Any, NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import pandas as pd

from ... import limits
from ...errors import CatalogError
from .. import streams
from ..chunks import Chunk, Dialect, Encoding, ReadOptions
from ..input_file import InputFile
from .nested import Object, Objects, object_chunks

_ITEMS = {"rss": "item", "RDF": "item", "feed": "entry"}  # by the root's name
_OTHERS = {
    "html": "a web page",
    "table": "a web page",
    "workbook": "an Excel 2003 XML spreadsheet",
}


def _not_a_feed(root: str) -> CatalogError:
    kind = _OTHERS.get(root.lower(), f"XML that starts with <{root}>, not an RSS or Atom feed")
    return CatalogError(f"It is {kind}. Open it in a spreadsheet, and save it as CSV or xlsx.")


def _fields(element: Element) -> Object:
    """Without prefixes such as "g:". Repeats are joined with commas, as in Google's text feeds."""
    fields: Object = {}
    repeats: dict[str, list[Any]] = {}
    for child in element:
        name, text = child.tag.rpartition(":")[2], child.text
        value: Any
        if not len(child) and (text or not child.attrib):
            value = text.strip() if text else ""
        elif (text and not text.isspace()) or child.get("type") == "xhtml":
            value = " ".join(" ".join(child.itertext()).split())
        else:
            value = child.attrib | _fields(child)
        if name in fields:
            repeats.setdefault(name, [fields[name]]).append(value)
        fields[name] = value
    return fields | {name: _joined(values) for name, values in repeats.items()}


def _joined(values: list[Any]) -> Any:
    if texts := [value for value in values if value and isinstance(value, str)]:
        return ", ".join(texts) if len(set(texts)) > 1 else texts[0]
    inner: dict[str, list[Any]] = {}
    for value in filter(None, values):
        for key, each in value.items():
            inner.setdefault(key, []).append(each)
    return {key: _joined(each) for key, each in inner.items()} or ""


class _FeedParser:
    """Keeps one item's elements at a time, and where each item ends."""

    def __init__(self) -> None:
        self.items: list[Object] = []
        self.ends: list[int] = []  # of each item's closing tag, in bytes of UTF-8
        self._item = ""
        self._depth = self._item_depth = 0
        self._builder = TreeBuilder()
        self._parser = parser = expat.ParserCreate("utf-8")
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.EntityDeclHandler = parser.SkippedEntityHandler = self._refuse_entity
        parser.StartDoctypeDeclHandler = self._check_type

    def _refuse_entity(self, name: str, *details: object) -> NoReturn:
        raise CatalogError(
            f'Line {self._parser.CurrentLineNumber} has the XML entity "{name}". Entities are not '
            "expanded, for safety. Export the feed without them."
        )

    def _check_type(self, name: str, *details: object) -> None:
        if name.rpartition(":")[2] not in _ITEMS:
            raise _not_a_feed(name)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > limits.NESTING:
            limits.check_nesting(self._depth - self._item_depth)
        if self._item_depth:
            self._builder.start(tag, attributes)
        elif self._depth == 1:
            self._check_type(tag)
            self._item = _ITEMS[tag.rpartition(":")[2]]
        elif tag.rpartition(":")[2] == self._item:
            self._item_depth, self._builder = self._depth, TreeBuilder()
            self._builder.start(tag, attributes)
            self._parser.CharacterDataHandler = self._builder.data

    def _end(self, tag: str) -> None:
        if self._item_depth:
            element = self._builder.end(tag)
            if self._depth == self._item_depth:
                self._item_depth, self._parser.CharacterDataHandler = 0, None
                if len(element):
                    self.items.append(_fields(element))
                    self.ends.append(self._parser.CurrentByteIndex)
        self._depth -= 1

    def feed(self, text: bytes, is_last: bool) -> None:
        try:
            self._parser.Parse(text, is_last)
        except expat.ExpatError as error:
            raise CatalogError(
                f"It is not valid XML at line {error.lineno}, character {error.offset + 1}: "
                f"{expat.ErrorString(error.code)}. Mend it there, or export it again."
            ) from error


def _blocks(file: InputFile, encoding: Encoding) -> Iterator[Objects]:
    parser, first, waiting = _FeedParser(), 1, 0
    with streams.open_text(file, encoding) as text:
        block = text.read(streams.BLOCK_CHARACTERS)
        # Shops' templates often put a blank line first, which XML forbids.
        blank, block = len(block) - len(block.lstrip(" \t\r\n")), block.lstrip(" \t\r\n")
        while block:
            following = text.read(streams.BLOCK_CHARACTERS)
            parser.feed(block.encode(), not following)
            waiting = 0 if parser.items else waiting + len(block)
            if waiting > limits.LINE_CHARACTERS:
                raise CatalogError(
                    f"Item {first} is over the limit of {limits.LINE_CHARACTERS:,} characters."
                )
            if items := parser.items:
                index = pd.RangeIndex(first, first + len(items), name="item")
                ends = [blank + end for end in parser.ends]
                yield Objects(items, index, streams.share_read(text, file), ends)
                parser.items, parser.ends, first = [], [], first + len(items)
            block = following


def read_feed(file: InputFile, options: ReadOptions) -> Iterator[Chunk]:
    """A chunk's origin is where each item's closing tag is, in the feed's text as UTF-8."""
    encoding = streams.encoding_of(file, options.encoding)
    return object_chunks(file, options, Dialect(encoding), lambda: _blocks(file, encoding))
