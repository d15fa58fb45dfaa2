"""Migration of version 1's matches. It extracted uploads into submitted/, and stored only records/uploaders.json."""

import json
import sqlite3
from contextlib import closing

from tests.grading.cli_runner import create_notebook


def store_in_format_1(runner, uploaders, notebooks):
    """Grade `notebooks`, by student id, and convert the course to format 1 with the matches `uploaders`.

    The nth student gets the manual score n and the comment "Comment n".
    """
    for student_id, text in notebooks.items():
        directory = runner.directory / "submitted" / student_id / "soft_margin_en"
        directory.mkdir(parents=True)
        (directory / "questions.ipynb").write_text(text, encoding="utf-8")
    runner.grade_assignment()
    for number, student_id in enumerate(notebooks, 1):
        runner.set_manual_grade(student_id, number, f"Comment {number}")
    (runner.directory / "records/class.json").unlink()
    with closing(sqlite3.connect(runner.directory / "gradebook.db")) as connection:
        connection.execute("DROP TABLE svmlab_baseline")
    for path in runner.directory.glob("records/*/*/questions.json"):
        answers_digest = json.loads(path.read_bytes())["result"]["answers_digest"]
        path.write_text(json.dumps({"format": 1, "work": answers_digest}))
    (runner.directory / "records/uploaders.json").write_text(json.dumps(uploaders))


def test_wrong_matches_are_removed_and_correct_ones_are_kept(runner):
    runner.import_roster("s10,Dan,Evans", "s12,Katherine,Gray", "s13,Robert,Brown", "s14,Ana,Smith", "401,علی,رضایی")
    notebooks = {
        "s10": create_notebook("kate", "s10"),
        "bob": create_notebook("bob"),
        "s14": create_notebook("ana", "s14"),
        "401": create_notebook("ali", "401"),
        "No_Body_515": create_notebook("nobody", ""),
    }
    store_in_format_1(
        runner,
        {"Kate Gray_512": "s10", "Bob Brown_513": "bob", "Ana Smith_514": "s14", "Ali Rezaei_516": "401"},
        notebooks,
    )
    missing = dict.fromkeys(["s10", "s12", "s13"], "missing")
    assert runner.grade_assignment() == missing | {"s14": "graded ana", "401": "review ali"}
    assert all(f"UNIDENTIFIED {label}" in runner.output for label in ("Kate_Gray_512", "Bob_Brown_513", "No_Body_515"))
    runner.run_command("match", "Kate Gray", "s12")
    runner.import_roster("s13,Bob,Brown")
    runner.run_command("match", "--suggested")
    runner.collect_archive(
        {
            "Kate Gray_512": notebooks["s10"],
            "Dan Evans_510": create_notebook("dan", "s10"),
            "Ana Smith_514": notebooks["s14"],
        }
    )
    assert runner.grade_assignment() == {
        "s10": "graded dan",
        "s12": "review kate",
        "s13": "review bob",
        "s14": "graded ana",
        "401": "graded ali",
    }
    for number, student_id in enumerate(["s12", "s13", "s14", "401"], 1):
        assert (runner.rows[student_id]["score"], runner.read_comment(student_id)) == (str(number), f"Comment {number}")
        assert "earlier" not in runner.rows[student_id]["note"]
    assert runner.read_comment("s10") is None


def test_match_by_participant_number_moves_to_the_named_student(runner):
    runner.import_roster("ana,Ana,Smith,501", "ben,Ben,Jones,502", headings="id,first_name,last_name,lms_user_id")
    store_in_format_1(runner, {"Ana Smith_502": "ben"}, {"ben": create_notebook("ana")})
    assert runner.grade_assignment() == {"ana": "graded ana", "ben": "missing"}
    assert runner.read_comment("ana") == "Comment 1"


def test_two_uploaders_under_one_id_are_separated_by_collecting_again(runner):
    runner.import_roster("s10,Dan,Evans", "s12,Kate,Gray")
    store_in_format_1(runner, {"Dan Evans_510": "s10", "Kate Gray_512": "s10"}, {"s10": create_notebook("kate", "s10")})
    assert runner.grade_assignment()["s10"] == "review kate"
    assert "collect the zip again" in runner.output
    runner.collect_archive(
        {"Dan Evans_510": create_notebook("dan", "s10"), "Kate Gray_512": create_notebook("kate", "s10")}
    )
    assert runner.grade_assignment() == {"s10": "graded dan", "s12": "review kate"}
    assert runner.read_comment("s12") == "Comment 1"


def test_course_without_a_roster_keeps_its_ids(runner):
    store_in_format_1(
        runner,
        {"Ana Smith_5": "ana", "Ana Smith_61": "ana", "doecy_778": "cy"},
        {"ana": create_notebook("ana"), "cy": create_notebook("cy")},
    )
    (runner.directory / "submitted/cy/soft_margin_en/marked_late.txt").write_text(
        "Canvas marked this submission as late.\n"
    )
    runner.collect_archive({"Ana Smith_61": create_notebook("ana")})
    assert runner.grade_assignment() == {"ana": "graded ana", "cy": "graded cy"}
    assert [(row["score"], row["late"]) for row in runner.rows.values()] == [("1", ""), ("2", "yes")]
