"""The `gpulab` command."""

import json
import platform
import subprocess
import sys
from unittest import mock

import pytest

from gpulab import cli, dialects
from gpulab.cli import course, lab

PROGRAM = """#include <stdio.h>
__global__ void fill(int* a) { a[threadIdx.x] = 7; }
int main() {  // 主函数
    int *a, host[4];
    cudaMalloc(&a, sizeof host);
    fill<<<1, THREADS>>>(a);
    cudaMemcpy(host, a, sizeof host, cudaMemcpyDeviceToHost);
    printf("last is %d\\n", host[3]);
    return STATUS;
}
"""


@pytest.fixture
def gpulab(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def command(*arguments):
        with pytest.raises(SystemExit) as ended:
            cli.main(list(map(str, arguments)))
        return ended.value.code, *capsys.readouterr()

    return command


def test_help_loads_nothing_heavy():
    done = subprocess.run([sys.executable, "-X", "importtime", "-m", "gpulab", "lab", "--help"], capture_output=True)
    loaded = {line.rpartition(b"|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and b"typer" in loaded
    assert not loaded & {b"numba", b"rattler", b"IPython", b"matplotlib", b"gpulab_grader"}


def test_the_graders_commands_are_found(gpulab):
    status, out, _ = gpulab("exercises", "--json")
    assert status == 0 and "vector-add" in [each["name"] for each in json.loads(out)]


def test_doctor_explains_each_lack(gpulab):
    report = json.loads(gpulab("doctor", "--json")[1])
    assert report["version"] == 1 and report["devices"][-1]["kind"] == "sim"
    assert tuple(report["dialects"]) == dialects.NAMES and all(report["dialects"].values())
    status, text, _ = gpulab("doctor")
    assert status == 0 and all(device["name"] in text for device in report["devices"])
    assert all(lack["why"] and lack["fix"] and lack["what"] in text for lack in report["missing"])
    assert f"sim  {report['sycl_compilers']['sim']}" in text
    on_gpu = any(device["kind"] == "gpu" and "cuda" in device["dialects"] for device in report["devices"])
    assert on_gpu or "cuda" in [lack["dialect"] for lack in report["missing"]]


def test_run_gives_the_programs_output_and_status(gpulab, tmp_path):
    path = tmp_path / "my fill (1).CU.txt"
    path.write_bytes(PROGRAM.replace("THREADS", "4").replace("STATUS", "5").replace("\n", "\r\n").encode("gbk"))
    status, out, err = gpulab("run", path)
    assert (status, out) == (5, "last is 7\n") and "ran on" in err


def test_run_explains_a_division_by_input_that_never_came(gpulab, tmp_path):
    source = '#include <stdio.h>\nint main() { int n = 0; scanf("%d", &n); printf("%d", 100 / n); }'
    (tmp_path / "a.cu").write_text(source, encoding="utf-8")
    (tmp_path / "five").write_text("5", encoding="utf-8")
    assert "--stdin FILE" in (err := gpulab("run", "a.cu", "--device", "sim")[2])
    assert ("by zero" in err) == (platform.machine() == "x86_64")  # Arm gives 0
    status, out, err = gpulab("run", "a.cu", "--device", "sim", "--stdin", "five")
    assert (status, out) == (0, "20") and "gpulab:" not in err


def test_run_with_a_trace_fails_on_a_finding(gpulab, tmp_path):
    (tmp_path / "a.cu").write_text(PROGRAM.replace("THREADS", "5").replace("STATUS", "0"), encoding="utf-8")
    status, out, _ = gpulab("run", "a.cu", "--trace")
    assert status == 1 and "a[threadIdx.x] = 7" in out


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("run absent.cu", 2, "Cannot read absent.cu"),
        ("run notes", 2, "--dialect"),
        ("run notes --dialect glsl", 2, "%%kernel"),
        ("run a.py --estimate T4", 2, "cannot time a script"),
        ("run paper.cu", 1, "is a PDF"),
        ("setup metal", 2, "cuda, numba"),
        ("setup --prefix notes/store", 2, "Cannot build a store"),
        ("lab notes", 2, "Cannot copy the course"),
        ("frobnicate", 2, "No such command"),
    ],
)
def test_misuse_gets_a_message(gpulab, tmp_path, arguments, status, words):
    (tmp_path / "notes").write_bytes(b"int main() {}")
    (tmp_path / "paper.cu").write_bytes(b"%PDF-1.4")
    code, _, err = gpulab(*arguments.split())
    assert code == status and words in err and "Traceback" not in err


def test_a_file_that_may_not_be_read_is_named(gpulab, tmp_path):
    (tmp_path / "a.cpp").touch()
    with mock.patch("pathlib.Path.read_bytes", side_effect=PermissionError(13, "Permission denied", "a.cpp")):
        assert gpulab("run", "a.cpp") == (2, "", "Cannot read a.cpp: Permission denied.\n")


@pytest.mark.parametrize(("arguments", "folder"), [([], "course"), (["我的 课"], "我的 课")])
def test_lab_copies_the_course_and_passes_options_on(gpulab, tmp_path, monkeypatch, arguments, folder):
    opened = []
    (tmp_path / "shipped").mkdir()
    (tmp_path / "shipped/course-map.ipynb").write_bytes(b"{}")
    monkeypatch.setattr(course, "notebooks_folder", lambda: tmp_path / "shipped")
    monkeypatch.setattr(lab, "_open", opened.append)
    assert gpulab("lab", *arguments, "--port", "9999", "--no-browser")[0] == 0
    assert (tmp_path / folder / "course-map.ipynb").exists()
    assert opened[0][:2] == [
        f"--ServerApp.root_dir={tmp_path / folder}",
        "--LabApp.default_url=/lab/tree/course-map.ipynb",
    ]
    assert opened[0][-3:] == ["--port", "9999", "--no-browser"]
    monkeypatch.chdir(tmp_path / folder)
    gpulab("lab")
    assert opened[1][0] == opened[0][0]


@pytest.mark.parametrize("arguments", [["--help"], ["-h"], ["help"]])
def test_help_gives_each_command_a_whole_sentence(arguments, capsys):
    with pytest.raises(SystemExit) as ended:
        cli.main(arguments)
    commands = capsys.readouterr().out.partition("Commands:")[2]
    assert ended.value.code == 0 and "doctor" in commands and "..." not in commands
