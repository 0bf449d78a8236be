"""Columns as Arrow strings, and the normal forms in which they are compared."""

import html
import json
import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ...backend.host.hashing import Hashes, hash_strings
from ..arrays import Cells, Integers
from .missing import BLANKS

Strings = Any  # a pyarrow.LargeStringArray without nulls

_MARKUP = r"(?is)<(script|style)\b.*?</(script|style)>|<!--.*?-->|</?[a-z][a-z0-9:]*(\s[^<>]*)?/?>"
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_COLOUR_CODES = r"\x1b\[[0-9;]*m"


def cell_text(cell: Any) -> str:
    """Any value as it would be typed: 7.0 is "7", and a missing one is empty."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, list | tuple | dict | np.ndarray):
        cell = cell.tolist() if isinstance(cell, np.ndarray) else cell
        return json.dumps(cell, ensure_ascii=False, default=str)
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    if pd.isna(cell):
        return ""
    if isinstance(cell, float | np.floating) and cell.is_integer():
        return str(int(cell))
    return str(cell).removesuffix(" 00:00:00")


def printable(text: object, limit: int = 10_000) -> str:
    """On one line, and without the control characters that a terminal or a page would obey."""
    shown = _CONTROL.sub(
        lambda found: " " if found[0].isspace() else repr(found[0])[1:-1], str(text)
    )
    return shown if len(shown) <= limit else shown[: limit - 1] + "…"


def is_numeric(column: Cells) -> bool:
    """Whether the cells are numbers already, not text."""
    return column.dtype.kind in "iuf"


def as_strings(column: Cells) -> Strings:
    if isinstance(column.dtype, pd.StringDtype) or column.dtype.kind in "iu":
        strings = pa.array(column.array)
        strings = strings.combine_chunks() if isinstance(strings, pa.ChunkedArray) else strings
        strings = strings if strings.type == pa.large_string() else strings.cast(pa.large_string())
        return strings.fill_null("") if strings.null_count else strings
    if column.dtype.kind not in "fbM":
        return pa.array(map(cell_text, column.tolist()), pa.large_string())
    codes, values = pd.factorize(column, use_na_sentinel=False)
    return pa.array(map(cell_text, values), pa.large_string()).take(codes)


def buffers(strings: Strings) -> tuple[Integers, NDArray[np.uint8]]:
    """Where each string starts, and the UTF-8 bytes of them all."""
    _, offsets, text = strings.buffers()
    starts = np.frombuffer(offsets, np.int64, len(strings) + 1, 8 * strings.offset)
    data = np.frombuffer(text or b"", np.uint8)
    starts.flags.writeable = data.flags.writeable = False  # one array type to compile for
    return starts, data


def distinct(strings: Strings) -> tuple[list[str], NDArray[np.int32]]:
    """The different strings, and which of them each cell is."""
    encoded = strings.dictionary_encode()
    return encoded.dictionary.to_pylist(), encoded.indices.to_numpy()


def _bytes_of(strings: Strings) -> bytes:
    offsets, text = buffers(strings)
    return text[offsets[0] : offsets[-1]].tobytes()


def _folded(strings: Strings) -> Strings:
    if _bytes_of(strings).isascii():
        return pc.ascii_lower(strings)
    return pc.utf8_lower(pc.utf8_normalize(strings, "NFKD"))


def plain_text(strings: Strings) -> Strings:
    """Lower-case text without HTML, with accents as separate characters."""
    raw = _bytes_of(strings)
    if b"<" in raw or b"\x1b" in raw:
        strings = pc.replace_substring_regex(strings, f"{_MARKUP}|{_COLOUR_CODES}", " ")
    if b"&" in raw and b";" in raw:
        escaped = pc.match_substring(strings, ";")
        unescaped = map(html.unescape, strings.filter(escaped).to_pylist())
        strings = pc.replace_with_mask(strings, escaped, pa.array(unescaped, pa.large_string()))
    return _folded(strings)


def compact(value: str) -> str:
    """Without spaces, or the ".0" that a code gains by passing through floating point."""
    value = "".join(value.split()).strip("\0")
    return value[:-2] if value.endswith(".0") and value[:-2].isdecimal() else value


def code_hashes(strings: Strings) -> Hashes:
    """Equal for values that differ only in case or spaces; 0 where missing."""
    encoded = strings.dictionary_encode()
    codes = map(compact, _folded(encoded.dictionary).to_pylist())
    values = ["" if code in BLANKS else code for code in codes]
    hashes = hash_strings(*buffers(pa.array(values, pa.large_string())))
    return np.asarray(hashes[encoded.indices.to_numpy()])
