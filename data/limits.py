"""Sizes past which input is refused. All are far above real catalogs."""

from .errors import CatalogError

CELL_CHARACTERS = 1_000_000
LINE_CHARACTERS = 16_000_000  # also of a feed's item
COLUMNS = 10_000
CLASSES = 20_000
NESTING = 32  # levels within one product
UNPACKED_RATIO = 500  # unpacked to packed; catalogs are near 5
WHOLE_BYTES = 2 * 2**30  # unpacked, of what is held in memory at once
WHOLE_CELLS = 100_000_000
JSON_BYTES = 2**30
PIPED_BYTES = 8 * 2**30


def check_width(columns: int) -> None:
    if columns > COLUMNS:
        raise CatalogError(f"It has {columns:,} columns, and the limit is {COLUMNS:,}.")


def check_nesting(levels: int) -> None:
    if levels > NESTING:
        raise CatalogError(f"It is nested deeper than the limit of {NESTING} levels.")


def check_bytes(unpacked: int, limit: int = WHOLE_BYTES, remedy: str = "Save it as CSV.") -> None:
    if unpacked > limit:
        raise CatalogError(f"It unpacks to over the limit of {limit / 2**30:g} GB. {remedy}")
