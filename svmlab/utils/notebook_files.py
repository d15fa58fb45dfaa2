"""Notebooks as plain dictionaries. Importing nbformat would take longer than building a lesson."""

import json
from pathlib import Path
from typing import Any

CELL_IDS_MINOR_VERSION = 5  # cells have ids from nbformat 4.5 on

type Notebook = dict[str, Any]
type NotebookCell = dict[str, Any]  # its "source" is one string


def read_notebook(file: Path) -> Notebook:
    """Return the notebook in `file` as a dictionary, with each cell's source joined into one string.

    Missing metadata becomes {}, and a missing cell id becomes cell-INDEX. Raise ValueError, which names `file`, if it
    is not a notebook.
    """
    try:
        notebook = json.loads(file.read_bytes())
        notebook.setdefault("metadata", {})
        for index, cell in enumerate(notebook["cells"]):
            cell["source"] = "".join(cell["source"])
            cell.setdefault("id", f"cell-{index}")  # an editor may save an earlier version of the format
            cell.setdefault("metadata", {})
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise ValueError(f"{file} is not a notebook ({error}); correct it, or restore it from a backup.") from None
    return notebook


def serialize_notebook(notebook: Notebook) -> str:
    """Return the JSON of `notebook` in the layout that Jupyter writes, with `nbformat_minor` set to 5 for cell ids."""
    cells = [cell | {"source": cell["source"].splitlines(keepends=True)} for cell in notebook["cells"]]
    return (
        json.dumps(
            notebook | {"cells": cells, "nbformat_minor": CELL_IDS_MINOR_VERSION},
            ensure_ascii=False,
            indent=1,
            sort_keys=True,
        )
        + "\n"
    )
