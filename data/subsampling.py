"""Looking at some of the rows, where that tells as much as all of them."""

from typing import Any


def subsample(rows: Any, most: int) -> Any:
    """No more than ``most`` of a table's or a sequence's rows, at equal steps."""
    return rows[:: len(rows) // most + 1]
