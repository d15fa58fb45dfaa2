"""The site of an adapted course, which is small and in Persian alone, and its rebuild over an earlier site."""

import re
import shutil
from contextlib import chdir

import nbformat
import pytest
from playwright.sync_api import expect

from svmlab.authoring.site import render_lesson_pages, write_site
from svmlab.authoring.site.rounds import generate_round_variant, write_rounds
from svmlab.cli.main import main
from svmlab.material.course_material import CourseMaterial
from svmlab.questions.registry import CONTENT_DIRECTORY, QuestionRegistry, use_registry
from tests.adapted_course import EXAMPLE_DIRECTORY, replace_text, write_example_question
from tests.builtin_lessons import find_lesson_file

pytestmark = pytest.mark.slow

TITLE = "<b>ML</b> & 301"
SETTINGS = f"""title = "{TITLE}"
languages = ["fa"]
lessons = ["formulas", "extra"]

[assignments.soft_margin]
questions = [2, 20]
points = {{ "2a" = 4 }}

[assignments.build_svm]
questions = []
"""
LESSON = """::: text title
# درس افزوده

[سؤال](assignment:soft_margin#q20) و [تکلیف](assignment:soft_margin)
::: code chart
import matplotlib.pyplot as plt

plt.plot([1, 2])
plt.show()
::: code exercise-answer
why = ...
exercise("slack.refund").check()
::: code practice
practice(20)
"""
UNRELEASED_TEXT = "UNRELEASED"
OWN_FILES = ["CNAME", "en/notes.html", "svmlab-files/syllabus.pdf"]


@pytest.fixture(scope="module")
def adapted_course(new_course):
    directory = new_course()
    (directory / "course.toml").write_text(SETTINGS, encoding="utf-8")
    write_example_question(directory, "fa")
    unreleased_directory = directory / "questions/soft_margin/q21_unreleased"
    shutil.copytree(directory / EXAMPLE_DIRECTORY, unreleased_directory)
    replace_text(unreleased_directory / "cells.md", "q20", "q21")
    replace_text(unreleased_directory / "words.toml", "length_squared", "unreleased")
    replace_text(unreleased_directory / "question.py", "length_squared", "unreleased")
    replace_text(unreleased_directory / "words.toml", 'fa = "', f'fa = "{UNRELEASED_TEXT}')
    (directory / "lessons").mkdir(exist_ok=True)
    (directory / "lessons/11-extra.md").write_text(LESSON, encoding="utf-8")
    with chdir(directory):
        assert main(["assign", "soft_margin"]) == 0
    return directory


@pytest.fixture(scope="module")
def site(adapted_course, tmp_path_factory):
    """The course's site, written over an English one and beside OWN_FILES."""
    directory = tmp_path_factory.mktemp("site")
    earlier_course = tmp_path_factory.mktemp("earlier")
    (earlier_course / "course.toml").write_text('languages = ["en"]\nlessons = []')
    exercise_path = earlier_course / "exercises/hw 1_en/old.ipynb"
    exercise_path.parent.mkdir(parents=True)
    exercise_path.write_text('{"cells": []}')
    write_site(directory, CourseMaterial(earlier_course))
    assert (directory / "svmlab-files/hw 1_en-old.ipynb").exists()
    for name in OWN_FILES:
        (directory / name).write_text("mine")
    with chdir(adapted_course):
        assert main(["html", str(directory)]) == 0
    return directory


def list_files(directory):
    return sorted(path.relative_to(directory).as_posix() for path in directory.rglob("*") if path.is_file())


def test_rebuild_leaves_only_the_courses_pages_and_the_users_files(site):
    named_files = [name for name in list_files(site) if not re.search(r"/[0-9a-f]{16}\.", name)]
    pages = ["index.html", "fa/index.html", "fa/7-formulas.html", "fa/11-extra.html", "fa/questions.html"]
    assets = ["site.js", "site.css", "rounds-2-fa.js", "rounds-20-fa.js", "soft_margin_fa.ipynb"]
    assert named_files == sorted([*OWN_FILES, *pages, *(f"svmlab-files/{name}" for name in assets)])


def test_every_link_leads_to_a_file_and_section_of_the_site(site):
    links = set()
    for path in [*site.glob("fa/*.html"), *site.glob("svmlab-files/*.js")]:
        links.update(re.findall(r'href=\\?"([\w./#-]+)\\?"', path.read_text(encoding="utf-8")))
    assert {"questions.html#q20", "questions.html"} <= links
    for link in links:
        target, _, section_id = link.partition("#")
        text = (site / "fa" / target).read_text(encoding="utf-8")
        assert not section_id or f'id="{section_id}"' in text, link


def test_site_has_the_released_notebook_and_nothing_private(site, adapted_course):
    released_notebook = (adapted_course / "exercises/soft_margin_fa/questions.ipynb").read_bytes()
    assert (site / "svmlab-files/soft_margin_fa.ipynb").read_bytes() == released_notebook
    site_content = b"".join((site / name).read_bytes() for name in list_files(site))
    for private_text, source in [
        ((adapted_course / "course_secret.txt").read_text().strip(), "course_secret.txt"),
        ("np.linalg.norm(q20.w)", "solutions/soft_margin_fa/questions.ipynb"),
        (UNRELEASED_TEXT, "questions/soft_margin/q21_unreleased/words.toml"),
    ]:
        assert private_text.encode() in (adapted_course / source).read_bytes()
        assert private_text.encode() not in site_content


def test_site_omits_ordinary_and_excluded_assignments(course, capsys):
    (course / "course.toml").write_text('languages = ["en"]\nlessons = []')
    exam_path = course / "solutions/exam_en/exam.ipynb"
    exam_path.parent.mkdir()
    nbformat.write(nbformat.v4.new_notebook(), exam_path)
    with chdir(course):
        assert main(["assign", "exam"]) == 0
        assert main(["bundle", "course.zip", "--exclude", "soft_margin"]) == 0
        capsys.readouterr()
        assert main(["html", "site"]) == 0
    assert (course / "exercises/exam_en/exam.ipynb").exists()
    assert list_files(course / "site/svmlab-files") == ["build_svm_en.ipynb", "site.css", "site.js"]
    assert "exam, soft_margin" in capsys.readouterr().out


def open_first_round(page, site):
    page.add_init_script("Math.random = () => 0")
    page.goto((site / "fa/questions.html").as_uri())


def rewrite_rounds(site, number, registry):
    with use_registry(registry):
        write_rounds(site, number, "fa")


def test_pages_show_the_courses_title_lesson_and_points(site, chromium):
    page = chromium.new_page()
    page.goto((site / "index.html").as_uri())
    assert (page.title(), page.inner_text("h1")) == (TITLE, TITLE)
    page.click("a[href='fa/11-extra.html']")
    expect(page.locator("#chart img")).to_have_count(1)
    expect(page.locator("#exercise-answer input")).to_have_count(1)
    expect(page.locator("#practice input[name=length]")).to_have_count(1)
    assert not page.locator("nav > a").count()
    open_first_round(page, site)
    assert page.locator("section").evaluate_all("nodes => nodes.map(node => node.id)") == ["q2", "q20", "notebooks"]
    assert "20" in page.inner_text("#q20 h2")
    assert re.findall(r"\d+", page.locator("#q2 .statement b").first.inner_text()) == ["2", "4"]
    page.close()


def test_stored_work_on_another_version_is_not_shown(site, adapted_course, chromium, tmp_path):
    site = shutil.copytree(site, tmp_path / "site")
    page = chromium.new_page()
    open_first_round(page, site)
    with use_registry(QuestionRegistry.from_material(CourseMaterial(adapted_course))):
        length = generate_round_variant(20, 0).tasks["a"].parts[0].key
    page.fill("#q20 input", f"{length:.2f}")
    page.click("#q20 button.check")
    page.evaluate("localStorage.setItem('svmlab/q2/solved', JSON.stringify(['0/2a', '0/2b']))")
    page.reload()
    expect(page.locator("#q20 .verdict")).to_have_attribute("data-status", "right")
    expect(page.locator("#q2 .tally")).to_contain_text("2")

    questions = shutil.copytree(adapted_course / "questions", tmp_path / "questions")
    replace_text(tmp_path / EXAMPLE_DIRECTORY / "question.py", "rng.point(6)", "2 * rng.point(6)")
    registry = QuestionRegistry([CONTENT_DIRECTORY, questions], task_points={(2, "b"): 5, (20, "a"): 5})
    rewrite_rounds(site, 2, registry)
    rewrite_rounds(site, 20, registry)
    page.reload()
    expect(page.locator("#q20 input")).to_have_value("")
    expect(page.locator("#q20 .verdict")).to_have_count(0)
    expect(page.locator("#q20 .tally")).to_contain_text("0")
    expect(page.locator("#q2 .tally")).to_contain_text("1")
    expect(page.locator("#q2 form")).to_have_count(1)
    expect(page.locator("#q2 .statement table")).to_have_count(1)  # that of the dropped task 2a
    page.close()


@pytest.mark.parametrize(("code", "error_name"), [("1 / 0", "ZeroDivisionError"), ("raise SystemExit", "SystemExit")])
@pytest.mark.filterwarnings("ignore:To exit")
def test_failing_cell_is_located_in_the_lessons_source(adapted_course, tmp_path, code, error_name):
    notebook_path = shutil.copy(adapted_course / "lessons/fa/11-extra.ipynb", tmp_path / "11-extra.ipynb")
    replace_text(notebook_path, "import matplotlib.pyplot as plt", code)
    with (
        use_registry(QuestionRegistry.from_material(CourseMaterial(adapted_course))),
        pytest.raises(ValueError, match=rf"11-extra\.md, line 5, cell 'chart': {error_name}"),
    ):
        render_lesson_pages(tmp_path, {"fa": notebook_path})


def test_users_page_is_not_overwritten(tmp_path):
    (tmp_path / "course.toml").write_text('languages = ["en"]\nlessons = []')
    own_page = tmp_path / "site/en/questions.html"
    own_page.parent.mkdir(parents=True)
    own_page.write_text("mine")
    with pytest.raises(ValueError, match=r"questions\.html"):
        write_site(tmp_path / "site", CourseMaterial(tmp_path))
    assert list_files(tmp_path / "site") == ["en/questions.html"]
    assert own_page.read_text() == "mine"


def test_each_language_shows_its_own_output_in_any_order(tmp_path):
    notebook_paths = {lang: find_lesson_file("start", lang) for lang in ("fa", "en")}
    pages = render_lesson_pages(tmp_path, notebook_paths)
    alt_texts = {lang: re.findall(r'alt="(.+?)"', page.body)[0] for lang, page in pages.items()}
    assert {lang: bool(re.search("[آ-ی]", text)) for lang, text in alt_texts.items()} == {"fa": True, "en": False}
    assert all("width = " in page.body for page in pages.values())
