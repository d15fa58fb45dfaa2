"""Rebuild the notebooks whose text source has changed."""

import sys

from svmlab.authoring.build import find_stale_notebooks
from svmlab.utils.course_files import MATERIAL_DIRECTORY

try:
    stale_notebooks = find_stale_notebooks(MATERIAL_DIRECTORY)
except ValueError as error:
    sys.exit(str(error))
for relative_path, content in stale_notebooks.items():
    if content is None:
        print(f"{relative_path} has no source; delete it if it is obsolete")
    else:
        path = MATERIAL_DIRECTORY / relative_path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content, encoding="utf-8", newline="\n")
        print(f"built {relative_path}")
