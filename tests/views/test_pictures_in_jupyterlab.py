"""Pictures and cards, driven as a learner would in one real JupyterLab.

Set GPULAB_SCREENSHOTS to a folder to keep pictures of them.
"""

import io
import json
import os
import re
from pathlib import Path
from xml.etree import ElementTree

import nbformat
import pytest
from grader_answers import INDEX, vector_add
from nbconvert import HTMLExporter
from notebook_driver import ROOT, jupyterlab
from PIL import Image
from playwright.sync_api import expect

WIDGET = "application/vnd.jupyter.widget-view+json"
SET_UP = f"""
import sys
sys.path.insert(0, {str(ROOT / "tests")!r})
import numpy as np
import gpulab
from traced import blur, case

def place(tip):
    from gpulab.views.render.live import _recent
    box = next(box for box, text, _ in _recent[-1]._picture._canvas.spots if text.startswith(tip))
    print(list(box.centre))
"""


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with jupyterlab(tmp_path_factory.mktemp("lab")) as lab:
        lab.create("pictures.ipynb")
        lab.run(SET_UP)
        yield lab
        assert [url for url in lab.requests if not url.startswith((lab.address, "blob:", "data:", "file:"))] == []


class Shown:
    """The live picture that an expression makes."""

    def __init__(self, lab, expression=None):
        """With no expression, it is the picture that is there already."""
        self.lab, self.page = lab, lab.page
        self.outputs = expression and lab.run(f"picture = {expression}\npicture")
        self.stage, self.tip = self.page.locator(".gpulab-stage"), self.page.locator(".gpulab-tip")
        self.svg = self.stage.locator("svg")
        expect(self.svg).to_be_visible()

    def point(self, tip):
        """Move the mouse to the spot whose tip begins so."""
        x, y = json.loads(self.lab.ask(f"place({tip!r})"))
        box = self.svg.bounding_box()
        scale = box["width"] / 700
        self.page.mouse.move(box["x"] + x * scale, box["y"] + y * scale)
        expect(self.tip).to_contain_text(tip.split("\n")[0])

    def click(self, tip):
        self.point(tip)
        self.page.mouse.down()
        self.page.mouse.up()

    def control(self, label):
        return self.page.locator(".gpulab-controls > *").filter(has=self.page.get_by_text(label, exact=True)).last

    def slide(self, label, value):
        readout = self.control(label).get_by_role("spinbutton")
        readout.fill(str(value))
        readout.press("Enter")

    def choose(self, label, option):
        self.page.locator(".gpulab-controls").get_by_label(label, exact=True).select_option(label=option)

    def press(self, name):
        self.page.locator(".gpulab-live").get_by_role("button", name=name).click()

    def says(self, text):
        expect(self.svg).to_contain_text(text)

    def lit(self, colour):
        """How many cells pointing has lit in this colour."""
        paths = self.svg.locator(f".gpulab-lit .{colour}").all()
        return sum(path.get_attribute("d").count("M") for path in paths)

    def keep(self, name):
        if folder := os.environ.get("GPULAB_SCREENSHOTS"):
            self.page.locator(".gpulab-live").screenshot(path=Path(folder) / f"{name}.png")

    def spot(self, text):
        """Click on some text of the drawing."""
        box = self.svg.locator("text", has_text=text).first.bounding_box()
        self.page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


def brightness(locator):
    """Of the top left corner, from 0 to 255."""
    return Image.open(io.BytesIO(locator.screenshot())).convert("L").getpixel((4, 4))


def test_pointing_at_a_thread_works_out_its_index_without_python(lab):
    shown = Shown(lab, "gpulab.show_grid((3, 2), (4, 4), (7, 10))")
    shown.point("thread (3, 2) of block (1, 1)")
    expect(shown.tip).to_contain_text("warp 0, lane 11")
    expect(shown.tip).to_contain_text("x = blockIdx.x * blockDim.x + threadIdx.x = 1 * 4 + 3 = 7")
    expect(shown.tip).to_contain_text("element a[6, 7]")
    assert shown.lit("ink") == 1
    shown.keep("grid")

    box = shown.svg.bounding_box()
    x, y = json.loads(lab.ask("place('thread (3, 3) of block (2, 1)')"))
    sent = len(lab.sent)
    lab.page.mouse.move(box["x"] + x, box["y"] + y, steps=5)
    expect(shown.tip).to_contain_text("idle")
    assert len(lab.sent) == sent


def test_the_grid_follows_its_controls(lab):
    shown = Shown(lab, "gpulab.show_grid(4, 8, 28)")
    shown.slide("grid x", 3)
    shown.says("4 of the 28 elements of the array are never reached")
    lab.page.get_by_label("grid-stride loop").check()
    shown.says("i += 24")
    expect(shown.svg).not_to_contain_text("never reached")
    shown.choose("colour", "lane")
    shown.says("lanes 0 to 31")
    shown.press("3-D")
    shown.choose("words", "SYCL")
    shown.says("x = item.get_group(2) * item.get_local_range(2) + item.get_local_id(2)")
    shown.slide("array z", 4)
    shown.says("An array of 4 \N{MULTIPLICATION SIGN} 4 \N{MULTIPLICATION SIGN} 7")


def test_a_typed_formula_is_drawn_and_a_bad_one_is_explained(lab):
    shown = Shown(lab, "gpulab.show_grid(4, 8, 32)")
    box, trouble = shown.control("index").locator("input"), lab.page.locator(".gpulab-trouble")
    box.fill("<b>i</b>")
    box.press("Enter")
    expect(trouble).to_contain_text("'<b>i</b>' is not a formula")
    shown.slide("grid x", 5)
    shown.says("4 blocks of 8 threads")
    box.fill("blockIdx.x + threadIdx.x  // mended")
    box.press("Enter")
    shown.says("5 blocks of 8 threads")
    shown.says("reached by more than one thread")
    expect(trouble).to_be_hidden()


def test_the_keyboard_does_what_the_mouse_does(lab):
    shown = Shown(lab, "gpulab.show_grid(4, 8, 28)")
    lab.page.get_by_label("grid-stride loop").focus()
    for key in ("Tab", "ArrowRight", "ArrowLeft"):
        lab.page.keyboard.press(key)
    expect(shown.tip).to_contain_text("thread 4 of block 1")
    lab.page.keyboard.press("Enter")
    shown.says("1 * 8 + 4 = 12")
    lab.page.keyboard.press("ArrowDown")
    expect(shown.tip).to_contain_text(re.compile(r"^a\[\d+\]"))

    shown.control("block x").get_by_role("slider").press("ArrowRight")
    shown.says("4 blocks of 9 threads")
    lab.page.get_by_label("colour", exact=True).press("ArrowDown")
    shown.says("a colour for each warp")
    lab.page.keyboard.press("Escape")
    expect(lab.page.locator(".gpulab-live :focus")).to_have_count(0)


def test_a_million_threads_zoom_down_to_one(lab):
    shown = Shown(lab, "gpulab.show_grid(4096, 256, 1_000_000)")
    shown.click("64 blocks, from block 3904")
    shown.says("thread 0 of block 3904")
    shown.click("block 3906")
    shown.says("thread 0 of block 3906")
    shown.point("thread 64 of block 3906")
    expect(shown.tip).to_contain_text("3906 * 256 + 64 = 1000000 idle")
    shown.keep("grid-million")


def test_a_trace_shows_who_touched_what(lab):
    shown = Shown(lab, "gpulab.show_trace(blur())")
    shown.point("thread 2 of block 2")
    assert (shown.lit("read"), shown.lit("write")) == (3, 1)
    shown.keep("trace")
    shown.click("thread 2 of block 2")
    shown.says("writes out[18] = 57")
    shown.click("in[8]")
    shown.says("thread 6 of block 0 reads it: 8")
    shown.says("thread 0 of block 1 reads it: 8")


def test_a_trace_is_live_as_a_cells_last_line_and_marks_its_finding(lab):
    shown = Shown(lab, "case('reverse_without_barrier')")
    shown.says("race in shared array `buf`")
    assert shown.svg.locator("path.bad").count() == 3  # on the threads, on the elements, and in the legend
    assert shown.svg.locator("text.bad.code").all_text_contents() == ["3", "4"]
    shown.keep("race")


def test_phases_banks_and_branches(lab):
    shown = Shown(lab, "gpulab.show_trace(case('reduce_interleaved'), block=0)")
    shown.press("Barrier phases")
    shown.says("Phase 0")
    shown.point("part[0] ")
    before = shown.tip.text_content()
    shown.slide("phase", 3)
    shown.says("Phase 3")
    shown.point("part[0] ")
    assert shown.tip.text_content().split("\n")[0] != before.split("\n")[0]
    shown.keep("phases")

    shown.press("Sectors and banks")
    shown.says("Bank conflict: 8 passes")
    shown.slide("time", 2)
    shown.says("time 2 of")
    shown.choose("access", "line 4 reads in")
    shown.says("4 sectors: coalesced")
    shown.point("lane 9:")
    expect(shown.tip).to_contain_text("reads in[9], sector 1")

    shown.press("Branches")
    shown.says("line by line")
    shown.slide("warp", 7)
    shown.says("Warp 7 of block 0")
    shown.click("part[t] = in")
    shown.says("Line 4: warp 7")


def test_the_device_card_offers_described_gpus(lab):
    shown = Shown(lab, "gpulab.show_device('T4')")
    shown.says("The chip: 40 SMs")
    shown.choose("device", "NVIDIA H100 (described)")
    shown.says("The chip: 132 SMs")
    shown.says("not a GPU in this machine")
    shown.point("SM 131")
    shown.keep("device")


def test_the_occupancy_explorer_names_the_limit(lab):
    shown = Shown(lab, "gpulab.show_occupancy(block=256, device='T4')")
    shown.says("100% occupancy")
    shown.slide("registers", 128)
    shown.says("Limited by registers: 16 of the 32")
    shown.click("40 KiB:")
    shown.says("Limited by shared memory: 8 of the 32")
    expect(shown.control("shared bytes").get_by_role("spinbutton")).to_have_value("40960")
    shown.keep("occupancy")


def test_the_memory_diagram_speaks_each_dialect(lab):
    shown = Shown(lab, "gpulab.show_memory(case('reduce_interleaved'), device='T4')")
    shown.says("4 KiB read")
    shown.point("part[256]")
    expect(shown.tip).to_contain_text("int32, 1 KiB")
    shown.choose("words", "OpenCL C")
    shown.says("Private memory")
    shown.keep("memory")


def test_the_debugger_by_mouse_and_by_keyboard(lab):
    lab.run("from stepping import walk, walk_arguments\narguments, launch = walk_arguments('cuda')")
    shown, keys = Shown(lab, "d = walk('cuda').debug(*arguments, **launch)"), lab.page.keyboard
    shown.says("thread 0 of block 0 is about to run walk.cu:9")
    shown.slide("block", 1)
    shown.says("thread 0 of block 1")
    shown.click("thread 5 of block 1")
    shown.says("thread 5 of block 1 is about to run")
    shown.click("Run to walk.cu:17")
    shown.says("16 of 32 lanes run this line")
    shown.point("thread 4 of block 1 waits at walk.cu:19")
    expect(shown.tip).to_contain_text("i = 68")
    for key in "sss":
        keys.press(key)
    shown.says("thread 5 of block 1 waits at walk.cu:21")
    shown.keep("debugger")
    shown.press("Step")
    shown.says("32 of 32 lanes run this line")
    keys.press("b")
    shown.says("16 of 32 lanes run this line")
    keys.press("n")
    shown.says("64 just changed")
    assert lab.ask("print(d.line, d.variables['buf'][5])") == "25 9522.0\n"
    lab.page.get_by_label("run to line").fill("27")
    keys.press("Enter")
    shown.says("about to run walk.cu:27")
    shown.stage.focus()
    for key in ("ArrowUp", "ArrowUp", "ArrowUp", "Enter"):
        keys.press(key)
    shown.says("about to run walk.cu:25")
    keys.press("r")
    shown.says("Step 0 of this warp")
    expect(lab.page.locator(".jp-Cell")).to_have_count(1)  # B would have made a cell, and R changed this one


def test_a_finding_opens_the_debugger_and_it_leads_back(lab):
    shown = Shown(lab, "case('reverse_without_barrier')")
    shown.spot("Debug thread 63 of block 0")
    shown.says("thread 63 of block 0 is about to run line 4")
    shown.press("Step")
    shown.says("It just read buf[64]")
    shown.press("Trace")
    shown.says("Source and cost")


def test_code_is_linked_by_line(lab):
    shown = Shown(lab, "gpulab.show_code(blur(), device='T4')")
    shown.press("In order")
    expect(shown.stage).to_have_attribute("data-revision", "1")
    shown.point("STG")
    expect(shown.tip).to_contain_text("stores to global memory")
    assert shown.lit("read") == 1  # its line of source
    shown.choose("device", "NVIDIA H100 (described)")
    shown.says("sm_90")
    shown.keep("code")


def test_a_card_from_failed_to_passed_by_way_of_the_debugger(lab):
    card, notes = lab.page.locator(".gpulab-card"), lab.page.locator(".gpulab-note")
    lab.run("%%exercise vector-add\n" + vector_add("int i = threadIdx.x; if (i < n) out[i] = a[i] + b[i];"))
    expect(card).to_contain_text("Only the first block is right")
    Shown(lab).click("out[256] was never written")
    Shown(lab).says("thread 0 of block 1 is about to run")
    expect(card.get_by_text("Hint 2 of 2")).to_be_hidden()
    card.get_by_text("Hint 1 of 2").click()
    expect(card.get_by_text("Hint 2 of 2")).to_be_visible()
    lab.page.keyboard.press("Escape")
    expect(card.get_by_text("Hint 2 of 2")).to_be_hidden()

    lab.run("%%exercise vector-add\n" + vector_add(f"{INDEX}\nif (i < n) out[i] = a[i] + b[i] + (i == 7);"))
    Shown(lab).click("out[7] is ")
    Shown(lab).says("thread 7 of block 0 is about to run line 4")
    Shown(lab).keep("card")
    lab.run("%%exercise vector-add\n" + vector_add(f"{INDEX}\nout[i] = a[i] + b[i];"))
    expect(notes.first).to_contain_text("out of bounds")
    Shown(lab).spot("Debug thread")
    Shown(lab).says("is about to run line 4")
    lab.run("%%exercise vector-add\n" + vector_add(f"{INDEX}\nout[j] = 0;"))
    expect(notes).to_contain_text('"j" is undefined')
    lab.run("%%exercise vector-add\n" + vector_add(f"{INDEX} if (i < n) out[i] = a[i] + b[i];"))
    expect(card.locator(".verdict")).to_have_text("Passed")
    expect(notes).to_have_count(0)


def test_a_chart_is_shown_once(lab):
    outputs = lab.run("gpulab.plot_roofline({'naive': case('matmul_naive')}, device='T4')")
    assert [sorted(output["data"]) for output in outputs] == [["image/svg+xml", "text/plain"]]
    image = lab.page.locator(".jp-OutputArea-output img")
    expect(image).to_be_visible()
    assert image.evaluate("async image => { await image.decode(); return image.naturalWidth }") <= 700


def test_charts_and_stills_shrink_only_as_far_as_they_can_be_read(lab):
    lab.run(
        "display(gpulab.plot_roofline({'naive': case('matmul_naive')}, device='T4'))\n"
        "display({'image/svg+xml': gpulab.show_grid().svg}, raw=True)"
    )
    images, wide = lab.page.locator(".jp-OutputArea-output img"), lab.page.viewport_size
    measure = "async i => { await i.decode(); return [i.clientWidth, i.parentElement.clientWidth, i.naturalWidth] }"
    expect(images).to_have_count(2)
    assert all(shown == natural for shown, _, natural in (image.evaluate(measure) for image in images.all()))
    lab.page.set_viewport_size(wide | {"width": 820})
    try:
        lab.page.wait_for_function("document.querySelector('.jp-Notebook').clientWidth < 700")
        assert all(
            room < shown == 630 < natural for shown, room, natural in (i.evaluate(measure) for i in images.all())
        )
    finally:
        lab.page.set_viewport_size(wide)


def test_a_picture_can_be_saved_as_it_stands_and_put_in_a_layout(lab):
    shown = Shown(lab, "__import__('ipywidgets').HBox([gpulab.show_grid(4, 8).widget])")
    shown.slide("block x", 5)
    shown.says("4 blocks of 5 threads")
    with lab.page.expect_download() as download:
        shown.press("Save as SVG")
    assert "4 blocks of 5 threads" in "".join(ElementTree.parse(download.value.path()).getroot().itertext())


def test_pictures_share_a_page_and_the_oldest_become_stills(lab):
    lab.run(
        "from unittest import mock\n"
        "with mock.patch('gpulab.views.render.live.MOST_LIVE', 2):\n"
        "    for blocks in (1, 2, 3): display(gpulab.show_grid(blocks, 8, 20))"
    )
    live = lab.page.locator(".gpulab-stage svg")
    expect(live).to_contain_text(["2 blocks of 8", "3 blocks of 8"])
    expect(live).to_have_count(2)
    expect(lab.page.locator(".jp-OutputArea-output img:visible")).to_have_count(1)


@pytest.mark.parametrize("width", [683, 1366])
def test_text_is_readable_and_whole_at_any_width(lab, width):
    """The tests' fonts are DejaVu, the widest that a machine is likely to fall back on."""
    wide = lab.page.viewport_size
    lab.page.set_viewport_size(wide | {"width": width})
    lab.run(
        "trace = case('matmul_one_barrier')\n"
        "display(trace, trace.debug(), gpulab.show_code(blur()), gpulab.show_grid((2, 2, 2), (2, 2, 2)))\n"
        "display(gpulab.show_memory(trace), gpulab.show_occupancy(), gpulab.show_device('T4'))"
    )
    pictures = lab.page.locator(".gpulab-stage svg")
    expect(pictures).to_have_count(7)
    measure = """svg => [...svg.querySelectorAll("text")].map((text) => {
        const { x, width } = text.getBBox();
        return [text.getAttribute("font-size") * svg.getScreenCTM().a, x, x + width, text.textContent];
    })"""
    texts = [text for picture in pictures.all() for text in picture.evaluate(measure)]
    overflow = lab.page.locator(".gpulab-live").evaluate_all("all => all.map((e) => e.scrollWidth - e.clientWidth)")
    lab.page.set_viewport_size(wide)
    assert not (small := [text for size, _, _, text in texts if size < 8 and len(text) > 4]), small
    assert not (cut := [text for _, left, right, text in texts if left < 0 or right > 700]), cut
    assert set(overflow) == {0}  # only the drawing scrolls, and never its controls


def test_the_same_output_is_live_after_a_reload_and_still_without_its_kernel(lab):
    """This ends the kernel's state, so it sets that up again."""
    shown = Shown(lab, "gpulab.show_trace(blur())")
    assert [sorted(output["data"]) for output in shown.outputs] == [[WIDGET, "image/svg+xml", "text/plain"]]
    assert brightness(shown.svg) > 240
    lab.theme("Dark")
    assert brightness(shown.svg) < 40
    shown.keep("trace-dark")

    lab.command("docmanager:save")
    lab.open("pictures.ipynb")
    shown.point("thread 2 of block 2")

    lab.command("application:close")
    expect(shown.svg).to_have_count(0)
    lab.command("docmanager:open", path="pictures.ipynb")
    lab.wait_until_idle()
    shown.click("thread 3 of block 1")
    shown.says("writes out[11]")

    lab.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    still = lab.page.locator(".jp-OutputArea-output img")
    expect(still).to_be_visible()
    lab.open("pictures.ipynb")
    expect(still).to_be_visible()
    expect(lab.page.locator(".jp-OutputArea-output:visible")).to_have_text("")
    assert brightness(still) < 40
    lab.theme("Light")
    assert brightness(still) > 240
    lab.run(SET_UP)

    html, _ = HTMLExporter().from_notebook_node(nbformat.read(lab.folder / "pictures.ipynb", 4))
    export = lab.page.context.browser.new_page(offline=True)
    export.set_content(html, wait_until="domcontentloaded")
    assert (
        export.locator(".jp-OutputArea img").evaluate("async i => { await i.decode(); return i.naturalWidth }") == 700
    )
    export.close()
