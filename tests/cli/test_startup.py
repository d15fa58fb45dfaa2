"""The shortened start of an instructor's command leaves validation of notebooks as it is."""

import subprocess
import sys
from pathlib import Path

import nbformat
import nbgrader.nbgraderformat
import pytest

VALIDATION_CODE = """
from svmlab.cli.startup import preload_nbgrader
preload_nbgrader()
import gc, nbformat
assert gc.isenabled()
notebook = nbformat.v4.new_notebook()
nbformat.validate(notebook)
notebook.cells = "invalid"
print(nbformat.validator.isvalid(nbformat.v4.new_notebook()), len(list(nbformat.validator.iter_validate(notebook))))
"""


@pytest.mark.slow
def test_notebooks_are_still_validated():
    assert subprocess.check_output([sys.executable, "-c", VALIDATION_CODE], text=True).split() == ["True", "1"]


@pytest.mark.parametrize("package", [nbformat, nbgrader.nbgraderformat], ids=lambda package: package.__name__)
def test_no_schema_uses_the_format_of_the_skipped_module(package):
    schemas = [path.read_text(encoding="utf-8") for path in Path(package.__file__).parent.rglob("*.json")]
    assert any('"$schema"' in schema for schema in schemas)
    assert not any('"iri' in schema for schema in schemas)
