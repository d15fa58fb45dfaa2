"""The lessons' links, clicked in JupyterLab."""

import re

import nbformat
import pytest
from playwright.sync_api import expect

from tests.builtin_lessons import list_lesson_files
from tests.jupyterlab import execute_command, start_jupyterlab, wait_until_idle

NOTEBOOK = "jupyterapp.shell.currentWidget"


@pytest.fixture
def lab(tmp_path):
    with start_jupyterlab(tmp_path / "work", "--id", "ana") as server:
        # Restore the default that students have: off-screen cells are not rendered, which makes scrolling harder.
        (windowing_settings,) = tmp_path.rglob("tracker.jupyterlab-settings")
        windowing_settings.unlink()
        yield server


def find_links(lang):
    """Return the file name and cell id of one occurrence of each link in the lessons, by the link's URL."""
    return {
        url: (file.name, cell.id)
        for file in list_lesson_files(lang)
        for cell in nbformat.read(file, 4).cells
        if cell.cell_type == "markdown"
        for url in re.findall(r"\]\(([^)]+)\)", cell.source)
    }


def get_cell_index(page, cell_id):
    return page.evaluate(f"id => {NOTEBOOK}.content.widgets.findIndex(cell => cell.model.id === id)", cell_id)


def locate_cell(page, cell_id):
    panel = page.evaluate(f"{NOTEBOOK}.id")
    return page.locator(f"[id='{panel}'] .jp-Cell").nth(get_cell_index(page, cell_id))


def format_cell_model(index):
    """Return the JavaScript expression for the model of cell `index` of the current notebook."""
    return f"{NOTEBOOK}.content.model.cells.get({index})"


def open_notebook(page, path):
    execute_command(page, "docmanager:open", path=path)
    page.wait_for_function(f"{NOTEBOOK}.context.isReady")


def test_each_link_opens_its_section_and_keeps_unsaved_edits(lab, chromium):
    lang = "fa"  # the build gives every language the same links, and Persian has the most markup around them
    edited_cell_ids = {
        f"lessons/{lang}/1-slack.ipynb": "slack-by-hand",
        f"exercises/soft_margin_{lang}/questions.ipynb": "q2c-answer",
    }
    page = lab.open_notebook(chromium, f"lessons/{lang}/7-formulas.ipynb")
    for path, cell_id in edited_cell_ids.items():
        open_notebook(page, path)
        page.evaluate(f"{format_cell_model(get_cell_index(page, cell_id))}.sharedModel.setSource('mine = 1')")
    page.evaluate("window.notReloaded = true")

    links = find_links(lang)
    assert links
    for url, (lesson, cell_id) in links.items():
        open_notebook(page, f"lessons/{lang}/{lesson}")
        target, _, section = url.partition("#cell-id=")
        target = target.removeprefix("../../")
        source = locate_cell(page, cell_id)
        source.scroll_into_view_if_needed()
        source.locator(f'a[href*="{target}"]').first.click()
        page.wait_for_function(
            f"end => {NOTEBOOK}.context.path.endsWith(end) && {NOTEBOOK}.context.isReady", arg=target
        )
        if section:
            expect(locate_cell(page, section).locator("h2")).to_be_in_viewport()
        if section.startswith("q"):
            wait_until_idle(page)
            page.evaluate(f"{NOTEBOOK}.sessionContext.restartKernel()")
            task = f"{section}a-task"
            page.evaluate(f"{NOTEBOOK}.content.activeCellIndex = {get_cell_index(page, task)}")
            execute_command(page, "notebook:run-cell")
            output = locate_cell(page, task).locator(".jp-OutputArea")
            expect(output).to_contain_text(f"{section[1:]}a")
            expect(output).not_to_contain_text("Error")

    assert page.evaluate("window.notReloaded")
    assert len(page.context.pages) == 1
    for path, cell_id in edited_cell_ids.items():
        open_notebook(page, path)
        assert (
            page.evaluate(f"{format_cell_model(get_cell_index(page, cell_id))}.sharedModel.getSource()") == "mine = 1"
        )
    page.close()
