"""pyproject.toml, constraints.txt, environment.yml and the manual agree on versions."""

import re
import runpy
import tomllib
from importlib.metadata import distributions

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from tests.classroom import ROOT

PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
OLDEST_PYTHON = PYPROJECT["project"]["requires-python"].removeprefix(">=")
NEWEST_PYTHON = (ROOT / ".python-version").read_text(encoding="utf-8").strip()
PLATFORMS = [
    {"sys_platform": "linux", "os_name": "posix", "platform_machine": "x86_64"},
    {"sys_platform": "darwin", "os_name": "posix", "platform_machine": "arm64"},
    {"sys_platform": "darwin", "os_name": "posix", "platform_machine": "x86_64"},
    {"sys_platform": "win32", "os_name": "nt", "platform_machine": "AMD64"},
]


def select_requirements(lines, environment):
    """Return the requirements among `lines` whose markers hold in `environment`."""
    requirements = [Requirement(line) for line in lines]
    return [item for item in requirements if item.marker is None or item.marker.evaluate(environment)]


def read_pins(environment):
    """Return {package: version} from constraints.txt, for the marker variables in `environment`."""
    lines = (ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines()
    pins = {}
    for requirement in select_requirements([line for line in lines if not line.startswith("#")], environment):
        (specifier,) = requirement.specifier  # a URL or an option fails here, or in the parser
        assert specifier.operator == "=="
        assert requirement.name not in pins
        pins[requirement.name] = specifier.version
    return pins


def assert_satisfied(requirement, pins):
    name = canonicalize_name(requirement.name)
    advice = f"constraints.txt does not satisfy {requirement}; run .ci/update-constraints"
    assert name in pins, advice
    assert requirement.specifier.contains(pins[name], prereleases=True), advice


@pytest.mark.parametrize("python_version", [OLDEST_PYTHON, NEWEST_PYTHON])
@pytest.mark.parametrize("platform", PLATFORMS, ids=lambda platform: "-".join(platform.values()))
def test_pins_satisfy_pyproject(platform, python_version):
    environment = platform | {"python_version": python_version, "python_full_version": f"{python_version}.0"}
    lines = [*PYPROJECT["build-system"]["requires"], *PYPROJECT["project"]["dependencies"]]
    for extra_lines in PYPROJECT["project"]["optional-dependencies"].values():
        lines += extra_lines
    pins = read_pins(environment)
    for requirement in select_requirements(lines, environment):
        if requirement.name != "svmlab":
            assert_satisfied(requirement, pins)


def test_dependencies_of_pinned_packages_are_pinned():
    pins = read_pins({})
    pinned_distributions = [item for item in distributions() if pins.get(canonicalize_name(item.name)) == item.version]
    assert pinned_distributions
    for distribution in pinned_distributions:
        for requirement in select_requirements(distribution.requires or [], {"extra": ""}):
            assert_satisfied(requirement, pins)


@pytest.mark.parametrize("page", ["README.md", "README.fa.md", "docs/students.md"])
def test_manual_states_the_supported_python_range(page):
    text = (ROOT / page).read_text(encoding="utf-8")
    assert set(re.findall(r"(3\.\d+) (?:to|تا) (3\.\d+)", text)) == {(OLDEST_PYTHON, NEWEST_PYTHON)}


def test_conda_environment_has_the_supported_python_range():
    dependencies = yaml.safe_load((ROOT / "environment.yml").read_bytes())["dependencies"]
    specifiers = SpecifierSet(dependencies[0].removeprefix("python"))
    allowed_versions = list(specifiers.filter(f"3.{minor}" for minor in range(30)))
    assert (allowed_versions[0], allowed_versions[-1]) == (OLDEST_PYTHON, NEWEST_PYTHON)


def test_run_script_falls_back_as_far_as_requires_python():
    minor_version = runpy.run_path(str(ROOT / "run.py"))["OLDEST_MINOR_VERSION"]
    assert f"3.{minor_version}" == OLDEST_PYTHON
