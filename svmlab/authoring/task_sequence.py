"""Some of a question's tasks shown one after another, as on a quiz sheet or on the site."""

from collections.abc import Sequence

from svmlab.questions.variant import Variant


def select_tasks_needing_setting(variant: Variant, letters: Sequence[str]) -> list[str]:
    """Return those of the tasks `letters` that must be preceded by a `setting`, when only these tasks are shown.

    A `setting` is the text that restates the earlier task named by a task's `depends_on_task`. For each such earlier
    task that is absent from `letters`, the first task that depends on it is returned.
    """
    covered_letters = set(letters)
    selected_letters = []
    for letter in letters:
        earlier_letter = variant.tasks[letter].depends_on_task
        if earlier_letter and earlier_letter not in covered_letters:
            selected_letters.append(letter)
            covered_letters.add(earlier_letter)
    return selected_letters
