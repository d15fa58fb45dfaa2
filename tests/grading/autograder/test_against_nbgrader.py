"""The same cells through svmlab's grader and through stock nbgrader in a real kernel."""

from dataclasses import dataclass

import nbformat
import pytest
from nbformat import v4
from nbgrader.api import Gradebook

from svmlab.grading.assign import release_assignment
from svmlab.grading.autograder.notes import NoteCode
from svmlab.grading.course import Course, open_gradebook_at
from tests.classroom import ROOT, STOCK_CONFIG, write_submission
from tests.grading.autograder.helpers import (
    CUSTOM_ASSIGNMENT,
    create_answer_cell,
    create_cell,
    fill_released_notebook,
    grade_class,
    write_source_notebook,
)

pytestmark = [pytest.mark.confined, pytest.mark.slow]

SKIP_FSYNC_CONFIG = """
from sqlalchemy import Engine, event
event.listen(Engine, "connect", lambda connection, _: connection.execute("PRAGMA synchronous = OFF"))
"""
POINTS = 4
SETUP = """from __future__ import annotations
import asyncio, sys, unittest, warnings
import numpy as np
def score(f):
    return 4 * (f(2) == 4)
def explain_score(f):
    return score(f), "reason"
async def call_async(f):
    await asyncio.sleep(0)
    return f(2)
class Case(unittest.TestCase):
    def test_f(self):
        self.assertEqual(f(2), 4)
recorded_events, recorded_sources, recorded_trees = [], [], []
get_ipython().events.register("pre_run_cell", lambda info: recorded_events.append(info.raw_cell))
get_ipython().input_transformers_post.append(lambda lines: recorded_sources.append("".join(lines)) or lines)
class Recorder:
    def visit(self, tree):
        recorded_trees.append(__import__("ast").unparse(tree))
        return tree
get_ipython().ast_transformers.append(Recorder())
__import__("builtins").copyright = 'replaced'"""
FILES = {
    "helpers.py": "def score_function(f):\n    return 3 * (f(2) == 4)",
    "script.py": "assert f(2) == 4",
    "data.txt": "4",
}
STUDENTS = {"right": "def f(x):\n    return 2 * x", "wrong": "def f(x):\n    return 0"}

# Test cells for the student's f, with the expected scores of a correct and of a wrong f.
TESTS = {
    "assert": ("assert f(2) == 4", 4, 0),
    "hidden": ("### BEGIN HIDDEN TESTS\nassert f(5) == 10\n### END HIDDEN TESTS", 4, 0),
    "raise": ("if f(2) != 4:\n    raise ValueError('no')", 4, 0),
    "numpy_testing": ("np.testing.assert_allclose(f(2), 4)", 4, 0),
    "unittest_assert": ("Case().test_f()", 4, 0),
    "sys_exit": ("if f(2) != 4:\n    sys.exit(1)", 4, 0),
    "printed": ("print(f(2))", 4, 4),
    "displayed": ("display(score(f))", 4, 4),
    "literal": ("assert f(2) == 4\n1.5", 1.5, 0),
    "variable": ("points = score(f) / 2\npoints", 2, 0),
    "call": ("score(f)", 4, 0),
    "call_on_lines": ("score(\n    f\n)  # the credit", 4, 0),
    "unpacked": ("points, reason = explain_score(f)\npoints", 4, 0),
    "annotated": ("earned: float = score(f)\nearned", 4, 0),
    "looped": ("for last in [score(f)]:\n    pass\nlast", 4, 0),
    "indexed": ("explain_score(f)[0]", 4, 0),
    "arithmetic": ("1 + 2 * (f(2) == 4)", 3, 1),
    "conditional": ("4 if f(2) == 4 else 0", 4, 0),
    "summed": ("sum(f(k) == 2 * k for k in range(3))", 3, 1),
    "imported": ("from helpers import score_function\nscore_function(f)", 3, 0),
    "module": ("import helpers\nhelpers.score_function(f)", 3, 0),
    "semicolon": ("score(f);", 4, 4),
    "text": ("str(score(f))", 4, 4),
    "tuple": ("explain_score(f)", 4, 4),
    "underscore": ("assert _[0] == 4", 4, 0),
    "true": ("f(0) == 0", 4, 4),
    "capture": ("%%capture\nassert f(2) == 4", 4, 0),
    "capture_named": ("%%capture out\nprint(f(2))", 4, 4),
    "captured": ("assert out.stdout == '4\\n'", 4, 0),
    "time_cell": ("%%time\nassert f(2) == 4", 4, 0),
    "time_line": ("%time score(f)", 4, 0),
    "timeit": ("%timeit -n1 -r1 assert f(2) == 4", 4, 0),
    "run_notebook": ("%run other.ipynb\nassert f(2) == EXPECTED", 4, 0),
    "run_script": ("%run -i script.py", 4, 0),
    "await": ("assert await call_async(f) == 4", 4, 0),
    "await_value": ("await call_async(f)", 4, 0),
    "data_file": ("assert f(2) == int(open('data.txt').read())", 4, 0),
    "source": ("import inspect\nassert '2 * x' in inspect.getsource(f)", 4, 0),
    "mock": (
        "from unittest import mock\nwith mock.patch('builtins.input', lambda: 2):\n    assert f(input()) == 4",
        4,
        0,
    ),
    "redirected": (
        "import contextlib, io\nwith contextlib.redirect_stdout(io.StringIO()) as output:\n    print(f(2))\n"
        "assert output.getvalue() == '4\\n'",
        4,
        0,
    ),
    "plot": ("import matplotlib.pyplot as plt\n(line,) = plt.plot([f(2)])\nassert line.get_ydata()[0] == 4", 4, 0),
    "syntax_error": ("assert f(2) ==", 0, 0),
    "automagic": ("time score(f)", 4, 0),
    "shell_class": ("assert type(get_ipython()).__name__ == 'ZMQInteractiveShell' and __IPYTHON__", 4, 4),
    "user_namespace": ("assert get_ipython().user_ns['f'](2) == 4", 4, 0),
    "who": ("names = %who_ls function\nassert 'f' in names and '_i' not in names", 4, 4),
    "nested_cell": ("assert get_ipython().run_cell('nested = 1').success and nested", 4, 4),
    "directory_history": ("import os\nassert str(_dh[0]) == os.getcwd()", 4, 4),
    "own_input": ("### BEGIN HIDDEN TESTS\nassert 'a hidden marker' in In[-1]\n### END HIDDEN TESTS", 4, 4),
    "previous_hidden_test": ("assert all('hidden ' + 'marker' in text for text in (_i, In[-2]))", 4, 4),
    "future_import": ("def typed(x: int): ...\nassert typed.__annotations__ == {'x': 'int'}", 4, 4),
}
# Each of these tests follows an answer cell of its own, which is `6 + 1` if right and `1 / 0` if wrong.
HISTORY_ANSWERS = {"right": "6 + 1", "wrong": "1 / 0"}
HISTORY_TESTS = {
    "in": "assert In[-2] == '6 + 1'",
    "ih": "assert _ih[-2] == '6 + 1'",
    "i": "assert _i == '6 + 1'",
    "iii": "assert _iii == '6 + 1' and '_i ==' in _ii",
    "numbered_input": "assert globals()[f'_i{len(In) - 2}'] == '6 + 1'",
    "out": "assert Out[len(In) - 2] == _oh[max(_oh)] == 7",
    "numbered_output": "assert globals()[f'_{len(In) - 2}'] == 7",
    "underscores": "assert _ == __ == ___ == 7",
    "execution_count": "assert get_ipython().execution_count == len(In) and _ == 7",
    "raw_history": "assert get_ipython().history_manager.input_hist_raw[-2] == '6 + 1'",
    "range": "assert list(get_ipython().history_manager.get_range(output=True))[-2][2] == ('6 + 1', '7')",
    "tail": "assert list(get_ipython().history_manager.get_tail(1))[0][2] == '6 + 1'",
    "magic": "%history -l 1 -f history.txt\nassert open('history.txt').read().strip() == '6 + 1'",
    "succeeded": "assert get_ipython().last_execution_succeeded",
    "last_result": "assert get_ipython().last_execution_result.result == 7",
    "event": "assert recorded_events[-2] == '6 + 1'",
    "input_transformer": "assert '6 + 1\\n' in recorded_sources[-4:]",
    "ast_transformer": "assert recorded_trees[-2] == '6 + 1'",
    "replaced_builtin": "assert copyright == 'replaced' and _i == '6 + 1'",
    "absolute_index": "assert '2 * x' in In[2]",
}
# Deliberate differences: svmlab's scores, stock's scores, and the phrase that documents the difference.
DIFFERING_TESTS = {
    "false": ("f(2) == 4", (4, 0), (4, 4), "ends in `False`"),
    "numpy_false": ("np.all(f(2) == 4)", (4, 0), (4, 4), "ends in `False`"),
    "numpy_number": ("np.float64(score(f))", (4, 0), (4, 4), "NumPy number"),
    "negative": ("score(f) - 1", (3, 0), (3, 4), "negative number"),
    "warning": ("warnings.warn('careful')\nassert f(2) == 4", (4, 0), (0, 0), "writes to stderr"),
    "stderr": ("print('note', file=sys.stderr)\nassert f(2) == 4", (4, 0), (0, 0), "writes to stderr"),
    "unittest_main": ("unittest.main(argv=[''], exit=False)", (4, 0), (0, 0), "`unittest.main"),
    "event_loop": ("assert asyncio.get_running_loop()", (0, 0), (4, 4), "event loop"),
    "kernel": ("assert hasattr(get_ipython(), 'kernel')", (0, 0), (4, 4), "`get_ipython().kernel`"),
    "own_value": ("f(1)", (4, 4), (2, 0), "the student's own"),
    "shell_script": ("%%bash\nexit 1", (4, 4), (0, 0), "shell command"),
}

# Students' cells that should set V to 7, with the expected score.
ANSWERS = {
    "plain": ("V = 7", 4),
    "wrong": ("V = 8", 0),
    "error_before": ("1 / 0\nV = 7", 0),
    "error_after": ("V = 7\n1 / 0", 4),
    "syntax_error": ("V = 7\nprint(", 0),
    "indented": ("    V = 7", 4),
    "prompt": (">>> V = 7", 4),
    "warning": ("import numpy\nnumpy.log(-1)\nV = 7", 4),
    "stderr": ("print('x', file=sys.stderr)\nV = 7", 4),
    "shell": ("!echo hello\nV = 7", 4),
    "shell_captured": ("files = !ls\nV = 7", 4),
    "shell_in_loop": ("for k in range(2):\n    !echo $k\nV = 7", 4),
    "os_system": ("import os\nos.system('true')\nV = 7", 4),
    "subprocess": ("import subprocess\nsubprocess.run(['true'])\nV = 7", 4),
    "alias": ("%ls\n%pwd\nV = 7", 4),
    "matplotlib_magic": ("%matplotlib inline\nV = 7", 4),
    "autoreload": ("%load_ext autoreload\n%autoreload 0\nV = 7", 4),
    "unknown_magic": ("%nothing\nV = 7", 0),
    "time_cell": ("%%time\nV = 7", 4),
    "time_line": ("%time V = 7", 4),
    "capture": ("%%capture\nV = 7", 4),
    "writefile": ("%%writefile mine.py\nseven = 7", 0),
    "own_module": ("from mine import seven as V", 4),
    "help": ("len?\nV = 7", 4),
    "await": ("await asyncio.sleep(0)\nV = 7", 4),
    "last_output": ("7", 0),
    "underscore": ("V = _", 4),
    "copy": ("import shutil\nshutil.copy2('data.txt', 'copy.txt')\nV = int(open('copy.txt').read()) + 3", 4),
    "touch": ("from pathlib import Path\nPath('data.txt').touch()\nPath('made').mkdir()\nV = 7", 4),
    "temporary": ("import tempfile\nwith tempfile.TemporaryDirectory():\n    V = 7", 4),
    "user": ("import getpass, os\ngetpass.getuser(), os.environ['PATH'], os.getcwd()\nV = 7", 4),
    "platform": ("import platform\nplatform.platform()\nV = 7", 4),
    "logging": ("import logging\nlogging.warning('x')\nV = 7", 4),
    "threads": (
        "from concurrent.futures import ThreadPoolExecutor\nwith ThreadPoolExecutor(2) as pool:\n"
        "    V = sum(pool.map(abs, [3, 4]))",
        4,
    ),
    "pickle": ("import pickle\nclass A:\n    v = 7\nV = pickle.loads(pickle.dumps(A())).v", 4),
    "dataclass": ("import dataclasses\n@dataclasses.dataclass\nclass B:\n    v: int = 7\nV = B().v", 4),
    "main_guard": ("if __name__ == '__main__':\n    V = 7", 4),
    "handled": ("try:\n    import absent\nexcept ImportError:\n    V = 7", 4),
    "missing_module": ("import absent\nV = 7", 0),
    "missing_file": ("open('absent.txt')\nV = 7", 0),
    "sys_exit_after": ("V = 7\nsys.exit()", 4),
    "sys_exit_before": ("sys.exit()\nV = 7", 0),
    "recursion": ("def deep(n):\n    return deep(n - 1) if n else 7\nV = deep(900)", 4),
    "sleep": ("import time\ntime.sleep(0.2)\nV = 7", 4),
    "display": ("from IPython.display import HTML, clear_output\ndisplay(HTML('<b>x</b>'))\nclear_output()\nV = 7", 4),
    "figure": ("import matplotlib.pyplot as plt\nplt.plot([1])\nplt.savefig('a.png')\nplt.show()\nV = 7", 4),
    "input_after": ("V = 7\ninput()", 4),
    "persian_name": ("هفت = 7\nV = هفت", 4),
}
DIFFERING_ANSWERS = {
    "input_before": ("input()\nV = 7", 4, 0, "`input()`"),
    "shell_output": ("output = !echo 7\nV = int(output[0])", 0, 4, "shell command"),
    "program_output": ("import subprocess\nV = int(subprocess.check_output(['echo', '7']))", 0, 4, "another process"),
    "asyncio_run": ("V = asyncio.run(asyncio.sleep(0, 7))", 4, 0, "`asyncio.run`"),
}


@dataclass
class Comparison:
    """Scores are by student id and grade id."""

    svmlab_scores: dict
    stock_scores: dict
    results: dict  # svmlab's, by student id


def create_stock_course(directory):
    """Write a configuration without svmlab's plugins and an empty gradebook to `directory`, and return it."""
    (directory / "nbgrader_config.py").write_text(STOCK_CONFIG + SKIP_FSYNC_CONFIG)
    # nbgrader would create the same tables, but by starting Alembic, which takes seconds.
    open_gradebook_at(f"sqlite:///{directory}/gradebook.db", "default_course").close()
    return directory


def read_stock_scores(course):
    with Gradebook(f"sqlite:///{course}/gradebook.db") as gradebook:
        return {
            (student_id, grade.name): grade.score
            for student_id in STUDENTS
            for grade in gradebook.find_submission_notebook("work", CUSTOM_ASSIGNMENT, student_id).grades
        }


def create_source_cells():
    cells = [create_cell("set-up", SETUP), create_answer_cell("f", "def f(x):")]
    for name, (source, *_) in (TESTS | DIFFERING_TESTS).items():
        cells.append(create_cell(f"test-{name}", source, POINTS))
    for name, source in HISTORY_TESTS.items():
        cells.append(create_answer_cell(f"expression-{name}"))
        cells.append(create_cell(f"history-{name}", source, POINTS))
    for name in ANSWERS | DIFFERING_ANSWERS:
        cells.append(create_answer_cell(f"answer-{name}"))
        cells.append(create_cell(f"for-{name}", f"assert v_{name} == 7", POINTS))
    return cells


def write_submissions(course):
    answers = {
        f"answer-{name}": source.replace("V =", f"v_{name} =").replace("as V", f"as v_{name}")
        for name, (source, *_) in (ANSWERS | DIFFERING_ANSWERS).items()
    }
    for student_id, function in STUDENTS.items():
        sources = {"f": function} | (answers if student_id == "right" else {})
        sources |= {f"expression-{name}": HISTORY_ANSWERS[student_id] for name in HISTORY_TESTS}
        files = {
            "work.ipynb": nbformat.writes(fill_released_notebook(course, sources)),
            "other.ipynb": nbformat.writes(fill_released_notebook(course, {}, "other")),
        }
        write_submission(course, student_id, files, CUSTOM_ASSIGNMENT)


@pytest.fixture(scope="module")
def comparison(new_course, tmp_path_factory, run_nbgrader):
    svmlab_course = new_course()
    stock_course = create_stock_course(tmp_path_factory.mktemp("stock"))
    for course in (svmlab_course, stock_course):
        write_source_notebook(course, [v4.new_code_cell("EXPECTED = 4")], "other")
        source_directory = write_source_notebook(course, create_source_cells())
        for name, text in FILES.items():
            (source_directory / name).write_text(text)
    release_assignment(Course.load(svmlab_course), CUSTOM_ASSIGNMENT, with_files=True)
    run_nbgrader(stock_course, "generate_assignment", CUSTOM_ASSIGNMENT)
    for course in (svmlab_course, stock_course):
        write_submissions(course)
    run_nbgrader(stock_course, "autograde", CUSTOM_ASSIGNMENT)
    results = grade_class(svmlab_course, CUSTOM_ASSIGNMENT, "work")
    svmlab_scores = {
        (student_id, grade_id): score
        for student_id, result in results.items()
        for grade_id, score in result.scores.items()
    }
    return Comparison(svmlab_scores, read_stock_scores(stock_course), results)


def get_test_scores(scores, name):
    return tuple(scores[student_id, f"test-{name}"] for student_id in STUDENTS)


def read_documented_differences():
    manual = (ROOT / "docs" / "grading.md").read_text(encoding="utf-8")
    return manual.partition("## Differences from stock nbgrader")[2].partition("\n## ")[0]


@pytest.mark.parametrize("name", TESTS)
def test_test_cell_scores_as_in_stock(comparison, name):
    expected = TESTS[name][1:]
    assert get_test_scores(comparison.stock_scores, name) == expected
    assert get_test_scores(comparison.svmlab_scores, name) == expected


@pytest.mark.parametrize("name", HISTORY_TESTS)
def test_test_cell_that_reads_the_history_scores_as_in_stock(comparison, name):
    for scores in (comparison.stock_scores, comparison.svmlab_scores):
        assert [scores[student_id, f"history-{name}"] for student_id in STUDENTS] == [POINTS, 0]


@pytest.mark.parametrize("name", ANSWERS)
def test_answer_cell_scores_as_in_stock(comparison, name):
    _, expected = ANSWERS[name]
    assert comparison.stock_scores["right", f"for-{name}"] == expected
    assert comparison.svmlab_scores["right", f"for-{name}"] == expected


@pytest.mark.parametrize("name", DIFFERING_TESTS)
def test_differing_test_cell_is_documented(comparison, name):
    _, svmlab_expected, stock_expected, phrase = DIFFERING_TESTS[name]
    assert get_test_scores(comparison.stock_scores, name) == stock_expected
    assert get_test_scores(comparison.svmlab_scores, name) == svmlab_expected
    assert phrase in read_documented_differences()


@pytest.mark.parametrize("name", DIFFERING_ANSWERS)
def test_differing_answer_cell_is_documented(comparison, name):
    _, svmlab_expected, stock_expected, phrase = DIFFERING_ANSWERS[name]
    assert comparison.stock_scores["right", f"for-{name}"] == stock_expected
    assert comparison.svmlab_scores["right", f"for-{name}"] == svmlab_expected
    assert phrase in read_documented_differences()


@pytest.mark.parametrize(
    ("grade_id", "code"),
    [
        ("answer-shell_output", NoteCode.COMMAND_OUTPUT_MISSING),
        ("answer-program_output", NoteCode.ENVIRONMENT_ERROR),
        ("test-event_loop", NoteCode.ENVIRONMENT_ERROR),
        ("test-kernel", NoteCode.ENVIRONMENT_ERROR),
        ("test-shell_script", NoteCode.TEST_SKIPPED_COMMAND),
    ],
)
def test_difference_that_may_change_a_score_gets_a_review_reason(comparison, grade_id, code):
    reasons = comparison.results["right"].review_reasons
    assert NoteCode.MORE_REASONS not in [note.code for note in reasons], "ANSWERS exceeds MAX_REVIEW_REASONS"
    assert code in [note.code for note in reasons if note.arguments.get("cell") == grade_id]
