"""course.toml: its values, and the line that each error names."""

import pytest

from svmlab.material.errors import SourceError
from svmlab.material.settings import AssignmentSettings, read_settings

EXAMPLE = """# The title and the languages come first.
title = "ML 301"
languages = ["en"]
lessons = ["start", "slack"]

[assignments.build_svm]
points = { "6a" = 1 }

[assignments.soft_margin]
questions = [1, 2, 20]
points = { "1b" = 4 }
"""


def read_text(directory, text, encoding="utf-8"):
    (directory / "course.toml").write_text(text, encoding=encoding, newline="")
    return read_settings(directory)


def test_absent_and_empty_files_give_the_builtin_course(tmp_path):
    assert read_settings(tmp_path) == read_text(tmp_path, "")
    assert read_settings(tmp_path).languages == ("en", "fa")


@pytest.mark.parametrize(("newline", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig")])
def test_values_are_read(tmp_path, newline, encoding):
    settings = read_text(tmp_path, EXAMPLE.replace("\n", newline), encoding)
    assert settings.titles == {"en": "ML 301"}
    assert settings.languages == ("en",)
    assert settings.lessons == ["start", "slack"]
    assert settings.assignments["soft_margin"] == AssignmentSettings([1, 2, 20], {"1b": 4})
    assert settings.assignments["build_svm"].questions is None


@pytest.mark.parametrize(
    ("old", "new", "line_number", "named_value"),
    [
        ('"ML 301"', "“ML 301”", 2, "straight quotes"),
        ('"ML 301"', '{ fa = "یادگیری" }', 2, "'en'"),
        ("languages =", "language =", 3, "languages"),
        ('["en"]', '"en"', 3, '["en"]'),
        ('["en"]', '["de"]', 3, "en, fa"),
        ('["en"]', "[]", 3, "en, fa"),
        ('"slack"]', '"start"]', 4, "'start' twice"),
        ("[1, 2, 20]", '["1"]', 10, "[1, 2, 20]"),
        ("[1, 2, 20]", "[1, 1]", 10, "1 twice"),
        ("questions = [1, 2, 20]", 'title = "Late"', 10, "above the first"),
        ('"1b" = 4', '"1b" = -4', 11, "-4"),
        ('"1b" = 4', '"1b" = nan', 11, "nan"),
        ('"1b" = 4', '"1b" = "4"', 11, '"1b" = 4'),
    ],
)
def test_error_names_the_file_and_the_line(tmp_path, old, new, line_number, named_value):
    with pytest.raises(SourceError) as caught:
        read_text(tmp_path, EXAMPLE.replace(old, new))
    assert str(caught.value).startswith(f"{tmp_path / 'course.toml'}, line {line_number}: ")
    assert named_value in str(caught.value)


def test_other_encoding_is_refused_with_the_remedy(tmp_path):
    with pytest.raises(SourceError, match="line 2: .*save it as UTF-8"):
        read_text(tmp_path, '\ntitle = "درس"', "cp1256")
