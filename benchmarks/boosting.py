"""FBoost beside other boosters of stumps, and a round of VBoost beside one read of the matrix."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from benchmarks.harness import Row, Timing, case, measure
from repro import datasets, features
from repro.boosting import FBoost, VBoost

ROUNDS = 200
TIGER = 5


def corel(name: str, balanced: bool = False) -> tuple[Any, np.ndarray]:
    """Every second picture of Corel-10K: tigers against the rest, or 50 classes against the other 50."""
    photos = datasets.load("corel10k").subset(np.arange(0, 10_000, 2))
    return features.extract(photos, name), photos.labels % 2 == 0 if balanced else photos.labels == TIGER


def gaussian(n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The hardest kind for FBoost: no zeros, no ties, balanced classes, and every column of some use."""
    random = np.random.default_rng(0)
    X = random.standard_normal((n_rows, 512), np.float32)
    return X, X @ random.standard_normal(512) + random.normal(0, 10, n_rows) > 0


def against_gradient_boosters(work: str, X: Any, y: np.ndarray, repeats: int = 3) -> Row:
    import lightgbm
    import xgboost

    rows = sparse.csr_matrix(X) if sparse.issparse(X) else X

    def light(layout: str, rounds: int = ROUNDS) -> None:
        settings = {"objective": "binary", "num_leaves": 2, "max_depth": 1, "verbose": -1, layout: True}
        assert lightgbm.train(settings, lightgbm.Dataset(rows, y), rounds).num_trees() == rounds

    def extreme() -> None:
        settings = {"objective": "binary:logistic", "max_depth": 1, "tree_method": "hist"}
        xgboost.train(settings, xgboost.QuantileDMatrix(rows, y), ROUNDS)

    peers = {
        "LightGBM, by column": measure(partial(light, "force_col_wise"), repeats, warm_up=False),
        "LightGBM, by row": measure(partial(light, "force_row_wise"), repeats, warm_up=False),
        "XGBoost": measure(extreme, repeats, warm_up=False),
    }
    fastest = min(peers, key=lambda name: peers[name].seconds)
    FBoost(2).fit(X[::10], y[::10])
    ours = measure(lambda: FBoost(ROUNDS).fit(X, y), repeats, warm_up=False)
    note = "Ours is exact; the peers bin values"
    return Row(f"FBoost, {ROUNDS} rounds, {work}", ours, fastest, peers[fastest], note)


@case
def fboost() -> Iterator[Row]:
    yield against_gradient_boosters("5,000 x 512 correlograms, 1% positive", *corel("correlogram"))
    yield against_gradient_boosters("the same, balanced classes", *corel("correlogram", balanced=True))
    yield against_gradient_boosters("5,000 x 512 Gaussian, balanced", *gaussian(5000))


@case
def fboost_sparse() -> Iterator[Row]:
    yield against_gradient_boosters("5,000 x 19,200 sparse Stairs", *corel("stairs"), repeats=2)


@case
def fboost_large() -> Iterator[Row]:
    yield against_gradient_boosters("100,000 x 512 Gaussian, balanced", *gaussian(100_000), repeats=1)


@case
def fboost_sklearn() -> Iterator[Row]:
    from sklearn.ensemble import AdaBoostClassifier

    X, y = corel("correlogram")
    timed_rounds = 20
    peer = measure(lambda: AdaBoostClassifier(n_estimators=timed_rounds).fit(X, y), 1, warm_up=False)
    yield Row(
        f"FBoost, {ROUNDS} rounds, 5,000 x 512 correlograms",
        measure(lambda: FBoost(ROUNDS).fit(X, y)),
        "scikit-learn AdaBoost",
        replace(peer, seconds=peer.seconds * ROUNDS / timed_rounds),
        f"The peer ran {timed_rounds} rounds, scaled up",
    )


def against_one_read(work: str, X: Any, y: np.ndarray) -> Row:
    vector = np.ones(X.shape[1], X.dtype)
    with threadpool_limits(1):
        read = measure(lambda: X @ vector, 30)
        short = measure(lambda: VBoost(10).fit(X, y))
        long = measure(lambda: VBoost(10 + ROUNDS).fit(X, y), warm_up=False)
    ours = Timing((long.seconds - short.seconds) / ROUNDS, long.peak_mb)
    return Row(f"VBoost round, {work}", ours, "Matrix times vector", read, "One core each")


@case
def vboost() -> Iterator[Row]:
    yield against_one_read("5,000 x 512 correlograms", *corel("correlogram"))
    yield against_one_read("20,000 x 512 Gaussian, balanced", *gaussian(20_000))
    yield against_one_read("5,000 x 19,200 sparse Stairs", *corel("stairs"))
