"""The student's workspace: copies of the course's notebooks, updated without overwriting the student's edits."""

import getpass
import json
import os
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Self

import msgspec

from svmlab.i18n.translation import translate
from svmlab.questions.student_ids import read_notebook_with_id
from svmlab.utils.course_files import MATERIAL_DIRECTORY
from svmlab.utils.files import write_atomically

MANIFEST_FILENAME = ".svmlab-copied.json"
STUDENT_ID_KEY = "given_id"
VERSION_1_ID_KEY = "student_id"
CELL_KEYS_KEY = "cell_keys"


@dataclass
class Manifest:
    """The content of `MANIFEST_FILENAME`: one flat JSON object, which holds the ids beside the notebooks' digests."""

    digests: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of the version that was last delivered, by the notebook's relative POSIX path."""
    student_id: str = ""
    version_1_id: str = ""
    """The id that svmlab 1 stored, which is the login name if the student gave none."""
    cell_keys: dict[str, list[str]] = field(default_factory=dict)
    """The cells of each exercise that a bundle delivered, by path. It is stored as JSON text, like every value."""

    @classmethod
    def read(cls, path: Path) -> Self:
        """Return the manifest at `path`, or an empty one if there is no file. Raise ValueError if it is corrupt."""
        if not path.exists():
            return cls()
        try:
            entries = msgspec.convert(json.loads(path.read_bytes()), dict[str, str])
            cell_keys = msgspec.json.decode(entries.pop(CELL_KEYS_KEY, "{}"), type=dict[str, list[str]])
        except (ValueError, msgspec.ValidationError) as error:
            raise ValueError(
                f"{path} is corrupt ({error}). Delete it and start again with --id YOUR-ID; your notebooks are kept."
            ) from None
        student_id = entries.pop(STUDENT_ID_KEY, "")
        version_1_id = entries.pop(VERSION_1_ID_KEY, "")
        return cls(digests=entries, student_id=student_id, version_1_id=version_1_id, cell_keys=cell_keys)

    def write(self, path: Path) -> None:
        """Write the digests, the student id and any cell keys to `path` atomically, as one flat JSON object.

        `version_1_id` is not written.
        """
        entries = self.digests | {STUDENT_ID_KEY: self.student_id}
        if self.cell_keys:
            entries[CELL_KEYS_KEY] = json.dumps(self.cell_keys)
        write_atomically(path, json.dumps(entries, indent=1))

    def select_student_id(self, student_id: str | None) -> None:
        """Set `self.student_id` to `student_id`, or else the stored id, or else JUPYTERHUB_USER, or else "".

        An id that svmlab 1 stored is migrated first. No file is written.
        """
        self.migrate_version_1_id()
        self.student_id = student_id or self.student_id or os.environ.get("JUPYTERHUB_USER", "")

    def migrate_version_1_id(self) -> None:
        """Copy `version_1_id`, the id that svmlab 1 stored, to `student_id` if that is empty, and clear it.

        The id is not copied if it equals the user's login name, which svmlab 1 stored by default.
        """
        if self.version_1_id and not self.student_id and self.version_1_id != getpass.getuser():
            self.student_id = self.version_1_id
        self.version_1_id = ""


def copy_course(
    workspace_directory: Path,
    student_id: str | None = None,
    *,
    include_exercises: bool = True,
    source_directory: Path = MATERIAL_DIRECTORY,
) -> list[str]:
    """Copy the notebooks that `workspace_directory` lacks, update the unedited ones, and return notes for the student.

    The originals are in lessons/ and exercises/ of `source_directory`. `student_id` is written into each exercise and
    stored; it defaults to the stored id, and then to the JupyterHub user name. An edited notebook is never overwritten.
    Raises ValueError if the two directories are the same.
    """
    workspace_directory = workspace_directory.resolve()
    if workspace_directory == source_directory.resolve():
        raise ValueError(f"{workspace_directory} holds the course's originals; choose another directory for your work.")
    manifest_path = workspace_directory / MANIFEST_FILENAME
    manifest = Manifest.read(manifest_path)
    manifest.select_student_id(student_id)
    notes = _copy_lessons(source_directory, workspace_directory, manifest)
    if include_exercises:
        notes += _copy_exercises(source_directory, workspace_directory, manifest)
    manifest.write(manifest_path)
    return notes


def _copy_lessons(source_directory: Path, workspace_directory: Path, manifest: Manifest) -> list[str]:
    """Copy each missing or outdated, unedited lesson from `source_directory` to the workspace, and return notes.

    The digests in `manifest` are updated. An edited lesson is kept; each new version of it is written beside it once,
    as NAME-new.ipynb, and a note reports that.
    """
    notes = []
    for source_path in sorted(source_directory.glob("lessons/*/*.ipynb")):
        relative_path = source_path.relative_to(source_directory).as_posix()
        copy_path = workspace_directory / relative_path
        content = source_path.read_bytes()
        if not update_copy(copy_path, content, manifest.digests.get(relative_path)):
            new_version_path = find_sibling_path(copy_path, content, label="new")
            write_atomically(new_version_path, content)
            notes.append(f"Kept your {relative_path}. Its new version is beside it, as {new_version_path.name}.")
        manifest.digests[relative_path] = compute_digest(content)
    return notes


def _copy_exercises(source_directory: Path, workspace_directory: Path, manifest: Manifest) -> list[str]:
    """Copy each missing or outdated, unedited exercise, with `manifest.student_id` filled in. Return notes.

    The digests in `manifest` are updated. An edited exercise is kept and gets no new version beside it, since the blank
    copy could be submitted by mistake. The notes report each such conflict, and a missing student id.
    """
    notes = []
    for source_path in sorted(source_directory.glob("exercises/*/*.ipynb")):
        relative_path = source_path.relative_to(source_directory).as_posix()
        content = read_notebook_with_id(source_path, manifest.student_id)
        if update_copy(workspace_directory / relative_path, content, manifest.digests.get(relative_path)):
            manifest.digests[relative_path] = compute_digest(content)
        else:
            notes.append(f"Kept your {relative_path}. For a fresh copy, rename yours and start again.")
    if not manifest.student_id:
        notes.append(translate("workspace.no_id", "en"))
    return notes


def update_copy(copy_path: Path, content: bytes, delivered_digest: str | None) -> bool:
    """Write `content` to `copy_path` if that file is missing, or outdated and unedited.

    `delivered_digest` is the SHA-256 of the version that the student last received, or None if unknown. Return False on
    a conflict: `content` is a new version, and the student has edited the file. Otherwise return True, whether or not
    the file was written.
    """
    if not copy_path.exists():
        write_atomically(copy_path, content)
        return True
    copy_digest = compute_digest(copy_path.read_bytes())
    if compute_digest(content) in (copy_digest, delivered_digest):
        return True
    if copy_digest != delivered_digest:
        return False
    write_atomically(copy_path, content)
    return True


def find_sibling_path(copy_path: Path, content: bytes, *, label: str) -> Path:
    """Return the first of NAME-LABEL, NAME-LABEL2, … beside `copy_path` that is unused or already holds `content`."""
    path = copy_path.with_stem(f"{copy_path.stem}-{label}")
    version_number = 1
    while path.exists() and path.read_bytes() != content:
        version_number += 1
        path = copy_path.with_stem(f"{copy_path.stem}-{label}{version_number}")
    return path


def compute_digest(content: bytes) -> str:
    """Return the hexadecimal SHA-256 of `content`."""
    return sha256(content).hexdigest()
