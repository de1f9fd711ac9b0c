"""Coordinates in which rows are close when chains of neighbours join them: an anchor graph's heat kernel."""

import numpy as np
from scipy import linalg, sparse

ROWS_PER_ANCHOR = 8
LINK_WEIGHTS = np.array([6, 3, 2], np.float32) / 11  # to the nearest, second and third anchor


class AnchorGraph:
    """Each point links to its nearest anchors, so the cost grows with the pool and not with its square.

    With Z the links and L their sums per anchor, the walk is W = Z L^-1 Z'. The coordinates are W's leading
    eigenvectors, damped by exp(-time (1 - eigenvalue) / 2), then brought to unit length.

    A point's coordinates are a mixture of its three anchors'. So the product of two points' coordinates
    follows from `likeness`, which holds that of every two anchors, and no point has to keep its own.
    """

    def __init__(self, sample: np.ndarray, anchors: int, components: int, time: float) -> None:
        """`sample` holds unit vectors in random order."""
        self._anchors = sample[: np.clip(len(sample) // ROWS_PER_ANCHOR, len(LINK_WEIGHTS), anchors)]
        for _ in range(2):  # Steps of k-means; more change nothing that shows in the results.
            members = self._links(sample, np.ones(1, np.float32))
            counts = members.sum(axis=0)[:, None]
            self._anchors = np.where(counts > 0, members.T @ sample / np.maximum(counts, 1), self._anchors)

        links = self._links(sample, LINK_WEIGHTS)
        degrees = np.maximum(links.sum(axis=0), 1e-3)
        root = np.sqrt(degrees)
        # Taking out the constant eigenvector by name stays right when the graph falls into pieces.
        walk = ((links.T @ links).toarray() - np.outer(degrees, degrees) / degrees.sum()) / np.outer(
            root, root
        )
        values, axes = linalg.eigh(walk, subset_by_index=(max(0, len(walk) - components), len(walk) - 1))
        coordinates = axes / root[:, None] * np.exp(time * (values - values.max()) / 2)
        self._lengths = np.maximum(np.linalg.norm(coordinates, axis=1), 1e-100)
        directions = coordinates / self._lengths[:, None]
        self.likeness = (directions @ directions.T).astype(np.float32)

    def __call__(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each point's three anchors, and the weights that mix their directions into its coordinates."""
        anchors = self._nearest(points, len(LINK_WEIGHTS))
        weights = LINK_WEIGHTS * self._lengths[anchors]
        weights /= weights.sum(axis=1, keepdims=True)
        among = self.likeness[anchors[:, :, None], anchors[:, None]]
        # Anchors that nearly cancel out give no direction, only rounding errors, which must not be enlarged.
        lengths = np.sqrt(np.maximum(np.einsum("ij,ijk,ik->i", weights, among, weights), 1e-3))
        return anchors.astype(np.uint16), (weights / lengths[:, None]).astype(np.float32)

    def _links(self, points: np.ndarray, weights: np.ndarray) -> sparse.csr_array:
        weights = weights[: len(self._anchors)]
        starts = np.arange(len(points) + 1) * len(weights)
        links = (np.tile(weights, len(points)), self._nearest(points, len(weights)).ravel(), starts)
        return sparse.csr_array(links, (len(points), len(self._anchors)))

    def _nearest(self, points: np.ndarray, count: int) -> np.ndarray:
        closeness = points @ self._anchors.T
        closeness -= np.square(self._anchors).sum(axis=1) / 2
        nearest = np.empty((len(points), count), np.intp)
        for rank in range(count):
            nearest[:, rank] = closeness.argmax(axis=1)
            closeness[np.arange(len(points)), nearest[:, rank]] = -np.inf
        return nearest
