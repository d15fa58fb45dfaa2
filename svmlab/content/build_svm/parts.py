"""Constructors for the assignment's `Function` parts, their predicates and their observations."""

from collections.abc import Callable
from functools import partial
from typing import Any

from svmlab.questions.functions import Function, RaisedError, ResultPredicate, is_close
from svmlab.questions.parts import Case, Remark

type FailureDescriber = Callable[[Case, Any], Remark | None]

# A `Function` whose answer may not call the packages that already implement an SVM.
create_function_part = partial(Function, banned=("sklearn", "libsvm"))


def match_formula(formula: Callable[..., Any], **overrides: Any) -> ResultPredicate:
    """Return a predicate that holds if the result is close to `formula`'s value.

    `formula` gets the case's arguments by keyword. `overrides` replaces some of them, or adds others.
    """
    return lambda case, result: is_close(result, formula(**case | overrides))


def skip_raised_errors(describe_failure: FailureDescriber) -> FailureDescriber:
    """Wrap `describe_failure` to return None if the student's function raised, since the check shows that error."""
    return lambda case, result: None if isinstance(result, RaisedError) else describe_failure(case, result)
