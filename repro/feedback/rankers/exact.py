"""The default ranker: a Gaussian process. `constants.ipynb` chooses its settings on development data."""

from typing import Any

import numpy as np

from repro.feedback.calibration import chances
from repro.feedback.cholesky import CHECKED_LABELS
from repro.feedback.doubt import Doubt, chance_wrong, doubt
from repro.feedback.evidence import Example
from repro.feedback.gaussian_process import GaussianProcess
from repro.feedback.settings import ExactSettings
from repro.feedback.state import State

PRIOR_WEIGHT = 1.5  # Not fitted: it lifts a prior's best match to half-way between the boundary and a yes.


def exact(state: State, X: Any = None, prior: np.ndarray | None = None, **_settings: Any) -> np.ndarray:
    """The posterior mean of labels that are +1 or -1, less those in doubt. `prior` is that of the rows `X`.

    Keyword arguments are fields of `ExactSettings`, which `settings_of` reads from the search's ranker.
    """
    process, corrections = posterior(state), state.fitted(_doubt).corrections
    if X is None:
        return process.corrected_mean(corrections)
    return process.mean_at(X, corrections) + (0 if prior is None else PRIOR_WEIGHT * prior)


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

    return state.remember(posterior, state.prior, start).given(state.evidence)


def probabilities(state: State, X: Any = None, prior: np.ndarray | None = None) -> np.ndarray:
    """The chance that each row is relevant."""
    return chances(posterior(state), exact(state, X, prior))


def doubtful(state: State) -> list[int]:
    """The labelled rows that are worth a second look, with the likeliest slip first."""
    items = state.evidence.items[:CHECKED_LABELS]
    looks = [state.repeated.get(item, (True,)) for item in items]
    # Two answers that differ cancel out, and two that agree settle it.
    votes = np.array(
        [{1: 1, 2: np.inf if each[0] == each[-1] else 0}.get(len(each), np.inf) for each in looks]
    )
    wrong, least = chance_wrong(state.fitted(_doubt).support, votes), settings_of(state).second_look
    order = (j for j in np.argsort(-wrong, kind="stable") if wrong[j] > least)
    return [item for j in order if not isinstance(item := items[j], Example) and j != _first_relevant(state)]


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
