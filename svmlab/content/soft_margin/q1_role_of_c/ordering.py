"""Task 1a: order three plotted classifiers by their C.

A variant is given by `axis_signs`, the factors ±1 of the two coordinates of `POINTS`, and by `ranks`, which holds
each panel's index into `C_VALUES`.
"""

from functools import cache, partial
from itertools import permutations, product
from typing import Any

import numpy as np

from svmlab.questions.parts import Choice
from svmlab.solution import Solution
from svmlab.solvers.fit import fit

PANEL_LETTERS = "KLM"
C_VALUES = (0.02, 0.2, 20)
NEGATIVE_POINTS = [[-3, -1], [-2, -2], [-2, 1], [-1, -3], [-1.5, -0.5], [0, -2], [0, -0.25], [-3, -2.5]]
POSITIVE_POINTS = [[3, 1], [2, 2], [2, -0.5], [1, 3], [1.5, 1], [-0.5, 2], [0.5, 0.5], [3, 2.5]]
POINTS = np.array([*NEGATIVE_POINTS, *POSITIVE_POINTS])
LABELS = np.repeat([-1, 1], [len(NEGATIVE_POINTS), len(POSITIVE_POINTS)])


def create_part(ranks: tuple[int, ...]) -> Choice:
    """Return the part whose key is the panels' letters, from the smallest C to the largest.

    `ranks` holds the index into `C_VALUES` of each panel of the figure, in the order of `PANEL_LETTERS`.
    """
    key = "".join(PANEL_LETTERS[ranks.index(rank)] for rank in sorted(ranks))
    return Choice("order", 3, key=key, options=PANEL_LETTERS, ordered=True, mistake=partial(_identify_mistake, key))


def _identify_mistake(key: str, answer: str) -> str:
    """Return the name of the mistake in `answer`, a sequence of three letters that differs from `key`.

    It is "letter_repeated" if a letter repeats, "c_widens" if `answer` is `key` reversed, and otherwise
    "order_by_width".
    """
    if len(set(answer)) < len(key):
        return "letter_repeated"
    if answer == key[::-1]:
        return "c_widens"
    return "order_by_width"


def get_panel_weights(axis_signs: tuple[int, int], ranks: tuple[int, ...]) -> dict[str, list[float]]:
    """Return the w of each panel's classifier, by the panel's letter.

    `axis_signs` holds the factors ±1 of the two coordinates of `POINTS`, and `ranks` each panel's index into
    `C_VALUES`. The classifiers are fitted on the first call for `axis_signs`.
    """
    solutions = _fit_classifiers(axis_signs)
    return {letter: solutions[rank].w.tolist() for letter, rank in zip(PANEL_LETTERS, ranks, strict=True)}


@cache
def _fit_classifiers(axis_signs: tuple[int, int]) -> list[Solution]:
    """Fit a linear SVM to `POINTS` and `LABELS` for each of `C_VALUES`, and return the solutions. They are cached.

    The two coordinates of the points are first multiplied by `axis_signs`, each ±1.
    """
    return [fit(POINTS * axis_signs, LABELS, C) for C in C_VALUES]


@cache
def get_figure(axis_signs: tuple[int, int], ranks: tuple[int, ...]) -> partial[Any]:
    """Return a function that takes a language code and plots three classifiers side by side, one in each panel.

    `axis_signs` holds the factors ±1 of the two coordinates of `POINTS`, and `ranks` each panel's index into
    `C_VALUES`. Equal arguments give the same object, which is the key of the cache of rendered figures.
    """
    C_by_letter = {letter: C_VALUES[rank] for letter, rank in zip(PANEL_LETTERS, ranks, strict=True)}
    return partial(_plot_panels, (POINTS * axis_signs).tolist(), LABELS.tolist(), C_by_letter)


def list_figures() -> list[partial[Any]]:
    """Return every figure that task a can have, for `figures.write_prebuilt_figures`."""
    all_axis_signs = product((-1, 1), (-1, 1))
    all_ranks = permutations(range(len(C_VALUES)))
    return [get_figure(axis_signs, ranks) for axis_signs, ranks in product(all_axis_signs, all_ranks)]


# The prebuilt files' names depend on this function's source. After editing it, run python -m svmlab.questions.figures.
def _plot_panels(X: list[list[float]], y: list[int], C_by_letter: dict[str, float], lang: str) -> Any:
    """Fit a classifier for each C, and plot them side by side, each titled with its letter."""
    from svmlab.visualization.plots import compare

    return compare(X, y, {letter: fit(X, y, C) for letter, C in C_by_letter.items()}, lang=lang)
