"""The grading rules of each class of part, and their serialized form."""

import json

import numpy as np
import pytest

from svmlab.i18n.language import LANGUAGES
from svmlab.questions import presentation, registry, serialization
from svmlab.questions.answer_extraction import extract_answer
from svmlab.questions.functions import Function, is_close
from svmlab.questions.parts import Choice, Custom, Numbers, Remark


def grade_value(part, answer, secret=None):
    return part.grade_answer(extract_answer({part.name: answer}, part.name, part.generate_calls(secret)), secret)


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (7, "mistake.alone"),
        (9, "form.too_large"),  # two mistakes give it
        (3, "mistake.twice"),  # one mistake gives it in two ways
        (5.26, "form.close"),
        (5.2, "mistake.one_decimal"),
        (-5.24, "form.sign"),
        (1, "form.too_small"),
        ((5, 24), "form.comma"),
        ([5.24, 1], "form.shape"),
    ],
)
def test_mistake_is_named_only_if_it_alone_produces_the_number(answer, reason):
    part = Numbers("x", 1, 5.24, [("alone", 7), ("first", 9)], [("second", 9.004), ("twice", 3), ("twice", 3)])
    assert grade_value(part, answer).reasons == (reason,)


def test_also_does_not_affect_which_draw_is_accepted():
    assert Numbers("x", 1, 5, also=[("same", 5)]).has_distinct_values()
    assert not Numbers("x", 1, 5, [("same", 5)]).has_distinct_values()
    assert grade_value(Numbers("x", 1, 5, also=[("same", 5)]), 5).status == "right"


def test_choice_accepts_common_separators_and_explains_other_input():
    order = Choice("x", 1, "LKM", "KLM", ordered=True)
    claims = Choice("x", 1, "AD", "ABCDE")
    for text in ("L-K-M", "L -> K -> M", "l → k → m", "L < K < M", "L, then K, then M", "L – K – M"):
        assert grade_value(order, text).status == "right", text
    for text in ("A & D", "A+D", "D/A", "(A) (D)"):
        assert grade_value(claims, text).status == "right", text
    for answer, reason in [("M > K > L", "letters"), ("L, K, N", "letters"), (3, "quotes"), (set("KLM"), "set")]:
        assert grade_value(order, answer).reasons == (f"form.{reason}",)
    for answer, reason in [("A", "missing"), ("ABD", "extra"), ("AB", "extra_and_missing")]:
        assert grade_value(claims, answer).reasons == (f"form.{reason}",)


def create_doubling_part(**options):
    def cases(rng):
        return [{"v": [1, 2]}, {"v": [-1, rng.integer(3, 10**6)]}]

    def match_function(function):
        return lambda case, result: is_close(result, function(case["v"]))

    mistakes = [("size", match_function(lambda v: 2 * abs(v))), ("tripled", match_function(lambda v: 3 * v))]
    mistakes += [(name, match_function(np.square)) for name in ("squared", "times_itself")]
    return Function("double", 1, cases, match_function(lambda v: 2 * v), mistakes, **options)


def test_function_mistake_is_named_only_if_it_alone_matches_every_case():
    assert grade_value(create_doubling_part(), lambda v: 2 * abs(v)).reasons == ("mistake.size", "form.fails")
    assert grade_value(create_doubling_part(), lambda v: (2 if v[0] > 0 else 3) * v).reasons == ("form.fails",)
    assert grade_value(create_doubling_part(), np.square).reasons == ("form.fails",)


def test_failing_hidden_case_is_not_revealed():
    public = [case["v"] for case in create_doubling_part().generate_calls(None)]

    def lookup_table(v):
        return 2 * v * (v.tolist() in public)

    result = grade_value(create_doubling_part(), lookup_table, "secret")
    assert grade_value(create_doubling_part(), lookup_table).status == "right" and (result.reasons, result.call) == (
        ("form.hidden",),
        "",
    )


def test_no_loops_and_banned_reject_a_function_with_right_results():
    strict_part = create_doubling_part(no_loops=True, banned=("json",))
    for answer, reason in [(lambda v: [2 * x for x in v], "loops"), (lambda v: json.loads("2") * v, "borrowed")]:
        assert grade_value(create_doubling_part(), answer).status == "right" and grade_value(
            strict_part, answer
        ).reasons == (f"form.{reason}",)
    assert grade_value(strict_part, lambda v: v + v).status == "right"


def test_failing_function_with_a_placeholder_is_unanswered():
    for unfinished in (lambda v: ..., lambda v: v * ..., lambda v: v[...]):
        assert grade_value(create_doubling_part(), unfinished).status == "unanswered"
    assert grade_value(create_doubling_part(), lambda v: 2 * v[...]).status == "right"


def test_failing_call_quotes_a_function_argument_and_indexes_a_long_case():
    def cases(rng):
        return [{"g": {"code": "lambda v: np.sum(v)"}, "v": list(range(n)), "k": 1} for n in (2, 500)]

    def truncating_sum(g, v, k):
        return g(v[:9]) + v[k]

    part = Function("f", 1, cases, lambda case, result: is_close(result, case["v"].sum() + 1), question_name="q9")
    assert eval(grade_value(part, lambda g, v, k: 0).call, {"np": np, "f": truncating_sum}) == 2
    assert grade_value(part, truncating_sum).call == 'f(*q9.inputs("f", 1))'


def test_custom_test_receives_the_secret():
    part = Custom("x", 1, lambda answer, secret: None if answer == {"dict": {"C": secret}} else Remark("seen.no"))
    assert [grade_value(part, {"C": "s"}, secret).reasons for secret in ("s", None)] == [(), ("seen.no",)]


@pytest.mark.parametrize("number", registry.get_registry().assignments["soft_margin"])
def test_serialized_rules_match_the_results_of_the_check(number):
    explanations = serialization.serialize_explanations("fa")
    for seed in range(4):
        variant = registry.generate_variant(number, "secret", seed)
        assert variant.paper_tasks
        for letter, task in variant.paper_tasks.items():
            data = json.loads(json.dumps(serialization.serialize_task(variant, letter, "fa")))
            assert data["hints"] and data["solution"] and bool(data["setting"]) == (data["task"] in ("2b", "2c"))
            for part, rules in zip(task.parts, data["parts"], strict=True):
                assert part.grade_answer({"value": str(rules["key"])}, None).status == "right"
                for wrong in (wrong for wrong in rules["wrong"] if "letters" in wrong or "mistake" in wrong["reason"]):
                    for text in wrong.get("letters") or [str(wrong["value"])]:
                        assert part.grade_answer({"value": text}, None).reasons == (wrong["reason"],)
                    assert explanations[wrong["reason"]]["html"]


def test_variant_is_determined_by_its_seed():
    parameters = [
        registry.generate_variant(3, *seed).serialize_parameters() for seed in (["ana"], ["ana"], ["ben"], ["ana", 1])
    ]
    assert parameters[0] == parameters[1] and parameters[0] not in (
        *parameters[2:],
        registry.generate_student_variant(3, "ana").serialize_parameters(),
    )


@pytest.mark.parametrize("lang", LANGUAGES)
def test_missing_message_or_section_does_not_fail_a_check(lang, tmp_path, use_search_paths):
    messages = '[mistake]\nenglish_only = { en = "Only in English.", see = "no-lesson#nowhere" }'
    (tmp_path / "words.toml").write_text(messages, encoding="utf-8")
    use_search_paths(tmp_path)
    part = Numbers("x", 1, 1, [("english_only", 2), ("nowhere", 3)])
    html = presentation.render_results_html([grade_value(part, 2), grade_value(part, 3)], lang, "../")
    assert html.count("✗") == 2 and "Only in English." in html
