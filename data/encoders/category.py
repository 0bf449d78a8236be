"""Categories, such as a brand or a colour."""

from typing import Any, ClassVar

from ...backend.host.hashing import Hashes
from ..arrays import Cells, Integers
from ..labels.leaks import restatement
from ..rows.records import Section
from ..values.cells import as_strings, code_hashes
from ..values.conventions import Conventions
from ..values.hints import names_a_brand
from ..values.spellings import as_written
from .base import Encoder, Parsed


class CategoryEncoder(Encoder):
    kind = "category"
    section: ClassVar[Section] = "codes"
    gives_away = 0.85
    unknown_codes = "values were never seen in training"

    def transform(self, cells: Cells, read: Any, conventions: Conventions) -> Parsed:
        return Parsed(codes=[code_hashes(as_strings(as_written(cells)))])

    def may_link(self, cells: Cells) -> bool:
        return True

    def leak(self, cells: Cells, labels: Integers, products: Hashes) -> str | None:
        # A brand may keep to one class, and is still known before the class is.
        return restatement(cells, labels, products, not names_a_brand(str(cells.name)))
