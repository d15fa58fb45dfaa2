"""Class lists, as people type them and as Moodle and Canvas export them."""

import openpyxl
import pytest

from svmlab.grading.errors import CourseError
from svmlab.grading.lms.class_list import parse_class_list
from svmlab.grading.lms.interface import LmsName
from svmlab.grading.lms.tables import read_table
from tests.grading.lms.builders import EXPORTS
from tests.grading.lms.simulators import Canvas, LmsUser, write_csv


def read_class_list(path):
    return parse_class_list(read_table(path))


def read_names(path):
    return {student.id: (student.first_name, student.last_name) for student in read_class_list(path).students}


def write_workbook(path, *sheet_rows, number_format="General"):
    workbook = openpyxl.Workbook()
    for rows in sheet_rows:
        worksheet = workbook.create_sheet()
        for row in rows:
            worksheet.append(row)
        for cell in worksheet["A"]:
            cell.number_format = number_format
    workbook.save(path)
    return path


@pytest.mark.parametrize("lang", ["en", "fa"])
def test_moodle_gradebook_gives_id_numbers(lang):
    names = read_names(EXPORTS / f"gradebook-{lang}.csv")
    assert sorted(names) == [str(number) for number in range(40011, 40021)]
    assert names["40013"] == ("علی", "رضایی")


@pytest.mark.parametrize("lang", ["en", "fa"])
def test_worksheet_gives_emails(lang):
    class_list = read_class_list(EXPORTS / f"individual-{lang}.csv")
    assert class_list.lms is LmsName.MOODLE
    assert (class_list.students[0].id, class_list.students[0].name) == ("40011@example.invalid", "Ana Smith")


@pytest.mark.parametrize("lang", ["de", "pt"])
def test_worksheet_in_another_language_is_refused_with_the_remedy(lang):
    with pytest.raises(CourseError, match="choose English"):
        read_class_list(EXPORTS / f"individual-{lang}.csv")


def test_participant_numbers_never_become_ids(tmp_path):
    path = tmp_path / "worksheet.csv"
    path.write_bytes((EXPORTS / "individual-de.csv").read_bytes().replace(b"Teilnehmer/in", b"Deelnemer"))
    with pytest.raises(CourseError, match="choose English"):
        read_class_list(path)
    rows = [["id", "year", "quiz"], ["s1", "2027", "-"], ["s2", "2027", "-"]]
    assert list(read_names(write_csv(path, rows))) == ["s1", "s2"]


@pytest.mark.parametrize(("encoding", "delimiter"), [("utf-8-sig", ","), ("utf-16", "\t"), ("cp1256", ";")])
def test_persian_list_is_read_as_excel_saves_it(tmp_path, encoding, delimiter):
    rows = [["شماره دانشجويي", "نام", "نام خانوادگي"], [40112345, "سارا", "محمدزاده"], [40112346, "رضا", "پاكزاد"]]
    path = write_csv(tmp_path / "roster.csv", rows, encoding, delimiter)
    assert read_names(path) == {"40112345": ("سارا", "محمدزاده"), "40112346": ("رضا", "پاكزاد")}


def test_workbook_keeps_leading_zeros_below_a_title(tmp_path):
    rows = [["Autumn term"], ["id", "name"], [1234, "A B"], ["0077", "C D"]]
    path = write_workbook(tmp_path / "roster.xlsx", rows, number_format="000000")
    assert read_names(path) == {"001234": ("A", "B"), "0077": ("C", "D")}


def test_workbook_with_two_class_lists_is_refused(tmp_path):
    path = write_workbook(tmp_path / "roster.xlsx", [["id"], ["a"]], [["id"], ["b"]])
    with pytest.raises(CourseError, match="several sheets"):
        read_table(path)


@pytest.mark.parametrize("row", ["4.01E+11,B", "ANA,B", ",B", "../x,B", ".dot,B", "b,Smith, Jr"])
def test_invalid_row_is_named(tmp_path, row):
    path = tmp_path / "roster.csv"
    path.write_text(f"id,last_name\nana,A\n{row}\n")
    with pytest.raises(CourseError, match="Row 3"):
        read_class_list(path)


def test_empty_id_number_falls_back_to_the_email(tmp_path):
    rows = [["Surname", "ID number", "Email address"], ["B", "1", "a@x.edu"], ["D", "", "c+d@x.edu"]]
    assert list(read_names(write_csv(tmp_path / "roster.csv", rows))) == ["1", "c_d@x.edu"]


@pytest.mark.parametrize("delimiter", ",;")
def test_canvas_export_gives_both_ids_and_no_test_student(tmp_path, delimiter):
    class_list = read_class_list(
        Canvas([LmsUser("40011", "Sam", "Lee", number=501)]).export_gradebook(tmp_path / "a.csv", delimiter)
    )
    (student,) = class_list.students
    assert class_list.lms is LmsName.CANVAS
    assert (student.id, student.lms_user_id, student.name) == ("40011", "501", "Sam Lee")
