"""The IPython shell that runs a notebook's cells in a worker. It has no display, standard input or subprocesses."""

import ast
import builtins
import re
import sys
import traceback
from functools import partial
from typing import Any, Self

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.inputtransformer2 import TransformerManager
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.text import SList
from traitlets.config import Config

from svmlab.grading.sandbox.differences import (
    RECORDER,
    RECORDER_NAME,
    ErrorRecordingTransformer,
    format_error,
    is_sandbox_error,
    truncate_text,
)
from svmlab.grading.sandbox.limits import MAX_COMMAND_LENGTH
from svmlab.grading.sandbox.output import OUTPUT
from svmlab.grading.sandbox.protocol import Difference, DifferenceKind

# Magics that call a program, or that only Jupyter's kernel has.
SKIPPED_LINE_MAGICS = "pip conda mamba micromamba uv sx system sc autosave clear less more man connect_info qtconsole"
SKIPPED_CELL_MAGICS = "bash sh script sx system ! python python3 perl ruby"
CAPTURING_MAGICS = ("sx", "system", "sc")  # They return a command's output.
# Only Jupyter's shell has these.
KERNEL_ATTRIBUTES = ("kernel", "parent_header", "get_parent", "set_parent", "data_pub")
_POSSIBLE_IPYTHON_SYNTAX = re.compile(r"[%!?]|^\s*[,;/]", re.MULTILINE)
_POSSIBLE_ERROR_HANDLER = re.compile(r"\b(try|with)\b|%")  # A magic such as %run may run other code.


class _BufferPublisher(DisplayPublisher):
    def publish(self, data: Any, *args: Any, **kwargs: Any) -> None:
        """Add the MIME bundle `data` to the worker's output buffer, ignoring the other arguments."""
        OUTPUT.add_display_data(data)

    def clear_output(self, wait: bool = False) -> None:
        """Do nothing, so that the cell's earlier output is kept."""


class _BufferDisplayHook(DisplayHook):
    def write_output_prompt(self) -> None:
        """Write no prompt."""

    def write_format_data(self, format_dict: Any, md_dict: Any = None) -> None:
        """Add `format_dict`, the MIME bundle of a cell's last value, to the worker's output buffer."""
        OUTPUT.add_display_data(format_dict)


class QuickTransformerManager(TransformerManager):
    """Does not tokenize a cell that cannot hold any of IPython's own syntax."""

    def do_token_transforms(self, lines: list[str]) -> list[str]:
        """Return `lines` with IPython's syntax expanded, skipping the tokenizer if they cannot contain any."""
        return super().do_token_transforms(lines) if _POSSIBLE_IPYTHON_SYNTAX.search("".join(lines)) else lines


class ZMQInteractiveShell(InteractiveShell):
    """It has the name of Jupyter's shell class, by which libraries and notebooks tell that they are in Jupyter."""

    is_student_cell = False
    cell_error: BaseException | None = None  # the first exception that Jupyter would show under the current cell
    has_exited = False
    _student_source = ""
    _is_statement_skipped = False

    @classmethod
    def create_instance(cls, ipython_directory: str) -> Self:
        """Create and return the process's singleton shell, which `get_ipython` returns.

        Its history is in memory, and its displays go to the output buffer. Magics that need a subprocess or Jupyter's
        kernel are only recorded as skipped, and %autoreload does nothing. The difference recorder is added to the
        built-ins.
        """
        shell = cls.instance(
            config=Config(HistoryManager={"hist_file": ":memory:"}),
            ipython_dir=ipython_directory,
            display_pub_class=_BufferPublisher,
            displayhook_class=_BufferDisplayHook,
        )
        for magic_kind, names in [("line", SKIPPED_LINE_MAGICS), ("cell", SKIPPED_CELL_MAGICS)]:
            for name in names.split():
                shell.register_magic_function(partial(_skip_magic, name), magic_kind, name)
        shell.register_magic_function(lambda line: None, "line", "autoreload")  # It would read every module's file.
        shell.extension_manager.loaded.add("autoreload")  # type: ignore[union-attr]
        shell.input_transformer_manager = QuickTransformerManager()
        setattr(builtins, RECORDER_NAME, RECORDER)
        return shell

    def run_student_cell(self, source: str, is_in_history: bool) -> None:
        """Run `source` with IPython's `run_cell` as a student's cell, entering it in the history if `is_in_history`.

        Its exception is stored in `cell_error`, not raised. A top-level statement that fails only because of the
        sandbox is recorded as skipped, and the rest still run.
        """
        self.is_student_cell = True
        self._student_source = source
        self.run_cell(source, store_history=is_in_history)

    def store_error(self, error: BaseException) -> None:
        """Store `error` in `sys.last_exc`, `last_type`, `last_value` and `last_traceback`, as Jupyter does.

        Also store it in `cell_error`, unless that already holds an earlier exception of the current cell.
        """
        vars(sys).update(last_exc=error, last_type=type(error), last_value=error, last_traceback=error.__traceback__)
        if self.cell_error is None:
            self.cell_error = error

    def __getattr__(self, name: str) -> Any:
        """Raise AttributeError, after recording a difference if a cell's code asked for one of KERNEL_ATTRIBUTES.

        Only Jupyter's shell has those attributes, and `hasattr` would hide the error.
        """
        error = AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}", name=name, obj=self)
        if name in KERNEL_ATTRIBUTES and sys._getframe(1).f_globals.get("__name__") == "__main__":
            RECORDER.record_error(error)
        raise error

    # The methods below override IPython's.

    def _format_exception_for_storage(self, exception: BaseException, *args: Any, **kwargs: Any) -> dict[str, Any]:
        """Return the name and message of `exception` for IPython's history, with an empty traceback.

        A traceback is slow to format.
        """
        return {"ename": type(exception).__name__, "evalue": format_error(exception), "traceback": []}

    def transform_ast(self, node: Any) -> Any:
        """Return `node` after IPython's AST transformers.

        In a student's cell, each `try` and `with` body is first wrapped so that its exceptions are recorded.
        """
        if self.is_student_cell and _POSSIBLE_ERROR_HANDLER.search(self._student_source):
            node = ast.fix_missing_locations(ErrorRecordingTransformer().visit(node))
        return super().transform_ast(node)

    def should_run_async(self, raw_cell: str, **kwargs: Any) -> bool:
        """Return True if `raw_cell` must run as a coroutine.

        IPython compiles the cell to decide, which is skipped unless it contains "await" or "async".
        """
        return ("await" in raw_cell or "async" in raw_cell) and super().should_run_async(raw_cell, **kwargs)

    async def run_code(self, *args: Any, **kwargs: Any) -> bool:
        """Run one compiled statement, and return True if it failed, which makes IPython skip the rest of the cell.

        Return False if a student's statement failed only because of the sandbox, so that the rest still runs.
        """
        self._is_statement_skipped = False
        has_failed = await super().run_code(*args, **kwargs)
        return has_failed and not self._is_statement_skipped

    def showtraceback(self, exc_tuple: Any = None, *args: Any, **kwargs: Any) -> None:
        """Record the exception in `exc_tuple`, or else the current one, for the reply instead of printing it.

        A sandbox error in a student's cell marks the statement as skipped; any other goes to `store_error`. Either may
        also be recorded as a difference from Jupyter.
        """
        error = exc_tuple[1] if exc_tuple else sys.exception()
        if error is None:
            return
        RECORDER.record_error(error)
        self._is_statement_skipped = self.is_student_cell and is_sandbox_error(error)
        if self._is_statement_skipped:
            RECORDER.record_skipped_command(_get_failed_line(error))
        else:
            self.store_error(error)

    def showsyntaxerror(self, *args: Any, **kwargs: Any) -> None:
        """Record the current exception as `showtraceback` does, and print nothing."""
        self.showtraceback()

    showindentationerror = showsyntaxerror

    def enable_gui(self, gui: Any = None) -> None:
        """Start no event loop."""

    def enable_matplotlib(self, gui: Any = None) -> Any:
        """Enable matplotlib's inline backend, whichever `gui` is requested."""
        return super().enable_matplotlib("inline")

    def ask_exit(self) -> None:
        """Handle a cell's `exit()` or `quit()`: set `has_exited`, and raise SystemExit."""
        self.has_exited = True
        raise SystemExit

    def system(self, cmd: str) -> None:  # type: ignore[override]
        """Record the shell command `cmd` as skipped, without running it."""
        RECORDER.record_skipped_command(f"!{cmd}")

    def getoutput(self, cmd: str, split: bool = True, depth: int = 0) -> SList:
        """Record `cmd` as skipped and its missing output as a difference, and return an empty list. Nothing is run."""
        self.system(cmd)
        command = truncate_text(cmd, MAX_COMMAND_LENGTH)
        RECORDER.record_difference(Difference(DifferenceKind.COMMAND_OUTPUT_MISSING, command))
        return SList()


def _skip_magic(name: str, line: str, cell: str | None = None) -> None:
    """Record the magic `name` as skipped, without running it. `cell` is None for a line magic.

    Also record a difference if the magic captures output: it is in CAPTURING_MAGICS, or `line` contains "--out".
    """
    prefix = "%" if cell is None else "%%"
    RECORDER.record_skipped_command(f"{prefix}{name} {line}")
    if name in CAPTURING_MAGICS or "--out" in line:
        RECORDER.record_difference(Difference(DifferenceKind.MAGIC_OUTPUT_MISSING, name))


def _get_failed_line(error: BaseException) -> str:
    """Return the source line of the cell's top-level frame in the traceback of `error`, or "" if there is none."""
    frames = traceback.extract_tb(error.__traceback__)
    return next((frame.line or "" for frame in frames if frame.name.startswith("<")), "")
