"""Which pictures count as each concept."""

from dataclasses import dataclass

import numpy as np

from repro.errors import ReproError, look_up
from repro.experiments.howe.paper import CONCEPTS
from repro.experiments.run import Run

COREL_CLASSES = {"Sun": 36, "Car": 27, "Tiger": 5, "Wolf": 2}
CHURCH_WORDS = ("church", "cathedral")  # Corel-10K has no churches, so these come from Corel-5K.
LEAST_PICTURES = 4  # Two for each fold, since an exemplar is scored by another.


@dataclass(frozen=True)
class Concept:
    name: str
    dataset: str
    positives: tuple[int, ...]
    size: int

    @property
    def chance(self) -> float:
        """The % area of a constant score."""
        return 100 * len(self.positives) / self.size


def uses_howes_concepts(run: Run) -> bool:
    return run.settings.dataset == "corel10k" and run.settings.concepts is None


def concepts(run: Run) -> list[Concept]:
    """The classes that the settings name; else our stand-ins for Howe's five, or a data set's first five."""
    if uses_howes_concepts(run):
        return [_stand_in(run, name) for name in CONCEPTS]
    if not run.settings.concepts:
        return all_classes(run)[: len(CONCEPTS)]
    by_name = {concept.name: concept for concept in _classes(run)}
    named = [look_up(by_name, name, "class") for name in dict.fromkeys(run.settings.concepts)]
    if too_small := [concept.name for concept in named if not _can_be_split(concept)]:
        raise ReproError(f"{too_small[0]} needs at least {LEAST_PICTURES} pictures, and as many outside it.")
    return named


def all_classes(run: Run) -> list[Concept]:
    """Every class with enough pictures to split."""
    if usable := [concept for concept in _classes(run) if _can_be_split(concept)]:
        return usable
    raise ReproError(f"No class has at least {LEAST_PICTURES} pictures, and as many outside it.")


def _classes(run: Run) -> list[Concept]:
    photos = run.collection(run.settings.dataset)
    names = list(photos.class_names)
    return [
        _concept(
            name if names.count(name) == 1 else f"{name} {i}",
            run.settings.dataset,
            np.asarray(photos.labels) == i,
        )
        for i, name in enumerate(names)
    ]


def _stand_in(run: Run, name: str) -> Concept:
    if name in COREL_CLASSES:
        return _concept(
            name, "corel10k", np.asarray(run.collection("corel10k").labels) == COREL_CLASSES[name]
        )
    keywords = run.collection("corel5k").keywords
    return _concept(name, "corel5k", np.logical_or.reduce([keywords[word] for word in CHURCH_WORDS]))


def _concept(name: str, dataset: str, members: np.ndarray) -> Concept:
    return Concept(name, dataset, tuple(np.flatnonzero(members).tolist()), len(members))


def _can_be_split(concept: Concept) -> bool:
    return LEAST_PICTURES <= len(concept.positives) <= concept.size - LEAST_PICTURES
