"""The real sampler on a small 2-D example, one pick at a time."""

from dataclasses import dataclass

import numpy as np
from sklearn.datasets import make_moons

from repro.feedback.pool import Pool
from repro.feedback.samplers.asymmetric import Propagation, svm_was_wrong
from repro.feedback.search import Search

BATCH_SIZE = 6


@dataclass(frozen=True)
class Step:
    """One pick, with the labels before it and the certainties on either side of it."""

    points: np.ndarray
    labels: dict[int, bool]
    row: int
    relevant: bool
    wrong: bool
    alpha: float
    before: np.ndarray
    after: np.ndarray


def steps(count: int, radius: float = 0.25, c: float = 0.9, seed: int = 0) -> list[Step]:
    """The first `count` picks on two interleaved half-moons, after three labels of each."""
    points, classes = make_moons(240, noise=0.12, random_state=seed)
    options = {"radius": radius, "c": c}
    search = Search(Pool(points, beta=1.0), "asymmetric", batch_size=BATCH_SIZE, sampler_options=options)
    for label in (False, True):
        for row in np.flatnonzero(classes == label)[: BATCH_SIZE // 2]:
            search.label(row, label)

    propagation, found = Propagation(radius, c), []
    for _ in range(count):
        state, (row,) = search.state, search.suggest(1)
        relevant, before = bool(classes[row]), propagation.certainty(state)
        alpha, after = (
            propagation.alpha(state, row, relevant),
            propagation.spread(state, before, row, relevant),
        )
        wrong = svm_was_wrong(state, row, relevant)
        found.append(Step(points, search.labels, row, relevant, wrong, alpha, before, after))
        search.label(row, relevant)
    return found
