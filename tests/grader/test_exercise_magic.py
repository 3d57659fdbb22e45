"""`%%exercise`, `check` and progress, in a real IPython shell."""

import json
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from gpulab_grader import NotPassed, check, magics, notebook, show_exercise, show_progress
from gpulab_grader.exercise import catalog
from gpulab_grader.report import progress
from gpulab_grader.teaching import copies
from grader_answers import INDEX, judged, vector_add
from IPython.core.interactiveshell import InteractiveShell

GOOD = vector_add(f"{INDEX} if (i < n) out[i] = a[i] + b[i];")
BAD = vector_add(f"{INDEX} out[i] = a[i] + b[i];")


@pytest.fixture
def shell(tmp_path, monkeypatch):
    (tmp_path / ".gpulab").mkdir()
    (tmp_path / "week 1").mkdir()
    monkeypatch.chdir(tmp_path / "week 1")
    monkeypatch.setattr(notebook, "_cells", {})
    shell = InteractiveShell.instance()
    magics.load(shell)
    yield shell
    InteractiveShell.clear_instance()


def cell(shell, line, source):
    result = shell.run_cell(f"%%exercise {line}\n{source}")
    result.raise_error()
    return result.result


def test_an_exercise_goes_from_not_started_to_failed_to_passed(shell, tmp_path):
    sources = [catalog.find("vector-add").starter("cuda"), "nonsense\n", BAD, GOOD]
    for source, headline in zip(sources, ["Not started", "Does not compile", "Unsafe", "Passed"], strict=True):
        assert "0 of" in show_progress().text
        assert headline in cell(shell, "vector-add", source).html
    assert [attempt.source for attempt in progress.attempts("vector-add", "cuda")] == sources[1:]
    assert (tmp_path / ".gpulab" / "progress").is_dir() and show_progress().text.startswith("1 of")


def test_hints_open_one_at_a_time_and_only_in_the_learners_own_card(shell):
    html = cell(shell, "vector-add cuda", BAD).html
    first, second = html.index("Hint 1 of 2"), html.index("Hint 2 of 2")
    assert "</details>" not in html[first:second] and "<details><summary>Show the solution" in html
    assert "Hint" not in judged(";").html() and "a[i] + b[i]" not in judged(";").html()


def test_one_percent_sign_fetches_the_starter(shell, monkeypatch):
    cells = []
    monkeypatch.setattr(shell, "set_next_input", lambda text, replace: cells.append(text))
    shell.run_cell("%exercise block-sum opencl").raise_error()
    assert cells[0].startswith("%%exercise block-sum opencl\nkernel void block_sum(")
    assert "kernel void block_sum(" in show_exercise("block-sum", "opencl").html


@pytest.mark.parametrize(
    "text, replaced",
    [
        ("%exercise vector-add numba", True),
        ("\n%exercise  vector-add numba \n\n", True),
        ("%exercise vector-add numba\ndef vector_add(a, b, out, n):\n    out[0] = 1", False),
        ("# my notes\n%exercise vector-add numba", False),
        ("get_ipython().run_line_magic('exercise', 'vector-add numba')", False),
    ],
)
def test_the_starter_takes_the_place_of_nothing_but_its_own_line(shell, monkeypatch, text, replaced):
    calls = []
    monkeypatch.setattr(shell, "set_next_input", lambda text, replace: calls.append(replace))
    shell.run_cell(text).raise_error()
    assert calls == [replaced]


def test_a_folder_of_exercises_in_the_course_is_found(shell, tmp_path):
    copies.create(tmp_path / "exercises" / "square")
    assert "Passed" in cell(shell, "square", (tmp_path / "exercises" / "square" / "solution.cu").read_text()).text


def test_check_raises_until_the_last_cell_passes(shell):
    with pytest.raises(NotPassed, match="cell has been run"):
        check("vector-add")
    cell(shell, "vector-add", GOOD)
    assert check("vector-add").score == 1
    cell(shell, "vector-add", BAD)
    with pytest.raises(AssertionError, match="out of bounds"):
        check("vector-add")
    with pytest.raises(NotPassed, match="numba"):
        check("vector-add", dialect="numba")


def test_progress_survives_many_writers_and_a_crash(shell, tmp_path):
    report = judged(";")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: progress.record(report, str(number)), range(20)))
    folder = tmp_path / ".gpulab" / "progress" / "vector-add" / "cuda"
    for name, text in {"a.partial": "{", "b.json": '{"version": 1, "sou', "c.json": "[]", "d.json": ""}.items():
        (folder / name).write_text(text)
    (folder / "e.json").write_text(json.dumps(json.loads(min(folder.glob("2*")).read_text()) | {"time": None}))
    assert sorted(int(attempt.source) for attempt in progress.attempts("vector-add", "cuda")) == list(range(20))


def test_an_ungraded_attempt_is_not_shown_as_a_zero(shell):
    assert "Not graded" in cell(shell, "vector-add --device cpu", GOOD).text
    assert len(progress.attempts("vector-add", "cuda")) == 1 and "%" not in show_progress().text


def test_a_folder_that_cannot_be_written_costs_only_the_record(shell, tmp_path):
    (tmp_path / ".gpulab" / "progress").write_text("in the way")
    text = cell(shell, "vector-add", GOOD).text
    assert "Passed" in text and "could not be saved" in text


def test_a_launch_line_that_lacks_its_first_word_is_told_so(shell):
    starter = catalog.find("cover-the-array").starter("cuda")
    assert "no launch line yet" not in cell(shell, "cover-the-array", starter).text
    attempt = starter.replace("your launch line here", "grid=4, block=256")
    assert "no launch line yet" in cell(shell, "cover-the-array", attempt).text


def test_progress_goes_on_from_the_latest_attempt(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".gpulab").mkdir()
    assert ", in lesson 1\n" in show_progress().text
    for name in ("24-irregular-work.ipynb", "24-irregular-work (new).ipynb"):
        (tmp_path / name).touch()
    for name in ("merge", "bfs-step"):
        progress.record(SimpleNamespace(exercise=name, dialect="numba", seed=1, verdict="passed", score=1), "")
    assert "Go on with radix-pass, in lesson 24\n" in show_progress().text
    assert 'href="24-irregular-work.ipynb"' in show_progress().html
