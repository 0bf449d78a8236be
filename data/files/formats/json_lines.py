"""JSON Lines: one object for each product."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...errors import CatalogError
from ...limits import check_width
from ...values.names import distinct_names
from ..chunks import Chunk, ReadOptions, typed_column
from ..streams import line_blocks


def _whole_number(digits: str) -> int | str:
    return int(digits) if len(digits) < 19 else digits  # longer ones are codes


def _blocks(path: Path, encoding: str | None) -> Iterator[tuple[dict[int, dict[str, Any]], int]]:
    decode, first = json.JSONDecoder(parse_int=_whole_number).decode, 1
    for lines, position in line_blocks(path, encoding):
        records = {}
        for number, line in enumerate(lines, first):
            if line.strip():
                try:
                    records[number] = decode(line)
                except (ValueError, RecursionError) as error:
                    raise CatalogError(
                        f"Line {number} is not a whole JSON object. JSON Lines has one object on "
                        "each line, with no list around them."
                    ) from error
                if not isinstance(records[number], dict):
                    raise CatalogError(f"Line {number} is not an object. Write one on each line.")
        first += len(lines)
        yield records, position


def read_json_lines(path: Path, options: ReadOptions) -> Iterator[Chunk]:
    # A key may first appear, or change its type, on any line.
    types: dict[str, set[type]] = defaultdict(set)
    blocks = 0
    for records, _ in _blocks(path, options.encoding):
        blocks += 1
        for record in records.values():
            for key, value in record.items():
                types[key].add(type(value))
        check_width(len(types))
    if not types:
        raise CatalogError("It is empty. Check the export.")
    for records, position in _blocks(path, options.encoding):
        blocks -= 1
        columns = {
            name: typed_column([record.get(key) for record in records.values()], types[key])
            for name, key in zip(distinct_names(types), types, strict=True)
        }
        index = pd.Index(np.array(list(records), np.int64), name="line")
        yield Chunk(
            pd.DataFrame(columns, index), position / path.stat().st_size, is_last=not blocks
        )
