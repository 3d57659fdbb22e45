"""The device card, the occupancy explorer, the memory diagram, the grader's picture, and saving."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest
from traced import CASES, case

import gpulab
from gpulab import hardware
from gpulab.dialects.cuda import compiler, toolchain
from gpulab.dialects.cuda.registers import registers
from gpulab.sim import SIMULATOR
from gpulab.views import properties
from gpulab.views.render import theme
from gpulab.views.verdicts import elements_svg


def kernel(name):
    return gpulab.kernel(CASES[name]["source"])


@pytest.mark.parametrize("name", hardware.DESCRIBED)
def test_the_card_draws_each_sm_and_tells_each_property(name):
    device, card = hardware.described(name), gpulab.show_device(name)
    assert sum(tip.startswith("SM ") for _, tip, _ in card._canvas.spots) == device.properties["multiprocessors"]
    assert all(f">{value}<" in card.svg for _, _, value in properties.rows(device))
    assert "not a GPU in this machine" in str(card)


def test_a_device_that_does_not_count_its_units_is_not_given_a_count():
    limits = {"max_threads_per_block": 1024, "max_shared_per_block": 32768}
    card = gpulab.show_device(gpulab.Device("A <GL> driver", "cpu", ("glsl",), limits))
    assert "does not say how many compute units" in card.svg
    assert "A &lt;GL&gt; driver" in card.svg


def test_the_simulator_is_not_drawn_as_a_chip():
    bundle = SIMULATOR._repr_mimebundle_()
    assert "no chip" in bundle["text/plain"]
    assert "The chip" not in bundle["image/svg+xml"]


@pytest.mark.parametrize(
    ("options", "verdict"),
    [
        ({"block": 256}, "The SM is full"),
        ({"block": 32}, "Limited by block slots: 16 of the 32"),
        ({"block": (16, 16), "registers": 128}, "Limited by registers: 16 of the 32"),
        ({"shared_bytes": 40_000}, "Limited by shared memory: 8 of the 32"),
        ({"block": 768}, "Limited by warp slots: 24 of the 32"),
        ({"block": 1024, "registers": 100}, "cannot be launched: it needs more registers"),
        ({"block": 2048, "registers": 16}, "cannot be launched: a block may have at most 1,024 threads"),
    ],
)
def test_occupancy_names_the_limit_that_binds(options, verdict):
    assert verdict in str(gpulab.show_occupancy(device="T4", **options))


def test_occupancy_takes_a_kernels_own_needs():
    source = """__global__ void __launch_bounds__(1024, 2) few(float* a) { a[threadIdx.x] *= 2; }
    __global__ void many(float* a) {
        __shared__ float tile[512];
        float x[64];
        for (int j = 0; j < 64; j++) x[j] = a[j * 999 + threadIdx.x];
        tile[threadIdx.x] = x[0];
        __syncthreads();
        for (int j = 0; j < 64; j++) a[j * 777 + threadIdx.x] = x[j] * tile[j];
    }"""
    few, many = (gpulab.kernel(source, name=name) for name in ("few", "many"))
    device = hardware.described("H100")
    assert registers(few._compiled, device) <= 32 < 64 < registers(many._compiled, device)
    said = str(gpulab.show_occupancy(many, device=device, shared_bytes=1024))
    assert "3 KiB of shared memory" in said
    assert "Limited by registers" in said


@pytest.mark.gpu
def test_registers_are_those_that_the_driver_reports(tmp_path):
    import cupy

    compiled, device = kernel("matmul_tiled")._compiled, gpulab.devices()[0]
    target = toolchain.target_for(device.properties["compute_capability"])
    (tmp_path / "k.cubin").write_bytes(compiler.optimized(compiled, target).cubin)
    function = cupy.RawModule(path=str(tmp_path / "k.cubin")).get_function(compiled.products["entry"])
    assert registers(compiled, device) == function.num_regs


def test_a_kernels_variables_sit_in_their_spaces():
    said = str(gpulab.show_memory(kernel("matmul_tiled"), device="T4"))
    assert "Shared memory: ta[16][16], tb[16][16]" in said
    assert "Global memory: a[], b[], c[]" in said
    assert re.search(r"Registers: n, .*\bsum\b", said)
    assert re.search(r"Constant memory: \w+\[\d+\]", str(gpulab.show_memory(kernel("convolve_constant"), device="T4")))


def test_a_traces_traffic_is_on_the_arrows():
    said = str(gpulab.show_memory(kernel("transpose_tiled"), case("transpose_tiled"), device="T4"))
    assert "Global memory: in[16384], out[16384]" in said
    assert "global traffic: 64 KiB read, 64 KiB written" in said
    assert "shared traffic: 64 KiB read, 64 KiB written" in said


@pytest.mark.parametrize("show", [gpulab.show_memory, gpulab.show_occupancy, gpulab.show_trace, gpulab.show_device])
def test_the_wrong_kind_of_thing_is_refused(show):
    with pytest.raises(TypeError, match=r"kernel|device") as caught:
        show(256)
    assert isinstance(caught.value, gpulab.Error)


def test_a_kind_names_a_device_as_it_does_in_a_launch(monkeypatch):
    monkeypatch.setattr("gpulab.runtime.discovery.devices", lambda: [gpulab.runtime.discovery.choose("cuda", "sim")])
    assert "The simulator." in str(gpulab.show_device("sim"))
    with pytest.raises(gpulab.LaunchError, match=r"No GPU.*T4"):
        gpulab.show_device("gpu")


def test_an_answers_elements_are_counted_and_a_large_one_is_enlarged_at_its_fault():
    wrong, unwritten = np.zeros((2, 1000, 1000), bool)
    wrong[700, 100:103] = unwritten[999] = True
    svg = elements_svg("<out>", wrong, unwritten)
    text = "".join(ElementTree.fromstring(svg).itertext())
    assert "998,997 right, 3 wrong, 1,000 never written" in text
    assert "<out>[672:704, 96:128]" in text
    assert len(svg) < 20_000
    assert "0 right" in elements_svg("empty", np.zeros(0, bool))


def test_a_saved_picture_stands_alone_in_plain_colours(tmp_path):
    picture = gpulab.show_grid(3, 8, 30)
    for dark, paper in ((False, "#ffffff"), (True, "#111111")):
        picture.save(tmp_path / "grid.svg", dark=dark)
        text = (tmp_path / "grid.svg").read_text(encoding="utf-8")
        assert ElementTree.fromstring(text).get("width") == "700"
        assert f".paper, text.paper {{ fill: {paper}; }}" in text
        assert not re.search(r"var\(|@media|href|<script", text)
    with pytest.raises(ValueError, match=r"must end in \.svg"):
        picture.save(tmp_path / "grid.png")
    with pytest.raises(gpulab.Error, match=r"Cannot save as .*absent.grid\.svg: No such"):
        picture.save(tmp_path / "absent" / "grid.svg")


def _light(colour):
    """Linear red, green and blue."""
    channels = np.array([int(colour[n : n + 2], 16) for n in (1, 3, 5)]) / 255
    return np.where(channels <= 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)


@pytest.mark.parametrize("look", ["light", "dark"])
def test_text_has_the_contrast_that_wcag_asks(look):
    brightness = {name: _light(value) @ [0.2126, 0.7152, 0.0722] + 0.05 for name, value in theme.palette(look).items()}
    pairs = [(ink, "paper") for ink in ("ink", "soft", "read", "write", "both", "good", "bad")]
    pairs += [("ink", ground) for ground in brightness if ground.endswith(("-pale", "-mid")) or ground == "grey"]
    ratios = {(a, b): max(brightness[a] / brightness[b], brightness[b] / brightness[a]) for a, b in pairs}
    assert {pair: ratio for pair, ratio in ratios.items() if ratio < 4.5} == {}
