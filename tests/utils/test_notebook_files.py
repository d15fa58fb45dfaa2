import pytest

from svmlab.utils.notebook_files import read_notebook


@pytest.mark.parametrize("content", ["", "[]", "{}", '{"cells": [1]}'])
def test_invalid_notebook_is_reported_with_its_path(tmp_path, content):
    file = tmp_path / "lesson.ipynb"
    file.write_text(content)
    with pytest.raises(ValueError, match=r"lesson\.ipynb is not a notebook"):
        read_notebook(file)
