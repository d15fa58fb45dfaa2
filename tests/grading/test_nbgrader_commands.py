"""nbgrader's own commands in an svmlab course, with the real autograder."""

import os
import shutil
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from tests.classroom import (
    ROOT,
    SCRIPTS_DIRECTORY,
    NotebookBuilder,
    create_zip,
    read_grades,
    run_program,
    write_submission,
)
from tests.grading.cli_runner import run_svmlab
from tests.grading.command_server import CommandServer

pytestmark = pytest.mark.confined


@pytest.fixture
def run_in_oldest_environment():
    """`CommandServer.run_program` in CI's second environment (the wheel, with nbgrader 0.9.5), or else in this one."""
    hub_environment = os.environ.get("SVMLAB_HUB_ENVIRONMENT")
    scripts_directory = Path(hub_environment, "bin") if hub_environment else SCRIPTS_DIRECTORY
    with closing(CommandServer(scripts_directory)) as server:
        yield server.run_program


def create_student_directory(course, student_id):
    """Return a new directory beside `course`, with the students' nbgrader_config.py and a cache of its own."""
    directory = course.parent / student_id
    directory.mkdir()
    config_header, _, _ = (course / "for_students/nbgrader_config.py").read_text().partition("configure_student(c,")
    exchange_setting = f"configure_student(c, {str(course / 'exchange')!r})\n"
    cache_setting = f"c.Exchange.cache = {str(directory / 'cache')!r}\n"
    (directory / "nbgrader_config.py").write_text(config_header + exchange_setting + cache_setting, encoding="utf-8")
    return directory


def read_scores(course):
    return {student_id: row["score"] for student_id, row in read_grades(course).items()}


def test_stock_commands_from_release_to_export(course, run_in_oldest_environment):
    """It uses the Persian assignment; test_term.py runs the manual's exchange trial in English."""
    assignment = "soft_margin_fa"
    directories = {student_id: create_student_directory(course, student_id) for student_id in ("ana", "ben", "cy")}
    paths = {student_id: directory / assignment / "questions.ipynb" for student_id, directory in directories.items()}

    def run_as_instructor(command, *options):
        run_in_oldest_environment(course, "nbgrader", command, assignment, *options)

    def run_as_student(student_id, command):
        run_in_oldest_environment(directories[student_id], "nbgrader", command, assignment, "--student", student_id)

    run_as_instructor("generate_assignment", "--force")
    released_path = Path("exercises", assignment, "questions.ipynb")
    assert (course / released_path).read_bytes() == (ROOT / released_path).read_bytes()
    run_as_instructor("release_assignment")
    for student_id, path in paths.items():
        run_as_student(student_id, "fetch_assignment")
        assert f'student_id = \\"{student_id}\\"' in path.read_text(encoding="utf-8")

    # Ana answers correctly, Ben submits the blank notebook, and Cy makes two mistakes in a renamed file.
    paths["ana"].write_text(NotebookBuilder("ana", "fa").to_json(), encoding="utf-8")
    partly_correct = NotebookBuilder("cy", "fa").set_answer("3c", "").append_to_answer("1b", "C_flip = 99")
    paths["cy"].write_text(partly_correct.to_json(), encoding="utf-8")
    paths["cy"].rename(paths["cy"].with_name("mine.ipynb"))
    for student_id in directories:
        run_as_student(student_id, "submit")
    for command in ("collect", "autograde", "generate_feedback", "release_feedback"):
        run_as_instructor(command)
    run_in_oldest_environment(course, "nbgrader", "export")
    assert read_scores(course) == {"ana": "100", "ben": "0", "cy": "89"}

    run_as_student("cy", "fetch_feedback")
    (feedback_path,) = (directories["cy"] / assignment).glob("feedback/*/*.html")
    assert "نمره: 89 از 100" in feedback_path.read_text(encoding="utf-8")

    paths["ben"].write_text(NotebookBuilder("ben", "fa").to_json(), encoding="utf-8")
    run_as_student("ben", "submit")
    run_as_instructor("collect")
    assert "Graded 1 new" in run_in_oldest_environment(course, "svmlab", "grade", assignment)
    assert read_scores(course)["ben"] == "100"


def list_untracked_files(repository, *options):
    return subprocess.check_output(["git", "ls-files", "--others", *options], cwd=repository, text=True).splitlines()


def test_clone_of_the_repository_is_a_course_whose_data_git_ignores(tmp_path, run_nbgrader):
    for name in ("solutions", "exercises"):
        shutil.copytree(ROOT / name, tmp_path / name)
    for name in ("nbgrader_config.py", ".gitignore"):
        shutil.copy(ROOT / name, tmp_path)
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    subprocess.run(["git", "add", "-A"], cwd=tmp_path, check=True)
    write_submission(tmp_path, "ana", NotebookBuilder("ana"))
    for command in ("generate_assignment", "release_assignment", "autograde"):
        run_nbgrader(tmp_path, command, "soft_margin_en")
    run_svmlab(tmp_path, "grade", "soft_margin")
    assert read_scores(tmp_path) == {"ana": "100"}
    assert "grades.csv" in list_untracked_files(tmp_path)
    assert list_untracked_files(tmp_path, "--exclude-standard") == []


def test_collect_skips_symlinks_and_pipes_and_continues_after_a_malformed_entry(course, run_nbgrader):
    run_nbgrader(course, "release_assignment", "soft_margin_en")
    inbound_directory = course / "exchange/svmlab/inbound"
    entry_suffix = "+soft_margin_en+2027-01-10 10:00:00.000000 UTC+x"
    (inbound_directory / "bad+soft_margin_en+never").mkdir()

    nested_directory = inbound_directory / f"nested{entry_suffix}" / "work"
    nested_directory.mkdir(parents=True)
    (nested_directory / "questions.ipynb.txt").write_text(NotebookBuilder("nested").to_json(), encoding="utf-8")

    link_directory = inbound_directory / f"link{entry_suffix}"
    link_directory.mkdir()
    (link_directory / "questions.ipynb").symlink_to(course / "solutions/soft_margin_en/questions.ipynb")
    os.mkfifo(link_directory / "pipe")

    run_nbgrader(course, "collect", "soft_margin_en")
    run_nbgrader(course, "autograde", "soft_margin_en")
    run_nbgrader(course, "export")
    assert read_scores(course) == {"link": "", "nested": "100"}


def test_autograde_grades_a_directory_that_holds_only_a_zip(course, run_nbgrader):
    archive = create_zip({"work/questions.ipynb": NotebookBuilder("ana").to_json()})
    write_submission(course, "ana", {"homework.zip": archive})
    run_program(course, "nbgrader", "autograde", "soft_margin_en", "--student", "ana")
    run_nbgrader(course, "export", "--assignment", "soft_margin")
    row = read_grades(course)["ana"]
    assert (row["score"], row["status"]) == ("100", "graded")
