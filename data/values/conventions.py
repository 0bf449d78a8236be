"""How one file writes its numbers and dates, decided for each column as a whole."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from ..arrays import Cells, Floats
from ..errors import CatalogError
from .cells import as_strings, is_numeric
from .dates import TypedDates
from .numbers import TypedNumbers


def _most_common(proofs: Mapping[str, str]) -> str:
    found = Counter(proof for proof in proofs.values() if proof)
    return next(iter(found)) if len(found) == 1 else ""


def _ambiguity(column: Cells, cell: str, question: str) -> CatalogError:
    row = column.index[as_strings(column).index(cell).as_py()]
    place = f"{column.index.name or 'row'} {row}"
    return CatalogError(
        f'Column "{column.name}", {place}: "{cell.strip()}" is ambiguous. {question}'
    )


@dataclass
class Conventions:
    """A column's own cells decide; then the options; then the file's other columns."""

    decimal: str | None = None  # "." or ","
    date_order: str | None = None  # "dmy" or "mdy"
    semicolons: bool = False  # whether they separate the file's cells, as where 1.234 is 1234
    marks: dict[str, str] = field(default_factory=dict)  # what each column has proven so far
    orders: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise CatalogError(f'The decimal mark must be "." or ",", not "{self.decimal}".')
        if self.date_order not in (None, "dmy", "mdy"):
            raise CatalogError(f'The date order must be dmy or mdy, not "{self.date_order}".')

    def observe(self, column: Cells, read: Floats | TypedNumbers | TypedDates) -> None:
        """Note what a column of text proves, since it may settle a doubt in another."""
        if is_numeric(column):
            return
        name = str(column.name)
        if isinstance(read, TypedDates):
            self.orders[name] = read.proven_order() or self.orders.get(name, "")
        elif isinstance(read, TypedNumbers):
            self.marks[name] = read.proven_mark() or self.marks.get(name, "")
        elif not self.marks.get(name) and (read[:1000] % 1 > 0).any():
            self.marks[name] = "."

    def mark_for(self, column: Cells, numbers: TypedNumbers, usual: str = "") -> str:
        mark = self.marks.get(str(column.name)) or self.decimal or _most_common(self.marks)
        doubtful = numbers.doubtful_cells()
        if mark or not doubtful:
            return mark
        likely = numbers.likely_mark()
        if likely == "." or (likely and self.semicolons):
            return likely
        is_suspect = likely or self.semicolons or any("," in cell for cell in doubtful)
        if usual or not is_suspect:
            return usual or "."
        question = 'Is its mark a decimal or a thousands one? Pass --decimal "." or --decimal ",".'
        raise _ambiguity(column, doubtful[0], question)

    def order_for(self, column: Cells, dates: TypedDates, usual: str = "") -> str:
        order = self.orders.get(str(column.name)) or self.date_order or _most_common(self.orders)
        doubtful = dates.doubtful_cells()
        if order or usual or not doubtful:
            return order or usual
        question = (
            "Does the day or the month come first? Pass --date-order dmy or --date-order mdy."
        )
        raise _ambiguity(column, doubtful[0], question)
