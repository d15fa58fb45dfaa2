"""The svmlab command. Each command imports what it needs only when it runs, so that --help is instant."""

import argparse
import io
import sys
from collections.abc import Callable
from typing import NoReturn

import svmlab
from svmlab.cli import adapting, bundle, data, instructor, quiz, site, student
from svmlab.cli.startup import preload_nbgrader, skip_unused_module

EXIT_SUCCESS = 0
EXIT_FAILURE = 1
EXIT_USAGE_ERROR = 2
EXIT_INTERRUPTED = 130  # 128 + SIGINT, as in shells

COMMAND_MODULES = (student, data, site, instructor, adapting, bundle, quiz)  # in the order of --help
MODULES_WITHOUT_LAB_EXTRA = (data.__name__, site.__name__)  # their commands need only what the notebooks need


class OneLineErrorParser(argparse.ArgumentParser):
    """An argument parser that reports a usage error on one line, without the usage text."""

    def error(self, message: str) -> NoReturn:
        """Print `message` on one line of stderr, without the usage text, and exit with status 2."""
        self.exit(EXIT_USAGE_ERROR, f"{self.prog}: {message} (see {self.prog} --help)\n")


def build_parser() -> OneLineErrorParser:
    """Return the parser of all commands. The parsed namespace holds the command's function as `run`."""
    parser = OneLineErrorParser(
        prog="svmlab", description="A course on the soft-margin SVM and hinge loss, in English and Persian."
    )
    parser.add_argument("--version", action="version", version=svmlab.__version__)
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in COMMAND_MODULES:
        module.add_commands(subparsers)
    return parser


def main(arguments: list[str] | None = None) -> int:
    """Run the command in `arguments` (default: `sys.argv`), and return its exit status.

    A ValueError, ArithmeticError or OSError is printed as one line on stderr, without a traceback, and gives status 1.
    A broken pipe gives 1 with no message, and Ctrl-C gives 130. A usage error, --help and --version raise SystemExit.
    stdout and stderr are reconfigured to UTF-8.
    """
    _set_utf8_output()
    options = vars(build_parser().parse_args(arguments))
    run_command = options.pop("run")
    try:
        _prepare_imports(run_command, is_dedicated_process=arguments is None)
        run_command(**options)
    except BrokenPipeError:  # as in `svmlab fit … | head`
        return EXIT_FAILURE
    except (ValueError, ArithmeticError, OSError) as error:
        print(f"svmlab: {_format_error(error)}", file=sys.stderr)
        return EXIT_FAILURE
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    return EXIT_SUCCESS


def _set_utf8_output() -> None:
    """Reconfigure `sys.stdout` and `sys.stderr`, if they are TextIOWrappers, to UTF-8 with errors="replace"."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")


def _prepare_imports(run_command: Callable[..., None], *, is_dedicated_process: bool) -> None:
    """Raise ValueError if `run_command` needs the extra "lab" and it is not installed, and speed up its imports.

    nbgrader is preloaded for the commands of the modules `instructor` and `bundle`; for those of `adapting`, only a
    slow, unused import is blocked. Both change the whole process, so they need `is_dedicated_process`: a process that
    runs only this command.
    """
    if run_command.__module__ not in MODULES_WITHOUT_LAB_EXTRA:
        from svmlab.cli.extras import require_extra

        require_extra("lab")
    if is_dedicated_process and run_command.__module__ in (instructor.__name__, bundle.__name__):
        preload_nbgrader()
    elif is_dedicated_process and run_command.__module__ == adapting.__name__:  # they may not need nbgrader
        skip_unused_module()


def _format_error(error: Exception) -> str:
    """Return the message of `error` on one line. An OSError that names a file becomes "FILE: REASON"."""
    message = str(error)
    if isinstance(error, OSError) and error.filename:
        message = f"{error.filename}: {error.strerror}"
    return " ".join(message.split())
