"""Areas by representation and method, and the intervals of their paired differences."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import stats

from repro.experiments.howe import paper
from repro.experiments.verdicts import Estimate, bootstrap_mean

MARGIN = 5.0

INTERVALS = f"""\
Howe's differences are paired by fold, in points of % area. The two halves of a replication count as two \
measurements, and repeating the split only sharpens the estimate of their variance s², so an interval is the \
mean ± t × s / √2, with a degree of freedom for each replication; a mean over the concepts pools these \
variances, and a run over all classes resamples the classes. "Level" and "near" mean \
within {MARGIN:g} points."""

Areas = dict[tuple[str, str], np.ndarray]


@dataclass(frozen=True)
class Evidence:
    """`areas[representation, method]` has the shape (concepts, replications, folds), NaN where not run.

    Beside Table 1's methods there are "base vboost" and "base fboost" for Table 2, and "mean" and "good" for
    the mean of the positives and good single exemplars as queries.
    """

    concepts: tuple[str, ...]
    chance: np.ndarray
    areas: Areas
    sampled: bool = False  # Whether the concepts stand for all that might have been chosen.

    @property
    def representations(self) -> list[str]:
        return list(dict.fromkeys(representation for representation, _ in self.areas))

    def changed(self, areas: Areas) -> "Evidence":
        return replace(self, areas=self.areas | areas)

    def estimate(self, differences: np.ndarray) -> Estimate:
        """The mean over concepts and folds, with the interval of `INTERVALS`."""
        differences = differences[:, ~np.isnan(differences).any(axis=(0, 2))]
        if self.sampled:
            return bootstrap_mean(differences.mean(axis=(1, 2))[:, None])
        return cross_validated(differences)


def cross_validated(differences: np.ndarray) -> Estimate:
    """From Dietterich's 5 x 2 variance for each concept, pooled with Satterthwaite's degrees of freedom."""
    n_concepts, n_replications, n_folds = differences.shape
    mean = float(differences.mean())
    if n_folds == 1 or not (variances := differences.var(axis=2, ddof=1).mean(axis=1) / n_folds).any():
        return Estimate(mean, mean, mean)
    freedom = n_replications * variances.sum() ** 2 / (variances**2).sum()
    reach = float(stats.t.ppf(0.975, freedom) * np.sqrt(variances.sum()) / n_concepts)
    return Estimate(mean, mean - reach, mean + reach)


def printed() -> Evidence:
    """The means of the paper's two tables, as evidence without uncertainty."""
    areas = {
        (representation, prefix + method): np.array(
            [[[table[name, method][column][0]]] for name in paper.CONCEPTS]
        )
        for column, representation in enumerate(paper.REPRESENTATIONS)
        for prefix, table, methods in (
            ("", paper.TABLE1, paper.METHODS),
            ("base ", paper.TABLE2, paper.BOOSTERS),
        )
        for method in methods
    }
    return Evidence(paper.CONCEPTS, np.array([paper.CHANCE[name] for name in paper.CONCEPTS]), areas)
