"""The commands, as a teacher types them."""

import json
import re
import subprocess
import sys

import pytest
from gpulab_grader.exercise import catalog, languages
from gpulab_grader.judge import costs
from grader_answers import INDEX, vector_add
from typer.testing import CliRunner

from gpulab import cli

GOOD = vector_add(f"    {INDEX}\n    if (i < n) out[i] = a[i] + b[i];")


def gpulab(*words):
    return CliRunner().invoke(cli._application(words[0]), [str(word) for word in words], catch_exceptions=False)


def graded(path, data, *options, exercise="vector-add"):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    result = gpulab("grade", exercise, path, "--json", "--seed", 1, "--device", "sim", "--sandbox", "none", *options)
    return result.exit_code, json.loads(result.stdout)


def test_grade_from_a_shell(tmp_path):
    (tmp_path / "a.cu").write_text(GOOD.replace("if (i < n) ", ""))
    command = [sys.executable, "-m", "gpulab", "grade", "vector-add", "a.cu", "--json", "--seed", "7"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    report = json.loads(result.stdout)
    assert list(report) == "version exercise dialect device seed verdict score findings feedback".split()  # noqa: SIM905
    assert (result.returncode, report["verdict"], report["seed"]) == (1, "unsafe", 7)
    assert report["score"] == pytest.approx(1 / 3, abs=1e-4)
    assert {(finding["kind"], finding["line"]) for finding in report["findings"]} == {("out-of-bounds", 3)}


MAIN = '#include <stdio.h>\n{}int main() {{ vector_add<<<1, 1>>>(0, 0, 0, 0); printf("done"); }}\n'
SAME = {
    "byte-order mark": ("a.cu", GOOD.encode("utf-8-sig")),
    "CRLF": ("a.cu", GOOD.replace("\n", "\r\n")),
    "UTF-16": ("a.cu", GOOD.encode("utf-16")),
    "GBK": ("a.cu", f"// 向量相加的核函数\n{GOOD}".encode("gbk")),
    "Windows-1252": ("a.cu", f"// déjà vu\n{GOOD}".encode("cp1252")),
    "tabs": ("a.cu", GOOD.replace("    ", "\t")),
    "capitals": ("A.CU", GOOD),
    "a copy": ("name (1).cu", GOOD),
    "Notepad": ("name.cu.txt", GOOD),
    "only .txt": ("name.txt", GOOD),
    "Visual Studio's ending": ("name.cpp", GOOD),
    "spaces": ("my work/a b.cu", GOOD),
    "a main": ("a.cu", MAIN.format(GOOD)),
    "extern C": ("a.cu", f'extern "C" {GOOD}'),
    "a helper kernel": ("a.cu", f"__global__ void clear(float* x) {{ x[0] = 0; }}\n{GOOD}"),
    "renamed": ("a.cu", GOOD.replace("const ", "").replace("out", "c").replace("vector_add", "add")),
}


@pytest.mark.parametrize(
    "source, dialect",
    [("using namespace sycl;", "sycl"), ("@cu.jit\ndef k(): ...", "numba"), ("__global__ // as in sycl", "cuda")],
)
def test_the_text_of_a_file_with_no_ending_shows_its_dialect(source, dialect):
    assert languages.dialect_of("answer", source) == dialect


@pytest.mark.parametrize("name", SAME)
def test_files_as_people_hand_them_in(name, tmp_path):
    status, report = graded(tmp_path / SAME[name][0], SAME[name][1])
    report["feedback"], launches = re.subn(r"The launch of .* was not used: .*\n", "", report["feedback"])
    assert launches == (name == "a main")
    assert (status, report) == graded(tmp_path / "clean.cu", GOOD) and report["verdict"] == "passed"


@pytest.mark.parametrize(
    "name, data, words",
    [
        ("a.cu", GOOD.replace("int i", "int\u00a0i"), "line 2 has a no-break space"),
        ("a.cu", GOOD.replace("b[i];", "b[i]\uff1b"), "line 3 has a full-width semicolon"),
        ("a.cu", f"extern \u201cC\u201d {GOOD}", "curly quote"),
        ("a.pdf", b"%PDF-1.7", "PDF"),
        ("a.cu", b"PK\x03\x04 word/document.xml", "Word"),
        ("a.cu", b"", "empty"),
    ],
)
def test_files_that_are_not_code_are_named(name, data, words, tmp_path):
    status, report = graded(tmp_path / name, data)
    assert (status, report["verdict"], report["score"]) == (1, "compile-error", 0) and words in report["feedback"]


@pytest.mark.parametrize(
    "words, message",
    [
        (["vector_add", "a.cu"], "Did you mean vector-add?"),
        (["vector-add", "missing.cu"], "cannot be read"),
        (["vector-add", "a.rs"], "--dialect"),
        (["vector-add", "a.ipynb"], "is a notebook"),
        (["vector-add", "a.cu", "--dialect", "hip"], "It can in: cuda"),
        (["vector-add", "a.cu", "--device", "tpu"], "sim, cpu, gpu"),
        (["vector-add", "a.cu", "--seed", "-1"], "0 or more"),
        (["vector-add", "a.cu", "--sandbox", "off"], "none"),
        (["vector-add", "a.cu", "--exercises", "nowhere"], "no folder of exercises"),
    ],
)
def test_misuse(words, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a.cu", "a.rs", "a.ipynb"):
        (tmp_path / name).write_text(GOOD)
    result = gpulab("grade", *words)
    assert result.exit_code == 2 and message in result.stderr


def test_a_device_that_is_missing_is_never_a_zero(tmp_path):
    status, report = graded(tmp_path / "a.cu", GOOD, "--device", "cpu")
    assert (status, report["verdict"], report["score"]) == (3, "ungraded", None)


def test_a_new_exercise_works_wherever_the_built_in_ones_do(tmp_path, monkeypatch):
    assert gpulab("new-exercise", tmp_path / "mine" / "square").exit_code == 0
    assert gpulab("new-exercise", tmp_path / "mine" / "square").exit_code == 2
    assert gpulab("verify", tmp_path / "mine", "--mutants", 2).exit_code == 0
    solution = (tmp_path / "mine" / "square" / "solution.cu").read_text()
    assert graded(tmp_path / "a.cu", solution, "--exercises", tmp_path / "mine", exercise="square")[0] == 0
    monkeypatch.setenv("GPULAB_EXERCISES", str(tmp_path / "mine"))
    listed = json.loads(gpulab("exercises", "--json").stdout)
    assert {"name": "square", "title": "Square each element", "dialects": ["cuda"]} in listed


@pytest.mark.parametrize(
    "file, old, new, words",
    [
        ("solution.cu", "x[i] * x[i]", "x[i]", "It should be passed"),
        ("solution.cu", "// END SOLUTION", "", "needs an END SOLUTION"),
        ("wrong/no-guard.cu", "unsafe", "timeout", "It should be timeout, but is unsafe"),
        ("wrong/no-guard.cu", "expect:", "", "expect: VERDICT"),
        ("exercise.py", "format=1", "format=2", "reads format 1"),
        ("exercise.py", "floats(rng, n)", "floats(rng, m)", "line 6: NameError"),
        ("exercise.py", "floats(rng, n)", "floats(__import__('numpy').random.default_rng(), n)", "from `rng`"),
        ("exercise.py", "** 2", "* 0", "Zeros, or doing nothing"),
        ("exercise.py", "[1_000_003]", "1_000_003", "`gpu_cases` must be a list"),
        ("exercise.py", "[1_000_003]", "[(1000, 3)]", "too many positional arguments"),
        ("exercise.py", "gpu_cases=[1_000_003]", "cost=['flops'], cost_cases=[8]", "a list of AtMost"),
        ("exercise.py", "gpu_cases=[1_000_003]", "weights={'one block': '2'}", "has the wrong type"),
        ("exercise.py", "** 2)", "** 2, accept=lambda got: got.all_right)", "line 7: AttributeError"),
        ("exercise.py", "return dict(", "return [x] or dict(", "must return a dict"),
        ("statement.md", "# Square", "Square", "must begin with its title"),
    ],
)
def test_verify_finds_a_teachers_slip(file, old, new, words, tmp_path):
    gpulab("new-exercise", tmp_path / "square")
    path = tmp_path / "square" / file
    path.write_text(path.read_text().replace(old, new))
    result = gpulab("verify", tmp_path / "square")
    assert result.exit_code == 1 and words in result.stdout


def test_mutants_show_a_missing_case(tmp_path):
    gpulab("new-exercise", tmp_path / "square")
    (tmp_path / "square" / "hidden.py").unlink()
    (tmp_path / "square" / "wrong" / "no-guard.cu").unlink()
    path = tmp_path / "square" / "exercise.py"
    path.write_text(path.read_text().replace("1, 31, 255", "256").replace("257, 1009", "512"))
    result = gpulab("verify", tmp_path / "square", "--mutants", 99, "--device", "sim")
    assert result.exit_code == 1 and "if (true)" in result.stdout and "Add such a case" in result.stdout


def test_a_release_has_no_answers_and_still_judges_costs(tmp_path):
    mine, handout = tmp_path / "mine" / "turn", tmp_path / "handout"
    gpulab("new-exercise", mine, "--from", "transpose")
    for path in mine.glob("solution.*"):
        if path.suffix != ".cu":
            path.rename(path.with_name(f"old-{path.name}"))
    for _ in range(2):
        assert gpulab("release", mine.parent, handout).exit_code == 0
    names = {path.name for path in (handout / "turn").iterdir() if not path.name.startswith(".")}
    assert names == {"costs.json", "exercise.py", "starter.cu", "statement.md"}
    assert "tile" not in (handout / "turn" / "starter.cu").read_text()
    for name, verdict in (("solution.cu", "passed"), ("wrong/no-padding.cu", "inefficient")):
        assert graded(tmp_path / "a.cu", (mine / name).read_text(), exercise=handout / "turn")[1]["verdict"] == verdict
    assert gpulab("release", mine.parent, mine.parent).exit_code == 2
    assert catalog.find(mine).solution("cuda")


def test_an_exercise_begun_from_a_handout_is_not_taken_for_a_release(tmp_path):
    gpulab("release", "vector-add", tmp_path / "handout")
    gpulab("new-exercise", tmp_path / "mine" / "vector-add", "--from", tmp_path / "handout" / "vector-add")
    result = gpulab("release", "vector-add", tmp_path / "mine")
    assert result.exit_code == 2 and "in the way" in result.stderr


def test_the_solutions_costs_follow_its_data_file(tmp_path):
    gpulab("new-exercise", folder := tmp_path / "square")
    text = (folder / "exercise.py").read_text().replace("import Exercise", "import AtMost, Exercise")
    text = text.replace("x = floats", f"n *= int(open({str(folder / 'data.txt')!r}).read())\n    x = floats")
    (folder / "exercise.py").write_text(text.replace("gpu_cases=[1_000_003]", "cost=[AtMost('flops')], cost_cases=[8]"))
    for data in ("1", "10"):
        (folder / "data.txt").write_text(data)
        assert costs.of_solution(catalog.find(folder), "cuda") == [[8 * int(data)]]


def test_the_solutions_costs_follow_a_header_outside_its_folder(tmp_path):
    gpulab("new-exercise", folder := tmp_path / "square")
    text = (folder / "exercise.py").read_text().replace("import Exercise", "import AtMost, Exercise")
    rule = "cost=[AtMost('global_store_bytes')], cost_cases=[8]"
    (folder / "exercise.py").write_text(text.replace("gpu_cases=[1_000_003]", rule))
    solution = (folder / "solution.cu").read_text().replace("out[i] =", "REPEAT ((volatile float*)out)[i] =")
    (folder / "solution.cu").write_text(f'#include "{tmp_path / "repeat.h"}"\n{solution}')
    for times in (1, 3):
        (tmp_path / "repeat.h").write_text(f"#define REPEAT for (int k = 0; k < {times}; ++k)\n")
        assert costs.of_solution(catalog.find(folder), "cuda") == [[32 * times]]


def test_a_full_disk_is_named_and_is_no_misuse(tmp_path):
    (tmp_path / "a.cu").write_text(GOOD)
    result = gpulab("grade", "vector-add", tmp_path / "a.cu", "--sandbox", "none", "--html", "/dev/full")
    assert result.exit_code == 3 and "no room left" in result.stderr


def test_an_exercise_with_no_solution_gets_a_message(tmp_path):
    gpulab("new-exercise", folder := tmp_path / "mine")
    (folder / "solution.cu").unlink()
    text = (folder / "exercise.py").read_text().replace("format=1,", "format=1, handout=['*.h'],")
    (folder / "exercise.py").write_text(text)
    assert "There is no solution" in gpulab("verify", folder).stdout
    (tmp_path / "answer.pdf").write_text("%PDF-")
    assert "cannot be done in" in gpulab("grade", folder, tmp_path / "answer.pdf").stderr
