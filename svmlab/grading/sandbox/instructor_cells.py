"""Runs an instructor's cell with the effects of IPython's `run_cell`, whose every step a student's code can hook."""

import __future__

import ast
import inspect
import re
from types import CodeType
from typing import Any

from IPython.core.displayhook import DisplayHook
from IPython.core.interactiveshell import ExecutionInfo, ExecutionResult

from svmlab.grading.sandbox.history import CellInput, InputHistory
from svmlab.grading.sandbox.hooks import InstructorHooks
from svmlab.grading.sandbox.protocol import RecordInput, RunCell
from svmlab.grading.sandbox.shell import ZMQInteractiveShell

FUTURE_FLAGS = __future__.annotations.compiler_flag  # A cell's `from __future__` import applies to the later cells.
_AUTOMAGIC = re.compile(r"(?P<name>\w+) +[\w-].*\n?")  # a line magic with arguments and without its %


class InstructorCellRunner:
    def __init__(self, shell: ZMQInteractiveShell) -> None:
        """Save the shell's built-ins, hooks and magic names. Call this before any student's code can change them."""
        self.shell = shell
        self.history = InputHistory(shell)
        self.hooks = InstructorHooks(shell)
        self.magic_names = set(shell.magics_manager.magics["line"]) | set(shell.magics_manager.lazy_magics)

    def record_input(self, request: RecordInput) -> None:
        """Enter the cell of `request` in the input history and increment the execution count, without running it."""
        self.history.add_input(CellInput(request.source, request.source), request.visible_source)

    def run_cell(self, request: RunCell) -> Any:
        """Run an instructor's cell without the student's hooks, and return the value that Jupyter displays, or None.

        As in IPython's `run_cell`, this updates the input and output history and triggers the execution events. The
        cell's exception propagates.
        """
        shell = self.shell
        shell.is_student_cell = False
        visible_source = request.source if request.visible_source is None else request.visible_source
        info = ExecutionInfo(visible_source, store_history=True, silent=False, shell_futures=True, cell_id=None)
        result = ExecutionResult(info)
        shell.events.trigger("pre_execute")
        shell.events.trigger("pre_run_cell", info)
        try:
            with self.hooks.activate_hooks(is_setup_cell=not request.is_graded):
                code = self._transform_source(request.source)
                result.execution_count = self.history.add_input(CellInput(request.source, code), request.visible_source)
                with self.history.reveal_hidden_tests():
                    value = self._evaluate_cell(code)
                    shell.displayhook(value)  # Sets `_` and `Out`.
        except BaseException as error:
            result.error_in_exec = error
            raise
        else:
            result.result = value
            return value
        finally:
            shell.last_execution_succeeded = result.success
            shell.last_execution_result = result
            shell.events.trigger("post_execute")  # Displays matplotlib's figures.
            shell.events.trigger("post_run_cell", result)

    def _transform_source(self, source: str) -> str:
        """Return `source` as plain Python, with IPython's magics and other syntax expanded."""
        match = _AUTOMAGIC.fullmatch(source)
        if match and match["name"] in self.magic_names and match["name"] not in self.shell.user_ns:
            source = f"%{source}"
        lines = self.shell.input_transformer_manager.transform_cell(source).splitlines(keepends=True)
        for transform in self.shell.input_transformers_post:
            lines = transform(lines)
        return "".join(lines)

    def _evaluate_cell(self, code: str) -> Any:
        """Run `code`, and return the value of its last expression, or None if Jupyter would not display one."""
        filename = self.shell.compile.cache(code)
        module = ast.parse(code)
        for transformer in self.shell.ast_transformers:
            module = ast.fix_missing_locations(transformer.visit(module))
        last_expression = None
        if module.body and isinstance(last_statement := module.body[-1], ast.Expr):
            last_expression = ast.Expression(last_statement.value)
            module.body.pop()
        self._evaluate_code(self._compile_tree(module, filename, "exec"))
        if last_expression is None:
            return None
        value = self._evaluate_code(self._compile_tree(last_expression, filename, "eval"))
        return None if value is None or DisplayHook.semicolon_at_end_of_expression(code) else value

    def _compile_tree(self, tree: ast.Module | ast.Expression, filename: str, mode: str) -> CodeType:
        """Compile `tree` with top-level `await` allowed, and any earlier cell's `from __future__ import annotations`.

        If `tree` has that import, it is saved in the shell's compiler flags for later cells.
        """
        flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT | (self.shell.compile.flags & FUTURE_FLAGS)
        code = compile(tree, filename, mode, flags, dont_inherit=True)
        self.shell.compile.flags |= code.co_flags & FUTURE_FLAGS
        return code

    def _evaluate_code(self, code: CodeType) -> Any:
        """Evaluate `code` in the notebook's namespace, and return its value, which is None for a block of statements.

        Code with a top-level `await` is run to completion in the shell's event loop. Any exception propagates.
        """
        value = eval(code, self.shell.user_ns)
        return self.shell.loop_runner(value) if code.co_flags & inspect.CO_COROUTINE else value
