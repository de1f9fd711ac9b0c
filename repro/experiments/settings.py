"""Every notebook parameter, its type, and its value in each profile."""

import ast
from collections.abc import Mapping
from typing import Any, Literal

import yaml
from pydantic import BaseModel, ConfigDict, NonNegativeInt, PositiveInt, ValidationError, field_validator

from repro.errors import ReproError, look_up


class Settings(BaseModel):
    """The defaults are the `paper` profile."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    profile: Literal["demo", "paper", "extended"]
    out: str
    jobs: int = -1
    scheduler: str | None = None
    seed: NonNegativeInt = 0
    dataset: str = "corel10k"  # the photos: a name, or a folder with one subfolder per class

    # Niu
    digits: str = "usps"
    queries_per_class: PositiveInt = 10
    tuning_queries: PositiveInt = 150  # in all, from the even-numbered classes
    sweep_queries_per_class: PositiveInt = 5  # on the photos, for ablations and sensitivity
    leaderboard_features: list[str] = ["color_texture", "classic", "dinov2"]

    # Howe
    concepts: list[str] | None = None  # class names; None: Howe's five on Corel-10K, else the first five
    rounds: PositiveInt = 500
    replications: PositiveInt = 5  # of two-fold cross-validation
    sweep_replications: PositiveInt = 2  # where a variation refits Stairs or Tieu-Viola
    first_weights: Literal["uniform", "balanced"] = "uniform"
    control_metric: Literal["cosine", "l1"] = "cosine"

    @field_validator("jobs")
    @classmethod
    def _some_jobs(cls, jobs: int) -> int:
        if jobs == 0:
            raise ValueError("should be a number of processes, or -1 for every core")
        return jobs


PROFILES: dict[str, dict[str, Any]] = {
    "demo": {
        "dataset": "crops",
        "rounds": 30,
        "replications": 2,
        "sweep_replications": 1,
        "digits": "digits",
        "queries_per_class": 2,
        "tuning_queries": 6,
        "sweep_queries_per_class": 1,
        "leaderboard_features": ["color_texture", "classic"],
    },
    "paper": {},
    "extended": {},
}


def resolve(parameters: Mapping[str, Any]) -> Settings:
    """Check the parameters, and fill those that are absent or None from their profile."""
    given = {name: _parse(name, value) for name, value in parameters.items() if value is not None}
    profile = given.setdefault("profile", "demo")
    try:
        return Settings(
            **{"out": f"results/{profile}", **look_up(PROFILES, str(profile), "profile"), **given}
        )
    except ValidationError as error:
        problems = (
            f"{problem['loc'][0]}={problem['input']!r}: {problem['msg']}" for problem in error.errors()
        )
        raise ReproError(f"Bad parameter {'; '.join(problems)}.") from None


def assigned_names(cell: str) -> list[str]:
    """The variables that a parameters cell sets."""
    assignments = (node for node in ast.parse(cell).body if isinstance(node, ast.Assign))
    return [ast.unparse(node.targets[0]) for node in assignments]


def _parse(name: str, value: Any) -> Any:
    """Undo papermill's guesses: it passes `[1, 2]` and `false` as text, and a name like 2027 as a number."""
    if look_up(Settings.model_fields, name, "parameter").annotation in (str, str | None):
        return value if isinstance(value, bool | list | dict) else str(value)
    try:
        return yaml.safe_load(value) if isinstance(value, str) else value
    except yaml.YAMLError:
        return value
