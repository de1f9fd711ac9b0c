"""A feature matrix with the geometry that every search over it can share."""

from functools import cached_property
from typing import Any

import numpy as np

from repro.errors import ReproError
from repro.feedback.blend import BlendKernel
from repro.feedback.matrix import checked
from repro.feedback.rbf import RbfKernel


class Pool:
    """Pass one `Pool` to many searches, and its kernels are built only once, on first use.

    The matrix is not copied, so leave it unchanged. `beta` is the width of the papers' kernel.
    """

    def __init__(self, matrix: Any, beta: float | None = None) -> None:
        if beta is not None and not 0 < beta < np.inf:
            raise ReproError(f"beta must be a positive number, not {beta!r}.")
        self.matrix, self._beta = checked(matrix), beta

    def __len__(self) -> int:
        return self.matrix.shape[0]

    @cached_property
    def rbf(self) -> RbfKernel:
        return RbfKernel(self.matrix, self._beta)

    @cached_property
    def blend(self) -> BlendKernel:
        return BlendKernel(self.matrix)

    @cached_property
    def directions(self) -> np.ndarray:
        """Every row on the unit sphere: the linear rankers get the same preparation as `exact`."""
        return self.blend.directions()
