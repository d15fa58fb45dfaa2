"""`svmlab match`: its suggestions, and how long the instructor's decisions apply.

A result such as "graded ana" is a row's status and the author of the notebook in that student's feedback.
"""

import pytest

from svmlab.grading.reasons import ReasonCode
from tests.classroom import NotebookBuilder, write_submission
from tests.grading.cli_runner import create_notebook

ROSTER_ROWS = ("s10,Dan,Evans", "s12,Katherine,Gray")


def test_same_person_option_merges_ids_and_keeps_the_decision(runner):
    runner.import_roster("s1O,Dan,Evans", "s12,Katherine,Gray")
    runner.collect_archive({"Danny E_1": create_notebook("dan", "s10")})
    runner.run_command("match", "Danny_E_1", "s1O")
    assert "svmlab roster --same-person s1O s10" in runner.import_roster(*ROSTER_ROWS)
    assert runner.grade_assignment() == {"s1O": "review dan", "s10": "missing", "s12": "missing"}
    runner.run_command("roster", "--same-person", "s1O", "s10")
    assert runner.grade_assignment() == {"s10": "graded dan", "s12": "missing"}


def test_decision_does_not_follow_an_id_to_another_person(runner):
    runner.import_roster("a,Katherine,Gray", "b,Dan,Evans")
    runner.collect_archive({"Kate Gray_1": create_notebook("kate", "")})
    runner.run_command("match", "Kate_Gray_1", "a")
    runner.import_roster("b,Katherine,Gray", "a,Dan,Evans")
    assert runner.grade_assignment()["a"] == "missing"


def test_decision_applies_to_later_assignments(runner):
    runner.import_roster(*ROSTER_ROWS)
    runner.collect_archive({"Kate Gray_512": create_notebook("kate", "s12")}, assignment="soft_margin_en")
    runner.run_command("match", "--suggested")
    runner.collect_archive({"Kate Gray_733": create_notebook("kate", "", language="fa")}, assignment="soft_margin_fa")
    assert runner.grade_assignment("soft_margin_fa")["s12"] == "review kate"
    assert runner.read_reason_codes("s12") == {ReasonCode.OTHER_SUBMISSION}


def test_decision_between_namesakes_does_not_apply_to_later_assignments(runner):
    runner.import_roster("s1,Sam,Lee", "s2,Sam,Lee")
    runner.collect_archive({"Sam Lee_1": create_notebook("one", "s1")}, assignment="soft_margin_en")
    assert set(runner.grade_assignment().values()) == {"missing"}
    runner.run_command("match", "Sam Lee", "s1")
    runner.collect_archive({"Sam Lee_9": create_notebook("two", "", language="fa")}, assignment="soft_margin_fa")
    assert runner.grade_assignment() == {"s1": "graded one", "s2": "missing"}


def test_corrected_match_moves_the_submission_and_its_manual_grade(runner):
    runner.import_roster(*ROSTER_ROWS)
    runner.collect_archive({"K G_512": create_notebook("kate", "")})
    runner.run_command("match", "512", "s10")
    runner.grade_assignment()
    runner.set_manual_grade("s10", 3, "For Kate")
    assert list(runner.directory.glob("*/s10"))
    runner.run_command("match", "K_G_512", "--nobody")
    assert runner.grade_assignment() == {"s10": "missing", "s12": "missing"}
    runner.run_command("match", "K_G_512", "S12")
    assert runner.grade_assignment() == {"s10": "missing", "s12": "graded kate"}
    assert (runner.rows["s12"]["score"], runner.read_comment("s12")) == ("3", "For Kate")
    assert not list(runner.directory.glob("*/s10"))


def test_match_command_refuses_ambiguous_or_incomplete_arguments(runner):
    runner.import_roster("s1,Sam,Lee", "s2,Sam,Lee")
    runner.collect_archive({"Sam Lee_1": create_notebook("one"), "Sam Lee_2": create_notebook("two")})
    assert "soft_margin/Sam_Lee_1, soft_margin/Sam_Lee_2" in runner.run_command(
        "match", "Sam Lee", "s1", expected_status=1
    )
    assert "no upload" in runner.run_command("match", "Sam_Lee_3", "s1", expected_status=1)
    assert "owner's ID" in runner.run_command("match", "Sam_Lee_1", expected_status=1)
    runner.run_command("match", "soft_margin/Sam_Lee_1", "s1")
    assert "UNIDENTIFIED Sam_Lee_1" in runner.run_command("match", "Sam_Lee_2", "s1")
    assert runner.grade_assignment() == {"s1": "review two", "s2": "missing"}


def test_decision_does_not_override_a_later_exchange_submission(runner):
    runner.import_roster("ana,Ana,Smith")
    runner.collect_archive({"Annie_1": create_notebook("first", "ana")})
    runner.run_command("match", "Annie_1", "ana")
    write_submission(
        runner.directory, "ana", {"questions.ipynb": create_notebook("second", "ana"), "submission_secret.txt": "x"}
    )
    assert runner.grade_assignment() == {"ana": "review second"}


def test_latin_names_are_suggested_for_a_persian_roster(runner):
    runner.import_roster("401,علی,رضایی", "402,سارا,محمدی", "403,مریم,کریمی", "404,حسین,احمدی", "405,نیما,شاهینی")
    uploads = {
        "Ali Rezaei_1": create_notebook("ali", "۴۰۱"),
        "Sara Mohammadi_2": create_notebook("sara", "402"),
        "Maryam Karimi_3": create_notebook("maryam", "404"),  # Hossein's id, and he has no upload
        "Nima Shahini_4": create_notebook("nima", "405"),
        "Someone Else_5": create_notebook("else", "405"),
    }
    assert "the 2 suggested" in runner.collect_archive(uploads)
    runner.run_command("match", "--suggested")
    missing = dict.fromkeys(["403", "404", "405"], "missing")
    assert runner.grade_assignment() == {"401": "graded ali", "402": "graded sara"} | missing
    runner.run_command("match", "Someone Else", "--nobody")
    runner.run_command("match", "--suggested")
    assert runner.grade_assignment()["405"] == "graded nima"
    assert "Someone" not in runner.output


@pytest.mark.parametrize(
    ("roster", "upload"),
    [
        (["s1,Sam,Lee", "s2,Sam,Lee"], "Sam Lee_1"),  # the other Sam Lee has no upload
        (["s1,Tom,Gray", "s2,Katherine,Gray"], "Kate Gray_1"),
        (["s1,Dan,Evans"], "Zoë Quill_1"),
        (["s1,علی,رضایی"], "Team 1_1"),
    ],
)
def test_typed_id_is_not_suggested_if_the_name_contradicts_it(runner, roster, upload):
    runner.import_roster(*roster)
    runner.collect_archive({upload: create_notebook("someone", "s1")})
    runner.run_command("match", "--suggested")
    assert set(runner.grade_assignment().values()) == {"missing"}


def test_student_matched_under_one_name_is_not_suggested_for_another(runner):
    runner.import_roster("401,علی,رضایی")
    runner.collect_archive({"Ali Rezaei_1": create_notebook("401")})
    runner.run_command("match", "--suggested")
    notebook = NotebookBuilder("401", is_blank=True, assignment="build_svm")
    assert "suggested:" not in runner.collect_archive({"Zoë Quill_7": notebook}, assignment="build_svm")
    output = runner.collect_archive({"Ali Rezaei_8": notebook}, assignment="build_svm")
    assert "Ali_Rezaei_8 → 401: as you decided before" in output


@pytest.mark.parametrize(
    ("name", "matching_name", "similar_name"),
    [("Ali Rezaei", "علی,رضایی", "علی,رضوی"), ("Mohammad Karimi", "محمد,کریمی", "محمود,کریمی")],
)
def test_typed_id_does_not_decide_between_similar_transliterations(runner, name, matching_name, similar_name):
    runner.import_roster(f"101,{matching_name}", f"102,{similar_name}")
    runner.collect_archive({f"{name}_1": create_notebook("101", "102")})
    runner.run_command("match", "--suggested")
    assert runner.grade_assignment() == {"101": "missing", "102": "missing"}
    # With an upload for each of the two students, the typed ids are unambiguous.
    runner.collect_archive({f"{name}_1": create_notebook("101"), f"{name}e_2": create_notebook("102")})
    runner.run_command("match", "--suggested")
    assert runner.grade_assignment() == {"101": "graded 101", "102": "graded 102"}
