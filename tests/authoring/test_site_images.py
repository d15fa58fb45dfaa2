"""The site's images, which are drawn once, against those of `savefig`."""

import io

import numpy as np
import pytest
from PIL import Image, ImageOps

from svmlab import datasets, fit, plots
from svmlab.authoring.site.images import encode_palette_png, render_pixels

DPI = 100


def create_figure(lang="en"):
    X, y = datasets.overlap()
    return plots.compare(X, y, {f"C = {C}": fit(X, y, C) for C in (0.1, 10)}, lang=lang)


def convert_to_image(pixels):
    return Image.fromarray(pixels[..., np.newaxis].view(np.uint8)).convert("RGB")


def crop_to_content(image):
    return image.crop(ImageOps.invert(image).getbbox())


def assert_matches_savefig(figure):
    image = crop_to_content(convert_to_image(render_pixels(figure, DPI)))
    expected_image = crop_to_content(Image.open(io.BytesIO(figure.png(DPI))).convert("RGB"))
    assert image.size == pytest.approx(expected_image.size, rel=0.02)
    thumbnail, expected_thumbnail = (np.array(each.resize((40, 40)), int) for each in (image, expected_image))
    assert abs(thumbnail - expected_thumbnail).mean() < 2


@pytest.mark.slow
def test_wide_and_narrow_images_match_savefig():
    assert_matches_savefig(create_figure("en"))
    assert_matches_savefig(create_figure("fa").narrow())


def test_text_far_outside_the_figure_is_not_cut():
    figure = plots.losses()
    figure.axes[0].set_title("a long title " * 12)
    assert_matches_savefig(figure)


def test_palette_keeps_plain_areas_exact_and_other_colors_close():
    packed_pixels = render_pixels(create_figure(), DPI)
    pixels = np.array(convert_to_image(packed_pixels), int)
    decoded_pixels = np.array(Image.open(io.BytesIO(encode_palette_png(packed_pixels))).convert("RGB"), int)
    for gray_level in (255, 240):  # the background and the margin
        is_plain = (pixels == gray_level).all(axis=2)
        assert is_plain.any()
        assert (decoded_pixels[is_plain] == gray_level).all()
    assert abs(decoded_pixels - pixels).mean() < 0.5
