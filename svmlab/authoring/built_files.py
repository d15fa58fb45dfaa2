"""Writes and removes the built notebooks in a course directory, without losing an edit that was made in one."""

from dataclasses import dataclass, field
from pathlib import Path

from svmlab.authoring.merge import Side, merge_notebooks
from svmlab.grading.baselines import (
    NotebookBaseline,
    compute_cell_states,
    get_baseline_path,
    read_baseline,
    read_editable_notebook,
    write_baseline,
)
from svmlab.grading.errors import CourseError
from svmlab.utils.file_changes import FileChanges
from svmlab.utils.files import find_unused_path
from svmlab.utils.notebook_files import Notebook, serialize_notebook

REMOVED_DIRECTORY = "removed"  # in the course: what a build has taken out or replaced


@dataclass
class NotebookWriter:
    """Changes the notebooks below `root` through `changes`. Paths are relative to `root`."""

    root: Path
    changes: FileChanges
    preferred_side: Side | None = None  # wins a conflict; if None, a conflict is an error
    lines: list[str] = field(default_factory=list)  # for the instructor
    rebuilt_cell_ids: set[str] = field(default_factory=set)  # of the cells that the source has added or dropped

    def write_notebook(self, path: Path, rebuilt: Notebook, *, previous_path: Path | None = None) -> None:
        """Write `rebuilt` to `path`, merged with the edits of the notebook at `previous_path`, by default `path`.

        Both paths are relative to `root`. The baseline, which holds the cell states of `rebuilt` for the next merge, is
        written too. A notebook at another `previous_path` is deleted, and one whose cells are unchanged is not
        rewritten. Updates `rebuilt_cell_ids` and `lines`. Raises CourseError for a conflict, unless there is a
        `preferred_side`.
        """
        previous_path = previous_path or path
        baseline = NotebookBaseline(compute_cell_states(rebuilt))
        notebook = rebuilt
        is_unchanged = False
        if (self.root / previous_path).exists():
            edited = read_editable_notebook(self.root / previous_path)
            previous_baseline = read_baseline(self.root, previous_path, edited)
            baseline.assigned = previous_baseline.assigned
            self.rebuilt_cell_ids |= baseline.built.keys() ^ previous_baseline.built.keys()
            notebook = self._merge_edits(previous_path, previous_baseline, edited=edited, rebuilt=rebuilt)
            is_unchanged = path == previous_path and _list_stored_cells(notebook) == _list_stored_cells(edited)
        if not is_unchanged:
            self.changes.write_file(self.root / path, serialize_notebook(notebook))
        # After the notebook: if the process is killed in between, the next merge finds that both sides agree.
        write_baseline(self.root, path, baseline, changes=self.changes)
        if path != previous_path:
            self._delete_notebook(previous_path)

    def remove_notebook(self, path: Path) -> None:
        """Delete the notebook at `path`, which is relative to `root`, and its baseline.

        If it was edited since its build, first copy it into REMOVED_DIRECTORY, and report that in `lines`.
        """
        notebook = read_editable_notebook(self.root / path)
        built_states = read_baseline(self.root, path, notebook).built
        if list(compute_cell_states(notebook).items()) != list(built_states.items()):
            self.lines.append(
                f"{path} is no longer in the course. It is kept, with your edits, as {self._back_up(path)}."
            )
        self._delete_notebook(path)

    def _merge_edits(self, path: Path, baseline: NotebookBaseline, *, edited: Notebook, rebuilt: Notebook) -> Notebook:
        """Return `rebuilt` with the changes that `edited`, the notebook at `path`, has made since `baseline`.

        Appends to `self.lines` which edits were kept or replaced. A conflict raises CourseError if
        `self.preferred_side` is None. If there is a conflict and `self.preferred_side` is Side.SOURCE, the edited file
        is copied into REMOVED_DIRECTORY.
        """
        side = self.preferred_side or Side.NOTEBOOK
        result = merge_notebooks(baseline.built, edited=edited, rebuilt=rebuilt, preferred_side=side)
        conflicts = ", ".join(result.conflicting_keys)
        if conflicts and self.preferred_side is None:
            raise CourseError(
                f"Both your edit of {path} and the course's source have changed {conflicts}, so nothing was changed. "
                "To keep your edit, run `svmlab assign --prefer notebook`. To take the source's version, run "
                f"`svmlab assign --prefer source`, which first copies the notebook to {REMOVED_DIRECTORY}/."
            )
        if conflicts and self.preferred_side is Side.SOURCE:
            self.lines.append(f"Replaced your edits of {conflicts} in {path}. They are kept in {self._back_up(path)}.")
        if result.edited_keys:
            self.lines.append(f"Kept your edits of {', '.join(result.edited_keys)} in {path}.")
        return result.notebook

    def _back_up(self, path: Path) -> Path:
        """Copy the file `path` to an unused path in REMOVED_DIRECTORY, and return the path of the copy.

        Both paths are relative to `root`.
        """
        backup_file = find_unused_path(self.root / REMOVED_DIRECTORY / path)
        self.changes.write_file(backup_file, (self.root / path).read_bytes())
        return backup_file.relative_to(self.root)

    def _delete_notebook(self, path: Path) -> None:
        """Delete the notebook at `path`, which is relative to `root`, and its baseline file, through `changes`."""
        self.changes.remove_file(self.root / path)
        self.changes.remove_file(get_baseline_path(self.root, path))


def _list_stored_cells(notebook: Notebook) -> list[object]:
    """Return the type, source and metadata of each cell, for comparing two notebooks.

    Outputs are omitted, so that a notebook that was only run is not written again.
    """
    return [(cell["cell_type"], cell["source"], cell["metadata"]) for cell in notebook["cells"]]
