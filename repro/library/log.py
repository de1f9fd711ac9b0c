"""The log of a saved search: its lines, and what they add up to. See docs/saved-searches.md."""

import io
import json
import re
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

from repro.errors import ReproError
from repro.feedback.evidence import Point, points_in_force
from repro.feedback.regions import checked_point

FORMAT = "cbir-repro search"
VERSION = 1

Judgment = Literal["relevant", "irrelevant", "skip"]


class Draw(NamedTuple):
    """The start of a spot check. With no sample, it gives up the one before."""

    sample: Sequence[str] = ()
    predicted: Sequence[str] = ()  # all that were above the cut-off
    pictures: str = ""  # a digest of the folder's


@dataclass(frozen=True)
class Step:
    """One thing that the user did, and that one undo takes back."""

    id: str
    answers: Mapping[str, Judgment]  # by content id
    words: str | None = None
    grid: Sequence[str] = ()  # the pictures that were being asked about
    window: str = ""
    points: Mapping[str, Point] = field(default_factory=dict)
    check: Draw | None = None


class Log:
    """The state after the whole lines of a log.

    Attributes:
        steps: Those in force, by id and in order.
        names: The file name that each picture had when it was last answered.
        place: The folder in which the search was last used.
        used: For each folder in which it was ever used, when that last was.
    """

    _content: bytes
    _answers: dict[str, Judgment] | None

    def __init__(self) -> None:
        self._clear()

    def answers(self) -> dict[str, Judgment]:
        """Each picture's last answer, in the order in which the pictures were first answered."""
        if self._answers is None:
            self._answers = dict(self.history())
        return self._answers

    def history(self) -> list[tuple[str, Judgment]]:
        """Every answer that was not undone, in order. A picture may have several."""
        return [pair for step in self.steps.values() for pair in step.answers.items()]

    def points(self) -> dict[str, Point]:
        """Each relevant picture's last point, unless it was rejected or skipped in between."""
        return points_in_force(
            ((id_, answer == "relevant"), step.points.get(id_))
            for step in self.steps.values()
            for id_, answer in step.answers.items()
        )

    def spot_checks(self) -> list[tuple[Draw, set[str]]]:
        """Those that were not given up, in order. Each comes with the pictures that had answers before it."""
        checks: list[tuple[Draw, set[str]]] = []
        steps = list(self.steps.values())
        for position, step in enumerate(steps):
            if step.check and step.check.sample:
                checks.append((step.check, {id_ for each in steps[:position] for id_ in each.answers}))
            elif step.check:
                del checks[-1:]
        return checks

    def asked(self) -> list[bool]:
        """For each picture that the model suggested once it had something to go on: is it relevant?

        A new example, or new words, counts as one more yes, since it ends a run of misses.
        """
        sampled = {id_ for step in self.steps.values() if step.check for id_ in step.check.sample}
        answers, blind = self.answers(), None
        asked: dict[str, Judgment] = {}
        for step in self.steps.values():
            is_news = bool(step.words) or "relevant" in step.answers.values()
            if blind is None:
                blind = sampled | set(step.grid) if is_news else None
            elif suggested := [id_ for id_ in step.grid if id_ in step.answers and id_ not in blind]:
                asked |= {id_: answers[id_] for id_ in suggested}
            elif is_news and next(reversed(asked.values()), "relevant") != "relevant":
                asked[step.id] = "relevant"
        return [answer == "relevant" for answer in asked.values() if answer != "skip"]

    def words(self) -> str:
        """The words that the search starts from, if any."""
        return next((step.words for step in reversed(self.steps.values()) if step.words is not None), "")

    def _absorb(self, content: bytes, file: Path) -> None:
        """Move to the state after `content`. Where it only adds to what was read, only that is parsed."""
        if not content.startswith(self._content):
            self._clear()
        done = len(self._content)
        try:
            for line in io.BytesIO(content[done:]):
                try:
                    self._take_line(line, file)
                except ReproError:
                    raise
                except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
                    # With carriage returns in it, this is many lines, which a writer must not discard.
                    if not line.endswith(b"\n") and b"\r" not in line:
                        break  # Still being written, or cut off by a crash.
                    number = content.count(b"\n", 0, done) + 1
                    raise ReproError(
                        f"Line {number} of {file} is damaged ({error!s:.80}). Mend or remove that line."
                    ) from error
                done += len(line)
        finally:
            self._content = content[:done]

    def _lines_for(self, event: dict[str, Any]) -> bytes:
        """What to write after the whole lines, so as to add the event."""
        event = {key: value for key, value in event.items() if value is not None}
        if event.get("grid") == self._grid:
            del event["grid"]
        header = [] if self._has_header else [{"format": FORMAT, "version": VERSION, "id": new_id()}]
        lines = [*header, {**event, "time": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"}]
        text = "".join(f"{json.dumps(line)}\n" for line in lines).encode()
        return text if self._content[-1:] in b"\n" else b"\n" + text

    def _clear(self) -> None:
        self.settings: dict[str, Any] = {}
        self.steps: dict[str, Step] = {}
        self.names: dict[str, str] = {}
        self.place: str | None = None
        self.used: dict[str, str] = {}
        self._grid: Sequence[str] = ()
        self._content, self._has_header, self._answers = b"", False, None

    def _take_line(self, line: bytes, file: Path) -> None:
        if re.fullmatch(rb"\0+\n", line):  # Version 0.1.0 wrote this in place of lines that had moved away.
            self._has_header = True
        elif text := line.decode("utf-8-sig").strip():
            event = json.loads(text)
            if self._has_header:
                self._take_event(event)
            elif event.get("format") != FORMAT:
                raise ReproError(f"{file} is not a saved search.")
            elif event["version"] > VERSION:
                raise ReproError(f"{file} has version {event['version']}. Update cbir-repro to open it.")
            self._has_header = True

    def _take_event(self, event: dict[str, Any]) -> None:
        self._answers = None
        if event["type"] == "step":
            answers, words = checked_answers(event["answers"]), event.get("words")
            if not isinstance(words, str | None):
                raise TypeError("words must be text")
            if event.get("grid") is not None:
                self._grid = [str(id_) for id_ in event["grid"]]
            window = str(event.get("window") or "")
            check = _draw(event["check"]) if "check" in event else None
            self.steps[event["id"]] = Step(
                event["id"], answers, words, self._grid, window, _points(event["answers"]), check
            )
            self.names.update((row["picture"], str(row.get("name") or "")) for row in event["answers"])
        elif event["type"] == "undo":
            self.steps.pop(event["step"], None)
        elif event["type"] == "settings":
            for key, value in event["settings"].items():
                if key in ("folder", "visited", "features") and not (value and isinstance(value, str)):
                    continue
                self.settings[key] = value
                if key in ("folder", "visited"):
                    self.place = value
        if self.place:
            self.used[self.place] = str(event.get("time", ""))


def origin_of(content: bytes) -> str | None:
    """A digest of a log's first two lines, which every older and newer state of that search shares."""
    lines = list(islice((line for line in io.BytesIO(content) if line.strip()), 2))
    if len(lines) < 2 or not lines[1].endswith(b"\n"):
        return None
    return sha256(b"".join(line.strip(b"\xef\xbb\xbf\r\n ") for line in lines)).hexdigest()[:16]


def checked_answers(rows: list[dict[str, Any]]) -> dict[str, Judgment]:
    """The answers of a step's rows, by picture."""
    for row in rows:
        # An id becomes a file name, and a search may have come from someone else.
        if not re.fullmatch("[0-9a-f]{64}", row["picture"]) or row["answer"] not in get_args(Judgment):
            raise ValueError(f"not an answer: {row}")
    return {row["picture"]: row["answer"] for row in rows}


def _points(rows: list[dict[str, Any]]) -> dict[str, Point]:
    points = {}
    for row in rows:
        if "point" in row and row["answer"] == "relevant":
            with suppress(ReproError):  # The answer stands without it.
                points[row["picture"]] = checked_point(row["point"])
    return points


def _draw(fields: dict[str, Any]) -> Draw:
    sample, predicted = ([str(id_) for id_ in fields[key]] for key in ("sample", "predicted"))
    return Draw(sample, predicted, str(fields["pictures"]))


def new_id() -> str:
    """A name for a log, a step or a window."""
    return uuid.uuid4().hex[:16]
