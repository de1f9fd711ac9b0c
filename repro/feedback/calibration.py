"""From the posterior mean to the chance that a row is relevant."""

import numpy as np
from scipy.special import expit

from repro.feedback.calibration_weights import HIDDEN, OUTPUT
from repro.feedback.evidence import Evidence

DESCRIBED_LABELS = 512


def chances(description: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """A logistic curve in the `mean`, whose place and slope depend on how this search has gone so far.

    The same mean is worth more when the labels predict each other badly, since relevant rows then hide at
    low means, and when most answers are yes. `constants.ipynb` fits the small network that weighs this.
    """
    threshold, slope = curve(description, np.array(HIDDEN), np.array(OUTPUT))
    return expit(slope * (mean.astype(float) - threshold))


def describe(evidence: Evidence, predicted: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """A constant and eight numbers about a search. Each is held to the range that the fit has seen.

    `predicted` is what the other labels predict for each of the first ones, and `mean` scores the pool.
    """
    signs = evidence[: len(predicted)].signs
    positives, negatives = predicted[signs > 0], predicted[signs < 0]
    return np.array(
        [
            1,
            # How well the other labels predict each kind. Two imagined ones steady these at first.
            positives.sum() / (len(positives) + 2),
            (negatives.sum() - 1) / (len(negatives) + 2),
            *np.log1p(np.minimum([len(positives), len(negatives)], 200)) / 2,
            sum(evidence.relevant[-24:]) / 24,
            *np.quantile(mean, [0.5, 0.9]).clip(-1.2, 1),
            np.log(np.clip(len(mean), 3, 5000) / 1000) / 2,
        ]
    )


def curve(description: np.ndarray, hidden: np.ndarray, output: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean at which the chance is one half, and the slope. `hidden` has a row for each hidden unit.

    It takes one description, or a row of each.
    """
    threshold, log_slope = (
        np.concatenate([description, np.tanh(description @ hidden.T)], axis=-1) @ output
    ).T
    return threshold, np.exp(log_slope)
