"""`gpulab exec`, as a user runs it: on a CMake project with a static library, and on a course's way of calling nvcc."""

import json
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import time
import venv
from pathlib import Path

import psutil
import pytest
from projects import write

from gpulab.projects.wrappers import nvcc

GPULAB = [sys.executable, "-m", "gpulab", "exec"]
ENVIRONMENT = os.environ | {"PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])}


def execute(folder, *words):
    return subprocess.run([*GPULAB, *words], cwd=folder, env=ENVIRONMENT, capture_output=True, text=True, timeout=900)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exec") / "a project"
    shutil.copytree(Path(__file__).with_name("project"), folder)
    built = execute(folder, "--", "sh", "-c", "cmake -G Ninja -B build && cmake --build build")
    assert built.returncode == 0, built.stdout + built.stderr
    return folder


@pytest.mark.parametrize("device", ["sim", pytest.param("gpu", marks=pytest.mark.gpu)])
def test_a_built_program_runs_and_its_exit_status_is_the_commands(project, device):
    done = execute(project, "--device", device, "--", "build/sums", "fail")
    assert (done.stdout, done.returncode) == ("140\n", 5)
    assert ("ran on the simulator" in done.stderr) == (device == "sim")


def test_each_program_is_traced_with_no_rebuild_whatever_has_become_of_its_files(project):
    (project / "src/kernels.cu").write_text("edited since", encoding="utf-8")
    right = execute(project, "--trace", "--", "build/sums")
    assert right.returncode == 0 and "No findings" in right.stdout

    done = execute(project, "--json", "t.json", "--", "sh", "-c", "build/sums overrun; build/sums crash; true")
    assert done.returncode == 1 and "a[threadIdx.x] = square(threadIdx.x);" in done.stdout
    saved = json.loads((project / "t.json").read_bytes())
    errors = [(each["kind"], each["file"], each["line"]) for each in saved["findings"] if each["severity"] == "error"]
    assert errors == [("out-of-bounds", "src/kernels.cu", 4), ("host-fault", "src/main.cpp", 16)]
    assert [(each["program"], each["kernel"]) for each in saved["launches"]] == [("build/sums", "squares")] * 2


def test_a_call_that_is_not_served_is_named_first_and_stops_the_program(project):
    done = execute(project, "--device", "sim", "--", "build/sums", "unserved")
    first, second, *_ = done.stderr.splitlines()
    assert "uses cudaGraphicsUnregisterResource" in first and "called cudaGraphicsUnregisterResource" in second
    assert (done.stdout, done.returncode) == ("", 3)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_command_leaves_no_process_and_no_file(project, tmp_path, stop):
    command = [*GPULAB, "--device", "sim", "--", "sh", "-c", "sleep 600 & build/sums spin"]
    options = {"cwd": project, "env": ENVIRONMENT | {"TMPDIR": str(tmp_path)}, "start_new_session": True}
    with subprocess.Popen(command, stdout=subprocess.PIPE, **options) as process:
        assert process.stdout.readline() == b"spinning\n"
        started = psutil.Process(process.pid).children(recursive=True)
        (os.killpg if stop == signal.SIGINT else os.kill)(process.pid, stop)  # Ctrl+C reaches the whole group
        assert process.wait(60) in (128 + stop, -stop)
    deadline = time.monotonic() + 60
    while any(map(is_alive, started)) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert len(started) >= 5 and not any(map(is_alive, started)) and not list(tmp_path.iterdir())


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_failed_build_shows_the_compilers_own_error_even_by_a_path_that_is_not_here(tmp_path):
    (tmp_path / "a.cu").write_text("int main() { return missing; }", encoding="utf-8")
    done = execute(tmp_path, "--", "sh", "-c", "/usr/local/cuda-8.0/bin/nvcc -ccbin g++-4.8 -arch=sm_20 -c a.cu")
    assert done.returncode and 'a.cu(1): error: identifier "missing" is undefined' in done.stderr


def test_misuse_is_explained_and_costs_no_file(project):
    before = (project / "CMakeLists.txt").read_bytes()
    assert execute(project, "--json", "CMakeLists.txt", "--", "true").returncode == 2
    assert (project / "CMakeLists.txt").read_bytes() == before
    done = execute(project / "build", "--", "sums")
    assert done.returncode == 2 and "write ./sums" in done.stderr


def test_a_python_without_gpulab_is_told_which_one_has_it(tmp_path):
    venv.create(tmp_path / "bare", symlinks=True)
    done = execute(tmp_path, "--device", "sim", "--", "bare/bin/python", "-c", "import cupy")
    assert f"Install gpulab there, or use {sys.executable}." in done.stderr


SIMULATOR = "-gencode=arch=compute_80,code=[sm_80,compute_80]"


@pytest.mark.parametrize(
    "given, gpus, attempts",
    [
        ("-arch sm_35 -O2", [], [f"{SIMULATOR} -O2"]),
        ("-arch=native -dlto", [86], [f"{SIMULATOR} -gencode=arch=compute_80,code=sm_86"]),
        ("-gencode arch=compute_75,code=sm_75", [75], [f"{SIMULATOR} -gencode=arch=compute_75,code=sm_75"]),
        ("-arch=sm_90a", [], [SIMULATOR, "-gencode=arch=compute_90a,code=[sm_90a,compute_90a]"]),
        ("-Xptxas -arch=sm_90", [], [f"{SIMULATOR} -Xptxas -arch=sm_90"]),
        ("-ptx -arch=sm_30", [], ["-arch=sm_80 -ptx"]),
    ],
)
def test_architectures_are_those_of_the_simulator_and_this_machine(given, gpus, attempts):
    assert list(map(" ".join, nvcc.commands(given.split(), [75, 80, 86, 90], gpus))) == attempts


def test_a_sycl_project_builds_file_by_file_and_is_traced(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    kernel = """#include "fill.hpp"
        void fill(sycl::queue &q, int *a, int n) {
          q.parallel_for(n, [=](sycl::id<1> i) { a[i] = VALUE; }).wait();
        }"""
    main = """#include <fill.hpp>
        int main(int count, char **) {
          sycl::queue q;
          int *a = sycl::malloc_shared<int>(4, q);
          fill(q, a, 3 + count);
          return a[3] == VALUE + seven() ? 0 : 9;
        }"""
    header = "#include <sycl/sycl.hpp>\nvoid fill(sycl::queue &, int *, int);\nint seven();"
    write({"fill.cpp": kernel, "main.cpp": main, "i/fill.hpp": header, "plain.cpp": "int seven() { return 7; }"})
    build = """icpx -fsycl -fsycl-targets=spir64 -O3 -I i -DVALUE=8 -MMD -c fill.cpp plain.cpp &&
        ar rc libfill.a fill.o && clang++ -fsycl -Ii -DVALUE=1 main.cpp plain.o -L. -lfill -o program && ./program"""
    done = execute(tmp_path, "--", "sh", "-c", build)
    assert done.returncode == 0, done.stderr
    assert "i/fill.hpp" in Path("fill.d").read_text(encoding="utf-8")
    traced = execute(tmp_path, "--trace", "--", "./program", "one too many")
    assert traced.returncode == 1 and "error: fill.cpp:3: out of bounds" in traced.stdout


def test_a_plain_runs_fault_names_the_parameter(project):
    assert "writes a[8], but it has 8 elements" in execute(project, "--device", "sim", "build/sums", "overrun").stderr
