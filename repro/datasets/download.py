"""Bring a manifest's files into the cache. Only verified content gets there."""

import hashlib
import json
import os
import re
import shutil
import zipfile
import zlib
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlparse
from urllib.request import url2pathname

from filelock import FileLock
lazy import pooch

from repro.datasets.collection import content_id
from repro.datasets.manifests import Manifest
from repro.errors import ReproError
from repro.storage import cache_dir

LISTING = "digests.json"
TIMEOUT_SECONDS = 30


def location(manifest: Manifest) -> Path:
    """The folder that holds the verified files, once they are fetched."""
    return cache_dir() / "data" / f"{manifest.name}-{manifest.digest[:12]}"


def fetch(manifest: Manifest) -> dict[Path, str]:
    """The data set's files with their SHA-256, from the cache or the first source that has them right."""
    folder = location(manifest)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not _seems_whole(manifest, folder):
            _try_sources(manifest, folder)
    return {folder / name: digest for name, digest in json.loads((folder / LISTING).read_bytes()).items()}


def verify(manifest: Manifest) -> None:
    """Read the cached files again and compare them with the manifest."""
    folder = location(manifest)
    if not folder.is_dir():
        raise ReproError(f"{manifest.name} is not fetched. Run: repro data fetch {manifest.name}")
    if content_digest(manifest, _file_digests(manifest, folder)) != manifest.digest:
        raise ReproError(f"{manifest.name} is damaged. Delete {folder} and fetch it again.")


def content_digest(manifest: Manifest, digests: dict[str, str]) -> str:
    """A plain file's SHA-256; for a zip, that of its `sha256sum` listing, since GitHub repacks archives."""
    if manifest.members is None:
        return digests.get(manifest.file, "")
    listing = "".join(f"{digests[name]}  {name}\n" for name in sorted(digests))
    return hashlib.sha256(listing.encode()).hexdigest()


def _seems_whole(manifest: Manifest, folder: Path) -> bool:
    """Whether the listing is the manifest's, and every file that was touched after it is still right."""
    try:
        digests, listed = json.loads((folder / LISTING).read_bytes()), (folder / LISTING).stat().st_mtime_ns
        touched = (name for name in digests if (folder / name).stat().st_mtime_ns > listed)
        return content_digest(manifest, digests) == manifest.digest and all(
            content_id(folder / name) == digests[name] for name in touched
        )
    except OSError, ValueError:
        return False


def _try_sources(manifest: Manifest, folder: Path) -> None:
    by_hand = cache_dir() / "downloads" / manifest.file
    mirror = os.environ.get("REPRO_MIRROR")
    sources = [f"{mirror.rstrip('/')}/{manifest.file}"] if mirror else manifest.sources
    failures = []
    for source in [str(by_hand), *sources] if by_hand.is_file() else sources:
        with TemporaryDirectory(dir=folder.parent, prefix=".partial-") as scratch:
            try:
                unpacked = _unpack(manifest, _obtain(source, Path(scratch)), Path(scratch) / "files")
            except (OSError, EOFError, ReproError, zipfile.BadZipFile, zlib.error) as error:
                failures.append(f"  {source}: {error}")
                continue
            shutil.rmtree(folder, ignore_errors=True)
            unpacked.rename(folder)
            return
    raise ReproError(
        "\n".join([f"Could not get {manifest.file}.", *failures])
        + f"\nDownload it from {manifest.sources[0]} and save it as {by_hand},"
        " or set REPRO_MIRROR to a folder or URL that holds it."
    )


def _obtain(source: str, scratch: Path) -> Path:
    if not source.startswith(("http://", "https://")):
        return Path(
            url2pathname(urlparse(source).path) if source.startswith("file:") else source
        ).expanduser()
    target = scratch / "download"
    pooch.HTTPDownloader(progressbar=True, timeout=TIMEOUT_SECONDS)(source, str(target), None)
    return target


def _unpack(manifest: Manifest, file: Path, target: Path) -> Path:
    target.mkdir()
    if manifest.members is None:
        shutil.copyfile(file, target / manifest.file)
    else:
        with zipfile.ZipFile(file) as archive:
            for member in archive.namelist():
                name = member.partition("/")[2]
                if re.fullmatch(manifest.members, name):
                    (target / name).parent.mkdir(parents=True, exist_ok=True)
                    (target / name).write_bytes(archive.read(member))
    digests = _file_digests(manifest, target)
    if content_digest(manifest, digests) != manifest.digest:
        raise ReproError(
            f"wrong digest: not the content that the manifest describes ({len(digests):,} of"
            f" {manifest.files:,} files found)"
        )
    (target / LISTING).write_text(json.dumps(digests), "utf-8")
    return target


def _file_digests(manifest: Manifest, folder: Path) -> dict[str, str]:
    """Of the data set's own files, and not of what a file manager has left beside them."""
    names = (file.relative_to(folder).as_posix() for file in sorted(folder.rglob("*")))
    wanted = manifest.members or re.escape(manifest.file)
    return {name: content_id(folder / name) for name in names if re.fullmatch(wanted, name)}
