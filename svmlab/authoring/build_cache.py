"""Digests of what each step of a course's build depends on, so that a step whose inputs are unchanged is skipped.

Deleting records/build.json only makes the next build a full one.
"""

from collections.abc import Iterable
from enum import StrEnum
from functools import cached_property
from hashlib import sha256
from pathlib import Path

import msgspec

import svmlab
from svmlab.authoring.outline import BUILTIN_CONTENT_DIRECTORY, BUILTIN_LESSONS_DIRECTORY, CourseOutline
from svmlab.grading.baselines import compute_cell_states, get_solution_path
from svmlab.material.course_material import QUESTIONS_DIRECTORY
from svmlab.questions.directories import CELLS_FILE, EXERCISES_DIRECTORY, MESSAGES_FILE, parse_question_number
from svmlab.questions.source_files import hash_files, list_dependency_files, list_files
from svmlab.utils.course_files import PACKAGE_DIRECTORY
from svmlab.utils.files import write_atomically
from svmlab.utils.notebook_files import read_notebook

CACHE_PATH = Path("records", "build.json")
TEXT_FILES = (MESSAGES_FILE, CELLS_FILE)


class Step(StrEnum):
    """A step of the build. Each is run for one name at a time."""

    LESSON = "lesson"  # building a lesson's notebooks
    EXERCISES = "exercises"  # auditing a lesson's exercises
    RELEASE = "release"  # auditing, building and releasing an assignment, in every language
    MODEL_ANSWERS = "model-answers"  # grading the model answers of an assignment in one language


class BuildCache:
    """The digests of the last successful steps in the course `root`, whose sources `outline` describes."""

    def __init__(self, root: Path, outline: CourseOutline) -> None:
        """Load the stored digests of the course `root`, and hash its questions/ and the lesson sources of `outline`.

        A missing or corrupt cache file counts as empty. Later edits of those sources do not affect this object.
        """
        self.root = root
        self.outline = outline
        try:
            self._digests = msgspec.json.decode((root / CACHE_PATH).read_bytes(), type=dict[str, str])
        except (FileNotFoundError, msgspec.DecodeError):
            self._digests = {}
        # The sources are read before the build, so that one that is saved during it is built the next time.
        self._question_digests = {
            file.relative_to(root / QUESTIONS_DIRECTORY): sha256(file.read_bytes()).hexdigest()
            for file in list_files(root / QUESTIONS_DIRECTORY)
        }
        self._lesson_digests = {name: sha256(file.read_bytes()).hexdigest() for name, file in outline.lessons.items()}

    def is_current(self, step: Step, name: str) -> bool:
        """Return True if `step` was recorded for `name`, and nothing that it reads or writes has changed since.

        `name` is a lesson, a directory of questions/exercises/, or an assignment, which has a language suffix only for
        Step.MODEL_ANSWERS. Only some properties of the outputs count: an edit of a built lesson or of a released
        notebook is ignored.
        """
        return self._digests.get(f"{step}:{name}") == self._compute_digest(step, name)

    def record_steps(self, step: Step, names: Iterable[str]) -> None:
        """Record that `step` has succeeded for each of `names`, by writing their current digests to CACHE_PATH."""
        if digests := {f"{step}:{name}": self._compute_digest(step, name) for name in names}:
            self._digests |= digests
            write_atomically(self.root / CACHE_PATH, msgspec.json.format(msgspec.json.encode(self._digests)))

    def _compute_digest(self, step: Step, name: str) -> str:
        """Return the SHA-256 hex digest of the installed svmlab and of the inputs of `step` for `name`."""
        list_inputs = {
            Step.LESSON: self._list_lesson_inputs,
            Step.EXERCISES: self._list_exercise_inputs,
            Step.RELEASE: self._list_release_inputs,
            Step.MODEL_ANSWERS: self._list_model_answer_inputs,
        }[step]
        return sha256(ascii([self._package_digest, list_inputs(name)]).encode()).hexdigest()

    @cached_property
    def _package_digest(self) -> str:
        """A string of svmlab's version and of hashes of its built-in content, lessons and authoring package.

        The hashes distinguish two commits that have the same version.
        """
        code_files = [*list_files(BUILTIN_CONTENT_DIRECTORY), *list_files(Path(__file__).parent)]
        lessons_digest = hash_files(BUILTIN_LESSONS_DIRECTORY, list_files(BUILTIN_LESSONS_DIRECTORY))
        return svmlab.__version__ + hash_files(PACKAGE_DIRECTORY, code_files) + lessons_digest

    def _list_outline_inputs(self) -> list[object]:
        """Return the values that every notebook's title, links and conditional text depend on.

        They are the course's titles, its languages, the source file names of its included and dropped lessons, and each
        assignment's question numbers.
        """
        outline = self.outline
        lesson_names = [[file.name for file in files.values()] for files in (outline.lessons, outline.dropped_lessons)]
        return [outline.settings.titles, outline.languages, lesson_names, outline.assignments]

    def _list_lesson_inputs(self, name: str) -> list[object]:
        """Return the values that the build of the lesson `name` depends on.

        They are the outline, the digest of its source, and the languages in which its notebook exists. The first lesson
        depends on every lesson's source, since its table of lessons has their headings.
        """
        stem = self.outline.lessons[name].stem
        built_files = sorted(file.parent.name for file in self.root.glob(f"lessons/*/{stem}.ipynb"))
        is_first = name == next(iter(self.outline.lessons))  # its map has the headings of the others
        source_digests = self._lesson_digests if is_first else self._lesson_digests[name]
        return [self._list_outline_inputs(), source_digests, built_files]

    def _list_exercise_inputs(self, name: str) -> list[object]:
        """Return the course's languages, and the digests of questions/exercises/`name`/ and of every Python file.

        These are the inputs of the audit of those exercises. Only files in the course's questions/ count.
        """
        directory = Path(EXERCISES_DIRECTORY, name)
        paths = [path for path in self._question_digests if directory in path.parents or path.suffix == ".py"]
        return [self.outline.languages, self._select_digests(paths)]

    def _list_release_inputs(self, name: str) -> list[object]:
        """Return the values that the release of the assignment `name`, which has no language suffix, depends on.

        They are the outline, its settings, sources and solutions, nbgrader's configuration, and whether the released
        notebooks and the gradebook exist. The content of exercises/ is not among them, so that only `svmlab assign
        NAME` overwrites an edit there.
        """
        solution_paths = [get_solution_path(f"{name}_{language}") for language in self.outline.languages]
        return [
            self._list_outline_inputs(),
            self.outline.settings.assignments.get(name),
            self._select_digests(self._list_source_paths(name)),
            [_describe_directory(self.root / path.parent) for path in solution_paths],
            [(self.root / "exercises" / path.parent.name / path.name).exists() for path in solution_paths],
            hash_files(self.root, list(self.root.glob("nbgrader_config.*"))),
            (self.root / "gradebook.db").exists(),
        ]

    def _list_model_answer_inputs(self, assignment: str) -> list[object]:
        """Return the values that grading the model answers of `assignment`, which has a language suffix, depends on.

        They are its sources other than TEXT_FILES, its solution directory, and nbgrader's configuration.
        """
        source_paths = self._list_source_paths(assignment.rpartition("_")[0])
        code_paths = [path for path in source_paths if path.name not in TEXT_FILES]
        solution_directory = (self.root / get_solution_path(assignment)).parent
        settings_digest = hash_files(self.root, list(self.root.glob("nbgrader_config.*")))
        return [self._select_digests(code_paths), _describe_directory(solution_directory), settings_digest]

    def _list_source_paths(self, name: str) -> list[Path]:
        """Return the files that the assignment `name` is built from, relative to questions/.

        If a module has a syntax error, return every file of questions/.
        """
        search_path = self.root / QUESTIONS_DIRECTORY
        numbers = self.outline.assignments[name]
        try:
            paths = [file.relative_to(search_path) for file in list_dependency_files(search_path, numbers)]
        except SyntaxError:  # The audit reports it.
            return list(self._question_digests)
        for path in self._question_digests:
            is_in_assignment = path.parent == Path(name) or parse_question_number(path.parent) in numbers
            if is_in_assignment and path.name in TEXT_FILES:
                paths.append(path)
        return paths

    def _select_digests(self, paths: list[Path]) -> list[tuple[str, str | None]]:
        """Return sorted, distinct pairs of a POSIX path and its digest, for `paths`, which are relative to questions/.

        The digests are those computed by the constructor. A file that it did not find has None.
        """
        return [(path.as_posix(), self._question_digests.get(path)) for path in sorted(set(paths))]


def _describe_directory(directory: Path) -> list[object]:
    """Return a list that changes with any file in `directory`, but not with a notebook's outputs.

    Its first item pairs the name of each notebook directly in `directory` with its cells' digests and points. Its
    second item is one hash of all the other files.
    """
    files = list_files(directory)
    notebook_files = [file for file in files if file.suffix == ".ipynb" and file.parent == directory]
    states = [(file.name, compute_cell_states(read_notebook(file))) for file in notebook_files]
    return [states, hash_files(directory, [file for file in files if file not in notebook_files])]
