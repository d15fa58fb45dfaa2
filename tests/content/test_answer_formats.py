"""The formats in which students enter numbers and letters."""

from decimal import Decimal
from fractions import Fraction

import cvxopt
import numpy as np
import pytest

from svmlab.questions.parts import Choice, Numbers
from tests.content.helpers import grade_value


@pytest.mark.parametrize(
    ("key", "correct_answers", "wrong_answers"),
    [
        (
            Fraction(2, 3),
            [
                0.67,
                2 / 3,
                Fraction(2, 3),
                Decimal("0.667"),
                "2 / 3",
                "۰٫۶۷",
                "۰/۶۷",
                "0,67",
                [0.67],
                np.float32(2 / 3),
                cvxopt.matrix(2 / 3),
            ],
            [0.66, 0.7, np.nan, np.inf, "nan", "1/0", "۲/۳", [0.67, 0.67], "two", 0.67j, object()],
        ),
        (
            [1, -0.5],
            [
                (1, -0.5),
                np.array([[1], [-0.5]]),
                cvxopt.matrix([1, -0.5]),
                "[1, −1/2]",
                "۱، -۰٫۵",
                ["1", Fraction(-1, 2)],
            ],
            [
                1,
                [1],
                [-0.5, 1],
                [1, np.nan],
                [1, -0.5, 0],
                {1, -0.5},
                [[1, -0.5]] * 2,
                [1, [2, 3]],
                [1, None],
                np.zeros(10**6),
            ],
        ),
        (
            [[1, 2], [3, 4]],
            [cvxopt.matrix([[1, 3], [2, 4]]), cvxopt.sparse([[1, 3], [2, 4]]), "1 2; 3 4"],
            [[1, 2, 3, 4], [[1, 3], [2, 4]]],
        ),
        ("AC", ["ca", "A, c", ["a", "C"], {"A", "C"}, "A and C", "A و C"], ["A", "ABCD", "all", 3, ["A", 3]]),
    ],
)
def test_answer_is_graded_by_value_in_any_format(key, correct_answers, wrong_answers):
    part = Choice("x", 1, key=key, options="ABCD") if isinstance(key, str) else Numbers("x", 1, key=key)
    assert [grade_value(part, answer).status for answer in correct_answers] == ["right"] * len(correct_answers)
    assert [grade_value(part, answer).status for answer in wrong_answers] == ["wrong"] * len(wrong_answers)
    assert {grade_value(part, blank).status for blank in (None, ..., " ")} == {"unanswered"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("3/4", 0.75),
        ("۳ / ۴", 0.75),
        ("۱٫۵/۲", 0.75),
        ("۰/۷۵", 0.75),
        ("-٠/٧٥", -0.75),
        ("0 / 4", 0),
        ("10/4", 2.5),
        *[(ambiguous_text, None) for ambiguous_text in ("0/4", "-0/75", "۱/۵", "۱۰/۵", "١/٥", "۰/۵، ۱/۵", "1, 0/4")],
    ],
)
def test_slash_is_parsed_only_if_unambiguous(text, expected):
    """A slash is a fraction bar, and also the decimal separator in Persian."""
    result = grade_value(Numbers("x", 1, key=expected or 0), text)
    if expected is None:
        assert (result.status, result.reasons) == ("wrong", ("form.slash",))
    else:
        assert (result.status, result.reasons) == ("right", ())
