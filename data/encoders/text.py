"""Free text, such as a title or a description."""

from typing import Any

from ...backend.host.hashing import Hashes
from ..arrays import Cells, Integers
from ..labels.leaks import has_few_values
from ..values.cells import as_strings, plain_text
from ..values.conventions import Conventions
from ..values.spellings import as_written
from .base import Parsed
from .category import CategoryEncoder


class TextEncoder(CategoryEncoder):
    kind = "text"
    section = "texts"
    gives_away = 0.75  # tags are a leak more often than a brand or a weight that says as much

    def transform(self, cells: Cells, read: Any, conventions: Conventions) -> Parsed:
        return Parsed(texts=[plain_text(as_strings(as_written(cells)))])

    def leak(self, cells: Cells, labels: Integers, products: Hashes) -> str | None:
        return super().leak(cells, labels, products) if has_few_values(cells, labels) else None
