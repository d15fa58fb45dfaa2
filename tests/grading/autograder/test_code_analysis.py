"""The names that a cell binds and reads, and whose name a test cell ends in."""

import pytest

from svmlab.grading.autograder.templates import Template, create_template_cell
from svmlab.utils.code_analysis import analyze_names
from tests.grading.autograder.helpers import create_cell


@pytest.mark.parametrize(
    ("source", "bound", "mutated", "read"),
    [
        ("a, b = c", "a b", "", "c"),
        ("def f(x):\n    global g\n    g = y = x + z", "f g", "", "x z"),
        ("import a.b, c as d\nfrom e import f", "a d f", "", ""),
        ("a[0].b = c\nd.e.sort()", "", "a d", "a c d"),
        ("a = [k for k in b]", "a", "", "b k"),
        ("%%capture\nfiles = !ls\n%time a = b % c\nif a != 1:\n    !echo", "files a", "", "a b c get_ipython"),
        ("len?\nx = 1", "x", "", "get_ipython"),
        (">>> x = y", "x", "", "y"),
    ],
)
def test_names_are_found(source, bound, mutated, read):
    names = analyze_names(source)
    assert names.bound == set(bound.split())
    assert names.mutated == set(mutated.split())
    assert names.read == set(read.split())
    assert not names.may_bind_any


@pytest.mark.parametrize("source", ["from a import *", "%run a.ipynb", "exec(text)", "x = (", "(" * 10_000])
def test_dynamic_or_invalid_code_may_bind_any_name(source):
    assert analyze_names(source).may_bind_any


@pytest.mark.parametrize(
    ("test_source", "expected"), [("", ["f", "unknown"]), ("%run a.py", ["f"]), ("assert f(", ["f"])]
)
def test_name_is_the_students_only_if_the_instructor_cannot_have_bound_it(test_source, expected):
    cells = [
        create_cell("setup", "def score(f): ..."),
        create_cell("answer", "from helpers import check\ndef f(x): ...", is_answer=True),
        create_cell("test", test_source, 1),
    ]
    template = Template("work", list(map(create_template_cell, cells)))
    assert list(filter(template.is_student_name, ["score", "check", "sum", "f", "unknown"])) == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("import a.b\nc, d = 1, 2\nfor e in c:\n    f = e", "a c d e f"),
        ("def f():\n    global g\n    g = h = 1", "f"),
        ("class A:\n    b = 1", "A"),
        ("%time a = 1", "a"),
        ("def f(x)\n    y = x", "f"),
        ("a, b = 1٫5; c: int = (\nd == 1", "a b c"),
    ],
)
def test_assigned_names_are_the_globals_that_the_cells_own_statements_set(source, expected):
    assert analyze_names(source).assigned == set(expected.split())
