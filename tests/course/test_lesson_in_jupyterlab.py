"""Lesson 2 in real JupyterLab, with the mouse and keyboard that a learner would use."""

import shutil

from lessons import NOTEBOOKS
from notebook_driver import PATIENCE, jupyterlab
from playwright.sync_api import expect

CELLS = "jupyterapp.shell.currentWidget.content.widgets"

# anywidget gives a widget's script two seconds to load, which Run All on a busy laptop can exceed. Make it always so.
TOO_SLOW = """
    const timeout = AbortSignal.timeout.bind(AbortSignal);
    AbortSignal.timeout = (delay) => timeout(delay == 2000 ? 0 : delay);
"""


def cell_with(lab, text):
    """Scroll to the first code cell that holds this text."""
    number = lab.page.evaluate(
        f"""async (text) => {{
            const number = {CELLS}.findIndex(
                (cell) => cell.model.type == "code" && cell.model.sharedModel.getSource().includes(text));
            await jupyterapp.shell.currentWidget.content.scrollToItem(number, "start");
            return number;
        }}""",
        text,
    )
    return lab.page.locator(f'.jp-Cell[data-windowed-list-index="{number}"]')


def run_all(lab, name):
    lab.open(name)
    lab.command("notebook:run-all-cells")
    lab.page.wait_for_function(f"{CELLS}.every((cell) => cell.model.type != 'code' || cell.model.executionCount)")


def submit(lab, cell, source):
    cell.locator(".cm-content").click()
    lab.page.keyboard.press("ControlOrMeta+a")
    lab.page.keyboard.insert_text(source)
    lab.page.keyboard.press("ControlOrMeta+Enter")


def test_lesson_2(tmp_path):
    for path in NOTEBOOKS:
        shutil.copy(path, tmp_path)
    with jupyterlab(tmp_path) as lab:
        lab.page.add_init_script(TOO_SLOW)
        run_all(lab, "02-threads-blocks-grids.ipynb")

        cell = cell_with(lab, 'index="blockIdx.x + threadIdx.x"')
        picture = cell.locator(".gpulab-stage svg")
        expect(picture).to_contain_text("21 of the 32 elements of the array are never reached")
        formula = cell.get_by_label("index", exact=True)
        formula.fill("blockIdx.x * blockDim.x + threadIdx.x")
        formula.press("Enter")
        expect(picture).not_to_contain_text("never reached")
        cell.get_by_role("slider").first.press("ArrowLeft")
        expect(picture).to_contain_text("8 of the 32 elements of the array are never reached")

        cell = cell_with(lab, "%%exercise reverse")
        card = cell.locator(".gpulab-card")
        expect(card.locator(".verdict")).to_have_text("Not started")
        attempt = """%%exercise reverse
            __global__ void reverse(const float* in, float* out, int n) {
                int i = blockIdx.x * blockDim.x + threadIdx.x;
                if (i < n) out[i] = in[n - i];
            }"""
        submit(lab, cell, attempt)
        expect(card).to_contain_text("out of bounds", timeout=PATIENCE)
        submit(lab, cell, attempt.replace("n - i", "n - 1 - i"))
        expect(card.locator(".verdict")).to_have_text("Passed", timeout=PATIENCE)
        assert lab.ask("import gpulab_grader; print(gpulab_grader.show_progress())").startswith("1 of ")

        # The editor's language decides how a line is commented out.
        marks = {"%%kernel cuda": "//", "%%exercise reverse numba": "#", "%%program sycl": "//"}
        for first_line, mark in (marks | {"%%writefile cu.py": "#", "%%writefile shade/check.cuh": "//"}).items():
            cell.locator(".cm-content").click()
            lab.page.keyboard.press("ControlOrMeta+a")
            lab.page.keyboard.insert_text(f"{first_line}\nx")
            expect(cell.locator(".cm-content")).to_have_attribute("data-language", "cpp" if mark == "//" else "python")
            lab.page.keyboard.press("ControlOrMeta+/")
            expect(cell.locator(".cm-line").last).to_have_text(f"{mark} x")

        lab.page.get_by_role("link", name="3. Two and three dimensions").click()
        expect(lab.page.get_by_role("heading", name="3. Two and three dimensions")).to_be_visible()
        assert set(lab.errors) <= {"[anywidget] Failed to initialize model."}
