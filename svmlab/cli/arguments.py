"""Registration of a function as an argparse subcommand."""

import argparse
from collections.abc import Callable

type Subparsers = argparse._SubParsersAction


def add_command(
    subparsers: Subparsers, name: str, function: Callable[..., None], summary: str
) -> argparse.ArgumentParser:
    """Add the subcommand `name` and return its parser. `function` receives the parsed options as keyword arguments."""
    parser = subparsers.add_parser(name, help=summary, description=summary)
    parser.set_defaults(run=function)
    return parser
