"""Helpers that grade answers as a visible check or the grader does."""

from svmlab.questions.answer_extraction import extract_answer
from svmlab.questions.registry import generate_student_variant, get_registry


def list_question_numbers(assignment):
    numbers = get_registry().assignments[assignment]
    assert numbers
    return numbers


def list_parts(variant):
    return [part for task in variant.tasks.values() for part in task.parts]


def get_parts_by_label(assignment, student_id):
    """Return the parts of all the assignment's questions, in this student's variants."""
    variants = [generate_student_variant(number, student_id) for number in list_question_numbers(assignment)]
    return {part.label: part for variant in variants for part in list_parts(variant)}


def grade_namespace(part, namespace, secret=None):
    """Grade the variable `part.name` in `namespace`. A `secret` adds the grader's hidden cases."""
    reply = extract_answer(namespace, part.name, part.generate_calls(secret))
    return part.grade_answer(reply, secret)


def grade_value(part, answer, secret=None):
    """Grade `answer`, a value or a function."""
    return grade_namespace(part, {part.name: answer}, secret)


def list_named_mistakes(result):
    """Return the mistakes' names in `result.reasons`, without the prefix "mistake."."""
    return [reason.removeprefix("mistake.") for reason in result.reasons if reason.startswith("mistake.")]
