"""Merges a rebuilt notebook with the instructor's edits of the previous build, cell by cell."""

from copy import deepcopy
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from svmlab.grading.baselines import CellState, CellStates, compute_cell_state, index_cells
from svmlab.utils.notebook_files import Notebook, NotebookCell

CELL_ORDER = "the order of the cells"  # stands for a cell's key, if both sides have moved cells


class Side(StrEnum):
    """One of the two versions that are merged. The values are those of `svmlab assign --prefer`."""

    NOTEBOOK = "notebook"  # the previous build, with the instructor's edits
    SOURCE = "source"  # the new build


@dataclass
class MergeResult:
    notebook: Notebook
    edited_keys: list[str] = field(default_factory=list)  # of the cells that differ from the new build
    conflicting_keys: list[str] = field(default_factory=list)  # of the cells that the sides changed differently


def merge_notebooks(base: CellStates, *, edited: Notebook, rebuilt: Notebook, preferred_side: Side) -> MergeResult:
    """Merge into `rebuilt`, the new build, every change that `edited` has made to `base`, the previous build's states.

    `preferred_side` wins each conflict, and `edited` wins in the notebook's metadata. The result has the merged
    notebook, and the keys of the cells that differ from `rebuilt` and of those in conflict. No argument is mutated.
    """
    edited_cells = index_cells(edited)
    rebuilt_cells = index_cells(rebuilt)
    metadata = rebuilt["metadata"] | edited["metadata"]
    result = MergeResult(rebuilt | {"cells": [], "metadata": metadata})
    keys, has_order_conflict = _merge_order(list(base), list(edited_cells), list(rebuilt_cells), preferred_side)
    for key in keys:
        rebuilt_cell = rebuilt_cells.get(key)
        cell, has_conflict = _merge_cell(base.get(key), edited_cells.get(key), rebuilt_cell, preferred_side)
        if cell is not None:
            result.notebook["cells"].append(cell)
        if _compute_state(cell) != _compute_state(rebuilt_cell):
            result.edited_keys.append(key)
        if has_conflict:
            result.conflicting_keys.append(key)
    if has_order_conflict:
        result.conflicting_keys.append(CELL_ORDER)
    return result


def _compute_state(cell: NotebookCell | None) -> CellState | None:
    """Return the content digest and the points of `cell`, or None if `cell` is None."""
    return None if cell is None else compute_cell_state(cell)


def _select_side(base: object, edited: object, rebuilt: object) -> Side | None:
    """Return the side whose value a three-way merge takes, or None for a conflict.

    The result is Side.SOURCE if `edited` equals `base` or `rebuilt`, and Side.NOTEBOOK if only `edited` differs from
    `base`. A conflict means that all three values differ.
    """
    if edited in (base, rebuilt):
        return Side.SOURCE
    return Side.NOTEBOOK if rebuilt == base else None


def _merge_cell(
    base: CellState | None, edited: NotebookCell | None, rebuilt: NotebookCell | None, preferred_side: Side
) -> tuple[NotebookCell | None, bool]:
    """Return the merged cell, or None if it is deleted, and whether there is a conflict.

    The content and the points are merged separately. An argument is None if that version has no such cell.
    `preferred_side` wins a conflict.
    """
    if base is None or edited is None or rebuilt is None:
        side = _select_side(base, _compute_state(edited), _compute_state(rebuilt))
        return {Side.NOTEBOOK: edited, Side.SOURCE: rebuilt}[side or preferred_side], side is None

    cells = {Side.NOTEBOOK: edited, Side.SOURCE: rebuilt}
    states = {side: compute_cell_state(cell) for side, cell in cells.items()}
    content_side = _select_side(base.content, states[Side.NOTEBOOK].content, states[Side.SOURCE].content)
    points_side = _select_side(base.points, states[Side.NOTEBOOK].points, states[Side.SOURCE].points)
    cell = deepcopy(cells[content_side or preferred_side])
    cell["metadata"] = _merge_metadata(edited["metadata"], rebuilt["metadata"], selected=cell["metadata"])
    points = states[points_side or preferred_side].points
    if points is not None and compute_cell_state(cell).points is not None:
        cell["metadata"]["nbgrader"]["points"] = points
    return cell, content_side is None or points_side is None


def _merge_metadata(edited: dict[str, Any], rebuilt: dict[str, Any], *, selected: dict[str, Any]) -> dict[str, Any]:
    """Return a cell's merged metadata: `selected`, which is `edited` or `rebuilt`, with two additions.

    It gets the keys that only `edited` has, such as tags, apart from "nbgrader" and "svmlab". It also gets the "svmlab"
    entry of `rebuilt` if that names a question, since a cell of course format 1 does not name its task.
    """
    metadata = {key: value for key, value in edited.items() if key not in ("nbgrader", "svmlab")} | selected
    if "question" in rebuilt.get("svmlab", {}):
        metadata["svmlab"] = rebuilt["svmlab"]
    return metadata


def _merge_order(
    base: list[str], edited: list[str], rebuilt: list[str], preferred_side: Side
) -> tuple[list[str], bool]:
    """Return the cell keys of `edited` and `rebuilt` in merged order, and whether their orders conflict.

    The order is that of the list that has reordered keys relative to `base`, or that of `rebuilt` if neither has. If
    the two have reordered them differently, that is a conflict, which `preferred_side` wins. A key that is only in the
    other list is inserted after the key that precedes it in that list.
    """
    common_keys = set(base).intersection(edited, rebuilt)
    side = _select_side(*([key for key in keys if key in common_keys] for keys in (base, edited, rebuilt)))
    is_notebook_order = (side or preferred_side) is Side.NOTEBOOK
    merged_keys = list(edited if is_notebook_order else rebuilt)
    index = 0
    for key in rebuilt if is_notebook_order else edited:
        if key not in merged_keys:
            merged_keys.insert(index, key)
        index = merged_keys.index(key) + 1
    return merged_keys, side is None
