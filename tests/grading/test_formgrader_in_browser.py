"""nbgrader's assignment list, formgrader and the class report's links, in Chromium."""

import re
import shutil
from datetime import UTC, datetime, timedelta

import pytest
from nbgrader.utils import get_username
from playwright.sync_api import expect

from tests.classroom import NotebookBuilder, read_grades
from tests.grading.cli_runner import run_svmlab
from tests.grading.sample_assignment import (
    ASSIGNMENT,
    create_sample_course,
    make_cell,
    make_cells,
    query_database,
    submit_correct_answer,
    take_snapshot,
    write_source,
)
from tests.jupyterlab import execute_command, start_jupyterlab, wait_until_idle

pytestmark = pytest.mark.confined

BUILTIN_ASSIGNMENT = "soft_margin_en"
INJECTED_SCRIPT = "<script>window.injected = 1</script>"


def open_formgrader(page, lab, path):
    page.request.get(
        f"{lab.base_url}/api/status?token={lab.token}"
    )  # formgrader's own login cookie has too narrow a path
    page.goto(f"{lab.base_url}/formgrader/{path}")


def click_action(page, row_text, action):
    """Click a button in a row of formgrader's table, and return the dialog that reports the result."""
    page.locator("tr", has_text=row_text).locator(f"td.{action} a").click()
    dialog = page.locator("#success-modal, #error-modal")
    expect(dialog).to_be_visible()
    return dialog


def assert_action_succeeds(page, row_text, action):
    expect(click_action(page, row_text, action)).to_have_id("success-modal")


def assert_script_is_shown_as_text(page):
    assert page.get_by_text(INJECTED_SCRIPT).count() >= 3
    assert page.evaluate("window.injected") is None


def make_notebook_with_scripts(student_id):
    """Return a notebook that loses 4 points, with INJECTED_SCRIPT in a code cell, its output and a Markdown cell."""
    notebook = NotebookBuilder(student_id).set_answer(
        "2c", f"from IPython.display import HTML\nHTML('{INJECTED_SCRIPT}')"
    )
    markdown = f"{INJECTED_SCRIPT}\n\n</pre><img src=x onerror='window.injected = 1'> [a](javascript:alert(1))"
    return notebook.insert_cell("q2", markdown, "markdown")


def fetch_twice_and_submit(page, course, student_id):
    """In the assignment list: fetch the assignment, answer it, fetch a corrected release, and submit."""
    fetch_button = page.get_by_role("button", name="Fetch", exact=True)
    submit_button = page.get_by_role("button", name="Submit")
    fetched_path = course / BUILTIN_ASSIGNMENT / "questions.ipynb"
    fetch_button.click()
    expect(submit_button).to_be_visible()
    fetched_path.write_text(make_notebook_with_scripts(student_id).to_json(), encoding="utf-8")

    released_path = course / "exchange/svmlab/outbound" / BUILTIN_ASSIGNMENT / "questions.ipynb"
    released_path.write_bytes(released_path.read_bytes().replace(b'"# ', b'"# Corrected: ', 1))
    page.locator("#refresh_assignments_list").click()
    fetch_button.click()
    expect(fetch_button).to_have_count(0)
    expect(submit_button).to_be_visible()
    assert "Corrected: " in fetched_path.read_text(encoding="utf-8")
    submit_button.click()
    expect(page.locator("#submitted_assignments_list")).to_contain_text(BUILTIN_ASSIGNMENT)


def test_submission_is_collected_graded_and_returned_through_the_browser(course, chromium, run_nbgrader):
    student_id = get_username()
    due_date = datetime.now(UTC) - timedelta(hours=30)
    run_nbgrader(course, "release_assignment", BUILTIN_ASSIGNMENT)
    run_svmlab(course, "due", BUILTIN_ASSIGNMENT, f"{due_date:%Y-%m-%d %H:%M} UTC", "--penalty", "5")
    with start_jupyterlab(course) as lab, chromium.new_context(viewport={"width": 1400, "height": 1000}) as context:
        student_page = context.new_page()
        student_page.goto(lab.first_url)
        wait_until_idle(student_page)
        execute_command(student_page, "nbgrader:open-assignment-list")
        fetch_twice_and_submit(student_page, course, student_id)

        page = context.new_page()
        open_formgrader(page, lab, "manage_assignments")
        assert_action_succeeds(page, BUILTIN_ASSIGNMENT, "collect")
        open_formgrader(page, lab, f"manage_submissions/{BUILTIN_ASSIGNMENT}")
        assert_action_succeeds(page, student_id, "autograde")
        api_url = f"{lab.base_url}/formgrader/api/submitted_notebooks/{BUILTIN_ASSIGNMENT}/questions?token={lab.token}"
        (submission,) = page.request.get(api_url).json()
        assert submission["score"] == 96 - 10

        page.goto(f"{lab.base_url}/formgrader/submissions/{submission['id']}/", wait_until="networkidle")
        assert_script_is_shown_as_text(page)
        assert page.locator("img[src=x], a[href^='javascript:alert']").count() == 0
        expect(page.get_by_placeholder("Late: 10 points").first).to_be_visible()
        with page.expect_response(lambda response: response.request.method == "PUT"):
            page.locator("#q2c-check").fill("2.5")
            page.locator("#q2c-check").press("Tab")
        open_formgrader(page, lab, f"manage_submissions/{BUILTIN_ASSIGNMENT}")
        assert_action_succeeds(page, student_id, "autograde")
        run_svmlab(course, "grade", BUILTIN_ASSIGNMENT, "--force")
        assert read_grades(course)[student_id]["score"] == "88.5"

        run_nbgrader(course, "release_feedback", BUILTIN_ASSIGNMENT)
        student_page.locator("#refresh_assignments_list").click()
        student_page.get_by_role("button", name="Fetch Feedback").click()
        expect(student_page.get_by_text("view feedback")).to_be_visible()
        (feedback_path,) = course.glob(f"{BUILTIN_ASSIGNMENT}/feedback/*/questions.html")
        page.goto(feedback_path.as_uri())
        expect(page.get_by_text("Score: 88.5 of 100")).to_be_visible()
        assert_script_is_shown_as_text(page)


def make_autograded_cells():
    return make_cells(points=20)[:3]


@pytest.fixture(scope="module")
def graded_course(tmp_path_factory):
    """Both students earn 20 of 20, and the late one loses 25% of that."""
    course = create_sample_course(tmp_path_factory.mktemp("graded") / "course")
    (course.root / "exchange").mkdir()
    write_source(course, make_autograded_cells())
    run_svmlab(course.root, "assign", ASSIGNMENT)
    run_svmlab(course.root, "due", ASSIGNMENT, "2027-01-05 12:00 UTC", "--penalty", "25")
    submit_correct_answer(course, "on_time", "2027-01-05 11:00:00.000000 UTC")
    submit_correct_answer(course, "overdue", "2027-01-05 13:00:00.000000 UTC")
    run_svmlab(course.root, "grade", ASSIGNMENT)
    return course


@pytest.fixture(scope="module")
def lab(graded_course):
    with start_jupyterlab(graded_course.root) as lab:
        yield lab


@pytest.fixture
def page(chromium):
    with chromium.new_context() as context:
        yield context.new_page()


@pytest.mark.parametrize(
    ("path", "expected_totals"),
    [
        ("manage_submissions/own", [15, 20]),
        ("gradebook/own/work", [15, 20]),
        ("manage_students", [15, 20]),
        ("manage_students/overdue", [15]),
        ("manage_students/overdue/own", [15]),
        ("gradebook", [17.5]),
        ("gradebook/own", [17.5]),
    ],
)
def test_formgrader_shows_the_totals_of_grades_csv(graded_course, lab, page, path, expected_totals):
    assert {student_id: row["score"] for student_id, row in read_grades(graded_course.root).items()} == {
        "on_time": "20",
        "overdue": "15",
    }
    open_formgrader(page, lab, path)
    cells = page.locator("td.score, td.avg-score")
    expect(cells).to_have_count(len(expected_totals))
    assert sorted(cells.all_inner_texts()) == [f"{total:g} / 20" for total in expected_totals]
    assert query_database(graded_course.root / "gradebook.db", "SELECT auto_score FROM grade") == [(20,), (20,)]


def set_manual_score(page, lab, student_id, score):
    """Type the text `score` into formgrader's field for the cell "test", and wait until it is saved."""
    open_formgrader(page, lab, "gradebook/own/work")
    rows = page.request.get(f"{lab.base_url}/formgrader/api/submitted_notebooks/own/work?token={lab.token}").json()
    (row_id,) = [row["id"] for row in rows if row["student"] == student_id]
    page.goto(f"{lab.base_url}/formgrader/submissions/{row_id}/", wait_until="networkidle")
    with page.expect_response(lambda response: response.request.method == "PUT"):
        page.locator("#test").fill(score)
        page.locator("#test").press("Tab")


def test_total_follows_a_manual_grade_before_the_next_command(graded_course, lab, page):
    """The penalty of 5 is limited to the score, so it is stored as 2 while the score is 2."""
    try:
        set_manual_score(page, lab, "overdue", "2")
        open_formgrader(page, lab, "manage_students/overdue")
        expect(page.locator("td.score")).to_have_text("0 / 20")
        run_svmlab(graded_course.root, "grade", ASSIGNMENT)
        set_manual_score(page, lab, "overdue", "12")
        open_formgrader(page, lab, "manage_students/overdue")
        expect(page.locator("td.score")).to_have_text("7 / 20")
    finally:
        set_manual_score(page, lab, "overdue", "")
        run_svmlab(graded_course.root, "grade", ASSIGNMENT)


@pytest.mark.parametrize("action", ["generate-feedback", "release-feedback"])
def test_feedback_buttons_name_the_student_whose_score_is_stale(graded_course, lab, page, action):
    submission_path = graded_course.root / "submitted/overdue/own/work.ipynb"
    graded_text = submission_path.read_text()
    submission_path.write_text(graded_text.replace("x + x", "x - x"))
    try:
        open_formgrader(page, lab, "manage_assignments")
        log = click_action(page, ASSIGNMENT, action).locator(".panel-warning")
        expect(log).to_contain_text(re.compile(r"\[(WARNING|ERROR)\].*overdue.*svmlab grade"))
    finally:
        submission_path.write_text(graded_text)
        run_svmlab(graded_course.root, "grade", ASSIGNMENT)


def open_in_viewer(page, lab, path):
    """Open an HTML file as a double click does, and return its frame."""
    page.goto(f"{lab.base_url}/lab/tree/{path}?reset&token={lab.token}")
    return page.frame_locator(".jp-HTMLViewer iframe").first


def wait_for_current_document(page, path):
    page.wait_for_function("path => window.jupyterapp?.shell.currentWidget?.context?.path === path", arg=path)


@pytest.mark.parametrize("report_path", ["report.html", "reports/own/report.html"])
def test_report_links_open_the_notebook_feedback_and_formgrader(lab, page, report_path):
    report = open_in_viewer(page, lab, report_path)
    with page.context.expect_page() as new_tab:
        report.get_by_role("link", name="Formgrader").click()
    expect(new_tab.value.locator("#test")).to_have_attribute("placeholder", "20")
    expect(new_tab.value.locator("body")).to_contain_text("overdue")

    report.get_by_role("link", name="work.html").click()
    wait_for_current_document(page, "feedback/overdue/own/work.html")
    expect(page.frame_locator(".jp-HTMLViewer iframe").last.get_by_text("Score: 15 of 20")).to_be_visible()
    execute_command(page, "docmanager:open", path=report_path)
    report.get_by_role("link", name="work.ipynb").click()
    wait_for_current_document(page, "submitted/overdue/own/work.ipynb")
    expect(page.locator(".jp-Notebook")).to_contain_text("return x + x")


def test_copy_of_the_report_in_another_directory_stays_sandboxed(graded_course, lab, page):
    """A student's file cannot get the report's permissions through its name or content."""
    copy_path = "uploaded/reports/own/report.html"
    shutil.copytree(graded_course.root / "reports", graded_course.root / "uploaded/reports")
    report = open_in_viewer(page, lab, copy_path)
    expect(report.get_by_role("link", name="work.ipynb")).to_be_visible()
    expect(page.locator(".jp-HTMLViewer iframe")).to_have_attribute("sandbox", "")
    expect(report.get_by_role("link", name="Formgrader")).to_have_count(0)


def test_report_in_its_own_browser_tab_links_to_jupyterlab(lab, page):
    open_in_viewer(page, lab, "report.html")
    wait_for_current_document(page, "report.html")
    with page.context.expect_page() as new_tab:
        execute_command(page, "docmanager:open-browser-tab", path="report.html")
    new_tab.value.get_by_role("link", name="work.html").click()
    wait_for_current_document(new_tab.value, "feedback/overdue/own/work.html")


def test_link_to_a_students_file_still_requires_a_login(lab, page):
    page.goto(f"{lab.base_url}/files/feedback/overdue/own/work.html")
    expect(page).to_have_url(re.compile(r"/login\?"))


def test_report_opened_from_disk_links_to_the_files(graded_course, page):
    page.goto((graded_course.root / "report.html").as_uri())
    expect(page.get_by_role("link", name="Formgrader")).to_have_count(0)
    notebook_url = page.get_by_role("link", name="work.ipynb").evaluate("link => link.href")
    assert notebook_url == (graded_course.root / "submitted/overdue/own/work.ipynb").as_uri()
    page.get_by_role("link", name="work.html").click()
    expect(page.get_by_text("Score: 15 of 20")).to_be_visible()


def test_generate_button_refuses_a_new_cell_and_changes_nothing(graded_course, lab, page):
    snapshot = take_snapshot(graded_course)
    write_source(graded_course, [*make_autograded_cells(), make_cell("second_test", "assert True", points=1)])
    try:
        open_formgrader(page, lab, "manage_assignments")
        dialog = click_action(page, ASSIGNMENT, "assign")
    finally:
        write_source(graded_course, make_autograded_cells())
    expect(dialog).to_have_id("error-modal")
    expect(dialog.locator(".panel-warning")).to_contain_text("second_test")
    assert take_snapshot(graded_course) == snapshot
