"""A feature matrix with the geometry that every search over it can share."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any

import numpy as np

from repro.errors import ReproError
from repro.feedback.manifold import ManifoldKernel
from repro.feedback.matrix import checked
from repro.feedback.rbf import RbfKernel
from repro.feedback.regions import has_regions
from repro.feedback.settings import ExactSettings


class Pool:
    """Pass one `Pool` to many searches, and its kernels are built only once, on first use.

    The matrix is not copied, so leave it unchanged. `beta` is the width of the papers' kernel. If the
    pictures have regions, `records` holds them, and `matrix` is the whole pictures' vectors.
    """

    def __init__(self, matrix: Any, beta: float | None = None) -> None:
        if beta is not None and not 0 < beta < np.inf:
            raise ReproError(f"beta must be a positive number, not {beta!r}.")
        self.records = np.ascontiguousarray(matrix) if has_regions(matrix) else None
        self.matrix, self.beta = checked(matrix if self.records is None else self.records["whole"]), beta
        self._memory: dict[Hashable, tuple[Any, Any]] = {}

    def __len__(self) -> int:
        return self.matrix.shape[0]

    @property
    def features(self) -> Any:
        """All that is known of the rows, from which an equal pool can be made."""
        return self.matrix if self.records is None else self.records

    @cached_property
    def rbf(self) -> RbfKernel:
        """The papers' kernel."""
        return RbfKernel(self.matrix, self.beta)

    @cached_property
    def manifold(self) -> ManifoldKernel:
        """The kernel of the `exact` method."""
        return ManifoldKernel(self.matrix, ExactSettings())

    def manifold_with(self, settings: ExactSettings) -> ManifoldKernel:
        """The same for any settings."""
        if settings.kernel == ExactSettings().kernel:
            return self.manifold
        return self.remember(ManifoldKernel, settings.kernel, lambda: ManifoldKernel(self.matrix, settings))

    def remember[T](self, name: Hashable, key: Any, compute: Callable[[], T]) -> T:
        """The result of `compute`, kept under `name` for all searches, for as long as `key` stays equal."""
        return remembered(self._memory, name, key, compute)

    @cached_property
    def normalized(self) -> np.ndarray:
        """Every row as the unit vector that `exact` sees. The linear rankers work on these too."""
        return self.manifold.unit_vectors(slice(None))


def remembered[T](
    memory: dict[Hashable, tuple[Any, Any]], name: Hashable, key: Any, compute: Callable[[], T]
) -> T:
    """One value for each name. The old one, which may be large, is dropped before the new one is made."""
    if name not in memory or memory[name][0] != key:
        memory.pop(name, None)
        memory[name] = key, compute()
    return memory[name][1]
