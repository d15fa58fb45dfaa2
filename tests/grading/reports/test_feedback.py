"""Feedback agrees with the gradebook, renders images and formulas, and reports only the student's own edits."""

import base64
import io
import json
import re
from html import unescape

import nbformat
import pytest
from nbformat import v4
from nbgrader.api import Gradebook
from PIL import Image

from svmlab.grading.assign import release_assignment
from svmlab.grading.course import Course
from svmlab.grading.gradebook.transactions import read_results
from svmlab.grading.reports.feedback import render_feedback_notebook
from svmlab.grading.reports.feedback_content import build_feedback
from svmlab.questions.figures import render_png
from svmlab.questions.registry import generate_student_variant
from tests.classroom import NotebookBuilder, read_grades, write_submission
from tests.grading.autograder.helpers import create_cell
from tests.grading.cli_runner import run_svmlab

pytestmark = pytest.mark.confined

ASSIGNMENT = "soft_margin_en"
LATE_TIMESTAMP = "2027-01-12 09:00:00.000000 UTC"


def encode_png(color):
    """Return a PNG image of one `color`, in base64."""
    buffer = io.BytesIO()
    Image.new("RGB", (90, 40), color).save(buffer, "png")
    return base64.b64encode(buffer.getvalue()).decode()


IMAGES = {name: encode_png(name) for name in ("red", "green", "blue", "orange", "purple")}


def release_edited_assignment(course):
    """Release with other points for 1b, a changed set-up cell, an essay with images, and a task with a mark scheme."""
    source_path = course / "solutions" / ASSIGNMENT / "questions.ipynb"
    notebook = nbformat.read(source_path, 4)
    cells = {cell.id: cell for cell in notebook.cells}
    cells["q1b-check"].metadata.nbgrader.points = 7
    cells["set-up"].source = cells["set-up"].source.replace("import numpy as np", "import numpy as np  # arrays")
    question = v4.new_markdown_cell(
        "Why? ![](attachment:a.png) ![](b.png)\n\n\\begin{align}\\zeta &= 1\\end{align}", id="why"
    )
    question.attachments = {"a.png": {"image/png": IMAGES["red"]}}
    task = create_cell(
        "style", "Be tidy.\n=== BEGIN MARK SCHEME ===\nRUBRIC\n=== END MARK SCHEME ===", cell_type="markdown"
    )
    task.metadata.nbgrader.update(task=True, points=2)
    notebook.cells += [question, create_cell("essay", "Because.", 5, is_answer=True, cell_type="markdown"), task]
    nbformat.write(notebook, source_path)
    source_path.with_name("b.png").write_bytes(base64.b64decode(IMAGES["green"]))
    release_assignment(Course.load(course), ASSIGNMENT, with_files=True)


def build_essay_notebook(course, student_id, text, *, essay_image=None, question_image=None):
    """Return a correct notebook whose essay is `text`. Each image is a key of IMAGES, attached to that cell."""
    released_path = course / "exercises" / ASSIGNMENT / "questions.ipynb"
    question_cell, essay_cell, task_cell = json.loads(released_path.read_bytes())["cells"][-3:]
    essay_cell["source"] = text
    for cell, color in [(question_cell, question_image), (essay_cell, essay_image)]:
        if color:
            cell.setdefault("attachments", {})["image.png"] = {"image/png": IMAGES[color]}
    notebook = NotebookBuilder(student_id)
    notebook.cells.extend([question_cell, essay_cell, task_cell])
    return notebook


def set_manual_grades(course, student_id, *, scores, comments):
    """Store `scores`, pairs of a manual score and extra credit, and `comments`. Both are by grade id."""
    with Gradebook(f"sqlite:///{course}/gradebook.db", "svmlab") as gradebook:
        for grade_id, (score, extra_credit) in scores.items():
            grade = gradebook.find_grade(grade_id, "questions", ASSIGNMENT, student_id)
            grade.manual_score = score
            grade.extra_credit = extra_credit
            grade.needs_manual_grade = False
        for grade_id, text in comments.items():
            gradebook.find_comment(grade_id, "questions", ASSIGNMENT, student_id).manual_comment = text
        gradebook.db.commit()


@pytest.fixture(scope="module")
def graded_course(new_course):
    """A class that was autograded, graded manually, and autograded again after one resubmission."""
    course = new_course()
    release_edited_assignment(course)
    essay = "As $\\xi_i < 1$, <script>1</script> ![image.png](attachment:image.png)"
    late_notebook = build_essay_notebook(course, "ana", essay, essay_image="blue", question_image="orange")
    write_submission(course, "ana", late_notebook.append_to_answer("1b", "width_P = 99"), timestamp=LATE_TIMESTAMP)
    edited_setup = NotebookBuilder("edits")
    edited_setup["set-up"]["source"] += "\nimport math"
    misplaced_answer = build_essay_notebook(course, "misplaced", "YOUR ANSWER HERE")
    misplaced_answer.cells[-3]["source"] += ["\n\nMy answer is here."]
    submissions = {
        "misplaced": misplaced_answer,
        "colab": build_essay_notebook(course, "colab", f"![](data:image/png;base64,{IMAGES['purple']})"),
        "again": build_essay_notebook(course, "again", "First thoughts."),
        "edits": edited_setup,
        "نگار": NotebookBuilder("نگار", "fa").append_to_answer("2a", "slacks = 1 - margins"),
        "bare": NotebookBuilder("bare", "fa").remove_cells("set-up").edit_cells(lambda cell: cell.update(metadata={})),
        "broken": {"questions.ipynb": "{"},
    }
    for student_id, files in submissions.items():
        write_submission(course, student_id, files)
    run_svmlab(course, "due", "soft_margin", "2027-01-11 12:00 UTC", "--penalty", "10")
    run_svmlab(course, "grade", ASSIGNMENT)

    manual_scores = {"essay": (4, 1.5), "style": (2, None), "q2c-check": (3, None), "q3b-check": (None, 2)}
    set_manual_grades(course, "ana", scores=manual_scores, comments={"essay": "Say why $\\omega$ <b>falls</b>."})
    set_manual_grades(course, "again", scores={"essay": (1, None)}, comments={"essay": "Too short."})
    set_manual_grades(course, "broken", scores={}, comments={"q1a-answer": "Send it again, please."})
    write_submission(course, "again", build_essay_notebook(course, "again", "Second thoughts."))
    run_svmlab(course, "grade", ASSIGNMENT)
    return course


def read_page(course, student_id):
    return (course / "feedback" / student_id / ASSIGNMENT / "questions.html").read_text(encoding="utf-8")


def render_notebook(course, student_id):
    course = Course.load(course)
    (grade,) = [grade for grade in read_results(course).select_grades([ASSIGNMENT]) if grade.student_id == student_id]
    return render_feedback_notebook(build_feedback(course, grade))


def extract_text(html):
    """Return the text of the body of `html`, with whitespace collapsed."""
    return " ".join(unescape(re.sub(r"(?s)<head>.*</head>|<[^>]*>", "", html)).split())


def test_scores_on_the_page_equal_those_in_the_gradebook(graded_course):
    text = extract_text(read_page(graded_course, "ana"))
    row = read_grades(graded_course)["ana"]
    assert (row["raw_score"], row["score"], row["max_score"]) == ("100.5", "90.5", "100")
    assert "Score: 90.5 of 100" in text
    assert "Points deducted: 10. Your marks add up to 100.5" in text
    task_scores = re.findall(r"([\d.]+) of ([\d.]+) points", text)
    assert sum(float(score) for score, _ in task_scores) == 100.5
    assert sum(float(points) for _, points in task_scores) == 100
    assert "1b (7 points)" in text
    assert "(0/1)" in text
    assert text.count("(2/2)") >= 3
    assert "6 of 7 points" in text
    assert "5.5 of 5 points (set by your instructor) (including 1.5 of extra credit)" in text
    assert "7 of 5 points (including 2 of extra credit)" in text
    assert "3 of 4 points (set by your instructor)" in text


def test_pending_manual_grade_is_stated(graded_course):
    assert "has yet to mark" in read_page(graded_course, "colab")
    assert "has yet to mark" not in read_page(graded_course, "ana")


def test_answer_in_the_question_cell_needs_a_manual_grade(graded_course):
    assert "My answer is here." in read_page(graded_course, "misplaced")
    assert "essay" in read_grades(graded_course)["misplaced"]["note"]
    assert read_grades(graded_course)["misplaced"]["essay"] == ""
    assert read_grades(graded_course)["edits"]["essay"] == "0"


def test_manual_grade_and_comment_of_an_earlier_submission_are_labelled(graded_course):
    text = extract_text(read_page(graded_course, "again"))
    assert "(given to an earlier submission of yours)" in text
    assert "earlier submission of yours: Too short." in text
    assert "earlier" not in extract_text(read_page(graded_course, "ana"))


def test_comment_on_a_failed_submission_is_shown(graded_course):
    text = extract_text(read_page(graded_course, "broken"))
    assert "could not be scored" in text
    assert "not valid JSON" in text
    assert "Send it again, please." in text


@pytest.mark.parametrize("read_feedback", [read_page, render_notebook])
def test_images_are_embedded(graded_course, read_feedback):
    feedback_text = read_feedback(graded_course, "ana")
    assert [name for name, data in IMAGES.items() if data in feedback_text] == ["red", "green", "blue", "orange"]
    assert IMAGES["purple"] in read_feedback(graded_course, "colab")
    assert (
        base64.b64encode(render_png(generate_student_variant(1, "ana").tasks["a"].figure, "en")).decode()
        in feedback_text
    )


def test_formulas_are_rendered_and_html_is_escaped(graded_course):
    html = read_page(graded_course, "ana")
    assert all(f"<mi>{letter}</mi>" in unescape(html) for letter in "ξωζ")
    assert "$" not in extract_text(html)
    assert "<script" not in html
    assert "&lt;script&gt;" in html
    assert "&lt;b&gt;falls" in html
    urls = re.findall(r'(?:src|href)="([^"]*)', html)
    assert {url.partition(":")[0] for url in urls} == {"data"}


def test_mark_scheme_is_only_in_formgraders_notebook(graded_course):
    assert "RUBRIC" in (graded_course / "autograded/ana" / ASSIGNMENT / "questions.ipynb").read_text(encoding="utf-8")
    assert "Be tidy" in read_page(graded_course, "ana")
    assert "RUBRIC" not in read_page(graded_course, "ana") + render_notebook(graded_course, "ana")


@pytest.mark.parametrize("student_id", ["ana", "again", "نگار", "broken"])
def test_feedback_notebook_has_the_same_text_as_the_page(graded_course, student_id):
    notebook_text = render_notebook(graded_course, student_id)
    nbformat.validate(json.loads(notebook_text))
    assert "<script" not in notebook_text
    sources = [cell.source for cell in nbformat.reads(notebook_text, 4).cells]
    feedback_texts = [extract_text(source) for source in sources if source.startswith(("<div><", "<blockquote>"))]
    plain_texts = [text for text in feedback_texts if "$" not in text]  # The page has formulas as MathML.
    assert len(plain_texts) > 2
    page_text = extract_text(read_page(graded_course, student_id))
    for text in plain_texts:
        assert text in page_text


@pytest.mark.parametrize("student_id", ["نگار", "bare"])
def test_persian_notebook_in_the_english_assignment_gets_persian_feedback(graded_course, student_id):
    html = read_page(graded_course, student_id)
    assert '<html lang="fa" dir="rtl">' in html
    assert "پیش از تحویل" in html
    assert "Before you hand it in" not in html
    assert extract_text(html).count("use_language") == 1
    assert "edited" not in read_grades(graded_course)[student_id]["note"]
    assert read_grades(graded_course)[student_id]["q1"] == "13"  # by the English assignment's points


def test_edited_cell_is_distinguished_from_an_outdated_one(graded_course):
    notes = {student_id: row["note"] for student_id, row in read_grades(graded_course).items()}
    assert "restored the edited cell set-up" in notes["edits"]
    assert "import math" in extract_text(read_page(graded_course, "edits"))
    assert "used the current version of set-up" in notes["colab"]
    assert "edited" not in notes["colab"]
    assert extract_text(read_page(graded_course, "colab")).count("use_language") == 1
