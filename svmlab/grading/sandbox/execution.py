"""Runs a notebook's requests in order. A request that stops the worker is omitted, and the others are run again."""

from collections.abc import Sequence

from svmlab.grading.sandbox.limits import NOTEBOOK_TIME_FACTOR
from svmlab.grading.sandbox.protocol import Outcome, ProbeAnswer, RecordInput, Request, StopReason
from svmlab.grading.sandbox.server import Server
from svmlab.grading.sandbox.session import Session, WorkerSetup


def run_requests(
    requests: Sequence[Request], server: Server, setup: WorkerSetup, *, total_time_factor: float = NOTEBOOK_TIME_FACTOR
) -> list[Outcome]:
    """Run `requests` in order in a worker that `server` forks with `setup`, and return one outcome for each.

    If a request stops the worker, a new worker runs the earlier cells again and continues without that request. A
    request keeps its first outcome, unless running it again stops the worker. Together they may use `total_time_factor`
    times the time limit of one request; those not reached by then get NOTEBOOK_TIMEOUT. Raise OSError if a worker
    cannot be started.
    """
    outcomes: list[Outcome] = []
    remaining_time = total_time_factor
    while len(outcomes) < len(requests) and remaining_time > 0:
        with Session(server, setup) as session:
            _run_session(session, requests, outcomes=outcomes, remaining_time=remaining_time)
            remaining_time -= session.time_used
    return outcomes + [Outcome(stop_reason=StopReason.NOTEBOOK_TIMEOUT) for _ in requests[len(outcomes) :]]


def _run_session(session: Session, requests: Sequence[Request], outcomes: list[Outcome], remaining_time: float) -> None:
    """Send `requests` to `session`, appending to `outcomes`, until they end, the worker stops or the time is used up.

    `remaining_time` is a multiple of the time limit of one request. A cell that already has an outcome is run again for
    its side effects, and its outcome is replaced only if it now stops the worker. A cell that stopped an earlier worker
    is only entered in the input history. No probe is repeated, and a later probe of a name that stopped a worker gets
    the same outcome.
    """
    stopped_answers: dict[str, Outcome] = {}  # A function that stopped a worker is not called again.
    for index, request in enumerate(requests):
        is_new = index == len(outcomes)
        if isinstance(request, ProbeAnswer):
            if not is_new:
                if outcomes[index].stop_reason:
                    stopped_answers[request.name] = outcomes[index]
                continue
            if request.name in stopped_answers:
                outcomes.append(stopped_answers[request.name])
                continue
        elif not is_new and outcomes[index].stop_reason:
            session.send_request(RecordInput(request.source, request.visible_source))
            continue
        outcome = session.send_request(request)
        if is_new:
            outcomes.append(outcome)
        elif outcome.stop_reason:
            outcomes[index] = outcome
        if outcome.stop_reason or session.time_used > remaining_time:
            return
