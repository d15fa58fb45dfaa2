"""What is released in nbgrader's exchange, which the hub's bundle must match."""

from pathlib import Path

from svmlab.grading.course import NOTEBOOK_PATTERN, Course


def find_exchange_releases(course: Course) -> dict[str, Path]:
    """Return the directory of each assignment that the course's owner has released in the exchange, by name.

    The result is empty unless the exchange's COURSE_ID/ and COURSE_ID/outbound/ are both directories, not symbolic
    links, that belong to the owner of `course.root`.
    """
    outbound_directory = Path(course.config.Exchange.root, course.directory.course_id, "outbound")
    owner_id = course.root.stat().st_uid
    # Anyone can write to the exchange's root, and so could substitute directories or links of their own.
    parents = [outbound_directory.parent, outbound_directory]
    if not all(path.is_dir() and not path.is_symlink() and path.stat().st_uid == owner_id for path in parents):
        return {}
    return {path.name: path for path in outbound_directory.iterdir()}


def list_outdated_releases(course: Course, assignments: list[str]) -> list[str]:
    """Return those of `assignments` whose notebooks in nbgrader's exchange differ from those in exercises/.

    File names and bytes are compared. An assignment that is not in the exchange is omitted.
    """
    releases = find_exchange_releases(course)
    return [
        name
        for name in assignments
        if name in releases
        and _read_notebooks(releases[name]) != _read_notebooks(course.get_directory("release", name))
    ]


def _read_notebooks(directory: Path) -> dict[str, bytes]:
    """Return the bytes of each file in `directory` that matches NOTEBOOK_PATTERN, by file name."""
    return {file.name: file.read_bytes() for file in directory.glob(NOTEBOOK_PATTERN)}
