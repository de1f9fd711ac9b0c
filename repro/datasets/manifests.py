"""What each published data set is, and where it comes from."""

import tomllib

from pydantic import BaseModel, ConfigDict

from repro.storage import shipped


class Manifest(BaseModel):
    """One file of `data_manifests/`."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str
    title: str
    file: str
    sources: list[str]
    sources_note: str
    members: str | None = None  # for a zip: a pattern for the wanted paths below its root folder
    digest: str  # see `download.content_digest`
    files: int
    pictures: int
    terms: str
    credit: str
    differences: str
    in_papers: bool = True  # whether the papers' own experiments need it
    class_names: list[str] = []


def manifests() -> dict[str, Manifest]:
    """Every manifest, by name."""
    return {
        file.stem: Manifest(name=file.stem, **tomllib.loads(file.read_text("utf-8")))
        for file in sorted(shipped("data_manifests").glob("*.toml"))
    }
