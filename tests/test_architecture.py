"""The structure of the package: the direction of imports, the public names and the directory tree."""

import ast
import re
import subprocess
import sys
from functools import cache
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name

import pytest

import svmlab
from svmlab.utils.course_files import PACKAGE_DIRECTORY
from tests.classroom import ROOT

MATHEMATICS = {"losses", "kernels", "kkt", "solution", "calibration", "metrics", "model_selection", "datasets"}
# The children of svmlab. Each may import from its own layer and from earlier ones.
LAYERS = [
    {"utils"},
    {"i18n"},
    {"rendering"},
    MATHEMATICS,
    {"solvers", "loading"},
    {"models"},
    {"visualization"},
    {"material"},
    {"questions"},
    {"content"},
    {"grading"},
    {"authoring"},
    {"cli", "__main__"},
]
# The children of svmlab.grading, both packages and modules, under the same rule.
GRADING_LAYERS = [
    {"sandbox"},
    {"errors", "reasons"},
    {"paths", "student_settings", "registration"},
    {"locking", "git_ignore", "baselines"},
    {"translations"},
    {"config", "hub"},
    {"course"},
    {"course_questions"},
    {"question_sets"},
    {"stamping"},
    {"definition", "generator"},
    {"assign"},
    {"creation", "language_release"},
    {"autograder"},
    {"corrections", "model_answers"},
    {"roster"},
    {"lms"},
    {"uploads"},
    {"gradebook"},
    {"reports", "removal"},
    {"workflows"},
    {"exchange"},
    {"plugins", "generator_plugin", "jupyter_extension"},
]
LAYERS_BY_PACKAGE = {"svmlab": LAYERS, "svmlab.grading": GRADING_LAYERS}


def get_module_name(file):
    parts = file.relative_to(PACKAGE_DIRECTORY.parent).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


MODULE_FILES = {get_module_name(file): file for file in PACKAGE_DIRECTORY.rglob("*.py")}


def list_imported_names(source, package):
    """Return the absolute dotted name of everything that `source`, a module in `package`, imports.

    This includes the imports inside functions and under TYPE_CHECKING. `from a import b` gives "a.b".
    """
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            names += [f"{module}.{alias.name}" for alias in node.names]
    return names


# For example, "svmlab.fit" is defined as "svmlab.solvers.fit.fit".
PUBLIC_NAME_DEFINITIONS = {
    f"svmlab.{name.rpartition('.')[2]}": name
    for name in list_imported_names((PACKAGE_DIRECTORY / "__init__.pyi").read_bytes(), "svmlab")
}


def find_imported_modules(source, package):
    """Return the modules of svmlab that `source` imports. A public name counts as the module that defines it."""
    modules = set()
    for name in list_imported_names(source, package):
        if name.partition(".")[0] == "svmlab":
            definition = PUBLIC_NAME_DEFINITIONS.get(name, name)
            modules.add(definition if definition in MODULE_FILES else definition.rpartition(".")[0])
    return modules


@cache
def build_import_graph():
    """Return {module: the other modules of svmlab that it imports}."""
    graph = {}
    for module, file in MODULE_FILES.items():
        package = get_module_name(file.with_name("__init__.py"))
        graph[module] = find_imported_modules(file.read_bytes(), package) - {module}
    return graph


def get_child_name(module, package):
    """Return the name of the child of `package` that is or contains `module`, or None if there is none."""
    if not module.startswith(f"{package}."):
        return None
    return module.removeprefix(f"{package}.").partition(".")[0]


def get_layer_index(child, package):
    for index, layer in enumerate(LAYERS_BY_PACKAGE[package]):
        if child in layer:
            return index
    pytest.fail(f"{package}.{child} is in no layer; add it to LAYERS or GRADING_LAYERS.")


def find_layer_violations(graph, package):
    """Return each (importer, imported) of `graph` in which a child of `package` imports from a later layer."""
    violations = []
    for importer, imported_modules in graph.items():
        for imported in imported_modules:
            importing_child = get_child_name(importer, package)
            imported_child = get_child_name(imported, package)
            if importing_child is None or imported_child is None:
                continue
            if get_layer_index(imported_child, package) > get_layer_index(importing_child, package):
                violations.append((importer, imported))
    return violations


def find_cycle(graph):
    """Return the modules of one cycle in `graph`, or an empty set."""
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return set(error.args[1])
    return set()


def run_python(code):
    return subprocess.check_output([sys.executable, "-c", code], text=True)


@pytest.mark.parametrize("package", LAYERS_BY_PACKAGE)
def test_every_child_is_in_exactly_one_layer(package):
    children = {get_child_name(module, package) for module in MODULE_FILES} - {None}
    assert sorted(child for layer in LAYERS_BY_PACKAGE[package] for child in layer) == sorted(children)


@pytest.mark.parametrize("package", LAYERS_BY_PACKAGE)
def test_no_module_imports_from_later_layer(package):
    assert find_layer_violations(build_import_graph(), package) == []


@pytest.mark.parametrize(
    "source",
    [
        "import svmlab.visualization.plots",
        "from svmlab import plots",
        "from svmlab.visualization import plots",
        "from ..visualization import plots",
        "def f():\n from svmlab.visualization.plots import points",
        "if TYPE_CHECKING:\n from svmlab.visualization.plots import points",
    ],
)
def test_each_form_of_import_is_detected(source):
    assert find_imported_modules(source, "svmlab.solvers") == {"svmlab.visualization.plots"}


@pytest.mark.parametrize(
    ("package", "earlier", "later"),
    [
        ("svmlab", "svmlab.solvers.fit", "svmlab.visualization.plots"),
        ("svmlab", "svmlab.questions.registry", "svmlab.content.soft_margin"),
        ("svmlab.grading", "svmlab.grading.gradebook", "svmlab.grading.reports.table"),
        ("svmlab.grading", "svmlab.grading.course", "svmlab.grading.jupyter_extension"),
    ],
)
def test_layer_violation_is_detected(package, earlier, later):
    assert find_layer_violations({earlier: {later}}, package) == [(earlier, later)]
    assert find_layer_violations({later: {earlier}}, package) == []


def test_imports_have_no_cycle():
    assert find_cycle(build_import_graph()) == set()


def test_import_cycle_is_detected():
    graph = build_import_graph() | {"svmlab.losses": {"svmlab.solution"}}  # solution.py imports losses.py
    assert find_cycle(graph) == {"svmlab.losses", "svmlab.solution"}


def test_import_and_fit_load_no_heavy_library():
    output = run_python("import sys, svmlab; print(*sys.modules); svmlab.fit([[0], [1]], [0, 1]); print(*sys.modules)")
    after_import, after_fit = (set(line.split()) for line in output.splitlines())
    assert "numpy" not in after_import
    assert "numpy" in after_fit
    assert not after_fit & {"matplotlib", "pandas", "sklearn", "nbgrader", "IPython"}


@pytest.mark.slow
def test_star_import_works_without_scikit_learn():
    # None in sys.modules makes the import fail.
    output = run_python("import sys; sys.modules['sklearn'] = None; from svmlab import *; print(*globals())")
    assert set(dir(svmlab)) - set(output.split()) == {"SoftMarginSVC"}


@pytest.mark.slow
def test_type_checker_infers_types_of_public_names(tmp_path):
    expressions = ["fit([[0], [1]], [0, 1]).gap", "no_such_name", "__version__", *dir(svmlab)]
    lines = ["import svmlab", *(f"reveal_type(svmlab.{expression})" for expression in expressions)]
    script = tmp_path / "user.py"
    script.write_text("\n".join(lines))
    command = [sys.executable, "-m", "mypy", "--no-implicit-reexport", script]
    report = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout

    gap_type, unknown_type, version_type, *public_types = re.findall(r'Revealed type is "(.+)"', report)
    assert gap_type.removeprefix("builtins.") == "float"
    assert version_type.removeprefix("builtins.") == "str"
    assert unknown_type == "Any"
    assert re.findall(r"user\.py:(\d+): error", report) == ["3"]  # the line of no_such_name
    assert len(public_types) == len(dir(svmlab))
    assert "Any" not in public_types


def parse_directory_tree(tree):
    """Return the paths of the directories in a listing that indents each level by two spaces, in its order."""
    paths = []
    ancestors = []
    for indentation, name in re.findall(r"^( *)(\w+)/", tree, re.MULTILINE):
        depth = len(indentation) // 2
        ancestors = [*ancestors[:depth], name]
        paths.append("/".join(ancestors))
    return paths


def test_tree_matches_contributing_page():
    tree = (ROOT / "docs/contributing.md").read_text(encoding="utf-8").split("```")[1]
    documented_paths = parse_directory_tree(tree)
    assert all((ROOT / path).is_dir() for path in documented_paths)

    files = [file for file in PACKAGE_DIRECTORY.rglob("*.*") if file.suffix != ".pyc"]
    actual_paths = {"/".join(file.parent.relative_to(ROOT).parts[:3]) for file in files}  # two levels below svmlab
    assert actual_paths == {path for path in documented_paths if path.startswith("svmlab")}

    top_level_modules = {file.stem for file in PACKAGE_DIRECTORY.glob("[!_]*.py")}
    assert top_level_modules == set(re.findall(r"(\w+)\.py", tree)) == MATHEMATICS

    for package in LAYERS_BY_PACKAGE:
        children = [get_child_name(path.replace("/", "."), package) for path in documented_paths]
        layer_indices = [get_layer_index(child, package) for child in children if child is not None]
        assert layer_indices == sorted(layer_indices)


def test_test_directories_mirror_package():
    directories = {file.parent.relative_to(ROOT / "tests") for file in ROOT.glob("tests/**/test_*.py")}
    unmatched_names = {directory.name for directory in directories if not (PACKAGE_DIRECTORY / directory).is_dir()}
    assert unmatched_names == {"stored"}
