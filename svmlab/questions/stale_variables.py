"""Tracks which of a notebook's variables hold a value from before their cell last ran.

Python keeps a variable's old value when its cell fails, or is edited so that it no longer assigns it. The grader runs
the notebook in a new process and never sees that value, so a check must not report it as right.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from typing import Any

from IPython.core.interactiveshell import ExecutionInfo, ExecutionResult, InteractiveShell

from svmlab.utils.code_analysis import analyze_names


class StaleReason(StrEnum):
    """The values are message keys."""

    CELL_FAILED = "form.cell_failed"
    NO_LONGER_ASSIGNED = "form.no_longer_set"


@dataclass(frozen=True)
class _StaleValue:
    reason: StaleReason
    value: Any


@dataclass(frozen=True)
class _ChangeListener:
    names: set[str]
    callback: Callable[[], None]


class StaleVariableTracker:
    """Tracks the variables in `namespace` through IPython's events pre_run_cell and post_run_cell."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        """Prepare to track `namespace`, the notebook's global variables. `get_tracker` registers the event handlers."""
        self.namespace = namespace
        self._cell_ids: dict[str, str | None] = {}  # of the cell that last assigned each name
        self._previous_values: dict[str, Any] = {}  # those that the running cell should replace
        self._stale_values: dict[str, _StaleValue] = {}
        self._listeners: list[_ChangeListener] = []

    def find_stale_reason(self, name: str) -> StaleReason | None:
        """Return why the variable `name`, or a global function that it calls directly, is stale; otherwise None.

        A variable is stale if it kept an old value because its cell failed or no longer assigns it.
        """
        code = getattr(self.namespace.get(name), "__code__", None)
        referenced_names = getattr(code, "co_names", ())
        helper_names = [helper_name for helper_name in referenced_names if callable(self.namespace.get(helper_name))]
        for variable_name in [name, *helper_names]:
            stale_value = self._stale_values.get(variable_name)
            if stale_value and stale_value.value is self.namespace.get(variable_name):
                return stale_value.reason
        return None

    def add_change_listener(self, names: Iterable[str], callback: Callable[[], None]) -> None:
        """Call `callback` once, when the cell that assigned one of `names` runs again or a cell fails to assign it."""
        self._listeners.append(_ChangeListener(set(names), callback))

    def handle_cell_start(self, info: ExecutionInfo) -> None:
        """Record the names that the starting cell assigns, and mark as stale those that only its earlier code assigned.

        The names that the cell assigns stop being stale, and their current values are saved for `handle_cell_end`. The
        listeners for the names that this cell assigned in earlier runs are called and removed.
        """
        cell_id = getattr(info, "cell_id", None)  # Not every front end sends it.
        names = analyze_names(info.raw_cell or "").assigned
        previous_names = {name for name, other_id in self._cell_ids.items() if cell_id and other_id == cell_id}
        self._notify_listeners(previous_names)
        self._previous_values = {name: self.namespace.get(name) for name in names | previous_names}
        for name in names:
            self._stale_values.pop(name, None)
            self._cell_ids[name] = cell_id
        for name in previous_names - names:
            self._stale_values[name] = _StaleValue(StaleReason.NO_LONGER_ASSIGNED, self._previous_values[name])

    def handle_cell_end(self, result: ExecutionResult | None) -> None:
        """If the cell failed, mark as stale the variables that it should have replaced and did not.

        Their listeners are called. The values that `handle_cell_start` saved are discarded in any case.
        """
        if result is not None and not result.success:
            names = {name for name, value in self._previous_values.items() if self.namespace.get(name) is value}
            for name in names:
                self._stale_values[name] = _StaleValue(StaleReason.CELL_FAILED, self._previous_values[name])
            self._notify_listeners(names)
        self._previous_values = {}

    def _notify_listeners(self, changed_names: set[str]) -> None:
        """Remove and call the listeners for any of `changed_names`."""
        affected_listeners = [listener for listener in self._listeners if listener.names & changed_names]
        self._listeners = [listener for listener in self._listeners if not listener.names & changed_names]
        for listener in affected_listeners:
            listener.callback()


@cache
def get_tracker(shell: InteractiveShell) -> StaleVariableTracker:
    """Return the stale-variable tracker of `shell`.

    The first call creates the tracker and registers its handlers for the events pre_run_cell and post_run_cell, so it
    sees only the cells that run afterwards.
    """
    tracker = StaleVariableTracker(shell.user_ns)
    shell.events.register("pre_run_cell", tracker.handle_cell_start)
    shell.events.register("post_run_cell", tracker.handle_cell_end)
    return tracker
