"""CUDA's driver API and NVRTC, on the simulator and on a GPU. The expected outputs are a real GPU's."""

import subprocess
from pathlib import Path

import pytest

import gpulab
from gpulab import dialects
from gpulab.dialects.cuda.driver import origins, ptx
from gpulab.dialects.cuda.programs.objects import Carried
from gpulab.model.errors import NotSimulated
from gpulab.runtime import gathering, programs
from gpulab.sim import SIMULATOR

HERE = Path(__file__).with_name("driver")
DEVICES = ["sim", pytest.param("gpu", marks=pytest.mark.gpu)]
PRINTED = {
    "cubin": "0 2 126\n",
    "ptx": "63 62 0\n",
    "linked": "1 2 64\n",
    "streams": "42 42 42\n",
    "texture": "0 3 189\n",
    "address": "63 62 0\n",
    "runtime": "0 2 126\n",
    "graph": "0 16 63\n",
    "mapped": "0 2 126\n",
}


@pytest.fixture(autouse=True)
def beside_the_programs(monkeypatch):
    monkeypatch.chdir(HERE)


def run(name, *args, **options):
    return gpulab.program(Path(name), flags=["-lcuda", "-lnvrtc"]).run(args=args, stream=False, **options)


def line_with(words):
    lines = (HERE / "uses.cpp").read_text(encoding="utf-8").splitlines()
    return next(number for number, line in enumerate(lines, 1) if words in line)


@pytest.mark.parametrize("device", DEVICES)
def test_error_codes_are_a_gpus(device):
    assert run("codes.cpp", device=device).stdout == (HERE / "codes.txt").read_text(encoding="utf-8")


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("use", PRINTED)
def test_a_right_use_prints_what_a_gpu_prints(use, device):
    result = run("uses.cpp", use, device=device)
    assert (result.stdout, result.stderr) == (PRINTED[use], "")


def test_the_driver_names_the_errors_of_a_capture_and_takes_the_runtimes_arrays():
    names = "CUDA_ERROR_STREAM_CAPTURE_UNMATCHED CUDA_ERROR_STREAM_CAPTURE_ISOLATION CUDA_ERROR_CAPTURED_EVENT"
    assert (
        run("with_runtime.cu", device="sim").stdout
        == f"{names} 7 CUDA_SUCCESS b70g CUDA_SUCCESS CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE "
    )


@pytest.mark.parametrize("mode", ["garbage", "pointer", "freed", "reset"])
def test_an_array_that_is_not_live_is_refused(mode):
    result = run("stray_arrays.cu", mode, device="sim")
    assert (result.stdout, result.returncode) == ("1 " * 13, 0)
    assert len({note.line for note in result.notes if "CUDA array was never made" in note.message}) == 13


def test_a_live_array_is_not():
    result = run("stray_arrays.cu", "live", device="sim")
    assert (result.stdout, result.notes) == ("0 " * 12, ())


def test_host_memory_is_not_taken_for_the_devices_with_no_limit_on_the_stack(stack_limit):
    stack_limit(-1)
    assert run("uses.cpp", "mapped").stdout == PRINTED["mapped"]


@pytest.mark.parametrize("use", PRINTED)
def test_a_right_use_traces_clean(use):
    result = run("uses.cpp", use, trace=True)
    assert result.stdout == PRINTED[use]
    assert len(result.trace.launches) == 1 and result.trace.findings == []


@pytest.mark.parametrize(
    ("use", "kind", "file", "line", "words"),
    [
        ("cubin", "out-of-bounds", "kernels.cu", 4, "values[64]"),
        ("ptx", "race", "kernels.cu", 10, "shared array `tile`"),
        ("linked", "out-of-bounds", "bump.ptx", 12, "values[256]"),
        ("streams", "race", "uses.cpp", line_with("CHECK(cuLaunchKernel("), "cuStreamWaitEvent"),
        ("texture", "invalid-call", "uses.cpp", line_with('"mangled"'), 'extern "C"'),
        ("address", "invalid-call", "uses.cpp", line_with("CHECK(cuLaunchKernel("), "kernelParams[0]"),
    ],
)
def test_a_wrong_use_is_found_at_its_line(use, kind, file, line, words):
    findings = run("uses.cpp", use, "wrong", trace=True).trace.findings
    finding = next(each for each in findings if each.kind == kind)
    assert (finding.severity, finding.file) == ("error", file) and line in (finding.line, finding.other_line)
    assert words in finding.message


def test_machine_code_with_no_source_is_refused(monkeypatch):
    monkeypatch.setattr(origins, "of", lambda image: ("", None))
    result = run("uses.cpp", "cubin", device="sim")
    assert result.stdout.endswith("error 209\n") and "needs the source of this cubin" in result.notes[0].message
    assert run("uses.cpp", "ptx", device="sim").stdout == PRINTED["ptx"]


def test_a_strangers_program_has_no_file_read_or_compiled_for_it():
    source = gathering.given([Path("uses.cpp")], flags=["-lcuda", "-lnvrtc"]).read()
    folder = dialects.programs("cuda").build(source, SIMULATOR)
    for use in ("cubin", "linked"):
        with pytest.raises(NotSimulated, match="sandbox"):
            programs.execute(source, "cuda", folder, SIMULATOR, subprocess.Popen, args=[use])


def test_ptx_from_an_old_compiler_on_windows_is_taken():
    text = '.version 1.4\n.target sm_10\n.file 1 "c:\\x\\k.cu"\n.entry k() { ret; }'
    ptx.check([text.encode()])
    assert ptx.unit(text, lambda path: None) == Carried((), text)


def test_only_instructions_get_a_line_of_their_own():
    text = ".global .u64 table[2] = {\nfirst,\nsecond };\n.entry k() {\n// call f;\nL: ret;\n.loc 7 7 7\n@p bra L;\n}"
    marked = ptx.with_own_lines(Carried((), text), "k.ptx").optimized.splitlines()
    assert [line for line in marked if line.startswith(".loc")] == [".loc 1 6 0", ".loc 1 8 0"]


@pytest.mark.parametrize("kept", ["in its file", "edited", "in no file"])
def test_a_stored_module_names_the_latest_text_unless_its_own_is_still_there(kept, tmp_path, monkeypatch):
    monkeypatch.setenv("GPULAB_CACHE", str(tmp_path / "cache"))
    texts = {"first": "// k\n", "second": "\n\n// k\n"}
    for name, text in texts.items():
        (folder := tmp_path / name).mkdir()
        if kept != "in no file":
            (folder / "k.cu").write_text(texts["second"] if kept == "edited" else text, encoding="utf-8")
        monkeypatch.chdir(folder)
        origins.keep(b"the same code", [[text, "k.cu", str(folder)], [], [], []])
    monkeypatch.chdir(tmp_path / "first")
    _, ((text, _, _), *_) = origins.of(b"the same code")
    assert text == texts["first" if kept == "in its file" else "second"]
