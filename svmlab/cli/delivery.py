"""Updates a workspace to a bundle's lessons and exercises. Every step keeps the student's work, and can be repeated."""

import json
from contextlib import suppress
from pathlib import Path

from svmlab.cli.workspace import MANIFEST_FILENAME, Manifest, compute_digest, find_sibling_path, update_copy
from svmlab.i18n.translation import translate
from svmlab.material.bundle import Bundle, is_notebook
from svmlab.questions.student_ids import find_student_ids, normalize_student_id, read_notebook_with_id
from svmlab.utils.course_files import MATERIAL_DIRECTORY
from svmlab.utils.files import write_atomically

LESSONS_PREFIX = "lessons/"
EXERCISES_PREFIX = "exercises/"


def deliver_course(
    bundle: Bundle,
    workspace_directory: Path,
    *,
    student_id: str | None = None,
    lang: str = "en",
    include_exercises: bool = True,
) -> list[str]:
    """Update the lessons and exercises in `workspace_directory` to `bundle`, and return notes in `lang`.

    The student's edits are merged or backed up. A delivered file that `bundle` lacks is deleted unless edited.
    `student_id` is written into each exercise and stored in the workspace's manifest; it defaults to the stored id, and
    then to the JupyterHub user name. Without `include_exercises`, exercises/ is left as it is.
    """
    manifest_path = workspace_directory / MANIFEST_FILENAME
    manifest = Manifest.read(manifest_path)
    manifest.select_student_id(student_id)
    delivery = _Delivery(bundle=bundle, workspace_directory=workspace_directory, manifest=manifest, lang=lang)
    try:
        delivery.update_lessons()
        if include_exercises:
            delivery.update_exercises()
    finally:
        manifest.write(manifest_path)
    return delivery.notes


class _Delivery:
    """One update of a workspace. It records each file in `manifest`. A `path` is relative, in POSIX form."""

    def __init__(self, *, bundle: Bundle, workspace_directory: Path, manifest: Manifest, lang: str) -> None:
        self.bundle = bundle
        self.workspace_directory = workspace_directory
        self.manifest = manifest
        self.lang = lang
        self.notes: list[str] = []
        self._backup_directories: dict[Path, Path] = {}  # by the assignment's directory

    def update_lessons(self) -> None:
        """Update the workspace's lessons to the bundle's, and record their digests in the manifest.

        A new version is written at the lesson's own path, which links refer to; if the student has edited the older
        version, that is first copied to NAME-old, with a note. Unedited lessons that the bundle lacks are deleted.
        """
        self._remove_dropped_files(LESSONS_PREFIX)
        for path in self._list_paths(LESSONS_PREFIX):
            copy_path = self.workspace_directory / path
            content = self.bundle.files[path]
            if not update_copy(copy_path, content, self.manifest.digests.get(path)):
                edited_content = copy_path.read_bytes()
                backup_path = find_sibling_path(copy_path, edited_content, label="old")
                write_atomically(backup_path, edited_content)
                write_atomically(copy_path, content)
                self._add_note("new_lesson", path=path, backup=backup_path.name)
            self.manifest.digests[path] = compute_digest(content)

    def update_exercises(self) -> None:
        """Write each of the bundle's exercises with the student's id, merging their answers into a new version.

        Unedited exercises that the bundle lacks are deleted. A note is added if there are exercises but no student id.
        """
        self._remove_dropped_files(EXERCISES_PREFIX)
        paths = self._list_paths(EXERCISES_PREFIX)
        for path in paths:
            self._update_exercise(path)
        if paths and not self.manifest.student_id:
            self._add_note("no_id")

    def _update_exercise(self, path: str) -> None:
        """Update the workspace's file at the relative `path`, and record its digest and cell keys in the manifest.

        A notebook gets the student's id. An edited file is kept if the bundle's version is unchanged, and is otherwise
        backed up and then merged or replaced.
        """
        source_path = self.bundle.material.directory / path
        content = self.bundle.files[path]
        if source_path.suffix == ".ipynb":
            content = read_notebook_with_id(source_path, self.manifest.student_id)
        digest = compute_digest(content)
        is_updated = update_copy(self.workspace_directory / path, content, self.manifest.digests.get(path))
        if is_updated and self.manifest.digests.get(path) == digest and path in self.manifest.cell_keys:
            return

        from svmlab.grading.corrections import list_cell_keys  # It imports nbgrader, which would slow every start.

        if not is_updated:
            self._replace_edited_file(path, content)
        self.manifest.digests[path] = digest
        self.manifest.cell_keys[path] = list_cell_keys(source_path)

    def _replace_edited_file(self, path: str, content: bytes) -> None:
        """Write `content` to the workspace-relative `path`, merging the student's answers if it is a valid notebook.

        The assignment's directory is backed up first, once per delivery, and a note names the backup.
        """
        from svmlab.grading.corrections import back_up_directory, list_cell_keys, merge_notebook

        assignment_directory = self.workspace_directory.joinpath(*path.split("/")[:2])
        if assignment_directory not in self._backup_directories:
            self._backup_directories[assignment_directory] = back_up_directory(assignment_directory)
        backup = self._backup_directories[assignment_directory].relative_to(self.workspace_directory).as_posix()

        copy_path = self.workspace_directory / path
        if copy_path.suffix != ".ipynb" or not is_notebook(copy_path.read_bytes()):
            write_atomically(copy_path, content)
            self._add_note("replaced", path=path, backup=backup)
            return
        # The manifest has no keys for a built-in notebook.
        previous_keys = self.manifest.cell_keys.get(path) or list_cell_keys(MATERIAL_DIRECTORY / path)
        merge_notebook(content, copy_path, set(previous_keys))
        self._add_note("merged", path=path, backup=backup)
        self._report_other_id(path)

    def _report_other_id(self, path: str) -> None:
        """Add a note for each student id in the code of the notebook `path` that differs from the manifest's.

        A merge keeps the notebook's id. An empty id, on either side, gets no note.
        """
        cells = json.loads((self.workspace_directory / path).read_bytes())["cells"]
        code = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
        expected_id = normalize_student_id(self.manifest.student_id)
        for student_id in find_student_ids(code):
            if expected_id and student_id and normalize_student_id(student_id) != expected_id:
                self._add_note("other_id", path=path, student_id=student_id)

    def _remove_dropped_files(self, prefix: str) -> None:
        """Delete the unedited files under `prefix` that were delivered earlier and that the bundle does not have.

        Their manifest entries are removed too. An edited file is kept, with a note.
        """
        for path, digest in list(self.manifest.digests.items()):
            if not path.startswith(prefix) or path in self.bundle.files:
                continue
            copy_path = self.workspace_directory / path
            if copy_path.is_file() and compute_digest(copy_path.read_bytes()) != digest:
                self._add_note("dropped", path=path)
                continue
            self._delete_unedited_file(path, digest)
            del self.manifest.digests[path]
            self.manifest.cell_keys.pop(path, None)

    def _delete_unedited_file(self, path: str, digest: str) -> None:
        """Delete the workspace-relative file `path`, and its directories in the workspace that become empty.

        The caller has checked that the file is unedited. JupyterLab's checkpoint of the file is deleted too if its
        SHA-256 is `digest`, that of the delivered version.
        """
        copy_path = self.workspace_directory / path
        copy_path.unlink(missing_ok=True)
        checkpoint_path = copy_path.parent / ".ipynb_checkpoints" / f"{copy_path.stem}-checkpoint{copy_path.suffix}"
        if checkpoint_path.is_file() and compute_digest(checkpoint_path.read_bytes()) == digest:
            checkpoint_path.unlink()
        for directory in [checkpoint_path.parent, *copy_path.parents[: path.count("/")]]:
            with suppress(OSError):  # It is absent or not empty.
                directory.rmdir()

    def _list_paths(self, prefix: str) -> list[str]:
        """Return the sorted relative POSIX paths of the bundle's files that start with `prefix`."""
        return sorted(path for path in self.bundle.files if path.startswith(prefix))

    def _add_note(self, key: str, **values: str) -> None:
        """Append to `notes` the message workspace.`key` in the delivery's language, formatted with `values`."""
        self.notes.append(translate(f"workspace.{key}", self.lang, **values))
