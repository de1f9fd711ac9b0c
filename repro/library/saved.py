"""A saved search: a log that only grows, and small copies of its pictures. See docs/saved-searches.md."""

import json
import os
import re
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, get_args
from urllib.parse import unquote

import platformdirs
from filelock import FileLock

from repro.errors import ReproError
from repro.storage import atomic

FORMAT = "cbir-repro search"
VERSION = 1
LOG = "log.jsonl"

Judgment = Literal["relevant", "irrelevant", "skip"]


@dataclass(frozen=True)
class Step:
    """One thing that the user did, and that one undo takes back."""

    id: str
    answers: Mapping[str, Judgment]  # by content id
    words: str | None = None
    grid: Sequence[str] = ()  # the pictures that were being asked about


def searches_dir() -> Path:
    """Where searches are saved: with the user's data, not in the cache. `REPRO_SEARCHES` moves it."""
    folder = os.environ.get("REPRO_SEARCHES") or platformdirs.user_data_path("cbir-repro") / "searches"
    return Path(folder).expanduser().absolute()


def saved_searches() -> list["SavedSearch"]:
    """Every saved search, not yet read, with the last one changed first."""
    logs = sorted(searches_dir().glob(f"*/{LOG}"), key=lambda log: -log.stat().st_mtime_ns)
    return [SavedSearch(unquote(log.parent.name)) for log in logs]


class SavedSearch:
    """Any number of processes may read and append at once. Nothing is on disk until the first append."""

    _answers: dict[str, Judgment] | None

    def __init__(self, name: str) -> None:
        self.name = name
        # Escaped like a URL, so that any name is one harmless folder name on any system.
        safe = re.sub(r'[\x00-\x1f%/\\:*?"<>|]|^\.|[. ]$', lambda found: f"%{ord(found[0]):02X}", name)
        if not name.strip() or len(os.fsencode(safe)) > 200:
            raise ReproError("The name of a search must not be blank or longer than 200 bytes.")
        self.folder = searches_dir() / safe
        self.log = self.folder / LOG
        self._forget()

    def read(self) -> "SavedSearch":
        """Take in what was appended since the last call, by anyone."""
        if not self.log.is_file():
            self._forget()
            return self
        with self.log.open("rb") as file:
            file.seek(self._offset)
            for line in file:
                try:
                    if text := line.decode("utf-8-sig").strip():
                        self._take(json.loads(text))
                except ReproError:
                    raise
                except (ValueError, LookupError, TypeError, AttributeError) as error:
                    # With carriage returns in it, this is many lines, which a writer must not discard.
                    if not line.endswith(b"\n") and b"\r" not in line:
                        break  # Still being written, or cut off by a crash.
                    number = self.log.read_bytes().count(b"\n", 0, self._offset) + 1
                    raise ReproError(f"Line {number} of {self.log} is damaged: {error!r}") from error
                self._offset += len(line)
        return self

    def answers(self) -> dict[str, Judgment]:
        """Each picture's last answer, in the order in which the pictures were first answered."""
        if self._answers is None:
            self._answers = {id_: said for step in self.steps.values() for id_, said in step.answers.items()}
        return self._answers

    def words(self) -> str:
        """The words that the search starts from, if any."""
        return next((step.words for step in reversed(self.steps.values()) if step.words is not None), "")

    def add_step(
        self,
        answers: Mapping[str, Judgment],
        names: Mapping[str, str],
        words: str | None,
        grid: Sequence[str],
    ) -> str:
        """Save answers or words. `names` only help a reader: a picture is known by its content."""
        step = uuid.uuid4().hex[:16]
        rows = [
            {"picture": id_, "answer": answer, "name": names.get(id_, "")} for id_, answer in answers.items()
        ]
        _checked(rows)
        self._append({"type": "step", "id": step, "answers": rows, "words": words, "grid": list(grid)})
        return step

    def undo(self, step: str) -> None:
        """Take a step back."""
        self._append({"type": "undo", "step": step})

    def configure(self, settings: Mapping[str, Any]) -> None:
        """Change some settings."""
        self._append({"type": "settings", "settings": dict(settings)})

    def copy_of(self, id_: str) -> Path | None:
        """The kept copy of a picture, with which the search works where the original is not."""
        copies = (self.folder / "pictures" / f"{id_}{suffix}" for suffix in (".png", ".jpg"))
        return next((copy for copy in copies if copy.is_file()), None)

    def keep_copy(self, id_: str, suffix: str, content: bytes) -> None:
        """Keep a small copy of a picture."""
        with atomic(self.folder / "pictures" / f"{id_}{suffix}") as scratch:
            scratch.write_bytes(content)

    def _forget(self) -> None:
        self.settings: dict[str, Any] = {}
        self.steps: dict[str, Step] = {}
        self.names: dict[str, str] = {}
        self._grid: Sequence[str] = ()
        self._offset = 0
        self._answers = None

    def _take(self, event: dict[str, Any]) -> None:
        self._answers = None
        if self._offset == 0:
            if event.get("format") != FORMAT:
                raise ReproError(f"{self.log} is not a saved search.")
            if event["version"] > VERSION:
                raise ReproError(f"{self.log} has version {event['version']}. Update cbir-repro to open it.")
        elif event["type"] == "step":
            answers = _checked(event["answers"])
            self._grid = event.get("grid", self._grid)
            self.steps[event["id"]] = Step(event["id"], answers, event.get("words"), self._grid)
            self.names.update((row["picture"], row.get("name", "")) for row in event["answers"])
        elif event["type"] == "undo":
            self.steps.pop(event["step"], None)
        elif event["type"] == "settings":
            self.settings.update(event["settings"])

    def _append(self, event: dict[str, Any]) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder / "lock"), self.log.open("a+b") as file:
            self.read()
            file.truncate(self._offset)  # What lies beyond is half a line that a crash left.
            file.seek(max(0, self._offset - 1))
            if self._offset == 0:
                file.write(json.dumps({"format": FORMAT, "version": VERSION}).encode() + b"\n")
            elif file.read(1) != b"\n":
                file.write(b"\n")
            event = {key: value for key, value in event.items() if value is not None}
            if event.get("grid") == self._grid:
                del event["grid"]
            file.write(
                json.dumps({**event, "time": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"}).encode() + b"\n"
            )
            file.flush()
            os.fsync(file.fileno())
        self.read()


def _checked(rows: list[dict[str, Any]]) -> dict[str, Judgment]:
    for row in rows:
        # An id becomes a file name, and a search may have come from someone else.
        if not re.fullmatch("[0-9a-f]{64}", row["picture"]) or row["answer"] not in get_args(Judgment):
            raise ValueError(f"not an answer: {row}")
    return {row["picture"]: row["answer"] for row in rows}
