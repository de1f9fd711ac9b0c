"""What Niu, Cheng and Lu claim (Sections IV-D and IV-E), as comparisons."""

from collections.abc import Sequence
from math import inf

import numpy as np

from repro.experiments.niu.protocol import SCOPES
from repro.experiments.niu.published import BATCH_SIZES, METHODS, TABLE_SCOPES
from repro.experiments.niu.study import Results
from repro.experiments.verdicts import Claim, Comparison, Estimate, bootstrap_mean

OURS = "asymmetric"
MARGIN = 0.02
BETTER, LEVEL, NOT_WORSE, NO_BETTER = (0, inf), (-MARGIN, MARGIN), (-MARGIN, inf), (-inf, MARGIN)

INTERVALS = f"""\
For Niu, a difference is in precision on the same queries, averaged over the scopes of the table or curve. Its
interval is a bootstrap over queries, and on the photos over classes too. "Level" means within {MARGIN}."""


def estimate(results: Results, per_query: np.ndarray) -> Estimate:
    return bootstrap_mean(per_query, resample_classes=results.data == "photos")


def claims(digits: Results, photos: Results) -> list[Claim]:
    """Every claim, judged on these results."""

    def on_digits(first: str, second: str, claimed: tuple[float, float] = BETTER) -> list[Comparison]:
        return [_compare(digits, first, second, 10, round_, TABLE_SCOPES, claimed) for round_ in (1, 2)]

    def on_curves(first: str, round_: int) -> list[Comparison]:
        return [_compare(photos, first, other, 20, round_, SCOPES) for other in _but(first)]

    def narrowing(method: str) -> Comparison:
        third, fourth = (_difference(photos, method, "svm_al", 20, round_, SCOPES) for round_ in (3, 4))
        return Comparison(f"lead of {method}, round 3 − round 4", estimate(photos, third - fourth))

    # Table III has the method tied with KLR_bmal at k = 20, so "superior" can mean no more than that there.
    tied = {(20, "klr_bmal"): NOT_WORSE}
    listed = [
        (
            "On USPS with k = 10, in rounds 1 and 2, the method, KLR_bmal and QUIRE beat SVM_al.",
            "Tables I, II",
            [c for method in (OURS, "klr_bmal", "quire") for c in on_digits(method, "svm_al")],
        ),
        (
            "In the same setting the method is the best, with KLR_bmal about level.",
            "Tables I, II",
            [
                c
                for other in _but(OURS)
                for c in on_digits(OURS, other, LEVEL if other == "klr_bmal" else BETTER)
            ],
        ),
        (
            "In the same setting diversity alone is the worst.",
            "Tables I, II",
            [c for other in _but("svm_al_div") for c in on_digits(other, "svm_al_div")],
        ),
        (
            "On USPS at round 1, top 20, the method is comparable to the others at k = 10.",
            "Table III",
            [_compare(digits, OURS, other, 10, 1, [20], NOT_WORSE) for other in _but(OURS)],
        ),
        (
            "There it is the best at k = 15 and 20 (at 20, tied with KLR_bmal).",
            "Table III",
            [
                _compare(digits, OURS, other, k, 1, [20], tied.get((k, other), BETTER))
                for k in (15, 20)
                for other in _but(OURS)
            ],
        ),
        (
            "On Corel with k = 20, the method is the best after rounds 3 and 4.",
            "Figures 2, 3",
            on_curves(OURS, 3) + on_curves(OURS, 4),
        ),
        (
            "On Corel with k = 20, KLR_bmal leads at round 1.",
            "Section IV-E, text only",
            on_curves("klr_bmal", 1),
        ),
        (
            "By round 4 KLR_bmal is no better than SVM_al.",
            "Figure 3",
            [_compare(photos, "klr_bmal", "svm_al", 20, 4, SCOPES, NO_BETTER)],
        ),
        (
            "From round 3 to round 4 the other methods' lead over SVM_al narrows.",
            "Figures 2, 3",
            [narrowing(method) for method in _but("svm_al")],
        ),
        (
            "On Corel at round 4, top 20, the method is the best at k = 10, 15 and 20.",
            "Table IV",
            [_compare(photos, OURS, other, k, 4, [20]) for k in BATCH_SIZES for other in _but(OURS)],
        ),
    ]
    return [Claim(f"N{number}", *claim, unit="precision") for number, claim in enumerate(listed, 1)]


def _but(method: str) -> list[str]:
    return [other for other in METHODS if other != method]


def _difference(
    results: Results, first: str, second: str, k: int, round_: int, scopes: Sequence[int]
) -> np.ndarray:
    return results.precision(first, k, round_, scopes) - results.precision(second, k, round_, scopes)


def _compare(
    results: Results,
    first: str,
    second: str,
    k: int,
    round_: int,
    scopes: Sequence[int],
    claimed: tuple[float, float] = BETTER,
) -> Comparison:
    printed = [[results.paper(m, k, round_, scope) for scope in scopes] for m in (first, second)]
    paper = float(np.mean(printed[0]) - np.mean(printed[1]))
    ours = estimate(results, _difference(results, first, second, k, round_, scopes))
    label = f"{first} − {second}, k = {k}, round {round_}"
    return Comparison(label, ours, None if np.isnan(paper) else paper, *claimed)
