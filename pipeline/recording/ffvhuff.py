"""An encoder for 8-bit planar FFVHuff (left prediction, code tables in every frame), which FFmpeg decodes.

Encoding is most of what recording costs. FFmpeg's own encoder counts and codes samples one at a time; this
one reuses its tables while they fit and codes four samples a step. Its codes are also at most 13 bits
long, so a frame always fits its buffer, where FFmpeg's drops rows without a word when four planes do not.

A packet is each plane's code lengths, then each plane's differences from the previous sample, as one
stream of bits, most significant first, in little-endian 32-bit words.
"""

import heapq
from collections.abc import Sequence
from itertools import groupby

import numba
import numpy as np

from pulsebooth.pipeline.core.stream import Array

_MAX_BITS = 13
_TABLE_FRAMES = 256
_MIN_TABLE_FRAMES = 16  # New tables cost as much as four frames.
_STALE_SHARE = 0.02  # A packet whose size moved by this much has outlived its tables.
_SAMPLED_ROWS = 64

_State = tuple[np.uint64, np.uint64]  # the latest bits, and how many have been written in all
_Table = tuple[Array, Array]  # for each plane, the codes and their lengths


class Encoder:
    """For frames whose planes are interleaved: row `y` of a plane is every `step`th of `width` samples in
    line `y` of the frame's bytes, from that plane's start. It reads them in place, which spares a copy."""

    def __init__(self, height: int, width: int, starts: Sequence[int], step: int) -> None:
        self._height, self._width, self._starts, self._step = height, width, np.array(starts), step
        self._words = np.empty(len(starts) * (height * width * _MAX_BITS // 32 + 128) + 16, np.uint32)
        self._table_age = _TABLE_FRAMES
        self._fitted_words = 0

    def encode(self, image: Array) -> Array:
        """The packet's bytes, valid until the next call."""
        lines = image.reshape(self._height, -1)
        lines.flags.writeable = False  # or Numba would compile the loop a second time
        if self._table_age >= _TABLE_FRAMES:
            self._fit(lines)
            self._table_age = 0
        count = _write(
            lines,
            self._starts,
            self._step,
            self._width,
            self._header,
            self._singles,
            self._pairs,
            self._words,
        )
        if self._table_age == 0:
            self._fitted_words = count
        stale = self._table_age >= _MIN_TABLE_FRAMES and abs(count / self._fitted_words - 1) > _STALE_SHARE
        self._table_age = _TABLE_FRAMES if stale else self._table_age + 1
        return self._words[:count].view(np.uint8)

    def _fit(self, lines: Array) -> None:
        sampled = lines[:: max(1, len(lines) // _SAMPLED_ROWS)]
        rows = [sampled[:, start :: self._step][:, : self._width] for start in self._starts]
        lengths = np.array([_code_lengths(np.bincount(np.diff(p).ravel(), minlength=256)) for p in rows])
        codes = np.array([_canonical_codes(each) for each in lengths])
        self._header = np.array([byte for each in lengths for byte in _run_lengths(each)], np.uint8)
        self._singles = codes, lengths
        # Indexed by two differences read as one little-endian number, so the first is the column.
        first, second = np.s_[:, None, :], np.s_[:, :, None]
        pair_codes = codes[first] << lengths[second] | codes[second]
        pair_lengths = (lengths[first] + lengths[second]).astype(np.uint8)
        self._pairs = pair_codes.reshape(len(rows), -1), pair_lengths.reshape(len(rows), -1)


def _code_lengths(counts: Array) -> Array:
    """Huffman's lengths, with rare values made less rare until no code is too long."""
    floor = max(1, int(counts.sum()) >> _MAX_BITS)
    while True:
        lengths = [0] * len(counts)
        heap = sorted((max(count, floor), [value]) for value, count in enumerate(counts.tolist()))
        while len(heap) > 1:
            (count_a, values_a), (count_b, values_b) = heapq.heappop(heap), heapq.heappop(heap)
            for value in (values := values_a + values_b):
                lengths[value] += 1
            heapq.heappush(heap, (count_a + count_b, values))
        if max(lengths) <= _MAX_BITS:
            return np.array(lengths, np.uint32)
        floor += floor // 2 + 1


def _canonical_codes(lengths: Array) -> Array:
    """The codes that a decoder derives: counted up from zero, longest first."""
    order = np.argsort(_MAX_BITS - lengths, kind="stable")
    spans = 1 << _MAX_BITS - lengths[order]
    codes = np.empty_like(lengths)
    codes[order] = (np.cumsum(spans) - spans) // spans
    return codes


def _run_lengths(lengths: Array) -> list[int]:
    packed = []
    for length, run in groupby(lengths.tolist()):
        total = len(list(run))
        for repeat in (min(total, 255), total - 255):
            if repeat > 0:
                packed += [length | repeat << 5] if repeat < 8 else [length, repeat]
    return packed


@numba.njit()  # LLVM inlines it. Numba's own `inline` would count references to `words` at every call.
def _put(words: Array, state: _State, code: np.uint64, length: np.uint64) -> _State:
    """Append up to 32 bits. To spare a branch it always stores a word, which is right once it is full."""
    bits, total = state
    bits = bits << length | code
    words[total >> np.uint64(5)] = bits >> (total + length & np.uint64(31))
    return bits, total + length


@numba.njit()
def _differences(line: Array, step: int, out: Array) -> None:
    """All but the first. LLVM vectorises a loop only if it knows the step."""
    if step == 1:
        for i in range(len(out) - 1):
            out[i + 1] = line[i + 1] - line[i]
    elif step == 2 and len(out) > 1:
        last = 2 * len(out) - 2
        cells = line[:last].view(np.uint16)  # Narrowing these is faster than skipping bytes.
        for i in range(len(cells) - 1):
            out[i + 1] = np.uint8(cells[i + 1]) - np.uint8(cells[i])
        out[-1] = line[last] - line[last - 2]
    else:
        for i in range(len(out) - 1):
            out[i + 1] = line[step * i + step] - line[step * i]


@numba.njit(cache=True, nogil=True)
def _write(
    lines: Array,
    starts: Array,
    step: int,
    width: int,
    header: Array,
    singles: _Table,
    pairs: _Table,
    words: Array,
) -> int:
    state = np.uint64(0), np.uint64(0)
    for byte in header:
        state = _put(words, state, np.uint64(byte), np.uint64(8))
    twos = np.empty(width // 2 + 1, np.uint16)
    differences = twos.view(np.uint8)[:width]
    for plane, start in enumerate(starts):
        codes, lengths, last = pairs[0][plane], pairs[1][plane], np.uint8(0)
        for y in range(len(lines)):
            line = lines[y, start:]
            differences[0], last = line[0] - last, line[step * (width - 1)]
            _differences(line, step, differences)
            for i in range(width // 4):
                a, b = twos[2 * i], twos[2 * i + 1]
                code_a, length_a = np.uint64(codes[a]), np.uint64(lengths[a])
                code_b, length_b = np.uint64(codes[b]), np.uint64(lengths[b])
                if length_a + length_b <= 32:
                    state = _put(words, state, code_a << length_b | code_b, length_a + length_b)
                else:
                    state = _put(words, _put(words, state, code_a, length_a), code_b, length_b)
            for i in range(width // 4 * 4, width):
                one = plane, differences[i]
                state = _put(words, state, np.uint64(singles[0][one]), np.uint64(singles[1][one]))
    state = _put(words, state, np.uint64(0), np.uint64(32))
    return int(state[1] >> np.uint64(5))
