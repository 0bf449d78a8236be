"""A reader for each file format. `format_of` says which one opens a file."""

import mimetypes
import re
import zipfile
from collections.abc import Callable, Collection, Iterator

from ...errors import CatalogError
from ..chunks import Chunk, ReadOptions
from ..input_file import InputFile
from ..streams import detected, encoding_of, head_of
from .delimited import read_delimited
from .feed import read_feed
from .json_objects import read_json, read_json_lines
from .parquet import read_parquet
from .workbook import read_ods, read_xls, read_xlsx

READERS: dict[str, Callable[[InputFile, ReadOptions], Iterator[Chunk]]] = {
    "csv": read_delimited,
    "json": read_json,
    "jsonl": read_json_lines,
    "xml": read_feed,
    "parquet": read_parquet,
    "xlsx": read_xlsx,
    "xls": read_xls,
    "ods": read_ods,
}
FORMATS = {f".{name}": name for name in READERS} | {
    ".tsv": "csv",
    ".txt": "csv",
    ".ndjson": "jsonl",
    ".rss": "xml",
    ".atom": "xml",
    ".pq": "parquet",
    ".xlsm": "xlsx",
}

_SIGNATURES = {b"PAR1": "parquet", b"\xd0\xcf\x11\xe0": "xls"}
_WORKBOOKS = {"xl/workbook.xml": "xlsx", "content.xml": "ods"}
_STARTS = {
    "xml": re.compile(
        r"\s*<(\?xml|!doctype|!--|(rss|feed|rdf:rdf|html|table)[\s>])", re.IGNORECASE
    ),
    "jsonl": re.compile(r'\s*\{\s*"[^\n]*\}[ \t\r]*\n\s*\{'),
    "json": re.compile(r'\s*(\[\s*\{|\{\s*"[^"\n]*"\s*:)'),
}
_SQL = re.compile(r"\s*(-- .*\bdump\b|(INSERT INTO|CREATE TABLE|DROP TABLE) )", re.IGNORECASE)
_REMEDY = "Export the products as CSV, xlsx, Parquet, JSON or a product feed."


def is_workbook(members: Collection[str]) -> bool:
    return any(member in members for member in _WORKBOOKS)


def _zipped_format(file: InputFile) -> str:
    members = zipfile.ZipFile(file.seekable()).namelist()
    if found := next((name for member, name in _WORKBOOKS.items() if member in members), None):
        return found
    kinds = {"xl/workbook.bin": "an xlsb workbook", "word/": "a Word document", "ppt/": "slides"}
    named = (kind for start, kind in kinds.items() if any(m.startswith(start) for m in members))
    raise CatalogError(f"It is {next(named, 'a zip inside another archive')}. {_REMEDY}")


def _recognise(file: InputFile, options: ReadOptions) -> str:
    head, named = head_of(file), FORMATS.get(file.ending, "csv")
    if head.startswith(b"PK\x03\x04"):
        return _zipped_format(file)
    if head[:4] in _SIGNATURES and (b"\0" in head or named == "parquet"):
        return _SIGNATURES[head[:4]]
    text, media = detected(head[:2048])
    if text is None and (kind := mimetypes.guess_extension(media or "") or media) != ".bin":
        raise CatalogError(f"It is a {kind} file, not a table. {_REMEDY}")
    # A bar code may hold a control character, and Hive separates cells with one.
    if (
        text is None
        and options.encoding is None
        and (b"\0" in head or b"\n" not in head or "\ufffd" in head.decode(errors="replace")[:-1])
    ):
        raise CatalogError(f"It is a binary file, not a table. {_REMEDY}")
    start = head.decode(encoding_of(file, options.encoding).codec, "ignore").lstrip("\ufeff")
    if _SQL.match(start) or file.ending == ".sql":
        raise CatalogError(f"It is an SQL script, not a table. {_REMEDY}")
    found = next((name for name, pattern in _STARTS.items() if pattern.match(start)), None)
    if found == "json" and named == "jsonl" and not re.match(r"\s*(\[|\{\s*\n)", start):
        return "jsonl"  # of one line
    return found or ("csv" if named == "xls" else named)  # shops often call text ".xls"


def format_of(file: InputFile, options: ReadOptions) -> str:
    """By what the file holds. Its name decides only where that leaves doubt."""
    if "format" not in file.learnt:
        file.learnt["format"] = _recognise(file, options)
    return str(file.learnt["format"])
