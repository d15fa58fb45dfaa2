"""Data that version 2.0 stored loads without loss, with the same grades and acceptances."""

import csv
import json
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest
from sklearn.svm import SVC

import svmlab
from svmlab.grading.course import Course
from svmlab.grading.gradebook.migration import format_2
from svmlab.grading.gradebook.migration.sentences import parse_accepted_sentence
from svmlab.grading.gradebook.transactions import begin_changes, commit_changes
from svmlab.grading.reasons import ReasonCode
from tests.classroom import read_files
from tests.grading.cli_runner import run_svmlab

BASE_NAMES = ("soft_margin", "build_svm")


@pytest.fixture
def stored_directory(tmp_path):
    with tarfile.open(Path(__file__).with_name("format_2.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def read_rows(course, base_name="soft_margin"):
    """Return the table's rows by id. A note's wording may change, so only its number of acceptances is kept."""
    with open(course / "reports" / base_name / "grades.csv", encoding="utf-8-sig", newline="") as file:
        return {row["student_id"]: row | {"note": row["note"].count("accepted: ")} for row in csv.DictReader(file)}


@pytest.mark.confined
def test_course_keeps_its_grades_acceptances_and_edits(stored_directory):
    course = stored_directory / "course"
    expected = {name: read_rows(course, name) for name in BASE_NAMES}
    assert [expected["soft_margin"][student]["note"] for student in ("dan", "gus", "eve")] == [2, 1, 0]
    submitted_files = read_files(course / "submitted")
    shutil.copy(course / "gradebook.db", stored_directory / "backup.db")

    assert "svmlab grade" in run_svmlab(course, "return", "soft_margin", "out", expected_status=1)
    assert {name: read_rows(course, name) for name in BASE_NAMES} == expected
    run_svmlab(course, "grade", *BASE_NAMES)
    assert {name: read_rows(course, name) for name in BASE_NAMES} == expected
    assert submitted_files.items() <= read_files(course / "submitted").items()
    assert "Divide by the norm." in (course / "feedback/ana/soft_margin_en/questions.html").read_text("utf-8")

    assert "--column" in run_svmlab(course, "return", "build_svm", "out", expected_status=1)  # 2.0 stored a guess

    shutil.copy(stored_directory / "backup.db", course / "gradebook.db")
    run_svmlab(course, "collect", "soft_margin", "../moodle-6.zip", "--worksheet", "../worksheet-6.csv")
    run_svmlab(course, "match", "Test_Account_32", "lou")
    run_svmlab(course, "grade", "soft_margin")
    rows = read_rows(course)
    assert (rows.pop("lou")["score"], expected["soft_margin"].pop("lou")["score"]) == ("98", "")
    assert rows == expected["soft_margin"]
    assert "For the test account." in (course / "feedback/lou/soft_margin_en/questions.html").read_text("utf-8")


def test_interrupted_migration_is_repeated_without_loss(stored_directory, monkeypatch):
    course = Course.load(stored_directory / "course")

    def raise_interrupt(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(format_2, "write_records", raise_interrupt)
        begin_changes(course)
    grades = commit_changes(begin_changes(course)).select_grades(["soft_margin_en", "soft_margin_fa"])
    manual_scores = {
        grade.student_id: edit.value.score
        for grade in grades
        for edit in grade.manual_edits.values()
        if edit.value.score is not None
    }
    assert manual_scores == {"ana": 2.5, "fay": 1, "jo": 3}
    assert (course.root / format_2.BACKUP_DIRECTORY / "records/accepted.json").is_file()


@pytest.mark.parametrize(
    ("sentence", "code", "arguments"),
    [
        (
            "also submitted soft_margin_fa (87.5)",
            ReasonCode.OTHER_SUBMISSION,
            {"assignment": "soft_margin_fa", "score": "87.5"},
        ),
        (
            "also submitted a_en as Ana (failed)",
            ReasonCode.OTHER_SUBMISSION,
            {"assignment": "a_en", "student_id": "Ana"},
        ),
        (
            "the upload A_1 may not be theirs: several people have this name; see `svmlab match`",
            ReasonCode.SHARED_NAME,
            {},
        ),
        (
            "q1b-check has 5 of 2 points",
            ReasonCode.SCORE_OUT_OF_RANGE,
            {"cell": "q1b-check", "score": "5", "points": "2"},
        ),
        (
            "it has the least penalty, since Canvas does not say how late it is; "
            "write the time in the submission's timestamp.txt",
            ReasonCode.LATENESS_UNKNOWN,
            {},
        ),
    ],
)
def test_accepted_sentence_becomes_its_code(sentence, code, arguments):
    assert [(reason.code, reason.arguments) for reason in parse_accepted_sentence(sentence)] == [(code, arguments)]


def test_saved_model_predicts_as_scikit_learn_and_keeps_its_keys(stored_directory):
    data = svmlab.load(svmlab.datasets.penguins_file(), "species", missing="drop", text="one-hot")
    standardized = (data.X - data.X.mean(axis=0)) / data.X.std(axis=0)
    expected = np.asarray(data.classes)[SVC(gamma="scale").fit(standardized, data.y).predict(standardized)]
    model = svmlab.load_model(stored_directory / "model.json")
    assert list(model.predict(data.X)) == list(expected)
    model.save(stored_directory / "again.json")
    assert (
        json.loads((stored_directory / "again.json").read_bytes()).keys()
        == json.loads((stored_directory / "model.json").read_bytes()).keys()
    )
