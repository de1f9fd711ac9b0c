import numpy as np
import pytest


@pytest.fixture(scope="session")
def clusters():
    """Five overlapping clusters in eight dimensions; the first is relevant."""
    random = np.random.default_rng(0)
    classes = np.arange(200) % 5
    X = 1.5 * random.normal(size=(5, 8))[classes] + random.normal(size=(200, 8))
    return X, classes == 0
