"""The three-way merge of a rebuilt notebook, and the synchronization of two languages, on notebooks in memory."""

from copy import deepcopy
from pathlib import Path

import pytest

from svmlab.authoring.merge import CELL_ORDER, Side, merge_notebooks
from svmlab.grading.baselines import NotebookBaseline, compute_cell_states
from svmlab.grading.errors import CourseError
from svmlab.grading.translations import Translation, synchronize_translations
from tests.authoring.course_edits import create_cell


def parse_notebook(description):
    """Return a notebook with a code cell for each word, of the form KEY, KEY:SOURCE or KEY:SOURCE:POINTS.

    A KEY in capitals is a Markdown cell.
    """
    cells = []
    for word in description.split():
        key, *values = word.split(":")
        source = values[0] if values else key
        points = int(values[1]) if len(values) > 1 else None
        cells.append(create_cell(key, source, "markdown" if key.isupper() else "code", points))
    return {"cells": cells, "metadata": {}}


def list_states(notebook):
    return list(compute_cell_states(notebook).items())


def merge_descriptions(base, edited, rebuilt, side=Side.NOTEBOOK):
    base_states = compute_cell_states(parse_notebook(base))
    return merge_notebooks(
        base_states, edited=parse_notebook(edited), rebuilt=parse_notebook(rebuilt), preferred_side=side
    )


@pytest.mark.parametrize(
    ("base", "edited", "rebuilt", "expected"),
    [
        ("a b", "a:x b", "a b:y", "a:x b:y"),
        ("a b", "a:x b", "a:x b", "a:x b"),
        ("a b", "n a m b", "a b c", "n a m b c"),
        ("a b c", "a c", "a b d", "a d"),
        ("a b c", "a b n c", "a c", "a n c"),
        ("a b c", "b a c", "a b c d", "b a c d"),
        ("a b c", "a n b c", "c b a", "c b a n"),
        ("a:x:1", "a:x:4", "a:y:1", "a:y:4"),
        ("a:x:1", "a:y:1", "a:x:4", "a:y:4"),
    ],
)
def test_independent_changes_are_merged(base, edited, rebuilt, expected):
    result = merge_descriptions(base, edited, rebuilt)
    assert result.conflicting_keys == []
    assert list_states(result.notebook) == list_states(parse_notebook(expected))


@pytest.mark.parametrize(
    ("base", "edited", "rebuilt", "expected_key"),
    [
        ("a", "a:x", "a:y", "a"),
        ("a:x:1", "a:x:2", "a:x:3", "a"),
        ("a b", "a b:x", "a", "b"),
        ("a b", "a", "a b:x", "b"),
        ("a", "a n:x", "a n:y", "n"),
        ("a b c", "b a c", "a c b", CELL_ORDER),
    ],
)
def test_conflict_is_named_and_preferred_side_wins(base, edited, rebuilt, expected_key):
    for side, expected in ((Side.NOTEBOOK, edited), (Side.SOURCE, rebuilt)):
        result = merge_descriptions(base, edited, rebuilt, side)
        assert result.conflicting_keys == [expected_key]
        assert list_states(result.notebook) == list_states(parse_notebook(expected))


def test_outputs_and_jupyter_metadata_are_no_edit():
    base = parse_notebook("a:x:1")
    edited = deepcopy(base)
    edited["cells"][0] |= {"id": "pasted", "outputs": [{"output_type": "stream"}], "execution_count": 3}
    edited["cells"][0]["metadata"] |= {"editable": False, "tags": ["own"]}
    edited["cells"][0]["metadata"]["nbgrader"] |= {"checksum": "0", "points": 1.0}
    edited["cells"].append(create_cell("appended", ""))
    rebuilt = parse_notebook("a:y:1")
    result = merge_notebooks(compute_cell_states(base), edited=edited, rebuilt=rebuilt, preferred_side=Side.NOTEBOOK)
    assert result.conflicting_keys == result.edited_keys == []
    assert [(cell["source"], cell["metadata"]["tags"]) for cell in result.notebook["cells"]] == [("y", ["own"])]


def create_translations(built, english, persian, assigned=None):
    assigned_states = compute_cell_states(parse_notebook(assigned)) if assigned else None
    baseline = NotebookBaseline(compute_cell_states(parse_notebook(built)), assigned_states)
    descriptions = {"en": english, "fa": persian}
    return [Translation(lang, Path(lang), parse_notebook(text), baseline) for lang, text in descriptions.items()]


@pytest.mark.parametrize(
    ("built", "assigned", "english", "persian", "expected"),
    [
        ("a:x:1 b", None, "a:x:4 b", "a:x:1 b:y", "a:x:4 b:y"),
        ("a:x:1", None, "a:y:1", "a:x:4", "a:y:4"),
        ("a b", None, "a n:x:2 b", "a b", "a n:x:2 b"),
        ("a b", None, "a b", "b", "b"),
        ("a:x:1", "a:x:4", "a:x:5", "a:x:4", "a:x:5"),
        ("a:x:1", "a:x:4", "a:x:4", "a:x:1", "a:x:1"),
        ("a", "a n", "a", "a n", "a"),
    ],
)
def test_one_sided_edit_is_copied(built, assigned, english, persian, expected):
    translations = create_translations(built, english, persian, assigned)
    assert synchronize_translations(*translations)
    for translation in translations:
        assert list_states(translation.notebook) == list_states(parse_notebook(expected))


@pytest.mark.parametrize(
    ("english", "persian"),
    [("k1:x:2", "k1:x:3"), ("k1:y:1", "k1:z:1"), ("", "k1:y:1"), ("k1:x:1 k2:y:2", "k1:x:1 k3:y:3")],
)
def test_two_sided_edit_is_refused(english, persian):
    with pytest.raises(CourseError, match=r"\bk[12]\b"):
        synchronize_translations(*create_translations("k1:x:1", english, persian))


@pytest.mark.parametrize(
    ("english", "persian", "expected_keys"),
    [
        ("TEXT:new code", "TEXT code", ["TEXT"]),
        ("TEXT code", "code", ["TEXT"]),
        ("TEXT code:code#comment", "TEXT code", ["code"]),
        ("TEXT:new code", "TEXT:تازه code", []),
        ("TEXT code one:x:2", "TEXT code other:x:2", []),
    ],
)
def test_text_edit_is_named_but_not_copied(english, persian, expected_keys):
    translations = create_translations("TEXT code", english, persian)
    lines = synchronize_translations(*translations)
    assert len(lines) == len(expected_keys)
    assert all(f" {key} " in line for key, line in zip(expected_keys, lines, strict=True))
    assert [translation.copied_keys for translation in translations] == [[], []]


def test_copied_code_selects_its_own_language():
    english, persian = create_translations("a", 'a:use_language("en");x', "a")
    synchronize_translations(english, persian)
    assert persian.notebook["cells"][0]["source"] == 'use_language("fa");x'
