"""Exports and overrides, as platforms write them and as spreadsheets save them."""

import csv
import io
import random
import re
import zipfile
from ast import literal_eval

import pytest
from class_samples import ADD, CANVAS_EXPORT, MOODLE_EXPORT, lay_out, rows_of
from gpulab_grader.classroom import assignment
from gpulab_grader.classroom.class_grading import ClassGrading
from gpulab_grader.classroom.downloads import platforms
from gpulab_grader.classroom.downloads.names import Names
from gpulab_grader.classroom.downloads.platforms import Student
from gpulab_grader.classroom.judges.jobs import Result, Settings
from gpulab_grader.classroom.marks import gradebooks, journal, overrides, spreadsheets
from gpulab_grader.classroom.outputs import writing
from gpulab_grader.classroom.outputs.pages import Graded
from gpulab_grader.exercise.errors import Misuse

CANVAS = ["müllerzoë_11_1_a.cu", "leeann_12_2_a.cu", "okaforben_13_3_a.cu"]
MOODLE = ["Zoë Müller_11_assignsubmission_file/a.cu", "Ann Lee_12_assignsubmission_file/a.cu"]


CANVAS_HEAD = "Student,ID,SIS User ID,SIS Login ID,Section,Homework 1 (71)\n    Points Possible,,,,,10.00\n"


def filled(
    tmp_path, files, export, *specs, column=None, headers=(), score=0.75, absent_zero=False, groups=None, own=()
):
    """`files` may give each answer a score of its own. Returns the students, and the gradebook's text."""
    scores = files if isinstance(files, dict) else dict.fromkeys(files, score)
    sources = {name: f"{ADD if 'saxpy' not in name else 'void saxpy() {}'}//{each}" for name, each in scores.items()}
    lay_out(tmp_path, {"export.csv": export, "groups.csv": groups or ""})
    parts = assignment.parse(specs or ["vector-add"])

    def judge(jobs):
        return ((job.key, Result("wrong-answer", literal_eval(job.source.rpartition("//")[2]))) for job in jobs)

    (tmp_path / "journal.sqlite").unlink(missing_ok=True)
    with (
        platforms.opened(lay_out(tmp_path / "class.zip", sources), tmp_path / "out") as download,
        journal.opened(tmp_path) as record,
    ):
        translated, roster = gradebooks.parse_headers(headers), groups and tmp_path / "groups.csv"
        book = gradebooks.Gradebook(tmp_path / "export.csv", download, parts, column, translated, roster)
        grading = ClassGrading(parts, record, Settings(1), dict(own))
        grading.match_files(download.students, Names([part.folder for part in parts]))
        grading.grade(judge)
        writing.write(tmp_path, Graded("", download.platform, 1, parts, grading.rows(), [], []), record)
        book.write(tmp_path / "filled.csv", grading.rows(), absent_zero)
    return {s.id: s for s in download.students}, (tmp_path / "filled.csv").read_text(encoding="utf-8")


def written(tmp_path, key="ID", column="Homework 1 (71)", name="filled.csv"):
    return {who: row[column] for who, row in rows_of(tmp_path / name, key).items() if who}


def feedback(tmp_path):
    with zipfile.ZipFile(tmp_path / "feedback.zip") as archive:
        assert len(archive.namelist()) == len(set(archive.namelist()))
        return {name.partition("_assign")[0]: archive.read(name).decode() for name in archive.namelist()}


def with_semicolons(text):
    saved = io.StringIO()
    rows = [[re.sub(r"^(\d+)\.(\d+)$", r"\1,\2", cell) for cell in row] for row in csv.reader(io.StringIO(text))]
    csv.writer(saved, delimiter=";").writerows(rows)
    return saved.getvalue()


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text,
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r").encode("mac_roman"),
        lambda text: ("sep=;\r\n" + with_semicolons(text)).encode("cp1252"),
        lambda text: "Marks; spring, 2027\n\n" + text.replace("\n", ",,\n,,,\n"),
    ],
)
def test_a_canvas_gradebook_holds_only_the_new_marks(tmp_path, save):
    students, text = filled(tmp_path, CANVAS, save(CANVAS_EXPORT), column="homework 1")
    assert text == f'{CANVAS_HEAD}"Müller, Zoë",11,s011,zmuller,A,7.5\n"Lee, Ann",12,s012,alee,A,7.5\n'
    assert list(students) == ["11", "12", "13", "14"] and students["14"].name == "Núñez, José"


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        (("张伟", "王芳"), "gbk"),
        (("山田 太郎", "さくら"), "cp932"),
        (("김민준", "이서연"), "cp949"),
        (("Иван Петров", "Анна"), "cp1251"),
        (("Łukasz Wójcik", "Dvořák"), "cp1250"),
    ],
)
def test_names_in_the_download_settle_the_encoding(tmp_path, names, encoding):
    export = MOODLE_EXPORT.replace("Zoë Müller", names[0]).replace("Ann Lee", names[1]).encode(encoding)
    students, _ = filled(tmp_path, [f"{names[0]}_11_assignsubmission_file/a.cu"], export)
    assert (students["11"].name, students["12"].name) == names


def test_stated_points_are_not_scaled_and_no_mark_is_not_a_zero(tmp_path):
    assert ",A,3\n" in filled(tmp_path, CANVAS, CANVAS_EXPORT, "vector-add=4", column="71")[1]
    assert filled(tmp_path, CANVAS, CANVAS_EXPORT, column="71", score=None)[1] == CANVAS_HEAD


def test_the_absent_get_zero_only_in_an_empty_cell(tmp_path):
    filled(tmp_path, CANVAS[:1], CANVAS_EXPORT, column="71", absent_zero=True)
    assert written(tmp_path) == {"11": "7.5", "12": "0"}


@pytest.mark.parametrize("seed", range(8))
def test_an_import_sets_every_graded_mark_and_no_other(tmp_path, seed):
    rng, titles = random.Random(seed), {"vector-add": "vector-add (1)", "saxpy": "saxpy (3)"}
    export, files, expected = ["Student,ID,Section,Notes,vector-add (1),Midterm (2),saxpy (3)"], {}, {}
    for number in range(11, 19):
        cells = dict(zip(titles, rng.choices(["", "0.2", "EX"], k=2), strict=True))
        export.append(f"Ann,{number},A,a note,{cells['vector-add']},71,{cells['saxpy']}")
        for name in titles if number == 11 or rng.random() < 0.8 else ():
            score = files[f"ann_{number}_5{number}_{name}.cu"] = rng.choice([None, 0.5, 1])
            expected |= {(str(number), titles[name]): str(score)} if score and cells[name] != "EX" else {}
    lay_out(tmp_path, {"filled-only-1.csv": "ID,vector-add (1)\n99,stale"})
    filled(tmp_path, files, "\n".join(export), *titles)
    imported = {
        (number, title): cell
        for path in tmp_path.glob("filled*.csv")
        for number, row in rows_of(path, "ID").items()
        for title, cell in row.items()
        if title not in ("Student", "ID", "Section")
    }
    assert imported == expected


def test_a_canvas_name_comes_first_though_it_is_all_digits(tmp_path):
    filled(tmp_path, {"leeann_12_501_a.cu": 1, "12_11_502_a.cu": 0.5}, CANVAS_EXPORT, column="71")
    assert written(tmp_path) == {"11": "5", "12": "10"}


GROUPS = "name,canvas_user_id,user_id,group_name\nZoë,11,,Lee & co\nAnn,12,,Lee & co\nBen,13,,Lee & co\nJosé,14,,\n"


@pytest.mark.parametrize("name", ["leeco", "team_1"])
def test_no_member_of_a_canvas_group_is_taken_for_absent(tmp_path, name):
    files = [f"{name}_12_501_a.cu", "núñezjosé_14_502_a.cu"]
    filled(tmp_path, files, CANVAS_EXPORT, column="71", absent_zero=True)
    assert "11" not in written(tmp_path) and rows_of(tmp_path / "grades.csv")["11"]["total"] == ""


def test_a_canvas_roster_gives_each_member_the_mark(tmp_path):
    filled(tmp_path, ["leeco_12_501_a.cu"], CANVAS_EXPORT, column="71", absent_zero=True, groups=GROUPS)
    assert written(tmp_path) == {"11": "7.5", "12": "7.5"} and list(feedback(tmp_path)) == [
        "leeco_12_501_feedback.html"
    ]
    filled(tmp_path, {"müllerzoë_11_1_a.cu": 1, "leeann_12_2_a.cu": 0.5}, CANVAS_EXPORT, column="71", groups=GROUPS)
    assert written(tmp_path) == {"11": "10", "12": "5"}
    with pytest.raises(Misuse, match="canvas_user_id"):
        filled(tmp_path, CANVAS, CANVAS_EXPORT, column="71", groups="name,team")


def test_moodle_worksheet(tmp_path):
    students, _ = filled(tmp_path, MOODLE, MOODLE_EXPORT)
    rows = list(rows_of(tmp_path / "filled.csv", "Identifier").values())
    assert [row["Grade"] for row in rows] == ["75", "75"] and rows[0]["Last modified (grade)"] == "-"
    assert [row["Feedback comments"] for row in rows] == ["gpulab: vector-add 0.75/1 (wrong answer).", "See me"]
    assert [student.late for student in students.values()] == [True, False, False]


def test_translated_worksheet(tmp_path):
    export = 'ID,Vollständiger Name,Bewertung,Bestwertung\nTeilnehmer/in11,Zoë Müller,,"20,00"\n'
    with pytest.raises(Misuse, match="--header"):
        filled(tmp_path, MOODLE, export)
    assert "Müller,15," in filled(tmp_path, MOODLE, export, headers=["Identifier=ID", "grade=Bewertung"])[1]


def teams(tmp_path, groups, folders, **options):
    """Participant 1 is in the first of `groups`. Returns each participant's mark."""
    export = "Identifier,Full name,Group,Grade\n" + "".join(f"P {n},S{n},{each},\n" for n, each in enumerate(groups, 1))
    files = {f"{name}_assignsubmission_file/a.cu": score for name, score in folders.items()}
    filled(tmp_path, files, export, absent_zero=True, **options)
    return {int(who[2:]): float(mark) for who, mark in written(tmp_path, "Identifier", "Grade").items()}


def test_a_groups_number_is_never_a_participants(tmp_path):
    assert teams(tmp_path, ["Red", "Red", "Blue"], {"Red_3": 1, "Gone_2": 0.5}) == {1: 1, 2: 1}
    assert list(feedback(tmp_path)) == ["Gone_2", "Red_3"]


@pytest.mark.parametrize(
    "names",
    [
        {"Lab 1 Team 2": "Lab 1 Team 2_7", "Lab 2 Team 1": "Lab 2 Team 1_8"},
        {"Default group": "Default group", "Bits & Bytes": "Bits amp; Bytes_9"},
        {"Team 1-2": "Team 1-2_7", "Team 12": "Team 12_8"},
        {"C++": "C++_2", "C": "C_1"},
        {"a_b: c/d": "a b cd_7", "Ann's &lt;3": "Anns lt;3_8"},
        {"7": "7_1", "🙂": "🙂_8"},
    ],
    ids=range(6),
)
def test_each_moodle_team_gets_its_own_mark_and_one_page_under_its_id(tmp_path, names):
    marks = teams(tmp_path, [*names, *names, "Idle"], dict(zip(names.values(), (1, 0.5), strict=True)))
    assert marks == {1: 1, 2: 0.5, 3: 1, 4: 0.5, 5: 0}
    assert set(feedback(tmp_path)) == set(names.values()) - {"Default group"}


def test_teams_whose_folders_cannot_be_told_apart_get_no_mark(tmp_path):
    assert teams(tmp_path, ["A/B", "AB", "C"], {"AB_7": 1, "C_9": 0.5}) == {3: 0.5}


def test_a_teams_page_tells_nothing_of_one_member(tmp_path):
    own = {"1": {"total": overrides.Override(0.1, "Was ill")}}
    assert teams(tmp_path, ["Red", "Red"], {"Red_7": 1}, own=own) == {1: 0.1, 2: 1}
    assert not re.search("Was ill|S1|S2", feedback(tmp_path)["Red_7"])
    teams(tmp_path, ["Red", "Red"], {"Red_7": 1}, own=own | {"2": own["1"]})
    assert "Was ill" in feedback(tmp_path)["Red_7"]


def test_an_override_that_was_cleared_leaves_no_empty_comment(tmp_path):
    teams(tmp_path, ["Red"], {"Red_7": 1}, own={"1": {"total": overrides.Override()}})
    assert "From your teacher" not in feedback(tmp_path)["Red_7"]


def test_two_folders_for_one_row_set_neither(tmp_path):
    filled(tmp_path, {"zmuller/a.cu": 1, "11/a.cu": 0.5, "alee/a.cu": 1}, CANVAS_EXPORT, column="71", absent_zero=True)
    assert written(tmp_path) == {"12": "10"}


def test_folders_match_by_login_or_name(tmp_path):
    students, text = filled(tmp_path, ["zmuller/a.cu", "Ann Lee/a.cu", "nobody/a.cu"], CANVAS_EXPORT, column="71")
    assert text.count(",7.5") == 2 and students["zmuller"].name == "Müller, Zoë" and "nobody" in students


@pytest.mark.parametrize(
    ("export", "words"),
    [
        (CANVAS_EXPORT.replace("Homework", "Lab"), "--column"),
        (MOODLE_EXPORT, "from Moodle"),
        (CANVAS_EXPORT.replace(",12,", ",11,"), "line 5"),
        (CANVAS_EXPORT.replace(",12,", ",1.2E+11,"), "line 5"),
        (CANVAS_EXPORT.replace('Ann"', "Ann"), "line 5"),
        (re.sub(r",(1\d),", r",5\1,", CANVAS_EXPORT), "None of the students"),
        (b"PK\x03\x04", "workbook"),
        ("", "neither"),
    ],
    ids=range(8),
)
def test_an_export_that_will_not_do(tmp_path, export, words):
    with pytest.raises(Misuse, match=words):
        filled(tmp_path, CANVAS, export, column="Homework 1")


def decided(tmp_path, text):
    (tmp_path / "overrides.csv").write_bytes(text.encode("cp1252"))
    students = [Student("007", "Zoë"), Student("8", "Ann"), Student("9", "Ann")]
    return overrides.read(tmp_path / "overrides.csv", students, assignment.parse(["vector-add:cuda=2"]))


def test_overrides_as_excel_saves_them(tmp_path):
    found = decided(
        tmp_path, "Appeals\r\nStudent;Exercise;Points;Comment\r\n;;;\r\n7;vector-add;1,5;très bien\r\nzoë;Total;2\r\n"
    )
    assert found == {"007": {"vector-add:cuda": overrides.Override(1.5, "très bien"), "total": overrides.Override(2)}}


@pytest.mark.parametrize(
    "line",
    [
        "10,total,1",
        "Ann,total,1",
        "8,transpose,1",
        "8,total,one",
        "8,total,-1",
        "8,total,0,5",
        "8,total,85",
        "9,total,2",
    ],
)
def test_an_override_is_never_skipped_or_misread(tmp_path, line):
    with pytest.raises(Misuse, match="line 3"):
        decided(tmp_path, f"student,exercise,points,comment,file\n9,total,1\n{line}\n")


def test_no_cell_becomes_a_formula(tmp_path):
    spreadsheets.write(tmp_path / "t.csv", [["=1+1", " @A1", "+A1", "-A1", "\t=A1", "x;=A1", "-2.5", "-", "Ann-Marie"]])
    cells = (tmp_path / "t.csv").read_text(encoding="utf-8").strip().split(",")
    assert cells == ["'=1+1", "' @A1", "'+A1", "'-A1", "'\t'=A1", "x;'=A1", "-2.5", "-", "Ann-Marie"]
