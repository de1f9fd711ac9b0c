import os
import shutil

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


def pytest_configure(config):
    config.addinivalue_line("markers", "real_data: needs USPS and Corel through REPRO_MIRROR")
    config.addinivalue_line("markers", "browser: drives headless Chromium")


def pytest_runtest_setup(item):
    if item.get_closest_marker("real_data") and not os.environ.get("REPRO_MIRROR"):
        pytest.skip("REPRO_MIRROR is not set")
    if item.get_closest_marker("browser") and not shutil.which("chromium"):
        pytest.skip("chromium is not on the path")


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    """No test reads or changes the cache and saved searches of the person who runs it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REPRO_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("REPRO_SEARCHES", str(tmp_path_factory.mktemp("searches")))
        yield


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("REPRO_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"
