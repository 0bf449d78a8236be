"""Sizes past which input is refused. All are far above real catalogs."""

from .errors import CatalogError

CELL_CHARACTERS = 1_000_000
LINE_CHARACTERS = 16_000_000
COLUMNS = 10_000
CLASSES = 20_000
GZIP_RATIO = 500  # unpacked to packed; catalogs are near 5
WORKBOOK_BYTES = 2 * 2**30  # unpacked
WORKBOOK_CELLS = 100_000_000


def check_width(columns: int) -> None:
    if columns > COLUMNS:
        raise CatalogError(f"It has {columns:,} columns, and the limit is {COLUMNS:,}.")
