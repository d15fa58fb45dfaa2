"""Building a notebook from a text source: validation, references, editions and preambles."""

import shutil
from pathlib import Path

import pytest

from svmlab.authoring.lessons import build_lesson_notebooks
from svmlab.authoring.outline import BUILTIN_LESSONS_DIRECTORY, read_outline
from svmlab.authoring.preamble import add_preamble
from svmlab.authoring.source import parse_source


def build_lessons(root, **sources):
    """Add `sources` to `root` as lessons 20, 21, …, build all lessons, and return their cells by path and id."""
    (root / "lessons").mkdir(exist_ok=True)
    for number, (name, text) in enumerate(sources.items(), 20):
        (root / f"lessons/{number}-{name}.md").write_text(text, encoding="utf-8")
    outline = read_outline(root)
    return {
        path.as_posix(): {cell["id"]: cell for cell in notebook["cells"]}
        for name in outline.lessons
        for path, notebook in build_lesson_notebooks(name, outline).items()
    }


@pytest.mark.parametrize(
    ("persian", "expected_error"),
    [
        ("", "translation"),
        ("::: fa\nاگر $x < 0$\n\n[پایان](lesson:dual)\n", "formulas differ"),
        ("::: fa\nاگر $x > 0$\n\n[پایان](lesson:slack)\n", "links differ"),
        ("::: fa\nاگر $x > 0$ [پایان](lesson:dual)\n", "paragraphs"),
        ("::: fa\nاگر $x > 0$\n\n@site [پایان](lesson:dual)\n", "paragraphs"),
        ("::: include nothing\n", "cannot read the line"),
    ],
)
def test_inconsistent_translation_is_rejected(persian, expected_error):
    with pytest.raises(ValueError, match=expected_error):
        parse_source("::: text one\nIf $x > 0$\n\n[The end](lesson:dual)\n" + persian, Path("lesson.md"))


@pytest.mark.parametrize(
    ("text", "expected_error"),
    [
        ("::: text one\nLesson {lesson:lost}\n::: fa\nدرس {lesson:lost}\n", "no lesson 'lost'"),
        ("::: text one\n?? $x$ :: Yes\n::: fa\n?? $x$ :: بله\n", "VS Code"),
        ("::: code one\nX = 1\n::: code two\nprint([X + k for k in range(2)])\n", "cell 'two', the code uses X"),
    ],
)
def test_invalid_lesson_is_rejected(tmp_path, text, expected_error):
    with pytest.raises(ValueError, match=expected_error):
        build_lessons(tmp_path, new=text)


def test_inserting_a_lesson_updates_numbers_and_links(tmp_path):
    sources = shutil.copytree(BUILTIN_LESSONS_DIRECTORY, tmp_path / "lessons")
    for file in list(sources.iterdir()):
        number, _, name = file.name.partition("-")
        if int(number) >= 3:
            file.rename(sources / f"{int(number) + 1}-{name}")
    (sources / "3-new.md").write_text("::: text title\n# {lesson:new}. New\n::: fa\n# تازه\n", encoding="utf-8")
    lessons = build_lessons(tmp_path)
    assert lessons["lessons/en/3-new.ipynb"]["title"]["source"] == "# 3. New"
    assert lessons["lessons/en/5-dual.ipynb"]["title"]["source"].startswith("# 5. The dual")
    assert "[4. Hinge loss](4-hinge-loss.ipynb)" in lessons["lessons/en/2-role-of-c.ipynb"]["self-check"]["source"]
    assert "در درس 5 توضیح" in lessons["lessons/fa/0-start.ipynb"]["recap"]["source"]

    (sources / "3-new.md").rename(sources / "4-new.md")
    with pytest.raises(ValueError, match="a number and a name of its own"):
        build_lessons(tmp_path)


def test_marked_line_appears_only_in_its_edition(tmp_path):
    text = "::: text one\nLook.\n\n@notebook Drag.\n@site Tap.\n::: fa\nببینید.\n\n@notebook بکشید.\n@site بزنید.\n"
    cells = build_lessons(tmp_path, new=text + "::: include install\n")["lessons/en/20-new.ipynb"]
    assert (cells["one"]["source"], cells["one"]["metadata"]["svmlab"]["site"]) == ("Look.\n\nDrag.", "Look.\n\nTap.")
    assert "%pip install git+" in cells["install"]["source"]
    assert cells["install"]["metadata"]["svmlab"]["site"] == ""


def test_preamble_has_only_the_required_imports():
    code = "objective = np.zeros(2)\nfit([[0], [1]], objective)"
    assert add_preamble(code, "en") == f"import numpy as np\nfrom svmlab import fit\n\n{code}"
    assert 'import fit, use_language\nuse_language("fa")\n' in add_preamble(code, "fa")
    assert add_preamble("print(1)", "fa") == "print(1)"


def test_only_the_given_languages_are_required_and_built(tmp_path):
    (tmp_path / "course.toml").write_text('languages = ["en"]\nlessons = ["new"]')
    assert list(build_lessons(tmp_path, new="::: text title\n# New\n::: include imports\n")) == [
        "lessons/en/20-new.ipynb"
    ]
