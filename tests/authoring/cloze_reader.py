"""Reads and grades a Moodle XML bank of cloze questions by Moodle's rules. It shares no code with the writer.

The rules are those of question/format/xml/format.php, and of the question types multianswer and numerical.
"""

import base64
import html
import re
from dataclasses import dataclass
from xml.etree import ElementTree


@dataclass
class Answer:
    text: str
    tolerance: float
    is_correct: bool
    feedback: str


@dataclass
class Box:
    weight: int
    is_menu: bool
    answers: list

    @property
    def key(self):
        (correct_answer,) = [answer for answer in self.answers if answer.is_correct]
        return correct_answer.text

    def match_answer(self, response):
        """Return the first answer that matches `response`, or None."""
        if self.is_menu:
            matches = (answer for answer in self.answers if answer.text == response)
        else:
            number = float(response)
            matches = (answer for answer in self.answers if abs(number - float(answer.text)) <= answer.tolerance)
        return next(matches, None)


@dataclass
class Question:
    text: str  # with {#} for each box
    boxes: list
    solution: str
    files: dict

    def compute_fraction(self, responses):
        """Return the fraction of the question's weight that `responses`, one for each box, earn."""
        earned_weight = 0
        for box, response in zip(self.boxes, responses, strict=True):
            answer = box.match_answer(response)
            if answer and answer.is_correct:
                earned_weight += box.weight
        return earned_weight / sum(box.weight for box in self.boxes)


def read_bank(file):
    """Return the questions in `file`, by the path of their category."""
    root = ElementTree.parse(file).getroot()
    categories = {}
    assert root.tag == "quiz"
    for node in root:
        if node.get("type") == "category":
            questions = categories.setdefault(node.findtext("category/text"), [])
            continue
        assert (node.get("type"), node.find("questiontext").get("format")) == ("cloze", "html")
        assert node.findtext("name/text")
        files = {element.get("name"): base64.b64decode(element.text) for element in node.findall("questiontext/file")}
        text, boxes = read_cloze(node.findtext("questiontext/text"))
        assert set(re.findall(r'@@PLUGINFILE@@/([^"]+)', text)) == set(files)
        questions.append(Question(text=text, boxes=boxes, solution=node.findtext("generalfeedback/text"), files=files))
    return categories


def read_cloze(source):
    """Return the question text `source` with {#} in place of each box, and the boxes."""
    boxes = []

    def parse_box(match):
        weight, kind, alternatives = match.groups()
        answers = [_parse_answer(kind, alternative) for alternative in re.split(r"(?<!\\)~", alternatives)]
        box = Box(int(weight), kind == "MULTICHOICE", answers)
        # Moodle's importer makes the same two checks.
        assert box.key
        assert not box.is_menu or len(answers) > 1
        boxes.append(box)
        return "{#}"

    text = re.sub(r"(?s)\{(\d+):(NUMERICAL|MULTICHOICE):(.*?)(?<!\\)\}", parse_box, source)
    assert boxes and text.count("{") == text.count("}") == len(boxes), "part of a box was left in the text"
    return text, boxes


def _parse_answer(kind, source):
    answer, _, feedback = source.removeprefix("=").partition("#")
    text, _, tolerance = answer.partition(":")
    number = r"-?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?"
    assert re.fullmatch(f"{number}:{number}" if kind == "NUMERICAL" else r"\w+", answer), answer
    return Answer(
        text=text, tolerance=float(tolerance or 0), is_correct=source.startswith("="), feedback=html.unescape(feedback)
    )
