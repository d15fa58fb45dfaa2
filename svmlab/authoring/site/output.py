"""Copies a finished site into its output directory, in place of an earlier one and beside any other files."""

import re
import shutil
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote

from svmlab.authoring.site.assets import ASSET_DIRECTORY_NAME
from svmlab.i18n.language import LANGUAGES

INDEX_FILENAME = "index.html"
GENERATOR_ATTRIBUTE = 'content="svmlab"'  # in the <meta name="generator"> of page.html

_PAGE_URL_PATTERN = re.compile(rf'href="((?:{"|".join(LANGUAGES)})/[^"/\\]+\.html)"')
# Only the names that the build gives, since a lesson may link to a file that its author put among the assets.
_ASSET_URL_PATTERN = re.compile(
    rf'{ASSET_DIRECTORY_NAME}/([0-9a-f]{{16}}\.(?:png|js)|rounds-\d+-\w+\.js|site\.(?:js|css))\\?"'
)
_DOWNLOAD_URL_PATTERN = re.compile(rf'<a download href="\.\./{ASSET_DIRECTORY_NAME}/([^"/]+\.ipynb)"')


def reject_foreign_pages(output_directory: Path, page_paths: Iterable[Path]) -> None:
    """Raise ValueError if one of `page_paths`, relative to `output_directory`, is a file that svmlab did not write."""
    for page_path in page_paths:
        path = output_directory / page_path
        if path.exists() and not _is_generated_page(path):
            raise ValueError(f"{path} belongs to another site; choose a new or empty directory.")


def replace_site(site_directory: Path, output_directory: Path) -> None:
    """Copy the site in `site_directory` to `output_directory`, and delete the files that only an earlier site had.

    Raises ValueError, before any change, if a page would overwrite a file that svmlab did not write.
    """
    new_paths = {path.relative_to(site_directory) for path in site_directory.rglob("*") if path.is_file()}
    reject_foreign_pages(output_directory, (path for path in new_paths if path.suffix == ".html"))
    stale_paths = _list_site_files(output_directory) - {output_directory / path for path in new_paths}
    for path in stale_paths:
        path.unlink(missing_ok=True)
    # Copying the directories themselves would copy the temporary one's mode, 0700, which denies a web server access.
    for path in new_paths:
        (output_directory / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(site_directory / path, output_directory / path)
    for directory in {path.parent for path in stale_paths}:
        if directory.is_dir() and not directory.is_symlink() and not any(directory.iterdir()):
            directory.rmdir()


def _list_site_files(output_directory: Path) -> set[Path]:
    """Return the files of the site in `output_directory`: the pages that its index.html lists, and their assets."""
    index_path = output_directory / INDEX_FILENAME
    if not _is_generated_page(index_path):
        return set()
    listed_paths = {output_directory / unquote(url) for url in _PAGE_URL_PATTERN.findall(_read_text(index_path))}
    listed_paths |= {path.with_name(INDEX_FILENAME) for path in listed_paths}
    page_paths = {path for path in listed_paths if _is_generated_page(path)}

    asset_directory = output_directory / ASSET_DIRECTORY_NAME
    asset_paths = _list_referenced_assets(page_paths, asset_directory)
    rounds_paths = [path for path in asset_paths if path.match("rounds-*.js") and path.is_file()]
    return page_paths | asset_paths | _list_referenced_assets(rounds_paths, asset_directory)


def _list_referenced_assets(paths: Iterable[Path], asset_directory: Path) -> set[Path]:
    """Return the files in `asset_directory` that the pages or scripts `paths` load or offer for download."""
    filenames = set()
    for path in paths:
        text = _read_text(path)
        filenames.update(_ASSET_URL_PATTERN.findall(text))
        filenames.update(Path(unquote(url)).name for url in _DOWNLOAD_URL_PATTERN.findall(text))
    return {asset_directory / filename for filename in filenames}


def _is_generated_page(path: Path) -> bool:
    """Return True if `path` is a file that contains GENERATOR_ATTRIBUTE, which marks the pages that svmlab writes."""
    return path.is_file() and GENERATOR_ATTRIBUTE in _read_text(path)


def _read_text(path: Path) -> str:
    """Return the text of `path` as UTF-8, with U+FFFD in place of invalid bytes."""
    return path.read_text(encoding="utf-8", errors="replace")
