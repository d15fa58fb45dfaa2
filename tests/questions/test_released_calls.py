"""The points, version and stamp that a released notebook passes to `svmlab.question`, in a student's kernel."""

import shutil

import pytest

import svmlab
from svmlab.i18n.translation import translate, translate_html
from svmlab.material.course_material import CourseMaterial
from svmlab.questions import notebook_api, presentation, stamps
from svmlab.questions.availability import UnavailableQuestionError
from svmlab.questions.comparison import has_same_keys
from svmlab.questions.registry import CONTENT_DIRECTORY, QuestionRegistry, use_registry
from svmlab.questions.source_files import compute_question_version, list_dependency_files
from tests.adapted_course import EXAMPLE_DIRECTORY, replace_text, write_example_question


@pytest.fixture
def registry():
    with use_registry(stock_registry := QuestionRegistry()):
        yield stock_registry


@pytest.fixture
def displayed(monkeypatch):
    """The MIME bundles that the notebook's objects display."""
    bundles = []
    monkeypatch.setattr(notebook_api, "display", lambda bundle, **options: bundles.append(bundle))
    return bundles


def create_registry(directory, **options):
    material = CourseMaterial(directory)
    return QuestionRegistry([CONTENT_DIRECTORY, *material.question_paths], material=material, **options)


@pytest.mark.parametrize("lang", ["en", "fa"])
def test_released_points_are_shown_everywhere(registry, displayed, lang, monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NBGRADER_EXECUTION", "validate")
    question = svmlab.question(1, "ana", lang, points={"b": 4}, stamp="abc")
    first_part = registry.generate_student_variant(1, "ana").tasks["b"].parts[0]
    exec("q.show('b'); q.check('b')", {"q": question, first_part.name: float(first_part.key)})
    practice = svmlab.practice(1, lang)
    practice.fields[first_part.name].value = str(float(practice.variant.tasks["b"].parts[0].key))
    practice.children[1].children[-3].children[0].click()

    total = translate("question.total", lang, score="0.57", points="4")
    statement = displayed[0]["text/html"]
    check = displayed[-1]
    assert translate_html("question.task", lang, task="1b", points=4) in statement
    for text in (check["text/html"], check["text/plain"], capsys.readouterr().err, practice.results["b"].value):
        assert total in text and text.count("0.57") == 1
    assert practice.variant.tasks["b"].points == 4


def test_exact_part_points_are_shown_without_a_total(registry, displayed):
    exec("q.check('b')", {"q": svmlab.question(1, "ana", points={"b": 7})})
    text = displayed[-1]["text/plain"]
    assert "(0/1)" in text and "Total" not in text


def test_released_call_overrides_an_outdated_bundle_points(displayed, tmp_path):
    with use_registry(create_registry(tmp_path, task_points={(1, "b"): 4})):
        svmlab.question(1, "ana", stamp="abc").show("b")
    assert "14 points" in displayed[0]["text/html"]


def test_practice_offers_only_the_course_tasks(tmp_path):
    with use_registry(create_registry(tmp_path, task_points={(1, "b"): 4})):
        assert list(svmlab.practice(1).results) == ["b"]
        dropped_practice = svmlab.practice(2)
    assert not dropped_practice.fields
    assert translate("practice.dropped", number=2) in dropped_practice.children[0].value


@pytest.mark.parametrize("lang", ["en", "fa"])
@pytest.mark.parametrize("number", [2, 20])
def test_missing_question_or_version_names_the_bundle(registry, number, lang):
    with pytest.raises(UnavailableQuestionError, match=r"svmlab lab --bundle FILE\.zip.*Colab"):
        svmlab.question(number, "ana", lang, version="0123456789", stamp="abc")


def test_version_must_equal_the_loaded_one(tmp_path):
    write_example_question(tmp_path)
    shutil.copytree(CONTENT_DIRECTORY / "soft_margin/q2_slack", tmp_path / "questions/soft_margin/q2_slack")
    with use_registry(course_registry := create_registry(tmp_path)):
        version = course_registry.compute_version(20)
        assert len(svmlab.question(20, "ana", version=version, stamp="abc").w) == 2
        with pytest.raises(UnavailableQuestionError):
            svmlab.question(2, "ana", stamp="abc")  # released with the built-in question
        replace_text(tmp_path / EXAMPLE_DIRECTORY / "words.toml", "Pythagoras", "a triangle")
        with pytest.raises(UnavailableQuestionError):
            svmlab.question(20, "ana", version=version, stamp="abc")


def test_version_covers_imported_modules_but_not_cells_or_line_endings(tmp_path):
    write_example_question(tmp_path)
    directory = tmp_path / EXAMPLE_DIRECTORY
    search_path = tmp_path / "questions"
    (directory.parent / "shared.py").write_text("REACH = 6\n")
    (directory.parent / "unused.py").write_text("")
    (directory.parent / "table.csv").write_text("1")
    replace_text(directory / "question.py", "\n\ndef draw", "from ..shared import REACH\ndef draw")
    names = {file.name for file in list_dependency_files(search_path, [20])}
    assert names == {"question.py", "words.toml", "shared.py", "table.csv"}

    version = compute_question_version([search_path], 20)
    (directory / "cells.md").unlink()
    (directory.parent / "shared.py").write_bytes(b"REACH = 6\r\n")
    assert compute_question_version([search_path], 20) == version
    (directory.parent / "shared.py").write_text("DATA = 'table.csv'\n")
    data_version = compute_question_version([search_path], 20)
    (directory.parent / "table.csv").write_text("2")
    assert len({version, data_version, compute_question_version([search_path], 20)}) == 3


@pytest.mark.parametrize(
    ("addition", "is_same"), [("\n\n# A comment.\n'A docstring.'\n", True), ("\nTOLERANCE = 1\n", False)]
)
def test_function_keys_are_compared_by_syntax_tree(tmp_path, addition, is_same):
    directory = shutil.copytree(CONTENT_DIRECTORY / "build_svm/q6_gram", tmp_path / "questions/build_svm/q6_gram")
    with open(directory / "question.py", "a") as stream:
        stream.write(addition)
    result = has_same_keys(QuestionRegistry(), create_registry(tmp_path), number=6, letters=["a"], student_id="ana")
    assert result is is_same


def test_persian_only_course_defaults_to_persian(tmp_path, displayed):
    (tmp_path / "course.toml").write_text('languages = ["fa"]')
    with use_registry(create_registry(tmp_path)):
        svmlab.question(1, "ana").show("b")
        assert svmlab.practice(2).lang == "fa"
    assert 'lang="fa"' in displayed[0]["text/html"]


def test_dropped_lesson_has_no_link(tmp_path):
    write_example_question(tmp_path)
    with use_registry(create_registry(tmp_path)):
        assert presentation.find_section_link("mistake.length_squared", "en").url.endswith("start.ipynb#cell-id=recap")
    (tmp_path / "course.toml").write_text("lessons = []")
    with use_registry(create_registry(tmp_path)):
        assert presentation.find_section_link("mistake.length_squared", "en") is None


@pytest.mark.parametrize(
    "code",
    [
        "q1 = svmlab.question(1, student_id)",
        "q1 = svmlab.question(1, str(student_id), lang='fa'); q1.show('a')",
        "q1 = svmlab.question(\n    number=1,\n    student_id=student_id,\n)",
    ],
)
def test_keywords_round_trip(code):
    keywords = {"points": {"b": 4}, "stamp": "abc"}
    stamped_code = stamps.replace_keywords(code, lambda number: keywords)
    compile(stamped_code, "cell", "exec")
    assert stamps.list_stamps(stamped_code) == ["abc"]
    assert stamps.replace_keywords(stamped_code, lambda number: keywords) == stamped_code
    assert stamps.remove_keywords(stamped_code) == code
