"""The manual's example question, added to a copy of the project; and the built assignments, executed."""

import re
import shutil
import subprocess
import sys

import nbformat
import pytest

from svmlab.i18n.language import LANGUAGES
from svmlab.questions import registry
from svmlab.questions.student_ids import replace_student_id
from tests.classroom import ROOT, read_grades, write_submission
from tests.notebook_execution import execute_notebook

MANUAL = (ROOT / "docs/questions.md").read_text(encoding="utf-8")
FILES = {"question.py": "python", "words.toml": "toml", "cells.md": "markdown"}
EXAMPLE_FILES = {name: re.findall(rf"```{kind}\n(.*?)```", MANUAL, re.DOTALL)[0] for name, kind in FILES.items()}
QUESTION_DIRECTORY = "svmlab/content/soft_margin/q20_length"
MISTAKE_MESSAGES = {"en": "Take its square root.", "fa": "جذر آن را بگیرید."}


def copy_project_with_example(directory):
    for top in ("svmlab", "lessons", "solutions", "exercises"):
        shutil.copytree(ROOT / top, directory / top)
    (directory / QUESTION_DIRECTORY).mkdir()
    for name, text in EXAMPLE_FILES.items():
        (directory / QUESTION_DIRECTORY / name).write_text(text, encoding="utf-8")
    return directory


def run_python(directory, *arguments, expected_status=0):
    process = subprocess.run(
        [sys.executable, *arguments], cwd=directory, capture_output=True, encoding="utf-8", timeout=400
    )
    assert process.returncode == expected_status and "Traceback" not in process.stderr, process.stdout + process.stderr
    return process.stdout + process.stderr


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Built, and imported by every Python that this module's tests start."""
    directory = copy_project_with_example(tmp_path_factory.mktemp("project"))
    built = run_python(directory, "-m", "svmlab.authoring")
    assert built.count("built") == built.count("soft_margin_") == 4
    return directory


@pytest.fixture
def importable_project(project, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(project))
    monkeypatch.setenv("PYTHONIOENCODING", "utf-8")
    return project


def create_answered_notebook(project, student, lang, code):
    notebook = nbformat.read(project / f"exercises/soft_margin_{lang}/questions.ipynb", 4)
    for cell in notebook.cells:
        cell.source = code if cell.id == "q20a-answer" else replace_student_id(cell.source, student)
    return notebook


def execute_and_get_output(notebook):
    outputs = [output for cell in execute_notebook(notebook, timeout=120).cells for output in cell.get("outputs", [])]
    assert not [output for output in outputs if output.get("name") == "stderr"]
    data = [output.get("data", {"text/plain": output.get("text")}) for output in outputs]
    return "\n".join(each.get("text/html") or each["text/plain"] for each in data)


@pytest.mark.parametrize("lang", LANGUAGES)
@pytest.mark.slow
def test_example_has_cells_a_check_and_practice(importable_project, lang):
    blank = nbformat.read(importable_project / f"exercises/soft_margin_{lang}/questions.ipynb", 4).cells
    assert [cell.id for cell in blank[-5:]] == ["q20", "q20a-task", "q20a-answer", "q20a-check", "handing-in"]
    assert blank[-3].source == "length = ..." and blank[-2].metadata.nbgrader.points == 5
    assert blank[-2].metadata.svmlab == {"question": 20, "task": "a", "role": "check"}

    notebook = create_answered_notebook(importable_project, "ana", lang, "length = q20.w @ q20.w")
    notebook.cells = [cell for cell in notebook.cells if cell.id.startswith(("student-id", "q20"))]
    practise = """widget = svmlab.practice(20)
widget.fields["length"].value = str(widget.variant.intermediate_values["square"])
widget.children[0].children[2].children[0].click()
print("practice:", widget.results["a"].get_state())"""
    notebook.cells.append(nbformat.v4.new_code_cell(practise))
    checked, practised = execute_and_get_output(notebook).split("practice:")
    assert {"en": "Give the", "fa": "طول بردار"}[lang] in checked
    assert MISTAKE_MESSAGES[lang] in checked and MISTAKE_MESSAGES[lang] in practised


@pytest.mark.confined
def test_example_is_graded_with_feedback(importable_project, tmp_path):
    run_python(tmp_path, "-m", "svmlab", "course", "course")
    course, answers = tmp_path / "course", {"right": "np.hypot(*q20.w)", "wrong": "q20.w @ q20.w"}
    students = [(f"{outcome}_{lang}", outcome, lang) for outcome in answers for lang in LANGUAGES]
    for student, outcome, lang in students:
        notebook = create_answered_notebook(importable_project, student, lang, f"length = {answers[outcome]}")
        write_submission(course, student, nbformat.writes(notebook), f"soft_margin_{lang}")
    run_python(course, "-m", "svmlab", "grade", "soft_margin")
    for student, outcome, lang in students:
        row = read_grades(course)[student]
        assert (float(row["score"]), float(row["max_score"])) == (5 * (outcome == "right"), 105)
        page = (course / f"feedback/{student}/soft_margin_{lang}/questions.html").read_text(encoding="utf-8")
        assert (MISTAKE_MESSAGES[lang] in page) == (outcome == "wrong")


@pytest.mark.slow
def test_build_lists_every_problem_in_a_question(tmp_path):
    project = copy_project_with_example(tmp_path)
    words = re.sub(r"(?m)^(hint1|length_squared\.fa).*\n", "", EXAMPLE_FILES["words.toml"]).replace(
        "{square}", "{sqare}"
    )
    words += 'no_label.en = "Again."\nno_label.fa = "دوباره."\n'
    words += 'lost.en = "Lost."\nlost.fa = "گم."\nlost.see = "slack#nowhere"\n'
    (project / QUESTION_DIRECTORY / "words.toml").write_text(words, encoding="utf-8")
    code = EXAMPLE_FILES["question.py"].replace("norm_by_sum", "unheard_of")
    (project / QUESTION_DIRECTORY / "question.py").write_text(code, encoding="utf-8")
    output = run_python(project, "-m", "svmlab.authoring", expected_status=1)
    for problem in [
        "mistake.length_squared has no text in fa",
        "mistake.unheard_of is in no words.toml",
        "q20.a.hint1 is in no words.toml",
        "q20.a.solution has a placeholder 'sqare' with no value",
        "mistake.no_label is defined twice",
        "mistake.lost points to slack#nowhere",
    ]:
        assert problem in output


@pytest.mark.parametrize("assignment", registry.get_registry().assignments)
@pytest.mark.parametrize(("top", "lang", "icon"), [("solutions", "fa", "✓"), ("exercises", "en", "○")])
@pytest.mark.slow
def test_solutions_are_right_and_blank_answers_are_unanswered(assignment, top, lang, icon):
    notebook = nbformat.read(ROOT / top / f"{assignment}_{lang}/questions.ipynb", 4)
    for cell in notebook.cells:
        cell.source = replace_student_id(cell.source, "ana")
    tasks = [
        task
        for number in registry.get_registry().assignments[assignment]
        for task in registry.generate_student_variant(number, "ana").tasks.values()
    ]
    assert sum(task.points for task in tasks) == 100
    checked = sum(len(task.parts) for task in tasks if not task.is_written)
    assert re.findall("[✓✗○]", execute_and_get_output(notebook)) == [icon] * checked


def test_notebook_without_an_id_asks_for_it_and_shows_no_question():
    text = execute_and_get_output(nbformat.read(ROOT / "exercises/soft_margin_en/questions.ipynb", 4))
    assert "Write your id" in text and "A classifier has" not in text
