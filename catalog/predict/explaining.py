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
# Accents (U+0300 to U+036F) and the two voicing marks of Japanese, in UTF-8.
_MARKS = re.compile(rb"(\xcc.|\xcd[\x80-\xaf]|\xe3\x82[\x99\x9a])+")


def _terms(text: bytes, words: list[list[int]]) -> list[slice]:
    """The model's words, with their accents. A Chinese or Japanese character is one word to it,
    and says little alone, so those go in pairs."""
    terms: list[slice] = []
    awaits_partner = False
    for start, stop in words:
        end = terms[-1].stop if terms else 0
        if start >= end:  # or else it is a voicing mark, which the last term has
            stop = marks.end() if (marks := _MARKS.match(text, stop)) else stop
            is_character = 0xE3 <= text[start] <= 0xE9  # U+3000 to U+9FFF
            is_partner = awaits_partner and is_character and start == end
            terms.append(slice(terms.pop().start if is_partner else start, stop))
            awaits_partner = is_character and not is_partner
    return terms


def _without_each_word(texts: Strings) -> Iterator[tuple[int, str, str]]:
    """A row, one of its terms, and its text without that term."""
    offsets, characters = buffers(texts)
    words = split_words(offsets, characters)
    for row, (first, last) in enumerate(pairwise(words.offsets)):
        text, places = characters[offsets[row] : offsets[row + 1]].tobytes(), defaultdict(list)
        for place in _terms(text, (words.spans[first:last] - offsets[row]).tolist()):
            places[text[place]].append(place)
        for term, repeats in islice(places.items(), _MOST_WORDS):
            rest = bytearray(text)
            for place in repeats:
                rest[place] = b" " * len(term)
            yield row, term.decode(), rest.decode()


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
