"""A course's own sources: copying them, and the errors in them."""

import json
import shutil

import pytest

from svmlab.authoring.assignments import build_solution_notebooks
from svmlab.authoring.copies import RECORD_PATH, SourceKind, copy_source, describe_newer_originals
from svmlab.authoring.lessons import build_lesson_notebooks
from svmlab.authoring.outline import read_outline
from svmlab.authoring.source_checks import check_exercises, check_questions, check_sources
from svmlab.authoring.untranslated import describe_untranslated_edits
from svmlab.grading.errors import CourseError
from svmlab.material.errors import SourceError
from svmlab.questions.figures import get_prebuilt_file, list_prebuilt_figures
from svmlab.questions.registry import CONTENT_DIRECTORY, QuestionRegistry, get_registry, use_registry
from tests.adapted_course import EXAMPLE_DIRECTORY, replace_text, write_example_question
from tests.authoring.course_edits import write_settings
from tests.classroom import read_files

SETTINGS = """languages = ["en"]
lessons = ["own"]

[assignments.soft_margin]
questions = [20]
points = { "20a" = 4 }
"""
LESSON = "::: text title\n# Own\n\nSee [slack](lesson:slack).\n::: code one\nx = 1\nprint(x)\n"
CODE = f"{EXAMPLE_DIRECTORY}/question.py"
WORDS = f"{EXAMPLE_DIRECTORY}/words.toml"
CELLS = f"{EXAMPLE_DIRECTORY}/cells.md"


@pytest.fixture
def root(tmp_path):
    """A directory that counts as a course, without a gradebook."""
    (tmp_path / "nbgrader_config.py").touch()
    return tmp_path


@pytest.fixture
def source_root(root):
    write_settings(root, SETTINGS)
    write_example_question(root, "en")
    (root / "lessons").mkdir()
    (root / "lessons/11-own.md").write_text(LESSON)
    return root


def create_registry(root):
    return QuestionRegistry([CONTENT_DIRECTORY, root / "questions"])


def build_sources(root):
    """Run every check and build of `svmlab assign` in memory, and return the English lesson and assignment."""
    outline = read_outline(root)
    check_sources(root, outline)
    (lesson,) = build_lesson_notebooks("own", outline).values()
    with use_registry(create_registry(root)):
        check_questions(root, outline, outline.assignments["soft_margin"])
        return lesson, build_solution_notebooks("soft_margin", outline)["en"]


def test_files_with_bom_and_crlf_build_the_same(source_root, tmp_path_factory):
    other_root = shutil.copytree(source_root, tmp_path_factory.mktemp("windows") / "course")
    for path in ("course.toml", "lessons/11-own.md", CODE, WORDS, CELLS):
        text = (other_root / path).read_text(encoding="utf-8")
        (other_root / path).write_text(text, encoding="utf-8-sig", newline="\r\n")
    lesson, assignment = build_sources(source_root)
    assert build_sources(other_root) == (lesson, assignment)
    assert lesson["cells"][0]["source"] == "# Own\n\nSee slack."


def test_title_is_text(source_root):
    write_settings(source_root, "title = '<img src=x> $a$ {lesson:none}'\n" + SETTINGS)
    for notebook in build_sources(source_root):
        source = notebook["cells"][0]["source"]
        assert "&lt;img src=x&gt;" in source and "{lesson:none}" in source and "$" not in source


@pytest.mark.parametrize(
    ("path", "old_text", "new_text", "expected_line", "expected_text"),
    [
        ("course.toml", '"own"', '"onw"', 2, "hinge-loss"),
        ("course.toml", "[20]", "[21]", 5, "q21_"),
        ("course.toml", "[20]", "[20, 6]", 5, "build_svm"),
        ("course.toml", "20a", "20b", 6, "20a"),
        ("course.toml", "soft_margin]\nquestions = [20]", "soft]", 4, "soft_margin"),
        (WORDS, 'Pythagoras."', "Pythagoras.", 3, "TOML"),
        (WORDS, "[a]", "title = 1\n[a]", 1, "title"),
        (WORDS, "hint1.en", "hint1.fa", 3, "hint1.en"),
        (WORDS, "hint1.en", "hint2.en", 1, "hint1.en"),
        (WORDS, "{square}", "{sqare}", 4, "sqare"),
        (WORDS, "{square}", "{square", 4, "brace"),
        (WORDS, "start#recap", "start#nowhere", 8, "nowhere"),
        (CODE, "point(6)", "point(6", 6, "SyntaxError"),
        (CODE, "point(6)", "pont(6)", 6, "AttributeError"),
        (CODE, "import Numbers", "import Number", 1, "ImportError"),
        (CODE, "def draw", "def generate", 1, "def draw"),
        (CODE, "return Variant", "Variant", 5, "NoneType"),
        (CODE, '"length", 5', '"length", rng.integer(1, 9)', 5, "points"),
        (CELLS, "q20a-answer answer", "q20a-answer anwser", 3, "anwser"),
        (CELLS, "q20a-answer answer", "q20a-answer", 3, "q20a-answer answer"),
        (CELLS, "q20a-answer", "answer", 3, "q20a-answer"),
        (CELLS, "### BEGIN SOLUTION\n", "", 3, "BEGIN SOLUTION"),
        (CELLS, "::: text q20", "::: text title", 1, "twice"),
        ("lessons/11-own.md", "::: text title\n", "", 1, "::: text"),
        ("lessons/11-own.md", "::: code", ":::cod", 5, "::: code"),
        ("lessons/11-own.md", "lesson:slack", "lesson:slak", 4, "slack"),
        ("lessons/11-own.md", "See", "?? See", 4, "::"),
        ("lessons/11-own.md", "See", "{if question:1}See", 4, "{end}"),
        ("lessons/11-own.md", "print(x)", "print(x", 7, "Python"),
        ("lessons/11-own.md", "print(x)", "print(z)", 7, "z"),
        ("lessons/11-own.md", "print(x)", 'exercise("slack.none").check()', 7, "slack.none"),
    ],
)
def test_error_names_file_and_line(source_root, path, old_text, new_text, expected_line, expected_text):
    replace_text(source_root / path, old_text, new_text)
    with pytest.raises(SourceError) as raised:
        build_sources(source_root)
    assert (raised.value.file, raised.value.line_number) == (source_root / path, expected_line)
    assert expected_text in str(raised.value).partition(", line")[2]


@pytest.mark.parametrize(
    ("old_path", "new_path"),
    [
        ("lessons/11-own.md", "lessons/own.md"),
        (EXAMPLE_DIRECTORY, "questions/q20_length"),
        (EXAMPLE_DIRECTORY, "questions/soft_margin/length"),
        (EXAMPLE_DIRECTORY, "questions/soft_margin/q20-length"),
        (EXAMPLE_DIRECTORY, "questions/soft_margin/q7_length"),
        ("questions/soft_margin", "questions/soft_margin_en"),
        (CODE, f"{CODE}.txt"),
    ],
)
def test_misnamed_source_is_reported(source_root, old_path, new_path):
    write_settings(source_root, 'languages = ["en"]')
    (source_root / old_path).rename(source_root / new_path)
    with pytest.raises(SourceError) as raised:
        check_sources(source_root, read_outline(source_root))
    assert raised.value.file.is_relative_to((source_root / new_path).parent)


@pytest.mark.slow
def test_copied_questions_keep_their_variants_and_figures(root):
    for number in get_registry().questions:
        copy_source(root, SourceKind.QUESTION, str(number))
    copy_source(root, SourceKind.ASSIGNMENT, "soft_margin")
    copy_source(root, SourceKind.EXERCISES, "role-of-c")
    outline = read_outline(root)
    check_sources(root, outline)
    check_exercises(root, outline, ["role_of_c"])
    assert not [file for file in root.rglob("*.py") if "svmlab.content" in file.read_text(encoding="utf-8")]

    registry = create_registry(root)
    for number, question in registry.questions.items():
        assert question.directory.is_relative_to(root)
        original = get_registry().generate_student_variant(number, "ana")
        assert registry.generate_student_variant(number, "ana").formatted_parameters == original.formatted_parameters
    files = [get_prebuilt_file(figure, "fa") for figure in list_prebuilt_figures(registry.questions[1])]
    assert files and all(file.is_relative_to(root) and file.is_file() for file in files)


def test_rewording_in_one_language_is_reported(root):
    copy_source(root, SourceKind.QUESTION, "2")
    copy_source(root, SourceKind.LESSON, "dual")
    assert describe_untranslated_edits(root, read_outline(root)) == []
    replace_text(root / "questions/soft_margin/q2_slack/words.toml", "A classifier has", "Our classifier has")
    replace_text(root / "lessons/4-dual.md", ". The dual", ". The other problem")
    lesson_line, question_line = describe_untranslated_edits(root, read_outline(root))
    assert " title " in lesson_line and "q2.a.statement" in question_line


def test_edit_of_a_copied_module_takes_effect(root):
    copy_source(root, SourceKind.QUESTION, "2")
    with (root / "questions/soft_margin/formulas.py").open("a", encoding="utf-8") as stream:
        stream.write("raise KeyError\n")
    with use_registry(create_registry(root)), pytest.raises(SourceError) as raised:
        check_questions(root, read_outline(root), [2])
    assert raised.value.file.name == "formulas.py"


def test_import_of_a_copied_module_from_the_package_is_refused(root):
    shutil.copytree(CONTENT_DIRECTORY / "soft_margin/q3_hinge", root / "questions/soft_margin/q3_hinge")
    with pytest.raises(SourceError, match=r"from \.subgradient import"):
        check_sources(root, read_outline(root))


@pytest.mark.parametrize(
    ("kind", "name", "path"),
    [("question", "2", "questions/soft_margin/q2_slack/words.toml"), ("lesson", "dual", "lessons/4-dual.md")],
)
def test_copy_is_never_overwritten_and_newer_original_is_reported(root, kind, name, path):
    copy_source(root, SourceKind(kind), name)
    original_content = (root / path).read_bytes()
    (root / path).write_text("edited")
    files_before = read_files(root)
    with pytest.raises(CourseError):
        copy_source(root, SourceKind(kind), name)
    assert read_files(root) == files_before
    assert describe_newer_originals(root) == []

    record = json.loads((root / RECORD_PATH).read_bytes())
    record[f"{kind} {name}"][path] = "the digest in an earlier version"
    (root / RECORD_PATH).write_text(json.dumps(record))
    (line,) = describe_newer_originals(root)
    assert f"svmlab copy {kind} {name}" in line
    copy_source(root, SourceKind(kind), name)
    assert (root / path).read_text() == "edited"
    assert (root / "originals" / path).read_bytes() == original_content
    assert describe_newer_originals(root) == []
