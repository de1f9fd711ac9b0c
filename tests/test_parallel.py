import os
import time

import pytest
from threadpoolctl import threadpool_limits

from repro import ReproError
from repro.parallel import map_ahead, parallel_map, thread_count, workers


def test_workers_wait_for_a_slow_reader_and_keep_the_order(tmp_path):
    def work(number):
        (tmp_path / str(number)).touch()
        return number

    found = []
    with workers(2):
        for group in map_ahead(work, [{"number": number} for number in range(40)], most=4):
            time.sleep(0.02)
            found += group
            assert 1 <= len(group) <= 4 and len(list(tmp_path.iterdir())) <= len(found) + 4 + 2 * 2
    assert found == list(range(40))


def test_a_killed_worker_is_one_clear_error_and_leaves_no_files(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with pytest.raises(ReproError, match="worker was killed"):
        list(map_ahead(lambda number: number < 3 or os._exit(1), [{"number": n} for n in range(9)], most=4))
    assert not list(tmp_path.glob("repro-*"))


@pytest.mark.parametrize(("jobs", "threads"), [(1, False), (2, False), (2, True)])
def test_every_task_computes_on_one_thread(jobs, threads):
    with threadpool_limits(2), workers(jobs):
        assert list(parallel_map(thread_count, [{}] * 3, threads=threads)) == [1, 1, 1]
        assert thread_count() == 2
