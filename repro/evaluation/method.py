"""A feedback method: all that decides what is asked and how the pool is ranked."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

lazy from sklearn.base import clone

from repro.errors import ReproError, look_up
from repro.feedback.rankers import as_ranker
from repro.feedback.samplers import as_sampler
from repro.feedback.search import GOALS, Search
from repro.feedback.state import Sampler, is_one_by_one, name_of, ranker_of


@dataclass(frozen=True)
class Method:
    """A sampler with its ranker and settings. `simulate` takes a bare sampler for `Method(sampler)`.

    Args:
        sampler: A function of a `State` and a count, or the name of a built-in one.
        ranker: A scikit-learn estimator, a function of a `State`, or a name. By default the sampler's own.
        one_by_one: Whether it sees each answer before its next pick. By default as the sampler states.
        options: Keyword arguments of the sampler.
        goal: "teach" asks the sampler; "collect" shows the ranker's best rows.
        batch_size: The papers' samplers see a refitted SVM after this many labels. By default once a round.
        second_looks: Whether it asks again about what `Search.doubtful` names. Each look costs a label.

    Examples:
        >>> Method("asymmetric").with_options(c=1.0).options
        {'c': 1.0}
    """

    sampler: str | Sampler = "exact"
    ranker: Any = None
    one_by_one: bool | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    goal: str = "teach"
    batch_size: int | None = None
    second_looks: bool = False

    def __post_init__(self) -> None:
        as_ranker(self._ranker)
        as_sampler(self.sampler, self.options)
        look_up(GOALS, self.goal, "goal")
        for name in ("one_by_one", "second_looks"):  # The text "no" would count as true.
            if getattr(self, name) not in (True, False, None):
                raise ReproError(f"{name} must be True or False, not {getattr(self, name)!r}.")

    @classmethod
    def of(cls, method: Any) -> Method:
        """From a `Method` or a bare sampler."""
        if hasattr(method, "fit") and not callable(method):
            raise ReproError(f'An estimator needs a sampler, as in Method("margin", ranker={method!r}).')
        return method if isinstance(method, Method) else cls(method)

    def with_options(self, **options: Any) -> Method:
        """A copy with some options changed. `ranker__NAME` is a parameter of the ranker."""
        ranker = self.ranker
        names = [key for key in options if key.startswith("ranker__")]
        if own := {key.removeprefix("ranker__"): options.pop(key) for key in names}:
            if hasattr(self._ranker, "set_params"):
                ranker = clone(self._ranker).set_params(**own)
            else:
                function: Any = as_ranker(self._ranker)
                if isinstance(function, partial) and not function.args:
                    function, own = function.func, function.keywords | own
                ranker = partial(function, **own)
                try:
                    inspect.signature(ranker)
                except ValueError:
                    raise ReproError(
                        f"The ranker {name_of(ranker)} does not take {', '.join(own)}."
                    ) from None
        return replace(self, ranker=ranker, options={**self.options, **options})

    def search(self, X: Any, k: int = 10, **settings: Any) -> Search:
        """A new search by this method, in rounds of `k` labels."""
        size = k if self.batch_size is None else self.batch_size
        return Search(X, self.sampler, self.ranker, self.goal, size, sampler_options=self.options, **settings)

    def picks_per_round(self, k: int) -> list[int]:
        """How many rows it is asked for at a time."""
        alone = is_one_by_one(as_sampler(self.sampler)) if self.one_by_one is None else self.one_by_one
        return [1] * k if alone else [k]

    @property
    def _ranker(self) -> Any:
        return ranker_of(as_sampler(self.sampler)) if self.ranker is None else self.ranker
