"""Text for matplotlib, which before version 3.11 neither joins Persian letters nor orders them right to left."""

import re
from typing import Any

import matplotlib

from svmlab.i18n.language import get_direction
from svmlab.i18n.translation import translate

MATPLOTLIB_SHAPES_TEXT = matplotlib.__version_info__ >= (3, 11)  # Colab has 3.10
LEFT_TO_RIGHT_MARK = "\u200e"
RIGHT_TO_LEFT_MARK = "\u200f"

# python-bidi supports Unicode's directional embeddings, but not the isolates that `translate` inserts.
_ISOLATES_TO_EMBEDDINGS = str.maketrans("\u2066\u2067\u2069", "\u202a\u202b\u202c")
_PRESENTATION_FORM = re.compile("[\ufb50-\ufefc]")  # a letter that is already shaped
_DELETE_ZERO_WIDTH = str.maketrans("", "", "\u200c\u200d\u200e\u200f")


def translate_label(key: str, lang: str | None, **values: Any) -> str:
    """Return the catalog message `key`, formatted with `values`, ready for matplotlib to draw."""
    text = translate(key, lang, **values)
    if get_direction(lang) == "rtl":
        # Matplotlib takes the direction from the first letter, which may belong to a formula.
        text = RIGHT_TO_LEFT_MARK + text
    return prepare_text(text)


def prepare_text(value: object) -> str:
    """Return `str(value)`, passed through `shape_text` if the installed matplotlib cannot shape it."""
    text = str(value)
    return text if MATPLOTLIB_SHAPES_TEXT else shape_text(text)


def shape_text(text: str) -> str:
    """Replace Persian letters by their joined forms, and reorder each line into left-to-right display order.

    ASCII text and text that is already shaped are returned unchanged.
    """
    if text.isascii() or _PRESENTATION_FORM.search(text):
        return text
    from arabic_reshaper import reshape
    from bidi.algorithm import get_display

    joined = reshape(text.translate(_ISOLATES_TO_EMBEDDINGS))
    reordered = "\n".join(get_display(line) for line in joined.split("\n"))
    return reordered.translate(_DELETE_ZERO_WIDTH)
