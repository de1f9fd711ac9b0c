"""A table in the cache that several processes may fill at once, and that forgets whatever is damaged."""

import sqlite3
import zlib
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


@dataclass(frozen=True)
class Table:
    """Text keys to bytes, in one SQLite file."""

    file: Path

    def keys(self) -> set[str]:
        """Every key. Its value may yet turn out to be damaged."""
        return self._run(lambda db: {key for (key,) in db.execute("SELECT key FROM entries")})

    def holds(self, keys: Iterable[str]) -> set[str]:
        """Those of `keys` that are among the table's."""
        wanted, query = list(keys), "SELECT 1 FROM entries WHERE key = ?"
        return self._run(lambda db: {key for key in wanted if db.execute(query, (key,)).fetchone()})

    def get(self, keys: Iterable[str] | None = None) -> dict[str, bytes]:
        """The sound values of `keys`, or of all. Damaged ones are dropped from the table."""
        wanted, query = None if keys is None else list(keys), "SELECT key, value, checksum FROM entries"

        def read(db: sqlite3.Connection) -> dict[str, bytes]:
            if wanted is None:
                rows = db.execute(query).fetchall()
            else:
                rows = [row for key in wanted for row in db.execute(f"{query} WHERE key = ?", (key,))]
            sound = {key: value for key, value, checksum in rows if _checksum(key, value) == checksum}
            db.executemany(
                "DELETE FROM entries WHERE key = ?", [row[:1] for row in rows if row[0] not in sound]
            )
            return sound

        return self._run(read)

    def add(self, entries: Iterable[tuple[str, bytes]]) -> None:
        """Store pairs of key and value, all or none."""
        if rows := [(key, value, _checksum(key, value)) for key, value in entries]:
            self._run(lambda db: db.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", rows))

    def _run[T](self, work: Callable[[sqlite3.Connection], T], healed: bool = False) -> T:
        self.file.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(self.file, timeout=600)) as db, db:
                db.execute("PRAGMA synchronous = NORMAL")
                db.execute(
                    "CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, value BLOB, checksum INT)"
                )
                return work(db)
        except sqlite3.DatabaseError as error:
            if healed or getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF not in _DAMAGE:
                advice = "Is its disk full or read-only? REPRO_CACHE moves the cache."
                raise OSError(f"Cannot use the cache file {self.file}: {error}. {advice}") from error
        self.file.unlink(missing_ok=True)
        return self._run(work, healed=True)


def _checksum(key: object, value: object) -> int:
    return zlib.crc32(value, zlib.crc32(str(key).encode())) if isinstance(value, bytes) else -1
