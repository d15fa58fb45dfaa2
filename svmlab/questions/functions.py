"""The part whose answer is a function: the cases that it is called with, and how its results are graded."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from svmlab.questions.answer_extraction import build_arguments
from svmlab.questions.answer_parsing import AnswerFormatError, format_value, is_blank, parse_numbers
from svmlab.questions.answers import Case, Evaluation, ExtractedAnswer
from svmlab.questions.parts import Part, Remark
from svmlab.questions.random_generator import RandomGenerator
from svmlab.questions.results import PartResult, PartStatus

PUBLIC_SEED = "public"  # Changing it changes the cases of every visible check.
MAX_ARGUMENTS_LENGTH = 700  # in characters; longer arguments are shown as a call of `.inputs`
MAX_RESULT_LENGTH = 400  # in characters
# A predicate raises one of these if the student's result has an unexpected type or shape.
_MALFORMED_RESULT_ERRORS = (ValueError, TypeError, LookupError, ArithmeticError, AttributeError)

type ResultPredicate = Callable[[Case, Any], bool]  # of a case, with its lists as arrays, and the student's result


class RaisedError(str):
    """The result that a predicate receives if the student's function raised an exception: "ValueError: …"."""

    function_names: Sequence[str] = ()  # the names of the innermost functions in the traceback


class _Trial(NamedTuple):
    case: Case
    result: Any  # plain data, or a RaisedError


@dataclass(frozen=True)
class Function(Part):
    """A function, which is right if its result is accepted for every case.

    Each predicate takes `(case, result)`. `case` has its lists as float arrays. `result` is plain data (see
    `convert_to_plain_data` in answer_extraction.py) or a `RaisedError`. A predicate that raises because the result
    has the wrong type or shape counts as False.

    Attributes
    ----------
    name, points
        As in `Part`.
    cases
        `cases(rng)` returns a list of dictionaries, each with the arguments of one call in positional order. A list
        is passed as a float array, and {"code": "lambda v: …"} as that function. Put the smallest cases first, since
        the check shows the first that fails.
    accepts
        The predicate that is True for a right result.
    mistakes
        Pairs of a mistake's name in [mistake] and a predicate that is True for the result that the mistake produces.
        A mistake is named if it alone is True for every case, including the cases that pass.
    aspect
        What this part tests, if several parts have the same `name`. It is shown after the name.
    shown
        For a function that returns several values: the slice of them that a failure shows, under the name `aspect`.
    observations
        `observations(case, result)` returns a `Remark` that describes the first failure without claiming a cause,
        or None. It applies if no mistake is named.
    no_loops
        True to reject a function that loops in Python, even if its results are right.
    banned
        The names of the top-level packages that the function must not call. svmlab is always banned.
    patterns
        Broader pairs like `mistakes`, which are tried if none of `mistakes` can be named.
    question_name
        The notebook's variable for the question, such as "q5". The registry sets it.
    """

    cases: Callable[[RandomGenerator], list[Case]]
    accepts: ResultPredicate
    mistakes: Sequence[tuple[str, ResultPredicate]] = ()
    aspect: str = ""
    shown: slice | None = None
    observations: Callable[[Case, Any], Remark | None] | None = None
    no_loops: bool = False
    banned: Sequence[str] = ()
    patterns: Sequence[tuple[str, ResultPredicate]] = ()
    question_name: str = ""

    def generate_calls(self, secret: str | None) -> list[Case]:
        """Return the cases to call the student's function with. Each is a dictionary of arguments by name.

        The public cases, which have a fixed seed, come first. Unless `secret` is None or empty, the hidden cases that
        it seeds follow.
        """
        public_cases = _generate_cases(self.cases, PUBLIC_SEED)
        hidden_cases = _generate_cases(self.cases, secret) if secret else []
        return public_cases + hidden_cases

    def grade_answer(self, answer: ExtractedAnswer, secret: str | None) -> PartResult:
        """Return the result for `answer`, which holds the student's function's results for `generate_calls(secret)`.

        The part is right if `accepts` holds for every case, and the function calls no banned package and obeys
        `no_loops`. It is unanswered if the function is undefined or empty, or fails while its code still contains
        `...`. Otherwise it is wrong, with remarks that explain why.
        """
        evaluations: Sequence[Evaluation] = answer.get("results", [answer])
        cases = self.generate_calls(secret)
        if all("error" not in evaluation and is_blank(evaluation.get("value")) for evaluation in evaluations):
            return self._grade_blank_results(answer)
        if len(evaluations) != len(cases):
            return self.create_result(PartStatus.WRONG, Remark("form.error", {"error": answer.get("error", "")}))
        if package := self._find_banned_package(answer):
            return self.create_result(PartStatus.WRONG, Remark("form.borrowed", {"package": package}))
        trials = list(map(_Trial, cases, map(_get_result, evaluations)))
        for index, trial in enumerate(trials):
            if not _apply_to_trial(self.accepts, trial):
                if answer.get("has_placeholder"):
                    return self.create_result(PartStatus.UNANSWERED, Remark("form.unfinished"))
                return self._explain_failure(trials, index)
        if self.no_loops and answer.get("has_loop"):
            return self.create_result(PartStatus.WRONG, Remark("form.loops"))
        return self.create_result(PartStatus.RIGHT)

    def find_suppressed_error(self, answer: ExtractedAnswer, secret: str | None) -> Exception | None:
        """Return the exception that `accepts` raised for the first failing case, which `grade_answer` suppresses.

        Its cause is a malformed result or a bug in `accepts`. Return None if no case fails, or if the first failure is
        a plain rejection, an AnswerFormatError, a blank result or an error in the student's function.
        """
        results = map(_get_result, answer.get("results", []))
        for case, result in zip(self.generate_calls(secret), results, strict=False):
            if isinstance(result, RaisedError) or is_blank(result):
                return None
            try:
                with np.errstate(all="ignore"):
                    if not self.accepts(build_arguments(case), result):
                        return None
            except AnswerFormatError:
                return None
            except _MALFORMED_RESULT_ERRORS as error:
                return error
        return None

    def _grade_blank_results(self, answer: ExtractedAnswer) -> PartResult:
        """Grade a function that is undefined or that returned a blank value, such as None, for every case.

        It is wrong, for a missing return value, if it has a body without `...`. Otherwise it is unanswered.
        """
        if answer.get("has_placeholder"):
            return self.create_result(PartStatus.UNANSWERED, Remark("form.unfinished"))
        if answer.get("has_body"):
            return self.create_result(PartStatus.WRONG, Remark("form.no_return"))
        return self.create_result(PartStatus.UNANSWERED)

    def _find_banned_package(self, answer: ExtractedAnswer) -> str | None:
        """Return "svmlab" if the student's function called svmlab, or else the first item of `banned` that it called.

        Return None if it called neither.
        """
        if answer.get("calls_svmlab"):
            return "svmlab"
        called_packages = answer.get("packages", [])
        return next((package for package in self.banned if package in called_packages), None)

    def _explain_failure(self, trials: list[_Trial], failed_index: int) -> PartResult:
        """Return the WRONG result for a function whose first failure is `trials[failed_index]`.

        It names the mistake if exactly one matches, or else has the remark from `observations`, if any. For a public
        case it also shows the call and its result. A hidden case is never shown.
        """
        failed_trial = trials[failed_index]
        cause = self._find_unique_mistake(trials)
        if cause is None and self.observations:
            cause = _apply_to_trial(self.observations, failed_trial)
        remarks = [cause] if cause else []
        if failed_index >= len(self.generate_calls(None)):
            return self.create_result(PartStatus.WRONG, *remarks, Remark("form.hidden"))
        remarks.append(self._describe_result(failed_trial.result))
        return self.create_result(PartStatus.WRONG, *remarks, call=self._format_call(failed_index))

    def _find_unique_mistake(self, trials: list[_Trial]) -> Remark | None:
        """Return the remark "mistake.NAME" if NAME is the only mistake whose predicate holds for all of `trials`.

        `mistakes` is searched first, and `patterns` only if `mistakes` gives no name or several. Return None if neither
        gives exactly one name.
        """
        for mistakes in (self.mistakes, self.patterns):
            names = {name for name, predicate in mistakes if all(_apply_to_trial(predicate, trial) for trial in trials)}
            if len(names) == 1:
                return Remark(f"mistake.{names.pop()}")
        return None

    def _describe_result(self, result: Any) -> Remark:
        """Return the remark that quotes what the student's function returned or raised.

        If `shown` is set and `result` is a long enough list, only that slice is quoted. A returned value is truncated
        to MAX_RESULT_LENGTH characters.
        """
        if isinstance(result, RaisedError):
            return Remark("form.raises", {"error": str(result)})
        if self.shown and isinstance(result, list) and len(result) >= self.shown.stop:
            text = f"{self.aspect} = {', '.join(map(format_value, result[self.shown]))}"
        else:
            text = format_value(result)
        if len(text) > MAX_RESULT_LENGTH:
            text = f"{text[:MAX_RESULT_LENGTH]} …"
        return Remark("form.fails", {"result": text})

    def _format_call(self, case_index: int) -> str:
        """Return Python source that calls the student's function with the public case `case_index`.

        If `question_name` is set and the arguments' text exceeds MAX_ARGUMENTS_LENGTH characters, the source gets them
        from the notebook's question object, as in `f(*q7.inputs(…))`.
        """
        case = self.generate_calls(None)[case_index]
        arguments = "".join(f"    {_format_argument(value)},  # {name}\n" for name, value in case.items())
        if self.question_name and len(arguments) > MAX_ARGUMENTS_LENGTH:
            return f'{self.name}(*{self.question_name}.inputs("{self.label}", {case_index}))'
        return f"{self.name}(\n{arguments})"


def is_close(answer: Any, key: Any, tolerance: float = 1e-6) -> bool:
    """Return True if each entry of `answer` is within `tolerance * (1 + |key|)` of `key`.

    Raise AnswerFormatError if `answer` is not finite numbers in the shape of `key`.
    """
    errors = abs(parse_numbers(answer, np.shape(key)) - key)
    return bool((errors <= tolerance * (1 + np.abs(key))).all())


def match_correct_or(accepts: ResultPredicate, is_mistaken: ResultPredicate) -> ResultPredicate:
    """Return a predicate of (case, result) that is True if `accepts` or `is_mistaken` is True.

    It identifies a mistake that affects only some cases. If either predicate raises because the result is malformed,
    that predicate counts as False.
    """

    def is_match(case: Case, result: Any) -> bool:
        """Return True if `accepts` or `is_mistaken` holds. An error for a malformed `result` counts as False."""
        for predicate in (accepts, is_mistaken):
            with suppress(*_MALFORMED_RESULT_ERRORS):
                if predicate(case, result):
                    return True
        return False

    return is_match


def match_error_message(*phrases: str) -> ResultPredicate:
    """Return a predicate that is True for a RaisedError that contains one of `phrases`."""
    return lambda case, result: isinstance(result, RaisedError) and any(phrase in result for phrase in phrases)


def _get_result(evaluation: Evaluation) -> Any:
    """Return the value of `evaluation`, or its error as a RaisedError."""
    if "error" not in evaluation:
        return evaluation.get("value")
    error = RaisedError(evaluation["error"])
    error.function_names = evaluation.get("function_names", ())
    return error


def _format_argument(value: Any) -> str:
    """Return Python source for the argument that `build_arguments` makes of `value`."""
    if isinstance(value, list):
        return f"np.array({np.array(value, float).tolist()})"
    if isinstance(value, dict):
        return value["code"]
    return repr(value.item() if isinstance(value, np.generic) else value)


@lru_cache(maxsize=128)
def _generate_cases(generate: Callable[[RandomGenerator], list[Case]], seed: str) -> list[Case]:
    """Return the cases that `generate` produces from `seed`. The list is cached, so callers must not mutate it."""
    return generate(RandomGenerator(seed))


def _apply_to_trial[T](function: Callable[[Case, Any], T], trial: _Trial) -> T | None:
    """Return `function(arguments, trial.result)`, where `arguments` is `trial.case` converted by `build_arguments`.

    Return None if it raises one of _MALFORMED_RESULT_ERRORS, as it does for a result of the wrong type or shape.
    NumPy's floating-point warnings are suppressed.
    """
    try:
        with np.errstate(all="ignore"):
            return function(build_arguments(trial.case), trial.result)
    except _MALFORMED_RESULT_ERRORS:
        return None
