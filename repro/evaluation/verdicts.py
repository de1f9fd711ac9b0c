"""The rule that turns paired differences into a verdict on a claim."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf, nan

import pandas as pd

from repro.evaluation.intervals import Estimate

RULE = """\
A claim is a set of comparisons, and says in which range each paired difference lies: above zero for
"better", within a stated margin for "level". A comparison is **supported** when its 95% interval lies
inside that range, **refuted** when it lies wholly outside, and otherwise **open**. A claim **holds** when
enough of its comparisons are supported: all of them, unless the paper gives a count. It **does not hold**
when so many are refuted that the rest cannot be enough. Otherwise it is **inconclusive**. Intervals are
not widened for the number of comparisons.

The papers leave choices open, and the `extended` profile makes each of them in other ways too. A claim that
holds with one such choice and does not hold with another **depends on the reconstruction**. So does one
that fails only through a baseline of ours that does not beat random picks on the same data."""


@dataclass(frozen=True)
class Comparison:
    """A paired difference, claimed to lie strictly between `above` and `below`."""

    label: str
    ours: Estimate
    above: float = 0.0
    below: float = inf

    @property
    def supported(self) -> bool:
        return self.above < self.ours.low and self.ours.high < self.below

    @property
    def refuted(self) -> bool:
        return self.ours.high < self.above or self.below < self.ours.low

    @property
    def claimed(self) -> str:
        bounds = (("above", self.above), ("below", self.below))
        return " and ".join(f"{side} {bound:g}" for side, bound in bounds if abs(bound) < inf)

    @property
    def outcome(self) -> str:
        return "supported" if self.supported else "refuted" if self.refuted else "open"


@dataclass(frozen=True)
class Claim:
    """What a paper says, as comparisons of which `needed` (None: all) must be supported."""

    key: str  # such as "H1": the same in every variation of the experiment
    text: str
    source: str  # where the paper shows it
    comparisons: Sequence[Comparison]
    needed: int | None = None
    unit: str = ""  # of the differences

    def without(self, methods: Sequence[str]) -> Claim:
        """The same, less the comparisons whose labels name any of these methods."""
        kept = [c for c in self.comparisons if not set(methods) & set(re.findall(r"\w+", c.label))]
        return replace(self, comparisons=kept)

    @property
    def required(self) -> int:
        return len(self.comparisons) if self.needed is None else self.needed

    @property
    def deciding(self) -> Comparison:
        """The weakest of the comparisons that the claim needs. Its outcome is the claim's."""

        def strength(comparison: Comparison) -> tuple[int, float]:
            room = min(comparison.ours.low - comparison.above, comparison.below - comparison.ours.high)
            return int(comparison.supported) - int(comparison.refuted), room

        return sorted(self.comparisons, key=strength, reverse=True)[self.required - 1]

    @property
    def verdict(self) -> str:
        """See `RULE`."""
        return {"supported": "holds", "refuted": "does not hold", "open": "inconclusive"}[
            self.deciding.outcome
        ]


def judge(claims: Sequence[Claim], printed: Sequence[Claim] = ()) -> pd.DataFrame:
    """A row per comparison, with its claim's verdict. `printed` is the same claims on the paper's numbers."""
    paper = {(claim.key, c.label): c.ours.value for claim in printed for c in claim.comparisons}
    return pd.DataFrame(
        {"claim": claim.key, "comparison": c.label, "unit": claim.unit, **c.ours._asdict()}
        | {"paper": paper.get((claim.key, c.label), nan), "claimed": c.claimed, "outcome": c.outcome}
        | {"text": claim.text, "source": claim.source, "needed": claim.required}
        | {"deciding": c is claim.deciding, "verdict": claim.verdict}
        for claim in claims
        for c in claim.comparisons
    )
