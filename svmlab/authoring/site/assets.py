"""Writes the site's images, scripts and precomputed data, which its pages load after their text."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from matplotlib.figure import Figure

from svmlab.authoring.site.images import encode_palette_png, render_pixels
from svmlab.visualization.figure import PIXELS_PER_INCH, CourseFigure
from svmlab.visualization.widget import SCRIPT, STYLE

ASSET_DIRECTORY_NAME = "svmlab-files"
WIDE_DPI = 140
NARROW_DPI = 210  # a phone has two or three device pixels to each CSS pixel
CONTENT_HASH_LENGTH = 16
_STATIC_DIRECTORY = Path(__file__).with_name("static")


@dataclass(frozen=True)
class ImageAsset:
    """A PNG file, with its display size in CSS pixels."""

    url: str
    width: int
    height: int


@dataclass(frozen=True)
class ResponsiveFigure:
    """A figure's images for wide and narrow screens, and its alternative text, as site/figure.html takes them."""

    wide: ImageAsset
    narrow: ImageAsset
    alt_text: str


def get_asset_url(filename: str) -> str:
    """Return the URL of an asset, relative to a page in a language's directory."""
    return f"../{ASSET_DIRECTORY_NAME}/{quote(filename)}"


def write_asset(site_directory: Path, filename: str, content: bytes) -> str:
    """Write `content` as `filename` in the site's asset directory, and return its URL relative to a language's page."""
    asset_directory = site_directory / ASSET_DIRECTORY_NAME
    asset_directory.mkdir(exist_ok=True)
    (asset_directory / filename).write_bytes(content)
    return get_asset_url(filename)


def write_script_and_style(site_directory: Path) -> None:
    """Write site.js and site.css: the widgets' script and style sheet, each followed by the site's own."""
    script = SCRIPT + (_STATIC_DIRECTORY / "practice.js").read_text(encoding="utf-8")
    style = STYLE + (_STATIC_DIRECTORY / "site.css").read_text(encoding="utf-8")
    write_asset(site_directory, "site.js", script.encode())
    write_asset(site_directory, "site.css", style.encode())


def render_data_script(function_name: str, data: Any) -> bytes:
    """Return a script that calls `function_name` of site.js with the element before its <script> tag and `data`.

    The data is in a script rather than a JSON file because a page opened from a file: URL cannot fetch one.
    """
    data_json = json.dumps(data, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return f"{function_name}(document.currentScript.previousElementSibling, {data_json});".encode()


def write_data_script(site_directory: Path, function_name: str, data: Any) -> str:
    """Write to the site's assets a script that passes `data`, as JSON, to the function `function_name` of site.js.

    The file is named by the hash of its content. Returns its URL, relative to a page in a language's directory. Raises
    ValueError if `data` holds NaN or infinity.
    """
    return _write_hashed_asset(site_directory, render_data_script(function_name, data), ".js")


def write_figure(site_directory: Path, figure: Figure) -> ResponsiveFigure:
    """Write `figure` as PNG assets of the site. Return the wide and narrow images' URLs and sizes, and alt text.

    A CourseFigure is resized in place to draw the narrow image, which is for phones, and its `description` is the alt
    text. Any other figure has one image for both, and the alt text "".
    """
    wide_image = _write_image(site_directory, figure, WIDE_DPI)
    if not isinstance(figure, CourseFigure):
        return ResponsiveFigure(wide=wide_image, narrow=wide_image, alt_text="")
    narrow_image = _write_image(site_directory, figure.narrow(), NARROW_DPI)
    return ResponsiveFigure(wide=wide_image, narrow=narrow_image, alt_text=figure.description)


def _write_image(site_directory: Path, figure: Figure, dpi: int) -> ImageAsset:
    """Render `figure` at `dpi` as a 256-colour PNG asset, and return its URL and its display size in CSS pixels."""
    pixels = render_pixels(figure, dpi)
    height, width = pixels.shape
    return ImageAsset(
        url=_write_hashed_asset(site_directory, encode_palette_png(pixels), ".png"),
        width=round(width * PIXELS_PER_INCH / dpi),
        height=round(height * PIXELS_PER_INCH / dpi),
    )


def _write_hashed_asset(site_directory: Path, content: bytes, suffix: str) -> str:
    """Write an asset that is named by the hash of `content`, so that no browser uses a stale copy. Return its URL."""
    content_hash = hashlib.sha256(content).hexdigest()[:CONTENT_HASH_LENGTH]
    return write_asset(site_directory, content_hash + suffix, content)
