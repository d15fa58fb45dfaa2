"""Lists and hashes the files that define a question. It imports no question's code, and importing it is cheap."""

from collections.abc import Collection, Iterable
from hashlib import sha256
from pathlib import Path

from svmlab.questions.dependencies import find_owner_directory, list_imported_files, list_named_files
from svmlab.questions.directories import CODE_FILE, MESSAGES_FILE, parse_question_number

VERSION_LENGTH = 10  # in hexadecimal digits
_CELLS_SUFFIX = ".md"  # Such a file affects a student only through the released notebook.


def list_files(search_path: Path) -> list[Path]:
    """Return the files below `search_path`, through symbolic links, except hidden files, backups and bytecode."""
    files = []
    for directory, directory_names, file_names in search_path.walk(follow_symlinks=True):
        directory_names[:] = [name for name in directory_names if not name.startswith((".", "__pycache__"))]
        files += [directory / name for name in file_names if not name.startswith(".") and not name.endswith("~")]
    return sorted(file for file in files if file.is_file())


def list_question_files(search_path: Path, number: int) -> list[Path]:
    """Return the sorted files in `search_path` that define question `number`, or [] if there are none.

    They are its question.py and words.toml, the modules that question.py imports directly or indirectly, and the data
    files that those modules name. A course's bundle holds all of them. Raise SyntaxError if a module cannot be parsed.
    """
    files = []
    for directory in _list_question_directories(search_path, number):
        for module in collect_modules(directory / CODE_FILE, [search_path]):
            files += [module, *list_named_files(module, search_path)]
        files += directory.glob(MESSAGES_FILE)
    return sorted(set(files))


def list_dependency_files(search_path: Path, numbers: Iterable[int]) -> list[Path]:
    """Return every file in `search_path` that the questions `numbers` may read, even if their code does not name it.

    These are `list_question_files`, the other files in the questions' directories, and the shared data files, except
    Markdown files. The result is empty if `search_path` has no file for these questions.
    """
    files = []
    for number in numbers:
        files += list_question_files(search_path, number)
        for directory in _list_question_directories(search_path, number):
            files += list_files(directory)
    if files:
        files += [file for file in list_files(search_path) if _is_shared_data(file, search_path)]
    return sorted({file for file in files if file.suffix != _CELLS_SUFFIX})


def collect_modules(code_file: Path, search_paths: Collection[Path]) -> set[Path]:
    """Return `code_file`, if it exists, and the modules in `search_paths` that it imports directly or indirectly."""
    modules: set[Path] = set()
    pending_modules = [code_file]
    while pending_modules:
        module = pending_modules.pop()
        if module not in modules and module.is_file():
            modules.add(module)
            pending_modules += [file for path in search_paths for file in list_imported_files(module, path)]
    return modules


def compute_question_version(search_paths: Iterable[Path], number: int) -> str:
    """Return a digest of the files that define question `number`, or "" if `search_paths` have no such file.

    It concatenates VERSION_LENGTH hexadecimal digits for each search path in which `list_question_files` finds files.
    """
    digests = [hash_files(path, list_question_files(path, number)) for path in search_paths]
    return "".join(digest[:VERSION_LENGTH] for digest in digests)


def hash_message_files(search_path: Path) -> str:
    """Return one digest of all words.toml files below `search_path`, or "" if there are none.

    All are included because any of them may define a shared message.
    """
    return hash_files(search_path, [file for file in list_files(search_path) if file.name == MESSAGES_FILE])


def hash_files(directory: Path, files: list[Path]) -> str:
    """Return a digest of the content of `files` and of their paths below `directory`, or "" if there are none.

    It ignores the style of line endings, which git may change.
    """
    if not files:
        return ""
    digest = sha256()
    for name, file in sorted((file.relative_to(directory).as_posix(), file) for file in files):
        digest.update(name.encode(errors="replace"))
        digest.update(sha256(file.read_bytes().replace(b"\r\n", b"\n")).digest())
    return digest.hexdigest()


def _list_question_directories(search_path: Path, number: int) -> list[Path]:
    """Return the directories ASSIGNMENT/qNUMBER[_name] in `search_path` for `number`, even without a question.py."""
    return [path for path in search_path.glob("[!.]*/q[0-9]*/") if parse_question_number(path) == number]


def _is_shared_data(file: Path, search_path: Path) -> bool:
    """Return True for a file that is neither code nor messages, and belongs to no single question or lesson."""
    is_source = file.suffix == ".py" or file.name == MESSAGES_FILE
    return not is_source and find_owner_directory(file, search_path) is None
