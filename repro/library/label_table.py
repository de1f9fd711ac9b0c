"""Read a CSV file of pictures and labels, as people and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from repro.datasets.folder import PICTURE_SUFFIXES, printable
from repro.errors import ReproError
from repro.library.log import Judgment

LARGEST = 50_000_000
# Headings in groups. A later group counts only in a table that has none of an earlier one.
FILE_HEADINGS = [
    ("path", "filepath", "imagepath", "relativepath"),
    ("file", "filename", "imagefile"),
    ("image", "picture", "photo", "imagename", "name"),
]
LABEL_HEADINGS = [("label", "answer", "relevant", "isrelevant", "relevance"), ("status",)]
LABELS: dict[str, Judgment | None] = {
    **dict.fromkeys(["yes", "y", "true", "1", "relevant", "confirmed"], "relevant"),
    **dict.fromkeys(["no", "n", "false", "0", "irrelevant", "not relevant", "rejected"], "irrelevant"),
    **dict.fromkeys(["skip", "skipped"], "skip"),
    **dict.fromkeys(["", "predicted"], None),  # An export's guesses are nobody's labels.
}
_DELIMITERS = ",;\t|"
_ROWS_ABOVE_HEADER = 30
_NOT_UTF8 = " It is not UTF-8 text. In a spreadsheet, save it as “CSV UTF-8”."
_SWALLOWED_ROW = rf"(?i)[\r\n][^\r\n]*({'|'.join(map(re.escape, PICTURE_SUFFIXES))}) *([{_DELIMITERS}\r\n]|$)"


class LabelRow(NamedTuple):
    """One line of the table."""

    line: int
    file: str
    answer: Judgment | None


def read_labels(table: Path) -> tuple[list[LabelRow], list[tuple[int, str]]]:
    """The rows, and what is wrong with which line."""
    rows, problems = [], []
    records, width, file_column, label_column = _body(_text(table), table)
    for line, cells in records:
        file, label = ([*cells, *[""] * width][column] for column in (file_column, label_column))
        # If no file has such a name, the row is refused later.
        has_long_name = re.search("[\r\n]", file) and label.strip()
        if any(cell.strip() for cell in cells[width:]):
            problems.append((line, "it has more cells than there are columns. Is a name missing its quotes?"))
        elif not has_long_name and any(re.search(_SWALLOWED_ROW, cell) for cell in cells):
            problems.append((line, "one of its cells takes in the next rows. Is a quote left open?"))
        elif _label_key(label) not in LABELS:
            problems.append((line, f"the label {label!r:.60} is none of yes, no and skip."))
        elif file.strip():
            rows.append(LabelRow(line, file, LABELS[_label_key(label)]))
        elif label.strip():
            problems.append((line, "it has a label, but names no file."))
    return rows, problems


def likely_cause(text: str) -> str:
    """A sentence on why a cell or a table makes no sense, if its characters give one away."""
    if re.search("[\udc80-\udcff]", text):
        return _NOT_UTF8
    return " Is a quote left open?" if re.search(_SWALLOWED_ROW, text) else ""


def _text(table: Path) -> str:
    with table.expanduser().open("rb") as file:
        content = file.read(LARGEST + 1)
    if len(content) > LARGEST:
        raise ReproError(f"{table} is larger than the {LARGEST // 10**6} MB that a table of labels may have.")
    if b"\0" in content:
        raise ReproError(f"{table} cannot be read.{_NOT_UTF8}")
    return content.decode("utf-8-sig", "surrogateescape")  # A file's name may be any bytes.


def _records(text: str, delimiter: str, table: Path) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold anything, each with the number of its first line."""
    reader, line = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True), 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise ReproError(f"Line {line} of {table} cannot be read: {error}. Is a quote left open?") from None


def _body(text: str, table: Path) -> tuple[list[tuple[int, list[str]]], int, int, int]:
    """The rows below the header, the number of columns, and which of them hold the file and the label."""
    for delimiter in _DELIMITERS:
        records = _records(text, delimiter, table)
        for _, header in islice(records, _ROWS_ABOVE_HEADER):
            files, labels = _columns(header, FILE_HEADINGS), _columns(header, LABEL_HEADINGS)
            if files and labels:
                if len(both := max(files, labels, key=len)) > 1:
                    first, second = (header[column] for column in both[:2])
                    raise ReproError(f"{table} has both a {first!r} and a {second!r} column. Rename one.")
                body = [(line, cells) for line, cells in records if cells != header]
                return body, len(header), files[0], labels[0]
    for delimiter in _DELIMITERS:  # With no header, a file and then its label.
        for _, cells in islice(_records(text, delimiter, table), 1):
            if len(cells) > 1 and Path(cells[0].strip()).suffix.lower() in PICTURE_SUFFIXES:
                return list(_records(text, delimiter, table)), 2, 0, 1
    start = text.strip()[:80].splitlines()
    found = (
        (likely_cause(start[0]) or f" It starts with: {printable(start[0])}") if start else " It is empty."
    )
    raise ReproError(f"{table} needs a column named “path” and one named “label”.{found}")


def _columns(header: list[str], groups: list[tuple[str, ...]]) -> list[int]:
    plain = [re.sub(r"[\W_]", "", cell.casefold()) for cell in header]
    matches = ([column for column, cell in enumerate(plain) if cell in group] for group in groups)
    return next((columns for columns in matches if columns), [])


def _label_key(cell: str) -> str:
    # A column of numbers with gaps is often written as 1.0 and 0.0.
    return re.sub(r"^([01])[.,]0+$", r"\1", " ".join(cell.casefold().replace("_", " ").split()))
