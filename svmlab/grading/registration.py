"""Copying an assignment's notebooks and cells from one gradebook to another, in the caller's transaction."""

from collections.abc import Collection

from nbgrader.api import (
    Assignment,
    BaseCell,
    Comment,
    Grade,
    Gradebook,
    GradeCell,
    Notebook,
    SolutionCell,
    SourceCell,
    SubmittedNotebook,
    TaskCell,
)

type Cell = BaseCell | SourceCell

_COPIED_COLUMNS = {
    GradeCell: ("max_score", "cell_type"),
    TaskCell: ("max_score", "cell_type"),
    SolutionCell: (),
    SourceCell: ("cell_type", "locked", "source", "checksum"),
}


def is_registered(gradebook: Gradebook, assignment: str) -> bool:
    """Return True if `gradebook` has at least one notebook of `assignment`."""
    return gradebook.db.query(Notebook.id).join(Assignment).filter(Assignment.name == assignment).first() is not None


def list_blocked_changes(
    source: Gradebook, target: Gradebook, assignment: str, *, ignored_ids: Collection[str] = ()
) -> list[str]:
    """Describe each notebook and cell that copying `assignment` from `source` to `target` would add, remove or retype.

    The descriptions are sorted, and omit the cells whose grade ids are in `ignored_ids`. Return [] if the assignment
    has no submissions or no notebooks in `target`.
    """
    target_assignment = _find_assignment(target, assignment)
    if target_assignment is None or not target_assignment.submissions or not target_assignment.notebooks:
        return []
    new_notebooks = _index_notebooks(source.find_assignment(assignment))
    old_notebooks = _index_notebooks(target_assignment)
    changes = [f"{name}.ipynb is new" for name in new_notebooks.keys() - old_notebooks.keys()]
    changes += [f"{name}.ipynb is removed" for name in old_notebooks.keys() - new_notebooks.keys()]
    for name in new_notebooks.keys() & old_notebooks.keys():
        new_cells = _index_cells(new_notebooks[name]).keys()
        old_cells = _index_cells(old_notebooks[name]).keys()
        for grade_id in {grade_id for _, grade_id in new_cells ^ old_cells}.difference(ignored_ids):
            if (SourceCell, grade_id) not in old_cells:
                changes.append(f"cell {grade_id} is new in {name}.ipynb")
            elif (SourceCell, grade_id) not in new_cells:
                changes.append(f"cell {grade_id} is removed from {name}.ipynb")
            else:
                changes.append(f"cell {grade_id} has another type in {name}.ipynb")
    return sorted(changes)


def copy_assignment_definition(source: Gradebook, target: Gradebook, assignment: str) -> None:
    """Give `assignment` in `target` the notebooks and cells that it has in `source`. The caller commits.

    The assignment is created if absent. A cell that is in both keeps its database id, and so its grades and comments. A
    notebook or cell that `source` lacks is deleted, with its grades and comments.
    """
    target_assignment = _find_assignment(target, assignment)
    if target_assignment is None:
        target_assignment = Assignment(name=assignment, course_id=target.course_id)
        target.db.add(target_assignment)

    old_notebooks = _index_notebooks(target_assignment)
    for source_notebook in source.find_assignment(assignment).notebooks:
        notebook = old_notebooks.pop(source_notebook.name, None)
        if notebook is None:
            notebook = _add_notebook(target, target_assignment, source_notebook.name)
        notebook.kernelspec = source_notebook.kernelspec
        _copy_cells(target, source_notebook, notebook)
    for notebook in old_notebooks.values():
        _delete_notebook(target, notebook)
    target.db.flush()


def _find_assignment(gradebook: Gradebook, name: str) -> Assignment | None:
    """Return the assignment `name` in `gradebook`, or None if there is none."""
    return gradebook.db.query(Assignment).filter(Assignment.name == name).one_or_none()


def _index_notebooks(assignment: Assignment) -> dict[str, Notebook]:
    """Return the notebooks of `assignment` by name."""
    return {notebook.name: notebook for notebook in assignment.notebooks}


def _index_cells(notebook: Notebook) -> dict[tuple[type, str], Cell]:
    """Return the grade, task, solution and source cells of `notebook` by (cell class, grade id)."""
    cells = [*notebook.grade_cells, *notebook.task_cells, *notebook.solution_cells, *notebook.source_cells]
    return {(type(cell), cell.name): cell for cell in cells}


def _add_notebook(gradebook: Gradebook, assignment: Assignment, name: str) -> Notebook:
    """Add and return an empty notebook `name` in `assignment`, with a SubmittedNotebook for each submission."""
    submissions = list(assignment.submissions)
    notebook = Notebook(name=name, assignment=assignment)
    gradebook.db.add(notebook)
    for submission in submissions:
        gradebook.db.add(SubmittedNotebook(notebook=notebook, assignment=submission))
    return notebook


def _delete_notebook(gradebook: Gradebook, notebook: Notebook) -> None:
    """Delete `notebook` from `gradebook`, with its cells, grades, comments and submitted notebooks."""
    for cell in _index_cells(notebook).values():
        _delete_cell(gradebook, cell)
    for row in [*notebook.submissions, notebook]:
        gradebook.db.delete(row)


def _copy_cells(gradebook: Gradebook, source_notebook: Notebook, notebook: Notebook) -> None:
    """Add, update and delete the cells of `notebook`, in `gradebook`, so that they equal those of `source_notebook`.

    An updated cell keeps its grades and comments, and a deleted one loses them.
    """
    old_cells = _index_cells(notebook)
    submissions = list(notebook.submissions)
    for (cell_class, grade_id), source_cell in _index_cells(source_notebook).items():
        values = {column: getattr(source_cell, column) for column in _COPIED_COLUMNS[cell_class]}
        if cell := old_cells.pop((cell_class, grade_id), None):
            for column, value in values.items():
                setattr(cell, column, value)
        else:
            _add_cell(gradebook, cell_class(name=grade_id, notebook=notebook, **values), submissions)
    for cell in old_cells.values():
        _delete_cell(gradebook, cell)


def _add_cell(gradebook: Gradebook, cell: Cell, submissions: list[SubmittedNotebook]) -> None:
    """Add `cell` to `gradebook`, with the empty rows that `Gradebook.add_submission` would have created for it.

    Each of `submissions` gets a grade for a grade or task cell, and a comment for a solution or task cell. The caller
    commits.
    """
    gradebook.db.add(cell)
    for submission in submissions:
        if isinstance(cell, GradeCell | TaskCell):
            gradebook.db.add(Grade(cell=cell, notebook=submission))
        if isinstance(cell, SolutionCell | TaskCell):
            gradebook.db.add(Comment(cell=cell, notebook=submission))


def _delete_cell(gradebook: Gradebook, cell: Cell) -> None:
    """Delete `cell` from `gradebook`, with any grades and comments that it has."""
    if isinstance(cell, BaseCell):
        for row in [*cell.grades, *cell.comments]:
            gradebook.db.delete(row)
    gradebook.db.delete(cell)
