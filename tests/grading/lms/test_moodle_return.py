"""What Moodle's importers make of the return files. Scores are out of 100, and Moodle's maximum is 20."""

from dataclasses import replace

import pytest

from svmlab.grading.errors import CourseError
from svmlab.grading.lms.class_list import parse_class_list
from svmlab.grading.lms.interface import LmsName, ReturnRequest
from svmlab.grading.lms.systems import get_lms
from svmlab.grading.lms.tables import read_table
from svmlab.grading.roster.students import Roster, Student
from tests.grading.lms.builders import (
    EXPORTS,
    StubFeedback,
    build_item,
    build_student,
    find_notes,
    read_origins,
    write_files,
)
from tests.grading.lms.simulators import LmsUser, Moodle, write_zip


def create_moodle(groups=("", "", "")):
    """The first member of each group uploads; without groups, everyone does."""
    users = []
    for index, group in enumerate(groups):
        student_id = f"s{index + 1}"
        work = None if any(groups) and group in groups[:index] else student_id
        users.append(LmsUser(student_id, "First", f"Last_{index}", number=index + 1, notebook=work, group=group))
    return Moodle(users)


def build_request(moodle, directory, is_blind=False, **fields_by_id):
    """Return a ReturnRequest for the users of `moodle`. `fields_by_id` overrides fields of a student's ReturnItem."""
    is_group = moodle.is_group_assignment
    origins = read_origins(moodle.export_submissions(directory / "a.zip", is_blind), is_group=is_group)
    items = []
    for user in moodle.users:
        author = next(other for other in moodle.users if other.group == user.group) if is_group else user
        fields = {"origin": origins[author.id][0], "group_feedback": StubFeedback(user.group)}
        items.append(build_item(build_student(user, email=user.email), **fields | fields_by_id.get(user.id, {})))
    worksheet = read_table(moodle.export_worksheet(directory / "w.csv", is_blind))
    return ReturnRequest("soft_margin", items, Roster(item.student for item in items), worksheet=worksheet)


def build_files(request):
    return get_lms(LmsName.MOODLE).build_return_files(request)


def upload_files(moodle, files, directory):
    """Return the grades, and the owner of each student's page."""
    marks_path, feedback_path = write_files(files, directory)
    grades = moodle.upload_marks(marks_path)
    pages = moodle.upload_feedback(feedback_path)
    return grades, {student_id: page[len("<p>for ") : -len("</p>")] for student_id, page in pages.items()}


@pytest.mark.parametrize("is_blind", [False, True])
def test_each_student_gets_their_own_mark_and_page(tmp_path, is_blind):
    moodle = create_moodle()
    files = build_files(build_request(moodle, tmp_path, is_blind, s1={"score": 96}, s3={"score": None}))
    assert upload_files(moodle, files, tmp_path) == ({"s1": 19.2, "s2": 10}, {"s1": "s1", "s2": "s2", "s3": "s3"})
    assert (files.mark_count, files.notes) == (2, [])


def test_group_receives_only_its_group_feedback(tmp_path):
    moodle = create_moodle(["Team_B", "Team_B", "R&D", "R&D", "", ""])
    files = build_files(build_request(moodle, tmp_path, s2={"score": 25}))
    grades, pages = upload_files(moodle, files, tmp_path)
    assert grades == {"s1": 10, "s2": 5, "s3": 10, "s4": 10, "s5": 10, "s6": 10}
    assert pages == {"s1": "Team_B", "s2": "Team_B", "s3": "R&D", "s4": "R&D"}
    assert find_notes(files, "s5") == find_notes(files, "s6") == files.notes
    assert "Default group" in files.notes[0]


def test_simulator_delivers_a_participants_number_to_another_group(tmp_path):
    moodle = create_moodle(["A", "A", "B"])
    feedback_path = write_zip(tmp_path / "feedback.zip", {"Name_2_assignsubmission_file_/feedback.html": "for s2"})
    assert moodle.upload_feedback(feedback_path) == {"s3": "for s2"}


def test_group_with_a_withheld_member_gets_no_page(tmp_path):
    moodle = create_moodle(["A", "A", "B"])
    request = build_request(moodle, tmp_path, s1={"group_feedback": None})
    del request.items[1]
    files = build_files(request)
    assert upload_files(moodle, files, tmp_path) == ({"s1": 10, "s3": 10}, {"s3": "B"})
    assert find_notes(files, "s1")


@pytest.mark.parametrize("has_other_groups_upload", [False, True])
def test_non_group_submission_in_a_group_assignment_reaches_no_group(tmp_path, has_other_groups_upload):
    moodle = create_moodle(["A", "B", "C"])
    request = build_request(moodle, tmp_path)
    origin = request.items[0].origin if has_other_groups_upload else None
    files = build_files(replace(request, items=[replace(request.items[1], origin=origin)]))
    assert upload_files(moodle, files, tmp_path) == ({"s2": 10}, {})
    assert find_notes(files, "s2")


def test_work_that_a_friend_uploaded_goes_to_its_author(tmp_path):
    moodle = create_moodle()
    request = build_request(moodle, tmp_path)
    item = replace(request.items[1], origin=replace(request.items[0].origin, is_from_own_account=False))
    assert upload_files(moodle, build_files(replace(request, items=[item])), tmp_path) == ({"s2": 10}, {"s2": "s2"})


def test_comments_and_grades_changed_in_moodle_are_untouched(tmp_path):
    moodle = create_moodle()
    comment = '<p>See <a href="notes">this page</a>.</p><ul><li>one</li></ul>'
    moodle.users[0].comment = comment
    moodle.users[2].grade = "5.00"
    files = build_files(build_request(moodle, tmp_path, s3={"score": None}))
    moodle.users[2].grade = "7.00"
    assert upload_files(moodle, files, tmp_path)[0] == {"s1": 10, "s2": 10, "s3": 7}
    assert moodle.users[0].comment == comment


def test_instructions_put_marks_first_and_name_the_checkbox(tmp_path):
    marks_step, feedback_step = build_files(build_request(create_moodle(), tmp_path)).instructions
    assert "Upload grading worksheet" in marks_step
    assert "modified more recently" in marks_step
    assert "Upload feedback files in a zip" in feedback_step


def test_marks_that_moodle_skips_are_named_and_not_counted(tmp_path):
    moodle = create_moodle()
    moodle.skips_zero = True
    moodle.users[0].is_locked = True
    files = build_files(build_request(moodle, tmp_path, s2={"score": 0}))
    assert (upload_files(moodle, files, tmp_path)[0], files.mark_count) == ({"s3": 10}, 1)
    assert "locked" in find_notes(files, "s1")[0]
    assert "5.3" in find_notes(files, "s2")[0]
    moodle.skips_zero = False
    assert upload_files(moodle, files, tmp_path)[0] == {"s2": 0, "s3": 10}


@pytest.mark.parametrize("lang", ["en", "fa"])
def test_locked_grade_is_found_in_a_real_worksheet(lang):
    students = parse_class_list(read_table(EXPORTS / "gradebook-en.csv")).students
    students = [Student(key=student.id, id=student.id, email=student.email) for student in students]
    worksheet = read_table(EXPORTS / f"individual-{lang}.csv")
    items = [build_item(student, None) for student in students]
    files = build_files(ReturnRequest("soft_margin", items, Roster(students), worksheet=worksheet))
    assert files.mark_count == len(students) - 1
    assert files.notes
    assert files.notes == find_notes(files, "40017")


def test_risk_of_a_second_penalty_is_named(tmp_path):
    files = build_files(build_request(create_moodle(), tmp_path, s2={"penalty": 10, "is_late": True}))
    (note,) = files.notes
    assert note.startswith("s2 ")
    assert "Grade penalties" in note


@pytest.mark.parametrize(("max_grade", "score", "expected"), [(20, 130, 20), (20, 100, 20), (7, -5, 0)])
def test_mark_stays_within_moodles_range(tmp_path, max_grade, score, expected):
    moodle = create_moodle([""])
    moodle.max_grade = max_grade
    files = build_files(build_request(moodle, tmp_path, s1={"score": score}))
    assert upload_files(moodle, files, tmp_path)[0] == {"s1": expected}


def test_name_that_starts_like_a_formula_stays_text(tmp_path):
    moodle = create_moodle([""])
    moodle.users[0].first_name = "=1+1"
    assert build_files(build_request(moodle, tmp_path)).rows[1][1] == "'=1+1 Last_0"


def test_another_assignments_worksheet_is_refused(tmp_path):
    request = build_request(create_moodle(), tmp_path)
    with pytest.raises(CourseError, match="individual-en.csv"):
        build_files(replace(request, worksheet=read_table(EXPORTS / "individual-en.csv")))


@pytest.mark.parametrize(("groups", "owners"), [(["", ""], ["s1", "s2"]), (["A", "A"], ["A", "A"])])
def test_return_without_a_worksheet_needs_the_maximum(tmp_path, groups, owners):
    moodle = create_moodle(groups)
    request = replace(build_request(moodle, tmp_path), worksheet=None)
    with pytest.raises(CourseError, match="--out-of"):
        build_files(request)
    files = build_files(replace(request, out_of=50))
    assert files.rows == [["Email address", "Grade"], ["s1@example.edu", "25"], ["s2@example.edu", "25"]]
    pages = moodle.upload_feedback(write_files(files, tmp_path)[1])
    assert list(pages.values()) == [f"<p>for {owner}</p>" for owner in owners]
