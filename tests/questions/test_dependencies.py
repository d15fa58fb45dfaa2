"""The engine is independent of the subject, and the grader reaches it through one adapter."""

import ast
import re

import pytest

from svmlab.utils.course_files import PACKAGE_DIRECTORY

ENGINE_FILES = sorted((PACKAGE_DIRECTORY / "questions").rglob("*.py"))
ENGINE_DEPENDENCIES = (
    "svmlab.questions",
    "svmlab.i18n",
    "svmlab.material",
    "svmlab.rendering",
    "svmlab.utils",
    "svmlab.visualization.static_fallback",
)
SUBJECT_TERM = re.compile(
    r"\b(svms?|hinge|slacks?|dual|gram|kkt|rbf|smo|alpha|classifiers?|hyperplanes?|support[ _]vectors?|soft.margin)\b",
    re.IGNORECASE,
)
ADAPTER_FILE = PACKAGE_DIRECTORY / "grading/autograder/question_adapter.py"
LOADER_FILE = PACKAGE_DIRECTORY / "grading/course_questions.py"  # It creates a course's registry.
# The protocol's value types, and the modules that handle only a notebook's text or a question's files.
PLAIN_MODULES = {"answers", "results", "student_ids", "stamps", "source_files"}
WORKER_MODULES = {"answer_extraction", "parameters", "start"}


def list_imports(source):
    """Return the dotted name of each import from svmlab in `source`, including those inside functions."""
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [f"{node.module}.{alias.name}" for alias in node.names]
    return [name for name in names if name.startswith("svmlab.")]


def list_subject_imports(source):
    return [name for name in list_imports(source) if not name.startswith(ENGINE_DEPENDENCIES)]


def find_engine_modules(source):
    return {name.split(".")[2] for name in list_imports(source) if name.startswith("svmlab.questions.")}


def test_engine_imports_no_content_or_mathematics():
    assert list_subject_imports("from svmlab import fit\nimport svmlab.content") == ["svmlab.fit", "svmlab.content"]
    assert ENGINE_FILES
    for file in ENGINE_FILES:
        assert not list_subject_imports(file.read_bytes()), file


def test_engine_code_messages_and_templates_have_no_svm_term():
    assert SUBJECT_TERM.findall("The SVM's slack, in svmlab") == ["SVM", "slack"]
    template_files = list((PACKAGE_DIRECTORY / "rendering/templates/questions").glob("*.html"))
    assert template_files
    for file in [*ENGINE_FILES, *template_files, PACKAGE_DIRECTORY / "i18n/catalog/questions.toml"]:
        assert not SUBJECT_TERM.findall(file.read_text(encoding="utf-8")), file


def test_grading_imports_the_engine_only_through_the_adapter():
    assert "registry" in find_engine_modules(ADAPTER_FILE.read_bytes())
    files = set((PACKAGE_DIRECTORY / "grading").rglob("*.py")) - {ADAPTER_FILE}
    assert files
    for file in files:
        allowed_modules = PLAIN_MODULES | WORKER_MODULES if file.parent.name == "sandbox" else PLAIN_MODULES
        if file == LOADER_FILE:
            allowed_modules = allowed_modules | {"registry"}
        assert find_engine_modules(file.read_bytes()) <= allowed_modules, file


@pytest.mark.parametrize(
    "source",
    [
        "import svmlab.questions.parts",
        "from svmlab.questions import parts",
        "def f():\n    from svmlab.questions.parts import Part",
    ],
)
def test_each_form_of_an_engine_import_is_detected(source):
    assert find_engine_modules(source) == {"parts"}
