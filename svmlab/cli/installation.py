"""Decides which course a workspace has: the built-in one, or a bundle that is stored in the workspace.

Storing the bundle is one atomic write. The notebooks are updated from the stored bundle at every start, so the next
start completes an interrupted update.
"""

from dataclasses import dataclass
from pathlib import Path

from svmlab.cli.delivery import deliver_course
from svmlab.cli.workspace import MANIFEST_FILENAME, Manifest, copy_course
from svmlab.i18n.language import resolve_language
from svmlab.i18n.translation import translate
from svmlab.material.bundle import INSTALLED_BUNDLE_NAME, Bundle, BundleError, read_bundle
from svmlab.material.course_material import CourseMaterial
from svmlab.material.discovery import is_course_directory
from svmlab.utils.course_files import MATERIAL_DIRECTORY
from svmlab.utils.files import write_atomically


@dataclass(frozen=True)
class PreparedWorkspace:
    """The result of `prepare_workspace`."""

    notes: list[str]  # for the student
    start_notebook: str | None  # a relative POSIX path; None if the course has no notebook in the language


def prepare_workspace(
    workspace_directory: Path,
    *,
    bundle_file: Path | None = None,
    student_id: str | None = None,
    lang: str | None = None,
) -> PreparedWorkspace:
    """Install any `bundle_file`, unless a later revision is installed, and update the workspace's notebooks.

    Return the notes for the student and the notebook to open. A workspace with no bundle gets the built-in course.
    `student_id` is written into the exercises. If `lang` is None or the course lacks it, the course's first language is
    used. Raise ValueError, with the workspace unchanged, if `lang` is unknown, or if `bundle_file` is invalid or
    another course's.
    """
    requested_lang = resolve_language(lang) if lang else None
    offered_bundle = read_bundle(bundle_file.expanduser()) if bundle_file else None
    bundle = _select_bundle(workspace_directory, offered_bundle)
    material = bundle.material if bundle else CourseMaterial()

    notes = []
    languages = material.settings.languages
    lang = requested_lang if requested_lang in languages else languages[0]
    if requested_lang not in (None, lang):
        notes.append(translate("workspace.no_language", lang, requested=requested_lang))
    if offered_bundle and bundle is offered_bundle:
        install_bundle(workspace_directory, offered_bundle)
    elif offered_bundle:
        notes.append(translate("workspace.older_bundle", lang, file=bundle_file))

    if bundle:
        notes += deliver_course(bundle, workspace_directory, student_id=student_id, lang=lang)
    else:
        notes += copy_course(workspace_directory, student_id)
    return PreparedWorkspace(notes, _find_start_notebook(material, lang))


def install_bundle(workspace_directory: Path, bundle: Bundle) -> None:
    """Store `bundle` as .svmlab-course.zip in `workspace_directory`, replacing any other. No notebook is updated.

    Raise ValueError if the directory is a course directory or the built-in material's, or has a corrupt manifest.
    """
    if workspace_directory.resolve() == MATERIAL_DIRECTORY or is_course_directory(workspace_directory):
        raise ValueError(f"{workspace_directory} holds a course's originals; choose another directory for your work.")
    Manifest.read(workspace_directory / MANIFEST_FILENAME)
    write_atomically(workspace_directory / INSTALLED_BUNDLE_NAME, bundle.encode())


def read_installed_bundle(workspace_directory: Path) -> Bundle | None:
    """Return the workspace's bundle, or None if it has the built-in course. Raise BundleError if it is unusable."""
    file = workspace_directory / INSTALLED_BUNDLE_NAME
    if not file.exists():
        return None
    try:
        return read_bundle(file)
    except BundleError as error:
        remedy = "If the file is damaged, delete it and start with --bundle FILE.zip; your notebooks are kept."
        raise BundleError(f"{error} {remedy}") from None


def _select_bundle(workspace_directory: Path, offered_bundle: Bundle | None) -> Bundle | None:
    """Return whichever of the workspace's installed bundle and `offered_bundle` has the higher revision.

    On a tie, return `offered_bundle`. If only one bundle exists, return it, and if neither exists, return None. Raise
    BundleError if they belong to different courses, or if the installed bundle is invalid.
    """
    installed_bundle = read_installed_bundle(workspace_directory)
    if installed_bundle is None or offered_bundle is None:
        return installed_bundle or offered_bundle
    if offered_bundle.manifest.course_id != installed_bundle.manifest.course_id:
        raise BundleError(
            f"{workspace_directory} holds another course than the bundle's; nothing was changed. "
            "Give this course its own directory: svmlab lab DIR --bundle FILE.zip"
        )
    is_older = offered_bundle.manifest.revision < installed_bundle.manifest.revision
    return installed_bundle if is_older else offered_bundle


def _find_start_notebook(material: CourseMaterial, lang: str) -> str | None:
    """Return the workspace-relative POSIX path of the first lesson in `lang`, or else of the first exercise.

    An exercise in `lang` has priority over any other. Return None if there is no such lesson and no exercise.
    """
    if lessons := material.list_lesson_files(lang):
        return f"lessons/{lang}/{lessons[0].name}"
    exercises = material.list_exercise_files(lang) or sorted(material.directory.glob("exercises/*/*.ipynb"))
    return exercises[0].relative_to(material.directory).as_posix() if exercises else None
