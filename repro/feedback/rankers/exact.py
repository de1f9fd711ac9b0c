"""The default ranker: a Gaussian process. `constants.ipynb` chooses its settings on development data."""

from typing import Any

import numpy as np

from repro.feedback import regions
from repro.feedback.calibration import DESCRIBED_LABELS, chances, describe
from repro.feedback.cholesky import CHECKED_LABELS
from repro.feedback.doubt import Doubt, chance_wrong, doubt
from repro.feedback.evidence import Example, Item
from repro.feedback.gaussian_process import GaussianProcess
from repro.feedback.settings import ExactSettings
from repro.feedback.state import State

PRIOR_WEIGHT = 1.5  # Not fitted: it lifts a prior's best match to half-way between the boundary and a yes.


def exact(state: State, X: Any = None, prior: np.ndarray | None = None, **_settings: Any) -> np.ndarray:
    """The posterior mean of labels that are +1 or -1, less those in doubt. `prior` is that of the rows `X`.

    Where pictures have regions, the score of each one's best region is mixed in.
    Keyword arguments are fields of `ExactSettings`, which `settings_of` reads from the search's ranker.
    """
    records = state.pool.records if X is None else X if regions.has_regions(X) else None
    if X is None:
        whole = state.fitted(_whole_pictures)
    else:
        whole = posterior(state).mean_at(
            X if records is None else X["whole"], state.fitted(_doubt).corrections
        )
        whole = whole + (0 if prior is None else PRIOR_WEIGHT * prior)
    if records is None or (model := state.fitted(region_model)) is None:
        return whole
    return _mixed(state, whole, model.scores(records))


def region_model(state: State) -> regions.RegionModel | None:
    """None until there is a relevant picture with regions."""
    pool, evidence = state.pool.records, state.evidence
    if pool is None or not any(evidence.relevant):
        return None
    relevant, rejected = (
        [item for item, label in zip(evidence.items, evidence.relevant, strict=True) if label == side]
        for side in (True, False)
    )
    whole_scores = state.fitted(_whole_pictures).copy()
    whole_scores[[item for item in rejected if not isinstance(item, Example)]] = -np.inf
    records = regions.records_of(pool, relevant)
    rows = np.array([-1 if isinstance(item, Example) else item for item in relevant[: regions.SEEDS]])
    guess = regions.first_guess(pool, records[: regions.SEEDS], rows, whole_scores)
    points = [state.points.get(item) for item in relevant]
    return regions.fit(records, points, _scatter(state, pool, rejected), guess, settings_of(state))


def settings_of(state: State) -> ExactSettings:
    """The defaults, but for any that a `functools.partial` of `exact` changes as the search's ranker."""
    return ExactSettings(**state.ranker.keywords if getattr(state.ranker, "func", None) is exact else {})  # type: ignore[attr-defined]


def posterior(state: State) -> GaussianProcess:
    """The process after every label so far."""

    def start() -> GaussianProcess:
        settings, shift = (
            settings_of(state),
            None if state.prior is None else PRIOR_WEIGHT * state.prior.values,
        )
        kernel = state.pool.rbf if settings.papers_kernel else state.pool.manifold_with(settings)
        return GaussianProcess(kernel, settings.noise, settings.prior_mean, shift)

    return state.remember(posterior, state.prior, start).given(state.evidence, state.changes)


def probabilities(state: State, X: Any = None, prior: np.ndarray | None = None) -> np.ndarray:
    """The chance that each row is relevant."""
    return chances(state.fitted(description), state.fitted(exact) if X is None else exact(state, X, prior))


def description(state: State) -> np.ndarray:
    """How the search has gone so far, as far as its probabilities depend on that."""
    process, model, pool = posterior(state), state.fitted(region_model), state.pool.records
    predicted, _ = process.factor.leave_one_out(DESCRIBED_LABELS)
    if model is None or pool is None:
        return describe(state.evidence, predicted, process.mean)
    first = state.evidence[:DESCRIBED_LABELS]
    by_regions = model.scores(regions.records_of(pool, list(first.items)))
    by_regions[first.signs > 0] = model.left_out[: sum(first.relevant)]
    return describe(state.evidence, _mixed(state, predicted, by_regions), state.fitted(exact))


def doubtful(state: State) -> list[int]:
    """The labelled rows that are worth a second look, with the likeliest slip first."""
    items = state.evidence.items[:CHECKED_LABELS]
    looks = [state.repeated.get(item, (True,)) for item in items]
    # Two answers that differ cancel out, and two that agree settle it.
    votes = np.array(
        [{1: 1, 2: np.inf if each[0] == each[-1] else 0}.get(len(each), np.inf) for each in looks]
    )
    wrong, least = chance_wrong(state.fitted(_doubt).support, votes), settings_of(state).second_look
    if (model := state.fitted(region_model)) is not None:  # A small thing shows only in its region.
        yes = np.flatnonzero(state.evidence.relevant[:CHECKED_LABELS])
        wrong[yes[(model.left_out[: len(yes)] > 0) & (votes[yes] > 0)]] = 0
    order = (j for j in np.argsort(-wrong, kind="stable") if wrong[j] > least)
    return [item for j in order if not isinstance(item := items[j], Example) and j != _first_relevant(state)]


def _mixed(state: State, whole: np.ndarray, by_regions: np.ndarray) -> np.ndarray:
    found = sum(state.evidence.relevant)  # One or two pictures say little about which region matters.
    share = settings_of(state).region_share * found / (found + 1)
    return (1 - share) * whole + share * by_regions


def _whole_pictures(state: State) -> np.ndarray:
    return posterior(state).corrected_mean(state.fitted(_doubt).corrections)


def _scatter(state: State, pool: np.ndarray, rejected: list[Item]) -> np.ndarray:
    """In blocks that are kept, so that a click does not cost more with every earlier answer."""

    def block(start: int) -> np.ndarray:
        items = rejected[start : start + 256]
        return state.remember(
            (_scatter, start), items, lambda: regions.scatter(regions.records_of(pool, items))
        )

    return np.sum([block(start) for start in range(0, len(rejected) + 1, 256)], axis=0)


def _doubt(state: State) -> Doubt:
    items = state.evidence.items[:CHECKED_LABELS]
    # A changed answer replaces the earlier one. The same answer given again is believed, as an example is.
    confirmed = {item for item, looks in state.repeated.items() if looks[-1] == looks[-2]}
    votes = np.array([np.inf if isinstance(item, Example) or item in confirmed else 1.0 for item in items])
    votes[_first_relevant(state) :][:1] = np.inf  # It says what the search is for.
    settings = settings_of(state)
    return doubt(posterior(state).factor, votes, settings.doubt_slope, settings.discount_from)


def _first_relevant(state: State) -> int:
    return (*state.evidence.relevant, True).index(True)
