"""The site from `svmlab html`, in Chromium as a phone: 390 pixels wide, with touch and no network."""

import gzip
import os
import random
import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

import nbformat
import numpy as np
import pytest
from playwright.sync_api import expect

import svmlab
from svmlab.authoring.site import write_site
from svmlab.authoring.site.rounds import ROUND_COUNT, generate_round_variant, list_practice_questions
from svmlab.questions import answer_parsing, registry, serialization
from svmlab.questions.messages import translate_message
from svmlab.questions.parts import resolve_dependent_results
from tests.builtin_lessons import find_lesson_file, list_lesson_files
from tests.classroom import run_program
from tests.visualization.screen import Screen

WIDTH, HEIGHT = 390, 664  # the viewport of an iPhone's browser
PHONE = {"viewport": {"width": WIDTH, "height": HEIGHT}, "has_touch": True, "is_mobile": True}
FIXED_RANDOM_SCRIPT = "Math.random = () => 0.5"
TO_PERSIAN_DIGITS = str.maketrans("0123456789.,", "۰۱۲۳۴۵۶۷۸۹٫،")
NOTEBOOK_ONLY_PATTERN = (
    r"needs? Python|Shift\+Enter|\b[Rr]e?un (the|this|that|it|a) ?(next )?(cell|again)|\b[Dd]rag\b|arrow keys|Point at"
    r"|به پایتون نیاز|سلول[^.]{0,25}اجرا کنید|(نقطه|پرت)[^.]{0,30}بکشید|نشانگر"
)
both_languages = pytest.mark.parametrize("lang", ["en", "fa"])


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    directory = tmp_path_factory.mktemp("وبگاه ما")
    assert run_program(directory, "svmlab", "html", "site").startswith(f"Open {os.path.join('site', 'index.html')}")
    return directory / "site"


@pytest.fixture
def phone(chromium):
    """An offline browser context. A script error, failed request or console error in it fails the test."""
    errors = []

    def record_failed_request(request):
        if "ABORTED" not in request.failure:  # navigation aborts pending requests
            errors.append(request.url)

    def record_console_error(message):
        if message.type == "error":
            errors.append(message.text)

    context = chromium.new_context(offline=True, **PHONE)
    context.add_init_script(FIXED_RANDOM_SCRIPT)
    context.on("weberror", lambda error: errors.append(error.error))
    context.on("requestfailed", record_failed_request)
    context.on("console", record_console_error)
    yield context
    context.close()
    assert not errors


def open_page(phone, file):
    page = phone.pages[0] if phone.pages else phone.new_page()
    page.goto(file.as_uri())
    return page


def get_lesson_path(site, name, lang):
    return site / lang / f"{find_lesson_file(name, lang).stem}.html"


# Returns the text of the elements that overflow the screen, or an ancestor that scrolls or clips them.
FIND_CLIPPED_SCRIPT = """selector => [...document.querySelectorAll(selector)].filter((element) => {
    const { left, right } = element.getBoundingClientRect();
    for (let box = element.parentElement; box; box = box.parentElement) {
        const edges = box.getBoundingClientRect();
        const clips = box === document.body || getComputedStyle(box).overflowX !== "visible";
        if (right > left && clips && (left < edges.left - 1 || right > edges.right + 1)) return true;
    }
}).map((element) => element.textContent)"""


@both_languages
def test_every_page_is_small_fits_the_screen_and_has_valid_links(site, phone, lang):
    files = [site / "index.html", *sorted((site / lang).glob("*.html"))]
    faults = []
    assert len(files) == len(list_lesson_files(lang)) + 3
    requested_urls = set()
    phone.on("request", lambda request: requested_urls.add(request.url))
    for file in files:
        requested_urls.clear()
        page = open_page(phone, file)
        paths = [Path(url2pathname(urlparse(url).path)) for url in requested_urls if not url.startswith("data:")]
        assert sum(len(gzip.compress(path.read_bytes())) for path in paths) <= 500_000, file
        page.evaluate("document.querySelectorAll('details').forEach((details) => { details.open = true; })")
        page.evaluate("document.querySelectorAll('button.solution, button.hint').forEach((button) => button.click())")
        text = page.locator("main").inner_text()
        page_faults = page.evaluate(FIND_CLIPPED_SCRIPT, "math, span[dir=ltr], td, img, canvas, input, button, output")
        page_faults += [match[0] for match in re.finditer(NOTEBOOK_ONLY_PATTERN + r"|\$|\\[a-z]{2}", text)]
        if page.evaluate("document.documentElement.scrollWidth") > WIDTH:
            page_faults.append("the page scrolls horizontally")
        for image in page.locator("picture").all():
            drawn_width = int(image.locator("source").get_attribute("width"))
            assert image.locator("img").bounding_box()["width"] >= 0.85 * drawn_width, file  # 9-point text keeps 10 px
            assert len(image.locator("img").get_attribute("alt")) > 20, file
        for link in page.eval_on_selector_all("a", "links => links.map(link => link.getAttribute('href'))"):
            if link.startswith("https:"):
                continue
            target, _, anchor = link.partition("#")
            target_html = (file.parent / target).read_text(encoding="utf-8")
            if anchor and f'id="{anchor}"' not in target_html:
                page_faults.append(link)
        faults += [(file.name, fault) for fault in page_faults]
    assert not faults, "\n".join(map(str, faults))


def tap_slider(slider, fraction):
    box = slider.bounding_box()
    slider.tap(position={"x": fraction * box["width"], "y": box["height"] / 2})


def is_in_viewport(locator):
    box = locator.bounding_box()
    return box["y"] >= -1 and box["y"] + box["height"] <= HEIGHT + 1


@both_languages
def test_every_widget_responds_to_touch(site, phone, lang):
    for notebook in list_lesson_files(lang):
        cells = [cell for cell in nbformat.read(notebook, 4).cells if cell.cell_type == "code"]
        code = "\n".join(cell.metadata.get("svmlab", {}).get("site", cell.source) for cell in cells)
        page = open_page(phone, site / lang / f"{notebook.stem}.html")
        widget_count = len(re.findall(r"\b(?:explore\w*|c_slider)\(", code))
        assert page.locator(".svm-explorer").count() == widget_count, notebook
        for screen in (Screen(page, index) for index in range(widget_count)):
            screen["dials"].evaluate("dials => dials.scrollIntoView()")
            for slider in screen["slider"].all():
                snapshots = []
                for fraction in (0.04, 0.7):
                    tap_slider(slider, fraction)
                    screen.wait_for_repaint()
                    snapshots.append((screen["readouts"].inner_text(), screen.get_canvas_image("plane")))
                (first_readouts, first_image), (second_readouts, second_image) = snapshots
                assert first_readouts != second_readouts, notebook
                assert first_image != second_image, notebook
                assert is_in_viewport(slider), notebook
                assert is_in_viewport(screen["readouts"]), notebook
                assert is_in_viewport(screen["plane"]), notebook


@both_languages
def test_explorer_matches_python_and_keeps_readouts_in_viewport(site, phone, lang):
    screen = Screen(open_page(phone, get_lesson_path(site, "role-of-c", lang)))
    X, y = svmlab.datasets.outlier()
    screen["previous"].tap()
    expect(screen["C"]).to_have_value("0.85681")
    screen.type_C("۰٫۱")
    screen.assert_shows_fit(X, y, 0.1)
    screen["dials"].evaluate("dials => dials.scrollIntoView()")
    screen.page.touchscreen.tap(*screen.get_page_position(X, X[-1]))
    expect(screen["point"]).to_contain_text("α = 0.1,")
    screen["preset"].select_option("overlap")
    screen.assert_shows_fit(*svmlab.datasets.overlap(), 0.1)
    screen["hinge"].evaluate("canvas => canvas.scrollIntoView({ block: 'end' })")
    assert is_in_viewport(screen["slider"])
    assert is_in_viewport(screen["readouts"])
    assert is_in_viewport(screen["hinge"])


def list_answer_texts(part):
    """Return the correct answer to the serialized `part`, in Persian digits, and then each recognized wrong answer."""
    if part["kind"] == "choice":
        return [" ".join(part["key"].lower()), *(rule["letters"][0] for rule in part["wrong"])]
    wrong_answers = [format_numbers(rule["value"]) for rule in part["wrong"]]
    return [format_numbers(part["key"]).translate(TO_PERSIAN_DIGITS), *wrong_answers]


def format_numbers(values):
    return ", ".join(f"{value:.4f}" for value in values) or "[]"


def strip_spaces_and_isolates(text):
    return re.sub(r"[\s\u2066-\u2069]+", "", text)


def assert_form_matches_python(form, task, lang):
    """Enter a known mistake in each field of `form`, and then the correct answer. Both results must equal Python's."""
    answers = [list_answer_texts(part) for part in serialization.serialize_parts(task)]
    for answer_index in (1, 0):
        texts = [options[min(answer_index, len(options) - 1)] for options in answers]
        for part, text in zip(task.parts, texts, strict=True):
            form.locator(f"input[name='{part.name}']").fill(text)
        assert not form.locator(".verdict").count()  # an edit clears the results
        form.locator("button.check").tap()
        shown = form.locator(".verdict").evaluate_all("boxes => boxes.map(box => [box.dataset.status, box.innerText])")
        independent_results = [
            part.grade_answer({"value": text}, None) for part, text in zip(task.parts, texts, strict=True)
        ]
        expected_results = resolve_dependent_results(task.parts, independent_results)
        for expected, text, (status, shown_message) in zip(expected_results, texts, shown, strict=True):
            assert status == expected.status, text
            if answer_index == 0:
                assert status == "right", text
            for reason in expected.reasons:
                expected_message = translate_message(reason, lang, **expected.values)
                assert strip_spaces_and_isolates(expected_message) in strip_spaces_and_isolates(shown_message)


@both_languages
def test_practice_checks_answers_shows_help_and_advances_round(site, phone, lang):
    page = open_page(phone, site / lang / "questions.html")
    for number in list_practice_questions():
        practice = page.locator(f"#q{number} .practice")
        tasks = generate_round_variant(number, int(practice.get_attribute("data-round"))).paper_tasks
        for form, task in zip(practice.locator("form").all(), tasks.values(), strict=True):
            assert_form_matches_python(form, task, lang)
            for button, text in [("hint", "hints"), ("solution", "solution")]:
                form.locator(f"button.{button}").tap()
                expect(form.locator(f"div.{text}")).not_to_be_empty()
        expect(practice.locator(".tally")).to_contain_text(str(len(tasks)))
        before = practice.locator(".statement").all_inner_texts()
        practice.locator("button.again").tap()
        assert practice.locator(".statement").all_inner_texts() != before
        assert not practice.locator(".verdict").count()


@both_languages
def test_lesson_exercise_is_a_form_or_code_without_its_check(site, phone, lang):
    for notebook in list_lesson_files(lang):
        page = open_page(phone, site / lang / f"{notebook.stem}.html")
        for cell in nbformat.read(notebook, 4).cells:
            if name := cell.metadata.get("svmlab", {}).get("exercise"):
                variant, letter = registry.get_exercise(name)
                section = page.locator(f"section[id='{cell.id}']")
                if letter in variant.paper_tasks:
                    assert_form_matches_python(section.locator("form"), variant.tasks[letter], lang)
                else:
                    assert "exercise(" not in section.locator("pre").first.inner_text()


def test_javascript_grading_equals_python_on_fuzzed_answers(site, phone):
    rng = random.Random(0)
    cases = []
    fragments = [*"0123456789۰۱۲۵٣.,٫،/ /-−+;[]()e_½ABCDKLMabk&>و\u200c\u200f", "->", " and ", "inf", "nan", "1e999"]
    for variant in (
        generate_round_variant(number, index)
        for number in list_practice_questions()
        for index in range(0, ROUND_COUNT, 3)
    ):
        for task in variant.paper_tasks.values():
            for part, data in zip(task.parts, serialization.serialize_parts(task), strict=True):
                texts = [*list_answer_texts(data), "", " "]
                if data["kind"] == "numbers":
                    offsets = [0, 0, 0, 0.004, -0.005, 0.006, 0.019, 1]
                    perturbed_keys = (np.add(data["key"], rng.choices(offsets, k=len(data["key"]))) for _ in range(8))
                    texts += [" ".join(map(str, values)) for values in perturbed_keys]
                for text in texts[:4] * 6:
                    index = rng.randrange(len(text) + 1)
                    texts.append(text[:index] + rng.choice(fragments) + text[index + rng.randrange(2) :])
                texts += ["".join(rng.choices(fragments, k=rng.randint(1, 4))) for _ in range(20)]
                cases.append((part, data, texts))
    grade_script = """([cases, separators]) =>
        cases.map(([part, texts]) => texts.map((text) => gradeAnswer(part, text, separators)))"""
    results = open_page(phone, site / "en/questions.html").evaluate(
        grade_script, [[case[1:] for case in cases], answer_parsing.SEPARATORS]
    )
    reasons = set()
    for (part, _, texts), part_results in zip(cases, results, strict=True):
        for text, actual in zip(texts, part_results, strict=True):
            expected = part.grade_answer({"value": text}, None)
            reasons.update(expected.reasons)
            assert (actual["status"], actual.get("reason")) == (expected.status, next(iter(expected.reasons), None)), (
                text
            )
            for name, value in expected.values.items():
                assert str(actual["values"][name]) == str(value), text
    assert {"form.slash", "form.shape", "form.entries", "form.finite", "form.letters", "form.length"} <= reasons


def test_wrong_earlier_answer_suppresses_dependent_mistake(site, phone):
    practice = open_page(phone, site / "en/questions.html").locator("#q2 .practice")
    _, slacks = serialization.serialize_parts(
        generate_round_variant(2, int(practice.get_attribute("data-round"))).tasks["a"]
    )
    for margins, reason in [("", slacks["wrong"][0]["reason"]), ("99 99 99 99", "form.rests_on")]:
        practice.locator("input[name=margins]").fill(margins)
        practice.locator("input[name=slacks]").fill(list_answer_texts(slacks)[1])
        practice.locator("button.check").first.tap()
        expect(practice.locator(".verdict").last).to_have_attribute("data-reason", reason)


def test_progress_persists_across_page_loads_and_languages(site, phone):
    page = open_page(phone, site / "en/questions.html")
    page.locator("#q2 button.again").tap()
    index = page.locator("#q2 .practice").get_attribute("data-round")
    assert_form_matches_python(page.locator("#q2 form").first, generate_round_variant(2, int(index)).tasks["a"], "en")
    page.locator("#q2 input").last.fill("half done")
    page.close()
    page = open_page(phone, site / "en/questions.html")
    page.get_by_role("link", name="فارسی").tap()
    page.wait_for_url("**/fa/questions.html")
    expect(page.locator("#q2 .practice")).to_have_attribute("data-round", index)
    expect(page.locator("#q2 .verdict").first).to_have_attribute("data-status", "right")
    expect(page.locator("#q2 input").last).to_have_value("half done")
    expect(page.locator("#q2 .tally")).to_contain_text("1")


def test_released_storage_format_is_read(site, phone):
    page = open_page(phone, site / "en/questions.html")
    stored_values = {
        "svmlab/q2/round": 3,
        "svmlab/q2/solved": ["0/2a", "1/2b"],
        "svmlab/q2/3/2a": {"typed": {"margins": "99"}, "checked": True, "hints": 1, "solution": True},
    }
    for key, value in stored_values.items():
        page.evaluate("([key, value]) => localStorage.setItem(key, JSON.stringify(value))", [key, value])
    page.reload()
    form = page.locator("#q2 form").first
    expect(form.locator("input[name=margins]")).to_have_value("99")
    expect(form.locator(".verdict").first).to_have_attribute("data-status", "wrong")
    expect(form.locator(".hints > div")).to_have_count(1)
    expect(form.locator("div.solution")).not_to_be_empty()
    expect(page.locator("#q2 .tally")).to_contain_text("2")


def test_links_scroll_to_sections_below_widgets(site, phone):
    page = open_page(phone, get_lesson_path(site, "dual", "en"))
    page.locator("a[href='questions.html#q4']").first.tap()
    expect(page.locator("#q4 h2")).to_be_in_viewport()
    task = generate_round_variant(4, int(page.locator("#q4 .practice").get_attribute("data-round"))).tasks["b"]
    for part in serialization.serialize_parts(task):
        page.locator(f"#q4 input[name='{part['name']}']").first.fill(list_answer_texts(part)[1])
    page.keyboard.press("Enter")
    link = page.locator("#q4 .reason a").first
    section = link.get_attribute("href").partition("#")[2]
    link.tap()
    page.wait_for_url(f"**#{section}")
    expect(page.locator(f"#{section} h2")).to_be_in_viewport()


def test_site_works_over_http_in_a_subdirectory_without_storage(site, chromium):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site.parent)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page = chromium.new_page(**PHONE)
        page.add_init_script(FIXED_RANDOM_SCRIPT)
        page.add_init_script("Object.defineProperty(window, 'localStorage', { get() { throw new Error('denied'); } })")
        page.goto(f"http://127.0.0.1:{server.server_port}/site/")
        page.locator(f"a[href='fa/{get_lesson_path(site, 'role-of-c', 'fa').name}']").tap()
        Screen(page).assert_shows_fit(*svmlab.datasets.outlier(), 10)
        page.locator("img").first.scroll_into_view_if_needed()
        page.wait_for_function("() => document.querySelector('img').naturalWidth > 0")
        practice = page.locator(".practice[data-round]")
        assert_form_matches_python(
            practice.locator("form").first,
            generate_round_variant(1, int(practice.get_attribute("data-round"))).tasks["a"],
            "fa",
        )
        left, right = (
            page.locator(".math.block mi", has_text=re.compile(f"^{letter}$")).first.bounding_box()["x"]
            for letter in "JC"
        )
        assert left < right  # a formula runs left to right in Persian too
        page.close()
        server.shutdown()


@pytest.mark.slow
def test_site_build_does_not_need_the_lab_extra(tmp_path):
    code = """
import sys
sys.modules |= dict.fromkeys(["nbformat", "nbclient", "nbconvert", "nbgrader", "jupyterlab", "sklearn"])
from pathlib import Path
from svmlab.authoring.site import render_lesson_pages
from svmlab.material.course_material import CourseMaterial
print(render_lesson_pages(Path.cwd(), {"en": CourseMaterial().list_lesson_files("en")[0]})["en"].title)"""
    assert "Start" in run_program(tmp_path, "python", "-c", code)


def test_another_site_is_not_overwritten(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(ValueError, match="another site"):
        write_site(tmp_path)
    assert (tmp_path / "index.html").read_text() == "mine"
