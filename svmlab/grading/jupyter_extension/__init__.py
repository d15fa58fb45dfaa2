"""Jupyter server and JupyterLab extensions for a course directory: formgrader's totals and the report's links.

Installing svmlab copies svmlab.json and labextension/ to where Jupyter finds them. The server extension therefore
also loads where nbgrader is absent, as on Colab, and then does nothing.
"""

from typing import Any

FORMGRADER_EXTENSION = "nbgrader.server_extensions.formgrader"


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    """Tell Jupyter Server, which calls this hook, that this module is the server extension."""
    return [{"module": __name__}]


def _load_jupyter_server_extension(server_app: Any) -> None:
    """Install svmlab's request handlers if formgrader's extension is enabled. Jupyter Server calls this at startup."""
    if server_app.jpserver_extensions.get(FORMGRADER_EXTENSION):
        from svmlab.grading.jupyter_extension.handlers import install_handlers

        install_handlers(server_app)
