"""The digest and the limits that a cached score depends on."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from traitlets.config import Config

from svmlab.grading.autograder import scoring, versions
from svmlab.grading.autograder.options import GraderOptions
from svmlab.grading.sandbox import shell
from svmlab.questions import registry
from svmlab.utils.course_files import PACKAGE_DIRECTORY

compute_digest = versions.compute_grader_digest.__wrapped__  # without its cache


def test_digest_changes_with_any_code_that_decides_a_score(tmp_path, monkeypatch):
    package_copy = shutil.copytree(PACKAGE_DIRECTORY, tmp_path / "svmlab", ignore=shutil.ignore_patterns("__pycache__"))
    digests = [compute_digest()]
    monkeypatch.setattr(versions, "PACKAGE_DIRECTORY", package_copy)
    assert compute_digest() == digests[0]
    question_directory = registry.get_registry().questions[2].directory
    files = [scoring.__file__, shell.__file__, question_directory / "question.py", question_directory / "words.toml"]
    for file in files:
        with (package_copy / Path(file).relative_to(PACKAGE_DIRECTORY)).open("a") as stream:
            stream.write("\n")
        digests.append(compute_digest())
    assert len(set(digests)) == len(files) + 1


def test_digest_changes_with_a_library_or_pythons_minor_version(monkeypatch):
    digests = [compute_digest()]
    get_version = versions.metadata.version
    monkeypatch.setattr(versions.metadata, "version", lambda name: "0" if name == "numpy" else get_version(name))
    digests.append(compute_digest())
    monkeypatch.setattr(sys, "version_info", (3, 99, 0))
    digests.append(compute_digest())
    assert len(set(digests)) == 3


@pytest.mark.parametrize(
    "settings",
    [
        {"Grader": {"seconds": 5}},
        {"Grader": {"idle_seconds": 5}},
        {"Grader": {"memory_mb": 5}},
        {"Execute": {"timeout": 5}},
    ],
)
def test_text_of_the_limits_changes_with_each_limit(settings):
    assert str(GraderOptions(config=Config(settings)).limits) != str(GraderOptions().limits)


@pytest.mark.parametrize("options", [{"seconds": 30}, {"confine": False}])
def test_text_of_the_limits_ignores_an_explicit_default_and_isolation(options):
    assert str(GraderOptions(config=Config(Grader=options)).limits) == str(GraderOptions().limits)


def test_versions_and_submission_import_no_slow_library():
    code = "import sys, svmlab.grading.autograder.versions, svmlab.grading.autograder.submission; print(*sys.modules)"
    modules = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "msgspec" in modules
    assert modules.isdisjoint({"IPython", "nbformat", "nbgrader", "numpy"})
