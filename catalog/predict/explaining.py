"""Which words and columns drove an answer: take each away, and see how far its score falls."""

import re
import unicodedata
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ...data.columns.schema import Schema
from ...data.rows.records import Records
from ..model.ensemble import Scorer

_REASONS = 3
_MOST_WORDS = 20  # of one text
_ROWS_AT_ONCE = 256
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\s\u3040-\u9fff!-/:-@\[-`{-~]+")


def _without(word: str, text: str) -> str:
    return _WORD.sub(lambda found: " " if found[0] == word else found[0], text)


def _variants(
    records: Records, schema: Schema, medians: NDArray[Any]
) -> tuple[Records, NDArray[Any], list[str]]:
    """Copies of the rows, each lacking one thing; the row of each; and the name of that thing."""
    rows, parts, owners, names = np.arange(len(records)), [], [], []
    numeric, coded = schema.number_owners(), schema.code_owners()
    for column in schema.used:
        if column.kind != "text":
            copy = records.take(rows)
            copy.codes[[owner is column for owner in coded]] = 0
            owned = [owner is column for owner in numeric]
            copy.numbers[np.flatnonzero(owned)] = medians[np.flatnonzero(owned), None]
            parts.append(copy)
            owners.append(rows)
            names += [column.name] * len(rows)
    for index, texts in enumerate(records.texts):
        removals = [
            (row, word, _without(word, text))
            for row, text in enumerate(texts.to_pylist())
            for word in list(dict.fromkeys(_WORD.findall(text)))[:_MOST_WORDS]
        ]
        owners.append(np.array([row for row, _, _ in removals], np.int64))
        parts.append(records.take(owners[-1]))
        parts[-1].texts[index] = pa.array([text for _, _, text in removals], pa.large_string())
        names += [f'"{unicodedata.normalize("NFC", word)}"' for _, word, _ in removals]
    return Records.join(parts), np.concatenate(owners), names


def _leads(scorer: Scorer, records: Records, answers: NDArray[Any]) -> NDArray[Any]:
    """How far each row's answer scores above the average class."""
    leads, step = [], 2**21 // scorer.ensemble.classes
    for start in range(0, len(records), step):
        scores = scorer.all_scores(records.between(start, min(start + step, len(records))))
        leads.append(
            scores[np.arange(len(scores)), answers[start : start + step]] - scores.mean(axis=1)
        )
    return np.concatenate(leads) if leads else np.zeros(0)


def explanations(
    scorer: Scorer, schema: Schema, records: Records, answers: NDArray[Any]
) -> list[str]:
    reasons: list[list[str]] = [[] for _ in answers]
    for start in range(0, len(records), _ROWS_AT_ONCE):
        some = records.between(start, min(start + _ROWS_AT_ONCE, len(records)))
        chosen = answers[start : start + len(some)]
        variants, owners, names = _variants(some, schema, scorer.ensemble.features.scaling.median)
        falls = _leads(scorer, some, chosen)[owners] - _leads(scorer, variants, chosen[owners])
        for variant in np.argsort(-falls, kind="stable")[: np.count_nonzero(falls > 0.02)]:
            found = reasons[start + owners[variant]]
            if len(found) < _REASONS and names[variant] not in found:
                found.append(names[variant])
    return [", ".join(found) for found in reasons]
