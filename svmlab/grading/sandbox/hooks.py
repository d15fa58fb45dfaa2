"""Keeps a student's IPython hooks and replaced built-ins away from the instructor's cells."""

import builtins
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from IPython.core.interactiveshell import InteractiveShell

from svmlab.grading.sandbox.shell import QuickTransformerManager


class InstructorHooks:
    """The hooks and built-ins that apply to the instructor's cells: IPython's, and those of earlier setup cells."""

    def __init__(self, shell: InteractiveShell) -> None:
        """Save the current built-ins and IPython's default transformers, for use in the instructor's cells."""
        self.shell = shell
        self.builtin_values = dict(vars(builtins))
        self.hook_lists: list[list[Any]] = [QuickTransformerManager().cleanup_transforms, [], []]

    @contextmanager
    def activate_hooks(self, is_setup_cell: bool) -> Iterator[None]:
        """Replace the student's IPython transformers and exception handlers with the instructor's in a `with` block.

        The saved built-ins and `get_ipython` are also restored, and stay so after the block. If `is_setup_cell`,
        meaning an instructor's ungraded cell, its changes to transformers and built-ins apply to all later cells.
        """
        shell = self.shell
        student_manager = shell.input_transformer_manager
        student_exceptions = shell.custom_exceptions
        student_lists = self._get_shell_lists()
        vars(builtins).update(self.builtin_values)
        shell.user_ns["get_ipython"] = shell.get_ipython
        shell.input_transformer_manager = QuickTransformerManager()
        shell.custom_exceptions = ()
        self._set_shell_lists([list(hooks) for hooks in self.hook_lists])
        try:
            yield
        finally:
            if is_setup_cell:
                self._store_setup_changes(student_lists)
            shell.input_transformer_manager = student_manager
            shell.custom_exceptions = student_exceptions
            self._set_shell_lists(student_lists)

    def _store_setup_changes(self, student_lists: list[list[Any]]) -> None:
        """Save the shell's current transformers and built-ins for later instructor's cells, after a setup cell.

        A setup cell is an instructor's ungraded cell. The transformers that it added or removed are also added to or
        removed from `student_lists`, the student's three lists of transformers, in place.
        """
        new_lists = self._get_shell_lists()
        for old_hooks, new_hooks, student_hooks in zip(self.hook_lists, new_lists, student_lists, strict=True):
            student_hooks[:] = [hook for hook in student_hooks if hook in new_hooks or hook not in old_hooks]
            student_hooks += [hook for hook in new_hooks if hook not in old_hooks]
        self.hook_lists = new_lists
        self.builtin_values = {name: vars(builtins).get(name, value) for name, value in self.builtin_values.items()}

    def _get_shell_lists(self) -> list[list[Any]]:
        """Return the shell's lists of cleanup, post-processing and AST transformers."""
        shell = self.shell
        return [shell.input_transformers_cleanup, shell.input_transformers_post, shell.ast_transformers]

    def _set_shell_lists(self, hook_lists: list[list[Any]]) -> None:
        """Set the shell's lists of cleanup, post-processing and AST transformers to the three `hook_lists`."""
        cleanup_hooks, post_hooks, ast_hooks = hook_lists
        self.shell.input_transformer_manager.cleanup_transforms = cleanup_hooks
        self.shell.input_transformers_post = post_hooks
        self.shell.ast_transformers = ast_hooks
