"""`svmlab assign` in a course that has a source of its own, or edited notebooks."""

import re
import shlex
import shutil
import subprocess
import sys
import tarfile

import pytest
from nbgrader.apps.api import NbGraderAPI

from svmlab.authoring.course_build import prepare_material
from svmlab.grading.course import Course
from svmlab.grading.errors import CourseError
from tests import adapted_course
from tests.adapted_course import adapt_course, replace_text, write_example_question
from tests.authoring.course_edits import (
    ONE_ASSIGNMENT,
    create_cell,
    delete_question,
    edit_cells,
    edit_solution,
    read_cells,
    read_points,
    read_release,
    run_assign,
    run_refused_assign,
    set_points,
    write_settings,
)
from tests.classroom import ROOT, read_files, write_submission
from tests.grading.cli_runner import CliRunner, create_notebook, run_svmlab, stub_autograder

pytestmark = pytest.mark.slow

MANUAL = (ROOT / "docs/adapting.md").read_text(encoding="utf-8")
ENGLISH_ONLY = f'languages = ["en"]\nlessons = ["start"]\n{ONE_ASSIGNMENT}'


def read_text(file):
    return "\n".join(cell["source"] for cell in read_cells(file).values())


@pytest.fixture(scope="module")
def example_course(new_course):
    """The manual's example, up to `svmlab assign`."""
    course = new_course()
    write_settings(course, re.findall(r"```toml\n(.*?)```", MANUAL, re.DOTALL)[0])
    for command in re.findall(r"^svmlab (copy .*)", MANUAL, re.MULTILINE):
        run_svmlab(course, *shlex.split(command))
    replacements = re.findall(r"^\| `(.+?)` \| `(.+?)` \| `(.+?)` \|$", MANUAL, re.MULTILINE)
    assert replacements
    for path, old_text, new_text in replacements:
        replace_text(course / path, old_text, new_text)
    write_example_question(course, "en")
    run_assign(course)
    return course


@pytest.fixture
def built_course(example_course, tmp_path):
    return shutil.copytree(example_course, tmp_path / "course")


def test_example_has_its_questions_points_and_language(example_course):
    assert Course.load(example_course).list_assignments() == ["soft_margin_en"]
    assert [path.name for path in (example_course / "exercises").iterdir()] == ["soft_margin_en"]
    points = read_points(example_course)
    assert (points["q1b-check"], points["q20a-check"], sum(points.values())) == (4, 5, adapted_course.MAX_SCORE)
    with Course.load(example_course).open_gradebook() as gradebook:
        assert [assignment.max_score for assignment in gradebook.assignments] == [adapted_course.MAX_SCORE]
    assert read_release(example_course)["q20"]["source"].startswith("## Question 20")
    path = "solutions/soft_margin_fa/questions.ipynb"
    assert read_cells(example_course / "removed/soft_margin_fa/solutions/questions.ipynb") == read_cells(ROOT / path)


def test_example_refers_to_nothing_that_it_dropped(example_course):
    lessons = sorted(example_course.glob("lessons/*/*.ipynb"))
    assert [file.stem.partition("-")[2] for file in lessons] == adapted_course.LESSONS
    texts = [read_text(file) for file in [*lessons, example_course / "exercises/soft_margin_en/questions.ipynb"]]
    assert "ML 301" in texts[0] and "ML 301" in texts[-1]
    assert r"\lambda" in texts[4] and r"\alpha" not in texts[4]
    dropped_pattern = (
        r"[Ff]ive questions|20 points|4 and 5|ptional|formula sheet|not probabilities|build_svm|\{if|\{end"
    )
    assert not re.findall(dropped_pattern, "\n".join(texts))
    targets = re.findall(r"\]\(([^)#]+\.ipynb)", "\n".join(texts))
    assert targets and all((example_course / "lessons/en" / target).is_file() for target in targets)


def test_example_is_bundled_and_quizzed(built_course):
    commands = re.findall(r"^svmlab ((?:bundle|quiz) .*)", MANUAL, re.MULTILINE)
    assert len(commands) == 2
    for command in commands:
        run_svmlab(built_course, *shlex.split(command))


def test_git_tracks_the_source_and_no_student_data(built_course):
    write_submission(built_course, "ana", create_notebook("ana"))
    subprocess.run(["git", "init", "-q"], cwd=built_course, check=True)
    command = ["git", "ls-files", "--others", "--exclude-standard"]
    paths = subprocess.check_output(command, cwd=built_course, text=True).split()
    expected_names = ".baselines .gitignore course.toml exercises lessons nbgrader_config.py questions solutions"
    assert {path.partition("/")[0] for path in paths} == set(expected_names.split())
    assert [path for path in paths if path.startswith("lessons") or path.endswith(".pyc")] == ["lessons/4-dual.md"]


def test_lesson_edit_rebuilds_one_lesson_without_heavy_imports(built_course):
    run_assign(built_course)
    replace_text(built_course / "lessons/4-dual.md", "The dual", "The other problem")
    files_before = read_files(built_course)
    code = (
        "import sys; from svmlab.cli.main import main; main(['assign']); print({'nbgrader', 'numpy'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=built_course, text=True).endswith("set()\n")
    changed_paths = [
        str(path) for path, content in read_files(built_course).items() if content != files_before.get(path)
    ]
    assert [path for path in changed_paths if path.endswith(".ipynb")] == [
        str(built_course / "lessons/en/4-dual.ipynb")
    ]


def test_persian_only_course_needs_only_persian(course):
    adapt_course(course, "fa")
    write_settings(course, (course / "course.toml").read_text(encoding="utf-8") + ONE_ASSIGNMENT)
    replace_text(course / "course.toml", "'dual'", "'dual', 'own'")
    text = "\ufeff::: text title\r\n# درس تازه\r\n::: code one\r\nprint(1)\r\n"
    (course / "lessons/11-own.md").write_bytes(text.encode())
    run_assign(course)
    assert sum(read_points(course, "fa").values()) == adapted_course.MAX_SCORE
    assert not list(course.glob("lessons/en")) + list(course.glob("exercises/*_en"))
    assert "[درس تازه](11-own.ipynb)" in read_text(course / "lessons/fa/0-start.ipynb")
    assert "languages" in run_refused_assign(course, "soft_margin_en")


def test_new_assignment_is_built(built_course):
    (built_course / "questions/extra").mkdir()
    (built_course / adapted_course.EXAMPLE_DIRECTORY).rename(built_course / "questions/extra/q20_length")
    replace_text(built_course / "course.toml", ", 20]", "]")
    assert "extra/cells.md, line 1" in run_refused_assign(built_course, "extra")
    (built_course / "questions/extra/cells.md").write_text('::: code student-id answer\nstudent_id = "instructor"\n')
    run_assign(built_course, "extra")
    assert "q20a-check" in read_cells(built_course / "exercises/extra_en/questions.ipynb")


def test_rebuild_keeps_edits_and_refuses_a_conflict(built_course):
    set_points(built_course, 6)
    with edit_solution(built_course) as cells:
        cells["q2"]["source"] = "## Slack"
        cells["own"] = create_cell("own", "assert True", points=2)
        del cells["install"]
    with edit_cells(built_course / "lessons/en/1-slack.ipynb") as cells:
        cells["own"] = create_cell("own", "Read this.", "markdown")
    replace_text(built_course / "course.toml", '"1b" = 4', '"1b" = 5, "2a" = 1')
    replace_text(built_course / "course.toml", "ML 301", "ML 302")
    assert "q1b-check" in run_refused_assign(built_course)

    run_assign(built_course, "--prefer", "source")
    released = read_release(built_course)
    points = read_points(built_course)
    assert (points["q1b-check"], points["q2a-check"], points["own"]) == (5, 1, 2)
    assert released["q2"]["source"] == "## Slack" and "install" not in released
    assert "own" in read_cells(built_course / "lessons/en/1-slack.ipynb")
    backup = read_cells(built_course / "removed/solutions/soft_margin_en/questions.ipynb")
    assert backup["q1b-check"]["metadata"]["nbgrader"]["points"] == 6


def test_dropped_lesson_is_kept_only_if_edited(built_course):
    with edit_cells(built_course / "lessons/en/1-slack.ipynb") as cells:
        cells["own"] = create_cell("own", "Read this.", "markdown")
    replace_text(built_course / "course.toml", '"slack", "role-of-c", ', "")
    run_assign(built_course)
    assert [file.name for file in built_course.glob("removed/lessons/en/*")] == ["1-slack.ipynb"]
    assert not list(built_course.glob("lessons/en/[12]-*"))
    assert not re.findall("draws on lesson [12]", read_text(built_course / "exercises/soft_margin_en/questions.ipynb"))


@pytest.mark.parametrize("is_generate_button", [False, True])
def test_edit_in_one_language_changes_both(course, is_generate_button):
    delete_question(course, 5)
    set_points(course, 4)
    if is_generate_button:
        with stub_autograder():
            assert NbGraderAPI(config=Course.load(course).config).generate_assignment("soft_margin_en")["success"]
    else:
        assert "soft_margin_fa" in run_assign(course, "soft_margin_en")
    assert read_points(course, "en") == read_points(course, "fa")
    assert sum(read_points(course, "fa").values()) == 70
    assert read_release(course, "en").keys() == read_release(course, "fa").keys()
    assert not (course / "lessons").exists()


def test_languages_stay_equal_if_one_cannot_change(course):
    runner = CliRunner(course)
    write_submission(course, "ana", create_notebook("ana", language="fa"), "soft_margin_fa")
    runner.grade_assignment()
    delete_question(course, 5)
    assert "soft_margin_fa" in run_refused_assign(course, "soft_margin")
    write_settings(course, ENGLISH_ONLY)
    assert "course.toml, line 1" in run_refused_assign(course)


def test_question_is_dropped_and_restored_after_grading(built_course):
    runner = CliRunner(built_course)
    write_submission(built_course, "ana", create_notebook("ana", score=7))
    runner.grade_assignment()
    runner.set_manual_grade("ana", score=3, comment="Nearly")
    replace_text(built_course / "course.toml", "[1, 2, 3, 4, 20]", "[2, 3, 4, 20]")
    replace_text(built_course / "course.toml", 'points = { "1b" = 4 }', "#POINTS")
    with pytest.raises(CourseError, match="svmlab assign soft_margin"):
        prepare_material(runner.course)
    run_assign(built_course)
    assert "q1b-check" not in read_points(built_course)
    assert list(built_course.glob("gradebook-before-*.db"))

    replace_text(built_course / "course.toml", "[2, 3, 4, 20]", "[1, 2, 3, 4, 20]")
    replace_text(built_course / "course.toml", "#POINTS", 'points = { "1b" = 4 }')
    run_assign(built_course)
    runner.grade_assignment()
    assert (float(runner.rows["ana"]["score"]), runner.read_comment("ana")) == (3, "Nearly")


def test_prepare_material_releases_an_outdated_assignment(built_course):
    replace_text(built_course / "course.toml", '"1b" = 4', '"1b" = 2.5')
    with stub_autograder():
        assert prepare_material(Course.load(built_course)).task_points[1, "b"] == 2.5


def test_prepare_material_leaves_a_stock_course_unchanged(course):
    loaded_course = Course.load(course)
    with loaded_course.acquire_lock():
        files_before = read_files(course)
    prepare_material(loaded_course)
    assert read_files(course) == files_before


@pytest.mark.parametrize("format_number", [1, 2])
def test_stored_course_keeps_its_edits_in_the_first_rebuild(tmp_path, format_number):
    with tarfile.open(ROOT / f"tests/stored/format_{format_number}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    course = tmp_path / "course"
    set_points(course, 4)
    with edit_solution(course) as cells:
        cells["q3"]["source"] = "## Hinge"
    run_assign(course, "soft_margin")
    assert "Five questions" in read_release(course)["title"]["source"]

    write_settings(
        course, 'title = "ML 301"\nlessons = ["hinge-loss"]\n[assignments.soft_margin]\nquestions = [1, 2, 3, 4]\n'
    )
    run_assign(course, "soft_margin")
    released = read_release(course)
    assert released["q3"]["source"] == "## Hinge" and "Five" not in released["title"]["source"]
    assert read_points(course, "en") == read_points(course, "fa")
    assert sum(read_points(course).values()) == 70
    assert "!/course.toml" in (course / ".gitignore").read_text()
