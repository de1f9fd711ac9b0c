"""What made a run: code, data, libraries, seed and hardware."""

import hashlib
import os
import platform
import re
import shutil
import subprocess
from importlib import metadata
from pathlib import Path

import pandas as pd

from repro.datasets.manifests import manifests
from repro.experiments.howe.concepts import concepts
from repro.experiments.run import Run
from repro.experiments.tables import Table
from repro.storage import PACKAGE

LIBRARIES = ("numpy", "scipy", "scikit-learn", "scikit-image", "numba", "pillow", "pywavelets")


def provenance(run: Run) -> Table:
    """Write and return the table."""
    facts = {"version": metadata.version("cbir-repro"), "commit": _commit()}
    facts |= {"profile": run.settings.profile, "seed": str(run.settings.seed)}
    published = manifests()
    for name in dict.fromkeys([run.settings.digits, *(concept.dataset for concept in concepts(run))]):
        collection = run.collection(name)
        ids = "".join(collection.ids).encode()
        digest = published[name].digest if name in published else hashlib.sha256(ids).hexdigest()
        facts[f"data: {collection.name}"] = f"{len(collection):,} pictures, digest {digest}"
    facts["Python"] = platform.python_version()
    facts["libraries"] = ", ".join(f"{name} {metadata.version(name)}" for name in LIBRARIES)
    facts["hardware"] = f"{_processor()}, {os.cpu_count()} cores, {platform.system()}"
    cells = pd.DataFrame(facts.items(), columns=["fact", "value"])
    return run.save_table("report_provenance", cells, Table(cells.set_index("fact")))


def _commit() -> str:
    if not ((PACKAGE.parent / ".git").exists() and shutil.which("git")):
        return "unknown: not run from a git checkout"

    def git(*words: str) -> str:
        return subprocess.run(
            ["git", *words], cwd=PACKAGE.parent, capture_output=True, text=True
        ).stdout.strip()

    changed = git("status", "--porcelain", "repro", "notebooks", "data_manifests")
    return git("rev-parse", "HEAD") + (" with uncommitted changes" if changed else "")


def _processor() -> str:
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", info.read_text()) if info.is_file() else None
    return named[1] if named else platform.machine()
