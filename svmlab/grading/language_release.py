"""Releases an assignment so that its versions in the two languages agree."""

from collections.abc import Collection
from pathlib import Path

from svmlab.grading.assign import release_assignments
from svmlab.grading.baselines import (
    NOTEBOOK_FILENAME,
    NotebookBaseline,
    compute_cell_states,
    get_solution_path,
    read_baseline,
    read_editable_notebook,
    write_baseline,
)
from svmlab.grading.course import NOTEBOOK_PATTERN, Course, get_base_name
from svmlab.grading.definition import list_files
from svmlab.grading.translations import Translation, list_structural_differences, synchronize_translations
from svmlab.i18n.language import LANGUAGES
from svmlab.utils.file_changes import FileChanges
from svmlab.utils.notebook_files import NotebookCell, read_notebook, serialize_notebook


def release_in_all_languages(
    course: Course,
    assignments: list[str],
    *,
    changes: FileChanges,
    with_files: bool,
    rebuilt_cell_ids: Collection[str] = (),
    languages: Collection[str] = LANGUAGES,
) -> dict[str, list[str]]:
    """Release `assignments`, and each version in another language that would otherwise differ from them.

    Return the lines to print, by released assignment. `changes` writes the baselines, and the edits that are copied
    between languages. `with_files` permits source files other than notebooks in `assignments`. `rebuilt_cell_ids` is
    passed to `release_assignments`. A version that is not in `languages`, which the course is dropping, is ignored.
    Raises CourseError before anything is released.
    """
    lines: dict[str, list[str]] = {assignment: [] for assignment in assignments}
    for base_name, assignment in {get_base_name(assignment): assignment for assignment in assignments}.items():
        translations = read_translations(course, base_name, languages)
        lines[assignment] += synchronize_languages(translations)
        for name, translation in translations.items():
            if translation.copied_keys:
                changes.write_file(course.root / translation.path, serialize_notebook(translation.notebook))
            if translation.copied_keys or translation.has_unreleased_edit():
                lines.setdefault(name, [])
            if name in lines:
                baseline = NotebookBaseline(translation.baseline.built, compute_cell_states(translation.notebook))
                write_baseline(course.root, translation.path, baseline, changes=changes)

    # A version that the instructor did not name gets no file that students do not have already.
    permitted_assignments = [
        name for name in lines if name not in assignments and _has_only_released_files(course, name)
    ]
    if with_files:
        permitted_assignments += assignments
    warnings = release_assignments(
        course, list(lines), assignments_with_files=permitted_assignments, rebuilt_cell_ids=rebuilt_cell_ids
    )
    for name in lines:
        lines[name] += [*warnings[name], f"Made {course.get_directory('release', name)}"]
    for base_name, assignment in {get_base_name(assignment): assignment for assignment in lines}.items():
        if len(languages) > 1:
            lines[assignment] += _describe_differences(course, base_name)
    return lines


def read_translations(course: Course, base_name: str, languages: Collection[str] = LANGUAGES) -> dict[str, Translation]:
    """Return the source notebook and baseline of the assignment `base_name` in each of `languages`.

    The keys are assignment names, such as soft_margin_en. A version is omitted if it has no
    solutions/NAME/questions.ipynb, or if svmlab did not build that notebook, so that its baseline is empty. Raises
    CourseError if a baseline is damaged or two cells have the same id, and ValueError if a file is not a notebook.
    """
    translations = {}
    for language in languages:
        assignment = f"{base_name}_{language}"
        path = get_solution_path(assignment)
        file = course.get_directory("source", assignment) / NOTEBOOK_FILENAME
        if file.is_file() and file == course.root / path:
            notebook = read_editable_notebook(file)
            baseline = read_baseline(course.root, path, notebook)
            if baseline.built:
                translations[assignment] = Translation(language, path, notebook, baseline)
    return translations


def synchronize_languages(translations: dict[str, Translation]) -> list[str]:
    """Copy edits between the two notebooks in `translations`, in memory, and return the lines that report them.

    Edits of tasks, points and code are copied; the notebooks and their `copied_keys` are mutated. Return [] if
    `translations` has fewer than two entries. Raises CourseError if the edits of the two notebooks conflict.
    """
    return synchronize_translations(*translations.values()) if len(translations) > 1 else []


def _has_only_released_files(course: Course, assignment: str) -> bool:
    """Return True if each source file of `assignment` has a file at the same relative path in its release."""
    source_files = list_files(course.get_directory("source", assignment))
    return source_files.keys() <= list_files(course.get_directory("release", assignment)).keys()


def _describe_differences(course: Course, base_name: str) -> list[str]:
    """Return a list of one warning if the released versions of `base_name` differ in their graded cells, else [].

    The list is empty if a language has no release. A difference is possible only in notebooks that svmlab did not
    build, where it cannot tell which version is right.
    """
    directories = [course.get_directory("release", f"{base_name}_{language}") for language in LANGUAGES]
    if not all(directory.is_dir() for directory in directories):
        return []
    keys = list_structural_differences(*({"cells": _read_all_cells(directory)} for directory in directories))
    if not keys:
        return []
    return [
        f"WARNING: {' and '.join(directory.name for directory in directories)} differ in the tasks, points or tests of "
        f"{', '.join(keys)}. If they are one assignment, make them agree, and run `svmlab assign {base_name}`."
    ]


def _read_all_cells(directory: Path) -> list[NotebookCell]:
    """Return the cells of the non-hidden notebooks directly in `directory`, as one list in file name order."""
    return [cell for file in sorted(directory.glob(NOTEBOOK_PATTERN)) for cell in read_notebook(file)["cells"]]
