"""The stored keys of a model's file, which must not follow the names of attributes."""

import json

import pytest

from svmlab.models.storage import read_model, write_model


def make_stored_model():
    column = {"name": "city", "kind": "category", "categories": ["a", "b"], "left_out": ["c"], "mean": 0.5}
    return {
        "format": "svmlab model",
        "version": 1,
        "classes": [0, "yes"],
        "C": 2.0,
        "kernel": {"name": "poly", "gamma": 0.5, "degree": 2, "coef0": 1.0},
        "held_out": [[3, 1], [0, 4]],
        "encoding": {
            "columns": [column],
            "label": "y",
            "labels": [0, "yes"],
            "missing": "drop",
            "layout": ["city", "y"],
            "has_header": True,
        },
        "scaling": {"mean": [0.25, 0.75], "deviation": [1.0, 2.0]},
        "classifiers": [{"offset": 0.1, "weights": [1.0, -1.0], "vectors": [[1.0, 0.0], [0.0, 1.0]]}],
    }


@pytest.mark.parametrize("is_sparse", [False, True])
def test_round_trip_keeps_every_key_and_value(tmp_path, is_sparse):
    stored_model = make_stored_model()
    if is_sparse:
        stored_model["classifiers"][0]["vectors"] = {"rows": [0, 1], "columns": [1, 0], "values": [2.0, 3.0]}
    (tmp_path / "old.json").write_text(json.dumps(stored_model))
    write_model(tmp_path / "new.json", read_model(tmp_path / "old.json"))
    assert json.dumps(json.loads((tmp_path / "new.json").read_bytes())) == json.dumps(stored_model)


@pytest.mark.parametrize(
    ("old_text", "new_text", "expected_key"),
    [
        ('"C": 2.0', '"C": null', "C"),
        ('"categories": ["a", "b"]', '"categories": "ab"', "categories"),
        ('"category"', '"colour"', "kind"),
        ('"categories"', '"levels"', "levels"),
        ('"has_header": true', '"has_header": "no"', "has_header"),
        ('"offset": 0.1, ', "", "offset"),
    ],
)
def test_invalid_field_is_named(tmp_path, old_text, new_text, expected_key):
    path = tmp_path / "model.json"
    path.write_text(json.dumps(make_stored_model()).replace(old_text, new_text))
    with pytest.raises(ValueError, match=rf"is damaged \(.*\b{expected_key}\b"):
        read_model(path)


@pytest.mark.parametrize("text", ["[1]", "{}", '{"format": "other", "version": 1}'])
def test_other_json_is_not_a_model(tmp_path, text):
    path = tmp_path / "model.json"
    path.write_text(text)
    with pytest.raises(ValueError, match="is not a model"):
        read_model(path)
