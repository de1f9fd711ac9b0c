"""A feature matrix with the geometry that every search over it can share."""

from functools import cached_property
from typing import Any

import numpy as np

from repro.errors import ReproError
from repro.feedback.manifold import ManifoldKernel
from repro.feedback.matrix import checked
from repro.feedback.rbf import RbfKernel


class Pool:
    """Pass one `Pool` to many searches, and its kernels are built only once, on first use.

    The matrix is not copied, so leave it unchanged. `beta` is the width of the papers' kernel.
    """

    def __init__(self, matrix: Any, beta: float | None = None) -> None:
        if beta is not None and not 0 < beta < np.inf:
            raise ReproError(f"beta must be a positive number, not {beta!r}.")
        self.matrix, self.beta = checked(matrix), beta

    def __len__(self) -> int:
        return self.matrix.shape[0]

    @cached_property
    def rbf(self) -> RbfKernel:
        """The papers' kernel."""
        return RbfKernel(self.matrix, self.beta)

    @cached_property
    def manifold(self) -> ManifoldKernel:
        """The kernel of the `exact` method."""
        return ManifoldKernel(self.matrix)

    @cached_property
    def normalized(self) -> np.ndarray:
        """Every row as the unit vector that `exact` sees. The linear rankers work on these too."""
        return self.manifold.unit_vectors(slice(None))
