"""Where searches are saved, and which folder there goes with which name."""

import os
import re
import unicodedata
from pathlib import Path
from urllib.parse import unquote

import platformdirs

from repro.errors import ReproError

LOG = "log.jsonl"
# What some file system refuses: a character, a dot or space at an end, or the name of a Windows device.
_REFUSED = re.compile(
    r'[\x00-\x1f%/\\:*?"<>|]|^\.|[. ]\Z|^(?=(con|prn|aux|nul|com\d|lpt\d) *(\.|\Z)).', re.IGNORECASE
)


def searches_dir() -> Path:
    """Where searches are saved: with the user's data, not in the cache. `REPRO_SEARCHES` moves it."""
    folder = os.environ.get("REPRO_SEARCHES") or platformdirs.user_data_path("cbir-repro") / "searches"
    return Path(folder).expanduser().absolute()


def search_folders() -> list[Path]:
    """The folder of every saved search, with the last one changed first."""
    changed = {}
    for folder in searches_dir().glob("[!.]*"):
        try:
            changed[folder] = (folder / LOG).stat().st_mtime_ns
        except OSError:  # Not a search, or renamed just now.
            continue
    return sorted(changed, key=lambda folder: (-changed[folder], folder))


def name_of(folder: Path) -> str:
    """The name of the search in this folder."""
    return unquote(folder.name, errors="surrogateescape")


def new_folder(name: str) -> Path:
    """Escaped like a URL, so that any name is one harmless folder name on any system."""
    safe = _REFUSED.sub(lambda found: f"%{ord(found[0]):02X}", name)
    if not name.strip() or len(safe.encode(errors="replace")) > 200:
        raise ReproError("The name of a search must not be blank or longer than 200 bytes.")
    return searches_dir() / safe


def existing_folder(name: str) -> Path | None:
    """The folder of the search of this name, even if the user renamed it without escaping anything."""
    # Some file systems ignore case, so names must do so everywhere. An exact match goes first.
    found = [folder for folder in search_folders() if folded(name_of(folder)) == folded(name)]
    return min(found, key=lambda folder: (name_of(folder) != name, folder), default=None)


def folded(text: str) -> str:
    """The text without what people do not tell apart: case, the coding of accents, and outer spaces."""
    return unicodedata.normalize("NFC", text.strip().casefold())
