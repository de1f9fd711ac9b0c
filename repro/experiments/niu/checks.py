"""What Niu, Cheng and Lu did not check: ablations, fair rivals, and sensitivity to our choices."""

from dataclasses import replace
from typing import Any

import pandas as pd
from sklearn.preprocessing import scale

from repro.experiments.niu.claims import OURS, claims, estimate
from repro.experiments.niu.protocol import SCOPES, Trial
from repro.experiments.niu.published import BATCH_SIZES, METHODS
from repro.experiments.niu.study import Results, Study
from repro.experiments.tables import Table
from repro.experiments.verdicts import Claim


def ablations(digits: Study, photos: Study) -> Table:
    """The method beside its own ablations and beside rivals that the paper left out."""
    rows = []
    for study in (digits, photos):
        k, round_, tuned = study.k, max(study.reported_rounds), study.tuned(OURS)
        trials = {
            "the method": Trial(OURS, k, tuned),
            "no asymmetry (c = 1)": Trial(OURS, k, tuned | {"c": 1.0}),
            "no density": Trial(OURS, k, tuned | {"use_density": False}),
            "Eq. 7 read literally": Trial("asymmetric_literal", k, {}),
            "svm_al": Trial("svm_al", k, {}),
            "svm_al refitted after every label": Trial("svm_al", k, {}, refit_every_label=True),
            "random picks": Trial("random", k, {}),
            "top-ranked picks": Trial("top", k, {}),
        }
        found = study.results({(name, k): trial for name, trial in trials.items()}, _per_class(study))
        for counted, results in (("all", found), ("unlabelled", found.unlabelled())):
            reference = results.precision("the method", k, round_, SCOPES)
            for name in trials:
                values = results.precision(name, k, round_, SCOPES)
                gap = estimate(results, values - reference)
                text = f"{values.mean():.3f}" + ("" if name == "the method" else f" ({gap:+.3f})")
                keys = {"dataset": found.dataset, "method": name, "round": round_, "batch_size": k}
                rows.append(
                    keys
                    | {"pictures": counted, "value": values.mean(), "difference": gap.value}
                    | {"low": gap.low, "high": gap.high, "text": text, "column": f"{study.data}, {counted}"}
                )
    cells = pd.DataFrame(rows)
    view = cells.pivot_table("text", "method", "column", aggfunc="first", sort=False)
    caption = (
        "Precision averaged over scopes 10 to 100 at the last round, with the paired difference from the"
        " method and its 95% interval. Digits: k = 10, round 2. Photos: k = 20, round 4. The same SVM ranks"
        " for all. The columns count all pictures, or only unlabelled ones."
    )
    return digits.run.save_table(
        "report_ablations", cells.drop(columns=["text", "column"]), Table(view, caption)
    )


def variations(digits: Study, photos: Study) -> dict[str, list[Claim]]:
    """The claims under each other choice. The first entry is our own choices on the same, fewer, queries."""
    studies = (digits, photos)
    base = [study.results().first_queries(study.queries(_per_class(study)).shape[1]) for study in studies]

    def rerun(study: Study, **changes: Any) -> Results:
        return study.results(study.trials(METHODS), _per_class(study), **changes)

    def with_radius(radius: float | None) -> list[Results]:
        trials = {(OURS, k): Trial(OURS, k, {"radius": radius}) for k in BATCH_SIZES}
        changed = (study.results(trials, _per_class(study)).precisions for study in studies)
        return [
            replace(old, precisions={**old.precisions, **new}) for old, new in zip(base, changed, strict=True)
        ]

    standardised = scale(photos.matrix.astype(float)).astype(photos.matrix.dtype)
    pairs = {
        "our choices, on the sweep's queries": base,
        "unlabelled pictures only": [results.unlabelled() for results in base],
        "radius 1/16": with_radius(1 / 16),
        "radius 1": with_radius(1),
        "Eq. 7 read literally": with_radius(None),
        "kernel width halved": [rerun(study, beta=study.beta / 2) for study in studies],
        "kernel width doubled": [rerun(study, beta=study.beta * 2) for study in studies],
        "photo features standardised": [
            base[0],
            rerun(photos, matrix=standardised, beta=photos.width_for(standardised)),
        ],
        "a negative among the first labels": [rerun(study, start_with_negative=True) for study in studies],
    }
    return {name: claims(*pair) for name, pair in pairs.items()}


def _per_class(study: Study) -> int | None:
    return study.run.settings.sweep_queries_per_class if study.data == "photos" else None
