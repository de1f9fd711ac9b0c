"""From the posterior mean to the chance that a row is relevant."""

import numpy as np
from scipy.special import expit

from repro.feedback.gaussian_process import GaussianProcess

CHECKED_LABELS = 512  # The check below costs the cube of this.


def chances(process: GaussianProcess, mean: np.ndarray) -> np.ndarray:
    """A logistic curve in the `mean`, shifted by how hard this search has proved to be.

    The same mean is worth more when the labels predict each other badly, since relevant rows then hide at
    low means. It is worth less when the whole pool scores high, or is large. The six coefficients are one
    maximum-likelihood fit to simulated searches on the development data.
    """
    signs, predicted = process.factor.leave_one_out(CHECKED_LABELS)
    positives, negatives = predicted[signs > 0], predicted[signs < 0]
    # Two imagined labels of each kind steady the averages while real ones are few.
    shift = -4.4 - 3.7 * positives.sum() / (len(positives) + 2)
    shift -= 3.5 * (negatives.sum() - 1) / (len(negatives) + 2)
    typical = float(np.median(process.mean))
    # Only against some rejections does a high median show that most rows are relevant.
    if len(negatives) > 2:
        typical = min(typical, 0)
    shift -= 5.9 * typical + 0.76 * np.log(len(process.mean) / 10_000)
    return expit(10.9 * mean.astype(float) + shift)
