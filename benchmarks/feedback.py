"""A round of feedback beside scikit-activeml and modAL, and in a pool of a million."""

import itertools
import os
import subprocess
import sys
import warnings
from collections.abc import Callable, Iterator
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.harness import Row, Timing, case, in_turns, measure
from repro.evaluation import average_precision
from repro.feedback import Pool, Search, gaussian_process

WIDTH = 384
REPEATS = 25


def clustered(n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Embedding-like rows in 500 overlapping clusters, five of which are relevant."""
    random = np.random.default_rng(0)
    centres, basis = random.normal(size=(500, 32)), random.normal(size=(32, WIDTH)).astype(np.float32)
    centres[:5] = 0.8 * centres[0] + 0.6 * centres[:5]
    clusters = np.arange(n_rows) % 500
    X = random.standard_normal((n_rows, WIDTH), np.float32)
    for start in range(0, n_rows, 10_000):
        block = centres[clusters[start : start + 10_000]]
        X[start : start + 10_000] += (block + 0.8 * random.normal(size=block.shape)).astype(
            np.float32
        ) @ basis
    X /= np.float32(np.linalg.norm(X[:1000], axis=1).mean())
    return X, clusters < 5


def rounds_of(search: Search, truth: np.ndarray, labels: int) -> Callable[[], None]:
    """Play up to `labels` labels, and return the function that plays one more round."""
    search.label(0, True)
    shown = search.suggest(9)

    def play() -> None:
        search.label_many(shown, truth[shown])
        shown[:] = search.suggest(10)

    while len(search.answers) < labels:
        play()
    return play


@case
def feedback_round() -> Iterator[Row]:
    from modAL.models import ActiveLearner
    from modAL.uncertainty import margin_sampling
    from skactiveml.classifier import ParzenWindowClassifier, SklearnClassifier
    from skactiveml.pool import UncertaintySampling
    from sklearn.linear_model import LogisticRegression
    from sklearn.svm import SVC

    X, truth = clustered(10_000)
    pool = Pool(X)
    # Every timed round, ours or a peer's, is the one that takes the labels from 90 to 100.
    searches = [Search(pool) for _ in range(2 * REPEATS)]
    plays = [rounds_of(search, truth, 90) for search in searches]
    rows = [*searches[0].labels, *searches[0].suggest(10)]
    known = np.full(len(X), np.nan)
    known[rows] = truth[rows]

    def modal(model: object) -> Callable[[], object]:
        learner = ActiveLearner(model, margin_sampling)

        def one_round() -> object:
            # modAL's own `teach` does this, but no longer runs with a current scikit-learn.
            learner.estimator.fit(X[rows], truth[rows])
            return learner.query(X, n_instances=10)

        return one_round

    def activeml(model: object) -> Callable[[], object]:
        strategy = UncertaintySampling("margin_sampling", random_state=0)
        return lambda: strategy.query(X, known, model, batch_size=10)

    peers = {
        "linear model": {
            "modAL, logistic margin": modal(LogisticRegression(alpha=1 / 30)),
            "scikit-activeml, logistic margin": activeml(
                SklearnClassifier(LogisticRegression(alpha=1 / 30), classes=[0, 1])
            ),
        },
        "kernel model": {
            "scikit-learn's SVC, smallest margins": lambda: np.argpartition(
                np.abs(SVC().fit(X[rows], truth[rows]).decision_function(X)), 10
            ),
            "scikit-activeml, Parzen margin": activeml(ParzenWindowClassifier(classes=[0, 1])),
        },
    }
    with warnings.catch_warnings(action="ignore"):
        for kind, rivals in peers.items():
            work, note = "A round, 10,000 x 384", f"the fastest with a {kind}"
            yield in_turns(work, lambda: plays.pop()(), rivals, 5, note, calls=REPEATS // 5)


@case
def quire() -> Iterator[Row]:
    from skactiveml.pool import Quire

    X, truth = clustered(800)
    known = np.where(np.arange(800) < 20, truth, np.nan)

    def ours() -> list[int]:
        search = Search(Pool(X, beta=2.0), "quire")
        search.label_many(range(20), truth[:20])
        return search.suggest(1)

    peer = Quire(classes=[0, 1], metric_dict={"gamma": 0.5})
    with warnings.catch_warnings(action="ignore"):
        theirs = measure(lambda: peer.query(X, known), repeats=1, warm_up=False)
    yield Row("QUIRE, 800 items, from nothing", measure(ours, repeats=9), "scikit-activeml", theirs)


@case
def million() -> Iterator[Row]:
    X, truth = clustered(1_000_000)
    vectors = np.ascontiguousarray(X[:10].T)
    product = measure(lambda: X @ vectors)
    size = f"the matrix is {X.nbytes / 2**20:,.0f} MB"
    pool = Pool(X[:1])

    def played(labels: int, shared: Pool | None = None) -> tuple[Search, Callable[[], None]]:
        search = Search(shared or X)
        return search, rounds_of(search, truth, labels)

    for labels in (100, 1000):
        held: list[tuple[Search, Callable[[], None]]] = []
        whole = measure(lambda held=held, labels=labels: held.append(played(labels - 20)), 1, warm_up=False)
        search, play = held.pop()
        timing = Timing(measure(play, warm_up=False).seconds, whole.peak_mb)
        note = f"memory is the whole search's; {size}"
        yield Row(
            f"A round at 1,000,000 x 384, {labels:,} labels",
            timing,
            "one product with 10 vectors",
            product,
            note,
        )
        pool, found, count = search.pool, average_precision(truth, search.scores), len(search.answers)
        del search, play

    limit, gaussian_process.KEPT_CELLS = gaussian_process.KEPT_CELLS, 2**31
    loss = average_precision(truth, played(count, pool)[0].scores) - found
    gaussian_process.KEPT_CELLS = limit
    note = f"average precision at 1,000 labels {found:.4f}; settling loses {loss:+.4f}"
    yield Row("Preparing that pool, once", measure(lambda: Pool(X).manifold, 1, warm_up=False), note=note)


@case
def another_look() -> Iterator[Row]:
    """The slowest round: a large search has settled, and the user adds a look that it had ruled out."""
    random, clusters = np.random.default_rng(5), np.arange(1_000_000) % 100
    X = (3 * random.normal(size=(100, 16))[clusters] + random.normal(size=(len(clusters), 16))).astype("f")
    search, timings, recalls = Search(X), [], []
    rounds_of(search, clusters == 0, 400)
    for other in range(1, 6):
        rows = np.flatnonzero((clusters == other) & search.state.available)[:5]
        search.label_many(rows, [True] * 5)
        timings.append(measure(lambda: search.suggest(10), 1, warm_up=False))
        recalls.append((clusters[search.ranking()[: 10_000 * (other + 1)]] == other).sum() / 10_000)
    note = f"the slowest of five; the least recall of the new look is {min(recalls):.2f}"
    work = "Five examples of another look, after 400 labels on 1,000,000 x 16"
    yield Row(work, max(timings, key=lambda timing: timing.seconds), note=note)


@case
def search_waits() -> Iterator[Row]:
    for n_rows in (10_000, 100_000):
        X, truth = clustered(n_rows)
        yield Row(f"First grid, {n_rows:,} x 384", measure(lambda X=X: Search(X).suggest(10)))
        search = Search(X)
        play = rounds_of(search, truth, 200)
        yield Row(f"A round at 200 labels, {n_rows:,} x 384", measure(play))
        yield Row(
            f"Undo and a new grid, {n_rows:,} x 384", measure(lambda s=search: (s.undo(10), s.suggest(10)))
        )


@case
def start_up() -> Iterator[Row]:
    def command(*words: str, **variables: str) -> Callable[[], object]:
        return lambda: subprocess.run(
            [sys.executable, *words], env=os.environ | variables, check=True, capture_output=True
        )

    def wall(work: Callable[[], object], repeats: int = 3) -> Timing:
        return Timing(measure(work, repeats, warm_up=False).seconds)

    yield Row("`import repro`", wall(command("-c", "import repro")), "bare Python", wall(command("-c", "")))
    yield Row("`repro --help`", wall(command("-m", "repro", "--help")))
    scripts = {
        "Search": "s = repro.Search(X); s.label(0, True); s.suggest(10)",
        "FBoost": "repro.FBoost(10).fit(X, X[:, 0] > 0.5)",
    }
    for (name, script), fresh in itertools.product(scripts.items(), (True, False)):
        code = f"import numpy, repro; X = numpy.random.default_rng(0).random((1000, 50)); {script}"
        with TemporaryDirectory() as empty:
            work = command("-c", code, **({"NUMBA_CACHE_DIR": empty} if fresh else {}))
            when = "compiling, once per install" if fresh else "later"
            yield Row(f"New process to a first `{name}` result, {when}", wall(work, 1 if fresh else 3))
