"""Howe's experiment again, under each other choice that the paper leaves open."""

from functools import lru_cache
from typing import Any

import numpy as np

from repro.experiments.howe.cuts import LooseCut, StrictCut
from repro.experiments.howe.evidence import Areas, Evidence
from repro.experiments.howe.judge import beside_paper
from repro.experiments.howe.paper import BOOSTERS, METHODS, REPRESENTATIONS
from repro.experiments.howe.protocol import stages
from repro.experiments.howe.results import (
    LONG,
    all_class_evidence,
    areas_of,
    main_evidence,
    main_measures,
    measure,
)
from repro.experiments.run import Run
from repro.experiments.verdicts import Claim

TIEU_VIOLA: dict[str, dict[str, Any]] = {
    "Laws' 5 x 5 filters": {"bank": "laws"},
    "squared responses": {"squared": True},
    "cut at 2 deviations": {"scaling": LooseCut},
    "cut at 4 deviations": {"scaling": StrictCut},
}
OTHER = {"uniform": "balanced", "balanced": "uniform", "cosine": "l1", "l1": "cosine"}


def variations(run: Run) -> dict[str, list[Claim]]:
    """The claims about retrieval under each other choice, and over all classes.

    Stairs and Tieu-Viola are refitted on `sweep_replications` only, which widens their intervals. One
    variation therefore changes nothing else, to show what that alone does to the verdicts.
    """
    settings, main = run.settings, main_evidence(run)
    rounds, weights, metric = (
        stages(settings.rounds),
        OTHER[settings.first_weights],
        OTHER[settings.control_metric],
    )
    changes: dict[str, Areas] = {}
    for stage in range(len(rounds))[-4:-1:2]:
        changes[f"{rounds[stage]} rounds"] = {
            (name, booster): measured[booster]["staged"][..., stage]
            for name, measured in main_measures(run).items()
            for booster in BOOSTERS
        }
    changes[f"{metric} control"] = {}
    changes[f"{weights} first weights"] = {}
    for name in REPRESENTATIONS:
        changes[f"{metric} control"] |= areas_of(
            name, measure(run, name, ["control", "queries"], control_metric=metric)
        )
        changes[f"{weights} first weights"] |= _refit(run, name, BOOSTERS, first_weights=weights)
    for label in TIEU_VIOLA:
        changes[f"Tieu-Viola {label}"] = tieu_viola_areas(run)[label]
    changes["only the sweeps' fewer replications"] = {
        key: _padded(run, area[:, : settings.sweep_replications])
        for key, area in main.areas.items()
        if key[0] in LONG
    }
    evidence: dict[str, Evidence] = {label: main.changed(areas) for label, areas in changes.items()}
    evidence["all classes"] = all_class_evidence(run)
    return {label: beside_paper(run, found) for label, found in evidence.items()}


@lru_cache(maxsize=1)
def tieu_viola_areas(run: Run) -> dict[str, Areas]:
    return {
        label: _refit(run, "tieu_viola", (*METHODS, "queries"), feature_options=options)
        for label, options in TIEU_VIOLA.items()
    }


def _refit(run: Run, representation: str, methods: tuple[str, ...], **changes: Any) -> Areas:
    if representation in LONG:
        changes["replications"] = min(run.settings.sweep_replications, run.settings.replications)
    areas = areas_of(representation, measure(run, representation, methods, **changes))
    return {key: _padded(run, area) for key, area in areas.items()}


def _padded(run: Run, area: np.ndarray) -> np.ndarray:
    return np.pad(
        area, [(0, 0), (0, run.settings.replications - area.shape[1]), (0, 0)], constant_values=np.nan
    )
