"""Parquet files."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from ...errors import CatalogError
from ...limits import check_width
from ...values.names import distinct_names
from ..chunks import CHUNK_ROWS, Chunk, ReadOptions


def _keep_exact(kind: pa.DataType) -> "pd.ArrowDtype | None":
    """NumPy has no missing values among whole numbers, and no decimals, days or nested values."""
    fits_numpy = (
        pa.types.is_floating,
        pa.types.is_timestamp,
        pa.types.is_string,
        pa.types.is_large_string,
        pa.types.is_dictionary,
    )
    return None if any(test(kind) for test in fits_numpy) else pd.ArrowDtype(kind)


def read_parquet(path: Path, options: ReadOptions) -> Iterator[Chunk]:
    try:
        with pq.ParquetFile(path, pre_buffer=False, buffer_size=2**20) as file:
            check_width(len(file.schema_arrow))
            names, total, start = distinct_names(file.schema_arrow.names), file.metadata.num_rows, 0
            batches = file.iter_batches(CHUNK_ROWS)
            for batch in batches if total else [file.schema_arrow.empty_table()]:
                named = batch.rename_columns(names)
                table = named.to_pandas(ignore_metadata=True, types_mapper=_keep_exact)
                table.index = pd.RangeIndex(start + 1, start + 1 + len(table), name="row")
                start += len(table)
                yield Chunk(table, start / max(total, 1), is_last=start == total)
    except pa.ArrowException as error:
        raise CatalogError(f"It is not a readable Parquet file ({error}).") from error
