"""A question bank in Moodle XML, as question/format/xml/format.php reads it, with a category for each task."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import count, islice
from pathlib import Path

from svmlab.authoring.quiz import cloze
from svmlab.authoring.quiz.selection import TaskSelection, select_heading, select_tasks
from svmlab.authoring.quiz.variants import QuizItem, build_quiz_item, generate_quiz_variant
from svmlab.questions.variant import Variant
from svmlab.rendering.pages import render_template
from svmlab.utils.files import write_atomically
from svmlab.utils.progress import Progress

BANK_SEED = "moodle"  # changing it changes every course's bank
MAX_VARIANTS = 1_000  # for each task
MAX_CONSECUTIVE_DUPLICATES = 100  # after this many, a task has few variants left, if any
DEFAULT_MAX_FILE_BYTES = 2_000_000  # PHP's default upload_max_filesize is 2 MiB
XML_START = '<?xml version="1.0" encoding="UTF-8"?>\n<quiz>\n'
XML_END = "</quiz>\n"


@dataclass(frozen=True)
class WrittenBank:
    """The files that `write_bank` wrote, and the number of questions in each category."""

    paths: list[Path]
    question_counts: dict[str, int]  # by task id, such as "1b"


def write_bank(
    path: Path,
    *,
    secret: str,
    lang: str,
    variant_count: int,
    title: str = "",
    task_ids: Iterable[str] | None = None,
    max_file_bytes: float = DEFAULT_MAX_FILE_BYTES,
) -> WrittenBank:
    """Write a Moodle XML question bank to `path`, with up to `variant_count` distinct questions for each task.

    Returns the paths of the written files, and the number of questions by task id. Equal arguments give the same bank.
    `task_ids` has ids such as "1b", or is None for every paper-and-pencil task; it does not affect a task's variants.
    The variants depend on the course's `secret` and on `title`, which also names the top category. A bank larger than
    `max_file_bytes` continues in NAME.part2.xml, NAME.part3.xml and so on, beside `path`; surplus parts of an earlier
    bank are deleted.

    Raises ValueError if `path` is not an .xml file, `variant_count` is not from 1 to MAX_VARIANTS, a task id is
    unknown, or one question exceeds `max_file_bytes`.
    """
    if path.suffix.lower() != ".xml":
        raise ValueError(f"Moodle takes a file whose name ends in .xml, and {path.name} does not.")
    if not 1 <= variant_count <= MAX_VARIANTS:
        raise ValueError(
            f"The number of variants (--variants) must be from 1 to {MAX_VARIANTS:,}, not {variant_count}."
        )
    questions_by_task = _render_questions(
        select_tasks(task_ids), seed=(secret, BANK_SEED, title), lang=lang, variant_count=variant_count
    )
    heading = select_heading(title, lang) or "svmlab"
    top_category = f"{heading} ({lang})".replace("/", "//")  # a single slash starts a subcategory
    documents = _split_into_documents(questions_by_task, top_category, max_file_bytes)

    paths = []
    for part_number, document in enumerate(documents, 1):
        part_path = _get_part_path(path, part_number)
        write_atomically(part_path, document)
        paths.append(part_path)
    _remove_stale_parts(path, part_count=len(documents))
    return WrittenBank(paths, {task: len(questions) for task, questions in questions_by_task.items()})


def _remove_stale_parts(path: Path, part_count: int) -> None:
    """Delete the parts after the first `part_count`, which remain from an earlier, larger bank at `path`."""
    for part_number in count(part_count + 1):
        part_path = _get_part_path(path, part_number)
        if not part_path.exists():
            return
        part_path.unlink()


def _get_part_path(path: Path, part_number: int) -> Path:
    """Return `path` for part 1 of a bank, and NAME.partN.xml beside it for each later `part_number`."""
    return path if part_number == 1 else path.with_stem(f"{path.stem}.part{part_number}")


def _split_into_documents(questions_by_task: dict[str, list[str]], top_category: str, max_bytes: float) -> list[bytes]:
    """Pack the questions' XML, in order, into documents of at most `max_bytes` each.

    Each document declares the categories of its own questions, so the files can be imported in any order. Each task is
    a subcategory of `top_category`. Raises ValueError if one question does not fit in a document.
    """
    capacity = max_bytes - len(XML_START + XML_END)
    bodies = [bytearray()]
    for task, questions in questions_by_task.items():
        category = str(render_template("quiz/category.xml", top_category=top_category, task=task)).encode()
        for index, question in enumerate(map(str.encode, questions)):
            if not len(category + question) <= capacity:  # also true if max_bytes is NaN
                raise ValueError(
                    f"A question of task {task} does not fit in a file of {max_bytes / 1e6:g} MB; increase --max-mb."
                )
            if len(bodies[-1]) + len(category + question) > capacity:
                bodies.append(bytearray())
            if index == 0 or not bodies[-1]:
                bodies[-1] += category
            bodies[-1] += question
    return [XML_START.encode() + body + XML_END.encode() for body in bodies]


def _render_questions(
    tasks: TaskSelection, *, seed: tuple[str, ...], lang: str, variant_count: int
) -> dict[str, list[str]]:
    """Return the XML of up to `variant_count` distinct questions for each of `tasks`, by task id."""
    questions_by_task = {}
    with Progress("svmlab quiz", len(tasks)) as progress:
        for question_number, letters in tasks.items():
            get_variant = cache(partial(generate_quiz_variant, question_number, *seed))  # shared by its tasks
            for letter in letters:
                items = islice(_generate_distinct_items(get_variant, letter, lang), variant_count)
                questions = [_render_question(item, number, lang) for number, item in enumerate(items, 1)]
                questions_by_task[f"{question_number}{letter}"] = questions
            progress.advance()
    return questions_by_task


def _generate_distinct_items(get_variant: Callable[[int], Variant], letter: str, lang: str) -> Iterator[QuizItem]:
    """Yield task `letter` of `get_variant(0)`, `get_variant(1)`, …, skipping those that look like an earlier one.

    Stop after MAX_CONSECUTIVE_DUPLICATES duplicates in a row.
    """
    yielded_contents = set()
    duplicate_count = 0
    for index in count():
        item = build_quiz_item(get_variant(index), letter, lang)
        content = (item["setting"], item["statement"], item["figure_base64"])
        if content in yielded_contents:
            duplicate_count += 1
            if duplicate_count == MAX_CONSECUTIVE_DUPLICATES:
                return
        else:
            duplicate_count = 0
            yielded_contents.add(content)
            yield item


def _render_question(item: QuizItem, number: int, lang: str) -> str:
    """Return the Moodle XML <question> element of `item` in `lang`: a cloze question, with its solution.

    `number` is the question's 1-based index in its category.
    """
    weighting = cloze.compute_box_weights(item["parts"])
    parts = [
        part | {"boxes": cloze.render_boxes(part, lang, weights)}
        for part, weights in zip(item["parts"], weighting.box_weights, strict=True)
    ]
    empty_answer = cloze.EMPTY_LIST_ANSWER if any(map(cloze.has_empty_answer, parts)) else None
    text = render_template("quiz/cloze.html", lang=lang, item=item, parts=parts, empty_answer=empty_answer)
    solution = render_template("quiz/solution.html", lang=lang, item=item, weight_unit=weighting.unit)
    # As str rather than Markup, the HTML is escaped when it is inserted into the XML.
    return str(render_template("quiz/question.xml", item=item, number=number, text=str(text), solution=str(solution)))
