"""Downloads, against a server on loopback."""

import hashlib
import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from repro import ReproError
from repro.datasets import download
from repro.datasets.manifests import Manifest

FILES = {"pictures/1.jpg": b"one", "pictures/2.jpg": b"two"}
BAD = ["missing", "page", "cut", "changed"]


def archive(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as packed:
        for name, content in files.items():
            packed.writestr(f"root/{name}", content)
    return buffer.getvalue()


GOOD = archive(FILES | {"README.md": b"unrelated"})
BODIES = {
    "good": GOOD,
    "cut": GOOD,
    "page": b"<html>Sign in",
    "changed": archive(FILES | {"pictures/2.jpg": b""}),
}


@pytest.fixture
def server(empty_cache, monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            kind = self.path.split("/")[1]
            served.asked.append(kind)
            if kind not in BODIES:
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Length", str(len(BODIES[kind])))
            self.end_headers()
            self.wfile.write(BODIES[kind][: 50 if kind == "cut" else None])

    monkeypatch.delenv("REPRO_MIRROR", raising=False)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as served:
        served.asked, served.url = [], f"http://127.0.0.1:{served.server_port}"
        threading.Thread(target=served.serve_forever, args=[0.01], daemon=True).start()
        yield served
        served.shutdown()


def manifest(server, kinds, zipped=True):
    listing = "".join(f"{hashlib.sha256(content).hexdigest()}  {name}\n" for name, content in FILES.items())
    return Manifest(
        name="toy",
        file="toy.zip",
        sources=[f"{server.url}/{kind}/toy.zip" for kind in kinds],
        members=r"pictures/\d+\.jpg" if zipped else None,
        digest=hashlib.sha256(listing.encode() if zipped else GOOD).hexdigest(),
        files=2 if zipped else 1,
        pictures=2,
        **dict.fromkeys(["title", "sources_note", "terms", "credit", "differences"], ""),
    )


@pytest.mark.parametrize("zipped", [True, False])
def test_each_bad_source_gives_way_to_the_next(server, zipped):
    toy = manifest(server, [*BAD, "good"], zipped)
    for _ in range(2):
        assert [file.read_bytes() for file in download.fetch(toy)] == ([b"one", b"two"] if zipped else [GOOD])
    assert server.asked == [*BAD, "good"]


def test_when_all_fail_nothing_is_cached_and_the_advice_works(server, empty_cache):
    toy, by_hand = manifest(server, BAD), empty_cache / "downloads" / "toy.zip"
    with pytest.raises(ReproError) as failure:
        download.fetch(toy)
    assert all(text in str(failure.value) for text in [*toy.sources, str(by_hand), "404", "wrong digest"])
    assert [file for file in empty_cache.rglob("*") if file.is_file() and file.suffix != ".lock"] == []
    by_hand.parent.mkdir()
    by_hand.write_bytes(GOOD)
    assert len(download.fetch(toy)) == 2


def test_a_mirror_replaces_the_sources(server, monkeypatch, tmp_path):
    toy = manifest(server, ["changed"])
    monkeypatch.setenv("REPRO_MIRROR", str(tmp_path))
    with pytest.raises(ReproError, match="No such file"):
        download.fetch(toy)
    monkeypatch.setenv("REPRO_MIRROR", f"{server.url}/good/")
    assert len(download.fetch(toy)) == 2
    assert server.asked == ["good"]


def test_verify_finds_damage(server):
    toy = manifest(server, ["good"])
    with pytest.raises(ReproError, match="not fetched"):
        download.verify(toy)
    first, _ = download.fetch(toy)
    download.verify(toy)
    first.write_bytes(b"eno")
    with pytest.raises(ReproError, match="damaged"):
        download.verify(toy)
