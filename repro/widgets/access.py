"""Who may use the server of `repro find`."""

import hmac
import os
import secrets
from urllib.parse import urlsplit

from filelock import FileLock

from repro.library.names import searches_dir


def token_for(place: str, port: int) -> str:
    """The same at each start, so that an open page can go on, but of no use for another folder or port."""
    file = searches_dir() / f".secret-{os.getuid() if hasattr(os, 'getuid') else 'key'}"
    with FileLock(f"{file}.lock"), open(file, "a+", opener=_private) as text:
        if not text.tell():
            text.write(secrets.token_hex(32))
        text.seek(0)
        return signed(text.read(), f"{port} {place!a}")[:48]


def signed(key: str, text: str) -> str:
    """Proof of knowing the key, which does not give it away."""
    return hmac.new(key.encode(), text.encode(), "sha256").hexdigest()


def matches(given: str, expected: str | None) -> bool:
    """Compare secrets in a time that tells nothing about them."""
    return expected is not None and hmac.compare_digest(given.encode(), expected.encode())


def is_local(host: str, origin: str | None) -> bool:
    """Whether a request is addressed to this machine, and was not made by another site's page.

    Any port will do, since an SSH tunnel may change it.
    """
    try:
        name = urlsplit(f"//{host}").hostname
    except ValueError:
        return False
    return name in ("127.0.0.1", "localhost", "::1") and origin in (None, f"http://{host}")


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
