"""Parquet files."""

from collections.abc import Collection, Iterator
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ... import limits
from ...errors import CatalogError
from ...values.names import distinct_names
from ..chunks import CHUNK_ROWS, Chunk, Dialect, ReadOptions
from ..input_file import InputFile
from .nested import is_split


def _keep_exact(kind: pa.DataType) -> "pd.ArrowDtype | None":
    """NumPy has no missing values among whole numbers, and no decimals, days or nested values."""
    fits_numpy = (pa.types.is_floating, pa.types.is_timestamp, pa.types.is_large_string)
    return None if any(test(kind) for test in fits_numpy) else pd.ArrowDtype(kind)


def _plain(cells: Any) -> Any:
    """One type for text, however it was stored."""
    if pa.types.is_dictionary(cells.type):
        values = _plain(cells.dictionary)
        if pa.types.is_large_string(values.type):
            unpacked = pc.sum(pc.binary_length(values).take(cells.indices)).as_py()
            limits.check_bytes(unpacked or 0, remedy="Leave out its longest column.")
        return values.take(cells.indices)
    if pa.types.is_string(cells.type) or pa.types.is_string_view(cells.type):
        return cells.cast(pa.large_string())
    return cells.cast(pa.large_binary()) if pa.types.is_binary_view(cells.type) else cells


def _leaves(name: str, cells: Any, known: Collection[str], depth: int = 1) -> Iterator[Any]:
    """The name and the cells of each column that this one holds."""
    limits.check_nesting(depth)
    if not pa.types.is_struct(cells.type) or is_split(name, known) is False:
        yield name, cells
        return
    for field, inner in zip(cells.type, cells.flatten(), strict=True):
        yield from _leaves(f"{name}.{field.name}", inner, known, depth + 1)


def read_parquet(file: InputFile, options: ReadOptions) -> Iterator[Chunk]:
    """A chunk's origin is its rows as they were stored."""
    try:
        # In nanoseconds, Spark's dates such as 9999-12-31 would overflow.
        settings = {"pre_buffer": False, "buffer_size": 2**20, "coerce_int96_timestamp_unit": "us"}
        with pq.ParquetFile(file.seekable(), **settings) as stored:
            limits.check_width(stored.metadata.num_columns)
            schema, total, start = stored.schema_arrow, stored.metadata.num_rows, 0
            empty = [] if total else [pa.RecordBatch.from_pylist([], schema)]
            for batch in empty or stored.iter_batches(CHUNK_ROWS):
                own = zip(schema.names, batch.columns, strict=True)
                leaves = [
                    leaf for name, cells in own for leaf in _leaves(name, cells, options.known)
                ]
                names = distinct_names(name for name, _ in leaves)
                columns = {name: cells for name, (_, cells) in zip(names, leaves, strict=True)}
                plain = pa.table({name: _plain(cells) for name, cells in columns.items()})
                table = plain.to_pandas(types_mapper=_keep_exact)
                table.index = pd.RangeIndex(start + 1, start + 1 + len(table), name="row")
                start += len(table)
                dialect = Dialect(types={name: cells.type for name, cells in columns.items()})
                yield Chunk(table, start / max(total, 1), dialect, batch, is_last=start == total)
    except pa.ArrowException as error:
        raise CatalogError(f"It is not a readable Parquet file ({error}).") from error
