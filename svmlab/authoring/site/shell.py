"""Runs a lesson's cells in this process, and captures the displayed figures and widgets as objects."""

import io
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from typing import Any

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from matplotlib.figure import Figure
from traitlets.config import Config

type CellRunner = Callable[[str], list[Any]]  # from a cell's code to its figures, widgets and TextOutputs, in order


@dataclass
class TextOutput:
    """Text that a cell prints, or the representation of a displayed value other than a figure or a widget."""

    plain_text: str
    html: str | None = None


class _CapturedStdout(io.TextIOBase):
    """Appends printed text to `outputs`, merging it into the last output if that is plain text."""

    def __init__(self, outputs: list[Any]) -> None:
        """Keep a reference to the list `outputs`, to which `write` appends."""
        self.outputs = outputs

    def write(self, text: str) -> int:
        """Append `text` to the last of `outputs` if that is plain text, else as a new output. Return its length."""
        last_output = self.outputs[-1] if self.outputs else None
        if isinstance(last_output, TextOutput) and last_output.html is None:
            last_output.plain_text += text
        else:
            self.outputs.append(TextOutput(text))
        return len(text)


class _PromptlessDisplayHook(DisplayHook):
    def write_output_prompt(self) -> None:
        """Omit the "Out[N]:" prompt."""


@contextmanager
def open_shell() -> Iterator[CellRunner]:
    """Start an IPython shell in this process, and yield a function that runs a cell's code in it.

    The function returns the cell's figures, widgets and TextOutputs in order, or raises the cell's exception. The
    working directory is a temporary one until the block ends, since a lesson may write files.
    """
    outputs: list[Any] = []

    class CapturingPublisher(DisplayPublisher):
        def publish(self, data: dict[str, Any], *_: Any, **__: Any) -> None:
            """Append the plain text and the HTML of the MIME bundle `data` to `outputs`, as a TextOutput."""
            outputs.append(TextOutput(data.get("text/plain", ""), data.get("text/html")))

    def capture_value(value: Any) -> None:
        """Append a displayed `value` to `outputs`: a widget or a figure itself, and anything else as a TextOutput."""
        is_widget = hasattr(value, "model_id")
        if is_widget or isinstance(value, Figure):
            outputs.append(value)
        else:
            formatters = display_formatter.formatters
            outputs.append(TextOutput(formatters["text/plain"](value), formatters["text/html"](value)))

    def run_cell(code: str) -> list[Any]:
        """Run `code`, and return its non-blank outputs, including pyplot's open figures, which are then closed.

        stderr is discarded. Raises the cell's exception.
        """
        outputs.clear()
        # stderr is discarded, because a slow cell writes a progress bar to it.
        with redirect_stdout(_CapturedStdout(outputs)), redirect_stderr(io.StringIO()):
            result = shell.run_cell(code)
        outputs.extend(figure for figure in _close_pyplot_figures() if figure not in outputs)
        result.raise_error()
        return [output for output in outputs if not _is_blank(output)]

    with tempfile.TemporaryDirectory() as working_directory, chdir(working_directory):
        shell = InteractiveShell.instance(
            config=Config(HistoryManager=Config(enabled=False)),
            ipython_dir=working_directory,
            displayhook_class=_PromptlessDisplayHook,
            display_pub_class=CapturingPublisher,
        )
        display_formatter: Any = shell.display_formatter
        display_formatter.ipython_display_formatter.for_type(object, capture_value)
        try:
            yield run_cell
        finally:
            InteractiveShell.clear_instance()


def _close_pyplot_figures() -> list[Figure]:
    """Close and return the figures that are open in pyplot, which a notebook displays at the end of a cell."""
    pyplot = sys.modules.get("matplotlib.pyplot")
    if pyplot is None:
        return []
    figures = [pyplot.figure(number) for number in pyplot.get_fignums()]
    pyplot.close("all")
    return figures


def _is_blank(output: Any) -> bool:
    """Return True if `output` is a TextOutput with no HTML and no text other than whitespace."""
    return isinstance(output, TextOutput) and not output.html and not output.plain_text.strip()
