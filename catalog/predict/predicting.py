"""Labelling a file, a chunk at a time."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from ...data import CatalogError
from ...data.files.chunks import Chunk, text_column
from ...data.files.file_source import FileSource
from ...data.files.writing import writing
from ...data.progress import Progress, unwatched
from ...data.values.conventions import Conventions
from ...data.values.names import free_names
from .drift import Drift
from .labeller import Labeller

REVIEW_SUGGESTIONS = 3


@dataclass(frozen=True)
class Labelled:
    chunk: Chunk
    added: pd.DataFrame
    drift: Drift


@dataclass(frozen=True)
class Prediction:
    rows: int
    needs_review: int
    escaped: int  # cells that a spreadsheet would have taken for formulas
    remarks: list[str]


def _label_chunk(
    chunk: Chunk, labeller: Labeller, conventions: Conventions, top: int, explain: bool
) -> Labelled:
    table = chunk.clear_rows()
    records = labeller.schema.records(table, conventions)
    columns = labeller.label(records, top, explain).items()
    typed = {
        name: text_column(values) if values.dtype == object else values for name, values in columns
    }
    added = pd.DataFrame(typed, table.index)
    if len(chunk.unclear):  # kept in their place, without a label
        added = added.reindex(chunk.table.index).fillna(
            {"confidence": 0.0, "review_reason": "the row could not be read"}
        )
        added["needs_review"] = added["needs_review"].ne(False).astype(bool)
    return Labelled(chunk, added, labeller.drift(records))


def _suggestions_past(top: int, added: pd.DataFrame) -> list[str]:
    return [
        name
        for name in added.columns
        if name.startswith("suggestion_") and int(name.split("_")[1]) > top
    ]


def predict_file(
    labeller: Labeller,
    source: FileSource,
    out: Path,
    review: Path | None = None,
    top: int = 0,
    explain: bool = False,
    progress: Progress = unwatched,
) -> Prediction:
    """Write every row of ``source``, in order, with the model's columns added."""
    suggestions = max(top, REVIEW_SUGGESTIONS if review else 0)
    work = partial(
        _label_chunk, conventions=labeller.conventions(source), top=suggestions, explain=explain
    )
    # A nested object is among the columns only as "name.key".
    taken = [*source.columns, *(name.partition(".")[0] for name in source.columns)]
    readable, flagged, names, drift = 0, 0, {}, Drift()
    with writing(source) as outputs:
        everything, doubtful = outputs.copy(out), outputs.table(review) if review else None
        for result in source.map(work, "Labelling", progress, labeller):
            names = free_names(result.added.columns, taken)
            added, unasked = (
                result.added.rename(columns=names),
                _suggestions_past(top, result.added),
            )
            everything.extend(result.chunk, added.drop(columns=[names[name] for name in unasked]))
            needs_review = result.added["needs_review"].to_numpy(np.bool_)
            if doubtful:
                doubtful.write(pd.concat([result.chunk.table, added], axis=1)[needs_review])
            flagged += int(needs_review.sum())
            drift.add(result.drift)
            readable += len(added) - len(result.chunk.unclear)
        if not readable:
            problem = "None of its rows fits its header" if everything.rows else "It has no rows"
            raise CatalogError(f"{problem}. Check the export.")
    renamed = [
        f'The file has a column "{old}", so the new one is "{new}".'
        for old, new in names.items()
        if old != new
    ]
    return Prediction(
        everything.rows,
        flagged,
        everything.escaped,
        renamed + drift.remarks() + outputs.remarks,
    )
