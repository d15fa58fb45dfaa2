"""The built notebooks are up to date, have valid links, render in VS Code, and run without errors."""

import json
import os
import re
import shutil
import subprocess
import sys
from string import Formatter

import nbformat
import pytest

from svmlab.authoring.build import find_stale_notebooks
from svmlab.authoring.source import FORMULA_PATTERN
from svmlab.i18n.language import LANGUAGES
from svmlab.i18n.translation import load_catalog
from svmlab.utils.course_files import MATERIAL_DIRECTORY, OPTIONAL_LESSONS, get_lesson_name
from tests.builtin_lessons import find_lesson_file, list_lesson_files
from tests.notebook_execution import execute_notebook, strip_progress
from tests.requirements import skip_outside_ci

LESSONS = [file for lang in LANGUAGES for file in list_lesson_files(lang)]
ASSIGNMENTS = sorted(MATERIAL_DIRECTORY.glob("exercises/*/*.ipynb"))
CORE_LESSONS = ("slack", "role-of-c", "hinge-loss", "dual")

# Notebooks that students already hold link to these files and cells.
RELEASED_SECTION_IDS = {
    "0-start": "recap",
    "1-slack": "soft-margin reading-slack not-a-distance",
    "2-role-of-c": "price monotone",
    "3-hinge-loss": "hinge other-losses subgradient",
    "4-dual": "lagrangian kinds intercept matrices",
    "5-probabilities": "",
    "6-real-data-and-kernels": "scikit-learn",
    "7-formulas": "",
}


def get_test_id(file):
    return f"{file.parent.name}/{file.stem}"


def read_markdown_cells(file):
    return [cell.source for cell in nbformat.read(file, 4).cells if cell.cell_type == "markdown"]


def run_and_get_text(notebook):
    """Run `notebook`, assert that it writes nothing to stderr, and return its outputs as plain text."""
    cells = execute_notebook(notebook, timeout=120).cells
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    assert not strip_progress("".join(output.text for output in outputs if output.get("name") == "stderr"))
    return "\n".join(output.get("text") or output["data"].get("text/plain", "") for output in outputs)


def create_notebook(*sources):
    return nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))


@pytest.mark.skipif(os.name != "posix", reason="Windows has only TCP")
def test_execute_notebook_uses_ipc_transport():
    code = "import ipykernel\nprint(ipykernel.get_connection_info(unpack=True)['transport'])"
    assert run_and_get_text(create_notebook(code)) == "ipc\n"


def test_execute_notebook_reports_stderr_of_crashed_kernel():
    with pytest.raises(RuntimeError, match="fatal error"):
        execute_notebook(create_notebook("import os\nos.write(2, b'fatal ' + b'error')\nos._exit(1)"))


def test_notebooks_are_found():
    assert len(LESSONS) >= len(LANGUAGES) * len(RELEASED_SECTION_IDS)
    assert ASSIGNMENTS


@pytest.mark.slow
def test_no_notebook_is_stale():
    stale_notebooks = find_stale_notebooks(MATERIAL_DIRECTORY)
    assert not list(stale_notebooks), "run `python -m svmlab.authoring`"


def test_catalog_messages_have_same_placeholders_in_every_language():
    for key, texts in load_catalog().items():
        assert texts.keys() == LANGUAGES.keys(), key
        fields = {frozenset(field for _, field, _, _ in Formatter().parse(text) if field) for text in texts.values()}
        assert len(fields) == 1, key
        assert not re.search("[يك]", texts["fa"]), key


@pytest.mark.parametrize("file", LESSONS + ASSIGNMENTS, ids=get_test_id)
def test_links_resolve_and_install_cell_precedes_code(file):
    for link in re.findall(r"\]\(([^)]+)\)", "\n".join(read_markdown_cells(file))):
        target, _, cell_id = link.partition("#cell-id=")
        assert not cell_id or cell_id in [cell.id for cell in nbformat.read(file.parent / target, 4).cells], link
        assert (file.parent / target).exists(), link
    cells = nbformat.read(file, 4).cells
    code_indexes = [index for index, cell in enumerate(cells) if cell.cell_type == "code" and "svmlab" in cell.source]
    if code_indexes:
        assert "install" in [cell.id for cell in cells[: code_indexes[0]]]


@pytest.mark.parametrize("lang", LANGUAGES)
def test_released_sections_exist_and_start_lesson_links_every_lesson(lang):
    for stem, sections in RELEASED_SECTION_IDS.items():
        cells = nbformat.read(MATERIAL_DIRECTORY / "lessons" / lang / f"{stem}.ipynb", 4).cells
        assert set(sections.split()) <= {cell.id for cell in cells if "## " in cell.source}
    required_table, _, optional_table = read_markdown_cells(find_lesson_file("start", lang))[0].rpartition("|---|")
    for file in list_lesson_files(lang)[1:]:
        expected_table = optional_table if get_lesson_name(file) in OPTIONAL_LESSONS else required_table
        assert f"({file.name})" in expected_table


@pytest.mark.parametrize("name", CORE_LESSONS)
def test_core_lesson_reading_time_is_at_most_15_minutes(name):
    markdown = " ".join(read_markdown_cells(find_lesson_file(name, "en")))
    text = FORMULA_PATTERN.sub("x", markdown)  # a formula counts as one word
    text = re.sub(r"<.+?>|\|", " ", text)
    assert len(text.split()) <= 15 * 100  # mathematics is read at about 100 words a minute


@pytest.mark.parametrize("file", LESSONS, ids=get_test_id)
@pytest.mark.slow
def test_unedited_lesson_runs_in_empty_directory_and_writes_no_file(file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    notebook = nbformat.read(file, 4)
    text = run_and_get_text(notebook)
    exercise_count = sum("exercise" in cell.metadata.get("svmlab", {}) for cell in notebook.cells)
    assert text.count("○") >= exercise_count
    assert "✓" not in text
    assert "✗" not in text
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_each_cell_is_self_contained_and_only_one_needs_scikit_learn():
    """The cells run in reverse order, each in an empty namespace, so none can use another's variables."""
    script = """if True:
        import json, sys
        sys.modules["sklearn"] = None
        for source in json.load(sys.stdin):
            exec(source, {})
    """
    cells = [
        cell for file in list_lesson_files("en") for cell in nbformat.read(file, 4).cells if cell.cell_type == "code"
    ]
    sources = json.dumps([cell.source for cell in reversed(cells)])
    result = subprocess.run(
        [sys.executable, "-Xutf8", "-c", script], input=sources, capture_output=True, encoding="utf-8"
    )
    assert (result.returncode, strip_progress(result.stderr)) == (0, "")
    assert result.stdout.count("scikit-learn is not installed") == 1


def render_in_vs_code(texts):
    """Return each Markdown text as HTML, rendered by VS Code's KaTeX plug-in with its notebook options."""
    script = """
        const katex = require("@vscode/markdown-it-katex").default;
        const options = { globalGroup: true, enableBareBlocks: true, enableFencedBlocks: true };
        const markdown = require("markdown-it")({ html: true }).use(katex, options);
        const texts = JSON.parse(require("fs").readFileSync(0, "utf8"));
        console.log(JSON.stringify(texts.map((text) => markdown.render(text))));
    """
    if not shutil.which("node"):
        skip_outside_ci("Node.js is not installed")
    result = subprocess.run(["node", "-e", script], input=json.dumps(texts), capture_output=True, encoding="utf-8")
    if "MODULE_NOT_FOUND" in result.stderr:
        skip_outside_ci("NODE_PATH lacks markdown-it and @vscode/markdown-it-katex")
    return json.loads(result.stdout)


def test_vs_code_renders_every_formula():
    texts = [text for file in LESSONS + ASSIGNMENTS for text in read_markdown_cells(file)]
    control, *pages = render_in_vs_code(['<span dir="ltr">$x$</span> and text', *texts])
    assert "$x$" in control
    for text, html in zip(texts, pages, strict=True):
        assert html.count('class="katex"') == len(FORMULA_PATTERN.findall(text)), text
        assert "$" not in html, text
    assert "katex-error" not in html, text
