"""What an administrator, a teacher and a student do in a Moodle course, each through Moodle's own forms."""

import csv
import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from moodle_browser import Browser, MoodleError, Page, get_query_value

ASSIGNMENT_PAGE = "mod/assign/view.php"


def create_course(admin: Browser, name: str) -> str:
    """Create a course whose full and short names are `name`, and return its id."""
    form = admin.open_page("course/edit.php").find_form("shortname")
    return get_query_value(form.submit("saveanddisplay", fullname=name, shortname=name).url, "id")


def upload_users(admin: Browser, users: list[dict[str, str]], csv_path: Path) -> None:
    """Create and enrol `users`, whose keys are the columns of Moodle's Upload users."""
    with open(csv_path, "w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(users[0]))
        writer.writeheader()
        writer.writerows(users)
    form = admin.open_page("admin/tool/uploaduser/index.php").find_form("userfile")
    form.attach_file("userfile", csv_path)
    result = form.submit().find_form("uutype").submit(uuforcepasswordchange=0)
    if result.document.select(".uuerror"):
        raise MoodleError(f"Some users were not created: {result.get_main_text()[:1000]}")


def export_gradebook(teacher: Browser, course_id: str) -> bytes:
    teacher.open_page("grade/report/grader/index.php", id=course_id)  # Grades, which also computes the totals
    return teacher.open_page("grade/export/txt/index.php", id=course_id).find_form("separator").submit().content


@dataclass(frozen=True)
class Result:
    """What a student sees on an assignment's page."""

    mark: float | None
    feedback_pages: list[str]
    feedback_html: str


class Assignment:
    def __init__(self, teacher: Browser, course_id: str, *, name: str, **settings: object) -> None:
        """Create an assignment that takes a file, with the feedback types that the guide names."""
        self.teacher = teacher
        self.course_id = course_id
        self.name = name
        form = teacher.open_page("course/modedit.php", add="assign", course=course_id, section=0).find_form(
            "duedate[day]"
        )
        for date_name in ("allowsubmissionsfromdate", "gradingduedate"):
            form.values.pop(f"{date_name}[enabled]", None)
        page = form.submit(name=name, assignfeedback_offline_enabled=1, assignfeedback_file_enabled=1, **settings)
        self.id = get_query_value(page.url, "id")

    def set_due_date(self, due_at: datetime) -> None:
        form = self.teacher.open_page("course/modedit.php", update=self.id).find_form("duedate[day]")
        form.set_date("duedate", due_at)
        form.submit()

    def override_due_date(self, student: Browser, due_at: datetime) -> None:
        page = self.teacher.open_page("mod/assign/overrideedit.php", action="adduser", cmid=self.id)
        form = page.find_form("duedate[day]")
        form.set_date("duedate", due_at)
        form.submit(userid=student.user_id)

    def grant_extension(self, student: Browser, due_at: datetime) -> None:
        page = self.teacher.open_page(ASSIGNMENT_PAGE, id=self.id, action="grantextension", userid=student.user_id)
        form = page.find_form("extensionduedate[day]")
        form.set_date("extensionduedate", due_at)
        form.submit()

    def set_grade_lock(self, student: Browser, *, is_locked: bool) -> None:
        setup_page = self.teacher.open_page("grade/edit/tree/index.php", id=self.course_id)
        item_id = setup_page.select_tag(f'tr[data-itemid]:has(a[href$="view.php?id={self.id}"])')["data-itemid"]
        query = {"courseid": self.course_id, "itemid": item_id, "userid": student.user_id}
        self.teacher.open_page("grade/edit/tree/grade.php", **query).find_form("locked").submit(locked=int(is_locked))

    def add_comment(self, student: Browser, comment_html: str) -> None:
        page = self.teacher.open_page(ASSIGNMENT_PAGE, id=self.id, action="grade", userid=student.user_id)
        field_name = "assignfeedbackcomments_editor[text]"
        form = page.find_form(field_name)
        form.values["applytoall"] = 0
        form.submit("savegrade", **{field_name: comment_html})

    def submit_file(self, student: Browser, path: Path) -> None:
        form = student.open_page(ASSIGNMENT_PAGE, id=self.id, action="editsubmission").find_form("files_filemanager")
        form.attach_file("files_filemanager", path)
        form.submit().select_tag(".submissionstatussubmitted")

    def download_submissions(self) -> bytes:
        return self.teacher.open_page(ASSIGNMENT_PAGE, id=self.id, action="downloadall").content

    def download_worksheet(self) -> bytes:
        self.teacher.open_page(ASSIGNMENT_PAGE, id=self.id, action="grading")
        return self._open_plugin_page("offline", "downloadgrades").content

    def upload_worksheet(self, path: Path, *, allows_modified_records: bool = True) -> str:
        """Upload and confirm, and return Moodle's summary."""
        form = self._open_plugin_page("offline", "uploadgrades").find_form("gradesfile")
        form.attach_file("gradesfile", path)
        if allows_modified_records:
            form.values["ignoremodified"] = 1
        return form.submit().find_form("confirm").submit().get_main_text()

    def upload_feedback(self, path: Path) -> str:
        """Upload and confirm, and return Moodle's summary."""
        form = self._open_plugin_page("file", "uploadzip").find_form("feedbackzip")
        form.attach_file("feedbackzip", path)
        return form.submit().find_form("confirm").submit().get_main_text()

    def reveal_identities(self) -> None:
        self.teacher.open_page(
            ASSIGNMENT_PAGE, id=self.id, action="revealidentitiesconfirm", sesskey=self.teacher.session_key
        )

    def read_result(self, student: Browser) -> Result:
        table = student.open_page(ASSIGNMENT_PAGE, id=self.id).document.select_one(".feedbacktable")
        if table is None:
            return Result(None, [], "")
        mark = re.search(r"([\d.]+)\s/\s[\d.]+", table.get_text(" "))
        links = table.select('a[href*="/assignfeedback_file/"]')
        pages = [student.open_page(str(link["href"])).content.decode() for link in links]
        return Result(float(mark[1]) if mark else None, pages, str(table))

    def _open_plugin_page(self, plugin: str, action: str) -> Page:
        query = {"pluginsubtype": "assignfeedback", "plugin": plugin, "pluginaction": action}
        return self.teacher.open_page(ASSIGNMENT_PAGE, id=self.id, action="viewpluginpage", **query)


class QuestionBank:
    def __init__(self, teacher: Browser, course_id: str) -> None:
        self.teacher = teacher
        form = teacher.open_page("course/modedit.php", add="qbank", course=course_id, section=0).find_form("modulename")
        self.id = get_query_value(form.submit(name="svmlab").url, "cmid")

    def import_file(self, path: Path) -> None:
        """Import `path` as Moodle XML."""
        form = self.teacher.open_page("question/bank/importquestions/import.php", cmid=self.id).find_form("newfile")
        form.attach_file("newfile", path)
        page = form.submit(format="xml")
        page.select_tag(".continuebutton")
        if errors := page.document.select("#region-main :is(.alert-danger, .importerror)"):
            raise MoodleError(f"{path.name} was not imported: {errors[0].get_text(' ', strip=True)}")

    def list_categories(self) -> dict[str, str]:
        """Return each category's id by its label, such as "1a (30)", whose number counts its questions."""
        page = self.teacher.open_page("question/bank/importquestions/import.php", cmid=self.id)
        options = page.document.select('select[name="category"] option')
        return {" ".join(option.get_text().split()): str(option["value"]) for option in options}

    def answer_first_question(self, category_id: str) -> Page:
        """Preview a question of the category, fill in Moodle's correct responses, and return the review page."""
        listing = self.teacher.open_page("question/edit.php", cmid=self.id, cat=category_id)
        preview = self.teacher.open_page(str(listing.select_tag('a[href*="previewquestion/preview.php"]')["href"]))
        return preview.find_form("fill").submit("fill").find_form("finish").submit("finish")
