"""Compares two versions of a question, to tell whether an answer that was right for one is right for the other."""

import ast
from functools import lru_cache
from typing import Any

import numpy as np

from svmlab.questions.directories import CODE_FILE
from svmlab.questions.parts import Choice, Numbers, Part, Written
from svmlab.questions.registry import QuestionRegistry
from svmlab.questions.source_files import collect_modules
from svmlab.questions.variant import Task, Variant

PART_CLASS_NAMES = {"Numbers", "Choice", "Function", "Custom", "Written"}
POINTS_INDEX = 1  # among the positional arguments of those classes


def has_same_keys(
    earlier: QuestionRegistry, current: QuestionRegistry, *, number: int, letters: list[str], student_id: str
) -> bool:
    """Return True if the tasks `letters` of question `number` have the same data and answer keys in both registries.

    Only the variant of `student_id` is compared. Wording, points, mistakes and the code's layout may differ. The key of
    a `Function` or `Custom` part is code, so there the question's syntax trees must be equal too.
    """
    if earlier.get_question(number) == current.get_question(number):  # Both are the built-in question.
        return True
    earlier_variant = earlier.generate_student_variant(number, student_id)
    current_variant = current.generate_student_variant(number, student_id)
    if _describe_parameters(earlier_variant) != _describe_parameters(current_variant):
        return False
    has_code_keys = False
    for letter in letters:
        task = current_variant.tasks[letter]
        earlier_task = earlier_variant.tasks.get(letter)
        if earlier_task is None or _describe_task(earlier_task) != _describe_task(task):
            return False
        has_code_keys |= not (task.is_on_paper or task.is_written)
    return not has_code_keys or _dump_question_code(earlier, number) == _dump_question_code(current, number)


def _describe_parameters(variant: Variant) -> str:
    """Return the parameters as text, in which NaN equals NaN."""
    return repr(sorted(variant.serialize_parameters().items()))


def _describe_task(task: Task) -> list[Any]:
    """Return a list that `==` can compare: the table's columns as text, the options, and a pair for each part.

    A pair holds the part's name and the `_describe_key` value of its answer key.
    """
    columns = [list(map(str, column)) for column in task.table.values()]
    return [columns, task.options, *((part.name, _describe_key(part)) for part in task.parts)]


def _describe_key(part: Part) -> object:
    """Return a comparable value for what `part` accepts.

    It is the key and tolerance of `Numbers`; the key, options and `ordered` of a `Choice`; None for `Written`; and
    otherwise the `repr` of the public cases.
    """
    match part:
        case Numbers():
            return np.asarray(part.key, float).tolist(), part.tolerance
        case Choice():
            return part.normalized_key, part.options, part.ordered
        case Written():
            return None
        case _:
            return repr(part.generate_calls(None))


@lru_cache(maxsize=64)
def _dump_question_code(registry: QuestionRegistry, number: int) -> set[str]:
    """Return the `_dump_syntax_tree` text of the question's question.py and of the modules that it imports.

    Only modules in the registry's search paths count, including indirect imports. Empty trees are omitted.
    """
    files = collect_modules(registry.get_question(number).directory / CODE_FILE, registry.search_paths)
    return {_dump_syntax_tree(file.read_bytes()) for file in files} - {_dump_syntax_tree(b"")}


def _dump_syntax_tree(source: bytes) -> str:
    """Return `ast.dump` of `source` without its imports, its docstrings and the parts' points."""
    return ast.dump(_Normalizer().visit(ast.parse(source)))


class _Normalizer(ast.NodeTransformer):
    """Removes the imports, which differ in a copy of a question, and the docstrings and the parts' points."""

    def visit_Import(self, node: ast.Import) -> None:
        """Return None, which removes the statement from the tree."""
        return None

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        """Return None, which removes the statement from the tree."""
        return None

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        """Remove a statement that is only a constant, such as a docstring. Normalize the children of any other."""
        return None if isinstance(node.value, ast.Constant) else self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        """Delete the `points` argument from `node` if it calls one of PART_CLASS_NAMES, and normalize its children."""
        if isinstance(node.func, ast.Name) and node.func.id in PART_CLASS_NAMES:
            del node.args[POINTS_INDEX : POINTS_INDEX + 1]
            node.keywords = [keyword for keyword in node.keywords if keyword.arg != "points"]
        return self.generic_visit(node)
