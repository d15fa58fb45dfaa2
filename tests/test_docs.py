"""The manual's examples run as written, and its links resolve."""

import os
import re
import subprocess

import pytest

from tests.classroom import ROOT, SCRIPTS_DIRECTORY

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
INTERPRETERS = {"python": [SCRIPTS_DIRECTORY / "python", "-c"], "sh": ["bash", "-e", "-c"]}
LINK_PATTERN = re.compile(r"\]\((?P<path>[^)#]*)#?(?P<anchor>[^)]*)\)")


def run_code_blocks(page, language, working_directory):
    """Run all of `page`'s fenced code blocks in `language`, "python" or "sh", as one script, which must succeed."""
    text = (ROOT / page).read_text(encoding="utf-8")
    script = "\n".join(re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL))
    assert script
    environment = os.environ | {"PATH": f"{SCRIPTS_DIRECTORY}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run([*INTERPRETERS[language], script], cwd=working_directory, env=environment, check=True)


def has_heading(page, anchor):
    text = page.read_text(encoding="utf-8").replace("`", "")
    return re.search(rf"^#+ {anchor.replace('-', ' ')}$", text, re.IGNORECASE | re.MULTILINE) is not None


def find_broken_links(page):
    """Return (path, anchor) for each Markdown link in `page` whose file or heading does not exist."""
    broken_links = []
    for path, anchor in LINK_PATTERN.findall(page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and not has_heading(target, anchor)):
            broken_links.append((path, anchor))
    return broken_links


@pytest.mark.parametrize("page", ["README.md", "docs/api.md"])
@pytest.mark.slow
def test_python_examples_run(page, tmp_path):
    run_code_blocks(page, "python", tmp_path)
    assert (tmp_path / "explorer.html").exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    assert find_broken_links(page) == []


def test_pages_include_readme_and_manual():
    assert {ROOT / "README.md", ROOT / "docs/api.md"} <= set(PAGES)


def test_broken_links_are_detected(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# A title\n[1](#a-title) [2](page.md#a-title) [3](missing.md) [4](page.md#missing)\n")
    assert find_broken_links(page) == [("missing.md", ""), ("page.md", "missing")]
