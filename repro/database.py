"""A table in the cache that several processes may fill at once."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path


@contextmanager
def database(file: Path, table: str) -> Iterator[sqlite3.Connection]:
    """Open `file`, creating `table` (its name and columns) if need be. The block is one transaction."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(file, timeout=600)) as db, db:
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute(f"CREATE TABLE IF NOT EXISTS {table}")
        yield db
