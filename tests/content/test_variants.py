"""The first assignment's variants are stable, differ between ids, and have correct keys and distinct mistakes."""

import hashlib
import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.optimize import brentq

import svmlab
from svmlab.questions import registry
from svmlab.questions.answer_extraction import convert_to_plain_data
from svmlab.questions.functions import Function
from svmlab.questions.parameters import QuestionParameters
from svmlab.questions.parts import Choice, Numbers
from tests.content.helpers import list_named_mistakes, list_parts, list_question_numbers

QUESTION_NUMBERS = list_question_numbers("soft_margin")
STUDENT_IDS = [f"student{index}" for index in range(1000)]
ROUNDING_TOLERANCE = 0.005 + 1e-9  # of an answer with two decimals

get_variant = cache(registry.generate_student_variant)  # several tests use the same ids


def get_paper_parts(variant):
    """Return the parts that need no code, by name."""
    return {part.name: part for part in list_parts(variant) if not isinstance(part, Function)}


def list_number_parts(number, student_id):
    return [part for part in list_parts(get_variant(number, student_id)) if isinstance(part, Numbers)]


def is_accepted(part, answer):
    return part.grade_answer({"value": convert_to_plain_data(answer)}, None).status == "right"


# Each of these computes a question's answers from its parameters `q`, independently of the question's own code.


def solve_question_1(q):
    def compute_objective(w, xi, C):
        return 0.5 * sum(w**2) + C * sum(xi)

    norms = {letter: np.hypot(*w) for letter, w in q.fits.items()}
    assert all(np.diff(np.log(sorted(norms.values()))) > np.log(1.5))  # the plotted margins differ visibly
    true_claims = ("norm_rises", "slack_falls", "width_falls")
    return {
        "order": sorted(norms, key=norms.get),
        "width_P": 2 / np.hypot(*q.w_P),
        "objective_P": compute_objective(q.w_P, q.xi_P, q.C),
        "objective_Q": compute_objective(q.w_Q, q.xi_Q, q.C),
        "C_flip": brentq(lambda C: compute_objective(q.w_P, q.xi_P, C) - compute_objective(q.w_Q, q.xi_Q, C), 0, 1e3),
        "always_true": [letter for letter, claim in q.claims.items() if claim in true_claims],
    }


def solve_question_2(q):
    z = (q.y * (q.X @ q.w + q.b)).round(9)
    x = q.X[z.argmin()]
    label = q.y[z.argmin()]
    displacement = np.linalg.lstsq(q.w[None], [label - q.b - q.w @ x])[0]  # the shortest to the margin boundary
    regions = np.select([z >= 1, z > 0, z == 0], ["A", "B", "C"], default="D").tolist()
    assert sorted(regions) == list("ABCD")
    return {"margins": z, "slacks": svmlab.hinge_loss(z), "regions": regions, "distance": np.linalg.norm(displacement)}


def solve_question_3(q):
    losses = svmlab.hinge_loss(q.y * (q.X @ q.w + q.b))
    return {"losses": losses, "objective": svmlab.objective(q.w, q.b, q.X, q.y, q.C)}


def solve_question_4(q):
    solution_b = svmlab.fit(q.X, q.y, q.C)
    solution_c = svmlab.fit(q.x_c[:, None], q.y_c, q.C_c)
    assert solution_b.alpha == pytest.approx(q.alpha)
    assert (solution_c.alpha == q.alpha_c).all()
    regions = {f"place_{i}": {0: "AB", q.C_a: "BCD"}.get(alpha, "B") for i, alpha in enumerate(q.alpha_a, 1)}
    return regions | {
        "w_optimal": solution_b.w,
        "b_optimal": solution_b.b,
        "b_interval": solution_c.b_interval,
        "alpha_and_label": [-q.dual_coef, -1],
    }


def solve_question_5(q):
    samples = list(zip(q.X, q.y, strict=True))
    return {"P_by_hand": [[y_i * y_j * (x_i @ x_j) for x_j, y_j in samples] for x_i, y_i in samples]}


@pytest.mark.parametrize(
    ("number", "solve_question"),
    [(1, solve_question_1), (2, solve_question_2), (3, solve_question_3), (4, solve_question_4), (5, solve_question_5)],
)
@pytest.mark.slow
def test_keys_match_independent_solution(number, solve_question):
    for student_id in STUDENT_IDS[:250]:
        variant = get_variant(number, student_id)
        answers = solve_question(QuestionParameters(variant.serialize_parameters()))
        parts = get_paper_parts(variant)
        assert answers.keys() == parts.keys()
        for name, part in parts.items():
            assert is_accepted(part, answers[name]), (student_id, name)
            if isinstance(part, Numbers):
                assert np.array(part.key, float) == pytest.approx(np.array(answers[name]), abs=1e-9)
                assert is_accepted(part, np.round(answers[name], 2))
            elif not part.ordered:
                assert not is_accepted(part, part.options)


def is_unambiguous(part, mistake, value):
    """Return True if no rounded answer can match both `value` and the key or another mistake's value."""
    other_values = [
        np.array(part.key, float).ravel(),
        *(other for name, other in part.known_mistakes if name != mistake),
    ]
    return all(
        other.size != value.size or (abs(other - value) > 2 * ROUNDING_TOLERANCE).any() for other in other_values
    )


def check_mistake_explanations(part, grading_part):
    """Submit each known mistake of `part` to `grading_part`, and return how many of them are unambiguous.

    An unambiguous mistake must be named. An ambiguous one may go unnamed, but must not get another mistake's name.
    """
    unambiguous_count = 0
    for mistake, value in part.known_mistakes:
        shape = np.shape(part.key) if value.size == np.size(part.key) else value.shape
        result = grading_part.grade_answer({"value": value.round(2).reshape(shape).tolist()}, None)
        named_mistakes = list_named_mistakes(result)
        if is_unambiguous(part, mistake, value):
            unambiguous_count += 1
            assert named_mistakes == [mistake], (part.name, part.key, mistake)
        else:
            assert named_mistakes in ([], [mistake]), (part.name, part.key, mistake)
            assert result.status == "right" or result.reasons
    return unambiguous_count


@pytest.mark.parametrize("number", QUESTION_NUMBERS)
def test_known_mistake_is_named_unless_ambiguous(number):
    for student_id in STUDENT_IDS[:40]:
        parts = list_number_parts(number, student_id)
        assert parts
        for part in parts:
            assert check_mistake_explanations(part, part) > 0, (student_id, part.name)


@pytest.mark.parametrize(
    "faulty_mistakes",
    [[], [("doubled", 1), ("halved", 4)]],
    ids=["no mistake is named", "names are swapped"],
)
def test_mistake_check_detects_faulty_grading(faulty_mistakes):
    part = Numbers("x", 1, key=2, mistakes=[("halved", 1), ("doubled", 4)])
    assert check_mistake_explanations(part, part) == 2
    with pytest.raises(AssertionError, match="halved"):
        check_mistake_explanations(part, replace(part, mistakes=faulty_mistakes))


@pytest.mark.slow
def test_numbers_copied_from_another_student_score_under_15_percent():
    student_count = 200
    parts_by_student = [
        [part for number in QUESTION_NUMBERS for part in list_number_parts(number, student_id)]
        for student_id in STUDENT_IDS[:student_count]
    ]
    expected_score = 0
    for corresponding_parts in zip(*parts_by_student, strict=True):
        keys = np.array([np.ravel(part.key) for part in corresponding_parts], float)
        matches = (abs(keys[:, None] - keys.round(2)) <= ROUNDING_TOLERANCE).all(axis=2)
        match_probability = (matches.sum() - student_count) / (student_count * (student_count - 1))
        expected_score += corresponding_parts[0].points * match_probability
    assert expected_score / sum(part.points for part in parts_by_student[0]) < 0.15


@pytest.mark.parametrize("number", QUESTION_NUMBERS)
def test_question_has_20_points_and_at_most_6_for_choices(number):
    parts = list_parts(get_variant(number, "ana"))
    assert sum(part.points for part in parts) == 20
    assert sum(part.points for part in parts if isinstance(part, Choice)) <= 6


@pytest.mark.parametrize(
    ("number", "digest"),
    [(1, "4b72a693758e"), (2, "dac391f2e08b"), (3, "9a492a793a2d"), (4, "5333490117d4"), (5, "798ede9d06cc")],
)
@pytest.mark.slow
def test_variants_match_pinned_digest(number, digest):
    """Students' saved answers depend on these variants of release 1.0. If this test fails, revert the change."""
    variants = [get_variant(number, student_id) for student_id in [*STUDENT_IDS, "علی"]]
    parameters = [
        {name: value for name, value in variant.serialize_parameters().items() if name != "fits"}
        for variant in variants
    ]
    choice_keys = [part.key for variant in variants for part in list_parts(variant) if isinstance(part, Choice)]
    assert hashlib.sha256(json.dumps([parameters, choice_keys]).encode()).hexdigest()[:12] == digest


def test_variant_matches_pinned_parameters():
    assert get_variant(2, "ana").serialize_parameters() == {
        "w": [-1.2, -0.9],
        "b": -0.9,
        "X": [[-2, -2], [-3, 0], [-3, 3], [0, 0]],
        "y": [-1, 1, -1, -1],
    }


def test_equivalent_spellings_of_an_id_give_the_same_variant():
    def get_parameters(student_id):
        return get_variant(3, student_id).serialize_parameters()

    assert get_parameters(" Ali ۴۰١\u200f") == get_parameters("ali401")
    assert get_parameters("علي كيا") == get_parameters("علی\u200cکیا")
    assert get_parameters("علی\u200cکیا") != get_parameters("ali")
