"""Laplace learning (Zhu, Ghahramani and Lafferty): labels spread along a graph of nearest neighbours."""

from typing import Any

import numpy as np
from scipy import linalg, sparse
lazy from sklearn.neighbors import kneighbors_graph

from repro.errors import ReproError
from repro.feedback.state import State

MOST_ROWS = 20_000  # The inverse of their Laplacian takes 1.6 GB.


def laplace(state: State, X: Any = None, neighbours: int = 10, tau: float = 1e-3) -> np.ndarray:
    """The u that equals the labels, and solves (L + tau I)(u + 1) = 0 at every other row.

    L is the graph's Laplacian. Each row's score is thus the mean of its neighbours', pulled by `tau` towards
    "not relevant". It is u = G_l G_ll^-1 (y + 1) - 1, with G the inverse of L + tau I, which is kept.
    """
    rows = state.evidence.rows
    if X is not None or len(rows) < len(state.evidence) or len(state.pool) > MOST_ROWS:
        raise ReproError(f"laplace knows only the rows of a pool, and takes at most {MOST_ROWS:,}.")
    inverse = state.pool.remember(
        laplace, (neighbours, tau), lambda: _inverse(state.pool.normalized, neighbours, tau)
    )
    columns = inverse[rows].astype(float)
    return np.linalg.solve(columns[:, rows], state.evidence.signs + 1) @ columns - 1


def neighbour_weights(points: np.ndarray, neighbours: int) -> sparse.csr_array:
    """exp(-4 d^2 / d_k^2) from each point to its k nearest, made symmetric: graphlearning's default."""
    graph = sparse.csr_array(kneighbors_graph(points, min(neighbours, len(points) - 1), mode="distance"))
    squares = graph.data.reshape(len(points), -1) ** 2
    graph.data = np.exp(-4 * squares / np.maximum(squares.max(axis=1, keepdims=True), 1e-12)).ravel()
    return (graph + graph.T) / 2


def _inverse(points: np.ndarray, neighbours: int, tau: float) -> np.ndarray:
    weights = neighbour_weights(points, neighbours)
    system = (sparse.diags_array(weights.sum(axis=1) + tau) - weights).astype(np.float32).toarray()
    # The floor keeps the factorisation out of the subnormal range, where arithmetic is very slow.
    system += np.float32(1e-12)
    factor = linalg.cholesky(system.T, overwrite_a=True, check_finite=False)
    upper = linalg.lapack.spotri(factor, overwrite_c=True)[0]
    upper += np.triu(upper, 1).T
    return upper.T
