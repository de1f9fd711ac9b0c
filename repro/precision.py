"""Precision along a ranking: the metrics report it, and Howe's control is fitted to it."""

import numpy as np


def precision_at_hits(relevant: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each relevant item, the share of relevant items among those that score at least as high.

    Both arguments are scores in rising order.
    """
    hits = len(relevant) - np.searchsorted(relevant, relevant)
    return hits / (hits + len(others) - np.searchsorted(others, relevant))
