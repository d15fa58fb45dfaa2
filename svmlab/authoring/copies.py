"""Copies built-in sources into a course, and reports the copies whose originals an upgrade of svmlab has changed."""

import re
from dataclasses import dataclass
from enum import StrEnum
from hashlib import sha256
from pathlib import Path

import msgspec

from svmlab.authoring.outline import (
    BUILTIN_CONTENT_DIRECTORY,
    BUILTIN_LESSONS_DIRECTORY,
    LESSONS_DIRECTORY,
    find_lesson_sources,
)
from svmlab.grading.baselines import BASELINES_DIRECTORY
from svmlab.grading.errors import CourseError
from svmlab.grading.git_ignore import update_git_ignore
from svmlab.grading.locking import check_course_directory, create_lock, hold_lock
from svmlab.material.course_material import QUESTIONS_DIRECTORY
from svmlab.questions.directories import (
    CELLS_FILE,
    CODE_FILE,
    MESSAGES_FILE,
    find_exercise_sources,
    find_questions,
    parse_question_number,
)
from svmlab.questions.source_files import collect_modules, list_files
from svmlab.utils.file_changes import FileChanges, undo_on_error
from svmlab.utils.files import find_unused_path

RECORD_PATH = Path(BASELINES_DIRECTORY, "copies.json")  # for each copy, the digest of each of its original files
ORIGINALS_DIRECTORY = "originals"  # in the course: newer originals, for comparison
CONTENT_IMPORT_PATTERN = re.compile(r"^(?P<start>[ \t]*from )svmlab\.content\.(?P<module>[\w.]+)", re.MULTILINE)
_EXERCISE_PATTERN = re.compile(r'exercise\("(\w+)\.')

type OriginalFiles = dict[Path, bytes]  # the content of each file, by its path in a course
type CopyRecord = dict[str, dict[str, str]]  # by a copy's "KIND NAME", and then by a file's POSIX path


class SourceKind(StrEnum):
    QUESTION = "question"
    LESSON = "lesson"
    EXERCISES = "exercises"  # of one lesson
    ASSIGNMENT = "assignment"  # its own cells and shared messages, without its questions


@dataclass(frozen=True)
class Original:
    """A built-in source."""

    label: str  # the arguments of `svmlab copy` that name it, such as "question 2"
    path: Path  # of its copy, relative to the course's root
    files: OriginalFiles  # including the modules that it shares with others

    def compute_digests(self) -> dict[str, str]:
        """Return the SHA-256 hex digest of each of `files`, by its POSIX path in a course.

        PNG files are omitted, since those are prebuilt figures, which are not edited.
        """
        files = {path: content for path, content in self.files.items() if path.suffix != ".png"}
        return {path.as_posix(): sha256(content).hexdigest() for path, content in files.items()}


def copy_source(root: Path, kind: SourceKind, name: str) -> list[str]:
    """Copy the built-in source `name` of `kind` into the course `root`, and return the lines to print.

    No source file is overwritten. If the course has a copy of an earlier version, the changed files go to
    ORIGINALS_DIRECTORY instead. It takes the course's lock, and updates RECORD_PATH and .gitignore. Raises CourseError
    if there is no such source, or if the course has its own version and no newer original is known.
    """
    check_course_directory(root)
    original = _read_original(kind, name)
    with hold_lock(create_lock(root)), undo_on_error() as changes:
        record = _read_record(root)
        own_path = _find_own_source(root, kind, original)
        if own_path is None:
            lines = _write_copy(root, original, record=record, changes=changes)
        elif _list_changed_files(original, record):
            lines = _write_newer_original(root, original, record=record, changes=changes)
        else:
            raise CourseError(f"The course has its own {original.label}, in {own_path}; edit that. Nothing was copied.")
        changes.write_file(root / RECORD_PATH, msgspec.json.format(msgspec.json.encode(record)) + b"\n")
        update_git_ignore(root, changes)
    return lines


def describe_newer_originals(root: Path) -> list[str]:
    """Return a line to print for each copy in the course `root` whose built-in original has changed since the copying.

    A copy that the course has deleted, or whose original svmlab no longer has, is omitted. Raises CourseError if
    RECORD_PATH is corrupt.
    """
    record = _read_record(root)
    lines = []
    for label in record:
        kind, _, name = label.partition(" ")
        try:
            original = _read_original(SourceKind(kind), name)
        except CourseError:  # This version of svmlab no longer has it.
            continue
        changed_files = _list_changed_files(original, record)
        if changed_files and _find_own_source(root, SourceKind(kind), original):
            lines.append(
                f"NOTE: svmlab has a newer original of your {label} ({', '.join(changed_files)}). Your files are "
                f"unchanged. `svmlab copy {label}` writes it to {ORIGINALS_DIRECTORY}/, for comparison."
            )
    return lines


def format_relative_module(module: str, file_path: Path) -> str:
    """Return the relative import name, with leading dots, by which the file `file_path` imports `module`.

    Both are relative to the directory that holds the assignments' directories, such as questions/. For example,
    "soft_margin.formulas" is "..formulas" in soft_margin/q2_slack/question.py.
    """
    module_parts = module.split(".")
    package_parts = list(file_path.parent.parts)
    while module_parts and package_parts and module_parts[0] == package_parts[0]:
        del module_parts[0], package_parts[0]
    return "." * (len(package_parts) + 1) + ".".join(module_parts)


def _write_copy(root: Path, original: Original, *, record: CopyRecord, changes: FileChanges) -> list[str]:
    """Write the files of `original` that the course `root` lacks, and return the lines to print.

    Sets the entry of `original` in `record`, which is mutated but not saved.
    """
    new_files = {path: content for path, content in original.files.items() if not (root / path).exists()}
    for path, content in new_files.items():
        changes.write_file(root / path, content)
    # A shared module that was copied earlier keeps the digest of the version that was copied then.
    new_paths = {path.as_posix() for path in new_files}
    earlier_digests = {path: digest for digests in record.values() for path, digest in digests.items()}
    record[original.label] = {
        path: digest if path in new_paths else earlier_digests.get(path, digest)
        for path, digest in original.compute_digests().items()
    }

    lines = [f"Copied {original.label} to {original.path}. Edit it, and run `svmlab assign`."]
    if shared_paths := [str(path) for path in new_files if not path.is_relative_to(original.path)]:
        lines.append(f"Also copied the code that it imports: {', '.join(shared_paths)}.")
    if original.path.suffix == ".md" and _EXERCISE_PATTERN.search(original.files[original.path].decode()):
        name = original.label.partition(" ")[2]
        lines.append(f"The hints and solutions of its exercises are separate: `svmlab copy exercises {name}`.")
    return lines


def _write_newer_original(root: Path, original: Original, *, record: CopyRecord, changes: FileChanges) -> list[str]:
    """Write the files of `original` that changed since it was copied to unused paths in ORIGINALS_DIRECTORY.

    Sets the entry of `original` in `record` to the current digests, and returns the lines to print.
    """
    lines = [f"Your {original.label} is unchanged. Compare it with the newer original:"]
    for path in map(Path, _list_changed_files(original, record)):
        file = find_unused_path(root / ORIGINALS_DIRECTORY / path)
        changes.write_file(file, original.files[path])
        lines.append(f"    {file.relative_to(root)}")
    record[original.label] = original.compute_digests()
    return lines


def _list_changed_files(original: Original, record: CopyRecord) -> list[str]:
    """Return the POSIX paths of the files of `original` whose digests are absent from `record` or differ from it.

    The paths are relative to a course's root, and PNG files are ignored. The result is [] if `record` has no entry for
    `original`, which means that it was never copied.
    """
    digests = original.compute_digests()
    recorded_digests = record.get(original.label, digests)
    return [path for path, digest in digests.items() if recorded_digests.get(path) != digest]


def _read_record(root: Path) -> CopyRecord:
    """Return the digests of the originals that were copied into the course `root`, or {} if RECORD_PATH is absent.

    Raises CourseError if the file is corrupt.
    """
    file = root / RECORD_PATH
    try:
        return msgspec.json.decode(file.read_bytes(), type=CopyRecord) if file.exists() else {}
    except msgspec.DecodeError as error:
        raise CourseError(f"{file} is damaged ({error}); restore it from a backup, or delete it.") from None


def _find_own_source(root: Path, kind: SourceKind, original: Original) -> Path | None:
    """Return the path of the course's own version of `original`, or None if the course `root` has none.

    A question is matched by its number, a lesson by its name, exercises by their directory, and an assignment by any
    one of its files.
    """
    name = original.label.partition(" ")[2]
    match kind:
        case SourceKind.QUESTION:
            directories = root.glob(f"{QUESTIONS_DIRECTORY}/[!.]*/q[0-9]*/")
            return next((path for path in directories if str(parse_question_number(path)) == name), None)
        case SourceKind.LESSON:
            return find_lesson_sources(root / LESSONS_DIRECTORY).get(name)
        case SourceKind.EXERCISES:
            return root / original.path if (root / original.path).exists() else None
        case SourceKind.ASSIGNMENT:
            return next((root / path for path in original.files if (root / path).exists()), None)


def _read_original(kind: SourceKind, name: str) -> Original:
    """Return the built-in source `name` of `kind`: its label, the path of its copy, and its files' contents.

    The contents are keyed by their paths in a course. A question or a lesson's exercises includes the built-in modules
    that it imports, and those imports are rewritten as relative ones. An assignment has only its cells.md and
    words.toml. Raises CourseError if there is no such source.
    """
    sources = _list_builtin_sources(kind)
    if name not in sources:
        raise CourseError(f"svmlab has no {kind} '{name}' to copy; choose from {', '.join(sources)}.")
    source = sources[name]
    if kind is SourceKind.LESSON:
        path = Path(LESSONS_DIRECTORY, source.name)
        return Original(f"{kind} {name}", path, {path: source.read_text(encoding="utf-8").encode()})

    if kind is SourceKind.ASSIGNMENT:
        files = [source / CELLS_FILE, source / MESSAGES_FILE]
    else:
        files = [*list_files(source), *sorted(collect_modules(source / CODE_FILE, [BUILTIN_CONTENT_DIRECTORY]))]
    contents = {_get_copy_path(file): _read_content_file(file) for file in files if file.name != "__init__.py"}
    return Original(f"{kind} {name}", _get_copy_path(source), contents)


def _list_builtin_sources(kind: SourceKind) -> dict[str, Path]:
    """Return the file or directory of each built-in source of `kind`, by the name that `svmlab copy` takes."""
    questions = dict(sorted(find_questions(BUILTIN_CONTENT_DIRECTORY).items()))
    match kind:
        case SourceKind.QUESTION:
            return {str(number): question.directory for number, question in questions.items()}
        case SourceKind.ASSIGNMENT:
            return {question.assignment: question.directory.parent for question in questions.values()}
        case SourceKind.LESSON:
            return find_lesson_sources(BUILTIN_LESSONS_DIRECTORY)
        case SourceKind.EXERCISES:  # by the lesson's name, which may differ from the directory's
            exercise_sources = find_exercise_sources(BUILTIN_CONTENT_DIRECTORY)
            directories = {}
            for name, file in find_lesson_sources(BUILTIN_LESSONS_DIRECTORY).items():
                if match := _EXERCISE_PATTERN.search(file.read_text(encoding="utf-8")):
                    directories[name] = exercise_sources[match[1]].directory
            return directories


def _get_copy_path(builtin_path: Path) -> Path:
    """Return the path, relative to a course's root, at which a path in BUILTIN_CONTENT_DIRECTORY has its copy."""
    return QUESTIONS_DIRECTORY / builtin_path.relative_to(BUILTIN_CONTENT_DIRECTORY)


def _read_content_file(file: Path) -> bytes:
    """Return the bytes of the built-in `file`, for its copy in a course.

    In a Python file, each `from svmlab.content.MODULE` becomes a relative import, so that it imports the module's copy.
    """
    if file.suffix == ".png":
        return file.read_bytes()
    text = file.read_text(encoding="utf-8")
    if file.suffix == ".py":
        path = file.relative_to(BUILTIN_CONTENT_DIRECTORY)
        text = CONTENT_IMPORT_PATTERN.sub(
            lambda match: match["start"] + format_relative_module(match["module"], path), text
        )
    return text.encode()
