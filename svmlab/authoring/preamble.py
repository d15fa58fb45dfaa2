"""Prepends to each code cell of a lesson the imports that it needs, so that the cell is self-contained.

Students follow a link into the middle of a lesson, reopen it with a fresh kernel, and run cells out of order.
A cell that uses no variable of another cell gives the same output in each of those cases.
"""

import ast
import builtins
import symtable

import svmlab
from svmlab.authoring.source import PRIMARY_LANGUAGE


def add_preamble(code: str, lang: str) -> str:
    """Return `code` preceded by the imports of `np` and of the svmlab names that it uses.

    `use_language(lang)` follows the imports if `lang` is not English, and `code` displays a value and does not mention
    `use_language`. Raises NameError if `code` uses any other name that it does not define, and SyntaxError if it is not
    Python.
    """
    undefined_names = _find_undefined_names(code)
    svmlab_names = undefined_names - {"np"}
    if unknown_names := svmlab_names - set(dir(svmlab)):
        names = sorted(unknown_names)
        raise NameError(f"the code uses {', '.join(names)}, which it does not define", name=names[0])
    needs_language = lang != PRIMARY_LANGUAGE and _has_displayed_value(code) and "use_language" not in code
    if needs_language:
        svmlab_names.add("use_language")

    lines = []
    if "np" in undefined_names:
        lines.append("import numpy as np")
    if svmlab_names:
        lines.append(f"from svmlab import {', '.join(sorted(svmlab_names))}")
    if needs_language:
        lines.append(f'use_language("{lang}")')
    if lines and not code.startswith(("import ", "from ")):
        lines.append("")
    return "\n".join([*lines, code])


def _find_undefined_names(code: str) -> set[str]:
    """Return the global names that `code` reads but neither assigns nor imports, apart from builtins.

    This needs `symtable`: `analyze_names` counts a function's local variables among the names that are read.
    """
    module_scope = symtable.symtable(code, "cell", "exec")
    symbols = module_scope.get_symbols()
    defined_names = {symbol.get_name() for symbol in symbols if symbol.is_assigned() or symbol.is_imported()}
    return _find_referenced_globals(module_scope) - defined_names - set(dir(builtins))


def _find_referenced_globals(scope: symtable.SymbolTable) -> set[str]:
    """Return the global names that are read in `scope` or in a scope nested in it."""
    names = {symbol.get_name() for symbol in scope.get_symbols() if symbol.is_global() and symbol.is_referenced()}
    for child_scope in scope.get_children():
        names |= _find_referenced_globals(child_scope)
    return names


def _has_displayed_value(code: str) -> bool:
    """Return True if the last statement of `code` is an expression other than a call of `print`."""
    statements = ast.parse(code).body
    last_statement = statements[-1] if statements else None
    return isinstance(last_statement, ast.Expr) and not ast.unparse(last_statement).startswith("print(")
