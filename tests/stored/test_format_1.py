"""Data that version 1.0 stored loads without loss, and the API and commands that its manual documented still work."""

import inspect
import tarfile
from pathlib import Path

import nbformat
import pytest
from nbgrader.api import Gradebook

import svmlab
from svmlab.cli.main import build_parser
from svmlab.cli.workspace import copy_course
from tests.classroom import ROOT, read_files, read_grades, run_program
from tests.notebook_execution import execute_notebook, strip_progress

STORED_SCORES = {"4001": "100", "ana": "98.5", "ben": "97", "cy": ""}


@pytest.fixture
def stored_directory(tmp_path):
    with tarfile.open(Path(__file__).with_name("format_1.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


@pytest.mark.confined
def test_course_keeps_its_submissions_grades_comments_and_dates(stored_directory):
    course = stored_directory / "course"
    submitted_files = read_files(course / "submitted")
    stored_rows = read_grades(course)
    assert {student_id: row["score"] for student_id, row in stored_rows.items()} == STORED_SCORES
    run_program(course, "svmlab", "grade", "soft_margin")
    unchanged_columns = ["score", "first_name", "last_name", "duedate", "timestamp", "q1", "q2", "q3", "q4", "q5"]
    for student_id, row in read_grades(course).items():
        assert [row[column] for column in unchanged_columns] == [
            stored_rows[student_id][column] for column in unchanged_columns
        ]
    assert read_grades(course).keys() == STORED_SCORES.keys()
    assert submitted_files.items() <= read_files(course / "submitted").items()
    with Gradebook(f"sqlite:///{course}/gradebook.db", "svmlab") as gradebook:
        assert gradebook.find_grade("q2c-check", "questions", "soft_margin_en", "ana").manual_score == 2.5
    assert "Divide by the norm." in (course / "feedback/ana/soft_margin_en/questions.html").read_text("utf-8")


@pytest.mark.slow
def test_student_directory_keeps_its_edited_notebooks_which_still_run(stored_directory):
    student_directory = stored_directory / "student"
    lesson_path = student_directory / "lessons/en/1-slack.ipynb"
    answers_path = student_directory / "exercises/soft_margin_en/questions.ipynb"
    stored_files = read_files(student_directory)
    copy_course(student_directory)
    assert all(path.read_bytes() == stored_files[path] for path in (lesson_path, answers_path))
    assert lesson_path.with_stem("1-slack-new").read_bytes() == (ROOT / "lessons/en/1-slack.ipynb").read_bytes()
    assert (student_directory / "lessons/fa/4-dual.ipynb").read_bytes() == (
        ROOT / "lessons/fa/4-dual.ipynb"
    ).read_bytes()
    outputs = [
        output for cell in execute_notebook(nbformat.read(answers_path, 4)).cells for output in cell.get("outputs", [])
    ]
    assert sum(output["data"]["text/plain"].count("✓") for output in outputs) == 27


@pytest.mark.slow
def test_version_1_lessons_run_without_warnings(stored_directory):
    lessons = [nbformat.read(file, 4) for file in sorted(stored_directory.glob("student/lessons/en/*.ipynb"))]
    cells = [
        nbformat.v4.new_code_cell(cell.source)
        for lesson in lessons
        for cell in lesson.cells
        if cell.cell_type == "code"
    ]
    assert len(cells) == 51
    outputs = [
        output for cell in execute_notebook(nbformat.v4.new_notebook(cells=cells)).cells for output in cell.outputs
    ]
    assert outputs
    assert not strip_progress("".join(output.text for output in outputs if output.get("name") == "stderr"))


# Each name with its documented parameters. Those before a star may be given by position.
SIGNATURES = """
fit X y C * kernel gamma degree coef0
c_path X y C_min C_max
cross_validate X y C_min C_max * folds standardise
hinge_loss z
logistic_loss z base
zero_one_loss z
objective w b X y C
hard_margin X y
textbook_primal X y C
textbook_dual X y C
subgradient_descent X y C steps rate
platt scores y
platt_cv X y C
load path label * classes missing text drop keep decimal header sheet encoding
explore X y lang * C C_min C_max test features
c_slider X y
explore_kernel X y
question number student_id
use_language lang
SoftMarginSVC C kernel gamma degree coef0
"""


@pytest.mark.parametrize("line", SIGNATURES.strip().splitlines(), ids=lambda line: line.split()[0])
def test_documented_parameters_keep_their_names_and_order(line):
    positional_text, _, keyword_text = line.partition("*")
    name, *positional_names = positional_text.split()
    signature = inspect.signature(getattr(svmlab, name))
    bound_arguments = signature.bind(*positional_names, **dict.fromkeys(keyword_text.split()))
    assert list(bound_arguments.arguments)[: len(positional_names)] == positional_names


def test_documented_attributes_exist():
    X, y = svmlab.datasets.overlap()
    path = svmlab.c_path(X, y)
    data = svmlab.load(svmlab.datasets.penguins_file(), "species", classes="Gentoo", text="drop", missing="drop")
    documented = [
        (svmlab, "NotCertified NotSeparable Solution practice"),
        (svmlab.fit(X, y), "C w b b_interval alpha kinds counts margins slack norm width objective dual_objective gap"),
        (svmlab.fit(X, y), "decision_function predict classes"),
        (path, "events breakpoints knots at alphas lines"),
        (path.events[0], "C point before after"),
        (svmlab.cross_validate(X, y), "Cs error C"),
        (svmlab.subgradient_descent(X, y, 1.0, 10), "w b objective history"),
        (svmlab.platt_cv(X, y, 1.0), "A B predict_proba"),
        (data, "X y features classes notes"),
        (svmlab.explore(X, y), "C X y solution save"),
        (svmlab.SoftMarginSVC().fit(X, y), "solution_ coef_ intercept_ dual_coef_ support_ n_support_"),
        (svmlab.question(2, "ana"), "show hint check X w"),
        (svmlab.datasets, "overlap penguins_file standardised"),
        (svmlab.plots, "points boundary compare boundaries margins losses alphas trade_off errors descent calibration"),
    ]
    assert not [name for value, names in documented for name in names.split() if not hasattr(value, name)]


@pytest.mark.parametrize(
    "line",
    [
        "lab DIR --lang fa --id ID --no-browser --port 1",
        "fit F --label L --classes A B --missing mean --text one-hot --drop D --keep K --decimal , --header 1",
        "fit F --sheet S --encoding E --standardise -C cv --figure f.png --json",
        "html DIR",
        "course DIR --exchange DIR",
        "roster FILE",
        "assign extra --with-files",
        "due soft_margin WHEN",
        "collect soft_margin_en ZIP",
        "grade soft_margin --force --jobs 1 --unconfined",
    ],
)
def test_documented_command_line_is_parsed(line):
    assert callable(build_parser().parse_args(line.split()).run)  # argparse exits on an unknown option
