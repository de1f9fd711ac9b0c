"""What `repro index` and `repro rank` do."""

import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from repro.datasets.collection import content_id
from repro.datasets.folder import Folder
from repro.datasets.reading import READ_SIDE
from repro.errors import ReproError
from repro.features.store import VectorStore
from repro.images import load_image
from repro.library.gallery import Gallery
from repro.library.indexing import default_features, index_folder
from repro.library.photo_search import features_of
from repro.library.replay import Replay
from repro.library.saved import Judgment, SavedSearch


def indexed(root: Path, features: str | None = None) -> Gallery:
    """The folder, brought up to date."""
    store = VectorStore(features or default_features())
    folder = Folder(root)
    index_folder(folder, store)
    gallery = Gallery.of(folder, store)
    assert gallery is not None  # `index_folder` has raised an error otherwise.
    return gallery


def ranked(
    root: Path,
    like: Sequence[Path] = (),
    unlike: Sequence[Path] = (),
    words: str = "",
    search: str | None = None,
    features: str | None = None,
    top: int | None = None,
) -> list[tuple[str, float]]:
    """Names below `root`, best first, with their chance of being relevant: 1 or 0 where that is known."""
    # All of the input is checked before indexing, which may take an hour.
    saved = None if search is None else SavedSearch(search).read()
    if saved and not saved.log.is_file():
        raise ReproError(f"There is no saved search named {search!r}. `repro searches` lists them.")
    words = words.strip()
    store = VectorStore(
        features or ("siglip" if words else saved and features_of(saved)) or default_features()
    )
    if words and not store.feature.text:
        raise ReproError(f"The {store.name} features cannot search by words. Leave out --features.")
    answers = _given(like, "relevant") | _given(unlike, "irrelevant")
    if both := [file for file in like if answers[content_id(file)] != "relevant"]:
        raise ReproError(f"{both[0]} is given both as --like and as --unlike.")
    if saved:
        answers = saved.answers() | answers
        words = words or (saved.words() if store.feature.text else "")
    if not words and "relevant" not in answers.values():
        raise ReproError("Say what to look for: --like, --text, or a --search that has a relevant picture.")

    gallery = indexed(root, store.name)
    print(f"Ranking {len(gallery):,} pictures with the {store.name} features.", file=sys.stderr)
    replay = Replay(gallery)
    for file in [*like, *unlike]:
        replay.add_file(file)
    if saved and (lost := replay.add_saved(saved)):
        print(f"Answers unused, since their pictures are nowhere to be found: {len(lost)}", file=sys.stderr)
    model = replay.search(answers, words)
    chances = model.probabilities
    chances[list(model.labels)] = np.array(list(model.labels.values()), float)
    return [(gallery.names[row], float(chances[row])) for row in model.ranking()[:top]]


def _given(files: Sequence[Path], answer: Judgment) -> dict[str, Judgment]:
    for file in files:
        load_image(file, READ_SIDE)
    return {content_id(file): answer for file in files}
