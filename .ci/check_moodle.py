"""Before a release: follow docs/instructors.md against a running Moodle, and check what each student sees there.

    MOODLE_PASSWORD=... python .ci/check_moodle.py http://127.0.0.1:8000 ADMIN_USERNAME WORK_DIRECTORY

Use a test site that has the Persian language pack. For each language, this creates a course and its users, which it
names and does not delete. It changes no setting of the site.
"""

import argparse
import getpass
import os
import re
import secrets
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from pathlib import Path
from zoneinfo import ZoneInfo

from moodle_browser import Browser, MoodleError
from moodle_course import Assignment, QuestionBank, create_course, export_gradebook, upload_users
from nbgrader.api import Gradebook

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))

from tests.grading.guide import TASK_POINTS, build_notebook, find_authors, read_shell_commands  # noqa: E402

ZONE = ZoneInfo("Asia/Tehran")  # the guide's
GUIDE_DUE_DATE = "2027-02-01 23:59"
GUIDE_EXTENDED_DATE = "2027-02-04 23:59"
EXTENSION = timedelta(days=3)
PENALTY = 10  # points out of 100, for the first day
MAXIMUM_GRADE = 20
COMMENT = '<p>See <a href="https://example.invalid/notes">this page</a>.</p><ul><li>one</li><li>two</li></ul>'
PHP_UPLOAD_LIMIT = 2 * 2**20


class Mode(StrEnum):
    INDIVIDUAL = "individual"
    GROUP = "group"
    BLIND = "blind"


@dataclass(frozen=True)
class Student:
    id: str
    first_name: str
    last_name: str
    group: str
    tasks: tuple[str, ...] | None  # those answered correctly; None if the student uploads nothing
    is_after_due_date: bool = False


# In the group assignment, a group's first member uploads for all. The guide gives 40012 an extension.
STUDENTS = [
    CORRECTED := Student("40011", "Ana", "Smith", "Team_A", ("1b", "2a")),
    Student("40013", "علی", "رضایی", "Team_A", ("2a", "2b")),
    COMMENTED := Student("40019", "Ana", "Smith", "R&D 2", ("1b", "2c")),
    Student("40014", "Zero", "Blank", "R&D 2", ()),
    LOCKED := Student("40017", "Lou", "Locked", "R&D 2", ("2b",)),
    OVERRIDDEN := Student("40015", "Olive", "Override", "گروه سه", ("1b", "2a", "2b"), is_after_due_date=True),
    EXTENDED := Student("40016", "Eric", "Extension", "گروه سه", ("1b", "1c"), is_after_due_date=True),
    GUIDE_EXTENDED := Student("40012", "Ben", "O'Neil", "گروه سه", ("1b", "2b"), is_after_due_date=True),
    Student("40018", "Larry", "Late", "", ("1b", "2a", "2c"), is_after_due_date=True),
    Student("40020", "No", "Show", "", None),
]


class CheckError(Exception):
    pass


def check_equal(description: str, actual: object, expected: object) -> None:
    if actual != expected:
        raise CheckError(f"{description}: expected {expected!r}, got {actual!r}")
    print(f"ok: {description}")


def run_commands(directory: Path, commands: list[str]) -> str:
    """Run `commands` in bash in `directory`, log them, and return their stdout. Raise CheckError if one fails."""
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    script = "\n".join(commands)
    result = subprocess.run(["bash", "-evc", script], cwd=directory, env=environment, capture_output=True, text=True)
    with open(directory / "commands.log", "a", encoding="utf-8") as log:
        log.write(f"{script}\n{result.stdout}\n")
    if result.returncode:
        raise CheckError(f"A command failed in {directory}:\n{result.stdout}{result.stderr}")
    return result.stdout


class MoodleClass:
    """A new course, with a session for its teacher and for each student."""

    def __init__(self, admin: Browser, lang: str, work_directory: Path) -> None:
        self.lang = lang
        self.name = f"svmlab-check-{datetime.now(ZONE):%Y%m%d-%H%M%S}-{lang}"
        self.directory = work_directory / self.name
        self.directory.mkdir(parents=True)
        self.course_id = create_course(admin, self.name)
        print(f"Created the course {self.name}: {admin.site_url}course/view.php?id={self.course_id}")

        self.password = f"{secrets.token_urlsafe()}-Aa1"
        teacher = Student("teacher", "Test", "Teacher", "", None)
        users = [self._describe_user(teacher, "editingteacher")]
        users += [self._describe_user(student, "student") for student in STUDENTS]
        upload_users(admin, users, self.directory / "users.csv")
        print(f"Created {len(users)} users, whose logins are in {self.directory / 'users.csv'}")
        self.teacher, *sessions = [Browser(admin.site_url, user["username"], self.password) for user in users]
        self.sessions = dict(zip(STUDENTS, sessions, strict=True))
        check_equal(
            f"the teacher's pages are in {lang}", self.teacher.open_page("my/").select_tag("html")["lang"], lang
        )

    def _describe_user(self, person: Student, role: str) -> dict[str, str]:
        return {
            "username": f"{self.name}-{person.id}",
            "password": self.password,
            "firstname": person.first_name,
            "lastname": person.last_name,
            "email": f"{self.name}-{person.id}@example.invalid",
            "idnumber": person.id,
            "lang": self.lang,
            "timezone": ZONE.key,
            "course1": self.name,
            "role1": role,
            "group1": person.group,
        }


class AssignmentCheck:
    """One assignment in Moodle, and the svmlab course that grades it."""

    def __init__(self, moodle_class: MoodleClass, mode: Mode) -> None:
        self.moodle_class = moodle_class
        self.sessions = moodle_class.sessions
        self.mode = mode
        self.label = f"{moodle_class.lang} {mode}"
        self.directory = moodle_class.directory / mode / "my-course"
        self.directory.parent.mkdir()
        self.assignment = Assignment(
            moodle_class.teacher,
            moodle_class.course_id,
            name=mode,
            submissiondrafts=0,
            teamsubmission=int(mode is Mode.GROUP),
            blindmarking=int(mode is Mode.BLIND),
            **{"grade[modgrade_point]": MAXIMUM_GRADE},
        )

    def get_author(self, student: Student) -> Student:
        """Return who uploads for `student`: their group's first member in the group mode, and otherwise themselves."""
        if self.mode is Mode.GROUP:
            return next(member for member in STUDENTS if member.group == student.group)
        return student

    def submit_notebooks(self, *, is_after_due_date: bool) -> None:
        for student in STUDENTS:
            is_uploader = student.tasks is not None and self.get_author(student) is student
            if is_uploader and student.is_after_due_date == is_after_due_date:
                path = self.directory.parent / "questions.ipynb"
                path.write_text(build_notebook(student.id, student.tasks, self.moodle_class.lang).to_json(), "utf-8")
                self.assignment.submit_file(self.sessions[student], path)

    def set_dates(self, due_at: datetime) -> None:
        self.assignment.set_due_date(due_at)
        self.assignment.override_due_date(self.sessions[OVERRIDDEN], due_at + EXTENSION)
        self.assignment.grant_extension(self.sessions[EXTENDED], due_at + EXTENSION)

    def compute_expected_mark(self, student: Student) -> float | None:
        """Return the mark out of MAXIMUM_GRADE after any late penalty, or None if `student` has no submission."""
        author = self.get_author(student)
        if author.tasks is None:
            return None
        score = sum(TASK_POINTS[task] for task in author.tasks)
        if author.is_after_due_date and student not in (OVERRIDDEN, EXTENDED, GUIDE_EXTENDED):
            score -= PENALTY
        return round(score * MAXIMUM_GRADE / 100, 2)

    def run_guide_commands(self, due_at: datetime) -> None:
        """Run the guide's commands, in which only the two dates are replaced, and upload what they write."""
        commands = read_shell_commands("docs/instructors.md", "Moodle")
        for guide_date, date in ((GUIDE_DUE_DATE, due_at), (GUIDE_EXTENDED_DATE, due_at + EXTENSION)):
            commands = [command.replace(guide_date, f"{date:%Y-%m-%d %H:%M}") for command in commands]
        if self.mode is Mode.BLIND:  # the guide's step for unidentified uploads
            commands.insert(commands.index("svmlab grade soft_margin"), "svmlab match --suggested")
        run_commands(self.directory.parent, commands[:2])

        self.assignment.set_grade_lock(self.sessions[LOCKED], is_locked=True)
        gradebook = export_gradebook(self.moodle_class.teacher, self.moodle_class.course_id)
        (self.directory / "class.csv").write_bytes(gradebook)
        (self.directory / "submissions.zip").write_bytes(self.assignment.download_submissions())
        self.assignment.add_comment(self.sessions[COMMENTED], COMMENT)
        (self.directory / "worksheet.csv").write_bytes(self.assignment.download_worksheet())
        output = run_commands(self.directory, commands[2:])
        is_named = any(LOCKED.id in line and "locked" in line for line in output.splitlines())
        check_equal(f"{self.label}: the output names the locked grade", is_named, True)
        self.upload_results()
        if self.mode is Mode.BLIND:
            self.assignment.reveal_identities()
        self.check_results("first return", {LOCKED: None})

    def return_corrected_marks(self) -> None:
        """Add a point in nbgrader's gradebook, as formgrader does, unlock the locked grade, and return again."""
        with closing(Gradebook(f"sqlite:///{self.directory / 'gradebook.db'}")) as gradebook:
            assignment_name = f"soft_margin_{self.moodle_class.lang}"
            gradebook.find_grade("q1a-check", "questions", assignment_name, CORRECTED.id).manual_score = 1
            gradebook.db.commit()
        self.assignment.set_grade_lock(self.sessions[LOCKED], is_locked=False)
        (self.directory / "worksheet.csv").write_bytes(self.assignment.download_worksheet())
        return_command = "svmlab return soft_margin returned --worksheet worksheet.csv"
        run_commands(self.directory, ["svmlab grade soft_margin", return_command])
        self.upload_results()
        corrected_mark = round(self.compute_expected_mark(CORRECTED) + MAXIMUM_GRADE / 100, 2)
        self.check_results("second return", {CORRECTED: corrected_mark})

    def upload_results(self) -> None:
        self.assignment.upload_worksheet(self.directory / "returned/soft_margin-marks.csv")
        self.assignment.upload_feedback(self.directory / "returned/soft_margin-feedback.zip")

    def check_results(self, step: str, mark_overrides: dict[Student, float | None]) -> None:
        """Check the mark and the page that each student's session shows. `mark_overrides` replaces expected marks."""
        results = {student: self.assignment.read_result(session) for student, session in self.sessions.items()}
        marks = {student.id: result.mark for student, result in results.items()}
        expected_marks = {
            student.id: mark_overrides.get(student, self.compute_expected_mark(student)) for student in STUDENTS
        }
        check_equal(f"{self.label}, {step}: each student's mark", marks, expected_marks)

        authors = {student.id: list(map(find_authors, result.feedback_pages)) for student, result in results.items()}
        expected_authors = {}
        for student in STUDENTS:
            is_reachable = bool(student.group) if self.mode is Mode.GROUP else student.tasks is not None
            expected_authors[student.id] = [{self.get_author(student).id}] if is_reachable else []
        check_equal(f"{self.label}, {step}: each student's page", authors, expected_authors)
        check_equal(f"{self.label}, {step}: the comment is intact", COMMENT in results[COMMENTED].feedback_html, True)


def check_quiz_bank(moodle_class: MoodleClass, course_directory: Path) -> None:
    """Import the default bank, and answer a question of each task."""
    output = run_commands(course_directory, [f"svmlab quiz moodle bank.xml --lang {moodle_class.lang}"])
    paths = sorted(course_directory.glob("bank*.xml"))
    label = f"{moodle_class.lang} quiz"
    oversized_paths = [path for path in paths if path.stat().st_size > PHP_UPLOAD_LIMIT]
    check_equal(f"{label}: none of {len(paths)} files exceeds PHP's default limit", oversized_paths, [])

    bank = QuestionBank(moodle_class.teacher, moodle_class.course_id)
    for path in paths:
        bank.import_file(path)
    question_count = 0
    for category_label, category_id in bank.list_categories().items():
        if match := re.fullmatch(r"(?P<task>\d[a-z]) \((?P<count>\d+)\)", category_label):
            question_count += int(match["count"])
            review = bank.answer_first_question(category_id)
            is_correct = "correct" in review.select_tag(".que")["class"]
            check_equal(f"{label}: task {match['task']} is answered correctly in a preview", is_correct, True)
    expected_count = int(re.search(r"Wrote (\d+) questions", output)[1])
    check_equal(f"{label}: the bank holds all {expected_count} questions", question_count, expected_count)


def check_class(moodle_class: MoodleClass, modes: list[Mode]) -> None:
    """For each of `modes`, create an assignment, submit before and after its due date, grade and return twice."""
    checks = [AssignmentCheck(moodle_class, mode) for mode in modes]
    for check in checks:
        check.submit_notebooks(is_after_due_date=False)
    due_at = datetime.now(ZONE).replace(second=0, microsecond=0) + timedelta(minutes=1)
    for check in checks:
        check.set_dates(due_at)
    time.sleep(max(0, due_at.timestamp() + 60 - time.time()))  # the worksheet's times have no seconds
    for check in checks:
        check.submit_notebooks(is_after_due_date=True)
        check.run_guide_commands(due_at)
        check.return_corrected_marks()
    check_quiz_bank(moodle_class, checks[0].directory)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("site_url")
    parser.add_argument("admin_username")
    parser.add_argument("work_directory", type=Path, help="keeps the downloads, the svmlab courses and their logs")
    parser.add_argument("--languages", nargs="+", choices=["en", "fa"], default=["en", "fa"])
    parser.add_argument("--modes", nargs="+", type=Mode, choices=list(Mode), default=list(Mode))
    arguments = parser.parse_args()
    password = os.environ.get("MOODLE_PASSWORD") or getpass.getpass(f"Password of {arguments.admin_username}: ")
    try:
        admin = Browser(arguments.site_url, arguments.admin_username, password)
        for lang in arguments.languages:
            check_class(MoodleClass(admin, lang, arguments.work_directory.resolve()), arguments.modes)
    except (CheckError, MoodleError) as error:
        sys.exit(f"FAILED: {error}")
    print("All checks passed.")


if __name__ == "__main__":
    main()
