"""Corrected releases, resubmissions and feedback through nbgrader's exchange."""

import json

import pytest
from nbgrader.exchange import ExchangeError

from svmlab.grading.gradebook.directories import EXCHANGE_TIME_FILE
from tests.classroom import NotebookBuilder
from tests.grading.cli_runner import create_notebook, stub_autograder
from tests.grading.exchange.steps import ASSIGNMENT, run_exchange_step


def list_statuses(runner):
    """Return the status of each entry in the student's assignment list."""
    return [entry["status"] for entry in run_exchange_step(runner, "List")]


@pytest.mark.parametrize("case", ["as fetched", "renamed", "fetched by version 1"])
def test_fetching_a_corrected_release_keeps_the_students_answers(runner, case):
    run_exchange_step(runner, "ReleaseAssignment")
    run_exchange_step(runner, "FetchAssignment")
    student_path = runner.directory / "home" / ASSIGNMENT / "questions.ipynb"
    if case == "renamed":
        student_path = student_path.rename(student_path.with_name("mine.ipynb"))
    notebook = (
        NotebookBuilder("ana", is_blank=True).set_answer("1a", "my_answer = 1").insert_cell("q1a-check", "my_note = 2")
    )
    started_text = notebook.to_json()
    student_path.write_text(started_text, encoding="utf-8")
    if case == "fetched by version 1":
        student_path.with_name(".fetched.json").unlink()
    assert list_statuses(runner) == ["fetched"]
    with pytest.raises(ExchangeError, match="already have"):
        run_exchange_step(runner, "FetchAssignment")

    released_path = runner.directory / "exercises" / ASSIGNMENT / "questions.ipynb"
    released_notebook = json.loads(released_path.read_bytes())
    released_notebook["cells"][0]["source"] = "# Corrected"
    released_path.write_text(json.dumps(released_notebook))
    run_exchange_step(runner, "ReleaseAssignment", force=True)
    assert list_statuses(runner) == ["fetched", "released"]
    run_exchange_step(runner, "FetchAssignment")
    expected = ["# Corrected", *(cell["source"] for cell in json.loads(started_text)["cells"][1:])]
    assert ["".join(cell["source"]) for cell in json.loads(student_path.read_bytes())["cells"]] == expected
    (backup_path,) = runner.directory.glob(f"home/{ASSIGNMENT}-before-*/*.ipynb")
    assert backup_path.read_text("utf-8") == started_text
    assert list_statuses(runner) == ["fetched"]
    assert list(student_path.parent.glob("*.ipynb")) == [student_path]


def submit_and_collect(runner, text, *, day=1, has_secret=True):
    """Write the notebook `text` to the exchange as ana's submission of January `day`, and collect it."""
    timestamp = f"2027-01-0{day} 10:00:00.000000 UTC"
    directory = runner.directory / f"exchange/svmlab/inbound/ana+{ASSIGNMENT}+{timestamp}+x"
    directory.mkdir()
    files = {"questions.ipynb": text, "timestamp.txt": timestamp}
    if has_secret:
        files["submission_secret.txt"] = f"secret {day}"
    for name, content in files.items():
        (directory / name).write_text(content, encoding="utf-8")
    run_exchange_step(runner, "Collect")


def test_unreadable_resubmission_does_not_replace_a_valid_one(runner):
    run_exchange_step(runner, "ReleaseAssignment")
    valid_text = create_notebook("ana")
    truncated_text = valid_text[:300]
    results = []
    for day, text in enumerate([valid_text, truncated_text, create_notebook("ana", score=12)], start=1):
        submit_and_collect(runner, text, day=day, has_secret=False)
        results.append((runner.grade_assignment()["ana"], runner.rows["ana"]["score"]))
    assert results == [("graded ana", "10"), ("review ana", "10"), ("graded ana", "12")]
    assert len(list(runner.directory.glob(f"superseded/ana/{ASSIGNMENT}/*/questions.ipynb"))) == 1


def release_feedback(runner):
    """Return the pages that are in the exchange afterwards."""
    with stub_autograder():
        run_exchange_step(runner, "ReleaseFeedback")
    return [json.loads(path.read_bytes()) for path in runner.directory.glob("exchange/svmlab/feedback/*.html")]


@pytest.mark.parametrize("edited_time", ["2026-12-30 10:00 UTC", "2027-03-01 10:00 UTC"])
@pytest.mark.parametrize("is_from_format_2", [False, True])
def test_edited_timestamp_is_kept_until_a_resubmission(runner, edited_time, is_from_format_2):
    run_exchange_step(runner, "ReleaseAssignment")
    submit_and_collect(runner, create_notebook("ana"))
    directory = runner.directory / "submitted/ana" / ASSIGNMENT
    if is_from_format_2:
        (directory / EXCHANGE_TIME_FILE).unlink()
    (directory / "timestamp.txt").write_text(edited_time)
    run_exchange_step(runner, "Collect")
    assert (directory / "timestamp.txt").read_text() == edited_time
    submit_and_collect(runner, create_notebook("ana", score=12), day=2)
    runner.grade_assignment()
    assert (runner.rows["ana"]["score"], runner.rows["ana"]["timestamp"]) == ("12", "2027-01-02 10:00:00")


def test_feedback_is_not_released_while_in_review_or_stale(runner):
    run_exchange_step(runner, "ReleaseAssignment")
    submit_and_collect(runner, create_notebook("ana", "someone"))
    assert runner.grade_assignment() == {"ana": "review ana"}
    assert release_feedback(runner) == []
    runner.run_command("accept", "soft_margin", "ana")
    runner.set_points(28)
    runner.run_command("assign", "soft_margin")
    assert release_feedback(runner) == []
    runner.grade_assignment()
    runner.set_manual_grade("ana", extra_credit=1)
    assert [page["score"] for page in release_feedback(runner)] == [21]
