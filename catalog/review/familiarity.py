"""How like the training titles a title is."""

import numpy as np
from numpy.typing import NDArray

from ...backend.host.hashing import has_digit, split_words, word_contexts
from ...backend.host.sparse_building import row_sums
from ...data.columns.schema import Schema
from ...data.features.features import Features
from ...data.features.tokens import word_tokens
from ...data.rows.records import Records
from ...data.values.cells import buffers

# Rounded from a logistic regression that told seven public catalogs' titles from each other's.
_CONFIDENCE, _WORDS, _PAIRS, _FIRST_WORD, _LAST_WORD, _NEW_WORDS = 6, 5, 4, 2, 1, -1
FAMILIAR = 12.0  # a title that scores this much is never called unlike the catalog


def familiarity(
    records: Records, confidence: NDArray[np.float32], schema: Schema, features: Features
) -> NDArray[np.float32]:
    """Higher for common words in known pairs and places. NaN where there is no title."""
    if schema.title is None:
        return np.full(len(records), np.nan, np.float32)
    column = schema.index_of(schema.title)
    offsets, text = buffers(records.texts[column])
    words = split_words(offsets, text)
    starts, contexts = word_contexts(words.offsets, words.hashes)
    # In turn: each word and the pair that it starts, then the first word and the last pair.
    counts = features.rows_with(word_tokens(contexts, column))
    lengths, known = np.diff(words.offsets), np.append(counts > 0, [False] * 3)
    at_word = 2 * np.arange(len(words.hashes)) + (starts - 2 * words.offsets)[:-1].repeat(lengths)

    def per_title(values: NDArray[np.generic]) -> NDArray[np.float32]:
        return row_sums(words.offsets, values.astype(np.float32))

    # Model numbers and sizes are often new, so they count only in a title with no other words.
    is_code = has_digit(text, words.spans)
    counted = ~is_code | (per_title(is_code) == lengths).repeat(lengths)
    common = per_title(counted * counts[at_word] / (counts[at_word] + 2))
    new_words, last = per_title(counted & ~known[at_word]), known[starts[1:] - 3]
    pairs = np.where(
        lengths > 1,
        (per_title(known[at_word + 1]) - last) / np.maximum(lengths - 1, 1),
        1 - new_words,
    )
    score = (
        _CONFIDENCE * confidence
        + _WORDS * common / np.maximum(per_title(counted), 1)
        + _PAIRS * pairs
        + _FIRST_WORD * known[starts[1:] - 2]
        + _LAST_WORD * last
        + _NEW_WORDS * np.sqrt(new_words)
    )
    score += FAMILIAR * ((new_words == 0) & (pairs >= 0.5))  # nothing in it is strange
    return np.where(lengths > 0, score, np.nan).astype(np.float32)
