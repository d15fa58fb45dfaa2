"""The prebuilt figures are those that the code draws. `python -m svmlab.questions.figures` rebuilds them."""

import io
from functools import partial

import numpy as np
import pytest
from PIL import Image

from svmlab.questions import registry
from svmlab.questions.figures import get_prebuilt_file, list_prebuilt_figures, render_png

THUMBNAIL_SIZE = (160, 68)  # coarse enough for another matplotlib's fonts


def compute_distance(first_png, second_png):
    """Return the mean absolute difference between the two images' thumbnails."""
    first, second = (
        Image.open(io.BytesIO(png)).convert("RGB").resize(THUMBNAIL_SIZE) for png in (first_png, second_png)
    )
    return np.abs(np.array(first, float) - np.array(second, float)).mean()


def list_main_colors(png):
    """Return the colours of the background and of the margin."""
    counts = Image.open(io.BytesIO(png)).convert("RGB").getcolors(maxcolors=2**24)
    return [color for _, color in sorted(counts, reverse=True)[:2]]


@pytest.mark.parametrize("number", registry.get_registry().questions)
def test_directory_contains_exactly_the_listed_figures(number):
    question = registry.get_registry().questions[number]
    figures = list_prebuilt_figures(question)
    expected = {get_prebuilt_file(figure, language) for figure in figures for language in ("en", "fa")}
    assert set(question.directory.glob("figures/*")) == expected


def test_every_variant_of_task_1a_reads_a_prebuilt_file():
    for index in range(50):
        figure = registry.generate_student_variant(1, f"s{index}").tasks["a"].figure
        assert render_png(figure, "fa") == get_prebuilt_file(figure, "fa").read_bytes()


@pytest.mark.slow
@pytest.mark.parametrize(("language", "first_index"), [("en", 0), ("fa", 1)])
def test_fresh_drawing_is_nearest_to_its_own_prebuilt_file(language, first_index):
    figures = list_prebuilt_figures(registry.get_registry().questions[1])
    prebuilt_pngs = [get_prebuilt_file(figure, language).read_bytes() for figure in figures]
    assert figures
    for index in range(first_index, len(figures), 5):
        drawing = figures[index](language).png()
        assert np.argmin([compute_distance(drawing, png) for png in prebuilt_pngs]) == index
        assert list_main_colors(prebuilt_pngs[index]) == list_main_colors(drawing)


def test_figure_with_other_data_is_drawn():
    figure = list_prebuilt_figures(registry.get_registry().questions[1])[0]
    X, y, C_by_letter = figure.args
    changed_figure = partial(figure.func, X, y, C_by_letter | {"K": 5})
    assert not get_prebuilt_file(changed_figure, "en").exists()
    assert render_png(changed_figure, "en") == changed_figure("en").png()
