import shutil
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from repro import ReproError
from repro.library.names import searches_dir
from repro.library.saved import SavedSearch, saved_searches

A, B = "a" * 64, "b" * 64


def add(saved, answers):
    return saved.add_step(answers, {}, None, [])


def test_the_documented_format_is_read():
    (searches_dir() / "old").mkdir(parents=True)
    (searches_dir() / "old/log.jsonl").write_text(
        '\ufeff{"format": "cbir-repro search", "version": 1}\r\n'
        '{"type": "settings", "settings": {"cutoff": 0.7}}\r\n\r\n'
        f'{{"type": "step", "id": "1", "answers": [{{"picture": "{A}", "answer": "relevant"}}],'
        f' "grid": ["{B}"]}}\r\n'
        f'{{"type": "step", "id": "2", "answers": [{{"picture": "{A}", "answer": "skip"}}]}}\r\n'
        '{"type": "step", "id": "3", "answers": [], "words": "a cat"}\r\n'
        '{"type": "undo", "step": "2"}',
        "utf-8",
    )
    saved = SavedSearch("old").read()
    assert (saved.answers(), saved.words(), saved.settings) == ({A: "relevant"}, "a cat", {"cutoff": 0.7})
    assert saved.steps["3"].grid == [B]
    add(saved, {B: "irrelevant"})
    assert SavedSearch("old").read().answers() == {A: "relevant", B: "irrelevant"}


def test_a_crash_at_any_byte_loses_only_the_line_being_written():
    saved = SavedSearch("s")
    add(saved, {A: "relevant"})
    whole = len(saved.log.read_bytes())
    add(saved, {A: "skip"})
    content = saved.log.read_bytes()
    for cut in [*range(0, 40, 13), *range(whole - 1, len(content) - 1, 7)]:
        saved.log.write_bytes(content[:cut])
        add(SavedSearch("s").read(), {B: "irrelevant"})
        assert SavedSearch("s").read().answers() == {B: "irrelevant"} | ({A: "relevant"} if cut > 40 else {})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "version 2"),
        ("cbir-repro search", "other", "not a saved search"),
        ('"relevant"', "relevant", "Line 2 "),
        ("\n", "\r", "Line 1 "),
        (A, "../../elsewhere", "Line 2 "),
    ],
)
def test_a_log_that_cannot_be_read_is_named_and_left_alone(old, new, message):
    saved = SavedSearch("s")
    add(saved, {A: "relevant"})
    saved.log.write_bytes(content := saved.log.read_text().replace(old, new).encode())
    with pytest.raises(ReproError, match=message):
        add(SavedSearch("s"), {B: "skip"})
    assert saved.log.read_bytes() == content


def test_two_processes_lose_no_answer():
    code = (
        "import sys; from repro.library.saved import SavedSearch\n"
        "saved = SavedSearch('s'); print(flush=True); input()\n"
        "for n in range(100): saved.add_step({f'{sys.argv[1]}{n:063}': 'relevant'}, {}, None, [])"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    processes = [subprocess.Popen([sys.executable, "-c", code, letter], **pipes) for letter in "ab"]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.write(b"\n")
        process.stdin.flush()
    for process in processes:
        process.communicate()
    assert len(SavedSearch("s").read().answers()) == 200


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text("./\\%41 :é\n*", min_size=1, max_size=12).filter(str.strip))
def test_any_name_is_one_folder_and_comes_back(name):
    saved = SavedSearch(name)
    add(saved, {A: "skip"})
    assert saved.folder.resolve().parent == searches_dir().resolve()
    assert saved.name.strip() == name.strip() and saved.name in [other.name for other in saved_searches()]


@pytest.mark.parametrize("name", ["", "  ", "x" * 300])
def test_impossible_names(name):
    with pytest.raises(ReproError, match="name"):
        SavedSearch(name)


@pytest.mark.parametrize("name", ["con", "AUX", "nul.txt", "com1"])
def test_names_of_windows_devices_are_escaped(name):
    saved = SavedSearch(name)
    assert saved.folder.name.startswith("%") and saved.name == name


def test_names_that_differ_only_in_case_or_coding_are_one_search():
    add(SavedSearch("Café"), {A: "relevant"})
    assert SavedSearch("cafe\u0301").read().answers() == {A: "relevant"}


def test_a_deleted_search_is_not_continued_in_its_copy_or_its_successor():
    add(saved := SavedSearch("s"), {A: "relevant"})
    shutil.copytree(saved.folder, saved.folder.with_name("backup"))
    shutil.rmtree(saved.folder)
    with pytest.raises(ReproError, match="deleted"):
        add(saved, {B: "skip"})
    add(SavedSearch("s"), {A: "skip"})
    with pytest.raises(ReproError, match="replaced"):
        add(saved, {B: "skip"})
    assert {saved.name: saved.read().answers() for saved in saved_searches()} == {
        "s": {A: "skip"},
        "backup": {A: "relevant"},
    }


@pytest.mark.parametrize("kept_lines", [0, 2])
def test_a_log_that_the_first_release_padded_with_zeros_opens(kept_lines):
    add(saved := SavedSearch("s"), {A: "relevant"})
    add(saved, {B: "skip"})
    lines = saved.log.read_bytes().splitlines(keepends=True)
    saved.log.write_bytes(b"".join([*lines[:kept_lines], bytes(900), b"\n", lines[2]]))
    assert SavedSearch("s").read().answers() == {B: "skip"} | ({A: "relevant"} if kept_lines else {})


def test_more_labels_than_the_model_takes_are_not_saved():
    with pytest.raises(ReproError, match="at most 20,000"):
        add(SavedSearch("s"), {f"{number:064}": "relevant" for number in range(20_001)})
    assert saved_searches() == []
