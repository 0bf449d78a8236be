"""Splitting lines of CSV into cells."""

import csv
import re
from collections import Counter
from contextlib import suppress
from itertools import islice

from ... import limits
from ...errors import CatalogError
from ...values.hints import names_a_title
from ..layout import SAMPLE_ROWS

Rows = list[list[str]]


def find_separator(lines: list[str]) -> str:
    """The one that splits the most rows into the same number of cells."""

    def agreement(separator: str) -> int:
        rows = islice(csv.reader(lines, delimiter=separator, skipinitialspace=True), SAMPLE_ROWS)
        widths: Counter[int] = Counter()
        with suppress(csv.Error):  # the real reading names the line
            widths.update(len(row) for row in rows if "".join(row).strip())
        commonest = max((count for width, count in widths.items() if width > 1), default=0)
        return commonest if 3 * commonest > widths[1] else 0

    bare = sum(
        not any(mark in line for mark in "\t;,|") for line in lines[1:SAMPLE_ROWS] if line.strip()
    )
    if lines and names_a_title(lines[0]) and bare:
        return "\t"  # a list of titles, whose commas are their own
    scores = {separator: agreement(separator) for separator in "\t;,|"}
    return max(scores, key=scores.__getitem__) if any(scores.values()) else ","


def pads_separators(lines: list[str], separator: str) -> bool:
    """Whether a space after a separator is layout, and not part of the cell."""
    text = "".join(lines[:SAMPLE_ROWS])
    return text.count(separator + " ") > 0.9 * text.count(separator) or f'{separator} "' in text


def split_loosely(line: str, separator: str) -> list[str]:
    """Split a line whose quotes do not pair up, keeping the stray ones as text."""
    mark = re.escape(separator)
    cells = re.findall(
        rf' *"((?:[^"]|"(?! *{mark}))*)" *{mark}|([^{mark}]*){mark}',
        line.rstrip("\r\n") + separator,
    )
    return [bare or quoted.replace('""', '"') for quoted, bare in cells]


def parse_lines(
    lines: list[str], first: int, separator: str, is_last: bool
) -> tuple[Rows, list[int], int]:
    """The rows, the line on which each ends, and how many of ``lines`` they used."""
    rows: Rows = []
    ends: list[int] = []
    used, padded = 0, pads_separators(lines, separator)
    while used < len(lines):
        remaining = map(lines.__getitem__, range(used, len(lines)))
        reader = csv.reader(remaining, delimiter=separator, skipinitialspace=padded, strict=True)
        before, base = len(rows), first + used - 1
        try:
            for row in reader:
                rows.append(row)
                ends.append(base + reader.line_num)
        except csv.Error as error:
            used = ends[-1] - first + 1 if len(rows) > before else used
            if "end of data" in str(error) and not is_last:
                break  # a quoted cell runs on into the next block
            row = split_loosely(lines[used], separator)
            if max(map(len, row)) > limits.CELL_CHARACTERS or _is_one_long_cell(lines, used, error):
                raise CatalogError(
                    f"Line {first + used} has a cell over the limit of {limits.CELL_CHARACTERS:,} "
                    "characters, or a quotation mark that is never closed."
                ) from error
            rows.append(row)
            ends.append(first + used)
            used += 1
        else:
            used = len(lines)
    return rows, ends, used


def _is_one_long_cell(lines: list[str], at: int, error: csv.Error) -> bool:
    return "field limit" in str(error) and lines[at].count('"') % 2 == 1
