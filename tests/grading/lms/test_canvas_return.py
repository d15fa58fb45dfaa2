"""What Canvas's importers make of the return files. Scores are out of 100, and Canvas's maximum is 20."""

import ast
import io
import json
from dataclasses import replace
from zipfile import ZipFile

import pytest

from svmlab.grading.errors import CourseError
from svmlab.grading.lms.interface import LmsName, ReturnRequest
from svmlab.grading.lms.systems import get_lms
from svmlab.grading.lms.tables import read_table
from svmlab.grading.roster.students import Roster
from tests.grading.lms.builders import StubFeedback, build_item, build_student, find_notes, read_origins, write_files
from tests.grading.lms.simulators import Canvas, LmsUser


def create_canvas(group=""):
    """Two students. In a group, only the first uploads."""
    second_work = None if group else "s2"
    return Canvas(
        [
            LmsUser("s1", "A", "X", number=101, notebook="s1", group=group),
            LmsUser("s2", "B", "X", number=102, notebook=second_work, group=group),
        ]
    )


def build_request(canvas, directory, is_anonymous=False, **fields_by_id):
    """Return a ReturnRequest for the users of `canvas`. `fields_by_id` overrides fields of a student's ReturnItem."""
    group = canvas.users[0].group
    is_group = bool(group) and not canvas.grades_individually
    origins = read_origins(canvas.export_submissions(directory / "a.zip", is_anonymous), is_group=is_group)
    items = []
    for index, user in enumerate(canvas.users):
        candidates = origins["s1" if group else user.id]
        fields = {"origin": replace(candidates[index % len(candidates)], is_shared=len(candidates) > 1)}
        if is_group:
            fields["group_feedback"] = StubFeedback(group)
        student = build_student(user, lms_user_id=str(user.number))
        items.append(build_item(student, **fields | fields_by_id.get(user.id, {})))
    export = read_table(canvas.export_gradebook(directory / "export.csv"))
    roster = Roster(item.student for item in items)
    return ReturnRequest("soft_margin", items, roster, gradebook_export=export, column="Homework")


def build_files(request):
    return get_lms(LmsName.CANVAS).build_return_files(request)


def upload_files(canvas, files, directory):
    """Return the grades, and the owner of each student's notebook."""
    marks_path, feedback_path = write_files(files, directory)
    notebooks = canvas.upload_feedback(feedback_path)
    return canvas.upload_marks(marks_path), {
        student_id: json.loads(text)["owner"] for student_id, text in notebooks.items()
    }


@pytest.mark.parametrize("is_anonymous", [False, True])
def test_each_student_gets_their_own_mark_and_notebook(tmp_path, is_anonymous):
    canvas = create_canvas()
    files = build_files(build_request(canvas, tmp_path, is_anonymous, s1={"score": 110}))
    assert upload_files(canvas, files, tmp_path) == ({"s1": 22, "s2": 10}, {"s1": "s1", "s2": "s2"})
    assert (files.mark_count, files.notes) == (2, [])
    assert ("anonymous" in files.instructions[0]) == is_anonymous


@pytest.mark.parametrize(
    ("assignments", "column"),
    [
        ({"870": "Final exam"}, None),
        ({"870": "Soft margin quiz"}, None),
        ({"76": "Soft margin", "77": "soft_margin"}, None),
        ({"76": "Homework", "77": "Homework"}, "Homework"),
        ({"77": "HW 11"}, "HW 1.1"),
    ],
)
def test_column_is_never_guessed(tmp_path, assignments, column):
    canvas = create_canvas()
    canvas.assignments = assignments
    with pytest.raises(CourseError, match="--column"):
        build_files(replace(build_request(canvas, tmp_path), column=column))


@pytest.mark.parametrize("column", [None, "soft margin", "77", "Soft Margin (77)"])
def test_column_is_found_by_its_whole_title_or_id(tmp_path, column):
    canvas = create_canvas()
    canvas.assignments = {"76": "Soft Margin quiz", "77": "Soft Margin"}
    files = build_files(replace(build_request(canvas, tmp_path), column=column))
    assert (files.column_id, upload_files(canvas, files, tmp_path)[0]) == ("77", {"s1": 10, "s2": 10})


@pytest.mark.parametrize("cell", ["N/A", "EX"])
def test_unassigned_or_excused_student_is_named_and_not_counted(tmp_path, cell):
    canvas = create_canvas()
    canvas.users[0].grade = cell
    files = build_files(build_request(canvas, tmp_path))
    assert (upload_files(canvas, files, tmp_path)[0], files.mark_count) == ({"s2": 10}, 1)
    assert files.notes == find_notes(files, "s1") != []


def test_existing_grade_is_not_erased(tmp_path):
    canvas = create_canvas()
    canvas.users[0].grade = "5"
    files = build_files(build_request(canvas, tmp_path, s1={"score": None}))
    assert upload_files(canvas, files, tmp_path)[0] == {"s1": 5, "s2": 10}


def test_risk_of_a_second_penalty_is_named(tmp_path):
    (note,) = build_files(build_request(create_canvas(), tmp_path, s2={"penalty": 10, "is_late": True})).notes
    assert note.startswith("s2 ")
    assert "Late Policies" in note


def test_work_that_a_friend_uploaded_is_not_returned_to_the_friend(tmp_path):
    canvas = create_canvas()
    request = build_request(canvas, tmp_path)
    item = replace(request.items[1], origin=replace(request.items[0].origin, is_from_own_account=False))
    files = build_files(replace(request, items=[item]))
    assert upload_files(canvas, files, tmp_path) == ({"s2": 10}, {})
    assert find_notes(files, "s2")


def test_group_gets_its_group_feedback_once(tmp_path):
    canvas = create_canvas("Team 1")
    files = build_files(build_request(canvas, tmp_path))
    assert upload_files(canvas, files, tmp_path) == ({"s1": 10, "s2": 10}, {"s1": "Team 1", "s2": "Team 1"})


def test_group_graded_as_one_gets_no_unequal_marks(tmp_path):
    canvas = create_canvas("Team 1")
    files = build_files(build_request(canvas, tmp_path, s2={"score": 25}))
    assert (upload_files(canvas, files, tmp_path)[0], files.mark_count) == ({}, 0)
    assert "mark 10 " in find_notes(files, "s1")[0]
    assert "mark 5 " in find_notes(files, "s2")[0]


def test_withheld_member_receives_nothing_through_their_group(tmp_path):
    canvas = create_canvas("Team 1")
    request = build_request(canvas, tmp_path, s1={"group_feedback": None})
    assert upload_files(canvas, build_files(replace(request, items=request.items[:1])), tmp_path) == ({}, {})


def test_individually_graded_group_receives_no_members_page(tmp_path):
    canvas = create_canvas("Team 1")
    canvas.grades_individually = True
    files = build_files(build_request(canvas, tmp_path, s2={"score": 25}))
    assert upload_files(canvas, files, tmp_path) == ({"s1": 10, "s2": 5}, {})
    assert find_notes(files, "s1")
    assert find_notes(files, "s2")


def receive_feedback(directory, file_name):
    """Return the feedback file that a student who uploaded `file_name` receives, or None, and the notes about them."""
    canvas = create_canvas()
    canvas.users[0].file_name = file_name
    files = build_files(build_request(canvas, directory))
    return canvas.upload_feedback(write_files(files, directory)[1]).get("s1"), find_notes(files, "s1")


def test_zip_upload_receives_a_zip(tmp_path):
    content, _ = receive_feedback(tmp_path, "work.zip")
    assert ZipFile(io.BytesIO(content)).read("feedback-questions.html") == b"<p>for s1</p>"


def test_pdf_upload_receives_a_pdf(tmp_path):
    content, _ = receive_feedback(tmp_path, "work.pdf")
    assert content.startswith(b"%PDF-")
    assert b"/Count 1" in content


def test_script_upload_receives_comments(tmp_path):
    content, _ = receive_feedback(tmp_path, "work.py")
    assert "for s1" in content
    assert ast.parse(content).body == []


def test_upload_of_another_type_is_named(tmp_path):
    content, (note,) = receive_feedback(tmp_path, "work.docx")
    assert content is None
    assert ".docx" in note
