"""`svmlab html`: the whole course as a static site that needs neither Python nor a network."""

import tempfile
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from markupsafe import Markup
from tqdm import tqdm

from svmlab.authoring.site.assets import write_script_and_style
from svmlab.authoring.site.lesson import Page, render_lesson_pages
from svmlab.authoring.site.output import INDEX_FILENAME, reject_foreign_pages, replace_site
from svmlab.authoring.site.practice_page import render_practice_page
from svmlab.authoring.site.rounds import list_practice_questions, write_rounds
from svmlab.authoring.site.workers import open_worker_pool
from svmlab.i18n.translation import translate_html
from svmlab.material.course_material import CourseMaterial
from svmlab.questions.registry import QuestionRegistry, use_registry
from svmlab.rendering.pages import render_template
from svmlab.utils.course_files import OPTIONAL_LESSONS, get_lesson_name

DEFAULT_BROWSER_TITLE = "svmlab"  # of the top index.html, for a course with no title of its own


@dataclass(frozen=True)
class Menu:
    """One language's table of contents. The pages in `optional_page_names` are labelled as optional."""

    course_title: Markup
    pages: list[Page]
    optional_page_names: list[str]


def write_site(
    output_directory: Path,
    material: CourseMaterial | None = None,
    *,
    lesson_paths: Mapping[str, Sequence[Path]] | None = None,
) -> None:
    """Write the site of `material` (default: the built-in course) to `output_directory`.

    An earlier site there stays unchanged until the new one is complete, and other files are kept.
    `lesson_paths` maps each language of the site to its lesson notebooks (default: all of those in `material`).
    Raises ValueError if a lesson's cell fails, or if a page would overwrite one that svmlab did not write.
    """
    material = material or CourseMaterial()
    if lesson_paths is None:
        lesson_paths = {lang: material.list_lesson_files(lang) for lang in material.settings.languages}
    index_paths = [Path(INDEX_FILENAME), *(Path(lang, INDEX_FILENAME) for lang in lesson_paths)]
    reject_foreign_pages(output_directory, index_paths)  # before the long build
    output_directory.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as temporary_directory, use_registry(QuestionRegistry.from_material(material)):
        site_directory = Path(temporary_directory)
        write_script_and_style(site_directory)
        menus = {}
        for lang, lesson_pages in _build_lessons_and_rounds(site_directory, lesson_paths).items():
            pages = [*lesson_pages, render_practice_page(site_directory, lang)]
            optional_names = [path.stem for path in lesson_paths[lang] if get_lesson_name(path) in OPTIONAL_LESSONS]
            menus[lang] = Menu(_render_course_title(material, lang), pages, optional_names)
        _write_pages(site_directory, menus, material)
        replace_site(site_directory, output_directory)


def _render_course_title(material: CourseMaterial, lang: str) -> Markup:
    """Return the course's title in `lang` as HTML: the one in course.toml, or else the built-in one.

    A title from course.toml is escaped and wrapped in <bdi>, so that it has its own text direction.
    """
    if title := material.settings.titles.get(lang):
        return Markup("<bdi>{}</bdi>").format(title)
    return translate_html("site.title", lang)


def _build_lessons_and_rounds(
    site_directory: Path, lesson_paths: Mapping[str, Sequence[Path]]
) -> dict[str, list[Page]]:
    """Run the lessons, write their assets and the practice rounds, and return the lessons' pages by language.

    The work runs in worker processes, since a lesson may change any state of its process.
    """
    with open_worker_pool() as pool:
        # Long jobs go first, so that no worker idles at the end: the rounds with their figures, then the last lessons.
        futures: list[Future[Any]] = []
        for question_number in list_practice_questions():
            futures += [pool.submit(write_rounds, site_directory, question_number, lang) for lang in lesson_paths]
        lesson_futures = {
            filename: pool.submit(render_lesson_pages, site_directory, paths)
            for filename, paths in reversed(_group_by_filename(lesson_paths).items())
        }
        futures += lesson_futures.values()
        for future in tqdm(futures, "Running the lessons", disable=None):
            future.result()
    return {lang: [lesson_futures[path.name].result()[lang] for path in paths] for lang, paths in lesson_paths.items()}


def _group_by_filename(lesson_paths: Mapping[str, Sequence[Path]]) -> dict[str, dict[str, Path]]:
    """Return each lesson's notebooks by language, under the file name that they share."""
    paths_by_filename: dict[str, dict[str, Path]] = {}
    for lang, paths in lesson_paths.items():
        for path in paths:
            paths_by_filename.setdefault(path.name, {})[lang] = path
    return paths_by_filename


def _write_pages(site_directory: Path, menus: dict[str, Menu], material: CourseMaterial) -> None:
    """Write the pages of `menus`, which is keyed by language, with an index.html for each language and for the site."""
    for lang, menu in menus.items():
        (site_directory / lang).mkdir(exist_ok=True)
        index_page = Page(name="index", title=menu.course_title, body=None)
        for page in [*menu.pages, index_page]:
            html = render_template("site/page.html", page=page, menu=menu, lang=lang, languages=list(menus))
            (site_directory / lang / f"{page.name}.html").write_text(html, encoding="utf-8")
    first_language = next(iter(menus))
    title = material.settings.titles.get(first_language, DEFAULT_BROWSER_TITLE)
    html = render_template("site/index.html", menus=menus, title=title, lang=first_language)
    (site_directory / INDEX_FILENAME).write_text(html, encoding="utf-8")
