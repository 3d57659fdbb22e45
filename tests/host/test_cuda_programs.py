"""Whole CUDA programs, on the simulator and on a GPU. The expected outputs are a real GPU's."""

import importlib
import os
import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import gpulab
from gpulab.dialects import cuda
from gpulab.dialects.cuda import programs as builder
from gpulab.dialects.cuda.programs import compilers
from gpulab.model.device import Device
from gpulab.model.source import Source
from gpulab.runtime import programs
from gpulab.toolchains import cache

HERE = Path(__file__).parent
TUTORIALS = sorted(path.stem for path in (HERE / "cuda").glob("*.cu"))
DEVICES = ["sim", pytest.param("gpu", marks=pytest.mark.gpu)]


def text(name):
    return (HERE / name).read_text(encoding="utf-8")


def run(name, **options):
    return gpulab.program(text(name), "cuda").run(stream=False, **options)


def mistake(mode, device="sim", **options):
    return run("cuda_errors/mistakes.cu", stdin=mode, device=device, **options)


def marked(word):
    lines = text("cuda_errors/mistakes.cu").splitlines()
    (number,) = [number for number, line in enumerate(lines, 1) if line.endswith(f"// {word}")]
    return number


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", TUTORIALS)
def test_a_tutorial_prints_what_a_gpu_prints(name, device):
    result = run(f"cuda/{name}.cu", device=device)
    assert result.stdout == text(f"cuda/{name}.txt")
    assert result.returncode == (1 if name == "hello" else 0)
    assert (result.device.kind, result.trace) == (device, None)
    timed = name == "streams" and device == "sim"
    assert ["are estimates for NVIDIA H100" in note.message for note in result.notes] == [True] * timed


@pytest.mark.parametrize("name", TUTORIALS)
def test_a_tutorial_traces_clean(name):
    result = run(f"cuda/{name}.cu", trace=True)
    assert result.stdout == text(f"cuda/{name}.txt")
    assert result.trace.launches and result.trace.findings == []


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("mode", ["misuse", "omit", "null", "misaligned", "assert", "trap"])
def test_error_codes_are_a_gpus(mode, device):
    recorded = dict(part.split("\n", 1) for part in text("cuda_errors/codes.txt").split("=== ")[1:])
    assert run("cuda_errors/codes.cu", stdin=mode, device=device).stdout == recorded[mode]


@pytest.mark.parametrize(
    ("mode", "words", "crashes"),
    [
        ("host-read", "Only kernels can read or write that", True),
        ("swapped", "says host-to-device, but its source is device memory", False),
        ("too-long", "256 bytes at offset 0 of device memory (128 bytes, allocated at line 20)", False),
        ("too-deep", "192 bytes at offset 0 of device memory (128 bytes", False),
        ("bad-host", "host pointer is wrong", True),
        ("unchecked", "never checked", False),
        ("checked", "4096 threads, but gpulab simulator allows at most 1024", False),
        ("overrun", "data[32]", False),
        ("host-pointer", "ordinary host memory for `data`", False),
        ("freed", "already freed", True),
        ("past-managed", "outside managed memory", True),
        ("double-free", "already freed", False),
        ("huge", "Use smaller arrays", False),
    ],
)
def test_a_mistake_is_explained_at_its_line(mode, words, crashes):
    result = mistake(mode)
    assert words in result.notes[-1].message
    assert {note.line for note in result.notes} == {marked(mode)}
    assert words in result.stderr
    assert (result.stdout, result.returncode) == ("before\n", -signal.SIGSEGV if crashes else 0)


@pytest.mark.parametrize(("mode", "words"), [("unwaited", "cudaDeviceSynchronize"), ("stack", "stack ran out")])
def test_a_mistake_with_no_one_line_is_explained(mode, words, stack_limit):
    stack_limit(8 << 20)
    assert words in mistake(mode).stderr


@pytest.mark.gpu
@pytest.mark.parametrize(("mode", "words"), [("unchecked", "never checked"), ("host-read", 'device="sim"')])
def test_a_gpu_points_to_the_simulator(mode, words):
    assert words in mistake(mode, "gpu").stderr
    assert mistake("checked", "gpu").stderr == ""


@pytest.mark.parametrize(
    ("mode", "kind", "name"),
    [
        ("overrun", "out-of-bounds", "data[32]"),
        ("unfilled", "uninitialized", "in[0]"),
        ("short-row", "out-of-bounds", "table[1][32]"),
    ],
)
def test_findings_have_the_learners_names_and_lines(mode, kind, name):
    (finding,) = mistake(mode, trace=True).trace.findings
    assert (finding.kind, finding.line) == (kind, marked(f"{mode}-finding"))
    assert name in finding.message


@pytest.mark.parametrize(
    ("mode", "found"),
    [
        ("host-read", ["error host-fault"]),
        ("swapped", ["error invalid-call"]),
        ("unchecked", ["error failed-launch", "warning unchecked-error"]),
        ("huge", ["warning failed-allocation"]),
        ("hasty", ["error race"]),
        ("patient", []),
        ("right", []),
    ],
)
def test_a_trace_has_the_findings_about_the_host_too(mode, found):
    result = mistake(mode, trace=True)
    assert [f"{note.severity} {note.kind}" for note in result.notes] == found
    assert result.trace.findings == list(result.notes)
    for note in result.notes:
        assert isinstance(note, gpulab.Finding) and (note.file, note.other_file) == (None, None)
        assert note.line == marked(mode) and str(note) in str(result.trace)


def test_a_host_pointer_is_the_cause_of_its_stray_accesses():
    trace = mistake("host-pointer", trace=True).trace
    assert [each.kind for finding in trace.findings for each in finding.unfolded] == ["host-pointer", "out-of-bounds"]
    assert "ordinary host memory" in gpulab.show_trace(trace, finding=0)._repr_mimebundle_()["image/svg+xml"]


def test_a_trap_is_not_taken_for_an_assert_by_its_words():
    source = """#include <stdio.h>
    __global__ void k() { __trap(); }  // in place of an assert
    int main() { k<<<1, 1>>>(); puts(cudaGetErrorName(cudaDeviceSynchronize())); }"""
    assert gpulab.program(source).run(device="sim", stream=False).stdout == "cudaErrorLaunchFailure\n"


def test_a_bug_in_two_launches_is_one_finding_for_each_array():
    source = """__global__ void k(int *a, int *b, int first) { (first ? a : b)[threadIdx.x] = 0; }
    int main() {
        int *a, *b;
        cudaMalloc(&a, 16), cudaMalloc(&b, 16);
        k<<<1, 5>>>(a, b, 1), k<<<1, 6>>>(a, b, 0), k<<<1, 7>>>(a, b, 1);
    }"""
    in_a, in_b = gpulab.program(source).run(trace=True, stream=False).trace.findings
    assert "a[4]" in in_a.message and "b[4]" in in_b.message and (in_a.count, in_b.count) == (1 + 3, 2)


def test_a_trace_names_kernels_and_arrays():
    (launch,) = run("cuda/pitched_transpose.cu", trace=True).trace.launches
    assert (launch.kernel, launch.grid, launch.block) == ("transpose", (2, 1, 1), (4, 4, 1))
    assert {a.name: (a.dtype, a.shape) for a in launch._arrays} == {"in": ("f4", (3, 128)), "out": ("f4", (5, 128))}
    (launch,) = run("cuda/matrix_multiply.cu", trace=True).trace.launches
    assert {"A.elements", "B.elements", "C.elements", "As", "Bs"} == {array.name for array in launch._arrays}


@pytest.mark.parametrize(
    ("threads", "gaps"),
    [
        ("10 4", []),
        ("8 4", ["8 of the 40 elements of out are never written", "columns 8 to 9 are left out"]),
        ("10 3", ["10 of the 40 elements of out are never written", "row 3 is left out"]),
    ],
)
def test_a_gap_in_a_pitched_row_is_noted_and_its_padding_is_not(threads, gaps):
    said = str(run("cuda_errors/pitched_gap.cu", stdin=threads, trace=True).trace)
    assert said.count("never written") == bool(gaps) and all(words in said for words in gaps), said


@pytest.mark.parametrize("device", DEVICES)
def test_a_devices_hints_can_be_read_back(device):
    assert run("cuda_errors/hints.cu", device=device).stdout == "blocking 0, shared 0\nblocking 1, shared 1\nbanks 1\n"


def test_each_call_that_is_served_has_its_name_for_a_threads_own_default_stream():
    program = gpulab.program(text("cuda_errors/per_thread.cu"), flags=["--default-stream=per-thread"])
    assert program.run(device="sim", stream=False).stdout == "7\n"


def test_the_log_has_every_call_with_its_true_direction():
    result = mistake("right")
    assert [(call.kind, call.detail, call.nbytes) for call in result._calls] == [
        ("allocate", "device", 128),
        ("allocate", "device", 128),
        ("allocate", "managed", 4096),
        ("copy", "host-to-device", 128),
        ("launch", "twice", 0),
        ("copy", "device-to-host", 64),
        ("free", "device", 128),
    ]
    assert result.stderr == "" and all(call.ok for call in result._calls)
    refused = mistake("swapped")._calls[-1]
    assert (refused.detail, refused.ok) == ("device-to-host", False)


@pytest.mark.parametrize("mode", ["spin", "loop"])
def test_an_endless_program_is_stopped(mode):
    with pytest.raises(gpulab.KernelTimeout):
        mistake(mode, timeout=0.5)
    assert mistake("right").returncode == 0


def test_output_streams_and_stdin_is_read(capsys):
    result = gpulab.program(text("cuda/device_query.cu")).run(device="sim", stdin="77")
    assert result.stdout.endswith("last: 76\n")
    assert tuple(capsys.readouterr()) == (result.stdout, result.stderr)
    assert repr(result) == "The program ran on the simulator and ended with exit status 0."


@pytest.mark.parametrize(
    ("source", "line", "words"),
    [
        ("int main() {\n  int a = 1\n  return a;\n}", 2, 'expected a ";"'),
        ("#include\nint main() {}", 1, "web page"),
        ("__global__ void k() {}\nint main() {\n  k<<>>();\n}", 3, "<<<grid, block>>>"),
        ('\n#include "../common/book.h"\nint main() {}', 2, "with -I"),
        ("#include <helper_cuda.h>\nint main() {}", 1, "NVIDIA's samples"),
        ("int f();\nint main() {\n  return f();\n}", 3, "`f()` is declared but has no body"),
        ("__global__ void k(int *p) { __shared__ int a[99999]; a[*p] = 1; *p = a[1]; }", None, "too much shared"),
        ("__global__ void k() {}", None, "no main()"),
        ("int main() {\n\u00a0 return 0;\n}", 2, "U+00A0"),
        (" \n", None, "empty"),
    ],
)
def test_a_compile_error_is_at_the_learners_line(source, line, words):
    with pytest.raises(gpulab.CompileError) as caught:
        gpulab.program(source).run(device="sim")
    assert words in str(caught.value)
    assert caught.value.line == line


def test_a_missing_runtime_function_is_named():
    source = "int main() {\n  cudaIpcMemHandle_t handle;\n  cudaIpcGetMemHandle(&handle, 0);\n}"
    with pytest.raises(gpulab.Unavailable, match=r"has no cudaIpcGetMemHandle\.\n +3 \|"):
        gpulab.program(source).run(device="sim")


@pytest.mark.parametrize("options", [{"timeout": 0}, {"timeout": "1"}, {"stdin": 3}, {"device": "tpu"}])
def test_bad_options_are_refused(options):
    with pytest.raises(gpulab.LaunchError, match=next(iter(options))):
        gpulab.program("int main() {}").run(**options)


def test_only_two_dialects_have_programs():
    with pytest.raises(gpulab.LaunchError, match=r"gpulab\.kernel"):
        gpulab.program("void main() {}", "glsl")


def test_a_language_may_have_programs_and_no_kernels(monkeypatch):
    monkeypatch.setattr(cuda, "DIALECT", replace(cuda.DIALECT, kernels=None))
    assert run("cuda/reduction.cu", device="sim").stdout == text("cuda/reduction.txt")
    with pytest.raises(gpulab.LaunchError, match="whole programs only"):
        gpulab.kernel("__global__ void k() {}")


def test_another_system_is_told_the_way_round(monkeypatch):
    program = gpulab.program("int main() {}")
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(gpulab.Unavailable, match="WSL"):
        program.run()


@pytest.mark.parametrize("device", DEVICES)
def test_a_moved_cache_runs_with_no_compiler(device, tmp_path, monkeypatch):
    source = text("cuda/reduction.cu")
    built = builder.build(Source.of(source), Device("simulator", "sim", ("cuda",)))
    shutil.copytree(built, tmp_path / "moved here" / cache.COMPILED / built.parent.name / built.name)
    monkeypatch.setenv("GPULAB_STORE", os.pathsep.join(map(str, [*cache.stores(), tmp_path / "moved here"])))
    monkeypatch.setattr(compilers, "choose", lambda *_: pytest.fail("it looked for a compiler"))
    assert gpulab.program(source).run(device=device, stream=False).stdout == text("cuda/reduction.txt")


def test_conda_forges_compilers_build_a_program(monkeypatch, tmp_path):
    monkeypatch.setattr(compilers, "system_nvccs", list)
    monkeypatch.setattr(compilers, "system_gxx", lambda: None)
    tools = compilers.choose((13,), "compute_80")
    assert tools.static_cxx and tools.nvcc.parent.parent.name.startswith("nvcc-13")
    source, device = Source.of(text("cuda_errors/mistakes.cu")), gpulab.runtime.discovery.choose("cuda", "sim")
    builder._build(source, (13,), "compute_80", tmp_path)
    result = programs.execute(source, "cuda", tmp_path, device, subprocess.Popen, stdin=b"host-read")
    assert (result.stdout, result.notes[0].line) == ("before\n", marked("host-read"))


def test_managed_memory_read_without_waiting_gets_a_note():
    (note,) = mistake("hasty").notes
    assert note.line == marked("hasty") and "cudaDeviceSynchronize()" in note.message
    assert not mistake("patient").notes


def test_by_default_only_a_program_that_shows_no_progress_is_stopped(monkeypatch):
    importlib.import_module("ipykernel")  # as a script may, with nobody there to stop it
    monkeypatch.setattr(programs, "PATIENCE", 0.5)
    for mode in "spin", "loop":
        with pytest.raises(gpulab.KernelTimeout, match=r"0\.5 s"):
            mistake(mode)
    monkeypatch.setattr(programs, "PATIENCE", 2)
    assert mistake("steady").returncode == 0


@pytest.mark.parametrize("trace", [False, True])
def test_the_host_can_copy_a_string_that_a_kernel_points_to(trace):
    source = """#include <stdio.h>
    __global__ void complain(const char** text) { *text = "too large"; }
    int main() {
        const char** text;
        char copy[10] = {};
        cudaMallocManaged(&text, sizeof *text);
        complain<<<1, 1>>>(text);
        cudaDeviceSynchronize();
        int status = cudaMemcpy(copy, *text, sizeof copy, cudaMemcpyDeviceToHost);
        printf("%d %s", status, copy);
        cudaFree(text);
    }"""
    result = gpulab.program(source).run(device="sim", trace=trace, stream=False)
    assert (result.stdout, result.notes) == ("0 too large", ())


@pytest.mark.parametrize(
    "line, reads",
    [('scanf("%d", &n);', True), ("std::cin >> n;", True), ('// scanf("%d", &n);', False), ('puts("cin >>");', False)],
)
def test_only_code_reads_input(line, reads):
    assert programs.reads_input(line) == reads
