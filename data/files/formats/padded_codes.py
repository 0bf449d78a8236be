"""Codes that a spreadsheet holds as numbers, and shows with zeros in front."""

import re

_PIECE = re.compile(r'0|\\.|"[^"]*"|[-/ ()]')


def code_pattern(number_format: str) -> list[str] | None:
    """The digits and fixed text of a format such as ``00000\\-0000``. None if it pads nothing."""
    first = re.sub(r"^\[\$-\w+\]", "", number_format.partition(";")[0])
    pieces = _PIECE.findall(first)
    return pieces if "".join(pieces) == first and pieces.count("0") > 1 else None


def shown_code(number: int, pattern: list[str]) -> str:
    digits = list(str(number).zfill(pattern.count("0")))
    surplus = len(digits) - pattern.count("0")
    digits[: surplus + 1] = ["".join(digits[: surplus + 1])]
    return "".join(
        digits.pop(0) if piece == "0" else piece.removeprefix("\\").strip('"') for piece in pattern
    )
