"""What `repro rank` does: give every file of a folder its chance of being relevant."""

import sys
from collections.abc import Sequence
from pathlib import Path

from repro.datasets.collection import Collection, content_id
from repro.datasets.folder import Folder, printable
from repro.datasets.reading import READ_SIDE
from repro.errors import ReproError
from repro.features.store import VectorStore
from repro.images import load_image
from repro.library.gallery import Gallery, open_folder
from repro.library.indexing import default_features, index_folder
from repro.library.log import Judgment
from repro.library.opening import existing_search, features_for
from repro.library.photo_search import PhotoSearch
from repro.library.replay import Replay, lost_note
from repro.library.results import Results
from repro.library.saved import SavedSearch


def ranked(
    root: Path,
    like: Sequence[Path] = (),
    unlike: Sequence[Path] = (),
    words: str = "",
    search: str | None = None,
    features: str | None = None,
) -> list[tuple[str, float]]:
    """Names below `root`, best first, with their chance of being relevant: 1 or 0 where that is known.

    A saved search is fitted where it was taught, so that no file of `root` affects the chance of another.
    """
    # All of the input is checked before indexing, which may take an hour.
    saved, words = None if search is None else existing_search(search), words.strip()
    store = VectorStore(
        features or ("siglip" if words else features_for(saved) if saved else default_features())
    )
    if words and not store.feature.text:
        raise ReproError(f"The {store.name} features cannot search by words. Leave out --features.")
    answers = _given(like, "relevant") | _given(unlike, "irrelevant")
    if both := [file for file in like if answers[content_id(file)] != "relevant"]:
        raise ReproError(f"{both[0]} is given both as --like and as --unlike.")
    history = [*(saved.history() if saved else []), *answers.items()]
    answers = dict(history)
    if saved:
        words = words or (saved.words() if store.feature.text else "")
    if not words and "relevant" not in answers.values():
        raise ReproError("Say what to look for: --like, --text, or a --search that has a relevant picture.")

    index_folder(folder := Folder(root), store)
    pictures = folder.collection(folder.pictures())
    count = f"{len(pictures):,} picture{'s' * (len(pictures) != 1)}"
    print(f"Ranking {count} with the {store.name} features.", file=sys.stderr)
    replay = Replay(_taught_on(saved, folder, store) if saved else Gallery.of(folder, store))
    for file in [*like, *unlike]:
        replay.add_file(file)
    if saved and (lost := replay.add_saved(saved)):
        print(lost_note(lost), file=sys.stderr)
    results, files = (
        replay.results(history, saved.points() if saved else {}, words, pictures),
        folder.copies(),
    )
    known = {"relevant": 1.0, "irrelevant": 0.0}
    return [
        (name, known.get(answers.get(pictures.ids[row], ""), float(results.probabilities[row])))
        for row in results.ranking
        for name in files[pictures.ids[row]]
    ]


def taught_results(photos: PhotoSearch, cutoff: float | None) -> Results:
    """The results for a folder other than the search's own, with the scores that `ranked` gives them."""
    assert photos.gallery is not None
    replay = Replay(_taught_on(photos.saved, photos.indexer.folder, photos.indexer.store))
    replay.add_saved(photos.saved)
    return replay.results(
        photos.saved.history(),
        photos.saved.points(),
        photos.words,
        photos.gallery.collection,
        photos.cutoff(cutoff),
    )


def _taught_on(saved: SavedSearch, ranked_folder: Folder, store: VectorStore) -> Gallery:
    """The search's own folder or, where that cannot be had, the copies of its labelled pictures."""
    try:
        if saved.home == str(ranked_folder.root):
            return Gallery.of(ranked_folder, store)
        if "folder" not in saved.settings:
            raise ReproError("Its log names none.")
        home = open_folder(saved.settings["folder"])
    except ReproError as error:
        copies = {id_: copy for id_ in saved.answers() if (copy := saved.copy_of(id_))}
        if not copies:
            raise ReproError(f"The search has no labelled picture, and its folder is gone. {error}") from None
        reason = "Without the search's own folder, the model knows only the labelled pictures."
        print(printable(f"{reason} {error}"), file=sys.stderr)
        files = list(copies.values())
        return Gallery.of_copies(
            Collection(saved.name, files, [*map(content_id, files)]), list(copies), store
        )
    index_folder(home, store, quietly=True)
    return Gallery.of(home, store)


def _given(files: Sequence[Path], answer: Judgment) -> dict[str, Judgment]:
    for file in files:
        load_image(file, READ_SIDE)
    return {content_id(file): answer for file in files}
