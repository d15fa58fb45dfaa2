"""Transformed copies of the public solutions get a note, and independent solutions get none."""

import ast
import json
import re
from functools import reduce
from pathlib import Path

import numpy as np
import pytest

from svmlab.grading.autograder.notes import Note, NoteCode
from svmlab.grading.autograder.originality import detect_copied_solutions
from svmlab.questions import registry
from svmlab.questions.answer_extraction import extract_answer
from svmlab.questions.parameters import QuestionParameters
from svmlab.utils.course_files import PACKAGE_DIRECTORY
from tests.answers import read_independent_solutions, read_public_solutions
from tests.builtin_lessons import list_lesson_files

VERSION_1_SOLUTIONS = Path(__file__).with_name("released_solutions.txt").read_text(encoding="utf-8")
SOURCES = {
    "soft_margin": ("soft_margin", "\n".join(read_public_solutions("soft_margin").values())),
    "released": ("soft_margin", VERSION_1_SOLUTIONS),
    "build_svm": ("build_svm", "\n".join(read_public_solutions("build_svm").values())),
}
ANSWER_NAMES = {
    part.name
    for number in registry.get_registry().questions
    for task in registry.generate_student_variant(number, "").tasks.values()
    for part in task.parts
}


def list_wrong_parts(assignment, code, student_id="ana"):
    """Return the labels of the parts that `code` defines and gets wrong."""
    variants = {
        f"q{number}": registry.generate_student_variant(number, student_id)
        for number in registry.get_registry().assignments[assignment]
    }
    namespace = {"np": np} | {
        name: QuestionParameters(variant.serialize_parameters()) for name, variant in variants.items()
    }
    exec(code, namespace)
    parts = [part for variant in variants.values() for task in variant.tasks.values() for part in task.parts]
    answered_parts = [part for part in parts if part.name in namespace]
    assert len(answered_parts) >= 6
    return [
        part.label
        for part in answered_parts
        if not part.grade_answer(extract_answer(namespace, part.name, part.generate_calls("x")), "x").score
    ]


def create_rewriter(**visitors):
    """Return a function from code to code that applies `visitors`, by AST node type, to each node, children first.

    A visitor returns the node's replacement, or a false value to keep the node, which it may have mutated.
    """

    class Rewriter(ast.NodeTransformer):
        def visit(self, node):
            node = self.generic_visit(node)
            visitor = visitors.get(type(node).__name__)
            if visitor is None:
                return node
            return visitor(node) or node

    def transform_code(code):
        tree = Rewriter().visit(ast.parse(code))
        return ast.unparse(ast.fix_missing_locations(tree))

    return transform_code


def create_renamer(prefix):
    """Return a function from code to code that renames every variable but the answers to `prefix` and a number."""

    def transform_code(code):
        nodes = list(ast.walk(ast.parse(code)))
        local_names = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
        local_names |= {node.arg for node in nodes if isinstance(node, ast.arg)}
        new_names = {name: f"{prefix}{index}" for index, name in enumerate(sorted(local_names - ANSWER_NAMES))}
        return create_rewriter(
            Name=lambda node: setattr(node, "id", new_names.get(node.id, node.id)),
            arg=lambda node: setattr(node, "arg", new_names.get(node.arg, node.arg)),
        )(code)

    return transform_code


def parse_expression(template, *nodes):
    """Return the AST of the format string `template`, filled with the expressions `nodes`."""
    return ast.parse(template.format(*(f"({ast.unparse(node)})" for node in nodes)), mode="eval").body


def add_temporaries(statement):
    """If the value of `statement` is a binary operation, assign each operand to a variable first."""
    value = statement.value
    if isinstance(value, ast.BinOp):
        lines = ast.parse(f"left = {ast.unparse(value.left)}\nright = {ast.unparse(value.right)}").body
        value.left = ast.Name("left")
        value.right = ast.Name("right")
        return [*lines, statement]


def split_tuple_assignment(statement):
    target = statement.targets[0]
    value = statement.value
    if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple):
        return [ast.Assign([name], item) for name, item in zip(target.elts[::-1], value.elts[::-1], strict=True)]


def swap_first_statements(function):
    """Swap the first two statements of `function` if they share no local variable."""
    lines = [line for line in function.body if not isinstance(line, ast.Expr)]
    names = [{node.id for node in ast.walk(line) if isinstance(node, ast.Name)} for line in lines]
    if len(lines) > 2 and not names[0] & names[1] - {"np", "alpha", "X", "K", "y", "c"}:
        function.body = [lines[1], lines[0], *lines[2:]]


def add_wrapper(function):
    """Rename `function`, and add a function with its old name that calls it."""
    name = function.name
    function.name = f"my_{name}"
    return [function, *ast.parse(f"def {name}(*given): return my_{name}(*given)").body]


def add_else_branch(function):
    """Move the statements that follow an `if` in `function` into its else branch."""
    for index, line in enumerate(function.body):
        if isinstance(line, ast.If):
            line.orelse = function.body[index + 1 :]
            function.body = function.body[: index + 1]


def list_functions(code):
    return [ast.unparse(node) for node in ast.parse(code).body if isinstance(node, ast.FunctionDef)]


REVERSED_COMPARISONS = {ast.Lt: "{1} > {0}", ast.Gt: "{1} < {0}", ast.Eq: "{1} == {0}"}
TRANSFORMATIONS = {
    "no comments": create_rewriter(),
    "added comments": lambda code: re.sub(r"(?m)$", "  # این را خودم نوشتم", create_rewriter()(code)),
    "docstrings": create_rewriter(
        FunctionDef=lambda function: function.body.insert(0, ast.Expr(ast.Constant("My own work.")))
    ),
    "short names": create_renamer("z"),
    "Persian names": create_renamer("متغیر"),
    "layout": lambda code: create_rewriter()(code).replace("(", "(\n  ").replace("    ", "\t").replace(" @ ", "@"),
    "functions alone, in reverse": lambda code: "\n".join(list_functions(code)[::-1]),
    "lines swapped": create_rewriter(FunctionDef=swap_first_statements),
    "one assignment a line": create_rewriter(Assign=split_tuple_assignment),
    "temporaries": create_rewriter(Assign=add_temporaries, Return=add_temporaries),
    "another name for NumPy": lambda code: "import numpy as xp\n" + code.replace("np.", "xp."),
    "imported by name": lambda code: (
        "from numpy import select as pick, sort\n" + code.replace("np.select", "pick").replace("np.sort", "sort")
    ),
    "factors swapped": create_rewriter(
        BinOp=lambda node: isinstance(node.op, ast.Add | ast.Mult) and ast.BinOp(node.right, node.op, node.left)
    ),
    "comparisons mirrored": create_rewriter(
        Compare=lambda node: (
            type(node.ops[0]) in REVERSED_COMPARISONS
            and parse_expression(REVERSED_COMPARISONS[type(node.ops[0])], node.left, node.comparators[0])
        )
    ),
    "np.dot": create_rewriter(
        BinOp=lambda node: (
            isinstance(node.op, ast.MatMult) and parse_expression("np.dot({}, {})", node.left, node.right)
        )
    ),
    "functions for methods": create_rewriter(
        Call=lambda node: (
            getattr(node.func, "attr", "") in ("max", "min", "mean")
            and not node.args
            and parse_expression(f"np.{node.func.attr}({{}})", node.func.value)
        )
    ),
    "unused lines": create_rewriter(
        Return=lambda line: [*ast.parse("unused = np.arange(3) * 2\nassert True").body, line]
    ),
    "type hints": create_rewriter(
        FunctionDef=lambda function: setattr(function.args.args[0], "annotation", ast.Name("object"))
    ),
    "other tolerances": lambda code: re.sub(r"1e-0?5", "0.00002", code).replace("1e-12", "1e-13"),
    "wrappers": create_rewriter(FunctionDef=add_wrapper),
    "else": create_rewriter(FunctionDef=add_else_branch),
    "a line reworded": lambda code: code.replace(") / 2", ") * 0.5").replace("(alpha * y) @ X", "X.T @ (alpha * y)"),
}
COMBINED_TRANSFORMATIONS = [
    "temporaries",
    "factors swapped",
    "comparisons mirrored",
    "np.dot",
    "short names",
    "wrappers",
    "unused lines",
]
TRANSFORMATIONS["combined"] = lambda code: reduce(
    lambda text, name: TRANSFORMATIONS[name](text), COMBINED_TRANSFORMATIONS, code
)


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("transformation", TRANSFORMATIONS)
def test_transformed_copy_is_detected(source, transformation):
    assignment, code = SOURCES[source]
    copy = TRANSFORMATIONS[transformation](code)
    assert copy != code or transformation in ("a line reworded", "imported by name")
    assert list_wrong_parts(assignment, copy) == []  # The transformed code is still right.
    expected_task = "5c" if assignment == "soft_margin" else "7a"
    assert expected_task in detect_copied_solutions([copy]).arguments["tasks"]


def test_note_names_the_matching_tasks_without_the_formula_tasks():
    note = detect_copied_solutions(read_public_solutions("soft_margin").values())
    assert note == Note(NoteCode.MATCHES_PUBLIC_SOLUTIONS, {"tasks": "1a, 1c, 2b, 4a, 4c, 5c"})


@pytest.mark.parametrize("prefix", ["%matplotlib inline\n", "files = !ls\n", "%%time\n", "len?\n"])
def test_copy_below_a_magic_is_detected(prefix):
    assert detect_copied_solutions([prefix + read_public_solutions("soft_margin")["5c"]])


def test_copy_without_its_longest_answer_is_detected():
    assert detect_copied_solutions(code for task, code in read_public_solutions("soft_margin").items() if task != "5c")


@pytest.mark.slow
def test_no_independent_solution_is_flagged():
    numeric_answers = ["", *read_independent_solutions("soft_margin_numbers")]
    function_answers = read_independent_solutions("soft_margin_functions")
    assert len(set(function_answers)) == 50
    for index, code in enumerate(function_answers):
        cells = [numeric_answers[index % len(numeric_answers)], code]
        assert list_wrong_parts("soft_margin", "\n".join(cells), f"s{index}") == [], index
        assert detect_copied_solutions(cells) is None, index
    assert [detect_copied_solutions([code]) for code in read_independent_solutions("build_svm_functions")] == [None] * 8


def test_short_answers_are_not_flagged():
    short_tasks = ["1b", "2a", "2c", "3a", "3b", "3c", "4b", "4d", "5a", "5b", "6a", "8b", "9a"]
    solutions = read_public_solutions("soft_margin") | read_public_solutions("build_svm")
    assert detect_copied_solutions([solutions[task] for task in short_tasks]) is None


def test_lesson_and_library_code_is_not_flagged():
    cells = [cell for file in list_lesson_files("en") for cell in json.loads(file.read_bytes())["cells"]]
    code = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    assert code
    code += [
        (PACKAGE_DIRECTORY / name).read_text(encoding="utf-8") for name in ("kkt.py", "losses.py", "solvers/smo.py")
    ]
    assert detect_copied_solutions(code) is None
    assert detect_copied_solutions([*code, read_public_solutions("soft_margin")["5c"]])


@pytest.mark.parametrize("cell", ["def (", "x = '\0'", "(" * 5000, "+".join("x" * 9000), "x = '\\d'", "\ud800", "%%"])
def test_unparsable_cell_does_not_hide_a_copy(cell):
    assert detect_copied_solutions([cell]) is None
    assert detect_copied_solutions([cell, read_public_solutions("soft_margin")["5c"]])
