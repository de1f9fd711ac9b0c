"""The fitted scaling of the `classic` features."""

import numpy as np

from repro.features.scaling import Blocks, Scaling

COLUMNS = 256
_MOST_FITTED_ROWS = 6000
_NOISE = 1e-4  # Raw rows of unrelated pictures lie about 1 apart.


class Whitening(Scaling):
    """The first 256 principal components, each over the root of its deviation, then rows of unit length.

    Raw distances are ruled by a few directions, such as overall roughness, and full whitening would give
    noise as much say as these. Half-way retrieves best. A small collection leaves the last columns zero.
    """

    def __init__(self, blocks: Blocks) -> None:
        from sklearn.utils.extmath import randomized_svd  # Slow to import, and needed only to fit.

        step = -(-sum(len(block) for block in blocks()) // _MOST_FITTED_ROWS)
        sample = np.vstack([block[::step].copy() for block in blocks()])
        self.mean = sample.mean(axis=0, dtype=float).astype(np.float32)
        _, sizes, axes = randomized_svd(sample - self.mean, COLUMNS, n_iter=2, random_state=0)
        deviations = sizes / np.sqrt(len(sample))
        real = np.flatnonzero(deviations > _NOISE)
        self.projection = np.zeros((len(self.mean), COLUMNS), np.float32)
        self.projection[:, real] = axes[real].T / np.sqrt(deviations[real])

    def __call__(self, raw: np.ndarray) -> np.ndarray:
        rows = (raw - self.mean) @ self.projection
        return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), _NOISE)
