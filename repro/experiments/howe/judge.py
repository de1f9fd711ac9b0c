"""Howe's claims, each worded as narrowly as the paper and put as paired comparisons."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from math import ceil, inf

import numpy as np
from scipy import stats

from repro.experiments.howe.concepts import uses_howes_concepts
from repro.experiments.howe.evidence import MARGIN, Evidence, printed
from repro.experiments.howe.paper import BOOSTERS, REPRESENTATIONS
from repro.experiments.howe.results import LONG, main_evidence, round_seconds
from repro.experiments.howe.speed import LEARNERS
from repro.experiments.run import Run
from repro.experiments.verdicts import Claim, Comparison, Estimate

POINTS = "points of % area"


def claims(run: Run) -> list[Claim]:
    """Every claim, judged on the run's data."""
    return [*beside_paper(run, main_evidence(run)), *speed_claims(round_seconds(run))]


def beside_paper(run: Run, evidence: Evidence) -> list[Claim]:
    """The claims about retrieval, with the paper's differences where the concepts stand in for its own."""
    ours = list(retrieval_claims(evidence))
    if not uses_howes_concepts(run) or evidence.sampled:
        return ours
    theirs = {
        (claim.key, comparison.label): comparison.ours.value
        for claim in retrieval_claims(printed())
        for comparison in claim.comparisons
    }
    return [
        replace(
            claim, comparisons=[replace(c, paper=theirs.get((claim.key, c.label))) for c in claim.comparisons]
        )
        for claim in ours
    ]


def retrieval_claims(evidence: Evidence) -> Iterator[Claim]:
    """Those of the claims on which the evidence bears."""
    areas, present = evidence.areas, evidence.representations
    complete = present == list(REPRESENTATIONS)
    gains = {(name, b): areas[name, b] - areas[name, "control"] for name in present for b in BOOSTERS}
    yield _counted(
        evidence,
        "H1",
        "Boosting beats the exemplar control in nine of ten comparisons."
        if complete
        else "On histograms and correlograms, boosting beats the control in eight of ten comparisons.",
        "Section 4, Table 1: 36 of 40" if complete else "Table 1: 16 of 20",
        {f"{booster} − control, {name}": gain for (name, booster), gain in gains.items()},
        share=0.9 if complete else 0.8,
    )
    yield _averaged(
        evidence,
        "H2",
        "On average, both kinds of boosting beat the control.",
        "Section 5, Table 1",
        {f"{b} − control": np.mean([gains[name, b] for name in present], axis=0) for b in BOOSTERS},
    )
    yield _counted(
        evidence,
        "H3",
        f"A single round is near chance: under {MARGIN:g} points above it in nine of ten cells.",
        "Section 4, Table 2: 37 of 40",
        {
            f"one round of {b} − chance, {name}": areas[name, f"base {b}"] - evidence.chance[:, None, None]
            for name, b in gains
        },
        share=0.9,
        above=-inf,
        below=MARGIN,
    )
    leads = {name: areas[name, "fboost"] - areas[name, "vboost"] for name in present}
    yield _counted(
        evidence,
        "H4",
        "On histograms, FBoost beats VBoost for four of five concepts.",
        "Section 4.1, Table 1",
        {"fboost − vboost, histogram": leads["histogram"]},
        share=0.8,
    )
    if complete:
        yield from _across_representations(evidence, leads)
    if ("histogram", "mean") in areas:
        claim = _averaged(
            evidence,
            "H8",
            "As a query, the mean of the positives is typically worse than good single exemplars.",
            "Section 2, without figures",
            {f"best quarter − mean, {name}": areas[name, "good"] - areas[name, "mean"] for name in present},
        )
        yield replace(claim, needed=len(present) // 2 + 1)


def _across_representations(evidence: Evidence, leads: Mapping[str, np.ndarray]) -> Iterator[Claim]:
    level = [
        Comparison(f"fboost − vboost, {name}", evidence.estimate(leads[name]), above=-MARGIN, below=MARGIN)
        for name in LONG
    ]
    text = "The two draw level as dimension grows: on average they are level on Stairs and Tieu-Viola."
    yield Claim("H5", text, "Section 4.1, Table 1", level, unit=POINTS)

    best = {name: _best([evidence.areas[name, b] for b in BOOSTERS]) for name in REPRESENTATIONS}
    yield _averaged(
        evidence,
        "H6",
        "Boosted, Tieu-Viola is on average the weakest representation.",
        "Section 4.2, Table 1",
        {
            f"{name} − tieu_viola, better booster": best[name] - best["tieu_viola"]
            for name in REPRESENTATIONS[:3]
        },
    )
    rival = _best([area for name, area in best.items() if name != "correlogram"])
    yield _counted(
        evidence,
        "H7",
        "For every concept, one of the boosted correlograms is near the best boosted result.",
        "Section 4.2, Table 1",
        {"correlogram − best other": best["correlogram"] - rival},
        share=1,
        above=-MARGIN,
    )


def speed_claims(seconds: Mapping[str, np.ndarray]) -> Iterator[Claim]:
    """`seconds` is as `results.round_seconds` gives it."""
    rivals = ("H9", "plain fboost", "a plain FBoost"), ("H10", "fboost", "our tuned FBoost")
    for key, rival, words in rivals:
        comparisons = []
        for name in LONG:
            logs = np.log(
                seconds[name][:, LEARNERS.index(rival)] / seconds[name][:, LEARNERS.index("vboost")]
            )
            reach = stats.t.ppf(0.975, len(logs) - 1) * stats.sem(logs)
            ratio = Estimate(*np.exp(logs.mean() + np.array([0, -reach, reach])).tolist())
            comparisons.append(Comparison(f"{rival} / vboost, {name}", ratio, above=1))
        text = f"In high dimensions, VBoost is faster than {words}."
        yield Claim(key, text, "Section 4.1, without figures", comparisons, unit="ratio of times a round")


def _best(candidates: list[np.ndarray]) -> np.ndarray:
    """For each concept, the folds of the candidate with the highest mean."""
    stacked = np.array(candidates)
    winners = np.nanmean(stacked, axis=(2, 3)).argmax(axis=0)
    return stacked[winners, np.arange(len(winners))]


def _averaged(evidence: Evidence, key: str, text: str, source: str, gaps: Mapping[str, np.ndarray]) -> Claim:
    comparisons = [Comparison(label, evidence.estimate(gap)) for label, gap in gaps.items()]
    return Claim(key, text, source, comparisons, unit=POINTS)


def _counted(
    evidence: Evidence,
    key: str,
    text: str,
    source: str,
    gaps: Mapping[str, np.ndarray],
    share: float,
    above: float = 0.0,
    below: float = inf,
) -> Claim:
    """That a share of the concepts' differences lie in a range; over all classes, that share is estimated."""
    if evidence.sampled:
        means = np.array([gap.mean(axis=(1, 2), keepdims=True) for gap in gaps.values()])
        found = evidence.estimate(100 * ((above < means) & (means < below)).mean(axis=0))
        comparison = Comparison("comparisons as claimed", found, above=100 * share)
        return Claim(key, text, source, [comparison], unit="% of comparisons")
    comparisons = [
        Comparison(f"{label}, {concept}", evidence.estimate(gap[[number]]), above=above, below=below)
        for label, gap in gaps.items()
        for number, concept in enumerate(evidence.concepts)
    ]
    return Claim(key, text, source, comparisons, ceil(share * len(comparisons) - 1e-9), POINTS)
