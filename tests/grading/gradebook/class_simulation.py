"""Runs a seeded sequence of an instructor's commands, and compares each result with the reference model."""

import contextlib
import csv
import itertools
import json
import math
import os
import random
import shutil
from collections import Counter
from copy import deepcopy
from datetime import datetime, timedelta
from unittest import mock
from zoneinfo import ZoneInfo

from sqlalchemy.orm import Session

from svmlab.grading.plugins import GradesExport
from tests.classroom import read_files
from tests.grading.cli_runner import create_notebook
from tests.grading.gradebook.reference_model import OTHER_CELLS_POINTS, MoodleState, ReferenceModel, Submission
from tests.grading.lms.simulators import LmsUser, Moodle

ASSIGNMENT = "soft_margin"
MOODLE_ZONE = "Asia/Tehran"
MOODLE_MAXIMUM = 200
MARK_TOLERANCE = 0.00501  # Moodle's marks have two decimals
SCORE_TOLERANCE = 1e-6  # grades.csv has six
CLASS_DUE_DATES = [datetime(2027, 2, 1, 23, 59), datetime(2027, 2, 2, 11, 30)]
NAMES = {"ana": "Ana Smith", "ben": "Ben Jones", "cyrus": "Cyrus Azad", "dara": "Dara Kim", "dara2": "Dara Kim"}
RESTORED_NAMES = ["gradebook.db", "submitted", "autograded", "feedback", "records"]
INTERRUPTION_PROBABILITY = 0.2
INTERRUPTED_STATUS = 130


class WrongGradeError(AssertionError):
    """A `graded` row, a returned mark or a returned page differs from the model's."""


def minimize_course(runner):
    """Keep one assignment with two tasks, since every command reads all the cells of all the assignments."""
    for path in [*runner.directory.glob("solutions/*"), *runner.directory.glob("exercises/*")]:
        if path.name != f"{ASSIGNMENT}_en":
            shutil.rmtree(path)
    path = runner.directory / f"solutions/{ASSIGNMENT}_en/questions.ipynb"
    notebook = json.loads(path.read_bytes())
    cells = {cell["id"]: cell for cell in notebook["cells"]}
    cells["q1a-check"]["metadata"]["nbgrader"]["points"] = OTHER_CELLS_POINTS
    notebook["cells"] = [cells[name] for name in ("q1a-answer", "q1a-check", "q1b-answer", "q1b-check")]
    path.write_text(json.dumps(notebook), encoding="utf-8")
    runner.run_command("assign", ASSIGNMENT)


@contextlib.contextmanager
def interrupt_at(write_index):
    """Raise KeyboardInterrupt in place of the move, atomic write or commit that has `write_index`."""
    counter = itertools.count()

    def wrap_function(function):
        def call_or_interrupt(*arguments, **options):
            if next(counter) == write_index:
                raise KeyboardInterrupt
            return function(*arguments, **options)

        return call_or_interrupt

    with contextlib.ExitStack() as stack:
        for owner, name in [(os, "rename"), (os, "replace"), (Session, "commit")]:
            stack.enter_context(mock.patch.object(owner, name, wrap_function(getattr(owner, name))))
        yield


def read_course_files(directory):
    """Return the content of every file but the lock, by path."""
    return {path: content for path, content in read_files(directory).items() if path.name != ".lock"}


def read_rows(path):
    """Return the rows by the person's key, which is the first part of their email."""
    with open(path, encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.DictReader(stream))
    return {row["email"].partition("@")[0] or row["student_id"]: row for row in rows}


def replace_path(source, destination):
    """Make `destination` a copy of the file or directory `source`, or remove the directory if `source` is absent."""
    if source.is_file():
        shutil.copy(source, destination)
        return
    shutil.rmtree(destination, ignore_errors=True)
    if source.is_dir():
        shutil.copytree(source, destination)


def is_row_allowed(model, person, row):
    """Return True if `model` allows the score and the maximum in `row`, a row of grades.csv, for `person`."""
    scores = model.compute_scores(person)
    has_score = any(math.isclose(float(row["score"]), score, abs_tol=SCORE_TOLERANCE) for score in scores)
    return has_score and float(row["max_score"]) == model.max_score


def is_return_allowed(model, person, mark, page):
    """Return True if `model` allows Moodle's `mark` and the stub's feedback `page` for `person`."""
    marks = [min(score / model.max_score, 1) * MOODLE_MAXIMUM for score in model.compute_scores(person)]
    if not any(math.isclose(mark, expected, abs_tol=MARK_TOLERANCE) for expected in marks):
        return False
    submission = model.find_submission(person)
    has_score = is_row_allowed(model, person, {"score": page["score"], "max_score": model.max_score})
    return has_score and page["work"] == f"# by {submission.author} for {submission.score}"


class ClassSimulation:
    """An interrupted command takes effect wholly or not at all, so `models` holds each state that is still possible."""

    def __init__(self, runner, directory, seed):
        self.runner = runner
        self.directory = directory  # for downloads and backups, outside the course
        self.rng = random.Random(seed)
        self.models = [ReferenceModel()]
        self.log = []
        self.counts = Counter()
        self.rows = {}
        self.student_ids = {person: str(1001 + index) for index, person in enumerate(NAMES)}
        self.unused_ids = map(str, itertools.count(2001))
        self.users = {
            person: LmsUser(person, *name.split(), number=501 + index)
            for index, (person, name) in enumerate(NAMES.items())
        }
        self.moodle = Moodle(list(self.users.values()), MOODLE_MAXIMUM)
        self.submissions = {}
        self.current_time = datetime(2027, 1, 31, 20, 0)
        self.points = self.models[0].points
        self.downloads = []
        self.backups = []
        self.matched_uploaders = set()
        self.can_interrupt = False
        self.is_gradebook_current = True  # False from an interruption or a restored gradebook.db to the next command

    def run_sequence(self, step_count):
        """Set up the class, run `step_count` random steps, some of them interrupted, and finish the assignment."""
        self.import_roster([person for person in NAMES if person != "dara2"])
        self.run_due(self.moodle.due_at, zone=MOODLE_ZONE, penalty_percent=1)
        for person in self.rng.sample(list(NAMES), 3):
            self.submit_work(person)
        self.download_exports()
        self.can_interrupt = True
        weights = self.get_step_weights()
        for step in self.rng.choices(list(weights), list(weights.values()), k=step_count):
            step()
            if self.rng.random() < 0.4:
                self.back_up_course()
            if self.rng.random() < 0.5 and any(row["status"] == "failed" for row in self.rows.values()):
                self.grade_class()
        self.can_interrupt = False
        self.finish_assignment()

    def get_step_weights(self):
        return {
            self.change_moodle: 5,
            self.collect_exports: 6,
            self.change_roster: 3,
            self.change_deadline: 2,
            self.grant_extension: 2,
            self.change_points: 1,
            self.match_upload: 2,
            self.grade_class: 1,
            self.set_manual_score: 3,
            self.accept_reviews: 2,
            self.return_marks: 3,
            self.restore_files: 4,
        }

    def finish_assignment(self):
        """After these commands nothing is uncertain, so every submitter must have a mark for their latest work."""
        self.import_roster(list(NAMES))
        self.download_exports()
        self.run_collect(self.downloads[-1], self.downloads[-1])
        for uploader in sorted(self.matched_uploaders):
            self.run_match(uploader, uploader)
        self.grade_class()
        self.run_accept(list(NAMES), ["--all"])
        graded = {person for person, row in self.rows.items() if row["status"] == "graded"}
        assert graded == set(self.submissions), self.describe_failure(self.rows)
        assert self.return_marks() == graded, self.describe_failure("the marks were not returned")

    def run_command(self, *arguments, update=lambda model: None):
        """Run the command, apply `update` to the models if it took effect, and return True if it completed."""
        is_interruptible = self.can_interrupt and self.rng.random() < INTERRUPTION_PROBABILITY
        write_index = int(self.rng.expovariate(1 / 4)) if is_interruptible else None
        with interrupt_at(write_index):
            output = self.runner.run_command(*arguments, expected_status=None)
        status = self.runner.exit_status
        self.log.append(f"svmlab {' '.join(map(str, arguments))}: {status=} {write_index=}\n{output}".strip())
        self.counts[arguments[0], status] += 1
        if status == INTERRUPTED_STATUS:
            self.is_gradebook_current = False
            unchanged_models = deepcopy(self.models)
            for model in self.models:
                update(model)
            self.models += [model for model in unchanged_models if model not in self.models]
        elif status == 0:
            self.is_gradebook_current = True
            for model in self.models:
                update(model)
                model.unsaved_scores.clear()
            if (self.runner.directory / "grades.csv").exists():
                self.check_rows(read_rows(self.runner.directory / "grades.csv"), "grades.csv")
        self.check_export()
        return status == 0

    def check_export(self):
        """Run `nbgrader export`, assert that it changes no file, and check its rows. Return False if it refuses."""
        path = self.directory / "export.csv"
        files = read_course_files(self.runner.directory)
        try:
            with contextlib.chdir(self.runner.directory):
                GradesExport(config=self.runner.course.config, to=str(path)).export(None)
        except SystemExit:
            return False
        finally:
            assert read_course_files(self.runner.directory) == files, self.describe_failure("the export changed a file")
        self.rows = read_rows(path)
        self.counts.update(row["status"] for row in self.rows.values())
        self.check_rows(self.rows, "the export")
        return True

    def check_rows(self, rows, source):
        """Keep the models that allow every `graded` row. `source` names the rows in a failure message."""
        graded = {person: row for person, row in rows.items() if row["status"] == "graded"}
        scores = {person: f"{row['score']} of {row['max_score']}" for person, row in graded.items()}
        self.filter_models(
            lambda model: all(is_row_allowed(model, person, row) for person, row in graded.items()),
            f"{source} has {scores}",
        )

    def filter_models(self, predicate, observation):
        """Keep the models that satisfy `predicate`. Raise WrongGradeError, citing `observation`, if none does."""
        models = list(filter(predicate, self.models))
        if not models:
            expected = [{person: model.compute_scores(person) for person in NAMES} for model in self.models]
            raise WrongGradeError(self.describe_failure(f"{observation}; expected one of {expected}"))
        self.models = models

    def describe_failure(self, message):
        return "\n".join([*self.log, str(message)])

    def change_moodle(self):
        """Let two random people each resubmit or receive a later override, and download the exports."""
        for person in self.rng.sample(list(NAMES), 2):
            user = self.users[person]
            if self.rng.random() < 0.75:
                self.submit_work(person)
            else:
                user.due_at = (user.due_at or max(CLASS_DUE_DATES)) + timedelta(hours=self.rng.randint(5, 40))
                self.log.append(f"Moodle: {person} is due at {user.due_at}")
        self.download_exports()

    def submit_work(self, person):
        self.current_time += timedelta(minutes=self.rng.randint(30, 1000))
        version = self.submissions[person].version + 1 if person in self.submissions else 1
        submission = Submission(person, version=version, score=self.rng.randint(6, 14), time=self.current_time)
        self.submissions[person] = submission
        self.users[person].notebook = create_notebook(submission.author, self.student_ids[person], submission.score)
        self.users[person].submitted_at = self.current_time
        self.log.append(f"Moodle: {submission.author} for {submission.score} at {self.current_time}")

    def download_exports(self):
        path = self.directory / f"download-{len(self.downloads)}"
        self.moodle.export_submissions(path.with_suffix(".zip"))
        self.moodle.export_worksheet(path.with_suffix(".csv"))
        overrides = {person: user.due_at for person, user in self.users.items() if user.due_at}
        self.downloads.append((path, MoodleState(dict(self.submissions), overrides)))
        self.log.append(f"Moodle: {path.name}")

    def choose_download(self):
        return self.downloads[-1] if self.rng.random() < 0.5 else self.rng.choice(self.downloads)

    def collect_exports(self):
        self.run_collect(self.choose_download(), self.choose_download())

    def run_collect(self, archive_download, worksheet_download):
        archive_path, archive = archive_download
        worksheet_path, worksheet = worksheet_download
        arguments = [archive_path.with_suffix(".zip"), "--worksheet", worksheet_path.with_suffix(".csv")]
        self.run_command(
            "collect", ASSIGNMENT, *arguments, update=lambda model: model.collect_archive(archive, worksheet)
        )

    def change_roster(self):
        """Import a roster in which an id is corrected, two ids are swapped, or one person is absent."""
        first_person, second_person = self.rng.sample(list(NAMES), 2)
        people = list(NAMES)
        match self.rng.choice(["correct", "swap", "drop", "omit"]):
            case "correct":
                self.student_ids[first_person] = next(self.unused_ids)
            case "swap":
                self.student_ids[first_person], self.student_ids[second_person] = (
                    self.student_ids[second_person],
                    self.student_ids[first_person],
                )
            case "drop":
                people.remove(self.rng.choice([first_person, "dara"]))
            case "omit":
                people.remove(first_person)
        self.import_roster(people, drop_absent=self.rng.random() < 0.7)

    def import_roster(self, people, drop_absent=True):
        users = [self.users[person] for person in people]
        lines = [f"{self.student_ids[user.id]},{user.first_name},{user.last_name},{user.email}" for user in users]
        path = self.directory / "roster.csv"
        path.write_text("\n".join(["id,first_name,last_name,email", *lines]), encoding="utf-8")
        self.log.append(f"roster.csv: {lines}")
        options = ["--replace"] if drop_absent else []
        self.run_command("roster", path, *options, update=lambda model: model.import_roster(people, drop_absent))

    def change_deadline(self):
        """Either restate the due date in another zone, or set one in svmlab and in Moodle."""
        if self.rng.random() < 0.5:
            self.run_due(self.moodle.due_at, zone=self.rng.choice(["UTC", "America/New_York", "Asia/Tokyo"]))
        else:
            self.moodle.due_at = self.rng.choice(CLASS_DUE_DATES)
            self.run_due(self.moodle.due_at, zone=MOODLE_ZONE, penalty_percent=self.rng.choice([0, 1, 2, 2]))

    def run_due(self, due_at, zone, penalty_percent=None):
        local_time = due_at.replace(tzinfo=ZoneInfo(MOODLE_ZONE)).astimezone(ZoneInfo(zone))
        arguments = [ASSIGNMENT, f"{local_time:%Y-%m-%d %H:%M} {zone}"]
        if penalty_percent is not None:
            arguments += ["--penalty", penalty_percent]
        self.run_command("due", *arguments, update=lambda model: model.set_deadline(due_at, penalty_percent))

    def grant_extension(self):
        person = self.rng.choice(list(self.rows))
        due_at = max(CLASS_DUE_DATES) + timedelta(hours=self.rng.randint(1, 60))
        if self.rng.random() < 0.2 and len({model.due_at for model in self.models}) == 1:
            due_at = self.models[0].due_at
        arguments = [f"{due_at:%Y-%m-%d %H:%M} {MOODLE_ZONE}", "--student", self.rows[person]["student_id"]]
        self.run_command("due", ASSIGNMENT, *arguments, update=lambda model: model.grant_extension(person, due_at))

    def change_points(self):
        self.points = self.rng.choice([points for points in (10, 14, 28) if points != self.points])
        self.runner.set_points(self.points)
        self.run_assign()

    def run_assign(self):
        self.run_command("assign", ASSIGNMENT, update=lambda model: model.set_points(self.points))

    def match_upload(self):
        """Assign a random upload to its uploader, to another student or to nobody."""
        uploader = self.rng.choice(list(self.submissions))
        owner = self.rng.choice([uploader, None, *self.rows])
        if owner is None or owner in self.rows:
            self.matched_uploaders.add(uploader)
            self.run_match(uploader, owner)

    def run_match(self, uploader, owner):
        user = self.users[uploader]
        arguments = [f"{user.first_name}_{user.last_name}_{user.number}"]
        arguments.append(self.rows[owner]["student_id"] if owner else "--nobody")
        self.run_command("match", *arguments, update=lambda model: model.match_upload(uploader, owner))

    def grade_class(self):
        """Grading refuses after an interrupted `assign`, or with files from before one, until `assign` is run again."""
        self.run_command("grade", ASSIGNMENT)
        if self.runner.exit_status == 1:
            self.run_assign()
            self.run_command("grade", ASSIGNMENT)

    def set_manual_score(self):
        people = [person for person, row in self.rows.items() if row["status"] in ("graded", "review")]
        if not people or not self.is_gradebook_current:
            return
        person = self.rng.choice(people)
        score = self.rng.choice([None, *range(3, 11)])
        self.log.append(f"formgrader: {person} gets {score}")
        self.runner.set_manual_grade(self.rows[person]["student_id"], score)
        for model in self.models:
            model.set_manual_score(person, score)
        self.counts["manual score"] += 1
        self.check_export()

    def accept_reviews(self):
        people = [person for person, row in self.rows.items() if row["status"] == "review"]
        if people and self.rng.random() < 0.5:
            person = self.rng.choice(people)
            self.run_accept([person], [self.rows[person]["student_id"]])
        else:
            self.run_accept(people, ["--all"])

    def run_accept(self, people, arguments):
        reviewed = [person for person, row in self.rows.items() if person in people and row["status"] == "review"]
        self.run_command("accept", ASSIGNMENT, *arguments, update=lambda model: model.accept_reviews(reviewed))

    def return_marks(self):
        """Return the people who receive a mark."""
        output_directory = self.directory / "returned"
        options = []
        worksheets = []
        if self.rng.random() < 0.3:
            path, worksheet = self.downloads[-1]
            options = ["--worksheet", path.with_suffix(".csv")]
            worksheets = [worksheet]
        arguments = ["return", ASSIGNMENT, output_directory, *options]
        if not self.run_command(*arguments, update=lambda model: model.worksheets.extend(worksheets)):
            return set()
        moodle = deepcopy(self.moodle)  # so that it holds only this return's marks
        marks = moodle.upload_marks(output_directory / f"{ASSIGNMENT}-marks.csv")
        texts = moodle.upload_feedback(output_directory / f"{ASSIGNMENT}-feedback.zip")
        pages = {person: json.loads(text) for person, text in texts.items()}
        graded = {person for person, row in self.rows.items() if row["status"] == "graded"}
        assert set(marks) == set(pages) == graded, self.describe_failure(f"{marks=} {pages=} {graded=}")
        self.filter_models(
            lambda model: all(is_return_allowed(model, person, marks[person], pages[person]) for person in marks),
            f"Moodle has {marks} and {pages}",
        )
        assert all(page["to"] == self.rows[person]["student_id"] for person, page in pages.items()), pages
        self.counts["returned mark"] += len(marks)
        return set(marks)

    def back_up_course(self):
        """Copy RESTORED_NAMES to a new directory, and return its path."""
        path = self.directory / f"backup-{len(self.backups)}"
        path.mkdir()
        for name in RESTORED_NAMES:
            replace_path(self.runner.directory / name, path / name)
        self.backups.append((path, [deepcopy(model.unsaved_scores) for model in self.models]))
        self.log.append(path.name)
        return path

    def restore_files(self):
        """Restore one to three of RESTORED_NAMES from a random backup."""
        if not self.backups:
            return
        path, unsaved_scores = self.rng.choice(self.backups)
        names = self.rng.sample(RESTORED_NAMES, self.rng.choice([1, 1, 2, 3]))
        # With a gradebook.db that is no newer, older records are a backup of the inputs, and rightly undo commands.
        if "records" in names and ("gradebook.db" in names or not self.is_gradebook_current):
            names.remove("records")
        latest_path = self.back_up_course()
        self.log.append(f"restore {names} from {path.name}")
        self.counts.update(f"restored {name}" for name in names)
        for name in names:
            replace_path(path / name, self.runner.directory / name)
        if "gradebook.db" in names:
            self.is_gradebook_current = False
            for model, scores in itertools.product(self.models, unsaved_scores):
                model.restore_gradebook(scores)
        if not self.check_export():
            assert "records" in names, self.describe_failure("the export refused")
            replace_path(latest_path / "records/class.json", self.runner.directory / "records/class.json")
            assert self.check_export(), self.describe_failure("the export refused the newer records")
