"""A synthetic catalog written to a file, or to a folder of parts."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from .errors import CatalogError
from .files.atomic import STANDARD_STREAM, whole_folder
from .files.input_file import PACKED_ENDINGS, ending_of
from .files.writing import check_table_format, writing
from .progress import Progress, unwatched
from .synthetic import SyntheticCatalog

_ROWS_A_PART = 250_000


def write_synthetic(
    catalog: SyntheticCatalog,
    out: Path,
    rows: int,
    seed: int = 0,
    parts: int | None = None,
    progress: Progress = unwatched,
) -> None:
    """With ``parts``, or without an extension, ``out`` is a folder."""
    blocks, left, written = catalog.blocks(rows, seed), pd.DataFrame(), 0

    def up_to(end: int) -> Iterator[pd.DataFrame]:
        nonlocal left, written
        while written < end:
            block = left if len(left) else next(blocks)
            block, left = block.iloc[: end - written], block.iloc[end - written :]
            written += len(block)
            yield block
            progress("Generating", written / rows)

    def write(path: Path, end: int) -> None:
        with writing() as outputs:
            writer = outputs.table(path)
            for block in up_to(end):
                writer.write(block)

    if out == STANDARD_STREAM or (parts is None and out.suffix):
        return write(out, rows)
    parts = parts or -(-rows // _ROWS_A_PART)
    if parts > rows:
        raise CatalogError(f"{rows:,} rows cannot fill {parts:,} parts.")
    if out.suffix:
        check_table_format(out)
    ending = (ending_of(out) or ".parquet") + out.suffix * (out.suffix in PACKED_ENDINGS)
    with whole_folder(out) as folder:
        for part in range(parts):
            write(folder / f"part-{part:05}{ending}", rows * (part + 1) // parts)
    return None
