"""The hashes that stand for a row's words, pieces of words, categories and exact values."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...backend.host.hashing import Hashes, HashIndex, split_words, word_contexts, word_pieces
from ..arrays import Integers
from ..rows.records import Records
from ..values.cells import Strings, buffers

_SHORTEST_PIECE, _LONGEST_PIECE = 3, 4


class Tokens(NamedTuple):
    offsets: Integers
    hashes: Hashes


class TextTokens(NamedTuple):
    contexts: Tokens  # of each row: words, word pairs, and the words at either end
    word_offsets: Integers
    words: NDArray[np.int32]  # each word of each row, as its number among the distinct ones
    pieces: Tokens  # of each distinct word


def word_tokens(hashes: Hashes, column: int) -> Hashes:
    """The same word in another column is another token. Odd offsets are for pieces of words."""
    return hashes + np.uint64(2 * column)


def text_tokens(text: Strings, column: int) -> TextTokens:
    offsets, characters = buffers(text)
    words = split_words(offsets, characters)
    distinct = HashIndex(words.hashes)
    starts, contexts = word_contexts(words.offsets, words.hashes)
    spans = words.spans[distinct.firsts]
    piece_starts, pieces = word_pieces(characters, spans, _SHORTEST_PIECE, _LONGEST_PIECE)
    return TextTokens(
        Tokens(starts, word_tokens(contexts, column)),
        words.offsets,
        distinct.numbers,
        Tokens(piece_starts, word_tokens(pieces, column) + np.uint64(1)),
    )


def exact_values(records: Records) -> Hashes:
    """(codes + numbers, rows). Rounding lets 500 g and 0.5 kg agree."""
    rounded = np.where(np.isnan(records.numbers), np.inf, records.numbers.clip(-1e38, 1e38) + 0.0)
    return np.concatenate([records.codes, rounded.astype(np.float32).view(np.uint32)])
