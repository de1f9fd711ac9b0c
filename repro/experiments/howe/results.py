"""Runs the protocol's cells, or reads them from the cache, and gathers them into arrays."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from repro.experiments.howe.concepts import Concept, all_classes, concepts
from repro.experiments.howe.evidence import Areas, Evidence
from repro.experiments.howe.paper import BOOSTERS, METHODS, REPRESENTATIONS
from repro.experiments.howe.protocol import replicate
from repro.experiments.howe.speed import time_rounds
from repro.experiments.run import Run

SHORT, LONG = REPRESENTATIONS[:2], REPRESENTATIONS[2:]
TIMINGS = 3

Measures = dict[str, np.ndarray]  # Each of shape (concepts, replications, folds, ...).


def measure(
    run: Run,
    representation: str,
    methods: Sequence[str],
    chosen: Sequence[Concept] | None = None,
    feature_options: Mapping[str, Any] | None = None,
    **changes: Any,
) -> dict[str, Measures]:
    """Each method's measures on one representation. `changes` replace fields of the run's settings."""
    settings = run.settings.model_copy(update=changes)
    boosting = {"rounds": settings.rounds, "first_weights": settings.first_weights}
    metric = {"metric": settings.control_metric}
    options = {"vboost": boosting, "fboost": boosting, "control": metric, "queries": metric, "svm": {}}
    chosen, replications = chosen or concepts(run), range(settings.replications)

    found: dict[tuple[Concept, str, int], Measures] = {}
    for dataset in dict.fromkeys(concept.dataset for concept in chosen):
        keys = [(c, m, r) for c in chosen if c.dataset == dataset for m in methods for r in replications]
        cells = [
            {
                "positives": c.positives,
                "seed": settings.seed,
                "replication": r,
                "method": m,
                "options": options[m],
            }
            for c, m, r in keys
        ]
        shared = {"X": run.features(dataset, representation, **feature_options or {})}
        found |= zip(keys, run.grid(replicate, cells, f"Howe, {representation}", shared), strict=True)
    return {
        method: {
            name: np.array([[found[concept, method, r][name] for r in replications] for concept in chosen])
            for name in found[chosen[0], method, 0]
        }
        for method in methods
    }


def areas_of(representation: str, measured: Mapping[str, Measures]) -> Areas:
    """The areas among the measures, under the names that `Evidence` uses."""
    areas: Areas = {}
    for method, measures in measured.items():
        if method == "queries":
            areas |= {(representation, name): values for name, values in measures.items()}
        else:
            areas[representation, method] = measures["area"]
        if method in BOOSTERS:
            areas[representation, f"base {method}"] = measures["staged"][..., 0]
    return areas


def gather(
    chosen: Sequence[Concept], measured: Mapping[str, Mapping[str, Measures]], sampled: bool = False
) -> Evidence:
    areas = {key: area for name in measured for key, area in areas_of(name, measured[name]).items()}
    chance = np.array([concept.chance for concept in chosen])
    return Evidence(tuple(concept.name for concept in chosen), chance, areas, sampled)


@lru_cache(maxsize=1)
def main_measures(run: Run) -> dict[str, dict[str, Measures]]:
    """The paper's experiment, by representation and method."""
    return {name: measure(run, name, (*METHODS, "queries")) for name in REPRESENTATIONS}


def main_evidence(run: Run) -> Evidence:
    return gather(concepts(run), main_measures(run))


def all_class_evidence(run: Run) -> Evidence:
    """One replication for every class, on the two short representations."""
    chosen = all_classes(run)
    measured = {name: measure(run, name, (*METHODS, "queries"), chosen, replications=1) for name in SHORT}
    return gather(chosen, measured, sampled=True)


@lru_cache(maxsize=1)
def round_seconds(run: Run) -> dict[str, np.ndarray]:
    """For each representation, shape (timings, `speed.LEARNERS`), on the first concept."""
    concept, settings = concepts(run)[0], run.settings
    cells = [
        {"positives": concept.positives, "seed": settings.seed, "replication": r, "rounds": settings.rounds}
        for r in range(TIMINGS)
    ]
    return {
        name: np.array(
            run.grid(time_rounds, cells, f"Timing, {name}", {"X": run.features(concept.dataset, name)})
        )
        for name in REPRESENTATIONS
    }
