"""Fingerprints what code computes, apart from how it is spelled. Nothing is run.

Each variable stands for the expression that was assigned to it, so names, comments, layout, the order of independent
lines, temporary variables and unused lines make no difference.
"""

import ast
import builtins
import re
from collections.abc import Iterable
from contextlib import suppress

from svmlab.utils.code_analysis import parse_cell

DEPTH = 3  # An operation is hashed with this many levels of its inputs, so one edit changes only the hashes near it.
MAX_TOLERANCE = 0.01  # Positive numbers below this are tolerances, and count as one number.

type Fingerprint = tuple[int, ...]  # an expression's hash, truncated at 0, 1, …, DEPTH levels
type Scope = dict[str, Fingerprint]

_SYNONYMS = {"dot": "MatMult", "matmul": "MatMult", "multiply": "Mult", "amax": "max", "amin": "min", "absolute": "abs"}
_REVERSED_COMPARISONS = {"Gt": "Lt", "GtE": "LtE"}
_COMMUTATIVE_OPERATIONS = {"Add", "Mult", "BitAnd", "BitOr", "Eq", "NotEq", "maximum", "minimum", "max", "min"}
_CONVERSIONS = {"array", "asarray", "copy", "float", "int", "list", "tuple"}


def hash_operations(sources: Iterable[str]) -> set[int]:
    """Return the hashes of the operations (such as operators and calls) in the cells `sources`, without running them.

    A hash covers an operation and DEPTH levels of its inputs, and ignores variable names and layout. The cells share
    one scope, and a cell that cannot be parsed is skipped. The hashes are comparable only within one process.
    """
    visitor = _DataflowVisitor()
    scope = {"np": _MODULE}
    for source in sources:
        if module := parse_cell(source):
            with suppress(RecursionError, ValueError):
                visitor.visit_node(module, scope)
    return visitor.operation_hashes


def _hash_leaf(*label: object) -> Fingerprint:
    """Return the fingerprint of a value that has no inputs, such as a constant. `label` identifies it."""
    return (hash(repr(label)),) * (DEPTH + 1)


_MODULE = _hash_leaf("module")
_UNKNOWN = _hash_leaf("unknown")


class _DataflowVisitor:
    def __init__(self) -> None:
        self.operation_hashes: set[int] = set()
        self.imported_names: dict[str, str] = {}  # the original of each name that `from … import` binds

    def visit_node(self, node: ast.AST, scope: Scope) -> Fingerprint:
        """Add the operations in `node` to `operation_hashes`, and return its fingerprint; _UNKNOWN for a statement.

        Assignments and imports update `scope`, which maps each variable to its fingerprint.
        """
        match node:
            case ast.Constant(value=int() | float() as number):
                return _hash_leaf("tolerance" if 0 < number < MAX_TOLERANCE else hash(number))
            case ast.Constant(value=value):
                return _hash_leaf(value)
            case ast.Name(id=name) if name in scope:
                return scope[name]
            case ast.Name(id=name):
                return _hash_leaf(name) if re.fullmatch(r"q\d+", name) else _UNKNOWN
            case ast.Call(func=ast.Attribute(attr="question"), args=[ast.Constant(value=int() as number), *_]):
                return _hash_leaf(f"q{number}")
            case ast.Attribute(value=value, attr=name):
                parent = self.visit_node(value, scope)
                if parent == _MODULE:
                    return _MODULE if name == "linalg" else _hash_leaf(name)
                return _hash_leaf(parent, name)
            case ast.BinOp(left=left, op=op, right=right) | ast.Compare(left=left, ops=[op], comparators=[right]):
                return self._add_operation(type(op).__name__, self._visit_nodes([left, right], scope))
            case ast.Call():
                return self._visit_call(node, scope)
            case ast.Import(names=aliases):
                scope |= {alias.asname or alias.name: _MODULE for alias in aliases}
            case ast.ImportFrom(names=aliases):
                self.imported_names |= {alias.asname or alias.name: alias.name for alias in aliases}
            case ast.Assign(targets=targets, value=value):
                for target in targets:
                    self._visit_assignment(target, value, scope)
            case ast.AnnAssign(target=target, value=ast.expr() as value):
                self._visit_assignment(target, value, scope)
            case ast.AugAssign(target=target, op=op, value=value):
                self._visit_assignment(target, ast.BinOp(target, op, value), scope)
            case ast.For(target=target, iter=iterable) | ast.comprehension(target=target, iter=iterable):
                self._bind_target(target, _hash_leaf("each", self.visit_node(iterable, scope)), scope)
                self._visit_nodes(node.body if isinstance(node, ast.For) else node.ifs, scope)
            case ast.ListComp() | ast.GeneratorExp():
                return self._add_operation("for", self._visit_nodes([*node.generators, node.elt], dict(scope)))
            case ast.FunctionDef(args=arguments, body=body) | ast.Lambda(args=arguments, body=body):
                parameters = {each.arg: _hash_leaf("argument", index) for index, each in enumerate(arguments.args)}
                self._visit_nodes(body if isinstance(body, list) else [body], scope | parameters)
            case ast.expr():
                operands = [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]
                operation = type(getattr(node, "op", node)).__name__.replace("Tuple", "List")
                return self._add_operation(operation, self._visit_nodes(operands, scope))
            case _:
                self._visit_nodes(ast.iter_child_nodes(node), scope)
        return _UNKNOWN

    def _visit_nodes(self, nodes: Iterable[ast.AST], scope: Scope) -> list[Fingerprint]:
        """Return the fingerprints of `nodes`, in order. Their operations are added to `operation_hashes`.

        Assignments and imports among `nodes` update `scope`.
        """
        return [self.visit_node(node, scope) for node in nodes]

    def _visit_call(self, call: ast.Call, scope: Scope) -> Fingerprint:
        """Record the operations in `call`, and return the fingerprint of its result.

        x.max(), np.max(x) and max(x) are the same operation, and all the student's own functions share one name. A call
        in _CONVERSIONS, such as float(x), is not recorded and has the fingerprint of its first input.
        """
        keyword_values = [keyword.value for keyword in call.keywords]
        inputs = self._visit_nodes([*call.args, *keyword_values], scope)
        name = "user_function"
        match call.func:
            case ast.Attribute(value=value, attr=name):
                receiver = self.visit_node(value, scope)
                if receiver != _MODULE:
                    inputs.insert(0, receiver)
            case ast.Name(id=identifier) if identifier in self.imported_names:
                name = self.imported_names[identifier]
            case ast.Name(id=identifier) if hasattr(builtins, identifier):
                name = identifier
        if name in _CONVERSIONS and inputs:
            return inputs[0]
        return self._add_operation(_SYNONYMS.get(name, name), inputs)

    def _add_operation(self, operation: str, inputs: list[Fingerprint]) -> Fingerprint:
        """Add the hash of `operation` on `inputs` to `operation_hashes`, and return the fingerprint of its result.

        a > b has the same fingerprint as b < a, and the order of `inputs` is ignored for _COMMUTATIVE_OPERATIONS.
        """
        if operation in _REVERSED_COMPARISONS:
            operation = _REVERSED_COMPARISONS[operation]
            inputs = inputs[::-1]
        hashes = [hash(operation)]
        for level in range(DEPTH):
            input_hashes = [fingerprint[level] for fingerprint in inputs]
            if operation in _COMMUTATIVE_OPERATIONS:
                input_hashes.sort()
            hashes.append(hash((operation, *input_hashes)))
        self.operation_hashes.add(hashes[-1])
        return tuple(hashes)

    def _visit_assignment(self, target: ast.expr, value: ast.expr, scope: Scope) -> None:
        """Record the operations in `value`, and bind the names in `target` to the resulting fingerprints in `scope`."""
        if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple):  # a, b = 1, 2 is two assignments.
            for element, fingerprint in zip(target.elts, self._visit_nodes(value.elts, scope), strict=False):
                self._bind_target(element, fingerprint, scope)
        else:
            self._bind_target(target, self.visit_node(value, scope), scope)

    def _bind_target(self, target: ast.expr, fingerprint: Fingerprint, scope: Scope) -> None:
        """Bind the names in the assignment target `target` to `fingerprint`, or to its elements, in `scope`."""
        if isinstance(target, ast.Name):
            scope[target.id] = fingerprint
        elif isinstance(target, ast.Tuple | ast.List):
            for index, element in enumerate(target.elts):
                self._bind_target(element, _hash_leaf(fingerprint, index), scope)
