"""Renders a task's figure as PNG. Drawing one takes longer than grading a notebook, so common ones are prebuilt.

A question that has few distinct figures lists them in `list_figures()`, each as a `functools.partial` whose arguments
hold all that is drawn. `python -m svmlab.questions.figures` then writes them into the question's figures/ directory.
A file's name is a digest of the function's source and of its arguments, so a changed figure is drawn again.
"""

import inspect
import io
import shutil
from collections.abc import Callable
from functools import lru_cache, partial
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from svmlab.i18n.language import LANGUAGES
from svmlab.questions import registry
from svmlab.questions.directories import Question

DIRECTORY_NAME = "figures"
DIGEST_LENGTH = 16
PALETTE_SIZE = 256  # colors in a prebuilt file


@lru_cache(maxsize=64)
def render_png(figure: Callable[[str], Any], language: str) -> bytes:
    """Return the PNG bytes of the plot `figure(language)`. The result is cached.

    If `get_prebuilt_file` gives an existing file, that file is read and `figure` is not called.
    """
    file = get_prebuilt_file(figure, language) if isinstance(figure, partial) else None
    if file and file.is_file():
        return file.read_bytes()
    return figure(language).png()


def get_prebuilt_file(figure: partial[Any], language: str) -> Path | None:
    """Return the path of the prebuilt PNG of `figure` in `language`. The file need not exist.

    Its name is a digest of the function's source, the arguments and `language`. Return None if `figure` does not wrap a
    Python function, or if there is no figures/ directory beside that function's module.
    """
    if not inspect.isfunction(figure.func):
        return None
    directory = Path(inspect.getfile(figure.func)).with_name(DIRECTORY_NAME)
    if not directory.is_dir():
        return None
    key = repr((inspect.getsource(figure.func), figure.args, figure.keywords, language))
    return directory / f"{sha256(key.encode()).hexdigest()[:DIGEST_LENGTH]}.png"


def list_prebuilt_figures(question: Question) -> list[partial[Any]]:
    """Import the question's code and return the result of its `list_figures()`, or [] if it has no such function.

    Each item is a function that takes a language code and returns a plot. Its PNG file need not exist yet.
    """
    list_figures = getattr(question.import_code(), "list_figures", list)
    return list_figures()


def write_prebuilt_figures(question: Question) -> None:
    """Delete the question's figures/ directory, and write a PNG there for each listed figure in each language.

    The directory is not recreated if the question lists no figures.
    """
    directory = question.directory / DIRECTORY_NAME
    shutil.rmtree(directory, ignore_errors=True)
    for figure in list_prebuilt_figures(question):
        directory.mkdir(exist_ok=True)
        for language in LANGUAGES:
            file = get_prebuilt_file(figure, language)
            assert file is not None
            _write_indexed_png(figure(language).png(), file)


def _write_indexed_png(png: bytes, file: Path) -> None:
    """Write `png` to `file` with a palette of its PALETTE_SIZE most frequent colors. Others map to the nearest one.

    Pillow's quantizers would alter white.
    """
    from PIL import Image

    pixels = np.array(Image.open(io.BytesIO(png)).convert("RGB"), dtype=int)
    colors, color_indices, counts = np.unique(pixels.reshape(-1, 3), axis=0, return_inverse=True, return_counts=True)
    palette = colors[np.argsort(-counts, kind="stable")[:PALETTE_SIZE]]
    nearest_entries = np.linalg.norm(colors[:, None] - palette, axis=2).argmin(axis=1)
    image = Image.fromarray(nearest_entries[color_indices].reshape(pixels.shape[:2]).astype(np.uint8))
    image.putpalette(palette.ravel().tolist())
    image.save(file, optimize=True)


if __name__ == "__main__":
    for registered_question in registry.get_registry().questions.values():
        write_prebuilt_figures(registered_question)
