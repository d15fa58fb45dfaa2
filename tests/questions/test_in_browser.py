"""Persian practice, checks and Validate in JupyterLab."""

import pytest
from playwright.sync_api import expect

from tests.classroom import NotebookBuilder
from tests.jupyterlab import evaluate_in_kernel, execute_command, run_all_cells, start_jupyterlab, wait_until_idle

NOTEBOOK = "jupyterapp.shell.currentWidget"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with start_jupyterlab(tmp_path_factory.mktemp("lab") / "work", "--id", "ana") as running:
        yield running


def locate_heading(page, lesson, cell_id):
    """Wait until `lesson` is the current notebook, and return the locator of the heading in its cell `cell_id`."""
    page.wait_for_function(f"{NOTEBOOK}.context.path.endsWith('{lesson}.ipynb') && {NOTEBOOK}.context.isReady")
    index = page.evaluate(f"{NOTEBOOK}.content.widgets.findIndex(cell => cell.model.id === '{cell_id}')")
    return page.locator(f"[id='{page.evaluate(f'{NOTEBOOK}.id')}'] .jp-Cell").nth(index).locator("h2")


def test_persian_practice_is_right_to_left_and_its_link_keeps_the_answers(lab, chromium):
    page = lab.run_cells(chromium, "lessons/fa/mine.ipynb", 'import svmlab\nw = svmlab.practice(4, "fa")\nw')
    box, label = page.get_by_label("b_interval"), page.locator("label", has_text="b_interval")
    box.fill("[]")
    assert box.bounding_box()["x"] + box.bounding_box()["width"] <= label.bounding_box()["x"] + 1
    check = page.get_by_role("button", name="بررسی").nth(2)
    check.click()
    page.evaluate("window.notReloaded = true")
    link = page.locator(".jupyter-widgets a[href*='dual']")
    expect(link).to_be_visible()
    link.click()
    expect(locate_heading(page, "dual", "intercept")).to_be_in_viewport()

    execute_command(page, "docmanager:open", path="lessons/fa/mine.ipynb")
    assert page.evaluate("window.notReloaded") and len(page.context.pages) == 1
    expect(box).to_have_value("[]")
    box.fill(evaluate_in_kernel(page, "' '.join(str(float(end)) for end in w.variant.tasks['c'].parts[0].key)"))
    check.click()
    expect(page.get_by_text("✓")).to_be_visible()
    box.press("1")
    expect(page.get_by_text("✓")).to_have_count(0)
    page.close()


def test_check_is_invalidated_on_edit_links_to_its_section_and_validates_right_to_left(lab, chromium):
    work = NotebookBuilder("ana", "fa").append_to_answer("4b", "w_optimal = q4.alpha @ q4.X")
    work.cells[:] = [cell for cell in work.cells if cell["id"].startswith(("student-id", "q4"))]
    path = "exercises/soft_margin_fa/mine.ipynb"
    (lab.root_directory / path).write_text(work.to_json(), encoding="utf-8")
    page = lab.open_notebook(chromium, path)
    page.get_by_text("Validate", exact=True).click()
    report = page.locator(".jp-Dialog pre", has_text="✗").first
    expect(report).to_contain_text("w_optimal")
    left_edge_script = """(pre, word) => {
        const text = [...pre.childNodes].find(node => node.textContent.includes(word)), range = new Range();
        range.setStart(text, text.textContent.indexOf(word));
        range.setEnd(text, text.textContent.indexOf(word) + word.length);
        return range.getBoundingClientRect().left;
    }"""
    assert (
        report.evaluate(left_edge_script, "✗")
        > report.evaluate(left_edge_script, "w_optimal")
        > report.evaluate(left_edge_script, "نادرست")
    )
    page.keyboard.press("Escape")

    run_all_cells(page)
    index = [cell["id"] for cell in work.cells].index("q4d-answer")
    check_output = page.locator(".jp-Cell").nth(index + 1).locator(".jp-OutputArea")
    expect(check_output).to_contain_text("✓")
    page.evaluate(f"{NOTEBOOK}.content.model.cells.get({index}).sharedModel.setSource('alpha_and_label = [9، 9]')")
    page.evaluate(f"{NOTEBOOK}.content.deselectAll(); {NOTEBOOK}.content.activeCellIndex = {index}")
    execute_command(page, "notebook:run-cell")
    wait_until_idle(page)
    expect(check_output).not_to_contain_text("✓")

    page.locator(".jp-OutputArea a", has_text="درس").first.click()
    expect(locate_heading(page, "dual", "lagrangian")).to_be_in_viewport()
    execute_command(page, "docmanager:open", path=path)
    assert "،" in page.evaluate(f"{NOTEBOOK}.content.model.cells.get({index}).sharedModel.getSource()")
    page.close()
