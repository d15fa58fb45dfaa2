"""The script that made format_2.tar.xz. Run it in a checkout of commit 46ad39c, with that version installed:

python make_format_2.py EMPTY_DIRECTORY
"""

import subprocess
import sys
import tarfile
from datetime import datetime, timedelta
from pathlib import Path

from nbgrader.api import Gradebook

sys.path.insert(0, "")

import svmlab  # noqa: E402
from tests.classroom import Notebook, hand_in  # noqa: E402
from tests.grading.lms import Canvas, Member, Moodle  # noqa: E402

DUE = datetime(2027, 2, 1, 23, 59)
output_directory = Path(sys.argv[1])
course = output_directory / "course"


def run_svmlab(*arguments, directory=course):
    subprocess.run([sys.executable, "-m", "svmlab", *map(str, arguments)], cwd=directory, check=True)


def set_manual_grade(student, score, comment, extra_credit=None):
    with Gradebook(f"sqlite:///{course}/gradebook.db", "svmlab") as gradebook:
        grade = gradebook.find_grade("q2c-check", "questions", "soft_margin_en", student)
        grade.manual_score = score
        grade.extra_credit = extra_credit
        grade.needs_manual_grade = False
        gradebook.find_comment("q2c-answer", "questions", "soft_margin_en", student).manual_comment = comment
        gradebook.db.commit()


def collect_from_moodle(day):
    archive = moodle.submissions(output_directory / f"moodle-{day}.zip", packed=(2027, 2, day, 12, 0, 0))
    worksheet = moodle.worksheet(output_directory / f"worksheet-{day}.csv")
    run_svmlab("collect", "soft_margin", archive, "--worksheet", worksheet)


two_days_late = DUE + timedelta(hours=30)
members = {
    member.id: member
    for member in [
        Member("ana", "Ana", "Smith", 11, Notebook("ana").answer("2c", "distance = 99")),
        Member("ben", "Ben", "Jones", 12, Notebook("ben"), two_days_late),
        Member("cy", "Cy", "Young", 13, Notebook("cy"), two_days_late),
        Member("dan", "Dan", "Evans", 14, Notebook("someone"), status="Draft (not submitted)"),
        Member("eve", "Eve", "Stone", 15, Notebook("other")),
        Member("fay", "Fay", "Wu", 16, Notebook("fay").answer("1a", "order = ...")),
        Member("gus", "Gus", "Berg", 17, Notebook("gus").answer("2c", "distance = open('/notes.txt').read()")),
        Member("hal", "Hal", "Ruiz", 18, Notebook("hal").text()[:500]),
        Member("ida", "Ida", "Khan", 19, Notebook("ida")),
        Member("4001", "سارا", "کریمی", 20, Notebook("4001", "fa")),
        Member("jo", "Jo", "Park", 21),
        Member("kate", "Katherine", "Gray", 22),
        Member("lou", "Lou", "Diaz", 23),
        Member("max", "Max", "Cole", 24),
    ]
}
strangers = [
    Member("guest", "K", "G", 31, Notebook("kate")),
    Member("tutor", "Test", "Account", 32, Notebook("lou")),
    Member("unknown", "No", "Body", 33, Notebook("")),
]
moodle = Moodle([*members.values(), *strangers])

run_svmlab("course", "course", directory=output_directory)
run_svmlab("roster", Moodle(list(members.values())).gradebook(output_directory / "class.csv"))
run_svmlab("due", "soft_margin", "2027-02-01 23:59 Asia/Tehran", "--penalty", "10")
run_svmlab("due", "soft_margin", "2027-02-04 23:59 Asia/Tehran", "--student", "cy", "max")
collect_from_moodle(day=5)
run_svmlab("match", "K_G_31", "kate")
run_svmlab("match", "Test_Account_32", "lou")
hand_in(course, "jo", Notebook("jo"), timestamp="2027-02-02 10:00:00.000000 UTC")
(course / "submitted/hal/soft_margin_en/questions.ipynb").write_text(Notebook("hal").text(), encoding="utf-8")
(course / "submitted/ida/soft_margin_en/timestamp.txt").write_text("2027-02-02 22:00 Asia/Tehran")
run_svmlab("grade", "soft_margin")
set_manual_grade("ana", 2.5, "Divide by the norm.", extra_credit=1)
set_manual_grade("fay", 1, "On the first attempt.")
set_manual_grade("jo", 3, "For Jo.")
set_manual_grade("lou", 2, "For the test account.")
run_svmlab("match", "Test_Account_32", "--nobody")
members["fay"].work = Notebook("fay")
members["fay"].time += timedelta(hours=1)
collect_from_moodle(day=6)
run_svmlab("grade", "soft_margin")
run_svmlab("return", "soft_margin", output_directory / "returned", "--accept", "dan", "gus")

# On Canvas, a group and one student. The export's only column belongs to another assignment, which 2.0 guessed.
canvas = Canvas([Member(own.id, own.first, own.last, 100 + own.number) for own in members.values()])
canvas.assignments = {"870": "Final exam"}
canvas.members[0].work = Notebook("ana", blank=True, assignment="build_svm")
canvas.members[0].group = "Team 1"
canvas.members[2].work = Notebook("cy", blank=True, assignment="build_svm")
canvas.members[2].is_late = True
run_svmlab("roster", canvas.gradebook(output_directory / "canvas.csv"))
run_svmlab("due", "build_svm", "2027-03-01 23:59 Asia/Tehran", "--penalty", "5")
run_svmlab("collect", "build_svm", canvas.submissions(output_directory / "canvas.zip"))
run_svmlab("match", "team1", "ana", "ben")
run_svmlab("grade", "build_svm")
run_svmlab("return", "build_svm", output_directory / "returned", "--accept", "cy")

data = svmlab.load(svmlab.datasets.penguins_file(), "species", missing="drop", text="one-hot")
model = svmlab.train(data, C=1.0, kernel="rbf", standardise=True)
model.save(output_directory / "model.json")

with tarfile.open(output_directory / "format_2.tar.xz", "w:xz") as archive:
    for path in sorted(output_directory.iterdir()):
        if path.name not in ("format_2.tar.xz", "returned"):
            archive.add(path, path.name)
