"""The widgets' base class, and the script that draws them in a notebook or on an offline page."""

import os
from enum import StrEnum
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from svmlab.i18n.language import get_direction
from svmlab.i18n.translation import load_catalog, translate
from svmlab.rendering.pages import render_template
from svmlab.visualization.static_fallback import StaticFallback

_STATIC_DIRECTORY = Path(__file__).with_name("static")
# anywidget takes a single module, so these files are concatenated. Each uses only the ones before it.
_SCRIPT_FILES = (
    "number_parsing.js",
    "interpolation.js",
    "formatting.js",
    "chart.js",
    "repainter.js",
    "panels.js",
    "controls.js",
    "explorer.js",
    "frame_viewer.js",
    "entry_points.js",
)
SCRIPT = "\n".join((_STATIC_DIRECTORY / name).read_text(encoding="utf-8") for name in _SCRIPT_FILES)
STYLE = (_STATIC_DIRECTORY / "explorer.css").read_text(encoding="utf-8")

_MESSAGE_KEY_PREFIXES = ("explorer.", "kind.", "plot.", "solution.", "form.slash")  # the messages that SCRIPT uses


class ViewKind(StrEnum):
    """Selects the view that `render` in entry_points.js starts. Saved widget state holds these values."""

    EXPLORER = "explorer"
    FRAME_VIEWER = "flipbook"


class SceneWidget(StaticFallback, anywidget.AnyWidget):
    """A widget whose `scene` is computed in Python, and drawn in the browser by the view that `kind` selects.

    `settings` holds the view's options, to which the constructor adds the language and the translated messages.
    """

    _esm = f"{SCRIPT}\nexport default {{ render }};"
    _css = STYLE
    scene = traitlets.Dict().tag(sync=True)
    settings = traitlets.Dict().tag(sync=True)

    def __init__(self, kind: ViewKind, scene: dict[str, Any], lang: str, **settings: Any) -> None:
        """Create a widget whose `scene`, a JSON-compatible dictionary, is drawn in the browser by the view `kind`.

        `settings` are the view's options, to which `kind`, `lang`, its direction and the translated messages are added.
        """
        self.lang = lang
        messages = {key: translate(key, lang) for key in load_catalog() if key.startswith(_MESSAGE_KEY_PREFIXES)}
        settings |= {"kind": kind.value, "text": messages, "lang": lang, "dir": get_direction(lang)}
        super().__init__(scene=scene, settings=settings)

    def export_offline_state(self) -> dict[str, Any]:
        """Return the state that `renderOfflineWidget` in entry_points.js needs to run this widget without Python.

        It is a dictionary with the widget's "scene", and a copy of its "settings" in which "offline" is True.
        """
        return {"scene": self.scene, "settings": self.settings | {"offline": True}}

    def save(self, file: str | os.PathLike[str]) -> None:
        """Write this widget as one HTML file that works offline. Points cannot be edited there.

        Parameters
        ----------
        file : str or path-like
            The path to write, where `~` is the home directory. An existing file is overwritten.

        Raises
        ------
        OSError
            If `file` cannot be written.
        """
        page = render_template(
            "saved_widget.html",
            lang=self.lang,
            scripts=True,
            script=SCRIPT,
            style=STYLE,
            state=self.export_offline_state(),
        )
        Path(file).expanduser().write_text(page, encoding="utf-8")
