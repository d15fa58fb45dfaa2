"""The lessons, the questions and nbgrader's Validate in the JupyterLab that `svmlab lab` starts."""

import json
import re
import urllib.error
import urllib.request

import nbformat
import psutil
import pytest
import zmq
from playwright.sync_api import expect

from tests.builtin_lessons import list_lesson_files
from tests.classroom import NotebookBuilder
from tests.jupyterlab import evaluate_in_kernel, run_all_cells, start_jupyterlab
from tests.notebook_execution import strip_progress


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with start_jupyterlab(tmp_path_factory.mktemp("lab") / "کار من", "--id", "ana") as server:
        yield server


def test_server_binds_loopback_requires_token_and_opens_first_lesson(lab, chromium):
    port = int(lab.base_url.rpartition(":")[2])
    addresses = [connection.laddr for child in psutil.Process().children() for connection in child.net_connections()]
    assert {address.ip for address in addresses if address.port == port} == {"127.0.0.1"}
    with pytest.raises(urllib.error.HTTPError, match="403"):
        urllib.request.urlopen(f"{lab.base_url}/api/contents")
    page = chromium.new_page()
    page.goto(lab.first_url)
    expect(page.get_by_role("heading", name="0. Start here")).to_be_visible()
    page.close()


def test_kernel_output_requires_the_curve_key(lab, chromium):
    page = lab.run_cells(chromium, "private.ipynb", "import ipykernel")
    kernel = json.loads(evaluate_in_kernel(page, "ipykernel.get_connection_info()"))
    with zmq.Context() as context, context.socket(zmq.SUB) as keyless_socket, context.socket(zmq.SUB) as keyed_socket:
        keyed_socket.curve_serverkey = kernel["curve_publickey"].encode()
        keyed_socket.curve_publickey, keyed_socket.curve_secretkey = zmq.curve_keypair()
        for subscriber in (keyless_socket, keyed_socket):
            subscriber.subscribe(b"")
            subscriber.connect(f"tcp://127.0.0.1:{kernel['iopub_port']}")
        assert keyed_socket.poll(30_000)  # the kernel sends a welcome message to each subscriber
        evaluate_in_kernel(page, "0", before="print('my answer')")
        assert not keyless_socket.poll(1_000)
    page.close()


def test_lesson_slider_updates_figure_and_practice_checks_answer(lab, chromium):
    page = lab.open_notebook(chromium, "lessons/en/1-slack.ipynb")
    run_all_cells(page)
    handle = page.locator(".noUi-handle")
    plane = page.locator(".svm-plane")
    handle.scroll_into_view_if_needed()
    expect(page.locator(".svm-width")).to_have_text("4.459")
    before = plane.evaluate("canvas => canvas.toDataURL()")
    box = handle.bounding_box()
    handle.hover()
    page.mouse.down()
    page.mouse.move(box["x"] + 200, box["y"], steps=5)
    page.mouse.up()
    expect(page.locator(".svm-width")).to_have_text("1.528")
    assert plane.evaluate("canvas => canvas.toDataURL()") != before

    key = evaluate_in_kernel(page, "float(_.variant.tasks['c'].parts[0].key)")
    page.get_by_label("distance").fill(f"{key:.2f}")
    page.get_by_role("button", name="Check", exact=True).last.click()
    expect(page.get_by_text("(4/4)")).to_be_visible()
    page.get_by_role("button", name="Worked solution").last.click()
    expect(page.get_by_text("The largest slack is")).to_contain_text(f"{round(key, 4):g}")
    page.close()


def test_formula_in_persian_paragraph_is_left_to_right(lab, chromium):
    page = lab.open_notebook(chromium, "lessons/fa/1-slack.ipynb")
    paragraph = page.locator("p", has=page.locator("strong", has_text="متغیر کمکی")).first
    paragraph.scroll_into_view_if_needed()
    formula = paragraph.locator("mjx-container").first  # ξᵢ ≥ 0
    expect(formula).to_be_visible()
    xi, sign, zero = (formula.locator(part).first.bounding_box()["x"] for part in ("mjx-msub", "mjx-mo", "mjx-mn"))
    assert xi < sign < zero < paragraph.locator("strong").first.bounding_box()["x"]
    page.close()


def test_kernel_explorer_updates_on_each_slider(lab, chromium):
    page = lab.run_cells(chromium, "kernel.ipynb", "import svmlab\nsvmlab.explore_kernel()")
    image = page.locator("img.widget-image")
    expect(image).to_be_visible()
    for slider in (0, 1):
        before = image.screenshot()
        source = image.get_attribute("src")
        page.locator(".noUi-base").nth(slider).click(position={"x": 300, "y": 2})
        expect(image).not_to_have_attribute("src", source)
        assert image.screenshot() != before
    page.close()


def assert_readable_traceback(locator, source_line):
    """`source_line` is intact, and no ANSI escape sequence is shown as text."""
    expect(locator).to_contain_text("Traceback")
    text = locator.inner_text()
    assert source_line in text
    assert not re.search(r"\x1b|\^\[|\[[\d;]+m", text), text


def test_traceback_is_readable_in_a_cell(lab, chromium):
    source = "def invert(denominator):\n    return 1 / denominator\n\ninvert(0)"
    page = lab.run_cells(chromium, "traceback.ipynb", source)
    assert_readable_traceback(page.locator(".jp-OutputArea-output"), "return 1 / denominator")
    page.close()


def test_traceback_is_readable_in_validate(lab, chromium):
    path = "exercises/soft_margin_en/traceback.ipynb"
    notebook = NotebookBuilder("ana").append_to_answer("4b", "del q4")
    (lab.root_directory / path).write_text(notebook.to_json(), encoding="utf-8")
    page = lab.open_notebook(chromium, path)
    page.get_by_text("Validate", exact=True).click()
    assert_readable_traceback(page.locator(".jp-Dialog"), '----> 1 q4.check("b")')
    page.close()


def collect_stderr(page):
    """Assert that the last cell has run, shut the kernel down, and return the warnings and errors on the page."""
    last_prompt = page.locator(".jp-CodeCell .jp-InputPrompt").last
    expect(last_prompt).to_have_text(re.compile(r"\[\d+\]"))
    outputs = page.locator(".jp-OutputArea-output[data-mime-type='application/vnd.jupyter.stderr']")
    text = "\n".join(outputs.all_text_contents())
    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")
    page.close()
    return strip_progress(text)


def test_warning_appears_as_stderr_on_the_page(lab, chromium):
    page = lab.run_cells(chromium, "warning.ipynb", "import warnings", "warnings.warn_explicit('x', Warning, '', 1)")
    assert "Warning: x" in collect_stderr(page)


@pytest.mark.parametrize("lang", ["en", "fa"])
def test_lessons_print_no_warning(lab, chromium, lang):
    """Each cell is self-contained, so one notebook can hold them all. Opening one costs more than running a lesson."""
    cells = [cell for path in list_lesson_files(lang) for cell in nbformat.read(path, 4).cells]
    sources = [cell.source for cell in cells if cell.cell_type == "code"]
    assert len(sources) > 50
    assert collect_stderr(lab.run_cells(chromium, f"lessons/{lang}/all.ipynb", *sources)) == ""


def test_validate_reports_result_and_mistake_links_to_lesson_section(lab, chromium):
    fail_if_unencrypted = "if 'curve_publickey' not in __import__('ipykernel').get_connection_info(): w_optimal = None"
    correct = NotebookBuilder("ana", "fa").append_to_answer(
        "4b", fail_if_unencrypted
    )  # Validate starts a kernel of its own
    (lab.root_directory / "exercises/soft_margin_fa/correct.ipynb").write_text(correct.to_json(), encoding="utf-8")
    wrong = NotebookBuilder("ana", "fa").append_to_answer("4b", "w_optimal = q4.alpha @ q4.X")
    (lab.root_directory / "exercises/soft_margin_fa/wrong.ipynb").write_text(wrong.to_json(), encoding="utf-8")
    for name, expected_text in [("correct", "Success"), ("wrong", "w_optimal")]:
        page = lab.open_notebook(chromium, f"exercises/soft_margin_fa/{name}.ipynb")
        page.get_by_text("Validate", exact=True).click()
        expect(page.locator(".jp-Dialog")).to_contain_text(expected_text)
        page.keyboard.press("Escape")
    run_all_cells(page)
    page.locator(".jp-OutputArea a", has_text="لاگرانژ").click()
    expect(page.get_by_role("heading", name=re.compile("لاگرانژ"))).to_be_in_viewport()
    page.close()
