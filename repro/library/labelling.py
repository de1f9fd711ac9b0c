"""What `repro label` does: add a table's labels to a saved search, all of them or none."""

import os
import re
from collections import Counter, defaultdict
from pathlib import Path

from repro.datasets.folder import Folder, printable
from repro.errors import ReproError
from repro.features.store import VectorStore
from repro.feedback.search import check_label_count
from repro.library.label_table import LabelRow, likely_cause, read_labels
from repro.library.log import Judgment
from repro.library.names import folded
from repro.library.opening import features_for
from repro.library.saved import SavedSearch
from repro.library.thumbnails import ThumbnailStore

_PROBLEMS_SHOWN = 10
_COPIES_AT_ONCE = 256


def label_from_table(root: Path, table: Path, search: str, features: str | None = None) -> str:
    """Save the labels as one step, and say what was done. Only the labelled files are read."""
    saved, (rows, problems), folder = SavedSearch(search).read(), read_labels(table), Folder(root)
    features = VectorStore(features).name if features else None
    finder, files = _FileFinder(folder), {}
    for row in rows:
        try:
            if row.answer:
                files[row] = finder.find(row.file)
        except LookupError as error:
            problems.append((row.line, error.args[0]))
    _refuse(table, problems)
    if not files:
        raise ReproError(f"{table} holds no labels.")
    check_label_count(len({name for row, name in files.items() if row.answer != "skip"}))

    thumbnails = ThumbnailStore()
    list(folder.read(sorted(set(files.values()) & set(folder.pending())), [thumbnails], "reading"))
    answers, names = _by_picture(folder, files, table)
    changed = {id_: answer for id_, answer in answers.items() if saved.answers().get(id_) != answer}
    replaced, is_new = len(changed.keys() & saved.answers().keys()), not saved.exists
    saved.check(changed)
    labelled = [id_ for id_, answer in changed.items() if answer != "skip"]
    for start in range(0, len(labelled), _COPIES_AT_ONCE):
        originals = {id_: folder.root / names[id_] for id_ in labelled[start : start + _COPIES_AT_ONCE]}
        for id_, small in thumbnails.of(originals).items():
            saved.keep_copy(id_, ".jpg", small)
    if changed:
        saved.note_use(str(folder.root), features or features_for(saved), answers)
        saved.add_step(changed, names)
    if features and saved.settings.get("features") != features:
        saved.configure({"features": features})

    counts = Counter(changed.values())
    lines = [
        f"Saved to the {'new ' * is_new}search {saved.name!r}: {counts['relevant']:,} relevant,"
        f" {counts['irrelevant']:,} not relevant, {counts['skip']:,} skipped."
        f" Its features are {features_for(saved)}."
    ]
    others = {
        "Earlier answers replaced": replaced,
        "Pictures that had their label already": len(answers) - len(changed),
        "Rows with no label": len(rows) - len(files),
    }
    return "\n".join(lines + [f"{what}: {count:,}" for what, count in others.items() if count])


class _FileFinder:
    """Finds a file from its path below the folder, its whole path, or an end of its path that is unique."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._by_last_part = defaultdict(list)
        for name in folder.stamps:
            self._by_last_part[_parts(name)[-1]].append(name)

    def find(self, cell: str) -> str:
        # An export spells out the bytes of a name that is not UTF-8.
        unescaped = re.sub(r"\\u(dc[89a-f][0-9a-f])", lambda code: chr(int(code[1], 16)), cell)
        for text in (cell, unescaped, cell.strip(), cell.strip().replace("\\", "/")):
            if names := self._exactly(text):
                break
        else:
            wanted = _parts(cell)
            for form in (wanted, wanted[1:] if wanted[:1] == [folded(self._folder.root.name)] else []):
                if names := self._loosely(form):
                    break
        if not names:
            missing = f"there is no picture {cell.strip()!r:.200} in {self._folder.root}."
            raise LookupError(missing + likely_cause(cell))
        if len(names) > 1:
            raise LookupError(f"{cell.strip()!r} could be {names[0]} or {names[1]}. Give more of its path.")
        return names[0]

    def _exactly(self, text: str) -> list[str]:
        if text in self._folder.stamps or "\0" in text:
            return [text] * (text in self._folder.stamps)
        # As `repro rank` prints them, or with links that lead to the folder.
        path = Path(os.path.expanduser(text)).absolute()  # noqa: PTH111 (Path's raises for "~draft.jpg")
        for whole in (path, path.parent.resolve() / path.name):
            if whole.is_relative_to(self._folder.root):
                name = whole.relative_to(self._folder.root).as_posix()
                # A bare name may have been meant for its namesake in another subfolder.
                if name in self._folder.stamps and "/" in text:
                    return [name]
        return []

    def _loosely(self, wanted: list[str]) -> list[str]:
        found = {name: _parts(name) for name in self._by_last_part.get("".join(wanted[-1:]), [])}
        whole = [name for name, parts in found.items() if parts == wanted]
        return whole or sorted(name for name, parts in found.items() if parts[-len(wanted) :] == wanted)


def _parts(path: str) -> list[str]:
    return [part for part in folded(path).replace("\\", "/").split("/") if part not in ("", ".")]


def _by_picture(
    folder: Folder, files: dict[LabelRow, str], table: Path
) -> tuple[dict[str, Judgment], dict[str, str]]:
    """The answer and the name of each picture. Identical files are one picture."""
    first: dict[str, LabelRow] = {}
    problems = []
    for row, name in files.items():
        if (record := folder.records[name]).id is None:
            problems.append((row.line, f"{name} cannot be read: {record.reason}."))
        elif (other := first.setdefault(record.id, row)).answer != row.answer:
            same = "the same file" if files[other] == name else f"the identical file {files[other]}"
            problems.append(
                (row.line, f"{name} is {row.answer}, but line {other.line} has {same} as {other.answer}.")
            )
    _refuse(table, problems)
    answers = {id_: row.answer for id_, row in first.items() if row.answer}
    return answers, {id_: files[row] for id_, row in first.items()}


def _refuse(table: Path, problems: list[tuple[int, str]]) -> None:
    if problems:
        lines = [printable(f"Line {line}: {problem}") for line, problem in sorted(problems)[:_PROBLEMS_SHOWN]]
        more = [f"And {len(problems) - len(lines):,} more."] * (len(problems) > len(lines))
        raise ReproError("\n".join([f"Nothing was saved, because of these lines of {table}:", *lines, *more]))
