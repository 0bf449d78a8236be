"""Writing Parquet."""

from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from ...errors import OutputError
from ...values.cells import cell_text
from ..chunks import Chunk
from .base import Copier, TableWriter


def _as_arrow(table: pd.DataFrame) -> pa.Table:
    """A Parquet column has one type, so one that mixes numbers and text becomes text."""
    mixed = [name for name in table.columns if table[name].dtype == object]
    table = table.assign(
        **{name: table[name].map(cell_text, na_action="ignore").astype("str") for name in mixed}
    )
    return pa.Table.from_pandas(table, preserve_index=False).replace_schema_metadata()


def _cast(cells: Any, kind: pa.DataType) -> Any:
    if pa.types.is_dictionary(kind):
        cells = cells.cast(kind.value_type).dictionary_encode()
    return cells.cast(kind)


class ParquetWriter(TableWriter):
    def _open(self, table: pd.DataFrame) -> None:
        types = self.output.dialect.types
        fields = _as_arrow(table).schema
        self._schema = pa.schema([(each.name, types.get(each.name, each.type)) for each in fields])
        self._file = self.output.stack.enter_context(
            pq.ParquetWriter(self.output.draft, self._schema)
        )

    def _append(self, table: pd.DataFrame) -> None:
        try:
            columns = list(map(_cast, _as_arrow(table).columns, self._schema.types))
        except pa.ArrowException as error:
            raise OutputError(f"A column changes its type ({error}). Write CSV instead.") from error
        self._file.write_table(pa.table(columns, schema=self._schema))

    def finish(self) -> None:
        self._file.close()


class ParquetCopier(Copier):
    _file: Any = None

    def _open(self, schema: pa.Schema) -> None:
        stored = pq.read_metadata(self.file.seekable())
        codec = stored.row_group(0).column(0).compression if stored.num_row_groups else "SNAPPY"
        codec = {"UNCOMPRESSED": "NONE", "LZ4_RAW": "LZ4", "UNKNOWN": "LZ4"}.get(codec, codec)
        has_int96 = any(column.physical_type == "INT96" for column in stored.schema)
        self._file = self.output.stack.enter_context(
            pq.ParquetWriter(
                self.output.draft,
                schema,
                compression=codec,
                use_deprecated_int96_timestamps=has_int96,
            )
        )

    def _copy(self, chunk: Chunk, added: pd.DataFrame) -> None:
        table, new = pa.Table.from_batches([chunk.origin]), _as_arrow(added)
        for field, cells in zip(new.schema, new.columns, strict=True):
            table = table.append_column(field, cells)
        if self._file is None:
            self._open(table.schema)
        self._file.write_table(table)

    def finish(self) -> None:
        self._file.close()
