"""Parses a notebook's cell, and finds the names that it binds and reads. Nothing is run."""

import ast
import re
import warnings
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import lru_cache

_PARSE_ERRORS = (SyntaxError, ValueError, RuntimeError, MemoryError)  # RecursionError is a RuntimeError.
_DYNAMIC_BINDING = re.compile(r"^\s*%(run|store|pylab|load)\b|\bimport \*|\b(exec|globals)\(", re.MULTILINE)
_TIME_MAGIC = re.compile(r"^(\s*)%time ", re.MULTILINE)
_CELL_MAGIC = re.compile(r"\A\s*%%.*")
_HISTORY_NAME = re.compile(r"In|Out|_[io]h|_{1,3}|_i{1,3}|_i?\d+")
_HISTORY_ACCESS = re.compile(r"%hist(ory)?\b|\b(history_manager|last_execution_\w+|last_(exc|value|type))\b")
_FUNCTION_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.comprehension)
# An unindented `def f` or `a, b = …`, for source that cannot be parsed.
_ASSIGNMENT_LINE = re.compile(r"^(?:def +(\w+)|[(\[]?(\w[\w ,]*)[)\]]? *(?::[^=\n]+)?=(?!=))", re.MULTILINE)


class _Scope(Enum):
    MODULE = auto()
    CLASS = auto()
    FUNCTION = auto()


@dataclass
class CellNames:
    """The names in one cell. If it cannot be parsed, `assigned` and `read` are estimated from its text."""

    assigned: set[str] = field(default_factory=set)  # the globals that its own statements assign, define or import
    bound: set[str] = field(default_factory=set)  # those, with its `global` declarations and its classes' attributes
    imported: set[str] = field(default_factory=set)
    mutated: set[str] = field(default_factory=set)  # perhaps changed in place, as by x[0] = 1 or x.sort()
    read: set[str] = field(default_factory=set)
    may_bind_any: bool = False  # It cannot be parsed, or it uses `import *`, `exec`, `%run` or the like.


@lru_cache(maxsize=256)
def parse_cell(source: str) -> ast.Module | None:
    """Return the syntax tree of the notebook cell `source`, or None if neither Python nor IPython can parse it.

    The tree is cached, so callers must not mutate it. The code under a cell magic or after %time is parsed as ordinary
    code of the cell.
    """
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(source)
        except _PARSE_ERRORS:
            from IPython.core.inputtransformer2 import TransformerManager
        unwrapped_source = _CELL_MAGIC.sub("...", _TIME_MAGIC.sub(r"\1", source))
        try:
            return ast.parse(TransformerManager().transform_cell(unwrapped_source))
        except _PARSE_ERRORS:
            return None


def list_statements(source: str) -> list[str]:
    """Return each top-level statement of `source` as `ast.unparse` formats it, or [] if `source` cannot be parsed."""
    module = parse_cell(source)
    try:
        return [ast.unparse(statement) for statement in module.body] if module else []
    except _PARSE_ERRORS:
        return []


@lru_cache(maxsize=256)
def analyze_names(source: str) -> CellNames:
    """Return the names that the cell `source` assigns, imports, mutates and reads. Callers must not change the result.

    `read` includes the local names that functions read. If `source` cannot be parsed, the names are estimated from its
    text, and `may_bind_any` is True.
    """
    module = parse_cell(source)
    if module is None:
        return CellNames(
            assigned=_estimate_assigned_names(source), read=set(re.findall(r"\w+", source)), may_bind_any=True
        )
    names = CellNames(may_bind_any=bool(_DYNAMIC_BINDING.search(source)))
    stack: list[tuple[ast.AST, _Scope]] = [(module, _Scope.MODULE)]
    while stack:
        node, scope = stack.pop()
        match node:
            case ast.Name(id=name, ctx=ast.Load()):
                names.read.add(name)
            case ast.Global(names=global_names):
                names.bound.update(global_names)
            case _ if scope is not _Scope.FUNCTION:
                _add_binding(node, scope, names)
        child_scope = _get_child_scope(node, scope)
        stack += [(child, child_scope) for child in ast.iter_child_nodes(node)]
    return names


def find_non_ascii_digit(text: str) -> str | None:
    """Return the first decimal digit in `text` that Python cannot parse in a number, such as "۵", or None."""
    return next((character for character in text if character.isdecimal() and not character.isascii()), None)


def find_history_reads(source: str) -> list[str]:
    """Return the variables, attributes and magics by which `source` reads the inputs or results of earlier cells.

    Examples are "Out", "_3", "history_manager" and "history", which stands for %history. Attributes and magics are
    found by a text search, so they also match in comments and strings.
    """
    names = analyze_names(source)
    variables = sorted(filter(_HISTORY_NAME.fullmatch, names.read))
    return variables + [match[0].lstrip("%") for match in _HISTORY_ACCESS.finditer(source)]


def _get_child_scope(node: ast.AST, scope: _Scope) -> _Scope:
    """Return the scope of the children of `node`, which is in `scope`."""
    if isinstance(node, _FUNCTION_SCOPES):
        return _Scope.FUNCTION
    if isinstance(node, ast.ClassDef) and scope is _Scope.MODULE:
        return _Scope.CLASS
    return scope


def _add_binding(node: ast.AST, scope: _Scope, names: CellNames) -> None:
    """Add the name that `node` binds, imports or may mutate, if there is one, to the corresponding sets of `names`.

    A bound name is also added to `names.assigned` if `scope` is the module's.
    """
    bound_name = None
    match node:
        case ast.Name(id=name) | ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
            bound_name = name
        case ast.alias(name=name, asname=alias):
            bound_name = alias or name.partition(".")[0]
            names.imported.add(bound_name)
        case (ast.Subscript(ctx=ast.Store()) | ast.Attribute(ctx=ast.Store())) as target:
            names.mutated.update(_find_root_names(target))
        case ast.Expr(value=ast.Call(func=ast.Attribute() as method)):
            names.mutated.update(_find_root_names(method))
    if bound_name:
        names.bound.add(bound_name)
        if scope is _Scope.MODULE:
            names.assigned.add(bound_name)


def _estimate_assigned_names(source: str) -> set[str]:
    """Return the names that `source`, which cannot be parsed, appears to assign or define."""
    names = set()
    for function_name, targets in _ASSIGNMENT_LINE.findall(source.lstrip().replace("; ", "\n")):
        names.update(re.findall(r"\w+", function_name or targets))
    return names


def _find_root_names(node: ast.AST) -> list[str]:
    """Return a list of the variable name at the start of the attribute or subscript chain `node`, or [] if none is.

    The result is ["x"] for x.a[0].b, and [] for f().a.
    """
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return [node.id] if isinstance(node, ast.Name) else []
