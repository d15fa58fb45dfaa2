"""Return files for a class with no LMS."""

import csv
from zipfile import ZipFile

from svmlab.grading.lms.interface import LmsName, ReturnRequest
from svmlab.grading.lms.systems import get_lms
from svmlab.grading.roster.students import Roster, Student
from tests.grading.lms.builders import build_item, write_files


def test_failed_work_gets_a_page_but_no_mark(tmp_path):
    items = [build_item(Student(id="ana", first_name="=1+1"), None), build_item(Student(id="ben"), None, score=None)]
    files = get_lms(LmsName.PLAIN).build_return_files(ReturnRequest("soft_margin", items, Roster([]), out_of=20))
    marks_path, feedback_path = write_files(files, tmp_path)
    rows = list(csv.reader(marks_path.read_text("utf-8-sig").splitlines()))
    assert rows == [["student_id", "name", "mark"], ["ana", "'=1+1", "10"]]
    assert ZipFile(feedback_path).namelist() == ["ana/questions.html", "ben/questions.html"]
