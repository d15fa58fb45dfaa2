"""Selects a bundle's lessons and exercises. Each function returns contents by their path in the bundle."""

import json
from pathlib import Path

from svmlab.grading.corrections import is_edited_solution
from svmlab.grading.course import Course
from svmlab.grading.definition import list_files
from svmlab.grading.errors import CourseError
from svmlab.material.bundle import is_notebook
from svmlab.material.course_material import CourseMaterial
from svmlab.utils.course_files import get_lesson_name


def select_lessons(material: CourseMaterial) -> dict[str, bytes]:
    """Return the content, without outputs, of each lesson in the course's languages, by the path lessons/LANG/FILE.

    The lessons are those that course.toml lists or, if it lists none, those that have a built-in or a course's source,
    so a copy of a notebook is omitted. Symbolic links are omitted too. Raises CourseError for an invalid notebook.
    """
    names = material.settings.lessons
    if names is None:
        sources = [*CourseMaterial().list_lesson_files("en"), *material.directory.glob("lessons/*.md")]
        names = [get_lesson_name(file) for file in sources]
    files = {}
    for language in material.settings.languages:
        for file in material.list_lesson_files(language):
            if get_lesson_name(file) in names and not file.is_symlink():
                files[f"lessons/{language}/{file.name}"] = _read_without_outputs(file)
    return files


def select_exercise_files(course: Course, assignment: str) -> dict[str, bytes]:
    """Return the content of the released files of `assignment`, by the path exercises/ASSIGNMENT/PATH.

    Symbolic links, hidden files, and files absent from the assignment's source directory are omitted, and notebooks
    lose their outputs. Raises CourseError if a released notebook is invalid or holds an answer.
    """
    source_directory = course.get_directory("source", assignment)
    files = {}
    for path, file in list_files(course.get_directory("release", assignment)).items():
        is_hidden = any(name.startswith(".") for name in path.split("/"))
        if is_hidden or file.is_symlink() or not (source_directory / path).exists():
            continue
        if file.suffix != ".ipynb":
            files[f"exercises/{assignment}/{path}"] = file.read_bytes()
            continue
        content = _read_without_outputs(file)
        if any(map(is_edited_solution, json.loads(content)["cells"])):
            raise CourseError(
                f"{file} has an answer in it, which students would receive. "
                f"Copy the notebook if you need it, and run `svmlab assign {assignment}` to release it blank."
            )
        files[f"exercises/{assignment}/{path}"] = content
    return files


def _read_without_outputs(file: Path) -> bytes:
    """Return the JSON of the notebook `file` without the outputs, execution counts and widget state of a preview.

    A notebook with no executed cell is returned byte for byte. Raises CourseError if `file` is not a valid notebook.
    """
    content = file.read_bytes()
    if not is_notebook(content):
        raise CourseError(f"{file} is not a valid notebook; build it again with `svmlab assign`.")
    notebook = json.loads(content)
    executed_cells = [cell for cell in notebook["cells"] if cell.get("outputs") or cell.get("execution_count")]
    if not executed_cells:
        return content
    for cell in executed_cells:
        cell.update(outputs=[], execution_count=None)
    notebook.get("metadata", {}).pop("widgets", None)
    return json.dumps(notebook, ensure_ascii=False, indent=1).encode()
