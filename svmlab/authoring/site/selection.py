"""Chooses the assignments of a course that its site may show, since anyone may read a site."""

from dataclasses import replace

from svmlab.authoring.bundle.record import read_record
from svmlab.grading.course import get_base_name
from svmlab.material.course_material import CourseMaterial
from svmlab.questions.registry import QuestionRegistry


def exclude_private_assignments(material: CourseMaterial) -> CourseMaterial:
    """Return a copy of `material` whose `excluded_assignments` names the assignments that the site must not show.

    They are the released assignments that are ordinary nbgrader ones, not built from questions, and those that
    records/bundle.json keeps out of bundles. No file is changed. Raises CourseError if that record is corrupt.
    """
    released_names = {get_base_name(path.name) for path in material.directory.glob("exercises/[!.]*/")}
    public_names = {*QuestionRegistry.from_material(material).assignments, *material.settings.assignments}
    public_names -= set(read_record(material.directory).excluded_assignments)
    return replace(material, excluded_assignments=frozenset(released_names - public_names))
