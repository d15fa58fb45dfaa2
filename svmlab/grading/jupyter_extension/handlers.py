"""Request handlers that take precedence over those of formgrader and of the Jupyter server."""

import logging
from pathlib import Path
from typing import Any

from jupyter_server.serverapp import ServerApp
from jupyter_server.utils import url_path_join
from nbgrader.apps.api import NbGraderAPI
from nbgrader.server_extensions.formgrader import apihandlers
from nbgrader.server_extensions.formgrader.base import BaseApiHandler
from tornado.httputil import HTTPServerRequest
from tornado.routing import AnyMatches, PathMatches, Rule
from tornado.web import RequestHandler

from svmlab.grading.config import is_svmlab_course
from svmlab.grading.course import Course
from svmlab.grading.errors import CourseError

PAGE_CONFIG_OPTION = "svmlabIsCourseRoot"  # read by labextension/static/remoteEntry.js


class CourseApiHandler(BaseApiHandler):
    """Serves an svmlab course with CourseAPI. Any other course keeps nbgrader's behaviour."""

    @property
    def api(self) -> NbGraderAPI:
        """A new CourseAPI, after reloading formgrader's config file; nbgrader's API if this is not an svmlab course."""
        formgrader = self.coursedir.parent
        if not is_svmlab_course(formgrader.config):
            return super().api
        from svmlab.grading.jupyter_extension.formgrader_api import CourseAPI  # a student's server never needs it

        server_log_level = self.log.level
        formgrader.load_config_file()
        api = CourseAPI(self.coursedir, self.authenticator, parent=formgrader)
        # The dialogs show what is logged, so warnings must pass even in a quiet server.
        api.log_level = min(server_log_level, logging.WARNING)
        return api


class SandboxedLinkMatches(PathMatches):
    """Matches a click on a link in a sandboxed page, such as a report that was opened in a new browser tab.

    Such a request has no Referer, token or XSRF parameter, so Jupyter would refuse it with status 403.
    """

    def match(self, request: HTTPServerRequest) -> dict[str, Any] | None:
        """Return the path's match if `request` accepts HTML and has no query, Referer or Authorization; otherwise None.

        That identifies a click on a link in a sandboxed page.
        """
        is_navigation = "text/html" in request.headers.get("Accept", "")
        has_credentials = request.query or "Referer" in request.headers or "Authorization" in request.headers
        return super().match(request) if is_navigation and not has_credentials else None


class OpenInLabHandler(RequestHandler):
    """Redirects /files/PATH to JupyterLab. It serves no content; JupyterLab authenticates the user."""

    def get(self) -> None:
        """Redirect /files/PATH to /lab/tree/PATH, both under the server's base URL."""
        base_url = self.settings["base_url"]
        quoted_path = self.request.path.removeprefix(url_path_join(base_url, "files/"))
        self.redirect(url_path_join(base_url, "lab/tree", quoted_path))


def install_handlers(server_app: ServerApp) -> None:
    """Add routes, ahead of the existing ones, that serve formgrader's API with CourseApiHandler.

    If the server's root is an svmlab course and the working directory, also call its `update_student_config`, set
    PAGE_CONFIG_OPTION for JupyterLab, and redirect the report's /files/ links to JupyterLab.
    """
    settings = server_app.web_app.settings
    routes: list[Any] = []
    for pattern, handler_class in apihandlers.default_handlers:
        subclass = type(handler_class.__name__, (handler_class, CourseApiHandler), {})
        routes.append((url_path_join(settings["base_url"], pattern), subclass))
    course = _load_course(Path(server_app.root_dir))
    if course is not None:
        course.update_student_config()
        settings.setdefault("page_config_data", {})[PAGE_CONFIG_OPTION] = True
        routes.append((SandboxedLinkMatches(url_path_join(settings["base_url"], "files/.+")), OpenInLabHandler))

    # Tornado takes the first rule that matches, and `add_handlers` would append these after formgrader's.
    router = server_app.web_app.default_router
    router.rules.insert(0, router.process_rule(Rule(AnyMatches(), routes)))


def _load_course(directory: Path) -> Course | None:
    """Return the svmlab course in `directory`, or None if there is none or it fails to load.

    The result is also None unless `directory` is the working directory. Loading executes the config file, and like
    nbgrader this executes only the working directory's.
    """
    if not directory.samefile(Path.cwd()):
        return None
    try:
        course = Course.load(directory)
    except CourseError:
        return None
    return course if is_svmlab_course(course.config) else None
