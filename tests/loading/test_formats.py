"""One table in each supported format. The output of programs other than Python is reproduced as literal text."""

import bz2
import gzip
import io
import pickle
import tarfile
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import savemat

from svmlab.loading.archives import read_unpacked_bytes

SHORT_ROW_COUNT = 24
LONG_ROW_COUNT = 450  # more than PREVIEW_ROW_COUNT, so pandas reads the rows


def make_frame(row_count):
    rng = np.random.default_rng(row_count)
    label = np.arange(row_count) % 2
    return pd.DataFrame({"width": rng.normal(label), "height": rng.normal(50, 9, row_count).round(2), "label": label})


def format_rows(frame, pattern):
    """Return one line for each row, where {0} in `pattern` is the index and {1} is the first column."""
    return "".join(pattern.format(*row) + "\n" for row in frame.itertuples())


def capture_bytes(write, *arguments, **options):
    """Return the bytes that `write` sends to the stream that is its first argument."""
    stream = io.BytesIO()
    write(stream, *arguments, **options)
    return stream.getvalue()


def create_zip(**members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def create_tar(content):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w:xz") as tar:
        entry = tarfile.TarInfo("t.csv")
        entry.size = len(content)
        tar.addfile(entry, io.BytesIO(content))
    return stream.getvalue()


def to_csv(frame, **options):
    return frame.to_csv(**{"index": False} | options)


def get_X(frame):
    return frame[["width", "height"]].to_numpy()


def get_y(frame):
    return frame.label.to_numpy()


def shuffle_index(frame):
    """Return `frame` with an unordered, non-consecutive index, as sample and dropna produce."""
    return frame.set_axis(np.random.default_rng(0).permutation(3 * len(frame))[: len(frame)])


def format_octave_variable(name, type_name, shape_text, values_text):
    return f"# name: {name}\n# type: {type_name}\n{shape_text}\n{values_text}\n\n"


ARFF_DECLARATIONS = (
    "% made up\n@RELATION t\n@attribute 'width' real\n@ATTRIBUTE height numeric\n@attribute label {نه,'yes, sir'}\n"
)

# Each format's serializer, and a word that the notes must contain; "" means that there must be no note.
FORMATS_WITH_NAMES = {
    "to_csv": (lambda frame: frame.to_csv(), "index"),
    "after sample": (lambda frame: shuffle_index(frame).to_csv(), "index"),
    "read and saved again": (
        lambda frame: pd.read_csv(io.StringIO(shuffle_index(frame).to_csv())).assign(**frame).to_csv(),
        "Unnamed",
    ),
    "reset_index twice": (lambda frame: to_csv(shuffle_index(frame).reset_index().reset_index()), "level_0"),
    "an index of dates": (lambda frame: frame.set_axis(pd.date_range("2026", periods=len(frame))).to_csv(), "index"),
    "a MultiIndex": (lambda frame: frame.set_axis([frame.index % 2, frame.index // 2]).to_csv(), "'2'"),
    "to_excel": (lambda frame: capture_bytes(shuffle_index(frame).to_excel), "index"),
    "to_string": (lambda frame: frame.to_string(float_format=str), "index"),
    "True and False": (lambda frame: to_csv(frame.astype({"label": bool})), ""),
    "savetxt with a header": (lambda frame: capture_bytes(np.savetxt, frame, header="width height label"), "comments"),
    "savetxt with remarks": (
        lambda frame: capture_bytes(
            np.savetxt, frame, delimiter=",", header="run 7\nwidth,height,label", footer="the end, at last"
        ),
        "comments",
    ),
    "a record array": (lambda frame: capture_bytes(np.save, frame.to_records(index=False)), ""),
    "savez by column": (
        lambda frame: capture_bytes(np.savez, label=frame.label, width=frame.width, height=frame.height),
        "",
    ),
    "write.table": (
        lambda frame: '"width" "height" "label"\n' + format_rows(shuffle_index(frame), '"{}" {} {} {}'),
        "index",
    ),
    "write.table with names": (
        lambda frame: "width\theight\tlabel\n" + format_rows(frame, "car {}\t{}\t{}\t{}"),
        "index",
    ),
    "write.csv2": (
        lambda frame: '"";"width";"height";"label"\n' + format_rows(frame, '"{}";{};{};{}').replace(".", ","),
        "index",
    ),
    "Weka": (
        lambda frame: (
            ARFF_DECLARATIONS
            + "@data\n% first\n"
            + format_rows(frame.assign(label=np.where(frame.label, "نه", r"'it\'s, sir'")), "{1},{2}, {3}")
        ),
        "",
    ),
    "sparse Weka": (
        lambda frame: (
            ARFF_DECLARATIONS.replace("نه", "0")
            + "@data\n"
            + format_rows(frame, "{{0 {1}, 1 {2}, 2 {3}}}").replace(", 2 0}", "}")
        ),
        "",
    ),
    "gzip": (lambda frame: gzip.compress(to_csv(frame).encode()), ""),
    "bzip2": (lambda frame: bz2.compress(to_csv(frame).encode("utf-16")), ""),
    "tar.xz": (lambda frame: create_tar(to_csv(frame).encode()), ""),
    "a Mac's zip": (lambda frame: create_zip(**{"t.csv": to_csv(frame), "__MACOSX/._t.csv": "junk"}), ""),
    "a total": (lambda frame: to_csv(frame) + f"Total,{frame.height.sum()},{frame.label.sum()}\n", "totals"),
    "a total among the ids": (lambda frame: frame.to_csv(index_label="id") + "جمع کل,1.5,2.5,1\n", "totals"),
    "a total with no keyword": (
        lambda frame: to_csv(frame) + f"{frame.width.sum():.3f},{frame.height.sum():.1f},\n",
        "totals",
    ),
    "a total and a mean": (lambda frame: pd.concat([frame, frame.agg(["sum", "mean"])]).to_csv(), "totals"),
    "a total on top": (lambda frame: pd.concat([frame.agg(["sum"]).set_axis(["Total"]), frame]).to_csv(), "totals"),
    "subtotals": (
        lambda frame: pd.concat([frame[:9], frame[:9].agg(["sum"]).set_axis(["A Total"]), frame[9:]]).to_csv(),
        "totals",
    ),
    "two files joined": (lambda frame: to_csv(frame[:9]) + to_csv(frame[9:]), "headings"),
    "CRLF and empty lines": (lambda frame: to_csv(frame).replace("1\n", "1\n\n,,\n").replace("\n", "\r\n"), ""),
}
FORMATS_WITHOUT_NAMES = {
    "numbered columns": (lambda frame: to_csv(frame, header=[0, 1, 2]), "names"),
    "numbered by concat": (lambda frame: to_csv(frame, header=[0, 1, 0]), "names"),
    "numbered, with an index": (lambda frame: shuffle_index(frame).to_csv(header=[0, 1, 2]), "names"),
    "shuffled, with no header": (
        lambda frame: frame.set_axis(frame.index * 7 % len(frame)).to_csv(header=False),
        "index",
    ),
    "savetxt": (lambda frame: capture_bytes(np.savetxt, frame), ""),
    "save": (lambda frame: capture_bytes(np.save, frame), ""),
    "savez": (lambda frame: capture_bytes(np.savez_compressed, y=get_y(frame), X=get_X(frame), seed=7), "seed"),
    "savez without names": (lambda frame: capture_bytes(np.savez, get_X(frame), get_y(frame).astype(str)), ""),
    "MATLAB": (
        lambda frame: capture_bytes(
            savemat, {"X": get_X(frame), "y": get_y(frame), "Xval": get_X(frame)[:5], "yval": get_y(frame)[:5]}
        ),
        "Xval",
    ),
    "samples in columns": (
        lambda frame: capture_bytes(savemat, {"P": get_X(frame).T, "T": get_y(frame)}, do_compression=True),
        "",
    ),
    "a cell array": (
        lambda frame: capture_bytes(
            savemat, {"meas": get_X(frame), "kind": np.array(["a", "b"], object)[get_y(frame)]}
        ),
        "",
    ),
    "a struct": (
        lambda frame: capture_bytes(savemat, {"s": {"X": sparse.csc_matrix(get_X(frame)), "y": get_y(frame)}}),
        "",
    ),
    "save -ascii": (lambda frame: format_rows(frame, "   {1:.16e}  {2:.16e}   {3:.7e}"), ""),
    "save -ascii -tabs": (lambda frame: format_rows(frame, "   {1:.16e}\t  {2:.16e}\t   {3:.7e}\t"), ""),
    "Octave": (
        lambda frame: (
            "# Created by Octave 9.2.0, Mon Jan 04 10:00:00 2027 UTC <ana@lab>\n"
            + format_octave_variable(
                "X", "matrix", f"# rows: {len(frame)}\n# columns: 2", format_rows(frame, " {1} {2}")
            )
            + format_octave_variable(
                "y", "bool matrix", "# ndims: 2", f" {len(frame)} 1\n" + format_rows(frame, " {3}")
            )
        ),
        "",
    ),
    "LIBSVM with comments": (lambda frame: "# made up\n" + format_rows(frame, "{3} qid:1 1:{1} 2:{2} # point {0}"), ""),
}


@pytest.mark.parametrize("row_count", [SHORT_ROW_COUNT, LONG_ROW_COUNT])
@pytest.mark.parametrize("format_name", FORMATS_WITH_NAMES | FORMATS_WITHOUT_NAMES)
def test_every_format_gives_the_same_samples(load_content, format_name, row_count):
    frame = make_frame(row_count)
    serialize, expected_note = (FORMATS_WITH_NAMES | FORMATS_WITHOUT_NAMES)[format_name]
    data = load_content(serialize(frame))
    if format_name in ("to_excel", "read and saved again"):  # these round the last digit
        assert data.X.tolist() == pytest.approx(get_X(frame), rel=1e-14)
    else:
        assert data.X.tolist() == get_X(frame).tolist()
    assert data.y.tolist() == (2 * get_y(frame) - 1).tolist()
    if format_name in FORMATS_WITH_NAMES:
        assert data.features == ["width", "height"]
        assert data.label == "label"
    if expected_note:
        assert expected_note in " ".join(data.notes)
    else:
        assert not data.notes


@pytest.mark.parametrize("row_count", [SHORT_ROW_COUNT, LONG_ROW_COUNT])
def test_percentages_and_booleans_become_numbers(load_content, row_count):
    frame = make_frame(row_count)
    content = to_csv(
        frame.assign(width=np.where(frame.width > 0, "TRUE", "FALSE"), height=frame.height.astype(str) + "%")
    )
    assert pytest.approx(np.c_[frame.width > 0, frame.height / 100]) == load_content(content).X
    assert load_content(content, text="one-hot").features == ["width=false", "width=true", "height"]
    with pytest.raises(ValueError, match=f"Row {row_count + 2}, column 'height': '7' is not a percentage"):
        load_content(content + "TRUE,7,1\n")


@pytest.mark.parametrize("row_count", [SHORT_ROW_COUNT, LONG_ROW_COUNT])
@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,2,3,1", "Row {} has a cell beyond"),
        ("1,2,3,4,5,1", "Row {} has (a cell|cells) beyond"),
        ("1,inf,1", "Row {}, column 'height'.*not a finite"),
        ("1,2 cm,1", "Row {}, column 'height'.*not a finite"),
        ("1,#DIV/0!,1", "Row {}, column 'height' has a missing"),
        ("1,2", "Row {}, column 'label' has a missing"),
        ('1,"2,5",1', "Row {}, column 'height'.*--decimal"),
        ("1,2,7", "3 classes.*row {}.*--classes"),
        ('1,"2,1', "never closed"),
    ],
)
def test_invalid_row_is_reported_by_line_number(load_content, row_count, row, message):
    with pytest.raises(ValueError, match=message.format(row_count + 4)):
        load_content("Title\n" + to_csv(make_frame(row_count)) + f"\n{row}\n0.5,0.5,0\n")


@pytest.mark.parametrize("row_count", [SHORT_ROW_COUNT, LONG_ROW_COUNT])
def test_multiline_quote_is_noted_and_row_numbers_are_preserved(load_content, row_count):
    content = (
        "a,size,label\n" + "1.5,small,0\n2.5,big,1\n" * (row_count // 2) + '2,"big,1\n3,small,0\n5,big",0\n,small,1\n'
    )
    notes = " ".join(load_content(content, text="drop", missing="drop").notes)
    assert f"Joined lines {row_count + 2} to {row_count + 4}" in notes
    assert f"missing values: {row_count + 5}." in notes


@pytest.mark.parametrize("repeat_count", [1, 120])
def test_ambiguous_thousands_separator_requires_decimal_option(load_content, repeat_count):
    content = "income\tage\tlabel\n" + "14.300\t20\t0\n950\t27\t0\n8.750\t34\t1\n21.400\t41\t1\n" * repeat_count
    with pytest.raises(ValueError, match="Row 2, column 'income'.*--decimal"):
        load_content(content)
    assert load_content(content, decimal=",").X[:3, 0].tolist() == [14300, 950, 8750]
    assert load_content(content.replace("950", "0.950")).X[:3, 0].tolist() == [14.3, 0.95, 8.75]


def test_probable_index_is_rejected_unless_kept(load_content):
    frame = make_frame(SHORT_ROW_COUNT)
    content = frame.set_axis(frame.index * 3 // 2).to_csv(header=False)
    with pytest.raises(ValueError, match="looks like ids.*--keep 1"):
        load_content(content)
    assert load_content(content, keep=1).X.shape == (SHORT_ROW_COUNT, 3)
    with pytest.raises(ValueError, match="looks like ids"):
        load_content(pd.concat([frame, frame]).to_csv(header=False))


def test_possible_index_is_kept_with_a_note(load_content):
    frame = make_frame(SHORT_ROW_COUNT)
    assert "may be an index" in load_content(to_csv(shuffle_index(frame).rename_axis("X").reset_index())).notes[0]
    data = load_content(frame.set_axis(frame.index + 1990).to_csv(index_label="year"))
    assert data.features[0] == "year"
    assert "may be an index" in data.notes[0]


def test_possible_numeric_header_is_kept_as_data_with_a_note(load_content):
    data = load_content("0,1,0\n1,1,1\n0,0,0\n1,0,1\n1,1,1\n0,0,0\n0,1,0\n1,1,1\n")
    assert len(data.y) == 8
    assert "--header 1" in data.notes[0]
    assert (
        "--header 1" in load_content(to_csv(make_frame(SHORT_ROW_COUNT), header=[2019, 2020, 2021]), classes=1).notes[0]
    )


def test_repeated_summary_keyword_is_a_category(load_content):
    frame = make_frame(SHORT_ROW_COUNT).assign(width=["Total loss", "Average"] * (SHORT_ROW_COUNT // 2))
    assert len(load_content(to_csv(frame), text="one-hot").y) == SHORT_ROW_COUNT


def test_monotonic_numbers_beside_a_name_are_a_header(load_content):
    rows = np.c_[np.random.default_rng(0).random((SHORT_ROW_COUNT, 6)), np.arange(SHORT_ROW_COUNT) % 2]
    content = capture_bytes(
        np.savetxt, rows, delimiter=",", header="400.5,401.2,402,403.1,404,405.5,class", comments=""
    )
    assert load_content(content, classes=1).X.tolist() == rows[:, :-1].tolist()


def test_multiclass_labels_become_indices(load_content):
    content = to_csv(make_frame(SHORT_ROW_COUNT).assign(label=["c", "a", "b"] * 8))
    data = load_content(content)
    assert (data.classes, data.y[:3].tolist()) == (["a", "b", "c"], [2, 0, 1])
    assert load_content(content + "1,2,d\n", classes=["a", "b", "c"]).X.tolist() == data.X.tolist()
    assert len(load_content(content + "1,2,d\n", classes="all").classes) == 4
    with pytest.raises(ValueError, match="24 classes.*--label"):
        load_content(content, label="width")


def test_sheet_option_selects_variables(load_content):
    frame = make_frame(SHORT_ROW_COUNT)
    content = capture_bytes(
        np.savez, X_train=get_X(frame), y_train=get_y(frame), X_test=get_X(frame)[:6], y_test=get_y(frame)[:6]
    )
    with pytest.raises(ValueError, match=r"X_test \(6 × 2\).*--sheet"):
        load_content(content)
    assert load_content(content, sheet="X_test,y_test").X.tolist() == get_X(frame)[:6].tolist()
    with pytest.raises(ValueError, match="not a real table of 6 rows"):
        load_content(content, sheet="X_train,y_test")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (pickle.dumps([1]), "pickle"),
        (capture_bytes(np.save, np.array([[1, "a"]] * 3, object)), "Python objects"),
        (capture_bytes(np.save, np.ones((4, 4)))[:-9], "cannot be read"),
        (capture_bytes(savemat, {"X": np.ones((9, 9))})[:-9], "cannot be read"),
        (gzip.compress(b"a,b\n" * 99)[:-9], "cannot be opened"),
        (gzip.compress(b"RDX3\nX\n"), "write.csv"),
        (b"MATLAB 7.3 MAT-file", "save -v7"),
        (b"SQLite format 3" + bytes(99), "neither text"),
        (b"PAR1\x15", "Parquet"),
        (make_frame(3).to_json(), "JSON"),
        (create_zip(a="1", b="2"), "2 files"),
        (format_octave_variable("X", "matrix", "# rows: 2\n# columns: 3", " 1 2 0\n 4"), "'X' cannot be read"),
        ("# only a comment\n", "no data rows"),
        ("1 1:2 1:3\n0 1:1\n", "Row 1 is not"),
    ],
    ids=lambda value: value if len(value) < 18 and isinstance(value, str) else "",
)
def test_unreadable_file_error_names_the_cause(load_content, content, message):
    with pytest.raises(ValueError, match=message):
        load_content(content)


@pytest.mark.parametrize("pack", [gzip.compress, create_tar, lambda content: create_zip(a=content)])
def test_size_limit_applies_to_unpacked_content(load_content, tmp_path, pack):
    content = b"1.5,0\n2.5,1\n" * 5000
    assert len(load_content(pack(content)).y) == 10_000
    path = tmp_path / "packed"
    path.write_bytes(pack(content))
    assert path.stat().st_size < 50_000 < len(content)
    with pytest.raises(ValueError, match="limit"):
        read_unpacked_bytes(path, max_bytes=50_000)
