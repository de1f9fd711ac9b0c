"""One fold of Howe's protocol (Section 3): fit on one half of the rows, and score the other."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.model_selection import StratifiedKFold

from repro.estimators import fit_copy, relevance_scores


def halves(relevant: np.ndarray, seed: int, replication: int) -> list[np.ndarray]:
    """Two sets of rows, each with half of the relevant ones, whatever the features and the method."""
    state = int(np.random.SeedSequence([seed, replication, int(relevant.argmax())]).generate_state(1)[0])
    return [
        rows for _, rows in StratifiedKFold(2, shuffle=True, random_state=state).split(relevant, relevant)
    ]


def fold_scores(
    estimator: Any,
    relevant: np.ndarray,
    seed: int,
    replication: int,
    fold: int,
    stages: Sequence[int],
    X: Any,
) -> list[np.ndarray]:
    """The scores on the test half: after each of the `stages` of boosting or, with none, just once."""
    train, test = halves(relevant, seed, replication)[:: -1 if fold else 1]
    model = fit_copy(estimator, X[train], relevant[train], seed)
    if not stages:
        return [relevance_scores(model, X[test])]
    staged, scores, kept = model.staged_decision_function(X[test]), np.zeros(len(test)), {}
    for stage in range(1, max(stages) + 1):
        scores = next(staged, scores)  # A fit that ended early keeps its last scores.
        if stage in stages:
            kept[stage] = np.array(scores, float)
    return [kept[stage] for stage in stages]
