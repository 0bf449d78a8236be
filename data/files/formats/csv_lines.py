"""Splitting lines of CSV into cells."""

import csv
import re
from collections import Counter
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from ... import limits
from ...errors import CatalogError
from ...values.hints import names_a_title
from ..layout import SAMPLE_ROWS
from ..streams import lines_of

Rows = list[list[str]]

NULL = "\\N"  # as databases write a missing value
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "0": ""}


class Parsed(NamedTuple):
    rows: Rows
    ends: list[int]  # the line on which each row ends
    used: int  # how many of the lines they took
    loose: list[int]  # the lines whose quotes do not pair up


def find_separator(lines: list[str]) -> str:
    """The one that splits the greatest share of the rows into the same number of cells."""

    def agreement(separator: str) -> float:
        unescaped = (line.replace('\\"', "") if line.count('"') % 2 else line for line in lines)
        reader = csv.reader(unescaped, delimiter=separator, skipinitialspace=True)
        rows = islice(reader, SAMPLE_ROWS)
        widths: Counter[int] = Counter()
        with suppress(csv.Error):  # the real reading names the line
            widths.update(len(row) for row in rows if "".join(row).strip())
        commonest = max((count for width, count in widths.items() if width > 1), default=0)
        return commonest / widths.total() if 3 * commonest > widths[1] else 0

    bare = sum(
        not any(mark in line for mark in "\t;,|") for line in lines[1:SAMPLE_ROWS] if line.strip()
    )
    if lines and names_a_title(lines[0]) and bare:
        return "\t"  # a list of titles, whose commas are their own
    text = "".join(lines[:SAMPLE_ROWS])
    marks = [separator for separator in "\t;,|" if separator in text]
    scores = {mark: score for mark in marks if (score := agreement(mark))}
    return max(scores, key=scores.__getitem__, default=",")


def first_lines(text: str, count: int) -> list[str]:
    return [line[0] for line in islice(_LINE.finditer(text), count)]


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


def _for_csv_reader(line: str, separator: str) -> str:
    """It takes whatever follows a backslash as itself, so "\\n" would become "n"."""

    def escaped(found: re.Match[str]) -> str:
        if found[1] in _ESCAPES:
            return _ESCAPES[found[1]] and "\\" + _ESCAPES[found[1]]
        return found[0] if found[1] in f"\\\"'\r\n{separator}" else "\\" + found[0]

    return re.sub(r"(?s)\\(.)", escaped, line) if "\\" in line else line


def escapes_with_backslashes(text: str, separator: str) -> bool:
    """Whether more rows are whole when read so; or as many, in a file like MySQL's."""
    mark = re.escape(separator)
    if "\\" not in text:
        return False
    like_mysql = (
        re.search(rf"(?m)(^|{mark})\\N({mark}|\r?$)", text) is not None
        and set(re.findall(r"(?s)\\(.)", text)) <= {*_ESCAPES, *f"N\\\"'\r\n{separator}"}
        and re.search(rf'[^\\{mark}\r\n]""', text) is None  # it never doubles a quote
    )
    if not like_mysql and '\\"' not in text:
        return False
    lines = lines_of(text)

    def faults(backslashes: bool) -> int:
        rows, _, used, loose = parse_lines(lines, 1, separator, False, backslashes)
        widths = Counter(map(len, filter(None, rows)))
        return len(loose) + len(lines) - used + widths.total() - max(widths.values(), default=0)

    return faults(True) < faults(False) + like_mysql


def parse_lines(
    lines: list[str], first: int, separator: str, is_last: bool, backslashes: bool
) -> Parsed:
    rows: Rows = []
    ends: list[int] = []
    loose: list[int] = []
    used, padded = 0, pads_separators(lines, separator)
    if backslashes:
        lines = [_for_csv_reader(line, separator) for line in lines]
    while used < len(lines):
        reader = csv.reader(
            map(lines.__getitem__, range(used, len(lines))),
            delimiter=separator,
            escapechar="\\" if backslashes else None,
            skipinitialspace=padded,
            strict=True,
        )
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
            loose.append(first + used)
            used += 1
        else:
            used = len(lines)
    return Parsed(rows, ends, used, loose)


def _is_one_long_cell(lines: list[str], at: int, error: csv.Error) -> bool:
    return "field limit" in str(error) and lines[at].count('"') % 2 == 1
