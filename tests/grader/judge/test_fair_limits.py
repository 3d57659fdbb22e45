"""A submission loses marks for what its own code does, and never for a limit of ours or for the machine."""

import subprocess
import sys
import time
from pathlib import Path

import pytest
from class_samples import lay_out
from gpulab_grader import grade, grade_file
from gpulab_grader.exercise import catalog
from gpulab_grader.sandbox import Limits, Watchdog, watchdog
from grader_answers import INDEX, vector_add

from gpulab import Unavailable
from gpulab.sim.session import Session

ROUND_TRIP = catalog.find(Path(__file__).parents[1] / "exercise/formats/round-trip")
ADD = catalog.find("vector-add")


def host_code(first, sandbox="none"):
    source = ROUND_TRIP.solution("cuda").replace("// BEGIN SOLUTION", first)
    return grade(ROUND_TRIP, f"#include <csignal>\n{source}", device="sim", sandbox=sandbox)


def numba(code, **limits):
    source = ADD.solution("numba").replace("@cuda.jit", f"def first():\n    {code}\nZERO = first()\n@cuda.jit")
    return grade(ADD, source.replace("+ b[i]", "+ b[i] + ZERO"), "numba", device="sim", _limits=Limits(**limits))


def test_a_compiler_that_runs_out_of_time_gives_no_zero():
    slow = "constexpr int f(int n) { return n < 2 ? n : f(n - 1) + f(n - 2); }\n#include <cub/cub.cuh>\n"
    report = grade(ADD, slow + ADD.solution("cuda"), device="sim", _limits=Limits(seconds=0.1))
    assert report.score is None and "The compiler" in report.feedback


def test_a_process_that_is_killed_gives_no_zero():
    for report in (host_code("raise(SIGKILL);", "auto"), numba("import os; os.kill(os.getpid(), 9)")):
        assert report.score is None and "was killed" in report.feedback


def test_a_small_containers_memory_gives_no_zero():
    report = numba("import time; held = b'x' * (400 << 20); time.sleep(100)", memory=450 << 20)
    assert report.score is None and "memory" in report.feedback


def test_the_simulators_memory_gives_no_zero_but_a_negative_size_does():
    assert host_code("void* spare; cudaMalloc(&spare, 1 << 30);").score is None
    assert host_code("void* spare; if (cudaMalloc(&spare, -n)) exit(1);").score == 0


def test_a_python_answer_that_only_mends_an_indent_is_not_the_starter(tmp_path):
    head = "from numba import cuda\n@cuda.jit\ndef vector_add(a, b, out, n):\n  i = cuda.grid(1)\n"
    starter = f"{head}  if i >= n:\n    return\n    out[i] = a[i] + b[i]\n"
    files = {name: ADD.files[name] for name in ("exercise.py", "statement.md")}
    folder = catalog.find(lay_out(tmp_path / "add", files | {"starter.py": starter}))
    assert folder.is_starter(starter.replace("  ", "\t") + "   # later\n", "numba")
    assert grade(folder, starter.replace("    out", "  out"), "numba", device="sim", sandbox="none").score == 1


def test_a_long_source_gives_no_zero(tmp_path):
    (tmp_path / "a.cu").write_text(source := ADD.solution("cuda") + "// more\n" * 200_000)
    assert grade(ADD, source).score is None and grade_file(ADD, tmp_path / "a.cu").score is None


@pytest.mark.parametrize(
    "fields, body",
    [
        ("cost=[AtMost('flops')], cost_cases=[8]", f"{INDEX} if (i < n) out[i] = a[i] + b[i];"),
        ("speed=Speed(512)", f"{INDEX} if (i < n) out[i] = a[i] + b[i];"),
        ("", f"{INDEX} if (!threadIdx.x) for (int k = i; k < min(n, i + 256); ++k) out[k] = a[k] + b[k];"),
    ],
    ids=["costs", "speed", "spread"],
)
@pytest.mark.parametrize("solution", [vector_add("secret"), "%PDF-secret"], ids=["a slip", "not text"])
def test_a_solution_that_does_not_compile_gives_no_zero_and_is_not_quoted(tmp_path, fields, body, solution):
    exercise = f"from gpulab_grader import *\n{ADD.answer('exercise.py')}"
    exercise += f"EXERCISE = Exercise(**vars(EXERCISE) | dict(cost=(), cost_cases=(), speed=None) | dict({fields}))"
    files = {"exercise.py": exercise, "statement.md": "# Add", "starter.cu": "//", "solution.cu": solution}
    report = grade(lay_out(tmp_path / "add", files), vector_add(body), device="sim", sandbox="none")
    assert (report.verdict, report.score) == ("ungraded", None)
    assert "solution" in report.remarks[0].text and "secret" not in report.feedback


def test_a_launch_line_is_not_blamed_for_the_starters_kernel(tmp_path):
    files = catalog.find(ROUND_TRIP.path.with_name("launch-only")).files
    source = files["solution.cu"].decode()
    folder = lay_out(tmp_path / "broken", files | {"solution.cu": source.replace("__global__", "__globl__")})
    report = grade(folder, source, device="sim", sandbox="none")
    assert report.score is None and "The starter of broken does not compile" in report.feedback


def test_the_simulators_time_is_not_the_programs(monkeypatch):
    def slow(self, *arguments, launch=Session.launch, **options):
        until = time.monotonic() + 1.5
        while time.monotonic() < until:
            pass
        launch(self, *arguments, **options)

    monkeypatch.setattr(watchdog, "DEVICE_SECONDS", 1)
    assert host_code("for (volatile int spin = n > 1; spin;) {}").verdict == "timeout"
    monkeypatch.setattr(Session, "launch", slow)
    assert host_code("").passed


@pytest.mark.parametrize("patience, breach", [(1000, "time"), (0.1, "patience")])
def test_a_process_that_never_gets_its_turn_is_not_blamed(monkeypatch, patience, breach):
    monkeypatch.setattr(watchdog, "_PATIENCE", patience)
    with subprocess.Popen([sys.executable, "-S", "-c", "while True: pass"], start_new_session=True) as process:
        dog = Watchdog(process, None, Limits(seconds=0.5))
        process.wait()
    assert dog.breach == breach
    assert isinstance(watchdog.stopped(breach, dog.limits, True), Unavailable) == (breach == "patience")
