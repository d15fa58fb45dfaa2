"""Grading a course with its own questions, tasks and points, and work that was done on another version of it."""

import json
import re
import shutil
import sys
from contextlib import closing
from importlib.util import cache_from_source
from pathlib import Path

import pytest

from svmlab.grading.assign import release_assignment
from svmlab.grading.autograder.grader import Grader
from svmlab.grading.autograder.notes import Note, NoteCode
from svmlab.grading.course import SECRET, Course
from svmlab.grading.errors import CourseError
from svmlab.grading.generator import generate_assignment
from svmlab.grading.gradebook.cache import Staleness
from svmlab.grading.gradebook.transactions import read_results
from svmlab.grading.jupyter_extension.formgrader_api import CourseAPI
from svmlab.grading.sandbox.self_test import find_sandbox_fault
from svmlab.grading.sandbox.server import Server
from svmlab.material.bundle import decode_bundle
from svmlab.questions.availability import UnavailableQuestionError
from svmlab.questions.registry import QuestionRegistry, get_registry, use_registry
from svmlab.questions.stamps import list_stamps
from svmlab.questions.student_ids import replace_student_id
from tests.adapted_course import EXAMPLE_DIRECTORY, MAX_SCORE, QUESTIONS, REWORDED_TEXTS, adapt_course, replace_text
from tests.classroom import INDEPENDENT_ANSWERS, NotebookBuilder, read_grades, write_submission
from tests.grading.autograder.helpers import sum_scores
from tests.grading.cli_runner import CliRunner, run_svmlab

pytestmark = pytest.mark.confined

ASSIGNMENT = "soft_margin_en"
NOTEBOOK = f"{ASSIGNMENT}/questions.ipynb"
EXAMPLE_CODE = f"{EXAMPLE_DIRECTORY}/question.py"
WRONG_LENGTH = "length = q20.w @ q20.w"


def build_notebook(directory, student_id, assignment=ASSIGNMENT):
    """Return the released notebook of the course in `directory`, with right answers."""
    notebook = NotebookBuilder(student_id, is_blank=True)
    notebook.content = json.loads((directory / "exercises" / assignment / "questions.ipynb").read_bytes())
    notebook.cells = notebook.content["cells"]
    solution = json.loads((directory / "solutions" / assignment / "questions.ipynb").read_bytes())
    for cell, solved_cell in zip(notebook.cells, solution["cells"], strict=True):
        source = solved_cell["source"] if cell["id"].endswith("-answer") else cell["source"]
        cell["source"] = INDEPENDENT_ANSWERS.get(cell["id"], replace_student_id("".join(source), student_id))
    return notebook


def strip_metadata(notebook):
    notebook.content["metadata"] = {}
    for index, cell in enumerate(notebook.cells):
        cell.update(id=f"new-{index}", metadata={})
    return notebook


def grade_notebooks(directory, *notebooks):
    """Return the result of each of `notebooks`, graded in this process."""
    results = []
    with closing(Grader(Course.load(directory))) as grader:
        for notebook in notebooks:
            submission = write_submission(directory.parent / "scratch", "ana", notebook)
            results.append(grader.grade_directory(submission, ASSIGNMENT, "ana").notebooks[0][0])
    return results


def release_again(directory):
    release_assignment(Course.load(directory), ASSIGNMENT)


def remove_questions(directory, *numbers):
    """Delete the cells of these questions in solutions/."""
    file = directory / "solutions" / NOTEBOOK
    notebook = json.loads(file.read_bytes())
    pattern = re.compile(rf"q({'|'.join(map(str, numbers))})([a-z].*)?")
    notebook["cells"] = [cell for cell in notebook["cells"] if not pattern.fullmatch(cell["id"])]
    file.write_text(json.dumps(notebook), encoding="utf-8")


def read_stamps(notebook_file):
    return set(
        list_stamps("\n".join("".join(cell["source"]) for cell in json.loads(notebook_file.read_bytes())["cells"]))
    )


def list_codes(result):
    return [note.code for note in result.failures + result.review_reasons]


@pytest.fixture(scope="module")
def released_course(new_course):
    directory = new_course()
    adapt_course(directory)
    assert "pass every test" in run_svmlab(directory, "assign", "soft_margin")
    return directory


@pytest.fixture
def adapted(released_course, tmp_path):
    return shutil.copytree(released_course, tmp_path / "moved course")


@pytest.fixture(scope="module")
def graded_course(released_course, tmp_path_factory):
    directory = shutil.copytree(released_course, tmp_path_factory.mktemp("graded") / "course")
    edited = build_notebook(directory, "edited").append_to_answer("1b", "width_P = -1")
    edited["q1a-task"]["source"] = edited["q1a-task"]["source"].replace('{"b": 4}', '{"b": 40}')
    assert "40" in edited["q1a-task"]["source"]
    notebooks = {
        "right": build_notebook(directory, "right"),
        "wrong": build_notebook(directory, "wrong")
        .append_to_answer("1b", "width_P = -1")
        .set_answer("20a", WRONG_LENGTH),
        "edited": edited,
        "stripped": strip_metadata(build_notebook(directory, "stripped")),
        "stock": NotebookBuilder("stock"),
        "persian": NotebookBuilder("persian", "fa"),
    }
    for student_id, notebook in notebooks.items():
        write_submission(directory, student_id, notebook)
    registry = get_registry()
    run_svmlab(directory, "grade", "soft_margin")
    assert get_registry() is registry
    return directory


def test_current_version_is_graded_by_released_points(graded_course):
    rows = read_grades(graded_course)
    expected_scores = {"right": 75, "stripped": 75, "wrong": 70 - 4 / 7, "edited": 75 - 4 / 7}
    for student_id, score in expected_scores.items():
        assert rows[student_id]["status"] == "graded", rows[student_id]["note"]
        assert float(rows[student_id]["score"]) == pytest.approx(score)


@pytest.mark.parametrize("student_id", ["stock", "persian"])
def test_stock_notebook_gets_review_and_the_course_maximum(graded_course, student_id):
    row = read_grades(graded_course)[student_id]
    assert (row["status"], row["score"], row["max_score"]) == ("review", "70", str(MAX_SCORE))
    assert NoteCode.STOCK_NOTEBOOK in CliRunner(graded_course).read_reason_codes(student_id)
    (page,) = graded_course.glob(f"feedback/{student_id}/*/*.html")
    assert "q5" in page.read_text(encoding="utf-8")  # the dropped question's cells, which run as in Jupyter
    assert "NameError" not in page.read_text(encoding="utf-8")


def test_released_calls_accept_the_bundled_questions(adapted):
    run_svmlab(adapted, "bundle", "course.zip")
    with open(adapted / "course.zip", "rb") as stream:
        bundle = decode_bundle(stream, name="course.zip")
    notebook = build_notebook(adapted, "ana")
    with use_registry(QuestionRegistry.from_material(bundle.material)):
        for number in QUESTIONS:
            exec(notebook[f"q{number}a-task"]["source"], {"student_id": "ana"})
    with use_registry(QuestionRegistry()), pytest.raises(UnavailableQuestionError):
        exec(notebook["q2a-task"]["source"], {"student_id": "ana"})


def test_feedback_and_report_use_the_course_questions(graded_course):
    page = (graded_course / "feedback/wrong" / ASSIGNMENT / "questions.html").read_text(encoding="utf-8")
    for text in ("1b (4 points)", "3.43 of 4 points", REWORDED_TEXTS["en"], "Take its square root", "See lesson 0"):
        assert text in page
    assert "0.57" not in page and "1.14" not in page
    assert "Take its square root" in (graded_course / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("file", "old", "new", "staleness"),
    [
        (EXAMPLE_CODE, "point(6)", "point(7)", Staleness.QUESTIONS_CHANGED),
        (f"{EXAMPLE_DIRECTORY}/words.toml", "square root", "root", Staleness.QUESTIONS_CHANGED),
        ("lessons/en/0-start.ipynb", "## ", "## New ", Staleness.ASSIGNMENT_CHANGED),
        (f"{EXAMPLE_DIRECTORY}/cells.md", "a length", "a norm", None),
        ("course.toml", "ML 301", "ML 302", None),
    ],
)
def test_edit_invalidates_dependent_scores(graded_course, tmp_path, file, old, new, staleness):
    directory = shutil.copytree(graded_course, tmp_path / "copy")
    replace_text(directory / file, old, new)
    grades = read_results(Course.load(directory)).grades
    assert {grade.staleness for grade in grades if grade.submission} == {staleness}
    if staleness is Staleness.QUESTIONS_CHANGED:
        assert "svmlab assign soft_margin" in run_svmlab(directory, "grade", "soft_margin", expected_status=1)


def test_invalid_settings_raise_a_course_error(graded_course, tmp_path):
    directory = shutil.copytree(graded_course, tmp_path / "copy")
    (directory / "course.toml").write_text("languages = 3")
    with pytest.raises(CourseError, match=r"course\.toml, line 1"):
        read_results(Course.load(directory))


def test_formgrader_hides_a_stale_score_until_autograde(graded_course, tmp_path, run_nbgrader):
    directory = shutil.copytree(graded_course, tmp_path / "copy")
    course = Course.load(directory)

    def read_row():
        rows = CourseAPI(course.directory, config=course.config).get_submissions(ASSIGNMENT)
        return next((row["autograded"], row["score"]) for row in rows if row["student"] == "right")

    assert read_row() == (True, 75)
    write_submission(directory, "right", build_notebook(directory, "right").set_answer("20a", WRONG_LENGTH))
    assert read_row() == (False, 0)
    run_nbgrader(directory, "autograde", ASSIGNMENT, "--student", "right")
    assert read_row() == (True, 70)
    run_nbgrader(directory, "generate_feedback", ASSIGNMENT, "--student", "right")
    assert "Take its square root" in (directory / "feedback/right" / ASSIGNMENT / "questions.html").read_text("utf-8")


def test_removed_or_added_question_directory_blocks_grading(adapted, course):
    shutil.move(adapted / "questions", course / "questions")
    for directory in (adapted, course):
        assert "svmlab assign soft_margin" in run_svmlab(directory, "grade", "soft_margin", expected_status=1)
    run_svmlab(course, "grade", "build_svm")  # It uses none of those questions.


def test_earlier_wording_points_layout_and_dropped_questions_are_graded(adapted):
    notebook = build_notebook(adapted, "ana").append_to_answer("1b", "width_P = -1").set_answer("20a", WRONG_LENGTH)
    stripped_notebook = strip_metadata(build_notebook(adapted, "ana").set_answer("20a", WRONG_LENGTH))
    replace_text(adapted / EXAMPLE_DIRECTORY / "words.toml", "Give the", "Compute the")
    replace_text(adapted / EXAMPLE_CODE, "    w = rng.point(6)", "    # The weights.\n    w = rng.point(\n6)")
    CliRunner(adapted).run_command("grade", "soft_margin", expected_status=1)
    remove_questions(adapted, 2, 3, 4)
    replace_text(adapted / "solutions" / NOTEBOOK, '"points": 4', '"points": 7')
    release_again(adapted)
    result, stripped_result = grade_notebooks(adapted, notebook, stripped_notebook)
    assert (list_codes(result), sum_scores(result)) == ([], 12)
    assert (list_codes(stripped_result), sum_scores(stripped_result)) == ([], 13)


@pytest.mark.parametrize(("old", "new"), [("point(6)", "point(60)"), ("5, length,", "5, 2 * length,")])
def test_earlier_numbers_or_keys_get_review(adapted, old, new):
    earlier_notebook = strip_metadata(build_notebook(adapted, "ana"))
    assert list_codes(*grade_notebooks(adapted, earlier_notebook)) == []  # This process now has the earlier code.
    replace_text(adapted / EXAMPLE_CODE, old, new)
    release_again(adapted)
    earlier_result, result = grade_notebooks(adapted, earlier_notebook, build_notebook(adapted, "ana"))
    assert earlier_result.review_reasons == [Note(NoteCode.QUESTION_CHANGED, {"number": "20"})]
    assert list_codes(result) == []


def test_earlier_version_without_a_question_gets_review(adapted):
    solution = (adapted / "solutions" / NOTEBOOK).read_bytes()
    remove_questions(adapted, 3)
    release_again(adapted)
    earlier_notebook = build_notebook(adapted, "ana")
    (adapted / "solutions" / NOTEBOOK).write_bytes(solution)
    release_again(adapted)
    (result,) = grade_notebooks(adapted, earlier_notebook)
    assert result.review_reasons[0] == Note(NoteCode.QUESTION_ADDED, {"number": "3"})


def test_stamp_depends_on_the_secret_but_not_on_title_or_path(released_course, adapted, tmp_path):
    (stamp,) = read_stamps(released_course / "exercises" / NOTEBOOK)
    assert stamp not in (adapted / SECRET).read_text()
    replace_text(adapted / "course.toml", "ML 301", "ML 302")
    generated_directory = generate_assignment(Course.load(adapted), ASSIGNMENT, tmp_path / "release")
    assert read_stamps(generated_directory / "questions.ipynb") == {stamp}

    (adapted / SECRET).write_text("another course")
    release_again(adapted)
    (result,) = grade_notebooks(released_course, build_notebook(adapted, "ana"))
    assert list_codes(result) == [NoteCode.UNKNOWN_VERSION]


def test_points_edited_in_solutions_are_released_and_accept_unstamped_work(course):
    CliRunner(course).set_points(0)
    release_again(course)
    assert 'points={"b": 0}' in build_notebook(course, "ana")["q1a-task"]["source"]
    (result,) = grade_notebooks(
        course, NotebookBuilder("ana").append_to_answer("1c", "claims = 'A'").set_answer("2a", "")
    )
    assert list_codes(result) == []
    assert result.scores["q1b-check"] == result.scores["q2a-check"] == 0


def test_exception_in_question_code_names_its_line_and_gives_no_score(adapted):
    (adapted / EXAMPLE_CODE).write_text(
        "from svmlab.questions.parts import Custom\n"
        "from svmlab.questions.variant import Task, Variant\n"
        "def draw(rng):\n"
        "    return Variant({'w': [3, 4]}, {'a': Task([Custom('length', 5, lambda answer, secret: 1 / 0)])})\n"
    )
    release_again(adapted)
    write_submission(adapted, "ana", build_notebook(adapted, "ana"))
    assert f"{EXAMPLE_CODE}, line 4" in run_svmlab(adapted, "grade", "soft_margin")
    (grade,) = [grade for grade in read_results(Course.load(adapted)).grades if grade.submission]
    assert (grade.status, grade.score, grade.is_returnable) == ("failed", None, False)

    (adapted / EXAMPLE_CODE).write_text("def draw(rng:\n")
    with pytest.raises(CourseError, match=f"{EXAMPLE_CODE}, line 1"):
        release_again(adapted)


def test_suppressed_exception_in_a_predicate_gets_review(adapted):
    (adapted / EXAMPLE_CODE).write_text(
        "from svmlab.questions.functions import Function\n"
        "from svmlab.questions.variant import Task, Variant\n"
        "part = Function('length', 5, lambda rng: [{'x': 1}], lambda case, result: result == case['typo'])\n"
        "draw = lambda rng: Variant({}, {'a': Task([part])})\n"
    )
    release_again(adapted)
    (result,) = grade_notebooks(adapted, build_notebook(adapted, "ana").set_answer("20a", "length = lambda x: x"))
    (note,) = result.review_reasons
    assert (note.code, note.arguments["file"], note.arguments["line"]) == (NoteCode.PREDICATE_ERROR, EXAMPLE_CODE, "3")


@pytest.mark.parametrize("linked_path", ["questions", EXAMPLE_DIRECTORY])
def test_sandbox_hides_linked_questions_and_bytecode(adapted, tmp_path, linked_path):
    library = tmp_path / "library"  # readable, since it is on sys.path
    library.mkdir()
    sys.path.append(str(library))
    (adapted / linked_path).symlink_to(shutil.move(adapted / linked_path, library / "keys"))
    code_file = (adapted / EXAMPLE_CODE).resolve()
    bytecode_file = Path(cache_from_source(code_file))
    bytecode_file.parent.mkdir(parents=True, exist_ok=True)
    bytecode_file.touch()
    control_file = library / "control.txt"
    control_file.touch()
    with closing(Grader(Course.load(adapted))) as grader:
        server = grader.run_self_test()
        assert find_sandbox_fault(server, [code_file, bytecode_file]) is None
        assert str(control_file) in find_sandbox_fault(server, [control_file])
    with closing(Server([adapted], is_isolated=True)) as server:  # It hides only the course's root.
        assert str(code_file) in find_sandbox_fault(server, [code_file])


def test_persian_only_course_has_feedback_and_a_report(course):
    adapt_course(course, "fa")
    run_svmlab(course, "assign", "soft_margin")
    notebook = build_notebook(course, "ana", "soft_margin_fa").set_answer("20a", WRONG_LENGTH)
    write_submission(course, "ana", notebook, "soft_margin_fa")
    run_svmlab(course, "grade", "soft_margin")
    assert read_grades(course)["ana"]["score"] == "70"
    for file in ("report.html", "feedback/ana/soft_margin_fa/questions.html"):
        page = (course / file).read_text(encoding="utf-8")
        assert "جذر آن را بگیرید" in page and "درس 0" in page
