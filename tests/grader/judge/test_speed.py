"""Marks for speed, by the estimate."""

import shutil

import pytest
from gpulab_grader import grade
from gpulab_grader.exercise import catalog
from gpulab_grader.exercise.errors import BadExercise
from gpulab_grader.judge import speed
from gpulab_grader.teaching import copies, verify

BLOCK_SUM = catalog.find("block-sum")
TREE = BLOCK_SUM.solution("cuda")
TIERS = "Item('Right', 4), Item('Fast', 1, within=1.4), Item('Not slow', 1, within=4)"


def tiered(tmp_path, rubric=TIERS, sizes="2**22"):
    folder = tmp_path / "sums"
    folder.mkdir()
    for name in ("statement.md", "solution.cu"):
        shutil.copy(BLOCK_SUM.path / name, folder)
    text = (BLOCK_SUM.path / "exercise.py").read_text().replace("import Exercise", "import Item, Exercise")
    (folder / "exercise.py").write_text(text.replace("Speed(2**21)", f"Speed({sizes}), rubric=[{rubric}]"))
    return catalog.find(folder)


def graded(folder, source, seed=1):
    return grade(folder, source, seed=seed, device="sim", sandbox="none")


def slowed(rounds):
    loop = f"float v = partial[t]; for (int k = 0; k < {rounds}; ++k) v = __sinf(v); if (v > 2) partial[t] = 0;"
    return TREE.replace("__syncthreads();", f"{loop} __syncthreads();", 1)


def test_a_lessons_first_tree_passes_and_ranks_below_its_better_ones():
    first = TREE.replace("stride = 128; stride > 0; stride /= 2", "stride = 1; stride < 256; stride *= 2")
    first = first.replace("t < stride", "t % (2 * stride) == 0")
    sources = [(BLOCK_SUM.path / "right/shuffles-and-atomics.cu").read_text(), TREE, first]
    reports = [graded(BLOCK_SUM, source) for source in sources]
    assert all(report.passed for report in reports)
    assert reports[0].speed.seconds < reports[1].speed.seconds < reports[2].speed.seconds
    assert reports[1].speed.ratio == 1 and graded(BLOCK_SUM, first, seed=2).speed == reports[2].speed
    assert all(text in reports[2].html() for text in ("an estimated", reports[2].speed.time, "H100", "bound by"))


def test_each_tier_is_earned_in_a_students_copy_too(tmp_path):
    copies.release([tiered(tmp_path)], tmp_path / "out")
    reports = [graded(tmp_path / "out/sums", source) for source in (TREE, slowed(20), slowed(120))]
    assert [[item.earned for item in report.rubric] for report in reports] == [[4, 1, 1], [4, 0, 1], [4, 0, 0]]
    assert [report.verdict for report in reports] == ["passed", "inefficient", "inefficient"]
    assert reports[2].to_json()["speed"]["bound"] == "special functions"


def test_work_that_is_left_out_of_the_timed_case_is_no_speed(tmp_path):
    report = graded(tiered(tmp_path), TREE.replace("    int t =", "    if (n > 10000) return;\n    int t ="))
    assert (report.verdict, report.speed, [item.earned for item in report.rubric]) == ("wrong-answer", None, [3, 0, 0])


def test_an_estimate_in_doubt_earns_no_near_tier(tmp_path):
    report = graded(
        tiered(tmp_path),
        TREE.replace("    int t =", '    if (!threadIdx.x && blockIdx.x == 0) printf(" ");\n    int t ='),
    )
    assert [item.earned for item in report.rubric][:2] == [4, 0] and report.mistake == "speed in doubt"


@pytest.mark.parametrize(
    "rubric, sizes, words",
    [
        ("Item('A', 1, within=1.1)", "2**22", "cannot tell closer times apart"),
        ("Item('A', 1, within=2), Item('B', 1, within=2.5)", "2**22", "cannot tell closer times apart"),
        ("Item('A', 1, within=2)", "1000", "the launch itself"),
        ("Item('A', 1, within=2)", "1000, 'Z9'", "one of RTX"),
    ],
)
def test_tiers_that_the_estimate_cannot_judge_are_refused(tmp_path, rubric, sizes, words):
    assert any(words in check.failure for check in verify.verify_all(tiered(tmp_path, rubric, sizes), None, 1, "sim"))


@pytest.mark.parametrize("most, words", [(0, "It makes over 0 launches"), (1, "times the solution's time")])
def test_too_many_launches_are_not_timed(tmp_path, monkeypatch, most, words):
    speed.of_solution(folder := tiered(tmp_path), "cuda")
    monkeypatch.setattr(speed, "_MOST_LAUNCHES", most)
    assert words in graded(folder, TREE).feedback


def test_a_librarys_work_is_not_timed(tmp_path):
    folder = shutil.copytree(catalog.find("gemm-row-major").path, tmp_path / "gemm")
    text = (folder / "exercise.py").read_text().replace("import Exercise", "import Speed, Exercise")
    (folder / "exercise.py").write_text(text.replace("format=1,", "format=1, speed=Speed((4, 4, 4)),"))
    with pytest.raises(BadExercise, match="cuBLAS"):
        speed.of_solution(catalog.find(folder), "cuda")
