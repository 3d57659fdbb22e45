"""What each item of a rubric earns, and what is different for each student."""

import pytest
from class_samples import lay_out
from gpulab_grader import grade, show_exercise
from gpulab_grader.exercise import catalog
from gpulab_grader.exercise.errors import Misuse
from gpulab_grader.notebook import submit
from gpulab_grader.teaching import copies, verify

EXERCISE = """
import numpy as np
from gpulab_grader import *

def problem(rng, n, factor):
    x = floats(rng, n)
    return dict(x=x, y=Scratch(np.zeros(n, np.float32)), out=Output(factor * x[::-1].astype(float)), n=n)

def launches(n):
    yield Step("scale", "grid=(n + 63) / 64, block=64", x="x", y="y", n=n)
    yield Step("turn", "grid=(n + 63) / 64, block=64", y="y", out="out", n=n)

EXERCISE = Exercise(
    format=1, kernel="scale", problem=problem, launch=launches, cases=dict(small=[5], large=[600]), cost_cases=[128],
    parameters=dict(factor=[2, 3, 5]), rubric=[%s],
)
"""
RUBRIC = """
    Item("Scale", 2, kernel="scale"), Item("Turn", 2, kernel="turn"), Item("Small", 1, cases="small"), Item("All", 2),
    Item("Tile", 1, uses="shared memory"), Item("Plain", 0, avoids=["atomics", "shuffles"], required=True),
    Item("Loads", 2, cost=AtMost("global_load_requests")), Item("Report", 5, by_hand=True),
"""
SOLUTION = """#define I (int)(blockIdx.x * 64 + threadIdx.x)
__global__ void unused(float* x) { x[0] = __shfl_sync(1, x[0], 0); }  // atomicAdd
__global__ void scale(const float* x, float* y, int n) {
    // BEGIN SOLUTION
    __shared__ volatile float tile[64];
    if (I < n) { tile[I % 64] = x[I]; y[I] = {{factor}} * tile[I % 64]; }
    // END SOLUTION
}
__global__ void turn(const float* y, float* out, int n) {
    // BEGIN SOLUTION
    if (I < n) out[I] = y[n - 1 - I];
    // END SOLUTION
}
// factor: {{factor}}
"""


@pytest.fixture
def folder(tmp_path):
    files = {
        "exercise.py": EXERCISE % RUBRIC,
        "statement.md": "# Turn\nMultiply by {{ factor }}.",
        "solution.cu": SOLUTION,
    }
    return lay_out(tmp_path / "turn", files | {"solution.md": "It uses a *tile*."})


def graded(folder, old="", new="", student="ann"):
    source = catalog.find(folder).drawn(student).solution("cuda").replace(old, new)
    return grade(folder, source, seed=1, device="sim", sandbox="none", student=student)


@pytest.mark.parametrize(
    "old, new, verdict, earned, words",
    [
        ("", "", "passed", [2, 2, 1, 2, 1, 0, 2], "Report: marked by your teacher"),
        ("n - 1 - I", "I", "wrong-answer", [2, 0, 0, 0, 0, 0, 0], "Tile: the answer must be right first"),
        ("void turn", "void other", "compile-error", [2, 0, 0, 0, 0, 0, 0], "needs a kernel called `turn`"),
        ("= x[I];", "= x[I % 64];", "wrong-answer", [0, 2, 1, 1, 0, 0, 0], 'Scale: fails "large"'),
        ("__shared__ volatile", "volatile", "incomplete", [2, 2, 1, 2, 0, 0, 2], "does not use shared memory"),
        ("= x[I];", "= x[I] + 0 * x[0] * x[n / 2];", "inefficient", [2, 2, 1, 2, 1, 0, 0], "too many global load"),
        (
            "out[I] = y[n - 1 - I]",
            "atomicExch(out + I, y[n - 1 - I])",
            "incomplete",
            [2, 2, 1, 2, 1, 0, 2, -10],
            "uses atomics",
        ),
        (
            "n - 1 - I]",
            "__shfl_sync(__activemask(), n, 0) - 1 - I]",
            "incomplete",
            [2, 2, 1, 2, 1, 0, 2, -10],
            "uses shuffles",
        ),
        ("{\n    // BEGIN", "{ oops\n    // BEGIN", "compile-error", [0] * 7, "Scale: no case could be run"),
        ("- I];", "- I]; if (I == 599) out[n] = 0;", "unsafe", [2, 0, 1, 1, 0, 0, 0], "out of bounds"),
    ],
    ids=range(10),
)
def test_each_item_earns_its_own_points(folder, old, new, verdict, earned, words):
    report = graded(folder, old, new)
    assert (report.verdict, [item.earned for item in report.rubric if not item.by_hand]) == (verdict, earned), (
        report.feedback
    )
    assert report.score == sum(earned) / 10 and words in report.feedback and "Loads" in report.html()


@pytest.mark.parametrize("old, new", [("y[n - 1 - I]", "secret"), ("n - 1 - I", "I"), ("void turn", "void other")])
def test_a_kernel_is_not_blamed_for_the_solutions_others(folder, old, new):
    source = catalog.find(folder).drawn("ann").solution("cuda").replace("n - 1 - I", "I")
    lay_out(folder, {"solution.cu": SOLUTION.replace(old, new)})
    report = grade(folder, source, device="sim", sandbox="none", student="ann")
    assert report.score is None and "gpulab verify" in report.feedback and "secret" not in report.feedback


def test_a_kernel_that_is_never_launched_earns_nothing_from_the_solution(folder):
    lay_out(folder, {"exercise.py": EXERCISE % RUBRIC.replace('kernel="turn"', 'kernel="Turn"')})
    assert [item.earned for item in graded(folder, "n - 1 - I", "I").rubric[:2]] == [2, 0]


def test_work_that_one_thread_does_earns_nothing_kernel_by_kernel(folder):
    report = graded(folder, "if (I < n)", "\n#undef I\nif (!blockIdx.x && !threadIdx.x) for (int I = 0; I < n; ++I)")
    assert (report.mistake, report.score) == ("not parallel", 0)


def test_a_student_draws_their_own_values_from_their_id(folder, monkeypatch, tmp_path):
    exercise = catalog.find(folder)
    drawn = {name: exercise.drawn(name).values["factor"] for name in map(str, range(30))}
    assert set(drawn.values()) == {2, 3, 5} and exercise.drawn(" ANN ") == exercise.drawn("ann")
    other = next(name for name, factor in drawn.items() if factor != exercise.drawn("ann").values["factor"])
    copies.release([exercise], tmp_path / "out")
    source, copy = exercise.drawn("ann").solution("cuda"), tmp_path / "out/turn"
    reports = [grade(copy, source, device="sim", sandbox="none", student=name) for name in ("ann", other)]
    assert [report.passed for report in reports] == [True, False] and f"factor = {drawn[other]}" in reports[1].feedback
    with pytest.raises(Misuse, match="--student ID"):
        show_exercise(copy)
    monkeypatch.setenv("GPULAB_STUDENT", other)
    shown = show_exercise(copy).text
    assert (
        f"Multiply by {drawn[other]}." in shown
        and f"// factor: {drawn[other]}" in shown
        and "uses shared memory" in shown
    )
    checks = list(verify.verify_all(exercise, None, 1, "sim"))
    assert [check.failure for check in checks] == [""] * 5


def test_the_account_of_the_solution_opens_after_a_pass(folder, monkeypatch):
    monkeypatch.chdir(folder.parent)
    exercise = catalog.find(folder).drawn("ann")
    cards = [
        submit(exercise, exercise.solution("cuda").replace("- 1 -", sign), "cuda").html for sign in ("- 1 -", "- 2 -")
    ]
    assert ["<em>tile</em>" in card for card in cards] == [True, False]


@pytest.mark.parametrize(
    "rubric, words",
    [
        ("Item('A', 1, uses='magic', cost=AtMost('flops'))", "cannot look for"),
        ("Item('A', 1, cost=AtMost('flops')), Item('a', 1)", "a title of its own"),
        ("Item('A', 1, cost=AtMost('flops'), cases='none')", "groups that do not exist"),
    ],
)
def test_a_rubric_that_cannot_be_judged_is_refused(folder, rubric, words):
    lay_out(folder, {"exercise.py": EXERCISE % rubric})
    assert words in verify.verify_cases(catalog.find(folder)).failure
