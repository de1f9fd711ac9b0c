"""When a search has probably found what there is to find."""

from typing import NamedTuple

from repro.library.photo_search import PhotoSearch
from repro.library.results import Results

DRY_RUN = 24
LONG_DRY_RUN = 96
LABELS_TO_TRUST = 48
MANY = 300


class Cue(NamedTuple):
    """Whether to stop, and why."""

    stop: bool
    text: str


def stop_cue(photos: PhotoSearch, results: Results) -> Cue:
    """Stop when the best guesses have run dry, or when the model expects an export to be nearly right."""
    if not photos.indexer.complete:
        return Cue(False, "More pictures are on their way: indexing is not finished.")
    if not photos.grid:
        return Cue(True, "Every picture has an answer.")
    results = _without_skipped(photos, results)
    collecting = photos.settings["goal"] == "collect"
    # With nothing predicted, the most doubtful pictures are also the likeliest ones.
    guessing = collecting or photos.settings["sampler"] == "exact"
    if guessing and not len(results.predicted) and (dry := _dry_run(photos)) >= DRY_RUN:
        # An untypical first example also gives a dry run, but then the model still expects many more.
        if dry >= LONG_DRY_RUN or results.missed < max(2, len(results.confirmed) / 4):
            return Cue(True, f"You can stop: none of the last {dry} best guesses was relevant.")
        return Cue(
            False, f"None of the last {dry} was relevant, but there may be more. Another example helps."
        )
    found = len(results.confirmed) + len(results.predicted)
    # Collecting never probes the doubtful pictures, so it leaves the model too sure of itself.
    taught = not collecting and len(photos.search.labels) >= LABELS_TO_TRUST
    if taught and results.wrong + results.missed < found / 20:
        return Cue(True, "You can stop: the model expects fewer than 1 mistake in 20 results.")
    unseen = len(results.predicted) - results.wrong + results.missed
    text = f"Keep going: the model expects {f'about {unseen:,.0f}' if unseen >= 1.5 else 'few'} more."
    if collecting and len(results.predicted) > MANY:
        text += " With so many, the goal “teach” is quicker."
    return Cue(False, text)


def _without_skipped(photos: PhotoSearch, results: Results) -> Results:
    """A skipped picture is never asked about again, so going on cannot settle it."""
    predicted, below = (
        rows[photos.search.state.available[rows]] for rows in (results.predicted, results.below)
    )
    return results._replace(predicted=predicted, below=below)


def _dry_run(photos: PhotoSearch) -> int:
    """How many pictures were rejected of those suggested since the last relevant one, or the last words."""
    rejected: set[str] = set()
    for step in reversed(photos.saved.steps.values()):
        if step.words or "relevant" in step.answers.values():
            return len(rejected.difference(step.grid))  # That grid was chosen before the model knew.
        rejected.update(id_ for id_ in step.grid if step.answers.get(id_) == "irrelevant")
    return 0
