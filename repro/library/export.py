"""Take a search's results out: a table, and copies of the originals."""

import csv
import itertools
import os
import shutil
from pathlib import Path
from typing import NamedTuple

from repro.datasets.collection import content_id
from repro.datasets.folder import EXPORT_MARK, printable
from repro.errors import ReproError
from repro.library.photo_search import PhotoSearch
from repro.library.results import Results
from repro.storage import atomic

TABLE = "results.csv"


class Exported(NamedTuple):
    """Where an export went, how many pictures it lists, and why some could not be copied."""

    folder: Path
    confirmed: int
    predicted: int
    problems: list[str]

    def summary(self) -> str:
        """What was done, in a sentence; or an error that says so too, if some copies are missing."""
        done = f"Exported {self.confirmed:,} confirmed and {self.predicted:,} predicted to {self.folder}"
        if self.problems:
            missing = f"{len(self.problems):,} could not be copied. {self.problems[0]}"
            raise ReproError(printable(f"{done}, but {missing}"))
        return printable(done)


def export(
    photos: PhotoSearch,
    destination: str | os.PathLike[str],
    copies: bool = True,
    results: Results | None = None,
) -> Exported:
    """Write `results.csv`, and the originals under `confirmed/` and `predicted/`, into a new folder.

    The folder is named after the search. Since it is always new, nothing is overwritten, and no picture that
    has been rejected since lingers from an earlier export. Every file has a row, and identical files share a
    copy.

    Args:
        photos: An open search.
        destination: Where to make the folder.
        copies: Whether to copy the pictures, besides listing them.
        results: What to export; by default the search's present results.

    Returns:
        The new folder, and how many confirmed and predicted pictures it lists.

    Examples:
        >>> from tempfile import TemporaryDirectory
        >>> photos = PhotoSearch("crops", name="to export")
        >>> photos.answer({photos.grid[0]: "relevant"})
        >>> with TemporaryDirectory() as destination:
        ...     exported = export(photos, destination)
        ...     exported.confirmed, (exported.folder / "results.csv").is_file()
        (1, True)
        >>> photos.saved.delete()
    """
    photos.refresh()
    results, gallery = results or photos.results(), photos.gallery
    assert gallery is not None
    groups = {"confirmed": results.confirmed, "predicted": results.predicted}
    if not any(map(len, groups.values())):
        raise ReproError("There is nothing to export yet: no picture is confirmed or above the cut-off.")
    folder = _new_folder(Path(destination).expanduser().absolute(), photos.saved.folder.name)
    table, problems = [], []
    for status, rows in groups.items():
        taken: set[str] = set()
        for row in rows:
            original, id_, copy = gallery.path(row), gallery.collection.ids[row], ""
            if copies:
                copy = f"{status}/{_free_name(original, id_, taken)}"
                if problem := _copy(original, id_, folder / copy):
                    problems.append(f"{gallery.names[row]}: {problem}")
                    copy = ""
            numbers = [round(float(values[row]), 6) for values in (results.scores, results.probabilities)]
            table += [
                [str(photos.indexer.folder.root / name), status, *numbers, copy]
                for name in gallery.files[id_]
            ]
    # The byte order mark is what makes Excel read accents. Paths are absolute, so none reads as a formula.
    with (
        atomic(folder / TABLE) as scratch,
        scratch.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file,
    ):
        csv.writer(file).writerow(["path", "status", "score", "probability", "copy"])
        csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(table)
    if checked := photos.check.outcome(results):
        (folder / "recall.txt").write_text(f"{checked.text}\n", "utf-8")
    return Exported(folder, len(results.confirmed), len(results.predicted), problems)


def _new_folder(parent: Path, name: str) -> Path:
    try:
        parent.mkdir(parents=True, exist_ok=True)
        for number in itertools.count(1):
            if not (folder := parent / (name if number == 1 else f"{name}-{number}")).exists():
                folder.mkdir()
                (folder / EXPORT_MARK).touch()
                break
    except OSError as error:
        raise ReproError(f"Cannot export to {parent}: {str(error.strerror).lower()}.") from error
    return folder


def _free_name(original: Path, id_: str, taken: set[str]) -> str:
    # Compared without case, since the export may end up on a disk that ignores it.
    name = original.name
    if name.casefold() in taken:
        name = f"{original.stem[:60]}-{id_[:12]}{original.suffix}"
    taken.add(name.casefold())
    return name


def _copy(original: Path, id_: str, target: Path) -> str | None:
    """Copy one file with its dates, or say why not."""
    if target.exists():
        return "this disk takes its name for that of another picture"
    try:
        if content_id(original) != id_:
            return "it has changed since it was indexed"
        target.parent.mkdir(exist_ok=True)
        shutil.copy2(original, target)
    except OSError as error:
        target.unlink(missing_ok=True)
        return str(error.strerror).lower()
    return None
