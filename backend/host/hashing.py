"""64-bit hashes of strings, words and pieces of words, and a table to look them up in.

Saved models hold these hashes, so the functions must never change their results.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .jit import inlined, kernel

Hashes = NDArray[np.uint64]

_START, _PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)  # FNV-1a
_SPREAD, _HALF = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)
_BREAK, _LETTER, _ALONE, _SILENT = range(4)
_SPACE = 32


@inlined
def _extend(state: Any, code: Any) -> Any:
    return (state ^ np.uint64(code)) * _PRIME


@inlined
def _stir(state: Any) -> Any:
    state = (state ^ (state >> _HALF)) * _SPREAD
    return state ^ (state >> _HALF)


@inlined
def _pair(left: Any, right: Any, salt: int) -> Any:
    return _stir(_stir(_stir(left + np.uint64(salt)) + _START) + right)


@kernel
def combine(left: Hashes, right: Hashes, salt: int) -> Hashes:
    """One hash for each ordered pair. Different salts give unrelated hashes."""
    out = np.empty(len(left), np.uint64)
    for index in range(len(left)):
        out[index] = _pair(left[index], right[index], salt)
    return out


@kernel
def cross(columns: Hashes, pairs: NDArray[np.int64]) -> Hashes:
    """For each row, a hash of each listed pair of ``columns``, which is (columns, rows)."""
    out = np.empty((columns.shape[1], len(pairs)), np.uint64)
    for row in range(len(out)):
        for index in range(len(pairs)):
            left, right = pairs[index, 0], pairs[index, 1]
            out[row, index] = _pair(columns[left, row], columns[right, row], left << 20 | right)
    return out


@kernel
def hash_strings(offsets: NDArray[np.int64], text: NDArray[np.uint8]) -> Hashes:
    """An empty string hashes to 0."""
    out = np.zeros(len(offsets) - 1, np.uint64)
    for row in range(len(out)):
        if offsets[row + 1] > offsets[row]:
            state = _START
            for position in range(offsets[row], offsets[row + 1]):
                state = _extend(state, text[position])
            out[row] = _stir(state)
    return out


@inlined
def _bit_of(key: Any, salt: int, bits: Any) -> tuple[Any, Any]:
    place = _pair(key, key, salt) % np.uint64(8 * len(bits))
    return place >> np.uint64(3), np.uint8(1 << (place & np.uint64(7)))


@kernel
def bloom_add(bits: NDArray[np.uint8], keys: Hashes, hashes: int) -> None:
    """Put the keys in a Bloom filter that sets ``hashes`` bits for each."""
    for key in keys:
        for salt in range(hashes):
            cell, mask = _bit_of(key, salt, bits)
            bits[cell] |= mask


@kernel
def bloom_has(bits: NDArray[np.uint8], keys: Hashes, hashes: int) -> NDArray[np.bool_]:
    found = np.ones(len(keys), np.bool_)
    for index in range(len(keys)):
        for salt in range(hashes):
            cell, mask = _bit_of(keys[index], salt, bits)
            if not bits[cell] & mask:
                found[index] = False
                break
    return found


@inlined
def _part_played_by(code: int) -> int:
    if code < 0x80:
        return _LETTER if 0x61 <= code | 0x20 <= 0x7A or 0x30 <= code <= 0x39 else _BREAK
    if 0x300 <= code <= 0x36F or 0xFE00 <= code <= 0xFE0F or code in (0xAD, 0x200C, 0x200D):
        return _SILENT  # accents, variation selectors and joiners
    if code <= 0xBF or 0x2000 <= code <= 0x2BFF or 0x3000 <= code <= 0x303F:
        return _BREAK  # punctuation and symbols
    if code in (0xD7, 0xF7, 0x60C, 0x61B, 0x61F, 0x964, 0x30FB, 0xFEFF):
        return _BREAK
    if 0x3040 <= code <= 0x9FFF or code >= 0x1F000:
        return _ALONE  # Chinese and Japanese have no spaces; nor do emoji
    return _LETTER


class Words(NamedTuple):
    offsets: NDArray[np.int64]  # (strings + 1,): where each string's words begin
    hashes: Hashes  # (words,)
    spans: NDArray[np.int64]  # (words, 2): each word's bytes


@inlined
def _decode(text: Any, position: int) -> tuple[Any, int]:
    """The UTF-8 character at ``position``, and where the next one starts."""
    code = np.int64(text[position])
    if code < 0x80:
        return code, position + 1
    length = 2 if code < 0xE0 else 3 if code < 0xF0 else 4
    code &= 0xFF >> (length + 1)
    for follower in range(position + 1, position + length):
        code = code << 6 | text[follower] & 0x3F
    return code, position + length


@kernel
def _split(offsets: Any, text: Any, starts: Any, hashes: Any, spans: Any) -> int:
    count = 0
    for row in range(len(offsets) - 1):
        position, previous, state = offsets[row], _BREAK, _START
        while position < offsets[row + 1]:
            code, following = _decode(text, position)
            part = _part_played_by(code)
            if part == _ALONE or (part == _LETTER and previous != _LETTER):
                spans[count, 0], state = position, _START
                count += 1
            if part in (_LETTER, _ALONE):
                state = _extend(state, code)
                hashes[count - 1], spans[count - 1, 1] = _stir(state), following
            previous = previous if part == _SILENT else part
            position = following
        starts[row + 1] = count
    return count


def split_words(offsets: NDArray[np.int64], text: NDArray[np.uint8]) -> Words:
    """Find the words of UTF-8 strings."""
    most = (offsets[-1] - offsets[0]) // 2 + len(offsets)
    starts, hashes = np.zeros(len(offsets), np.int64), np.empty(most, np.uint64)
    spans = np.empty((most, 2), np.int64)
    count = _split(offsets, text, starts, hashes, spans)
    return Words(starts, hashes[:count], spans[:count])


@kernel
def has_word(offsets: NDArray[np.int64], text: NDArray[np.uint8]) -> NDArray[np.bool_]:
    found = np.zeros(len(offsets) - 1, np.bool_)
    for row in range(len(found)):
        position = offsets[row]
        while position < offsets[row + 1] and not found[row]:
            code, position = _decode(text, position)
            found[row] = _part_played_by(code) in (_LETTER, _ALONE)
    return found


@kernel
def has_digit(text: NDArray[np.uint8], spans: NDArray[np.int64]) -> NDArray[np.bool_]:
    found = np.zeros(len(spans), np.bool_)
    for word in range(len(spans)):
        for position in range(spans[word, 0], spans[word, 1]):
            found[word] |= 0x30 <= text[position] <= 0x39
    return found


@kernel
def word_pieces(
    text: NDArray[np.uint8], spans: NDArray[np.int64], shortest: int, longest: int
) -> tuple[NDArray[np.int64], Hashes]:
    """Hash each run of characters of the words, with a space before and after each word."""
    room = widest = 0
    for word in range(len(spans)):
        room += (spans[word, 1] - spans[word, 0] + 2) * (longest - shortest + 1)
        widest = max(widest, spans[word, 1] - spans[word, 0])
    offsets, hashes = np.zeros(len(spans) + 1, np.int64), np.empty(room, np.uint64)
    codes, count = np.zeros(widest + 2, np.int64), 0
    for word in range(len(spans)):
        codes[0], length, position = _SPACE, 1, spans[word, 0]
        while position < spans[word, 1]:
            codes[length], position = _decode(text, position)
            length += _part_played_by(codes[length]) != _SILENT
        codes[length] = _SPACE
        for first in range(length + 1):
            state = _START
            for last in range(first, min(first + longest, length + 1)):
                state = _extend(state, codes[last])
                if last - first + 1 >= shortest:
                    hashes[count] = _stir(state)
                    count += 1
        offsets[word + 1] = count
    return offsets, hashes[:count]


@kernel
def word_contexts(offsets: NDArray[np.int64], words: Hashes) -> tuple[NDArray[np.int64], Hashes]:
    """Hash each string's words, its pairs of words, its first word, its last, and its last two."""
    starts = np.zeros(len(offsets), np.int64)
    hashes, count = np.empty(2 * len(words) + 2 * len(offsets), np.uint64), 0
    for row in range(len(offsets) - 1):
        first, last = offsets[row], offsets[row + 1] - 1
        for word in range(first, last + 1):
            hashes[count] = words[word]
            hashes[count + 1] = _pair(words[word], words[min(word + 1, last)], 1 + (word == last))
            count += 2
        if last >= first:
            hashes[count] = _pair(words[first], words[first], 3)
            hashes[count + 1] = _pair(words[max(last - 1, first)], words[last], 4)
            count += 2
        starts[row + 1] = count
    return starts, hashes[:count]


@inlined
def _slot_of(key: Any, slots: Any, keys: Any) -> Any:
    mask = np.uint64(len(slots) - 1)
    slot = key & mask
    while slots[slot] >= 0 and keys[np.uint32(slots[slot])] != key:
        slot = (slot + np.uint64(1)) & mask
    return slot


@kernel
def _insert(hashes: Any, slots: Any, keys: Any, firsts: Any, numbers: Any) -> int:
    count = 0
    for index in range(len(hashes)):
        slot = _slot_of(hashes[index], slots, keys)
        if slots[slot] < 0:
            slots[slot], keys[count], firsts[count] = count, hashes[index], index
            count += 1
        numbers[index] = slots[slot]
    return count


@kernel
def _find(hashes: Any, slots: Any, keys: Any, numbers: Any) -> None:
    for index in range(len(hashes)):
        numbers[index] = slots[_slot_of(hashes[index], slots, keys)]


class HashIndex:
    """Numbers the distinct hashes in the order in which they first appear."""

    def __init__(self, hashes: Hashes) -> None:
        self._slots = np.full(2 ** (2 * len(hashes)).bit_length(), -1, np.int32)
        keys, firsts = np.empty(len(hashes), np.uint64), np.empty(len(hashes), np.int64)
        self.numbers = np.empty(len(hashes), np.int32)
        count = _insert(hashes, self._slots, keys, firsts, self.numbers)
        self.keys, self.firsts = keys[:count], firsts[:count]

    def find(self, hashes: Hashes) -> NDArray[np.int32]:
        """Each hash's number, or -1."""
        numbers = np.empty(len(hashes), np.int32)
        _find(hashes, self._slots, self.keys, numbers)
        return numbers
