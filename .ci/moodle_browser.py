"""One user's session on a Moodle site. It reads pages and submits their forms, as a browser without JavaScript does."""

import re
from datetime import datetime
from pathlib import Path
from urllib.parse import parse_qs, urljoin, urlsplit

import requests
from bs4 import BeautifulSoup, Tag

TIMEOUT_SECONDS = 600


class MoodleError(Exception):
    """Moodle refused a request, or a page lacks what the check needs."""


class Page:
    def __init__(self, browser: "Browser", response: requests.Response) -> None:
        self.browser = browser
        self.url = response.url
        self.content = response.content
        self.html = response.text if "html" in response.headers.get("Content-Type", "") else ""
        self.document = BeautifulSoup(self.html, "html.parser")
        errors = [tag.get_text(" ", strip=True) for tag in self.document.select(".errormessage, .invalid-feedback")]
        if any(errors) or not response.ok:
            raise MoodleError(f"{self.url} answered {response.status_code}: {'; '.join(filter(None, errors))}")

    def select_tag(self, selector: str) -> Tag:
        if tag := self.document.select_one(selector):
            return tag
        raise MoodleError(f"{self.url} has no {selector}. It says: {self.get_main_text()[:500]}")

    def get_main_text(self) -> str:
        return (self.document.select_one("#region-main") or self.document).get_text(" ", strip=True)

    def find_form(self, field_name: str) -> "Form":
        """Return the form that has a field called `field_name`."""
        return Form(self, self.select_tag(f'form:has([name="{field_name}"])'))


class Form:
    """A form with its default values."""

    def __init__(self, page: Page, tag: Tag) -> None:
        self.page = page
        self.tag = tag
        self.values: dict[str, object] = {}
        for field in tag.select("input[name], textarea[name], select[name]"):
            name = str(field["name"])
            field_type = field.get("type")
            if field.name == "textarea":
                self.values[name] = field.get_text()
            elif field.name == "select":
                options = field.select("option[selected]")
                if not options and not field.has_attr("multiple"):
                    options = field.select("option")[:1]
                self.values[name] = [option.get("value") for option in options]
            elif field_type in ("checkbox", "radio"):
                if field.has_attr("checked"):
                    self.values[name] = field.get("value", "on")
            elif field_type not in ("submit", "button"):
                self.values[name] = field.get("value", "")

    def attach_file(self, field_name: str, path: Path) -> None:
        """Upload `path` to the field's draft area, with the request that the file picker makes."""
        repository = re.search(r'"id":"?(\d+)"?,"name":"[^"]*","type":"upload"', self.page.html)
        if not repository:
            raise MoodleError(f"{self.page.url} offers no file upload.")
        response = self.page.browser.session.post(
            urljoin(self.page.browser.site_url, "repository/repository_ajax.php?action=upload"),
            data={"sesskey": self.values["sesskey"], "repo_id": repository[1], "itemid": self.values[field_name]},
            files={"repo_upload_file": (path.name, path.read_bytes())},
            timeout=TIMEOUT_SECONDS,
        )
        if "error" in response.json():
            raise MoodleError(f"{path.name} ({path.stat().st_size:,} bytes) was refused: {response.json()['error']}")

    def set_date(self, field_name: str, value: datetime) -> None:
        self.values[f"{field_name}[enabled]"] = 1
        for unit in ("year", "month", "day", "hour", "minute"):
            self.values[f"{field_name}[{unit}]"] = getattr(value, unit)

    def submit(self, button_name: str = "submitbutton", **changes: object) -> Page:
        for name in changes:
            if not self.tag.select_one(f'[name="{name}"]'):
                raise MoodleError(f"The form at {self.page.url} has no field {name}.")
        url = urljoin(self.page.url, str(self.tag.get("action", "")))
        values = self.values | changes | {button_name: "1"}
        return Page(self.page.browser, self.page.browser.session.post(url, data=values, timeout=TIMEOUT_SECONDS))


class Browser:
    def __init__(self, site_url: str, username: str, password: str) -> None:
        self.site_url = site_url.rstrip("/") + "/"
        self.session = requests.Session()
        page = self.open_page("login/index.php").find_form("password").submit(username=username, password=password)
        if "/login/" in page.url:
            raise MoodleError(f"{username} could not log in: {page.get_main_text()[:300]}")
        self.session_key = get_query_value(str(page.select_tag('a[href*="logout.php"]')["href"]), "sesskey")
        self.user_id = page.select_tag("[data-userid]")["data-userid"]

    def open_page(self, path: str, **query: object) -> Page:
        response = self.session.get(urljoin(self.site_url, path), params=query, timeout=TIMEOUT_SECONDS)
        return Page(self, response)


def get_query_value(url: str, name: str) -> str:
    values = parse_qs(urlsplit(url).query)
    if name not in values:
        raise MoodleError(f"{url} has no parameter {name}.")
    return values[name][0]
