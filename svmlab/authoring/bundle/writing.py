"""svmlab bundle."""

import hmac
import io
from collections.abc import Collection
from pathlib import Path
from typing import Any

import tomlkit

import svmlab
from svmlab.authoring.bundle.exchange import find_exchange_releases, list_outdated_releases
from svmlab.authoring.bundle.notebooks import select_exercise_files, select_lessons
from svmlab.authoring.bundle.questions import QuestionUsage, find_question_usage, select_question_files
from svmlab.authoring.bundle.record import read_record, write_record
from svmlab.authoring.course_build import prepare_material
from svmlab.grading.course import Course, get_base_name
from svmlab.grading.errors import CourseError
from svmlab.material.bundle import BUNDLE_FORMAT, Bundle, BundleManifest, decode_bundle, is_bundle
from svmlab.material.bundle_paths import check_paths
from svmlab.material.course_material import QUESTIONS_DIRECTORY, CourseMaterial
from svmlab.material.settings import SETTINGS_FILE, CourseSettings
from svmlab.questions.registry import QuestionRegistry, use_registry
from svmlab.utils.course_files import get_lesson_name
from svmlab.utils.files import write_atomically

COURSE_ID_LENGTH = 32
TRIAL_VARIANT_COUNT = 20  # A question may read another file in each variant.


def write_bundle(
    course: Course,
    file: Path,
    *,
    excluded: Collection[str] = (),
    included: Collection[str] = (),
    is_for_hub: bool = False,
) -> list[str]:
    """Write the bundle of `course`, a zip of its material for students, to `file`. Return lines that list its content.

    It first builds the course with `prepare_material`, and it updates records/bundle.json. The assignments `excluded`
    are kept out of this bundle and later ones, until they are among `included`. With `is_for_hub`, the bundle has only
    the assignments that are in the exchange or among `included`.

    Raises CourseError if `file` does not end in .zip or exists and is no bundle, if an assignment is unknown or both
    excluded and included, or if students could not use the bundle.
    """
    _check_destination(file)
    material = prepare_material(course)
    record = read_record(course.root)
    excluded_names = _resolve_base_names(course, excluded)
    included_names = _resolve_base_names(course, included)
    if conflicts := excluded_names & included_names:
        raise CourseError(f"{', '.join(sorted(conflicts))} cannot be both excluded and included.")
    record.excluded_assignments = sorted((set(record.excluded_assignments) | excluded_names) - included_names)
    write_record(course.root, record)  # An exclusion holds even if this bundle fails.

    released_assignments = _list_released_assignments(course, material.settings)
    base_names = set(map(get_base_name, released_assignments)).difference(record.excluded_assignments)
    if is_for_hub:
        base_names &= set(map(get_base_name, find_exchange_releases(course))) | included_names
    assignments = [name for name in released_assignments if get_base_name(name) in base_names]

    files = _select_files(course, material, assignments)
    record.update_revision(files)
    manifest = BundleManifest(
        format=BUNDLE_FORMAT,
        svmlab_version=svmlab.__version__,
        course_id=_derive_course_id(course),
        revision=record.revision,
    )
    content = Bundle(manifest, files).encode()
    usage = find_question_usage(files)
    _check_questions(decode_bundle(io.BytesIO(content), name=str(file)), usage)
    write_record(course.root, record)
    write_atomically(file, content)

    lines = _describe_bundle(file, files, [name for name in released_assignments if name not in assignments])
    for number in sorted(usage.practice_numbers - usage.question_numbers):
        lines.append(f"A lesson calls practice({number}), but no assignment in this bundle has question {number}.")
    if is_for_hub:
        for name in list_outdated_releases(course, [name for name in assignments if name not in included]):
            lines.append(
                f"The exchange has another version of {name}; run `nbgrader release_assignment {name} --force`."
            )
    return lines


def _check_destination(file: Path) -> None:
    """Raise CourseError if `file` does not end in .zip, is a symbolic link, or exists and is not a bundle."""
    if file.suffix != ".zip":
        raise CourseError(f"The name of {file} must end in .zip.")
    if file.is_symlink() or (file.exists() and not is_bundle(file)):
        raise CourseError(f"{file} exists and is not a bundle, so it was not replaced. Choose another name.")


def _resolve_base_names(course: Course, names: Collection[str]) -> set[str]:
    """Return the assignment `names` without their language suffixes. Raise CourseError for one that `course` lacks."""
    return {get_base_name(assignment) for name in names for assignment in course.resolve_assignments(name)}


def _list_released_assignments(course: Course, settings: CourseSettings) -> list[str]:
    """Return the released assignments, apart from those that `settings` drops or whose language it omits."""
    assignments = []
    for name in course.list_assignments():
        base_name = get_base_name(name)
        has_course_language = name == base_name or name.removeprefix(f"{base_name}_") in settings.languages
        is_dropped = base_name in settings.assignments and settings.assignments[base_name].questions == []
        if has_course_language and not is_dropped and course.get_directory("release", name).is_dir():
            assignments.append(name)
    return assignments


def _select_files(course: Course, material: CourseMaterial, assignments: list[str]) -> dict[str, bytes]:
    """Return the content of each file of the bundle but the manifest, by path.

    The files are the lessons, course.toml, the released files of `assignments`, and what they need of questions/.
    Raises CourseError if one cannot be bundled.
    """
    files = select_lessons(material)
    lesson_names = list(dict.fromkeys(get_lesson_name(Path(path)) for path in files))
    files[SETTINGS_FILE] = _format_settings(material.settings, lesson_names, assignments)
    for assignment in assignments:
        files |= select_exercise_files(course, assignment)
    for search_path in material.question_paths:
        files |= select_question_files(search_path, find_question_usage(files))
    try:
        check_paths(files)
    except ValueError as error:
        raise CourseError(f"The course cannot be bundled: {error}. Rename or remove that file.") from None
    return files


def _format_settings(settings: CourseSettings, lesson_names: list[str], assignments: list[str]) -> bytes:
    """Return the bundle's course.toml as UTF-8, with the course's languages and titles, and `lesson_names`.

    It also has the points and questions that `settings` configures for `assignments`, whose names may have a language
    suffix. It has no comments, and no settings of any other assignment.
    """
    table: dict[str, Any] = {"languages": settings.languages, "lessons": lesson_names, "assignments": {}}
    if settings.titles:
        table["title"] = settings.titles
    for name in sorted(settings.assignments.keys() & map(get_base_name, assignments)):
        assignment_table: dict[str, Any] = {"points": settings.assignments[name].points}
        if settings.assignments[name].questions is not None:
            assignment_table["questions"] = settings.assignments[name].questions
        table["assignments"][name] = assignment_table
    return tomlkit.dumps(table).encode()


def _derive_course_id(course: Course) -> str:
    """Return an id that every copy of `course` shares: COURSE_ID_LENGTH hex digits of an HMAC keyed by its secret.

    The secret cannot be computed from the id. Reading the secret creates course_secret.txt if it is missing.
    """
    return hmac.new(course.secret.encode(), b"bundle course id", "sha256").hexdigest()[:COURSE_ID_LENGTH]


def _check_questions(bundle: Bundle, usage: QuestionUsage) -> None:
    """Raise CourseError if one of the course's own questions or exercises needs a file that `bundle` lacks.

    Using only `bundle`, it imports the exercises' code, and generates TRIAL_VARIANT_COUNT variants of each question in
    `usage`. Built-in sources are skipped.
    """
    directory = bundle.material.directory
    registry = QuestionRegistry.from_material(bundle.material)
    try:
        with use_registry(registry):
            for source in registry.exercise_sources.values():
                if source.directory.is_relative_to(directory):
                    source.import_code()
            for number in usage.question_numbers:
                if registry.get_question(number).directory.is_relative_to(directory):
                    for index in range(TRIAL_VARIANT_COUNT):
                        registry.generate_variant(number, index)
    except (ImportError, OSError) as error:
        cause = str(error).replace(f"{directory}/", "")
        raise CourseError(
            f"A question needs a file that the bundle would not have: {cause}. Keep the file in {QUESTIONS_DIRECTORY}/."
            ' Import a module with `from .NAME import …`, and write a data file\'s whole name, as in "points.csv".'
        ) from None


def _describe_bundle(file: Path, files: dict[str, bytes], omitted_assignments: list[str]) -> list[str]:
    """Return the lines to print for the bundle `file`: a heading, and each directory of `files` with its files' names.

    A directory of figures shows only their count. The last line names `omitted_assignments` or, if there are none,
    explains --exclude.
    """
    names_by_directory: dict[str, list[str]] = {}
    for path in sorted(files.keys() - {SETTINGS_FILE}):
        directory, _, name = path.rpartition("/")
        names_by_directory.setdefault(directory, []).append(name)
    lines = [f"Wrote {file}, with the settings and:"]
    for directory, names in names_by_directory.items():
        is_figures_directory = all(name.endswith(".png") for name in names) and directory.endswith("/figures")
        listing = f"{len(names)} images" if is_figures_directory else ", ".join(names)
        lines.append(f"  {directory}/: {listing}")
    if omitted_assignments:
        lines.append(f"Kept out: {', '.join(omitted_assignments)}. To add one, use --include ASSIGNMENT.")
    else:
        lines.append("To keep an assignment out, such as an exam, use --exclude ASSIGNMENT.")
    return lines
