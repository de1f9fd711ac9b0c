import json
import threading
import time

import pytest

from repro.reporting.lanes import in_lanes
from repro.reporting.site import write_site


def test_two_run_at_once_and_the_report_waits_for_all():
    both, ended, kernels = threading.Barrier(2, timeout=30), [], {}

    def run(name, kernel):
        kernels[name] = kernel
        if name in ("slow", "quick"):
            both.wait()
        time.sleep(0.3 * (name == "slow"))
        ended.append(name)

    in_lanes(run, ["slow", "quick", "own", "report"], 2, ["slow", "quick", "report"], waiting=["report"])
    assert sorted(ended[:3]) == ["own", "quick", "slow"] and ended[3] == "report"
    assert len({id(kernels[name]) for name in ("slow", "quick", "own")}) == 3
    assert kernels["report"] in (kernels["slow"], kernels["quick"])


def test_a_failure_interrupts_the_other_lane_and_starts_nothing_more():
    is_asleep, started = threading.Event(), []

    def run(name, kernel):
        started.append(name)
        if name == "failing":
            assert is_asleep.wait(60)
            raise LookupError("the cause")
        kernel.begin({})
        (client := kernel.blocking_client()).start_channels()
        is_asleep.set()
        reply = client.execute("import time; time.sleep(60)", reply=True)
        client.stop_channels()
        started.append(reply["content"]["ename"])

    with pytest.raises(LookupError, match="the cause"):
        in_lanes(run, ["sleeping", "failing", "later"], 2, sharing=(), waiting=())
    assert sorted(started) == ["KeyboardInterrupt", "failing", "sleeping"]


@pytest.mark.parametrize(("error", "verdict"), [("KeyboardInterrupt", "was stopped"), ("KeyError", "failed")])
def test_the_site_tells_a_stopped_notebook_from_a_failed_one(error, verdict, tmp_path):
    output = {"output_type": "error", "ename": error, "traceback": ["the traceback"]}
    cell = {"cell_type": "code", "metadata": {}, "source": "", "outputs": [output]}
    (tmp_path / "notebooks").mkdir()
    (tmp_path / "notebooks/mine.ipynb").write_text(json.dumps({"cells": [cell]}))
    assert f"This run of it {verdict}." in write_site(tmp_path).read_text("utf-8")
    assert ("the traceback" in (tmp_path / "notebooks/mine.html").read_text("utf-8")) == (verdict == "failed")
