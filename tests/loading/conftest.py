from pathlib import Path

import pytest

import svmlab


@pytest.fixture
def load_content(tmp_path, monkeypatch):
    """A function that writes text or bytes to a file with no extension, and loads it.

    The path is relative, so that a pattern for an error cannot match the test's name in `tmp_path`.
    """
    monkeypatch.chdir(tmp_path)

    def load_content(content, **options):
        Path("data").write_bytes(content if isinstance(content, bytes) else content.encode())
        return svmlab.load("data", **options)

    return load_content
