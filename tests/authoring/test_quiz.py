"""The Moodle bank through an independent reader, and the printed sheets in a browser."""

import html
import json
import re
from functools import cache, partial
from itertools import permutations
from statistics import mode

import numpy as np
import pytest
from sklearn.svm import SVC

from svmlab.authoring.quiz import cloze
from svmlab.authoring.quiz.moodle import write_bank
from svmlab.authoring.quiz.variants import generate_quiz_variant
from svmlab.cli.main import main
from svmlab.questions import registry
from svmlab.questions.messages import translate_message_html
from svmlab.questions.parts import Numbers
from tests.authoring.cloze_reader import read_bank, read_cloze
from tests.test_docs import run_code_blocks

VARIANT_COUNT = 200
TASKS = ["1a", "1b", "1c", "2a", "2b", "2c", "3a", "4a", "4b", "4c", "4d", "5a"]
TASKS_WITH_FEW_VARIANTS = ("1a", "4d")
TENTHS_NOTICE = {"en": "tenths of a point", "fa": "دهم نمره"}
PHP_UPLOAD_LIMIT = 2 * 2**20
get_variant = cache(generate_quiz_variant)


def read_questions_by_task(paths):
    questions_by_task = {}
    for path in paths:
        for category, questions in read_bank(path).items():
            questions_by_task.setdefault(category.rpartition("/")[2], []).extend(questions)
    return questions_by_task


def build_bank(path, **options):
    return read_questions_by_task(write_bank(path, **options).paths)


@pytest.fixture(scope="module")
def banks(tmp_path_factory):
    """The questions by language and task. Each language has its own course secret."""
    directory = tmp_path_factory.mktemp("banks")
    return {
        lang: build_bank(directory / f"{lang}.xml", secret=f"secret {lang}", lang=lang, variant_count=VARIANT_COUNT)
        for lang in ("en", "fa")
    }


def parse_table(text):
    """Return the columns of the first table in the HTML `text`, by heading."""
    rows = [re.findall(r"<t[hd][^>]*>(.*?)</t[hd]>", row) for row in re.findall(r"(?s)<tr>(.*?)</tr>", text)]
    headings, *body = [row for row in rows if len(row) == len(rows[0]) and "{#}" not in row]
    return {name: np.array([json.loads(row[index]) for row in body]) for index, name in enumerate(headings) if name}


def parse_parameter(name, text):
    return np.array(json.loads(re.search(rf">{name} = ([^<]+)<", text)[1]))


def find_option_letters(text, *patterns):
    """Return the letters of the options in `text` that match any of `patterns`."""
    options = re.findall(r"\(([A-E])\)</b>(.*)", html.unescape(text))
    return "".join(letter for letter, option in options if any(re.search(pattern, option) for pattern in patterns))


def solve_task(task, text):
    """Return the answer to each box of `task`, computed only from the HTML `text` that the student reads."""
    if task == "1c":
        true_claims = [r"‖w‖.*(never falls|هرگز کم)", r"Σξ.*(never rises|هرگز زیاد)", r"never gets wider|هرگز پهن"]
        return [find_option_letters(text, *true_claims)]
    if task == "4d":
        value = float(re.search(r">(-?0\.\d+)<", text)[1])
        return [abs(value), np.sign(value)]
    table = parse_table(text)
    if task == "1b":
        regularizers = (table["w"] ** 2).sum(axis=1) / 2
        total_slacks = table["ξ"].sum(axis=1)
        objectives = regularizers + parse_parameter("C", text) * total_slacks
        break_even_C = (regularizers[1] - regularizers[0]) / (total_slacks[0] - total_slacks[1])
        return [2 / np.linalg.norm(table["w"][0]), *objectives, break_even_C]
    if task == "4a":
        beyond_margin = r"\) > 1<"
        on_margin = r"\) = 1<"
        inside_margin = r"\) < 1<"
        misclassified = "≤ 0"
        C = float(parse_parameter("C", text))
        patterns_by_alpha = {0: [beyond_margin, on_margin], C: [on_margin, inside_margin, misclassified]}
        return [find_option_letters(text, *patterns_by_alpha.get(alpha, [on_margin])) for alpha in table["α"]]
    y = table["y"]
    X = table["x"].reshape(len(y), -1)
    if task == "5a":
        return list((np.outer(y, y) * (X @ X.T)).ravel())
    if task == "4b":
        reference = SVC(kernel="linear", C=float(parse_parameter("C", text)), tol=1e-9).fit(X, y)
        return [*reference.coef_[0], reference.intercept_[0]]
    if task == "4c":
        scores = X @ (table["α"] * y @ X)
        slack_by_b = {b: round(np.maximum(0, 1 - y * (scores + b)).sum(), 9) for b in y - scores}
        optimal_bs = [b for b, slack in slack_by_b.items() if slack == min(slack_by_b.values())]
        return [min(optimal_bs), max(optimal_bs)]
    w = parse_parameter("w", text)
    z = (y * (X @ w + parse_parameter("b", text))).round(9)
    xi = np.maximum(0, 1 - z)
    if task == "3a":
        return [*xi, w @ w / 2 + parse_parameter("C", text) * xi.sum()]
    regions = list(np.select([z >= 1, z > 0, z == 0], ["A", "B", "C"], "D"))
    return {"2a": [*z, *xi], "2b": regions, "2c": [xi.max() / np.linalg.norm(w)]}[task]


def get_content(question):
    """Return a hashable value of what a student sees of `question`."""
    return (question.text, *question.files.values())


@pytest.mark.parametrize("lang", ["en", "fa"])
@pytest.mark.slow
def test_answers_computed_from_question_text_get_full_score(banks, lang):
    assert list(banks[lang]) == TASKS
    for task in TASKS[1:]:  # the data of 1a is a figure
        for question in banks[lang][task]:
            answers = solve_task(task, question.text)
            responses = [answer if isinstance(answer, str) else f"{answer:.2f}" for answer in answers]
            assert question.compute_fraction(responses) == 1, (task, question.text)
            assert question.solution
            assert f'lang="{lang}"' in question.text


@pytest.mark.slow
def test_each_task_has_distinct_variants_up_to_the_requested_count(banks):
    for task, questions in banks["en"].items():
        assert len({get_content(question) for question in questions}) == len(questions)
        if task in TASKS_WITH_FEW_VARIANTS:
            assert len(questions) >= 20
        else:
            assert len(questions) == VARIANT_COUNT
    assert all(question.files["picture.png"].startswith(b"\x89PNG") for question in banks["en"]["1a"])


@pytest.mark.parametrize("lang", ["en", "fa"])
@pytest.mark.parametrize("task", TASKS)
@pytest.mark.slow
def test_each_recognized_mistake_gets_the_notebooks_explanation(banks, lang, task):
    """The bank holds the seed's variants in order, without duplicates, so each is paired with its question by key."""
    remaining_questions = list(banks[lang][task])
    checked_count = 0
    for variant_index in range(VARIANT_COUNT):
        if not remaining_questions:
            break
        parts = get_variant(int(task[0]), f"secret {lang}", "moodle", "", variant_index).tasks[task[1]].parts
        question = remaining_questions[0]
        keys = [entry for part in parts for entry in list_entries(part, part.key, question.boxes)]
        if question.compute_fraction(keys) == 1:
            checked_count += check_mistake_feedback(question, parts, lang)
            remaining_questions.pop(0)
    assert checked_count >= 20
    assert len(remaining_questions) < VARIANT_COUNT / 4 or task in TASKS_WITH_FEW_VARIANTS


def check_mistake_feedback(question, parts, lang):
    """Assert that the boxes of `question` have the weights of `parts` and explain each mistake. Return the count."""
    weight_per_point = 10 if TENTHS_NOTICE[lang] in question.solution else 1
    remaining_boxes = question.boxes
    mistake_count = 0
    for part in parts:
        box_count = len(list_entries(part, part.key, remaining_boxes))
        boxes = remaining_boxes[:box_count]
        remaining_boxes = remaining_boxes[box_count:]
        assert sum(box.weight for box in boxes) == weight_per_point * part.points
        for answer, reason in generate_mistakes(part, boxes):
            entries = list_entries(part, answer, boxes)
            matches = [box.match_answer(entry) for box, entry in zip(boxes, entries, strict=True)]
            explanation = translate_message_html(reason, lang)
            assert any(not match.is_correct and explanation in match.feedback for match in matches), (answer, reason)
            mistake_count += 1
    return mistake_count


def list_entries(part, answer, boxes):
    """Return what a student enters in each of `boxes` to give `answer` to `part`."""
    if isinstance(part, Numbers):
        return np.ravel(np.array(answer, float)).tolist() or [cloze.EMPTY_LIST_ANSWER] * np.size(part.key)
    if part.ordered and len(boxes) > 1:
        return list(answer)
    return [answer]


def generate_mistakes(part, boxes):
    """Yield each wrong answer that fits `boxes`, with the mistake that the notebook's check names for it."""
    if isinstance(part, Numbers):
        answers = [wrong.value.tolist() for wrong in part.wrong_values if wrong.value.size in (0, len(boxes))]
    elif len(boxes) > 1:  # one position wrong
        answers = [part.key[:i] + letter + part.key[i + 1 :] for i in range(len(boxes)) for letter in part.options]
    elif part.ordered:
        answers = ["".join(order) for order in permutations(part.options)]
    else:
        answers = part.generate_wrong_choices()
    for answer in answers:
        value = np.reshape(answer, np.shape(part.key)).tolist() if isinstance(answer, list) and answer else answer
        fault = part.find_fault(value, None)
        if fault and fault.reason.startswith("mistake."):
            yield answer, fault.reason


@pytest.mark.slow
def test_list_entry_feedback_gives_only_possible_causes(banks):
    for task in ("2a", "2b", "5a"):
        boxes = [box for question in banks["en"][task] for box in question.boxes]
        mistake_feedback = {
            answer.feedback for box in boxes for answer in box.answers if "See lesson" in answer.feedback
        }
        assert mistake_feedback
        assert all("cannot show what went wrong" in text for text in mistake_feedback)


def choose_constant_responses(question, menu_index, number):
    """Return the option at `menu_index` for each menu of `question`, and `number` for each numerical box."""
    return [box.answers[menu_index].text if box.is_menu else number for box in question.boxes]


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.slow
def test_constant_answers_score_near_chance(banks, task):
    """Each box's most common key is taken from one course and tested on the other, as are three constant guesses."""
    training_questions = banks["en"][task]
    test_questions = banks["fa"][task]
    keys_by_box = zip(*([box.key for box in question.boxes] for question in training_questions), strict=True)
    most_common_keys = [mode(keys) for keys in keys_by_box]
    chance = np.mean([1 / len(box.answers) if box.is_menu else 0 for box in test_questions[0].boxes])
    strategies = [lambda question: most_common_keys]
    strategies += [partial(choose_constant_responses, menu_index=value, number=value) for value in (0, 1, -1)]
    for choose_responses in strategies:
        fractions = [question.compute_fraction(choose_responses(question)) for question in test_questions]
        assert np.mean(fractions) < chance + 0.12


@pytest.mark.slow
def test_two_courses_share_under_a_fifth_of_their_questions(banks, tmp_path):
    """The banks have the default size, at which TASKS_WITH_FEW_VARIANTS are the largest share."""
    other_bank = build_bank(tmp_path / "other.xml", secret="another secret", lang="en", variant_count=30)
    questions, other_questions = (
        {get_content(question) for category in bank.values() for question in category[:30]}
        for bank in (banks["en"], other_bank)
    )
    assert len(questions & other_questions) < len(questions) / 5


@pytest.mark.parametrize(("task", "points"), [("1a", 3), ("1b", 14), ("1c", 3), ("2b", 5), ("2c", 4), ("4a", 6)])
@pytest.mark.slow
def test_box_weights_sum_to_task_points(banks, task, points):
    assert {sum(box.weight for box in question.boxes) for question in banks["en"][task]} == {points}


@pytest.mark.slow
def test_every_box_has_positive_weight(banks):
    questions = [question for questions in banks["en"].values() for question in questions]
    assert min(box.weight for question in questions for box in question.boxes) == 1


@pytest.mark.slow
def test_default_bank_is_split_to_fit_phps_upload_limit(tmp_path):
    options = {"secret": "secret", "lang": "fa", "variant_count": 30}
    paths = write_bank(tmp_path / "bank.xml", **options).paths
    assert max(path.stat().st_size for path in paths) < PHP_UPLOAD_LIMIT
    split_bank = read_questions_by_task(paths)

    assert build_bank(tmp_path / "bank.xml", **options, max_file_bytes=1e9) == split_bank
    assert list(tmp_path.iterdir()) == [tmp_path / "bank.xml"]
    assert (tmp_path / "bank.xml").stat().st_size > PHP_UPLOAD_LIMIT


def test_cloze_delimiters_are_escaped_in_feedback():
    feedback = r"a ~ b } c # d \} &lt;e&gt; &amp; {f} \ "
    _, (box,) = read_cloze(cloze.render_box("MULTICHOICE", [("A", feedback), ("B", "")], weight=1, correct_answer="B"))
    assert ([answer.feedback for answer in box.answers], box.key) == ([feedback, ""], "B")


@pytest.fixture
def course(course, monkeypatch):
    monkeypatch.chdir(course)
    names = "id,first_name,last_name\n0012,<b>Ana</b>,Smith\nسارا,سارا,احمدی\n"
    (course.parent / "roster.csv").write_text(names, encoding="utf-8")
    return course


@pytest.mark.slow
def test_invalid_quiz_command_fails_with_its_cause(course, capsys, monkeypatch):
    for arguments, cause in [
        ("paper quiz", "roster is empty"),
        ("moodle course_secret.txt", "ends in .xml"),
        ("moodle bank.xml --variants 0", "from 1 to"),
        ("moodle bank.xml --variants 1 --max-mb 0.001", "0.001 MB"),
    ]:
        assert main(["quiz", *arguments.split()]) == 1
        assert cause in capsys.readouterr().err
    monkeypatch.chdir(course.parent)
    assert main(["quiz", "moodle", "bank.xml"]) == 1
    assert "not a course directory" in capsys.readouterr().err


@pytest.mark.parametrize("lang", ["en", "fa"])
def test_paper_sheets_differ_by_student_and_match_their_keys(course, chromium, lang):
    assert main(["roster", "../roster.csv"]) == 0
    for directory, title in [("first", ""), ("reprint", ""), ("resit", "Resit")]:
        assert main(["quiz", "paper", directory, "--lang", lang, "--title", title]) == 0
    first_keys, reprint_keys, resit_keys = (
        (course / directory / "keys.html").read_text("utf-8") for directory in ("first", "reprint", "resit")
    )
    assert first_keys == reprint_keys
    assert first_keys.split("<section>")[1] != resit_keys.split("<section>")[1]

    page = chromium.new_page()
    datasets = []
    for student, keys in zip(["0012", "سارا"], first_keys.split("<section>")[1:], strict=True):
        page.goto((course / "first" / "sheets" / f"{student}.html").as_uri())
        sections = dict(zip(TASKS, [section.inner_html() for section in page.locator("section").all()], strict=True))
        assert student in keys
        assert page.locator("img").evaluate("image => image.naturalWidth") > 0
        for task in ("1b", "2a", "3a", "4b", "4c", "5a"):
            printed = re.findall(r"-?[\d.]+", " ".join(re.findall(rf"<div>{task} .*?<b>(.*?)</b>", keys)))
            assert list(map(float, printed)) == pytest.approx(solve_task(task, sections[task]), abs=1e-3)
        datasets.append(parse_table(sections["2a"])["x"].tolist())
    assert datasets[0] != datasets[1]
    homework_variant = registry.generate_student_variant(2, "سارا")  # which anyone can generate, without the secret
    assert datasets[1] != homework_variant.serialize_parameters()["X"]
    page.goto((course / "first" / "sheets.html").as_uri())
    assert page.locator("article").count() == 2
    assert "<b>Ana</b> Smith" in page.inner_text("article")
    page.close()


@pytest.mark.slow
def test_documented_quiz_commands_succeed(course):
    assert main(["roster", "../roster.csv"]) == 0
    run_code_blocks("docs/quizzes.md", "sh", course)
    assert list(read_questions_by_task([course / "bank.xml"])) == TASKS
    assert (course / "midterm" / "keys.html").exists()
