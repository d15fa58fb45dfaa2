"""Names the mistake in a wrong answer whose value, in the student's variant, fits several known mistakes.

Where f(x) ≥ 0 at every point, for example, "the label is missing" and "the absolute value was taken" give the same
margins. If code computed the answer, running that code on other variants tells the mistakes apart. No score changes.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from svmlab.grading.autograder.execution_plan import PartCheck
from svmlab.grading.autograder.question_protocol import QuestionEngine, QuestionVariant
from svmlab.grading.sandbox.execution import run_requests
from svmlab.grading.sandbox.protocol import Outcome, ProbeAnswer, Request
from svmlab.grading.sandbox.server import Server
from svmlab.grading.sandbox.session import WorkerSetup
from svmlab.questions.results import PartResult, PartStatus

DIAGNOSIS_SEED = "diagnosis"
MAX_OTHER_VARIANTS = 6


@dataclass(frozen=True)
class NotebookRun:
    """The requests that were sent for a notebook, their outcomes, and what is needed to send them again."""

    requests: Sequence[Request]
    outcomes: Sequence[Outcome]
    server: Server
    setup: WorkerSetup


def identify_mistake(
    result: PartResult, check: PartCheck, run: NotebookRun, *, request_index: int, engine: QuestionEngine
) -> PartResult:
    """Return a result that names the one known mistake behind a wrong answer, or else `result` unchanged.

    `run.requests[request_index]` is the request that read the answer. The notebook is run again in new workers, on up
    to MAX_OTHER_VARIANTS other variants of the question, until exactly one mistake fits every value. Nothing is run if
    `result` is not WRONG, already names a mistake or fits none, or if an earlier request stopped the worker. The score
    never changes.
    """
    part = check.part
    is_named = any(reason.startswith("mistake.") for reason in result.reasons)
    has_stopped = any(outcome.stop_reason for outcome in run.outcomes[:request_index])
    if result.status is not PartStatus.WRONG or is_named or has_stopped:
        return result
    answer = run.outcomes[request_index].answer.get("value")
    candidates = part.find_fitting_mistakes(answer)
    for variant_index in range(MAX_OTHER_VARIANTS):
        if not candidates:
            break
        variant = engine.generate_variant(check.task.number, DIAGNOSIS_SEED, variant_index)
        other_answer = _compute_answer(run, request_index, number=check.task.number, variant=variant)
        if other_answer == answer:  # The student typed the numbers.
            break
        candidates &= _find_fitting_mistakes(variant, check, other_answer)
        if len(candidates) == 1:
            return PartResult(part.label, part.points, PartStatus.WRONG, reasons=(f"mistake.{candidates.pop()}",))
    return result


def _compute_answer(run: NotebookRun, request_index: int, *, number: int, variant: QuestionVariant) -> Any:
    """Return the answer that `run.requests[request_index]` reads when question `number` is `variant`.

    The cells before that request are run again in a new worker. The result is None if the request finds no value.
    """
    cell_requests = [request for request in run.requests[:request_index] if not isinstance(request, ProbeAnswer)]
    parameters = run.setup.question_parameters | {number: variant.serialize_parameters()}
    setup = replace(run.setup, question_parameters=parameters)
    outcomes = run_requests([*cell_requests, run.requests[request_index]], run.server, setup)
    return outcomes[-1].answer.get("value")


def _find_fitting_mistakes(variant: QuestionVariant, check: PartCheck, answer: Any) -> set[str]:
    """Return the names of the known mistakes that give `answer` in `variant`, for the part that `check` grades.

    The set is empty if `variant` has no part with that label.
    """
    for part in variant.get_parts(check.task.letter):
        if part.label == check.part.label:
            return part.find_fitting_mistakes(answer)
    return set()
