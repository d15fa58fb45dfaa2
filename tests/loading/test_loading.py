"""svmlab.load on one table with different delimiters, encodings, headers and defects."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

import svmlab
from svmlab import datasets

RNG = np.random.default_rng(0)
Y = np.tile([-1, 1], 15)
X = np.c_[RNG.normal(Y, 1.5).round(2), RNG.normal(1500 + 200 * Y, 400).round(1)]
HEADER = ["length", "mass", "kind"]
PERSIAN_DIGITS = str.maketrans("0123456789.", "۰۱۲۳۴۵۶۷۸۹٫")


def format_table(delimiter=",", format_number=str, labels=("cat", "dog"), header=HEADER):
    """Return X and Y as delimited text, with each value formatted by `format_number`."""
    rows = [[*map(format_number, x.tolist()), labels[int(label > 0)]] for x, label in zip(X, Y, strict=True)]
    if header:
        rows.insert(0, header)
    return "".join(delimiter.join(row) + "\n" for row in rows)


def format_with_decimal_comma(value):
    return f"{value:,}".translate(str.maketrans(",.", ".,"))


def replace_line(index, line):
    """Return the default table with `line` in place of the line at `index`."""
    lines = format_table().splitlines()
    lines[index] = line
    return "\n".join(lines)


EQUIVALENT_FILES = {
    "clean": format_table(),
    "no header": format_table(header=None),
    "pandas' header": format_table(header=["0", "1", "2"]),
    "years for a header": format_table(header=["2019", "2020", "kind"]),
    "tabs in UTF-16": format_table("\t").encode("utf-16"),
    "BOM, CRLF, no header": format_table(header=None).replace("\n", "\r\n").encode("utf-8-sig"),
    "old Mac lines": format_table().replace("\n", "\r"),
    "semicolons and decimal commas": format_table(";", format_with_decimal_comma),
    "semicolons, decimal commas and no header": format_table(";", format_with_decimal_comma, header=None),
    "quoted thousands": format_table(format_number=lambda value: f'"{value:,}"'),
    "spaces": format_table("   "),
    "title and empty rows": "Pets, 2026\n,,\n" + format_table().replace("dog\n", "dog\n\n") + ",,\n",
    "title and no header": "Pets\n" + format_table(header=None),
    "units": format_table().replace("kind\n", "kind\n(cm),(g),\n"),
    "Excel's hint": "sep=;\n" + format_table(";"),
    "mixed labels": format_table().replace("cat", " CAT", 2).replace("dog", "Dog ", 3),
    "numeric labels": format_table(labels=("2", "10")).replace(",10\n", ",10.0\n", 2),
    "Persian digits": format_table(format_number=lambda value: str(value).translate(PERSIAN_DIGITS), labels=("۰", "۱")),
    "an index column": "".join(f"{k - 1 if k else ''},{line}\n" for k, line in enumerate(format_table().splitlines())),
    "an id column": "".join(
        f"{900 - 7 * k if k else 'Pet ID'},{line}\n" for k, line in enumerate(format_table().splitlines())
    ),
    "LIBSVM": "".join(f"{label:+} 1:{a} 2:{b}\n" for (a, b), label in zip(X, Y, strict=True)),
}


@pytest.mark.parametrize("variant", EQUIVALENT_FILES)
def test_text_variants_give_the_same_samples(load_content, variant):
    data = load_content(EQUIVALENT_FILES[variant])
    assert data.X.tolist() == X.tolist()
    assert data.y.tolist() == Y.tolist()


@pytest.mark.parametrize(
    ("labels", "encoding"),
    [
        (("Café", "Thé"), "cp1252"),
        (("groß", "klein"), "cp1252"),
        (("بيمار", "سالم"), "cp1256"),
        (("a", "b 👩‍🎨 ✅"), "utf-8"),
        (("بیمار", "سالم"), "utf-16"),
    ],
)
def test_text_encoding_is_detected(load_content, labels, encoding):
    assert load_content(format_table(labels=labels).encode(encoding)).classes == list(labels)


def test_workbook_with_notes_title_and_numbers_as_text(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Read me"])
    sheet = workbook.create_sheet("Pets")
    for row in [
        ["Pets"],
        [],
        [None, *HEADER],
        *([None, a, str(b), bool(label > 0)] for (a, b), label in zip(X.tolist(), Y, strict=True)),
    ]:
        sheet.append(row)
    workbook.save(tmp_path / "data.xlsx")
    data = svmlab.load(tmp_path / "data.xlsx")
    assert (data.X.tolist(), data.y.tolist(), data.features) == (X.tolist(), Y.tolist(), HEADER[:2])
    workbook.copy_worksheet(sheet)
    workbook.save(tmp_path / "data.xlsx")
    with pytest.raises(ValueError, match="--sheet"):
        svmlab.load(tmp_path / "data.xlsx")


@pytest.mark.parametrize(
    ("content", "message", "options", "expected_shape"),
    [
        (replace_line(1, "?,5,cat"), "Row 2, column 'length'.*--missing", {"missing": "drop"}, (29, 2)),
        (replace_line(4, "1,,cat"), "Row 5, column 'mass'.*--missing", {"missing": "mean"}, (30, 2)),
        (replace_line(4, "1,2"), "Row 5, column 'kind'", {"missing": "mean"}, (29, 2)),
        (replace_line(1, "about 5,about 6,cat"), "Row 2, column 'length'", None, None),
        (replace_line(4, "1,2,fox"), "3 classes.*row 5.*--classes", {"classes": ["cat", "dog"]}, (29, 2)),
        (replace_line(4, "1,2,fox"), "3 classes", {"classes": "dog"}, (30, 2)),
        (replace_line(4, "1,5,2,cat"), "Row 5 has a cell beyond", None, None),
        (replace_line(4, '"1,5",2,cat'), "Row 5.*--decimal", None, None),
        (format_table(";", lambda value: f"{abs(value) % 9 + 1:.3f}"), "Row 2.*--decimal", {"decimal": "."}, (30, 2)),
        (
            format_table(format_number=lambda value: f'"{int(abs(value)) + 1000:,}"'),
            "Row 2.*--decimal",
            {"decimal": "."},
            (30, 2),
        ),
        (
            format_table(labels=("a,cat", "b,dog"), header=["l", "m", "site", "kind"]),
            "'site' holds text.*row 2.*--text",
            {"text": "one-hot"},
            (30, 4),
        ),
        (
            format_table(format_number=lambda value: str(int(abs(value) * 1e3) + 10**5), header=None),
            "looks like ids.*--drop 1",
            {"drop": [1]},
            (30, 1),
        ),
        ("", "empty", None, None),
        ("a,b\n", "At least 2 data rows", None, None),
        (bytes(range(256)) * 9, ".", None, None),
        (b"PK\x03\x04broken", "cannot be opened", None, None),
        ("1 99999999:1\n-1 1:1\n", "limit", None, None),
    ],
)
def test_error_names_the_location_and_an_option_that_resolves_it(
    load_content, content, message, options, expected_shape
):
    with pytest.raises(ValueError, match=message):
        load_content(content)
    if options:
        assert load_content(content, **options).X.shape == expected_shape


def test_error_names_the_path_the_option_and_the_value(load_content):
    with pytest.raises(ValueError, match="^data: .*'colour'.*--drop"):
        load_content(format_table(), drop="colour")


def test_oversized_file_is_rejected(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(10**9)
    with pytest.raises(ValueError, match="limit"):
        svmlab.load(tmp_path / "huge.csv")


def test_raw_penguins_file_matches_the_bundled_dataset():
    data = svmlab.load(
        datasets.penguins_file().with_name("penguins-raw.csv"),
        "species",
        classes=["adelie", "chin"],
        text="drop",
        drop=[15, 16],
        missing="drop",
    )
    assert (data.X[:, :2].tolist(), data.y.tolist()) == tuple(values.tolist() for values in datasets.penguins())
    assert "Sample Number" in repr(data)
    assert "Sample Number" not in data.features


@pytest.mark.parametrize("split_index", [2, 15, 16, 29])
def test_repeated_header_is_dropped_at_any_position(load_content, split_index):
    header, *rows = format_table().splitlines()
    data = load_content("\n".join([header, *rows[:split_index], header, *rows[split_index:]]))
    assert data.features == HEADER[:2]
    assert np.array_equal(data.X, X)


def test_describe_rows_are_dropped(load_content):
    frame = pd.DataFrame(X, columns=HEADER[:2]).assign(kind=Y)
    data = load_content(pd.concat([frame, frame.describe()]).to_csv(), classes="1")
    assert np.array_equal(data.X, X)
    assert data.classes == [-1, 1]


@pytest.mark.parametrize("first_value", [0, 1])
def test_row_counter_in_a_later_column_is_rejected_unless_kept(load_content, first_value):
    frame = pd.DataFrame(X, columns=HEADER[:2]).assign(k=first_value + np.arange(len(X)), kind=np.sort(Y))
    with pytest.raises(ValueError, match="'k' looks like ids"):
        load_content(frame.to_csv(index=False))
    assert load_content(frame.to_csv(index=False), keep="k").features == [*HEADER[:2], "k"]


def test_merged_classes_are_listed_rarest_first(load_content):
    data = load_content(format_table() + "1.5,1400,dgo\n", classes="dog")
    assert data.notes == ["The rows of 'not dog' are: dgo (1), cat (15)."]
