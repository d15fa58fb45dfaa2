"""An adapted course in one language, from its source to its grades, and a correction after students have begun."""

import re
import shutil
from dataclasses import dataclass
from html import unescape
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from svmlab.cli.installation import prepare_workspace
from svmlab.grading.autograder.notes import NoteCode
from tests.adapted_course import (
    EXAMPLE_DIRECTORY,
    LESSONS,
    MAX_SCORE,
    NEW_SYMBOL,
    REWORDED_TEXTS,
    TITLES,
    adapt_course,
    replace_text,
)
from tests.classroom import read_files, read_grades
from tests.grading.cli_runner import CliRunner, run_svmlab
from tests.grading.lms.simulators import write_csv

pytestmark = pytest.mark.confined

ANSWERS = {
    "q2a-answer": "margins = (q2.X @ q2.w + q2.b) * q2.y\nslacks = (1 - margins).clip(0)",
    "q20a-answer": "length = np.hypot(*q20.w)",
}
PRACTICE_CODE = """widget = svmlab.practice(20)
widget.fields["length"].value = str(widget.variant.intermediate_values["square"])
widget.children[0].children[2].children[0].click()
print(widget.results["a"].get_state())"""
MISTAKE_TEXTS = {"en": "Take its square root", "fa": "جذر آن را بگیرید"}
POINTS_OF_1B = {"en": "1b (4 points)", "fa": "1b (4 نمره)"}
SCORE_PATTERN = re.compile(r"(?:\(|: )([\d.]+)(?:/| از )([\d.]+)\)?$", re.MULTILINE)


@dataclass
class Term:
    """A course whose student ana has answered ANSWERS, run her notebook and been graded."""

    language: str
    course: Path
    workspace: Path
    displayed_texts: dict[str, str] | None = None  # ana's outputs, by cell id

    @property
    def notebook_path(self):
        return self.workspace / f"exercises/soft_margin_{self.language}/questions.ipynb"


def extract_text(html):
    return unescape(re.sub(r"<[^>]+>|[\u2066-\u2069]", "", html))


def open_bundle(term):
    run_svmlab(term.course, "bundle", "course.zip")
    prepare_workspace(term.workspace, bundle_file=term.course / "course.zip", student_id="ana")


def run_notebook(path):
    """Run the notebook in its directory and save it, then practise question 20. Return each cell's output as text."""
    notebook = nbformat.read(path, 4)
    notebook.cells.append(nbformat.v4.new_code_cell(PRACTICE_CODE, id="practice"))
    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": str(path.parent)}}).execute()
    texts = {"practice": notebook.cells.pop().outputs[0].text}
    nbformat.write(notebook, path)
    for cell in notebook.cells:
        mime_type = "text/plain" if cell.id.endswith("-check") else "text/html"
        outputs = [output.get("data", {}).get(mime_type, "") for output in cell.get("outputs", [])]
        texts[cell.id] = extract_text("\n".join(outputs))
    return texts


def sum_displayed_scores(texts):
    """Return the score and the maximum that the checks in `texts` show together."""
    check_texts = [text for cell_id, text in texts.items() if cell_id.endswith("-check")]
    scores, maxima = zip(*SCORE_PATTERN.findall("\n".join(check_texts)), strict=True)
    return sum(map(float, scores)), sum(map(float, maxima))


def hand_in_and_grade(term):
    """Collect ana's notebook by its file name and grade it. Return her row of grades.csv."""
    upload_directory = term.workspace.parent / "uploads"
    upload_directory.mkdir(exist_ok=True)
    shutil.copyfile(term.notebook_path, upload_directory / "ana.ipynb")
    run_svmlab(term.course, "collect", "soft_margin", upload_directory, "--by-filename")
    run_svmlab(term.course, "grade", "soft_margin")
    return read_grades(term.course)["ana"]


@pytest.fixture(scope="module", params=["en", "fa"])
def term(request, new_course, tmp_path_factory):
    term = Term(request.param, course=new_course(), workspace=tmp_path_factory.mktemp("student") / "work")
    adapt_course(term.course, term.language)
    replace_text(term.course / "course.toml", str(LESSONS), '["dual"]')  # so that the site builds quickly
    with open(term.course / "course.toml", "a", encoding="utf-8") as file:
        file.write("[assignments.build_svm]\nquestions = []\n")
    run_svmlab(term.course, "assign")
    run_svmlab(term.course, "roster", write_csv(term.course / "class.csv", [["id", "name"], ["ana", "Ana Diaz"]]))
    open_bundle(term)
    notebook = nbformat.read(term.notebook_path, 4)
    for cell in notebook.cells:
        cell.source = ANSWERS.get(cell.id, cell.source)
    nbformat.write(notebook, term.notebook_path)
    term.displayed_texts = run_notebook(term.notebook_path)
    hand_in_and_grade(term)
    return term


def test_student_sees_exactly_the_adapted_course(term):
    lesson_path = term.workspace / f"lessons/{term.language}/4-dual.ipynb"
    assert set(term.workspace.rglob("*.ipynb")) == {lesson_path, term.notebook_path}
    lesson_text = "".join(cell.source for cell in nbformat.read(lesson_path, 4).cells)
    assert NEW_SYMBOL in lesson_text and r"\alpha" not in lesson_text
    assert TITLES[term.language] in nbformat.read(term.notebook_path, 4).cells[0].source
    texts = term.displayed_texts
    assert {re.match(r"q(\d+)", cell_id)[1] for cell_id in texts if cell_id.endswith("-task")} == {*"1234", "20"}
    assert POINTS_OF_1B[term.language] in texts["q1b-task"]
    assert REWORDED_TEXTS[term.language] in texts["q2a-task"]
    assert MISTAKE_TEXTS[term.language] in texts["practice"]


def test_grade_and_feedback_agree_with_the_checks(term):
    score, maximum = sum_displayed_scores(term.displayed_texts)
    assert 5 < score < maximum == MAX_SCORE
    row = read_grades(term.course)["ana"]
    assert (row["status"], float(row["score"]), float(row["max_score"])) == ("graded", score, maximum)
    (page,) = term.course.glob("feedback/ana/*/*.html")
    feedback = extract_text(page.read_text(encoding="utf-8"))
    assert POINTS_OF_1B[term.language] in feedback and REWORDED_TEXTS[term.language] in feedback


def test_quiz_and_site_agree_with_the_notebook(term, tmp_path):
    run_svmlab(term.course, "quiz", "paper", tmp_path / "quiz")
    run_svmlab(term.course, "html", tmp_path / "site")
    assert TITLES[term.language] in (tmp_path / "site/index.html").read_text(encoding="utf-8")
    rounds_paths = list(tmp_path.glob("site/svmlab-files/rounds-*.js"))
    assert {path.stem for path in rounds_paths} == {f"rounds-{number}-{term.language}" for number in (1, 2, 3, 4, 20)}
    for paths in ([tmp_path / "quiz/sheets.html"], rounds_paths):
        text = extract_text("".join(path.read_text(encoding="utf-8") for path in paths))
        assert POINTS_OF_1B[term.language] in text and REWORDED_TEXTS[term.language] in text
        assert "20a (5 " in text and "5a (" not in text


def test_correction_keeps_answers_and_holds_back_work_on_other_numbers(term, tmp_path):
    original_score, _ = sum_displayed_scores(term.displayed_texts)
    term = Term(
        term.language,
        course=shutil.copytree(term.course, tmp_path / "course"),
        workspace=shutil.copytree(term.workspace, tmp_path / "work"),
    )
    replace_text(term.course / EXAMPLE_DIRECTORY / "question.py", "rng.point(6)", "2 * rng.point(6)")
    replace_text(term.course / "course.toml", '"1b" = 4', '"1b" = 4, "20a" = 7')
    run_svmlab(term.course, "assign")
    run_svmlab(term.course, "grade", "soft_margin")
    assert read_grades(term.course)["ana"]["status"] == "review"
    assert NoteCode.QUESTION_CHANGED in CliRunner(term.course).read_reason_codes("ana")

    work_before = term.notebook_path.read_bytes()
    open_bundle(term)
    assert work_before in read_files(term.workspace).values()  # as a backup
    sources = {cell.id: cell.source for cell in nbformat.read(term.notebook_path, 4).cells}
    assert ANSWERS.items() <= sources.items()
    assert sum_displayed_scores(run_notebook(term.notebook_path)) == (original_score + 2, MAX_SCORE + 2)
    row = hand_in_and_grade(term)
    assert (row["status"], float(row["score"])) == ("graded", original_score + 2)
