"""`tieu_viola.plain_cascade`, compiled for the two banks of filters."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numba import njit
from numpy import float32, uint64

from repro.compiled import compiled

SIDE = 128
_PAD = 2
_LAST_SIDE = SIDE // 4

Five = tuple[float32, float32, float32, float32, float32]
# Inlined into the cascade, where the bank and the sizes are constants, these loops vectorise fully.
_inlined = njit(fastmath=True, forceinline=True)


@cache
def compiled_cascade(laws: bool, squared: bool) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    """A function of the channels and of the 25 filters' gains."""

    @compiled(fastmath=True)
    def cascade(planes: np.ndarray, gains: np.ndarray) -> np.ndarray:
        means = np.empty((3, 25, 25, 25), np.float32)
        picture, first, second = _maps(1, SIDE), _maps(25, SIDE // 2), _maps(25, _LAST_SIDE)
        across, pairs = _maps(5, SIDE), np.empty((5, SIDE), np.float32)
        inside = np.zeros(_LAST_SIDE * (_LAST_SIDE + 2 * _PAD), np.float32)
        for place in range(len(inside)):
            inside[place] = (place % (_LAST_SIDE + 2 * _PAD) < _LAST_SIDE) / _LAST_SIDE**2
        for channel in range(3):
            for y in range(SIDE):
                for x in range(SIDE):
                    picture[0, (y + _PAD) * (SIDE + 2 * _PAD) + _PAD + x] = planes[channel, y, x]
            _repeat_edges(picture[0], SIDE)
            _level(picture[0], SIDE, first, across, pairs, gains, laws, squared)
            for one in range(25):
                _level(first[one], SIDE // 2, second, across, pairs, gains, laws, squared)
                for two in range(25):
                    _last_level(second[two], means[channel, one, two], inside, gains, laws, squared)
        return means

    return cascade


@_inlined
def _maps(count: int, side: int) -> np.ndarray:
    """Room for flattened, padded maps, with a spare row for the loops that run past the last pixel."""
    return np.zeros((count, (side + 2 * _PAD) * (side + 2 * _PAD + 1)), np.float32)


@_inlined
def _filters(a: float32, b: float32, c: float32, d: float32, e: float32, laws: bool) -> Five:
    """The rows of a bank applied to five neighbours, sharing what they have in common."""
    two, four, six = float32(2), float32(4), float32(6)
    if laws:
        even, odd, middle = a + e, e - a, a + e + six * c
        inner_even, inner_odd = four * (b + d), two * (d - b)
        return middle + inner_even, odd + inner_odd, two * c - even, odd - inner_odd, middle - inner_even
    return b + d + two * c, b - d, (c - d) - (b - c), b - c, c - d


@_inlined
def _filters_at(values: np.ndarray, start: int, step: int, laws: bool) -> Five:
    a, b, c = values[uint64(start)], values[uint64(start + step)], values[uint64(start + 2 * step)]
    return _filters(a, b, c, values[uint64(start + 3 * step)], values[uint64(start + 4 * step)], laws)


@_inlined
def _add_rectified(sums: Five, responses: Five, weight: float32, squared: bool) -> Five:
    a, b, c, d, e = responses
    a, b, c, d, e = (
        (a * a, b * b, c * c, d * d, e * e) if squared else (abs(a), abs(b), abs(c), abs(d), abs(e))
    )
    return (
        sums[0] + weight * a,
        sums[1] + weight * b,
        sums[2] + weight * c,
        sums[3] + weight * d,
        sums[4] + weight * e,
    )


@_inlined
def _repeat_edges(values: np.ndarray, side: int) -> None:
    stride = side + 2 * _PAD
    for y in range(_PAD, side + _PAD):
        left, right = y * stride + _PAD, y * stride + _PAD + side - 1
        for step in range(1, _PAD + 1):
            values[uint64(left - step)] = values[uint64(left)]
            values[uint64(right + step)] = values[uint64(right)]
    for x in range(stride):
        top, bottom = _PAD * stride + x, (_PAD + side - 1) * stride + x
        for step in range(1, _PAD + 1):
            values[uint64(top - step * stride)] = values[uint64(top)]
            values[uint64(bottom + step * stride)] = values[uint64(bottom)]


@_inlined
def _level(
    source: np.ndarray,
    side: int,
    halves: np.ndarray,
    across: np.ndarray,
    pairs: np.ndarray,
    gains: np.ndarray,
    laws: bool,
    squared: bool,
) -> None:
    """Fill `halves` with the 25 filtered, rectified and halved copies of `source`."""
    stride, half_stride = side + 2 * _PAD, side // 2 + 2 * _PAD
    zeros, quarter = (float32(0), float32(0), float32(0), float32(0), float32(0)), float32(0.25)
    for x in range(stride * stride):
        across[0, x], across[1, x], across[2, x], across[3, x], across[4, x] = _filters_at(source, x, 1, laws)
    for i in range(5):
        filtered = across[i]
        for y in range(side // 2):
            for x in range(side):
                upper = _filters_at(filtered, 2 * y * stride + x, stride, laws)
                lower = _filters_at(filtered, (2 * y + 1) * stride + x, stride, laws)
                both = _add_rectified(_add_rectified(zeros, upper, quarter, squared), lower, quarter, squared)
                pairs[0, x], pairs[1, x], pairs[2, x], pairs[3, x], pairs[4, x] = both
            start = (y + _PAD) * half_stride + _PAD
            for j in range(5):
                gain = gains[5 * i + j]
                for x in range(side // 2):
                    halves[5 * i + j, uint64(start + x)] = gain * (pairs[j, 2 * x] + pairs[j, 2 * x + 1])
    for half in range(25):
        _repeat_edges(halves[half], side // 2)


@_inlined
def _last_level(
    source: np.ndarray, means: np.ndarray, inside: np.ndarray, gains: np.ndarray, laws: bool, squared: bool
) -> None:
    """Only means are needed here, so all 25 responses go straight into running sums."""
    stride, zero = _LAST_SIDE + 2 * _PAD, float32(0)
    sums0 = sums1 = sums2 = sums3 = sums4 = (zero, zero, zero, zero, zero)
    for place in range(_LAST_SIDE * stride):
        a = _filters_at(source, place, 1, laws)
        b = _filters_at(source, place + stride, 1, laws)
        c = _filters_at(source, place + 2 * stride, 1, laws)
        d = _filters_at(source, place + 3 * stride, 1, laws)
        e = _filters_at(source, place + 4 * stride, 1, laws)
        sums0 = _add_rectified(sums0, _filters(a[0], b[0], c[0], d[0], e[0], laws), inside[place], squared)
        sums1 = _add_rectified(sums1, _filters(a[1], b[1], c[1], d[1], e[1], laws), inside[place], squared)
        sums2 = _add_rectified(sums2, _filters(a[2], b[2], c[2], d[2], e[2], laws), inside[place], squared)
        sums3 = _add_rectified(sums3, _filters(a[3], b[3], c[3], d[3], e[3], laws), inside[place], squared)
        sums4 = _add_rectified(sums4, _filters(a[4], b[4], c[4], d[4], e[4], laws), inside[place], squared)
    for number, total in enumerate(sums0 + sums1 + sums2 + sums3 + sums4):
        means[number] = gains[number] * total
