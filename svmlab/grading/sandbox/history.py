"""Enters the cells that bypass IPython's `run_cell` in its input history: `In`, `_i`, `%history` and the like."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from IPython.core.interactiveshell import InteractiveShell

from svmlab.grading.sandbox.shell import QuickTransformerManager

RECENT_INPUT_NAMES = ("_i", "_ii", "_iii")  # the inputs before the current one, the latest first


@dataclass(frozen=True)
class CellInput:
    raw: str
    python: str  # after IPython's transformations


@dataclass(frozen=True)
class _HiddenTest:
    index: int  # in the history's lists
    execution_count: int
    visible_input: CellInput
    full_input: CellInput


class InputHistory:
    """An instructor's cell sees the tests whole, as in nbgrader. A student's cell sees them as they were released."""

    def __init__(self, shell: InteractiveShell) -> None:
        """Attach to the history manager of `shell`, which must have one. No hidden tests are recorded yet."""
        assert shell.history_manager is not None
        self.shell = shell
        self.manager = shell.history_manager
        self.hidden_tests: list[_HiddenTest] = []

    def add_input(self, full_input: CellInput, visible_source: str | None) -> int:
        """Append a cell to IPython's input history, increment the shell's execution count, and return the cell's count.

        `visible_source` is the cell without its hidden tests, or None if it has none. If given, it is stored instead of
        `full_input`, which appears only within `reveal_hidden_tests`.
        """
        execution_count = self.shell.execution_count
        self.shell.execution_count += 1
        visible_input = full_input
        if visible_source is not None:
            visible_input = CellInput(visible_source, QuickTransformerManager().transform_cell(visible_source))
            index = len(self.manager.input_hist_raw)
            self.hidden_tests.append(_HiddenTest(index, execution_count, visible_input, full_input))
        self.manager.store_inputs(execution_count, visible_input.python, visible_input.raw)
        return execution_count

    @contextmanager
    def reveal_hidden_tests(self) -> Iterator[None]:
        """Put the tests' full sources in the history for the duration of the `with` block."""
        for test in self.hidden_tests:
            self._replace_input(test, test.visible_input, test.full_input)
        try:
            yield
        finally:
            for test in self.hidden_tests:
                self._replace_input(test, test.full_input, test.visible_input)

    def _replace_input(self, test: _HiddenTest, old_input: CellInput, new_input: CellInput) -> None:
        """Replace `old_input` with `new_input` as the entry of `test` in IPython's input history.

        This updates the raw and parsed lists, the variable `_iN` for the test's execution count, and `_i`, `_ii` or
        `_iii` if one refers to the test. Nothing changes if the entry has been removed or no longer equals `old_input`.
        """
        raw_inputs = self.manager.input_hist_raw
        python_inputs = self.manager.input_hist_parsed
        is_present = test.index < min(len(raw_inputs), len(python_inputs))  # `%reset in` clears the lists.
        if not is_present or raw_inputs[test.index] != old_input.raw.rstrip("\n"):
            return
        source = new_input.raw.rstrip("\n")
        raw_inputs[test.index] = source
        python_inputs[test.index] = new_input.python.rstrip("\n")
        variables = {f"_i{test.execution_count}": source}
        for age, name in enumerate(RECENT_INPUT_NAMES, start=1):
            if test.index + age == len(raw_inputs) - 1:
                variables[name] = source
        self.shell.push(variables, interactive=False)
