"""Reads the cell values of a workbook with calamine, for data files and for class lists."""

import io
from typing import Any

type Worksheet = list[list[Any]]  # rows of values from cell A1 on, with "" for an empty cell


class WorkbookError(ValueError):
    """The workbook is damaged or encrypted. The message is calamine's."""


def read_worksheets(content: bytes, sheet_name: str | None = None) -> dict[str, Worksheet]:
    """Return the worksheet `sheet_name` or, if that is None, every worksheet, by name.

    Raise WorkbookError if `content` cannot be read, and ValueError if it has no such worksheet.
    """
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        if sheet_name is not None and sheet_name not in workbook.sheet_names:
            raise ValueError(
                f"There is no sheet '{sheet_name}'; choose one of {', '.join(workbook.sheet_names)} with --sheet."
            )
        return {
            name: workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in ([sheet_name] if sheet_name else workbook.sheet_names)
        }
    except CalamineError as error:
        raise WorkbookError(str(error)) from None
