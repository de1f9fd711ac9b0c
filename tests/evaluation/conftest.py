import numpy as np
import pytest

from repro.parallel import workers


@pytest.fixture(scope="session")
def blobs():
    """Six overlapping classes of 100 rows."""
    labels = np.arange(600) % 6
    random = np.random.default_rng(0)
    return random.normal(size=(6, 5))[labels] + random.normal(size=(600, 5)), labels


@pytest.fixture(autouse=True)
def one_job():
    with workers(1):
        yield
