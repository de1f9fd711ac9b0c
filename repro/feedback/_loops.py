"""The inner loops of a round of feedback, compiled. In NumPy a round at a million rows takes 0.4 s."""

import numpy as np
from numba import float32, int32, uint64

from repro.compiled import compiled

UNIT = 4000
"""Unit vectors are kept as whole numbers, at this length. Their products then stay below 2^24, where float32
is exact, so a kernel value is the same in whatever order and company it is computed."""


@compiled()
def products(some: np.ndarray, stored: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`some @ stored[rows].T` for 16-bit rows of even length. Eight sums at a time hide the waits."""
    found, last = np.empty((len(some), len(rows)), np.float32), len(rows) - 1
    quarter = -(-len(rows) // 4)  # Four long runs of rows are fetched faster than one run in fours.
    for i in range(quarter):
        k, m, n = min(i + quarter, last), min(i + 2 * quarter, last), min(i + 3 * quarter, last)
        p, q, r, s = stored[rows[i]], stored[rows[k]], stored[rows[m]], stored[rows[n]]
        for j in range(0, len(some), 2):
            next_j = min(j + 1, len(some) - 1)
            x, y = some[j], some[next_j]
            xp = xq = xr = xs = yp = yq = yr = ys = int32(0)
            for c in range(len(p) // 2):
                xp, xq = _plus_pair(xp, x, p, c), _plus_pair(xq, x, q, c)
                xr, xs = _plus_pair(xr, x, r, c), _plus_pair(xs, x, s, c)
                yp, yq = _plus_pair(yp, y, p, c), _plus_pair(yq, y, q, c)
                yr, ys = _plus_pair(yr, y, r, c), _plus_pair(ys, y, s, c)
            found[j, i], found[j, k], found[j, m], found[j, n] = xp, xq, xr, xs
            found[next_j, i], found[next_j, k], found[next_j, m], found[next_j, n] = yp, yq, yr, ys
    return found


@compiled(inline="always")
def _plus_pair(total: int, x: np.ndarray, y: np.ndarray, pair: int) -> int:
    """Add the products of two neighbouring columns, for which processors have one instruction.

    The `max` changes no value. Without it the compiler regroups the sum, and takes three times as long.
    """
    a, b = uint64(2 * pair), uint64(2 * pair + 1)
    return int32(total + max(int32(x[a] * y[a] + x[b] * y[b]), int32(-(2**30))))


@compiled(error_model="numpy")
def manifold_values(
    some: tuple, others: tuple, rows: np.ndarray, likeness: np.ndarray, rate: float, share: float
) -> np.ndarray:
    """`ManifoldKernel` from some `Points` to rows of others: (1 - share) (1 + rate d)^-16 + share link."""
    (places, lengths, anchors, weights), (other_places, other_lengths, other_anchors, other_weights) = (
        some,
        others,
    )
    values, squares = products(places, other_places, rows), other_lengths[rows]
    links = np.empty(len(likeness), np.float32)  # from one of `some` to each anchor
    for j in range(len(values)):
        for i in range(len(rows)):
            distance = np.sqrt(abs(lengths[j] - float32(2) * values[j, i] + squares[i]))
            base = float32(1) + float32(rate) * distance
            values[j, i] = float32(1 - share) / _sixteenth_power(base)
        a, b, c = likeness[anchors[j, 0]], likeness[anchors[j, 1]], likeness[anchors[j, 2]]
        x, y, z = weights[j]
        for k in range(len(likeness)):
            links[k] = float32(share) * (x * a[k] + y * b[k] + z * c[k])
        for i in range(len(rows)):
            row = uint64(rows[i])
            values[j, i] += (
                other_weights[row, 0] * links[other_anchors[row, 0]]
                + other_weights[row, 1] * links[other_anchors[row, 1]]
                + other_weights[row, 2] * links[other_anchors[row, 2]]
            )
    return values


@compiled()
def _sixteenth_power(x: float) -> float:
    fourth = (x * x) * (x * x)
    return (fourth * fourth) * (fourth * fourth)


@compiled()
def best_products(weights: np.ndarray, stored: np.ndarray, offset: int, count: int) -> np.ndarray:
    """For each row: the greatest product with any of the `count` vectors that it holds from `offset` on.

    All are whole numbers. The time goes into fetching the rows, so four runs of them are read at once.
    """
    found, last = np.full(len(stored), -(2**31), np.int32), len(stored) - 1
    quarter = -(-len(stored) // 4)
    for i in range(quarter):
        k, m, n = min(i + quarter, last), min(i + 2 * quarter, last), min(i + 3 * quarter, last)
        for start in range(offset, offset + count * len(weights), len(weights)):
            p, q, r, s = stored[i, start:], stored[k, start:], stored[m, start:], stored[n, start:]
            wp = wq = wr = ws = int32(0)
            for c in range(len(weights)):
                w = int32(weights[c])
                wp, wq = int32(wp + w * int32(p[c])), int32(wq + w * int32(q[c]))
                wr, ws = int32(wr + w * int32(r[c])), int32(ws + w * int32(s[c]))
            for row, product in ((i, wp), (k, wq), (m, wr), (n, ws)):
                found[row] = max(found[row], product)
    return found


@compiled()
def accumulate(
    columns: np.ndarray, residuals: np.ndarray, first: int, begin: int, mean: np.ndarray, variance: np.ndarray
) -> None:
    """m += s u and v -= u^2 for each label from `first` on, where u is its column from `begin` on."""
    for j in range(first, len(columns)):
        s, u = columns.dtype.type(residuals[j]), columns[j, begin:]
        for i in range(len(mean)):
            mean[i] += s * u[i]
            variance[i] -= u[i] * u[i]


@compiled(fastmath={"contract"})
def substitute(columns: np.ndarray, L: np.ndarray, first: int, begin: int, end: int) -> None:
    """For each j from `first` on, `columns[j] = (columns[j] - L[j, :j] @ columns[:j]) / L[j, j]`.

    Only the part from `begin` to `end` is touched. Each label's sums have the same order whichever others
    come with it, which BLAS does not promise, and which gives an undo the same picks as before.
    """
    real = columns.dtype.type
    for start in range(begin, end, 1024):
        span = range(uint64(start), uint64(min(start + 1024, end)))
        for tile in range(first, len(columns), 16):  # These labels' parts stay in the cache together.
            stop = min(tile + 16, len(columns))
            for k in range(0, stop, 4):
                for j in range(max(k, tile), min(k + 4, stop)):
                    for earlier in range(k, j):
                        weight = real(L[j, earlier])
                        for i in span:
                            columns[j, i] -= weight * columns[earlier, i]
                    scale = real(1 / L[j, j])
                    for i in span:
                        columns[j, i] *= scale
                for j in range(max(k + 4, tile), stop):
                    a, b, c, d = real(L[j, k]), real(L[j, k + 1]), real(L[j, k + 2]), real(L[j, k + 3])
                    for i in span:
                        first_two = a * columns[k, i] + b * columns[k + 1, i]
                        columns[j, i] -= first_two + c * columns[k + 2, i] + d * columns[k + 3, i]
