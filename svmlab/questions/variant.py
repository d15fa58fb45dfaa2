"""A variant, which is a question with one choice of its random values, and its tasks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from svmlab.questions.answer_parsing import format_value
from svmlab.questions.functions import Function
from svmlab.questions.parts import Choice, Numbers, Part, Written

POINTS_DECIMALS = 9  # removes the rounding error from a sum of rescaled points


@dataclass(frozen=True)
class Task:
    """A lettered section of a question, with one statement, one answer cell and one check.

    Attributes
    ----------
    parts
        The answers that the task grades.
    variables
        The names of the variant's parameters that the task uses, separated by spaces. The notebook lists them.
    table
        A table to show below the statement, as a dictionary from each heading to its column.
    options
        The options of a `Choice`, as a dictionary from each letter to "SECTION.NAME" in the question's words.toml.
    figure
        `figure(lang)` returns a figure to show below the statement. The figure's `png()` returns its image.
    depends_on_task
        The letter of an earlier task. Where this task is shown alone, as in a quiz, that task's message `setting`
        and its table are shown first.
    """

    parts: Sequence[Part]
    variables: str = ""
    table: dict[str, Any] = field(default_factory=dict)
    options: dict[str, str] = field(default_factory=dict)
    figure: Callable[[str], Any] | None = None
    depends_on_task: str = ""

    @property
    def points(self) -> float:
        """The sum of the parts' points, rounded to POINTS_DECIMALS decimals."""
        return round(sum(part.points for part in self.parts), POINTS_DECIMALS)

    @property
    def is_on_paper(self) -> bool:
        """True if every part is `Numbers` or `Choice`, so that the task can be answered without code."""
        return all(isinstance(part, Numbers | Choice) for part in self.parts)

    @property
    def is_written(self) -> bool:
        """True if the task's part is `Written`, so that it is graded manually."""
        return isinstance(self.parts[0], Written)

    def copy_with_points(self, points: float) -> "Task":
        """Return a task that is worth `points`, with its parts in the same proportion.

        If this task is already worth `points`, it is returned itself. If it is worth 0, the parts get equal shares.
        """
        if points == self.points:
            return self
        shares = [part.points / self.points if self.points else 1 / len(self.parts) for part in self.parts]
        parts = [replace(part, points=share * points) for part, share in zip(self.parts, shares, strict=True)]
        return replace(self, parts=parts)


@dataclass(frozen=True)
class Variant:
    """What a question's `draw(rng)` returns.

    Attributes
    ----------
    parameters
        The values that the student is given. They fill the messages' placeholders, and are attributes of the
        notebook's question object, as in `q1.name`.
    tasks
        The tasks by letter, in order.
    intermediate_values
        Further values for the placeholders of the worked solutions. The student's code cannot read them.
    name
        The prefix of the message keys: "q2", or the directory's name for a lesson's exercises. The registry sets it.
    """

    parameters: dict[str, Any]
    tasks: dict[str, Task]
    intermediate_values: dict[str, Any] = field(default_factory=dict)
    name: str = ""

    @property
    def number(self) -> int | None:
        """The question's number, or None for a lesson's exercises."""
        digits = self.name.removeprefix("q")
        return int(digits) if self.name.startswith("q") and digits.isdecimal() else None

    @property
    def paper_tasks(self) -> dict[str, Task]:
        """The tasks that can be answered without code, by letter."""
        return {letter: task for letter, task in self.tasks.items() if task.is_on_paper}

    @cached_property
    def formatted_parameters(self) -> dict[str, str]:
        """`parameters` as the text that a statement shows."""
        return {name: format_value(value) for name, value in self.parameters.items()}

    def has_distinct_values(self) -> bool:
        """Return True if each `Numbers` part's key and `mistakes` differ pairwise by more than MIN_SEPARATION."""
        parts = [part for task in self.tasks.values() for part in task.parts]
        return all(part.has_distinct_values() for part in parts if isinstance(part, Numbers))

    def copy_with_name(self, name: str) -> "Variant":
        """Return a copy with `name` as its name, and as the `question_name` of its `Function` parts."""
        tasks = {}
        for letter, task in self.tasks.items():
            parts = [replace(part, question_name=name) if isinstance(part, Function) else part for part in task.parts]
            tasks[letter] = replace(task, parts=parts)
        return replace(self, name=name, tasks=tasks)

    def copy_with_points(self, points_by_letter: dict[str, float]) -> "Variant":
        """Return a copy in which each task in `points_by_letter` is worth that many points.

        Each such task's parts are rescaled in proportion. The other tasks keep their points.
        """
        tasks = {
            letter: task.copy_with_points(points_by_letter.get(letter, task.points))
            for letter, task in self.tasks.items()
        }
        return replace(self, tasks=tasks)

    def serialize_parameters(self) -> dict[str, Any]:
        """Return `parameters` with numbers as floats and arrays as lists. Dictionaries and strings are unchanged."""
        return {
            name: value if isinstance(value, dict | str) else np.array(value, float).tolist()
            for name, value in self.parameters.items()
        }
