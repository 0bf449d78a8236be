"""Choosing the columns that a model may read."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, reduce

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...backend.host.hashing import Hashes, combine, hash_strings
from ..arrays import Cells, Integers
from ..columns.options import ColumnOptions, typed_columns
from ..columns.schema import Column, Schema
from ..products.families import family_keys
from ..products.key import ProductKey
from ..products.key_finding import find_product_key, find_title, rows_coincide
from ..values.cells import as_strings, buffers, is_numeric
from ..values.names import find_column
from .census import Census
from .screening import screen

_SCREENED_ROWS, _SCREENED_A_CLASS = 6000, 10


def _cell_hashes(cells: Cells) -> NDArray[np.uint64]:
    if is_numeric(cells):
        return cells.to_numpy(np.float64, na_value=np.nan, copy=True).view(np.uint64)
    return hash_strings(*buffers(as_strings(cells)))


class _CellHashes:
    """Hashes of the cells as they are written, which stand in for the features of a sample."""

    def __init__(self, table: pd.DataFrame, labels: Integers) -> None:
        self.table, self.labels = table, labels
        self._hashes = cache(self._hash)

    def _hash(self, name: str) -> Hashes:
        return _cell_hashes(self.table[name])

    def _of(self, columns: Sequence[Column]) -> list[Hashes]:
        return [self._hashes(c.name) for c in columns if c.used and not c.encoder.is_distinctive]

    def checked(self, key: ProductKey, columns: Sequence[Column]) -> ProductKey:
        if key.title or any(column.used and column.encoder.is_distinctive for column in columns):
            return key
        return replace(key, features_identify=not rows_coincide(self._of(columns), self.labels))

    def families(self, key: ProductKey, columns: Sequence[Column]) -> Hashes:
        def features() -> Hashes:
            each = self._of(columns) or [np.arange(len(self.table), dtype=np.uint64)]
            return reduce(lambda left, right: combine(left, right, 0), each, each[0])

        return family_keys(key.signatures(self.table, features))


def select_columns(census: Census, options: ColumnOptions) -> tuple[Schema, ProductKey]:
    """Leave out the columns that would mislead, and find what makes two rows one product."""
    target, conventions = census.target, census.conventions
    table, labels = census.inputs, target.labels(census.sample)
    columns, names = typed_columns(table, options), list(table.columns)
    forced = {find_column(names, name, "--use") for name in options.use}
    used = [column for column in columns if column.used]
    title = find_title(table, used) or find_title(table, columns)
    key = find_product_key(table, labels, columns, title, census.sampled)
    group = options.resolve("group", names)
    if key.title and [column.name for column in used] == [title]:
        return Schema.fit(columns, table, conventions, title), replace(key, group=group)
    cells = _CellHashes(table, labels)
    products = cells.families(cells.checked(key, columns), columns)
    for index, column in enumerate(columns):
        is_doubted = column.used and column.name not in (title, *forced)
        if is_doubted and (leak := column.encoder.leak(table[column.name], labels, products)):
            columns[index] = replace(column, used=False, reason=leak, is_leak=True)
    schema = Schema.fit(columns, table, conventions, title)
    # One row of each product, in an order that owes nothing to the file's.
    most = max(_SCREENED_ROWS, _SCREENED_A_CLASS * int(labels.max()))
    rows = np.unique(combine(products, products, 0), return_index=True)[1][:most]
    records = schema.records(table.iloc[rows], conventions)
    schema = screen(schema, records, labels[rows], target, forced)
    return schema, replace(cells.checked(key, schema.columns), group=group)
