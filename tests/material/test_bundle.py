"""A bundle is validated before anything is written."""

import io
import random
import stat
import zipfile
from contextlib import suppress

import pytest

from svmlab.material.bundle import (
    BUNDLE_FORMAT,
    MAX_BYTES,
    MAX_ENTRY_COUNT,
    BundleError,
    decode_bundle,
    is_bundle,
    read_bundle,
)
from svmlab.material.bundle_paths import MANIFEST_PATH
from tests.bundles import EXERCISE, LESSON, create_bundle, create_question_files, write_bundle_file


def append_entries(file, *entries):
    with zipfile.ZipFile(file, "a") as archive:
        for entry in entries:
            archive.writestr(entry, b"x")
    return file


@pytest.fixture
def bundle_file(tmp_path):
    return write_bundle_file(tmp_path / "course.zip", {"questions/own/data.csv": b"1"})


def test_round_trip_keeps_manifest_and_files(tmp_path):
    file = write_bundle_file(tmp_path / "course.zip")
    bundle = read_bundle(file)
    assert is_bundle(file)
    assert bundle == create_bundle()
    assert (bundle.material.directory / LESSON).read_bytes() == bundle.files[LESSON]
    directory = bundle.material.directory
    del bundle
    assert not directory.exists()


def test_manifest_keeps_its_stored_keys():
    content = zipfile.ZipFile(io.BytesIO(create_bundle(svmlab_version="2.1.0").encode())).read("svmlab-bundle.json")
    assert content == b'{"format":1,"svmlab_version":"2.1.0","course_id":"ours","revision":1}'


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize(
    "path",
    [
        "/questions/a.py",
        "../a.py",
        "questions/../../a.py",
        "questions//a.py",
        "questions\\..\\a.py",
        "C:/questions/a.py",
        "questions/own/a.py:stream",
        "questions/own/NUL.txt",
        "questions/own/a.py.",
        "questions/own/__pycache__/question.cpython-314.pyc",
        "questions/" + "a" * 190 + "b",
        ".svmlab-copied.json",
        ".svmlab-course.zip",
        "jupyter_server_config.py",
        ".jupyter/jupyter_server_config.py",
        "exercises/own/nbgrader_config.py",
        "exercises/own/.fetched.json",
        "exercises/a.ipynb",
        "lessons/en/svmlab.py",
        "solutions/own/questions.ipynb",
        "questions/own/data.csv",
        "questions/own/DATA.csv",
        "questions/OWN/other.csv",
        "questions/own",
        "questions/own/data.csv/a.py",
    ],
)
def test_invalid_or_colliding_path_is_refused(bundle_file, path):
    with pytest.raises(BundleError) as error:
        read_bundle(append_entries(bundle_file, path))
    assert repr(path[:200]) in str(error.value)


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_second_manifest_is_refused(bundle_file):
    with zipfile.ZipFile(bundle_file, "a") as archive:
        archive.writestr(MANIFEST_PATH, archive.read(MANIFEST_PATH))
    with pytest.raises(BundleError, match=MANIFEST_PATH):
        read_bundle(bundle_file)


def test_valid_appended_path_is_accepted(bundle_file):
    assert (
        "exercises/تمرین 1/data/a.csv" in read_bundle(append_entries(bundle_file, "exercises/تمرین 1/data/a.csv")).files
    )


def test_link_and_unbounded_compression_are_refused(tmp_path):
    link = zipfile.ZipInfo("questions/link")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    compressed = zipfile.ZipInfo("questions/compressed")
    compressed.compress_type = zipfile.ZIP_BZIP2
    for entry in (link, compressed):
        with pytest.raises(BundleError, match=entry.filename):
            read_bundle(append_entries(write_bundle_file(tmp_path / "course.zip", {}), entry))


def test_entry_count_is_limited(bundle_file):
    append_entries(bundle_file, *(f"questions/{index}" for index in range(MAX_ENTRY_COUNT)))
    with pytest.raises(BundleError, match=f"{MAX_ENTRY_COUNT:,}"):
        read_bundle(bundle_file)


@pytest.mark.parametrize(("declared_size", "expected_text"), [(MAX_BYTES, f"{MAX_BYTES:,}"), (10, "CRC")])
def test_unpacked_size_is_limited_even_if_it_is_understated(bundle_file, declared_size, expected_text):
    with zipfile.ZipFile(bundle_file, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("questions/zeros", bytes(1_000_000))
        archive.getinfo("questions/zeros").file_size = declared_size
    with pytest.raises(BundleError, match=expected_text):
        read_bundle(bundle_file)


@pytest.mark.parametrize("fields", [{"format": BUNDLE_FORMAT + 1}, {"svmlab_version": "99.0"}])
def test_newer_svmlab_is_requested_before_the_layout_is_checked(tmp_path, fields):
    with pytest.raises(BundleError, match="newer svmlab"):
        read_bundle(write_bundle_file(tmp_path / "course.zip", {"slides/1.html": b""}, **fields))


@pytest.mark.parametrize(
    ("files", "expected_text"),
    [
        ({EXERCISE: b"[]"}, EXERCISE),
        ({"course.toml": b"languages = 5"}, "course.toml"),
        ({EXERCISE: b'{"cells": [{"cell_type": "", "source": "", "metadata": {"nbgrader": 5}}]}'}, "metadata"),
    ],
)
def test_unreadable_course_is_refused(tmp_path, files, expected_text):
    with pytest.raises(BundleError, match=expected_text):
        read_bundle(write_bundle_file(tmp_path / "course.zip", files))


def test_other_files_are_not_bundles(tmp_path):
    (tmp_path / "empty.zip").touch()
    (tmp_path / "directory.zip").mkdir()
    append_entries(tmp_path / "other.zip", "questions.ipynb")
    for name in ("empty.zip", "directory.zip", "other.zip"):
        assert not is_bundle(tmp_path / name)
        with pytest.raises(BundleError, match=name):
            read_bundle(tmp_path / name)


def test_damaged_bundle_raises_only_bundle_error():
    content = create_bundle(create_question_files(1)).encode()
    rng = random.Random(0)
    for _ in range(300):
        damaged_content = bytearray(content)
        damaged_content[rng.randrange(len(content))] = rng.randrange(256)
        with suppress(BundleError):
            decode_bundle(io.BytesIO(damaged_content), name="damaged.zip")
