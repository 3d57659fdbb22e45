"""The editor's marks, driven as a learner would in a real JupyterLab."""

import pytest
from notebook_driver import PATIENCE, jupyterlab
from playwright.sync_api import expect


@pytest.fixture
def lab(tmp_path):
    with jupyterlab(tmp_path) as lab:
        yield lab
        assert [url for url in lab.requests if not url.startswith((lab.address, "blob:", "data:", "file:"))] == []


def test_marks_in_the_editor_the_stop_button_and_a_restart(lab):
    """With no `%load_ext`."""
    page = lab.page
    kernel = (
        "%%kernel cuda\n__global__ void spin(int* a) {\n    a[threadIdx.x] = one;\n    while (threadIdx.x > 99) {}\n}"
    )
    launch = "import numpy as np\nspin.trace(np.zeros(4, np.int32), grid=1, block=8)"
    lab.create("marks.ipynb", kernel, launch)
    first, second = page.locator(".jp-Cell").nth(0), page.locator(".jp-Cell").nth(1)
    marked, notes = first.locator(".gpulab-marked"), first.locator(".gpulab-note")

    def run(cell):
        cell.locator(".cm-line").first.click()
        page.keyboard.press("ControlOrMeta+Enter")

    def retype(line, text):
        first.locator(".cm-line").nth(line - 1).click()
        for key in ("End", "Shift+Home"):
            page.keyboard.press(key)
        page.keyboard.insert_text(text)

    run(first)
    expect(first.locator(".jp-OutputArea")).to_contain_text("3 |     a[threadIdx.x] = one;", timeout=PATIENCE)
    expect(marked).to_have_text("a[threadIdx.x] = one;")
    expect(notes).to_contain_text('"one" is undefined')
    retype(3, "a[threadIdx.x] = 2;")
    expect(notes).to_have_count(0)
    run(first)
    run(second)
    expect(notes).to_contain_text("out of bounds in global array `a`", timeout=PATIENCE)
    expect(marked).to_have_text("a[threadIdx.x] = 2;")
    lab.command("docmanager:save")
    lab.open("marks.ipynb")
    expect(marked).to_have_text("a[threadIdx.x] = 2;")

    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    lab.wait_until_idle()
    retype(3, 'a[1] = 1; if (threadIdx.x == 0) printf("so far\\n"); volatile int* v = a;')
    retype(4, "while (v[1] == 1) {}")
    run(first)
    run(second)
    expect(second.locator(".jp-OutputArea")).to_contain_text("Simulating spin", timeout=PATIENCE)
    page.get_by_role("button", name="Interrupt the kernel").click()
    expect(second.locator(".jp-OutputArea")).to_contain_text("The kernel was stopped at line 4")
    # JupyterLab draws printed text some frames later, so that is read from the notebook.
    outputs = page.evaluate("jupyterapp.shell.currentWidget.content.widgets[1].model.outputs.toJSON()")
    assert "".join(output.get("text", "") for output in outputs).strip() == "so far"
    assert len("\n".join(line for output in outputs for line in output.get("traceback", [])).splitlines()) == 1
    expect(marked).to_have_text("while (v[1] == 1) {}")
