"""Which words and columns drove an answer: take each away, and see how far its score falls."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ...backend.host.hashing import split_words
from ...data.columns.schema import Schema
from ...data.rows.records import Records
from ...data.values.cells import Strings, buffers
from ..model.ensemble import SCORES_AT_ONCE, Scorer

_REASONS = 3
_MOST_WORDS = 20  # of one text
_ROWS_AT_ONCE = 256
_ACCENTS = re.compile(rb"(\xcc.|\xcd[\x80-\xaf])+")  # U+0300 to U+036F


def _without_each_word(texts: Strings) -> Iterator[tuple[int, str, str]]:
    """A row, one of the words that the model finds in it, and its text without that word."""
    offsets, characters = buffers(texts)
    words = split_words(offsets, characters)
    for row, (first, last) in enumerate(pairwise(words.offsets)):
        text, spans = characters[offsets[row] : offsets[row + 1]].tobytes(), defaultdict(list)
        places = (words.spans[first:last] - offsets[row]).tolist()
        for word, (start, stop) in zip(words.hashes[first:last].tolist(), places, strict=True):
            accents = _ACCENTS.match(text, stop)  # a word's span ends at its last letter
            spans[word].append((start, accents.end() if accents else stop))
        for repeats in islice(spans.values(), _MOST_WORDS):
            rest = bytearray(text)
            for start, stop in repeats:
                rest[start:stop] = b" " * (stop - start)
            yield row, text[start:stop].decode(), rest.decode()


def _variants(
    records: Records, schema: Schema, medians: NDArray[Any]
) -> tuple[Records, NDArray[Any], list[str]]:
    """Copies of the rows, each lacking one thing; the row of each; and the name of that thing."""
    rows, parts, owners, names = np.arange(len(records)), [], [], []
    for place, column in enumerate(schema.used):
        if not column.is_text:
            copy, numbers = records.take(rows), schema.places["numbers"] == place
            copy.codes[schema.places["codes"] == place] = 0
            copy.numbers[numbers] = medians[numbers, None]
            parts.append(copy)
            owners.append(rows)
            names += [column.name] * len(rows)
    for index, texts in enumerate(records.texts):
        removals = list(_without_each_word(texts))
        owners.append(np.array([row for row, _, _ in removals], np.int64))
        parts.append(records.take(owners[-1]))
        parts[-1].texts[index] = pa.array([text for _, _, text in removals], pa.large_string())
        names += [f'"{unicodedata.normalize("NFC", word)}"' for _, word, _ in removals]
    return Records.join(parts), np.concatenate(owners), names


def _leads(scorer: Scorer, records: Records, answers: NDArray[Any]) -> NDArray[Any]:
    """How far each row's answer scores above the average class."""
    leads, step = [], SCORES_AT_ONCE // scorer.ensemble.n_classes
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
