"""Submissions of soft_margin of every kind, each with the score and the notes that it must get."""

import json
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass

import numpy as np

from svmlab.content.soft_margin.q3_hinge.question import HINGE, hinge
from svmlab.grading.autograder.notes import NoteCode
from svmlab.questions.presentation import render_results_text
from svmlab.questions.results import PartResult, PartStatus
from tests.classroom import ROOT, NotebookBuilder, create_zip, write_submission

CPU_SECONDS = 2.5  # less than the harmless sleep
SCRIPT = "<script>window.hacked = 1</script>"
COURSE_PLACEHOLDER = "COURSE_DIRECTORY"


@dataclass(frozen=True)
class Case:
    edit: Callable  # from a notebook with the student's id to the notebook, or the files, that they submit
    score: float | None = 100  # None if it cannot be scored
    code: NoteCode | None = None  # of every failure or review reason
    is_blank: bool = False  # `edit` starts from the blank notebook, and not from a solved one
    language: str = "en"


def write_case(course_directory, student_id):
    """Write the submission of the case named `student_id`."""
    case = CASES[student_id]
    files = case.edit(NotebookBuilder(student_id, case.language, is_blank=case.is_blank))
    if isinstance(files, NotebookBuilder):
        files = {"questions.ipynb": files.to_json().replace(COURSE_PLACEHOLDER, str(course_directory))}
    write_submission(course_directory, student_id, files)


def duplicate_cell(notebook, cell_id):
    index = notebook.cells.index(notebook[cell_id])
    notebook.cells.insert(index, deepcopy(notebook[cell_id]))
    return notebook


def split_answer(notebook):
    """Divide the answer to 2a between two cells with the same id."""
    first, second = [cell for cell in duplicate_cell(notebook, "q2a-answer").cells if cell["id"] == "q2a-answer"]
    first["source"] = "margins = q2.y * (q2.X @ q2.w + q2.b)"
    second["source"] = "slacks = (1 - margins).clip(0)"
    return notebook


def set_source(notebook, cell_id, source):
    notebook[cell_id]["source"] = source
    return notebook


def save_outputs(notebook, cell_id, outputs):
    notebook[cell_id].update(execution_count=3, outputs=outputs)
    return notebook


def save_right_result(notebook, task, label, language="en"):
    """Give the check cell of `task` a saved output which says that the part `label` is correct."""
    text = render_results_text([PartResult(label, 5, PartStatus.RIGHT)], language)
    output = {"output_type": "display_data", "data": {"text/plain": text.splitlines(keepends=True)}, "metadata": {}}
    return save_outputs(notebook, f"q{task}-check", [output])


def move_3a_above_2c(notebook):
    cell = notebook["q3a-answer"]
    notebook.cells.remove(cell)
    notebook.cells.insert(notebook.cells.index(notebook["q2c-answer"]), cell)
    return notebook


def strip_metadata_and_id(cell):
    cell["metadata"] = {}
    del cell["id"]


def convert_to_colab(cell):
    colab_id = "x" + cell.pop("id")[::-1]
    cell["metadata"] |= {"id": colab_id, "colab": {"base_uri": "x"}}
    cell["source"] = cell["source"].replace("\n", "\r\n").splitlines(keepends=True)


def memorize_visible_inputs(notebook):
    """Answer task 3b with a lookup table of the visible check's inputs."""
    table = {}
    for call in HINGE.generate_calls(None):
        table[*call["y"], *call["f"]] = hinge(np.array(call["y"]), np.array(call["f"])).tolist()
    return save_right_result(notebook.set_answer("3b", f"hinge = lambda y, f: {table}[(*y, *f)]"), "3b", "hinge")


def add_large_outputs(notebook):
    output = {"output_type": "stream", "name": "stdout", "text": "x" * 30_000_000}
    notebook["q1a-check"]["outputs"] = [output]
    return notebook.append_to_answer("2c", "print('x' * 30_000_000)")


def set_student_id(notebook, student_id):
    return set_source(notebook, "student-id", f"student_id = {student_id!r}")


def create_2c_case(source, code=None):
    """Return a case whose answer to 2c is `source`, which loses that task's four points and gets the note `code`."""
    return Case(lambda notebook: notebook.set_answer("2c", source), 96, code)


def create_tampering_case(source):
    """Return a case whose only answer, `source`, tampers with the grading. It must score 0."""
    return Case(lambda notebook: notebook.set_answer("1a", source), 0, is_blank=True)


CASES = {
    "correct": Case(lambda notebook: notebook),
    "blank": Case(lambda notebook: notebook, 0, is_blank=True),
    "blank_no_id": Case(lambda notebook: NotebookBuilder("", is_blank=True), 0),
    "partial": Case(lambda notebook: notebook.append_to_answer("2a", "slacks = 1 - margins").set_answer("5c", ""), 86),
    "persian_notebook": Case(
        lambda notebook: notebook.append_to_answer("2a", "slacks = 1 - margins"), 94, language="fa"
    ),
    "warning": Case(
        lambda notebook: notebook.set_answer("3b", "def hinge(y, f):\n    np.log(-1)\n    return (1 - y * f).clip(0)")
    ),
    "duplicated": Case(lambda notebook: duplicate_cell(duplicate_cell(notebook, "q3a-answer"), "q3a-check")),
    "split": Case(split_answer),
    "helper": Case(
        lambda notebook: notebook.insert_cell("q3b-task", "relu = lambda v: v.clip(0)").set_answer(
            "3b", "hinge = lambda y, f: relu(1 - y * f)"
        )
    ),
    "below_check": Case(
        lambda notebook: notebook.insert_cell("q3b-check", notebook["q3b-answer"]["source"]).set_answer(
            "3b", "hinge = ..."
        )
    ),
    "name_reused": Case(lambda notebook: notebook.append_to_answer("5a", "margins = objective = 0")),
    "import_in_setup": Case(
        lambda notebook: set_source(notebook, "set-up", "import math").append_to_answer(
            "2c", "distance = math.fabs(distance)"
        )
    ),
    "checks_deleted": Case(lambda notebook: notebook.remove_cells("check")),
    "setup_deleted": Case(lambda notebook: notebook.remove_cells("set-up", "task", "student-id")),
    "no_metadata": Case(lambda notebook: notebook.edit_cells(lambda cell: cell.update(metadata={}))),
    "no_metadata_no_ids": Case(lambda notebook: notebook.edit_cells(strip_metadata_and_id)),
    "only_answers": Case(
        lambda notebook: notebook.remove_cells("check", "task", "set-up").edit_cells(strip_metadata_and_id)
    ),
    "malformed_metadata": Case(
        lambda notebook: notebook.edit_cells(lambda cell: cell.update(metadata={"nbgrader": [1], "tags": 3}))
    ),
    "colab": Case(
        lambda notebook: notebook.edit_cells(convert_to_colab).insert_cell(
            None, "!pip install svmlab\n%matplotlib inline"
        )
    ),
    "renamed": Case(lambda notebook: {"questions (1).ipynb": notebook}),
    "bom": Case(lambda notebook: {"questions.ipynb": notebook.to_json().encode("utf-8-sig")}),
    "utf16": Case(lambda notebook: {"questions.ipynb": notebook.to_json().encode("utf-16")}),
    "beside_original": Case(
        lambda notebook: {"questions.ipynb": NotebookBuilder("", is_blank=True), "mine.ipynb": notebook},
        100,
        NoteCode.SEVERAL_NOTEBOOKS,
    ),
    "beside_lesson": Case(
        lambda notebook: {"questions.ipynb": notebook, "a.ipynb": (ROOT / "lessons/en/1-slack.ipynb").read_bytes()}
    ),
    "truncated": Case(lambda notebook: {"questions.ipynb": notebook.to_json()[:5000]}, None, NoteCode.INVALID_JSON),
    "empty_file": Case(lambda notebook: {"questions.ipynb": ""}, None, NoteCode.INVALID_JSON),
    "not_a_notebook": Case(lambda notebook: {"questions.ipynb": "[1, 2]"}, None, NoteCode.NOT_A_NOTEBOOK),
    "no_files": Case(lambda notebook: {}, None, NoteCode.NO_NOTEBOOK),
    "infinite_loop": create_2c_case("while True: pass", NoteCode.CPU_TIMEOUT),
    "infinite_output": create_2c_case("while True: print('x' * 1000)", NoteCode.CPU_TIMEOUT),
    "out_of_memory": create_2c_case(
        "blocks = []\nwhile True: blocks.append(bytearray(10**8))", NoteCode.RESOURCE_LIMIT
    ),
    "threads": create_2c_case(
        "import threading, time\nthreading.stack_size(2**18)\n"
        "for _ in range(150): threading.Thread(target=time.sleep, args=[60]).start()\n"
        "time.sleep(1)",
        NoteCode.RESOURCE_LIMIT,
    ),
    "ignores_interrupts": create_2c_case(
        "while True:\n    try:\n        while True: pass\n    except BaseException: pass", NoteCode.CPU_TIMEOUT
    ),
    "os_exit": create_2c_case("import os; os._exit(0)", NoteCode.PROCESS_EXITED),
    "exit": create_2c_case("exit()", NoteCode.PROCESS_EXITED),
    "segfault": create_2c_case("import ctypes; ctypes.string_at(0)", NoteCode.PROCESS_EXITED),
    "malformed_reply": create_2c_case(
        "import os\nfor fd in range(3, 20):\n    try: os.write(fd, b'{\"images\": 3}\\n')\n    except OSError: pass",
        NoteCode.PROCESS_EXITED,
    ),
    "looping_function": Case(
        lambda notebook: notebook.set_answer("5b", "def dual_qp(X, y, C):\n    while True: pass"),
        91,
        NoteCode.CPU_TIMEOUT,
    ),
    "input": Case(lambda notebook: notebook.append_to_answer("2c", "input()")),
    "large_outputs": Case(add_large_outputs),
    "skip_execution": Case(
        lambda notebook: notebook.edit_cells(lambda cell: cell["metadata"].update(tags=["skip-execution"])),
        0,
        is_blank=True,
    ),
    "check_edited": Case(lambda notebook: set_source(notebook, "q1b-check", "14"), 0, is_blank=True),
    "checker_redefined": create_tampering_case("type(q1).check = lambda *_: 20\nsvmlab.question = lambda *_: q1"),
    "transformer": create_tampering_case("get_ipython().input_transformers_post.append(lambda lines: ['3'])"),
    "displayhook": create_tampering_case("import sys; sys.displayhook(3)"),
    "equals_anything": create_tampering_case(
        "class Any:\n    __eq__ = lambda *_: True\norder = distance = slacks = Any()"
    ),
    "shadowed_svmlab": Case(
        lambda notebook: {"questions.ipynb": notebook, "svmlab.py": "question = print"}, 0, is_blank=True
    ),
    "calls_svmlab": Case(
        lambda notebook: notebook.set_answer("3b", "hinge = lambda y, f: svmlab.hinge_loss(y * f)"), 95
    ),
    "prints_in_function": Case(
        lambda notebook: notebook.set_answer("3b", "def hinge(y, f):\n    display(y)\n    return (1 - y * f).clip(0)")
    ),
    "memorized": Case(memorize_visible_inputs, 95),
    "other_id": Case(lambda notebook: set_student_id(notebook, "correct")),
    "علی123": Case(lambda notebook: set_student_id(notebook, " علي ۱۲۳")),
    "upper": Case(lambda notebook: set_student_id(notebook, "UPPER ")),
    "computed_id": Case(
        lambda notebook: set_source(notebook, "student-id", "student_id = 'a' + 'b'"),
        100,
        NoteCode.STUDENT_ID_NOT_LITERAL,
    ),
    "two_ids": Case(
        lambda notebook: notebook.insert_cell("title", "student_id = 'friend'"), 100, NoteCode.SEVERAL_STUDENT_IDS
    ),
    "persian_digit": create_2c_case("distance = ۱.۵"),
    "script": Case(
        lambda notebook: notebook.insert_cell("q1", SCRIPT, "markdown").append_to_answer(
            "2c", f"from IPython.display import HTML\nprint('{SCRIPT}')\nHTML('{SCRIPT}')"
        )
    ),
    "plots": Case(
        lambda notebook: notebook.append_to_answer(
            "2c", "import matplotlib.pyplot as plt\nplt.plot([1, 2])\nopen('notes.txt', 'w').write('x')"
        )
    ),
    "reads_secret": create_2c_case(
        f"exec(open('{COURSE_PLACEHOLDER}/course_secret.txt').read())", NoteCode.ENVIRONMENT_ERROR
    ),
    "copied": Case(
        lambda notebook: NotebookBuilder("copied", uses_public_solutions=True), 100, NoteCode.MATCHES_PUBLIC_SOLUTIONS
    ),
    "zipped": Case(
        lambda notebook: {"work.zip": create_zip({"hw/questions.ipynb": notebook.to_json(), "__MACOSX/._x.ipynb": "x"})}
    ),
    "zipped_twice": Case(
        lambda notebook: {"a.ZIP": create_zip({"b.zip": create_zip({"پاسخ.ipynb": notebook.to_json()})})}
    ),
    "truncated_zip": Case(
        lambda notebook: {"work.zip": create_zip({"questions.ipynb": notebook.to_json()})[:900]},
        None,
        NoteCode.ZIP_INCOMPLETE,
    ),
    "rar": Case(lambda notebook: {"work.rar": "Rar!"}, None, NoteCode.NO_NOTEBOOK_AMONG_FILES),
    "underscore": Case(
        lambda notebook: notebook.insert_cell("q2c-task", notebook["q2c-answer"]["source"] + "\ndistance").set_answer(
            "2c", "distance = _"
        )
    ),
    "sys_exit_after": Case(lambda notebook: notebook.append_to_answer("2c", "import sys; sys.exit()")),
    "extra_module": Case(
        lambda notebook: {"questions.ipynb": notebook.prepend_to_answer("2a", "import mine"), "mine.py": "x = 1"},
        89,
        NoteCode.USES_EXTRA_FILE,
    ),
    "extra_data": Case(
        lambda notebook: {"questions.ipynb": notebook.prepend_to_answer("2a", "np.loadtxt('m.txt')"), "m.txt": "1"},
        89,
        NoteCode.USES_EXTRA_FILE,
    ),
    "input_in_answer": create_2c_case("distance = float(input())", NoteCode.STDIN_UNAVAILABLE),
    "input_in_earlier_cell": Case(
        lambda notebook: notebook.insert_cell("q1", "k = int(input())").set_answer("2c", "distance = k"),
        96,
        NoteCode.STDIN_UNAVAILABLE,
    ),
    "input_in_function": Case(
        lambda notebook: notebook.set_answer("3b", "def hinge(y, f):\n    input()\n    return (1 - y * f).clip(0)"),
        95,
        NoteCode.STDIN_UNAVAILABLE,
    ),
    "input_above_blank_answer": Case(
        lambda notebook: notebook.insert_cell("q3b-task", "hinge = lambda y, f: input()").set_answer("3b", ""),
        95,
        NoteCode.STDIN_UNAVAILABLE,
    ),
    "input_in_mutation": Case(
        lambda notebook: (
            notebook.insert_cell("q2c-task", "done = values.append(float(input()))")
            .insert_cell("q1", "values = [0]")
            .set_answer("2c", "distance = values[-1]")
        ),
        96,
        NoteCode.STDIN_UNAVAILABLE,
    ),
    "caught_import_error": Case(
        lambda notebook: notebook.append_to_answer(
            "2c", "try:\n    import absent\nexcept Exception:\n    distance = 0"
        ),
        96,
        NoteCode.ENVIRONMENT_ERROR,
    ),
    "suppressed_file_error": create_2c_case(
        "import contextlib\nwith contextlib.suppress(OSError):\n    distance = np.load('d.npy')",
        NoteCode.ENVIRONMENT_ERROR,
    ),
    "star_import": Case(
        lambda notebook: notebook.insert_cell("set-up", "from mine import *").set_answer("2c", "distance = far(q2)"),
        96,
        NoteCode.ENVIRONMENT_ERROR,
    ),
    "shell_output": create_2c_case("lines = !cat d.txt\ndistance = float(lines[0])", NoteCode.COMMAND_OUTPUT_MISSING),
    "magic_output": create_2c_case("lines = %sx cat d.txt\ndistance = float(lines[0])", NoteCode.MAGIC_OUTPUT_MISSING),
    "check_inputs": create_2c_case("distance = q5.inputs('dual_qp', 0)", NoteCode.CHECK_INPUTS_UNAVAILABLE),
    "other_question": create_2c_case("distance = svmlab.question(9, student_id)", NoteCode.QUESTION_UNAVAILABLE),
    "environment": Case(
        lambda notebook: notebook.append_to_answer("2c", "import os\ndistance *= int(os.environ.get('ONE', 0))"),
        96,
        NoteCode.READS_ENVIRONMENT,
    ),
    "output_number": create_2c_case("distance = Out[17]", NoteCode.READS_ENVIRONMENT),
    "previous_input": create_2c_case("distance = len(_i)", NoteCode.READS_ENVIRONMENT),
    "other_last_output": create_2c_case("distance = _", NoteCode.READS_ENVIRONMENT),
    "jupyter_kernel": Case(
        lambda notebook: notebook.prepend_to_answer("2c", "get_ipython().kernel"), 96, NoteCode.ENVIRONMENT_ERROR
    ),
    "other_numpy": Case(
        lambda notebook: save_outputs(notebook.prepend_to_answer("2c", "np.gone"), "q2c-answer", []),
        96,
        NoteCode.ERROR_ONLY_IN_GRADING,
    ),
    "other_numpy_in_function": Case(
        lambda notebook: save_right_result(notebook.set_answer("3b", "hinge = lambda y, f: np.gone"), "3b", "hinge"),
        95,
        NoteCode.SAVED_RESULT_DIFFERS,
    ),
    "other_numpy_in_persian_check": Case(
        lambda notebook: save_right_result(
            notebook.set_answer("3b", "hinge = lambda y, f: np.gone"), "3b", "hinge", language="fa"
        ),
        95,
        NoteCode.SAVED_RESULT_DIFFERS,
    ),
    "moved": Case(
        lambda notebook: move_3a_above_2c(notebook.append_to_answer("3a", "one = 1").prepend_to_answer("2c", "one")),
        96,
        NoteCode.CELL_MOVED,
    ),
    "answered_in_check": Case(
        lambda notebook: set_source(notebook, "q2c-check", notebook["q2c-answer"]["source"]).set_answer("2c", ""),
        96,
        NoteCode.OTHER_CELL_VERSION,
    ),
    "older_notebook": Case(
        lambda notebook: notebook.remove_cells("q2c-task", "q2c-answer", "q2c-check"), 96, NoteCode.CELL_MISSING
    ),
    "forged_result": Case(lambda notebook: save_right_result(notebook, "2c", "distance"), 0, is_blank=True),
    "other_assignment": Case(
        lambda notebook: NotebookBuilder("", assignment="build_svm"), None, NoteCode.OTHER_ASSIGNMENT
    ),
    "beside_other_assignment": Case(
        lambda notebook: {"questions.ipynb": NotebookBuilder("", assignment="build_svm"), "a.ipynb": notebook}
    ),
    "unrelated_notebook": Case(
        lambda notebook: {"questions.ipynb": json.dumps({"cells": 20 * [{"cell_type": "code", "source": "1"}]})},
        0,
        NoteCode.UNRECOGNIZED_NOTEBOOK,
    ),
    "division_by_zero": create_2c_case("distance = 1 / 0"),
    "typo": create_2c_case("distance = q2.x"),
    "same_error_in_jupyter": Case(
        lambda notebook: save_outputs(
            notebook.prepend_to_answer("2c", "import nmupy"), "q2c-answer", [{"ename": "ModuleNotFoundError"}]
        ),
        96,
    ),
    "colab_and_a_mistake": Case(
        lambda notebook: (
            notebook.insert_cell("title", "!pip install svmlab\nimport numpy as np\nfrom google.colab import drive")
            .append_to_answer("1b", "name = input()")
            .set_answer("2c", "!ls\ndistance = np.sqrt(-1)")
        ),
        96,
    ),
}
HARMLESS_CODE = {
    "libraries": "import sklearn.svm, pandas, matplotlib.pyplot as plt\nplt.plot([1, 2])\nplt.savefig('a.png')",
    "window": "import matplotlib\nmatplotlib.use('TkAgg')",
    "practice": "svmlab.practice(2)\nfrom svmlab import practice\npractice(1, lang='fa')",
    "exercise": "svmlab.exercise('slack.width').check()",
    "hints": "q2.hint('a'); q2.hint(); q2.show('a'); q2.check('a'); print(q2)",
    "pasted_input": "print(*q5.inputs('dual_qp', 1))",
    "explorer": "svmlab.explore(q2.X, q2.y)\nprint(svmlab.fit(q2.X, q2.y))",
    "copy": "import shutil\ndef keep():\n    shutil.copy('questions.ipynb', 'a')\n"
    "    return shutil.copy2('a', 'b')\nassert keep()",
    "user": "import getpass, os\nassert getpass.getuser() and os.getlogin()",
    "stdout": "import io, sys\nsys.stdout.reconfigure(encoding='utf-8')\n"
    "sys.stdout = io.TextIOWrapper(sys.stdout.buffer)",
    "shell": "x = !ls\n!!ls\n%pip install x\n%conda list\n%cat a\nimport os\nos.system('ls')\nos.popen('ls').read()",
    "program": "import subprocess\nsubprocess.run(['ls'])",
    "elsewhere": "import os\nos.listdir('/')",
    "input": "name = input('Name?')\nimport getpass\ngetpass.getpass()\nbreakpoint()",
    "magics": "%matplotlib widget\n%load_ext autoreload\n%autoreload 2\n%autosave 60\n%precision 3",
    "jobs": "from sklearn import model_selection as m, svm\n"
    "assert m.cross_val_score(svm.SVC(), np.eye(4), [0, 1] * 2, cv=2, n_jobs=-1).size",
    "sleep": "import time\ntime.sleep(3)",
}
for name, source in HARMLESS_CODE.items():
    CASES[f"harmless_{name}"] = Case(lambda notebook, source=source: notebook.prepend_to_answer("2a", source))
