"""What a report says, and what it keeps back."""

import json
import os
import pickle
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from gpulab_grader import grade, grade_file
from gpulab_grader.exercise import catalog
from gpulab_grader.exercise.problems import Case, make_problem
from gpulab_grader.judge import submissions
from grader_answers import INDEX, judged, vector_add
from places import on

from gpulab.model.device import Device
from gpulab.model.errors import LaunchError, NotSimulated
from gpulab.runtime import discovery

FORMATS = Path(__file__).parents[1] / "exercise/formats"
ADD = f"{INDEX} if (i < n) out[i] = a[i] + b[i];"


@pytest.mark.parametrize(
    "body, mistake, words",
    [
        (";", "never written", "`out` was never written"),
        ("int i = threadIdx.x; if (i < n) out[i] = a[i] + b[i];", "only the first block right", "blockIdx.x"),
        (f"{INDEX} if (i < n - 1) out[i] = a[i] + b[i];", "tail not covered", "The tail is not covered"),
        (f"{INDEX} if (i < n && i % 2) out[i] = a[i] + b[i];", "elements not covered", "never written"),
        (f"{INDEX} if (i < n) out[i] = a[(i + 1) % n] + b[(i + 1) % n];", "shifted by one", "the one after it"),
        (f"{INDEX} if (i < n) out[(i + 1) % n] = a[i] + b[i];", "shifted by one", "the one before it"),
        (f"{INDEX} if (i < n) out[i] = (a[i] + b[i]) * 1.0001f;", "rounding", "off by rounding alone"),
        (f"{INDEX} if (i < n) out[i] = (int)(a[i] + b[i]);", "rounding", "cut to a whole number"),
        (f"{INDEX} if (i < n) out[i] = (a[i] + b[i]) / 2;", "wrong by a factor", "0.5 times"),
        (f"{INDEX} if (i < n) out[i] += a[i] + b[i];", "not a number", "held before"),
        (f"{INDEX} if (i < n) out[i] = a[i] * b[i];", "wrong values", "It should be"),
    ],
)
def test_patterns(body, mistake, words):
    report = judged(body)
    assert (report.verdict, report.mistake) == ("wrong-answer", mistake)
    assert words in report.feedback and report.picture.startswith("<svg")


def test_a_warning_that_names_the_cause_comes_first_and_replaces_a_guess():
    report = judged(f"{INDEX} if (i < n) out[i] = a[i] + b[i] + (i > 300 ? 0 * logf(a[i] - a[i]) : 0);")
    assert (report.mistake, report.remarks[0].text[:8]) == ("nan", "warning:") and "held before" not in report.feedback


def test_the_grid_is_blamed_only_if_it_is_the_answers_own_and_is_short():
    short = f"{INDEX} if (i < n - 1) out[i] = a[i] + b[i];"
    own = [judged(body, f"// launch: grid={grid}, block=256\n") for body, grid in ((short, 16), (ADD, 2))]
    assert ["rounded down" in report.feedback for report in (judged(short), *own)] == [False, False, True]


def test_advice_on_banks_fits_the_tile():
    source = catalog.find("transpose").solution("cuda").replace("33", "17").replace("32", "16")
    launch = "// launch: grid=((cols + 15) / 16, (rows + 15) / 16), block=(16, 16)\n"
    feedback = grade("transpose", launch + source, device="sim", sandbox="none").feedback
    assert "which is 17 wide. No padding removes them all" in feedback and "33" not in feedback


def test_tiles_in_the_wrong_places_are_not_blamed_on_a_barrier():
    report = grade_file("transpose", catalog.find("transpose").path / "wrong/tiles-stay-in-place.cu", sandbox="none")
    assert "smallest failing case is rows = 1, cols = 33" in report.feedback and "__syncthreads" not in report.feedback


def test_it_names_the_smallest_case_the_writer_and_what_it_read():
    report = judged(f"{INDEX} if (i < n) out[i] = a[i] + b[i == 700 ? 3 : i];")
    data = make_problem(catalog.find("vector-add"), Case("a partial last block", 1009, place=1), 1).before
    assert "The smallest failing case is n = 1009." in report.feedback
    assert f"thread 188 of block 2, which read `a[700]` = {data['a'][700]:.7g}, `b[3]` = " in report.feedback
    assert report.score == pytest.approx(1 / 3)


def test_a_hidden_case_gives_nothing_away():
    for mistake in ('printf("%d %f", n, a[0]); out[0] = 1;', "out[n] = 1;", "assert(false);"):
        report = judged(f"{ADD} if (n > 2000 && i == 0) {{ {mistake} }}", "#include <assert.h>\n")
        assert not report.passed and "hidden case" in report.feedback and not report.picture
        assert "2311" not in (report.html() + json.dumps(report.to_json())).replace(",", "")


def test_a_seed_repeats_a_grading_exactly():
    body = f"{INDEX} if (i < n) out[i] = a[i] - b[i];"
    first = judged(body, seed=None)
    assert judged(body, seed=first.seed) == first == pickle.loads(pickle.dumps(first))
    assert judged(body, seed=first.seed + 1).feedback != first.feedback


def test_a_learners_text_stays_text():
    for report in (judged('printf("<script>`<b>`");'), judged("<script>`<b>`")):
        assert "&lt;script&gt;" in report.html() and "<script>" not in report.html() and "`<b>" not in report.html()


def test_an_inefficient_kernel_keeps_part_of_its_score_and_is_shown_its_dearest_line():
    source = (catalog.find("transpose").path / "wrong" / "straight-to-global.cu").read_text(encoding="utf-8")
    report = grade("transpose", source, device="sim", sandbox="none")
    assert (report.verdict, report.score) == ("inefficient", 0.7)
    (cost,) = [cost for cost in report.costs if not cost.met]
    assert (cost.count, cost.solution) == (64 * 96, 64 * 96 // 8)
    assert "Line 5 costs most" in report.feedback


def test_an_untouched_starter_gets_nothing_even_where_it_is_partly_right():
    folder = catalog.find(FORMATS / "mend-me")
    starter = folder.starter("cuda")
    untouched = grade(folder, f"// by me\n{starter}".replace("    ", "\t"), sandbox="none")
    assert (untouched.verdict, untouched.score, untouched.untouched) == ("unsafe", 0, True)
    assert grade(folder, starter.replace("* 3", "* 3.0f"), sandbox="none").score == 0.75


@pytest.mark.parametrize(
    "source, words",
    [
        ("", "empty"),
        ("__global__ void vector_add(float* a, float* out, int n) {}", "must take 4 arguments, but takes 3"),
        ("__global__ void vector_add(double* a, float* b, float* out, int n) {}", "an array of float32"),
        ("__global__ void one() {}\n__global__ void two() {}", "needs a kernel called `vector_add`"),
        ("// launch: grid=4\n" + vector_add(ADD), "must give `block` too"),
        ("// launch: grid=m, block=256\n" + vector_add(ADD), "`m` is not a scalar parameter"),
    ],
)
def test_a_kernel_that_does_not_fit_is_told_why(source, words):
    report = grade("vector-add", source, sandbox="none")
    assert (report.verdict, report.score) == ("compile-error", 0) and words in report.feedback


def test_a_launch_that_is_impossible_for_some_sizes_loses_only_those():
    report = judged(ADD, "// launch: grid=n / 256, block=256\n")
    assert (report.verdict, report.score) == ("wrong-answer", pytest.approx(1 / 3)) and "round up" in report.feedback


def test_a_shader_may_choose_its_block_and_the_order_of_its_uniforms():
    source = catalog.find("vector-add").solution("glsl").replace("= 256", "= 64")
    assert grade("vector-add", source, "glsl", device="sim", sandbox="none").passed
    feedback = grade("vector-add", source.replace("+ b[", "- b["), "glsl", device="sim", sandbox="none").feedback
    assert "work group at 64, where the exercise has 256" in feedback
    source = catalog.find("transpose").solution("glsl").replace("int rows;\nuniform int cols", "int cols, rows")
    assert grade("transpose", source, "glsl", device="sim", sandbox="none").passed


def test_a_uniform_array_is_matched_by_name():
    source = catalog.find(FORMATS / "structs-and-symbols").solution("glsl")
    source = source.replace("layout(std430, binding = 1) readonly buffer Wind { float wind[]; };", "")
    source = source.replace("uniform int n;", "uniform int n;\nuniform float wind[2];")
    assert grade(FORMATS / "structs-and-symbols", source, "glsl", device="sim", sandbox="none").passed


@pytest.mark.parametrize(
    "name, old, new, said, unsaid",
    [
        ("structs-and-symbols", "wind", "breeze", "needs a variable called `wind`", "arguments"),
        ("launch-only", "grid=(n + 63) / 64", "threads=n", "would do this exercise for you", "Passed"),
        ("mend-me", "i < n", "i < min(n, 64) + 64", "The tail is not covered", "grid"),
    ],
)
def test_advice_fits_the_exercise(name, old, new, said, unsaid):
    source = catalog.find(FORMATS / name).solution("cuda").replace(old, new)
    feedback = grade(FORMATS / name, source, device="sim", sandbox="none").feedback
    assert said in feedback and unsaid not in feedback


def test_a_fault_of_ours_is_never_a_zero(monkeypatch):
    monkeypatch.setattr(submissions.KernelSubmission, "simulate", lambda *arguments: 1 / 0)
    report = judged(ADD)
    assert (report.verdict, report.score) == ("ungraded", None) and "ZeroDivisionError" in report.feedback


def test_a_device_that_fails_the_solution_too_costs_no_marks(monkeypatch):
    def refuse(*arguments):
        raise LaunchError("The driver refused.")

    monkeypatch.setattr(discovery, "choose", lambda *arguments: Device("a broken GPU", "gpu", ("cuda",)))
    monkeypatch.setattr(submissions.KernelSubmission, "run", refuse)
    report = grade("vector-add", vector_add(ADD), sandbox="none")
    assert (report.verdict, report.device.kind) == ("passed", "sim") and "The driver refused" in report.feedback
    assert grade("vector-add", vector_add(ADD), device="gpu", sandbox="none").verdict == "ungraded"


def test_a_case_whose_sizes_are_a_list_is_timed_on_a_gpu(monkeypatch, tmp_path):
    def run(submission, problem, *arguments, **options):
        return replace(submission.simulate(problem), seconds=2e-6)

    monkeypatch.setattr(discovery, "choose", lambda *arguments: Device("a pretend GPU", "gpu", ("cuda",)))
    monkeypatch.setattr(submissions.KernelSubmission, "run", run)
    listed = shutil.copytree(catalog.find("vector-add").path, tmp_path / "listed")
    (listed / "hidden.py").unlink()
    with (listed / "exercise.py").open("a") as file:
        file.write("usual, fields = problem, dict(cases=dict(all=[[5]]), gpu_cases=[[9]])\n")
        file.write("EXERCISE = Exercise(**vars(EXERCISE) | fields | dict(problem=lambda rng, n: usual(rng, *n)))\n")
    report = grade(listed, vector_add(ADD), sandbox="none")
    assert report.passed and "on a pretend GPU, and the solution 2" in report.feedback, report.feedback


def test_what_the_simulator_cannot_run_earns_marks_only_if_the_exercise_says_so(monkeypatch, tmp_path):
    def refuse(*arguments):
        raise NotSimulated("The simulator lacks this instruction.")

    monkeypatch.setattr(submissions.KernelSubmission, "simulate", refuse)
    source = catalog.find("vector-add").solution("opencl")
    for answer in (source, source.replace("i < n", "i < n && i < 300")):
        report = grade("vector-add", answer, "opencl", device="cpu", sandbox="none")
        assert (report.verdict, report.score) == ("ungraded", None) and "lacks this instruction" in report.feedback
    strict = shutil.copytree(catalog.find("vector-add").path, tmp_path / "strict") / "exercise.py"
    text = strict.read_text().replace("import Exercise", "import Item, Exercise")
    strict.write_text(text.replace("format=1,", "format=1, rubric=[Item('Tile', 1, uses='shared memory')],"))
    assert grade(strict.parent, source, "opencl", device="cpu", sandbox="none").score is None
    strict.write_text(strict.read_text().replace("format=1,", "format=1, device_alone=True,"))
    assert grade(strict.parent, source, "opencl", device="cpu", sandbox="none").score is None
    lenient = shutil.copytree(catalog.find("vector-add").path, tmp_path / "lenient") / "exercise.py"
    lenient.write_text(lenient.read_text().replace("format=1,", "format=1, device_alone=True,"))
    report = grade(lenient.parent, source, "opencl", device="cpu")
    assert (report.verdict, report.device.kind) == ("passed", "cpu") and "alone" in report.feedback
    assert report.device_alone
    overrun = grade(lenient.parent, source.replace("i < n", "i <= n"), "opencl", device="cpu", sandbox="none")
    assert overrun.verdict == "unsafe" and "past the end of `out`" in overrun.feedback
    assert grade("vector-add", source, "opencl", device="sim", sandbox="none").verdict == "ungraded"


@on("cuda", "numba", "opencl", "glsl")
def test_a_confined_solution_passes_everywhere(dialect, device):
    report = grade("block-sum", catalog.find("block-sum").solution(dialect), dialect, device=device)
    assert (report.verdict, report.score, report.device.kind) == ("passed", 1, device), report.feedback
    assert ("and the solution" in report.feedback) == (device == "gpu")


def test_conda_forges_mesa_runs_confined(tmp_path):
    solution = catalog.find("block-sum").path / "solution.comp"
    command = [sys.executable, "-m", "gpulab", "grade", "block-sum", solution, "--json", "--device", "cpu"]
    no_driver = os.environ | {"__EGL_VENDOR_LIBRARY_FILENAMES": str(tmp_path / "none.json")}
    report = json.loads(subprocess.run(command, env=no_driver, capture_output=True).stdout)
    assert (report["verdict"], report["device"]["kind"]) == ("passed", "cpu"), report["feedback"]


@pytest.mark.parametrize("dialect, device", [("opencl", "cpu"), pytest.param("cuda", "gpu", marks=pytest.mark.gpu)])
def test_it_must_be_right_on_the_larger_cases_too(dialect, device):
    source = catalog.find("vector-add").solution(dialect).replace("i < n", "i < n && i < 65536")
    report = grade("vector-add", source, dialect, device=device, sandbox="none")
    assert (report.verdict, report.score, report.mistake) == ("wrong-answer", 0.75, "tail not covered")


def test_a_count_that_is_one_out_is_not_blamed_on_rounding():
    source = "__global__ void fill_index(int* out) { out[threadIdx.x] = threadIdx.x + threadIdx.x % 2; }"
    report = grade("fill-index", source, device="sim", sandbox="none")
    assert report.mistake == "off by a constant" and "is 1 too high" in report.feedback


def test_wrong_flags_are_not_blamed_on_rounding():
    source = (catalog.find("life").path / "wrong" / "counts-itself.cu").read_text(encoding="utf-8")
    report = grade("life", source, "cuda", seed=5, device="sim", sandbox="none")
    assert report.verdict == "wrong-answer" and "rounding" not in report.feedback
