"""Projects, parameters, late work, marking by hand and the leaderboard, from results that the test supplies."""

import json
import threading
from datetime import datetime, timedelta
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import pytest
from class_samples import ADD, CANVAS_EXPORT, MOODLE_EXPORT, lay_out, rows_of, zipped
from gpulab_grader.classroom import assignment
from gpulab_grader.classroom import cli as class_cli
from gpulab_grader.classroom.downloads.platforms import Student
from gpulab_grader.classroom.gradescope import autograder
from gpulab_grader.classroom.judges import local
from gpulab_grader.classroom.judges.jobs import Result, Settings
from gpulab_grader.classroom.marks import lateness
from gpulab_grader.classroom.outputs import marking
from gpulab_grader.exercise import catalog, projects
from gpulab_grader.exercise.errors import Misuse
from typer.testing import CliRunner

from gpulab import cli

INVERT = Path(__file__).parents[1] / "exercise/formats/invert"
FINDING = dict(kind="race", line=2, other_line=None, message="race in <b>\nmore")


@pytest.fixture
def jobs(monkeypatch):
    """Every answer is right. One that begins `// 12.5` takes that many microseconds."""
    seen = []

    def result(job):
        seen.append(job)
        report = {"findings": [FINDING]}
        if job.source.startswith("// "):
            time, *doubts = job.source.partition("\n")[0].split()[1:]
            report["speed"] = dict(
                gpu="H100", case="n = 9", seconds=float(time) / 1e6, solution=1e-5, bound="latency", doubts=doubts
            )
        return Result("passed", 1, card="<p>Passed, 100%</p>", report=report)

    monkeypatch.setattr(class_cli, "_runner", lambda *_: lambda pending: ((job.key, result(job)) for job in pending))
    monkeypatch.setattr(local.Judges, "grade", lambda self, job: result(job))
    return seen


def run(tmp_path, files, *options, exercise="vector-add=10", name="in"):
    words = [
        "grade-class",
        lay_out(tmp_path / name, files),
        "--out",
        tmp_path / "out",
        "--exercise",
        exercise,
        *options,
    ]
    result = CliRunner().invoke(cli._application("grade-class"), list(map(str, words)), catch_exceptions=False)
    grades = tmp_path / "out/grades.csv"
    return result, {id: row["total"] for id, row in rows_of(grades).items()} if grades.exists() else {}


def own_exercise(tmp_path, fields):
    model = catalog.find("vector-add")
    text = (model.path / "exercise.py").read_text().replace("import Exercise", "import Item, Speed, Exercise")
    files = {"statement.md": "# Add\nAdd.", "solution.cu": model.solution("cuda")}
    return lay_out(tmp_path / "add", files | {"exercise.py": text.replace("format=1,", f"format=1, {fields},")})


def test_a_project_is_one_answer_with_the_files_that_it_needs(tmp_path, jobs):
    main = "int main() { vector_add<<<1, 1>>>(0, 0, 0, 0); }"
    project = {
        "src/k.cu": f'#include "u.h"\n{ADD}',
        "inc/u.h": "",
        "src/main.cu": main,
        "Makefile": "F = -DB=2",
        "plot.py": "x",
    }
    files = {f"ann/hw/{name}": text for name, text in project.items()} | {"ben.zip": zipped(project)}
    files |= {"cy/vector-add.cu": f'#include "k.cuh"\n{main}', "cy/k.cuh": ADD, "cy/old/k.cuh": "// no"}
    assert run(tmp_path, files)[1] == dict.fromkeys(("ann", "ben", "cy"), "10")
    assert [set(projects.split(job.source)) for job in jobs] == [set(project) - {"plot.py"}, {"vector-add.cu", "k.cuh"}]
    results = json.loads((tmp_path / "out/results.json").read_bytes())["students"]
    assert [note["file"] for note in results[0]["not_graded"]] == ["hw/plot.py"]


def test_a_programs_files_are_one_answer(tmp_path, jobs):
    files = projects.split(catalog.find(INVERT).solution("cuda").replace("255 -", "~"))
    handed = {f"ann/{name}": text for name, text in files.items()} | {"ben/work.cu": files["invert.cu"]}
    assert run(tmp_path, handed, exercise=INVERT)[1] == {"ann": "4", "ben": "4"}
    assert [set(projects.split(job.source)) for job in jobs] == [set(files), {None}]


def test_each_student_is_graded_with_their_own_parameters(tmp_path, jobs):
    folder = own_exercise(tmp_path, "parameters=dict(k=range(200))")
    files = {"müllerzoë_11_1_add.cu": ADD, "leeann_12_2_add.cu": ADD}
    assert "--id-column" in run(tmp_path, files, exercise=folder)[0].stderr and not jobs
    (export := tmp_path / "export.csv").write_text(CANVAS_EXPORT.replace("alee", ""), encoding="utf-8")
    options = "--gradebook", export, "--column", "Homework 1", "--id-column", "SIS Login ID"
    totals = run(tmp_path, files, *options, exercise=folder)[1]
    assert (totals["11"], totals["12"]) == ("1", "")
    assert [job.choices for job in jobs] == [catalog.find(folder).drawn("zmuller").choices]


@pytest.mark.parametrize(
    "penalty, overdue, extension, share",
    [
        ("10%/day", "1 s", "", 0.1),
        ("10 % per day", "1 day", "", 0.1),
        ("10%/day", "1 day 1 min", "", 0.2),
        ("10%/day, at most 25%", "3 days", "", 0.25),
        ("50%/hour", "3h", "", 1),
        ("20%", "9 weeks", "", 0.2),
        ("20%", None, "", 0.2),
        ("10%/day", None, "", None),
        ("20%", None, "1", None),
        ("10%/day", None, "Excused", 0),
        ("10%/day", "2 days", "48 hours", 0),
        ("10%/day", "2 days", '"0,5"', 0.2),
        ("10%/day", "2 days", "2027-03-02 17:00", 0.1),
    ],
)
def test_what_lateness_costs(tmp_path, penalty, overdue, extension, share):
    (path := tmp_path / "e.csv").write_text(f"Student,Extension\nAnn Lee,{extension}\n")
    ann = Student("1", "Ann Lee")
    policy = lateness.policy(penalty, path, [ann], datetime(2027, 3, 1, 17).astimezone())
    assert policy.penalty(ann, True, overdue and lateness.span(overdue))[0] == (share and pytest.approx(share))
    assert policy.penalty(ann, False, None)[0] == policy.penalty(ann, False, timedelta(hours=-1))[0] == 0


@pytest.mark.parametrize(
    "penalty, line, words",
    [
        ("10", "", "like 20%"),
        ("5%", "bob,1", "no student"),
        ("5%", "1,46450.7", "a number of a date"),
        ("5%", "1,3/4/27", "should be like"),
        ("5%", "1,9999-12-31T23:00-05:00", "should be like"),
        ("5%", "1,2027-03-04", "--due"),
    ],
)
def test_terms_that_cannot_be_followed_are_refused(tmp_path, penalty, line, words):
    (path := tmp_path / "e.csv").write_text(f"student,extension\n{line}\n")
    with pytest.raises(Misuse, match=words):
        lateness.policy(penalty, path, [Student("1", "Ann Lee")], None)


def test_each_platform_says_what_it_knows_of_lateness(tmp_path, jobs):
    files = {"ann/hw/timestamp.txt": "2027-03-02 18:00:00 UTC", "ann/hw/a.cu": ADD}
    assert run(tmp_path, files, "--late=10%/day", "--due=2027-03-01T17:00+00:00", name="submitted")[1] == {"ann": "8"}
    assert "2 days late, which costs 20%" in (tmp_path / "out/feedback/ann.html").read_text(encoding="utf-8")
    (export := tmp_path / "export.csv").write_text(MOODLE_EXPORT.replace("2 hours", "1 day 3 hours"), encoding="utf-8")
    files = {"Zoë Müller_11_assignsubmission_file/a.cu": ADD, "Ann Lee_12_assignsubmission_file/a.cu": ADD}
    assert run(tmp_path, files, "--late=1%/hour", "--gradebook", export, name="m")[1] == {
        "11": "7.3",
        "12": "10",
        "13": "0",
    }
    files = {f"s_LATE_{n}_{n}_a.cu": ADD for n in (1, 2, 3)}
    lay_out(
        tmp_path, {"e.csv": "student,late\n2,3 days", "out/overrides.csv": "student,exercise,points\n3,vector-add,9"}
    )
    result, totals = run(tmp_path, files, "--late=10%/day", "--extensions", tmp_path / "e.csv", name="c")
    assert totals == {"1": "", "2": "7", "3": "9"} and result.exit_code == 3 and "by how much" in result.stderr
    assert "before your teacher's decision" in (tmp_path / "out/feedback/s_3.html").read_text(encoding="utf-8")


def test_the_marking_page_saves_overrides_for_its_teacher_alone(tmp_path, jobs, monkeypatch):
    folder = own_exercise(tmp_path, "rubric=[Item('Right', 3), Item('Style / taste', 2, by_hand=True)]")
    before = "Marks of week 3\nstudent;exercise;points;why\n# keep me\nBEN;add;1;mine\n"
    lay_out(tmp_path, {"out/overrides.csv": before})
    serve, seen = marking.Marking.run, {}

    def fetch(address, form=None):
        try:
            with build_opener(ProxyHandler({})).open(address, form and urlencode(form).encode(), 30) as reply:
                return reply.status, reply.read().decode()
        except HTTPError as error:
            return error.code, error.read().decode()

    def teacher(page):
        try:
            home, item = page.address, "add/Style / taste"
            form = {f"points {item}": "1,5", f"comment {item}": "=SUM(1) <i>\r\nNeat, Ann."}
            for wrong in (home.replace(page.secret, "x" * 32), home.replace(f"{page.secret}/", "")):
                seen[wrong] = [fetch(wrong)[0], fetch(f"{wrong}0", form)[0], fetch(f"{wrong}done", form)[0]]
            seen["listens"], seen["list"], seen["page"] = page.server_address[0], fetch(home), fetch(f"{home}0")
            seen["refused"] = fetch(f"{home}0", form | {f"points {item}": "50"})
            seen["untouched"] = (tmp_path / "out/overrides.csv").read_text() == before
            seen["next"] = fetch(f"{home}0", form)
            seen["again"] = fetch(f"{home}1", {"points add": "2", "comment add": "7", "stay": ""})
        finally:
            fetch(f"{page.address}done", {"": ""})

    def with_teacher(page):
        (thread := threading.Thread(target=teacher, args=[page])).start()
        serve(page)
        thread.join()

    files = {"ann/add.cu": f"{ADD}// </pre><script>", "ben/add.cu": ADD, "cy/add.cu": ADD}
    assert run(tmp_path, files, exercise=f"{folder}=10")[1] == {"ann": "", "ben": "1", "cy": ""}
    monkeypatch.setattr(marking.Marking, "run", with_teacher)
    assert run(tmp_path, files, "--mark", exercise=f"{folder}=10")[1] == {"ann": "9", "ben": "2", "cy": ""}
    assert [codes for key, codes in seen.items() if key.startswith("http")] == [[403] * 3] * 2
    assert seen["listens"] == "127.0.0.1" and "2 of 3 left" in seen["list"][1]
    assert "race in &lt;b&gt;</i>" in seen["page"][1] and "<script>" not in seen["page"][1]
    assert seen["refused"][0] == 422 and "Neat, Ann." in seen["refused"][1] and seen["untouched"]
    assert "<bdi>ben</bdi></h1>" in seen["next"][1] and 'value="2"' in seen["again"][1]
    saved = (tmp_path / "out/overrides.csv").read_text()
    assert all(kept in saved for kept in ("Marks of week 3", "# keep me", "BEN,add,2.0,mine,7", "'=SUM"))
    assert "1.5 / 2.</b> =SUM(1) &lt;i&gt;\nNeat, Ann." in (tmp_path / "out/feedback/ann.html").read_text(
        encoding="utf-8"
    )


def test_the_leaderboard_in_the_report_and_on_gradescope(tmp_path, jobs, monkeypatch):
    folder = own_exercise(tmp_path, "speed=Speed(9)")
    times = dict(ann="30", ben="12.51", cy="1 spills", dee="12.49")
    run(
        tmp_path,
        {f"{name}/add.cu": f"// {time}\n{ADD}" for name, time in times.items()} | {"ed/add.cu": ADD},
        exercise=folder,
    )
    page = (
        (tmp_path / "out/report.html").read_text(encoding="utf-8").partition("Leaderboard: add")[2].partition("<h2>")[0]
    )
    places = [(row.split(">")[1].split("<")[0], row.split("<bdi>")[1].split("<")[0]) for row in page.split("<tr>")[2:]]
    assert places == [("1", "ben"), ("1", "dee"), ("3", "ann"), ("?", "cy")]
    parts = assignment.parse([str(folder)])
    monkeypatch.setattr(autograder, "_prepare", lambda root: (parts, Settings(1)))
    autograder.run(lay_out(tmp_path, {"submission/add.cu": f"// 12.51\n{ADD}", "results/stdout": ""}))
    board = json.loads((tmp_path / "results/results.json").read_bytes())["leaderboard"]
    assert board == [{"name": "add, estimated microseconds", "value": 12.5, "order": "asc"}]


@pytest.mark.parametrize("users, score", [([{"sid": "s2"}, {"sid": "S1"}], 3), ([{"sid": None}], None)])
def test_gradescope_draws_parameters_and_leaves_out_what_a_person_marks(tmp_path, jobs, monkeypatch, users, score):
    folder = own_exercise(tmp_path, "parameters=dict(k=range(200)), rubric=[Item('A', 3), Item('B', 2, by_hand=True)]")
    monkeypatch.setattr(autograder, "_prepare", lambda root: (assignment.parse([str(folder)]), Settings(1)))
    files = {"source/autograder.json": '{"id": "sid"}', "submission_metadata.json": json.dumps({"users": users})}
    autograder.run(lay_out(tmp_path, files | {"submission/add.cu": ADD, "results/stdout": ""}))
    (test,) = json.loads((tmp_path / "results/results.json").read_bytes())["tests"]
    assert (test.get("score"), test["max_score"]) == (score, 3)
    assert [job.choices for job in jobs] == [catalog.find(folder).drawn("s1").choices] * bool(score)
