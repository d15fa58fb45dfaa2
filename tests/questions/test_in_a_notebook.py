"""Checks in a real kernel while cells run, fail and are edited; and the practice widget's results."""

import json
from subprocess import DEVNULL
from uuid import uuid4

import pytest
from jupyter_client.manager import start_new_kernel

import svmlab
from svmlab.questions import presentation, registry
from svmlab.questions.results import PartResult, PartStatus
from svmlab.questions.start import set_up

REGIONS = registry.generate_student_variant(2, "ana").tasks["b"].parts[0].key
HINGE = "def hinge(y, f):\n    return np.maximum(0, 1 - y * f)"


class CellRunner:
    """Runs cells as JupyterLab does, each with its id, and stores each cell's outputs."""

    def __init__(self, client):
        self.client = client
        self.outputs = {}

    def run_cell(self, code, cell=None):
        cell = cell or f"new-{uuid4()}"
        content = {"code": code, "silent": False, "store_history": True, "stop_on_error": False}
        request = self.client.session.msg("execute_request", content, metadata={"cellId": cell})
        self.client.shell_channel.send(request)
        self.outputs[cell] = []
        while True:
            message = self.client.get_iopub_msg(timeout=120)
            message_type = message["msg_type"]
            content = message["content"]
            if message_type == "update_display_data":
                for output in (output for outputs in self.outputs.values() for output in outputs):
                    if output.get("transient") == content["transient"]:
                        output.update(content)
            elif message_type in ("display_data", "execute_result", "error"):
                self.outputs[cell].append(content)
            elif (
                content.get("execution_state") == "idle" and message["parent_header"].get("msg_id") == request["msg_id"]
            ):
                return self.get_text(cell)

    def get_text(self, cell):
        return "\n".join(output.get("ename") or output["data"]["text/plain"] for output in self.outputs[cell])


@pytest.fixture(scope="module")
def client():
    manager, client = start_new_kernel(startup_timeout=120, stderr=DEVNULL)
    yield client
    client.stop_channels()
    manager.shutdown_kernel(now=True)


@pytest.fixture
def cells(client):
    cells = CellRunner(client)
    cells.run_cell("%reset -f")
    cells.run_cell('import numpy as np\nimport svmlab\nstudent_id = "ana"', "top")
    assert not cells.run_cell("\n".join(f"q{n} = svmlab.question({n}, student_id)" for n in (2, 3, 5)), "task")
    return cells


@pytest.mark.parametrize(
    ("edited", "message"),
    [
        ("regions = ABCD", "failed"),
        ("regions = 2٫48", "failed"),
        ("regions = [9، 9]", "failed"),
        ('regions = "ABCD', "failed"),
        ('1 / 0\nregions = "DCBA"', "failed"),
        ('region = "ABCD"', "no longer"),
        ("# later", "no longer"),
    ],
)
def test_stale_value_is_not_reported_as_right(cells, edited, message):
    right_source = f'regions = "{REGIONS}"'
    cells.run_cell(right_source, "answer")
    assert "✓" in cells.run_cell('q2.check("b")', "check")
    cells.run_cell(edited, "answer")
    assert "Run the check again" in cells.get_text("check") and "✓" not in cells.get_text("check")
    assert message in cells.run_cell('q2.check("b")', "check") and "✓" not in cells.get_text("check")
    cells.run_cell(right_source, "answer")
    assert "✓" in cells.run_cell('q2.check("b")', "check")


def test_failure_in_an_unrelated_cell_does_not_make_an_answer_stale(cells):
    cells.run_cell(f'regions = "{REGIONS}"', "answer")
    cells.run_cell('q2.check("b")', "check")
    for other in ("print(regions[9])", "def f():\n    regions = ", "regions == ۵", 'print(regions, end="'):
        cells.run_cell(other)
        assert "✓" in cells.get_text("check") and "✓" in cells.run_cell('q2.check("b")', "check")


def test_answer_can_move_to_another_cell_or_into_the_check_cell(cells):
    cells.run_cell("regions = ABCD", "answer")
    assert "✓" in cells.run_cell(f'regions = "{REGIONS}"\nq2.check("b")', "new")
    cells.run_cell("# moved", "answer")
    assert "✓" in cells.run_cell('q2.check("b")', "check")


def test_function_is_stale_if_its_cell_or_a_helpers_cell_fails(cells):
    cells.run_cell("def clip(v):\n    return np.maximum(0, v)", "helper")
    cells.run_cell("def hinge(y, f):\n    return clip(1 - y * f)", "answer")
    assert "✓" in cells.run_cell('q3.check("b")')
    cells.run_cell("def clip(v)\n    return v", "helper")
    assert "failed" in cells.run_cell('q3.check("b")')
    cells.run_cell(HINGE, "answer")
    assert "✓" in cells.run_cell('q3.check("b")')
    cells.run_cell(HINGE[:-1], "answer")
    assert "failed" in cells.run_cell('q3.check("b")')


def test_changed_student_id_is_not_checked_against_the_old_variant(cells):
    cells.run_cell(f'regions = "{REGIONS}"\nstudent_id = " ANA"')
    assert "✓" in cells.run_cell('q2.check("b")')
    cells.run_cell('student_id = "ben"')
    assert "has changed" in cells.run_cell('q2.check("b")', "check") and "✓" not in cells.get_text("check")


@pytest.mark.parametrize(("typed", "plain"), [("۲.5", "2"), ("2٫48", "."), ("[9، 9]", ","), ("−1", "-")])
def test_syntax_error_names_the_ascii_form_of_a_persian_character(cells, typed, plain):
    assert f"Type {plain} with an English keyboard" in cells.run_cell(f"distance = {typed}")


def test_failing_call_is_reproducible_with_any_parameter_names(cells):
    cells.run_cell("def dual_qp(data, labels, price):\n    return data.T @ labels.no_such_thing")
    message = cells.run_cell('q5.check("b")')
    assert "AttributeError" in message
    assert cells.run_cell(message[message.rindex("dual_qp(") :]) == "AttributeError"
    assert cells.run_cell('len(q5.inputs("dual_qp: P, q", 5)[1])') == "7"


def test_set_up_reads_the_saved_id_unless_one_is_set(tmp_path, monkeypatch):
    saved = {"cells": [{"cell_type": "code", "source": ['student_id = "علی"']}]}
    (tmp_path / "questions.ipynb").write_text(json.dumps(saved), encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    for file, namespace, expected_id in [
        ("questions", {}, "علی"),
        ("renamed", {}, ""),
        ("questions", {"student_id": "b"}, "b"),
    ]:
        monkeypatch.setenv("JPY_SESSION_NAME", f"exercises/soft_margin_en/{file}.ipynb")
        set_up(namespace, "en")
        assert namespace["student_id"] == expected_id and {"np", "svmlab"} <= namespace.keys()


def test_each_line_of_persian_text_has_direction_marks():
    result = PartResult("w_optimal", 4, PartStatus.WRONG, ("mistake.w_no_label",))
    assert all(
        line[0] + line[-1] == "\u2067\u2069" for line in presentation.render_results_text([result], "fa").splitlines()
    )
    assert "\u2067" not in presentation.render_results_text([result], "en")
    for render_results in (
        presentation.render_results_text,
        presentation.render_results_html,
    ):  # in Persian a slash is a decimal mark
        assert f"({result.score:g} از {result.points:g})" in render_results([result], "fa")
        assert f"({result.score:g}/{result.points:g})" in render_results([result], "en")


@pytest.mark.slow
def test_practice_removes_a_result_when_its_field_is_edited(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    widget = svmlab.practice(2, lang="en")
    for part in widget.variant.tasks["a"].parts:
        widget.fields[part.name].value = " ".join(str(float(value)) for value in part.key)
    widget.children[0].children[2].children[0].click()
    result = widget.results["a"]
    assert result.value.count("✓") == 2
    widget.fields["slacks"].value += "1"
    assert result.value.count("✓") == 1 and "slacks" not in result.value
