"""Keeps the tasks, points and code of an assignment the same in its two languages.

An edit in one language's notebook is copied to the other's, unless that has a different edit of its own.
Text is never copied over text, so an edit of it is only reported.
"""

import re
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path

from svmlab.grading.baselines import (
    CellState,
    NotebookBaseline,
    compute_cell_state,
    compute_cell_states,
    get_cell_key,
    index_cells,
    list_grading_flags,
)
from svmlab.grading.errors import CourseError
from svmlab.utils.notebook_files import Notebook, NotebookCell

_LANGUAGE_ARGUMENT_PATTERN = re.compile(r"""((?:use_language\(|set_up\(globals\(\), )["'])\w+""")
# A comment that has no quote, so that it cannot be part of a string, and that is no marker of nbgrader's.
_COMMENT_PATTERN = re.compile(r"""[ \t]*#(?!.*(?:BEGIN|END|AUTOTEST|["'])).*""")
_HEADING_KEY_PATTERN = re.compile(r"q\d+")

type StateProperty = Callable[[CellState], object]


@dataclass
class Translation:
    """An assignment's notebook in one language."""

    language: str
    path: Path  # relative to the course's root
    notebook: Notebook
    baseline: NotebookBaseline
    copied_keys: list[str] = field(default_factory=list)  # of the cells changed to follow the other language

    def find_cell(self, key: str) -> NotebookCell | None:
        """Return the notebook's cell whose `grade_id`, or else Jupyter id, is `key`, or None if there is none."""
        return index_cells(self.notebook).get(key)

    def has_edit(self, key: str, get_property: StateProperty, *, is_since_release: bool) -> bool:
        """Return True if the cell `key` was added or deleted, or `get_property` of its state has changed.

        The comparison is with the last release if `is_since_release` and one is recorded, and otherwise with the last
        build from the source.
        """
        states = self.baseline.built
        if is_since_release and self.baseline.assigned is not None:
            states = self.baseline.assigned
        cell = self.find_cell(key)
        if cell is None or key not in states:
            return (cell is None) != (key not in states)
        return get_property(compute_cell_state(cell)) != get_property(states[key])

    def has_unreleased_edit(self) -> bool:
        """Return True if any cell was deleted, or a code, answer or graded cell was added or changed.

        The comparison is with the last release or, if none is recorded, with the last build from the source.
        """
        states = self.baseline.built if self.baseline.assigned is None else self.baseline.assigned
        changed_keys = {key for key, _ in compute_cell_states(self.notebook).items() ^ states.items()}
        return any(cell is None or _is_structural(cell) for cell in map(self.find_cell, changed_keys))


def synchronize_translations(first: Translation, second: Translation) -> list[str]:
    """Copy each edit of tasks, points or code that only one notebook has into the other. Return lines to print.

    The notebooks and their `copied_keys` are mutated, and no file is written. The lines report the copies, and each
    text edit that needs translating. Raises CourseError, which lists the differences, if both notebooks have
    conflicting edits.
    """
    keys = list(index_cells(first.notebook) | index_cells(second.notebook))
    one_sided_keys = {
        translation.path: [key for key in keys if _has_one_sided_edit(key, translation, other)]
        for translation, other in ((first, second), (second, first))
    }
    differing_keys = [key for key in keys if not _has_equivalent_addition(key, first, second)]
    conflicts = _find_competing_additions(differing_keys, first, second)
    for key in differing_keys:
        if conflict := _synchronize_cell(key, first, second):
            conflicts.append(conflict)
    if conflicts:
        raise CourseError(
            f"{first.path} and {second.path} were both edited, and now differ: {'; '.join(conflicts)}. Nothing was "
            "changed. Make those cells the same in both, or list only one language in `languages` in course.toml."
        )

    lines = []
    for source, target in ((first, second), (second, first)):
        if target.copied_keys:
            lines.append(
                f"Applied your edits of {', '.join(target.copied_keys)} in {source.path} to {target.path} too."
            )
        text_keys = [key for key in one_sided_keys[source.path] if key not in target.copied_keys]
        text_keys += [key for key in target.copied_keys if _has_copied_text(key, source, target)]
        if text_keys:
            lines.append(
                f"NOTE: the text of {', '.join(text_keys)} was edited only in {source.path}. "
                f"Make the same change, translated, in {target.path}."
            )
    return lines


def list_structural_differences(first: Notebook, second: Notebook) -> list[str]:
    """Return the keys of the graded cells that only one notebook has, or that have other points or code in each."""

    def list_graded_cells(notebook: Notebook) -> set[tuple[str, object]]:
        """Return the key and the language-independent description of each cell of `notebook` that has points."""
        cells = index_cells(notebook).items()
        return {(key, _describe_cell(cell)) for key, cell in cells if compute_cell_state(cell).points is not None}

    return sorted({key for key, _ in list_graded_cells(first) ^ list_graded_cells(second)})


def _get_state(state: CellState) -> CellState:
    """Return `state` itself, so that `has_edit` compares both the content and the points."""
    return state


def _get_content(state: CellState) -> str:
    """Return the digest of the cell's type, source and grading flags."""
    return state.content


def _get_points(state: CellState) -> float | None:
    """Return the cell's maximum score, or None if it is not a graded cell."""
    return state.points


def _is_structural(cell: NotebookCell) -> bool:
    """Return True if `cell` is a code cell, or has one of the nbgrader flags "grade", "solution" and "task"."""
    return cell["cell_type"] == "code" or bool(set(list_grading_flags(cell)) - {"locked"})


def _describe_content(cell: NotebookCell) -> object:
    """Return a comparable tuple of the type, code lines and grading flags of `cell`, or None for a plain text cell.

    It omits what may differ between languages: text, comments and the language argument in code. Blank lines are
    omitted too.
    """
    if not _is_structural(cell):
        return None
    code = cell["source"] if cell["cell_type"] == "code" else ""
    code = _LANGUAGE_ARGUMENT_PATTERN.sub(r"\1", _COMMENT_PATTERN.sub("", code))
    code_lines = tuple(line.rstrip() for line in code.splitlines() if line.strip())
    return cell["cell_type"], code_lines, tuple(list_grading_flags(cell))


def _describe_cell(cell: NotebookCell) -> object:
    """Return a comparable pair: the language-independent content of `cell`, and its points or None."""
    return _describe_content(cell), compute_cell_state(cell).points


def _has_one_sided_edit(key: str, translation: Translation, other: Translation) -> bool:
    """Return True if the content of the cell `key` was edited since the release in `translation` and not in `other`.

    An edit that restores the built content does not count, nor does a cell that was also added to `other` under another
    key.
    """
    return (
        translation.has_edit(key, _get_content, is_since_release=True)
        and translation.has_edit(key, _get_content, is_since_release=False)
        and not other.has_edit(key, _get_content, is_since_release=True)
        and not _has_equivalent_addition(key, translation, other)
    )


def _has_copied_text(key: str, source: Translation, target: Translation) -> bool:
    """Return True if both notebooks have the cell `key` with identical source, and in `source` it is not code."""
    source_cell = source.find_cell(key)
    target_cell = target.find_cell(key)
    if source_cell is None or target_cell is None:
        return False
    return source_cell["cell_type"] != "code" and source_cell["source"] == target_cell["source"]


def _list_additions(translation: Translation, other: Translation) -> dict[str, NotebookCell]:
    """Return, by key, the code, answer and graded cells that were added to `translation` and that `other` lacks.

    A cell counts as added if its key is not in `translation.baseline.built`, the last build from the source.
    """
    known_keys = translation.baseline.built.keys() | index_cells(other.notebook).keys()
    cells = index_cells(translation.notebook)
    return {key: cell for key, cell in cells.items() if key not in known_keys and _is_structural(cell)}


def _has_equivalent_addition(key: str, first: Translation, second: Translation) -> bool:
    """Return True if the cell `key` was added to one notebook, and an equivalent cell to the other under another key.

    Equivalent cells have the same type, code, grading flags and points. Both notebooks must have added the same number
    of such cells. Plain text cells give False.
    """
    for translation, other in ((first, second), (second, first)):
        if cell := _list_additions(translation, other).get(key):
            own_cells = list(map(_describe_cell, _list_additions(translation, other).values()))
            other_cells = list(map(_describe_cell, _list_additions(other, translation).values()))
            return own_cells.count(_describe_cell(cell)) == other_cells.count(_describe_cell(cell))
    return False


def _find_competing_additions(keys: list[str], first: Translation, second: Translation) -> list[str]:
    """Return a list of one conflict description if each notebook has its own added cells among `keys`, else [].

    Such cells may be versions of one cell.
    """
    first_keys = [key for key in _list_additions(first, second) if key in keys]
    second_keys = [key for key in _list_additions(second, first) if key in keys]
    if not first_keys or not second_keys:
        return []
    return [
        f"only {first.language} has {', '.join(first_keys)}, and only {second.language} has {', '.join(second_keys)}"
    ]


def _find_edited(key: str, get_property: StateProperty, *translations: Translation) -> list[Translation]:
    """Return those of `translations` in which `get_property` of the cell `key` was edited since the last build.

    If that list is not empty, and exactly one of `translations` has such an edit since the last release, return a list
    of only that translation instead. Adding or deleting the cell counts as an edit.
    """
    edited_since_build = [each for each in translations if each.has_edit(key, get_property, is_since_release=False)]
    edited_since_release = [each for each in translations if each.has_edit(key, get_property, is_since_release=True)]
    if len(edited_since_release) == 1 and edited_since_build:
        return edited_since_release
    return edited_since_build


def _synchronize_cell(key: str, first: Translation, second: Translation) -> str | None:
    """Copy a one-sided edit of the presence, code or points of the cell `key` into the other notebook, in place.

    Return a description of the conflict if both notebooks have edited it and differ, and otherwise None. A plain text
    cell that only one notebook has is not copied, but the heading of a dropped question is deleted.
    """
    first_cell = first.find_cell(key)
    second_cell = second.find_cell(key)
    if first_cell is None or second_cell is None:
        cell = first_cell or second_cell
        assert cell is not None
        if not _is_structural(cell):
            _remove_unused_heading(key, first, second)
            return None
        if _copy_edit(key, _get_state, _copy_presence, first=first, second=second):
            return None
        return f"only {first.language if first_cell else second.language} has {key}"

    if _describe_content(first_cell) != _describe_content(second_cell):
        is_copied = _copy_edit(key, _get_content, _copy_content, first=first, second=second)
        if not is_copied:
            return f"{key} has other code or another type"
    first_points = compute_cell_state(first_cell).points
    second_points = compute_cell_state(second_cell).points
    if first_points != second_points and not _copy_edit(key, _get_points, _copy_points, first=first, second=second):
        return f"{key} has {first_points} points in {first.language} and {second_points} in {second.language}"
    return None


def _copy_edit(
    key: str,
    get_property: StateProperty,
    copy_property: Callable[[str, Translation, Translation], None],
    *,
    first: Translation,
    second: Translation,
) -> bool:
    """Call `copy_property(key, source, target)` if only one notebook, the source, has edited `get_property` of `key`.

    `key` is then added to the target's `copied_keys`. Return False if both notebooks have an edit, and otherwise True.
    If neither notebook has an edit, nothing is copied: the difference comes from the course's source files, as with
    `{lang}` in code.
    """
    edited = _find_edited(key, get_property, first, second)
    if len(edited) == 1:
        source = edited[0]
        target = second if source is first else first
        copy_property(key, source, target)
        if key not in target.copied_keys:
            target.copied_keys.append(key)
    return len(edited) <= 1


def _copy_presence(key: str, source: Translation, target: Translation) -> None:
    """Delete the cell `key` from `target`, and insert a copy of it if `source` has it.

    In a copied code cell, the outputs are cleared and the language argument is set to `target.language`. The copy is
    inserted after the nearest preceding cell that both notebooks have, or at the start if there is no such cell.
    """
    source_cells = index_cells(source.notebook)
    target_cells = target.notebook["cells"]
    target_keys = [get_cell_key(cell) for cell in target_cells]
    if key in target_keys:
        del target_cells[target_keys.index(key)]
        target_keys.remove(key)
    if key in source_cells:
        source_keys = list(source_cells)
        preceding_keys = [each for each in source_keys[: source_keys.index(key)] if each in target_keys]
        index = target_keys.index(preceding_keys[-1]) + 1 if preceding_keys else 0
        target_cells.insert(index, _translate_cell(source_cells[key], target.language))


def _copy_content(key: str, source: Translation, target: Translation) -> None:
    """Give the cell `key` in `target` the type, code and metadata that it has in `source`, in place.

    The language argument in the code is set to `target.language`, and the outputs are cleared. The target's cell keeps
    its id, its points if both cells have points, and its text if neither cell is code.
    """
    target_cell = index_cells(target.notebook)[key]
    new_cell = _translate_cell(index_cells(source.notebook)[key], target.language)
    new_cell["id"] = target_cell["id"]
    if "code" not in (new_cell["cell_type"], target_cell["cell_type"]):
        new_cell["source"] = target_cell["source"]
    points = compute_cell_state(target_cell).points
    if points is not None and compute_cell_state(new_cell).points is not None:
        new_cell["metadata"]["nbgrader"]["points"] = points
    target_cell.clear()
    target_cell.update(new_cell)


def _copy_points(key: str, source: Translation, target: Translation) -> None:
    """Give the cell `key` in `target` the nbgrader points that it has in `source`."""
    points = compute_cell_state(index_cells(source.notebook)[key]).points
    index_cells(target.notebook)[key]["metadata"].setdefault("nbgrader", {})["points"] = points


def _translate_cell(cell: NotebookCell, language: str) -> NotebookCell:
    """Return a deep copy of `cell` for the notebook in `language`. No text is translated.

    In a code cell, the language argument of `use_language` and `set_up` is replaced with `language`, and the outputs
    and the execution count are cleared.
    """
    new_cell = deepcopy(cell)
    if cell["cell_type"] == "code":
        new_cell["source"] = _LANGUAGE_ARGUMENT_PATTERN.sub(rf"\g<1>{language}", cell["source"])
        new_cell |= {"outputs": [], "execution_count": None}
    return new_cell


def _remove_unused_heading(key: str, first: Translation, second: Translation) -> None:
    """If `key` is a question's heading that one notebook has deleted with all its tasks, delete it from the other.

    `key` is then appended to the other's `copied_keys`. A heading that was edited there since the build is kept.
    """
    source, target = (first, second) if first.find_cell(key) is None else (second, first)
    is_deleted_heading = _HEADING_KEY_PATTERN.fullmatch(key) and key in source.baseline.built
    if not is_deleted_heading or target.has_edit(key, _get_state, is_since_release=False):
        return
    if not any(re.fullmatch(rf"{key}[a-z]-\w+", source_key) for source_key in index_cells(source.notebook)):
        _copy_presence(key, source, target)
        target.copied_keys.append(key)
