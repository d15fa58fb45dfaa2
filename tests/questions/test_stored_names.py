"""Seeds and names that users' files depend on. The digests are those of svmlab 2.0."""

import hashlib
import json

import pytest

import svmlab
from svmlab.authoring.quiz.variants import generate_quiz_variant
from svmlab.content.soft_margin.q3_hinge.question import HINGE
from svmlab.grading.autograder.templates import find_language_calls
from svmlab.i18n.translation import translate
from svmlab.questions import registry
from svmlab.questions.answer_extraction import extract_answer
from svmlab.questions.practice import Practice
from svmlab.questions.start import set_up
from svmlab.utils.course_files import MATERIAL_DIRECTORY, PACKAGE_DIRECTORY


def compute_digest(value):
    return hashlib.sha256(json.dumps(value, default=float).encode()).hexdigest()[:12]


def test_student_seed_is_unchanged():
    assert compute_digest(registry.generate_student_variant(2, "ana").serialize_parameters()) == "908fabce1168"


def test_general_seed_is_unchanged():
    assert compute_digest(registry.generate_variant(2, "secret", 0).serialize_parameters()) == "85a31c954949"


def test_seeds_of_the_visible_and_hidden_inputs_are_unchanged():
    assert compute_digest(HINGE.generate_calls(None)) == "4cf0a4bfc2e9"
    assert compute_digest(HINGE.generate_calls("secret")) == "a8d127e8f3a6"


def test_seed_of_a_quizs_option_order_is_unchanged():
    options = [generate_quiz_variant(1, "secret", index).tasks["c"].options for index in range(3)]
    assert compute_digest(options) == "d178e9ed5302"


@pytest.mark.parametrize("language", ["en", "fa"])
def test_grader_recognizes_each_call_that_sets_a_notebooks_language(language):
    cells = json.loads((MATERIAL_DIRECTORY / f"exercises/soft_margin_{language}/questions.ipynb").read_bytes())["cells"]
    sources = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    for function in (svmlab.use_language, set_up):
        calls = [source for source in sources if f"{function.__name__}(" in source]
        assert calls
        assert find_language_calls(calls) == [language] * len(calls)


def test_only_the_stub_directory_is_exempt_from_counting_as_svmlab_code():
    def is_svmlab_call(directory_name, stub_directory):
        function = eval(compile("lambda: 1", str(PACKAGE_DIRECTORY / directory_name / "module.py"), "eval"))
        answer = extract_answer({"f": function}, "f", [{}], stub_directory=str(PACKAGE_DIRECTORY / stub_directory))
        return answer["calls_svmlab"]

    assert not is_svmlab_call("renamed", stub_directory="renamed")
    assert is_svmlab_call("grading", stub_directory="renamed")


def test_practice_buttons_are_labelled_from_the_catalog():
    widget = Practice(2, "en")
    task_labels = [translate(f"practice.{name}", "en") for name in ("check", "hint", "solution")]
    expected = [*task_labels * len(widget.variant.paper_tasks), translate("practice.again", "en")]
    assert list_button_labels(widget) == expected
    assert len(set(expected)) == 4


def list_button_labels(widget):
    if hasattr(widget, "on_click"):
        return [widget.description]
    return [label for child in getattr(widget, "children", ()) for label in list_button_labels(child)]
