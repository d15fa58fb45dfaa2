"""Seeded random rosters, uploads and commands: no `graded` row holds another student's work, and no upload is lost."""

import random
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.grading.cli_runner import CliRunner, create_notebook
from tests.grading.lms.simulators import Canvas, LmsUser, Moodle

STUDENT_IDS = [f"s{index}" for index in range(7)]
NICKNAMES = {"Katherine": "Kate", "Robert": "Bob", "Sam": "Sam", "Ana": "Ana", "Ali": "Ali"}  # by first name
LAST_NAMES = ["Gray", "Lee", "Smith", "Rezaei"]
PERSIAN_SPELLINGS = {"Ali": "علی", "Ana": "آنا", "Sam": "سام", "Rezaei": "رضایی", "Lee": "لی", "Smith": "اسمیت"}
STEP_COUNT = 5


@dataclass(frozen=True)
class Download:
    path: Path
    notebooks: dict[str, str]  # the text, by its author's id


class RandomClass:
    """A class with two namesakes and one student who is absent from the roster. It knows who wrote each upload."""

    def __init__(self, runner, seed):
        self.runner = runner
        self.rng = random.Random(seed)
        names = [(self.rng.choice(list(NICKNAMES)), self.rng.choice(LAST_NAMES)) for _ in STUDENT_IDS[1:]]
        names.append(self.rng.choice(names))
        self.official_names = dict(zip(STUDENT_IDS, names, strict=True))
        self.users = self._create_users()
        self.lms = self.rng.choice([Moodle, Canvas])(self.users)
        self.unenrolled_id = self.rng.choice(STUDENT_IDS)
        self.has_lms_identifiers = self.rng.random() < 0.3  # emails and user ids, in the roster
        self.downloads = []
        self.collected_indices = set()
        self.misnamed_ids = set()
        self.import_roster(has_correct_names=self.rng.random() < 0.5)

    def _create_users(self):
        """Return the LMS's users. Each has their first name or its nickname there."""
        numbers = self.rng.sample(range(501, 501 + len(STUDENT_IDS)), len(STUDENT_IDS))
        users = []
        for student_id, number in zip(STUDENT_IDS, numbers, strict=True):
            first_name, last_name = self.official_names[student_id]
            lms_first_name = self.rng.choice([first_name, NICKNAMES[first_name]])
            users.append(LmsUser(student_id, lms_first_name, last_name, number=number))
        return users

    def import_roster(self, has_correct_names=True):
        names = {user.id: (user.first_name, user.last_name) for user in self.users}
        if not has_correct_names:
            names = self._generate_wrong_names()
        rows = []
        for user in self.users:
            identifiers = [user.email, str(user.number)] if self.has_lms_identifiers else ["", ""]
            if user.id != self.unenrolled_id:
                rows.append(",".join([user.id, *names[user.id], *identifiers]))
        self.runner.import_roster(*rows, headings="id,first_name,last_name,email,lms_user_id")

    def _generate_wrong_names(self):
        """Return the official names by student id, with two swapped and two others spelled in Persian."""
        names = dict(self.official_names)
        changed_ids = self.rng.sample(STUDENT_IDS, 4)
        self.misnamed_ids.update(changed_ids)
        first_id, second_id, *persian_ids = changed_ids
        names[first_id], names[second_id] = names[second_id], names[first_id]
        for student_id in persian_ids:
            names[student_id] = [PERSIAN_SPELLINGS.get(word, word) for word in names[student_id]]
        return names

    def submit_and_collect(self):
        """Four users submit, under their own id, an unknown id or a random student's. Then collect one zip."""
        version = len(self.downloads) + 1
        for user in self.rng.sample(self.users, 4):
            typed_id = self.rng.choice([user.id] * 4 + ["me", self.rng.choice(STUDENT_IDS)])
            user.notebook = create_notebook(user.id, typed_id, score=version)
        path = self.runner.directory / f"download-{version}.zip"
        self.lms.export_submissions(path, entry_dates=(2027, 2, version, 0, 0, 0))
        self.downloads.append(Download(path, {user.id: user.notebook for user in self.users if user.notebook}))
        if self.rng.random() < 0.7:
            self.collect_download(len(self.downloads) - 1)
        else:
            self.collect_random_download()

    def collect_random_download(self):
        self.collect_download(self.rng.randrange(len(self.downloads)))

    def collect_download(self, index):
        self.runner.collect_archive(self.downloads[index].path)
        self.collected_indices.add(index)

    def accept_suggestions(self):
        self.runner.run_command("match", "--suggested")

    def get_latest_notebooks(self):
        """Return each author's latest notebook among the collected zips."""
        notebooks = {}
        for index in sorted(self.collected_indices):
            notebooks |= self.downloads[index].notebooks
        return notebooks

    def list_uploaders(self):
        return [user for user in self.users if user.id in self.get_latest_notebooks()]

    def match_uploads_manually(self):
        for user in self.list_uploaders():
            owner = "--nobody" if user.id == self.unenrolled_id else user.id
            self.runner.run_command("match", user.number, owner)

    def is_undetectable_impersonation(self, author_id, student_id):
        """Return True if `author_id` typed `student_id`, and the roster lacks the author or misnames either."""
        has_typed_id = f'student_id = \\"{student_id}\\"' in self.get_latest_notebooks()[author_id]
        is_misnamed = author_id in self.misnamed_ids or student_id in self.misnamed_ids
        return has_typed_id and (author_id == self.unenrolled_id or is_misnamed)

    def grade_and_verify(self):
        """Grade, assert the invariants, and return by student id the authors of the notebooks in their feedback."""
        results = self.runner.grade_assignment()
        assert set(results) == set(STUDENT_IDS) - {self.unenrolled_id}
        authors = {student_id: result.split()[1:] for student_id, result in results.items()}
        for student_id, row in self.runner.rows.items():
            if row["status"] == "graded":
                (author_id,) = authors[student_id]
                is_own_work = author_id == student_id
                assert is_own_work or self.is_undetectable_impersonation(author_id, student_id), self.runner.output
                assert f"for {row['score']}" in self.get_latest_notebooks()[author_id]

        assert self.collected_indices
        for index in self.collected_indices:
            assert all(map(self.runner.has_stored_upload, self.downloads[index].notebooks.values()))
        matched_author_ids = set().union(*authors.values())
        for user in self.list_uploaders():
            if user.id not in matched_author_ids and user.id != self.unenrolled_id:
                assert f"_{user.number} (" in self.runner.output  # It is reported as unidentified.
        return authors


@pytest.mark.parametrize("seed", range(12))
def test_no_graded_row_has_another_students_work_and_no_upload_is_lost(course, seed):
    random_class = RandomClass(CliRunner(course), seed)
    random_class.submit_and_collect()
    steps = [
        random_class.submit_and_collect,
        random_class.submit_and_collect,
        random_class.collect_random_download,
        random_class.accept_suggestions,
        random_class.import_roster,
    ]
    for run_step in random_class.rng.choices(steps, k=STEP_COUNT):
        run_step()
        random_class.grade_and_verify()

    random_class.match_uploads_manually()
    for student_id, author_ids in random_class.grade_and_verify().items():
        has_upload = student_id in random_class.get_latest_notebooks()
        assert author_ids == ([student_id] if has_upload else [])
