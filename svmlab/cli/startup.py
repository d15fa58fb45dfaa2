"""Shortens the start of an instructor's command, most of which is the import of nbgrader."""

import gc
import sys
from importlib import import_module

# jsonschema imports this optional module if it is installed, and building its parser takes about a second.
# It only checks the string format "iri", which neither nbformat's schemas nor nbgrader's use.
UNUSED_MODULE = "rfc3987_syntax"


def skip_unused_module() -> None:
    """Make a later import of the slow, optional module rfc3987_syntax fail in this process, unless it is loaded."""
    sys.modules.setdefault(UNUSED_MODULE, None)  # type: ignore[arg-type]


def preload_nbgrader() -> None:
    """Import nbgrader quickly: block UNUSED_MODULE, pause garbage collection, and then freeze all existing objects.

    That changes the state of the whole process, so call it only in one that runs a single command.
    """
    skip_unused_module()
    gc.disable()  # the imports create many objects and little garbage
    import_module("nbgrader")
    gc.freeze()  # later collections, and the one at exit, then skip those objects
    gc.enable()
