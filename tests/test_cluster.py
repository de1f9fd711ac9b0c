"""A real Dask scheduler and two workers, on loopback."""

import json
import socket
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

from repro import FBoost, ReproError, cross_validate, datasets, features, simulate
from repro.parallel import connect, workers

pytest.importorskip("distributed")


@pytest.fixture
def cluster(tmp_path):
    file = tmp_path / "scheduler.json"
    common = [
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        file,
    ]
    roles = [["scheduler", "--port", "0"], *[["worker", "--nthreads", "1", "--no-nanny"]] * 2]
    processes = [
        subprocess.Popen([sys.executable, "-m", "dask", *role, *common], cwd=tmp_path) for role in roles
    ]
    try:
        for _ in range(600):
            if file.is_file() and file.read_text().endswith("}"):
                break
            time.sleep(0.1)
        address = json.loads(file.read_text())["address"]
        from distributed import Client

        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
            yield address, client, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_numbers_equal_the_local_run_even_when_a_worker_dies(cluster, tmp_path, monkeypatch):
    address, client, processes = cluster
    photos = datasets.load("crops")

    # The workers cannot import this file, so its functions must travel to them.
    def mean_colour(image):
        return image.mean(axis=(0, 1))

    def first_free(state, count):
        return np.flatnonzero(state.available)[:count]

    def experiment(name, meanwhile=lambda: None):
        monkeypatch.setenv("REPRO_CACHE", str(tmp_path / name))
        X = features.extract(photos, mean_colour)
        folds = cross_validate(X, photos.labels == 0, {"fboost": FBoost(5)}, replications=1)
        meanwhile()
        return folds, simulate(
            X, photos.labels, {"mine": first_free, "paper": "asymmetric"}, queries_per_class=25
        )

    def kill_a_busy_worker():
        for _ in range(3000):
            if all(client.processing().values()):
                return processes[0].kill()
            time.sleep(0.01)

    killer = threading.Thread(target=kill_a_busy_worker)
    with workers(scheduler=address):
        remote = experiment("remote", killer.start)
    killer.join()
    assert processes[0].poll() is not None
    assert all(found.equals(local) for found, local in zip(remote, experiment("local"), strict=True))


def test_an_unreachable_scheduler_is_a_clear_error():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(ReproError, match="No Dask scheduler answers at"):
            connect(f"tcp://127.0.0.1:{unused.getsockname()[1]}")
