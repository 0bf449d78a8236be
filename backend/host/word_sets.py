"""Comparing titles, and joining rows into connected components."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .hashing import Hashes
from .jit import inlined, kernel

Offsets = NDArray[np.int64]
Rows = NDArray[np.int64]

MOST_WORDS = 100  # of one row, since the work on a row grows with their square


@kernel
def heaviest_first(
    offsets: Offsets, hashes: Hashes, weights: NDArray[np.float32]
) -> tuple[Offsets, NDArray[np.int64]]:
    """The positions of each row's distinct words, by falling weight and then by hash."""
    starts, order = np.zeros(len(offsets), np.int64), np.empty(len(hashes), np.int64)
    count = 0
    for row in range(len(offsets) - 1):
        for word in range(offsets[row], min(offsets[row + 1], offsets[row] + MOST_WORDS)):
            place = count
            while place > starts[row]:
                before = order[place - 1]
                if (weights[before], hashes[before]) >= (weights[word], hashes[word]):
                    break
                place -= 1
            if place == starts[row] or hashes[order[place - 1]] != hashes[word]:
                for later in range(count, place, -1):
                    order[later] = order[later - 1]
                order[place] = word
                count += 1
        starts[row + 1] = count
    return starts, order[:count]


@kernel
def prefix_hashes(
    offsets: Offsets, hashes: Hashes, weights: NDArray[np.float32], share: float, most: int
) -> Hashes:
    """(most, rows): hashes of each row's shortest prefixes that hold ``share`` of its weight.

    A hash is the sum of its words' hashes. A row with fewer such prefixes has zeros.
    """
    out = np.zeros((most, len(offsets) - 1), np.uint64)
    for row in range(len(offsets) - 1):
        total = held = 0.0
        for word in range(offsets[row], offsets[row + 1]):
            total += weights[word]
        found, prefix = 0, np.uint64(0)
        for word in range(offsets[row], offsets[row + 1]):
            held, prefix = held + weights[word], prefix + hashes[word]
            if weights[word] > 0 and held >= share * total and found < most:
                out[found, row] = prefix
                found += 1
    return out


@inlined
def _has(offsets: Any, words: Any, row: int, word: int) -> bool:
    found = False
    for other in range(offsets[row], offsets[row + 1]):
        found |= words[other] == word
    return found


@kernel
def overlaps(
    offsets: Offsets, words: NDArray[np.int32], weights: NDArray[np.float32], one: Rows, other: Rows
) -> NDArray[np.float32]:
    """For each pair of rows, the weight of the words in both, over their mean total weight."""
    out = np.zeros(len(one), np.float32)
    for pair in range(len(one)):
        shared = total = 0.0
        for entry in range(offsets[one[pair]], offsets[one[pair] + 1]):
            total += weights[words[entry]]
            shared += weights[words[entry]] * _has(offsets, words, other[pair], words[entry])
        for entry in range(offsets[other[pair]], offsets[other[pair] + 1]):
            total += weights[words[entry]]
        out[pair] = 2 * shared / max(total, 1e-9)
    return out


@kernel
def not_in_partner(offsets: Offsets, words: NDArray[np.int32], partners: Rows) -> NDArray[np.bool_]:
    """For each entry, whether its row's partner lacks that word."""
    out = np.zeros(len(words), np.bool_)
    for row in range(len(partners)):
        for entry in range(offsets[row], offsets[row + 1]):
            out[entry] = not _has(offsets, words, partners[row], words[entry])
    return out


@inlined
def _past_letter(text: Any, position: Any, stop: Any) -> Any:
    """Where the next character starts, or -1 at a digit, a Chinese character or the end."""
    if position >= stop or 0x30 <= text[position] <= 0x39 or 0xE3 <= text[position] <= 0xE9:
        return -1
    position += 1
    while position < stop and text[position] & 0xC0 == 0x80:
        position += 1
    return position


@inlined
def _past_equal(text: Any, left: Any, left_stop: Any, right: Any, right_stop: Any) -> Any:
    """Where the first characters that differ start."""
    while left < left_stop and right < right_stop and text[left] == text[right]:
        left, right = left + 1, right + 1
    while left < left_stop and text[left] & 0xC0 == 0x80:
        left, right = left - 1, right - 1
    return left, right


@kernel
def is_cut_short(
    offsets: Offsets, text: NDArray[np.uint8], one: Rows, other: Rows
) -> NDArray[np.bool_]:
    """Whether each string of ``one`` is how the string of ``other`` starts."""
    out = np.zeros(len(one), np.bool_)
    for pair in range(len(one)):
        stop, start = offsets[one[pair] + 1], offsets[other[pair]]
        ends = _past_equal(text, offsets[one[pair]], stop, start, offsets[other[pair] + 1])
        out[pair] = ends[0] == stop
    return out


@kernel
def letters_apart(offsets: Offsets, text: NDArray[np.uint8], one: Rows, other: Rows) -> Rows:
    """The edit distance of each pair of UTF-8 strings, up to 3. Only letters can be edited."""
    out = np.full(len(one), 3)
    for pair in range(len(one)):
        left_stop, right_stop = offsets[one[pair] + 1], offsets[other[pair] + 1]
        first = _past_equal(text, offsets[one[pair]], left_stop, offsets[other[pair]], right_stop)
        for edits in range(9):  # two in base 3: skip a letter on the left, the right, or both
            (left, right), count = first, 0
            for edit in edits % 3, edits // 3:
                if min(left, right) >= 0 and (left < left_stop or right < right_stop):
                    left = left if edit == 1 else _past_letter(text, left, left_stop)
                    right = right if edit == 0 else _past_letter(text, right, right_stop)
                    count += 1
                    if min(left, right) >= 0:
                        left, right = _past_equal(text, left, left_stop, right, right_stop)
            if left == left_stop and right == right_stop:
                out[pair] = min(out[pair], count)
    return out


@inlined
def _root(parents: Any, row: Any) -> Any:
    while parents[row] != row:
        parents[row] = parents[parents[row]]
        row = parents[row]
    return row


@kernel
def unite(parents: Rows, ranks: Hashes, one: Rows, other: Rows) -> None:
    """Join each pair of rows in a union-find forest. A tree's root is its row of least rank."""
    for pair in range(len(one)):
        left, right = _root(parents, one[pair]), _root(parents, other[pair])
        if ranks[left] < ranks[right]:
            parents[right] = left
        else:
            parents[left] = right


@kernel
def flatten(parents: Rows) -> None:
    """Point each row of a union-find forest at its root."""
    for row in range(len(parents)):
        parents[row] = _root(parents, row)
