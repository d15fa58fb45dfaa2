"""Checks that the requirements of one of svmlab's optional extras are installed."""

import sys
from importlib.metadata import PackageNotFoundError, requires, version

from packaging.requirements import Requirement


def require_extra(extra: str) -> None:
    """Raise ValueError, with the command that installs `extra`, if one of its requirements is missing or too old.

    Versions matter because an older JupyterLab would start, but leave its kernels' traffic unencrypted.
    """
    unmet_names = [requirement.name for requirement in _list_requirements(extra) if not _is_installed(requirement)]
    if unmet_names:
        command = format_pip_install(f'"svmlab[{extra}]"')
        raise ValueError(
            f"This command needs the extra '{extra}' (missing or too old: {', '.join(unmet_names)}). "
            f"Install it with: {command}"
        )


def format_pip_install(arguments: str) -> str:
    """Return the shell command that runs `pip install ARGUMENTS` in this environment."""
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    return f"{python} -m pip install {arguments}"


def _list_requirements(extra: str) -> list[Requirement]:
    """Return the requirements that `extra` adds on this platform."""
    requirements = [Requirement(line) for line in requires("svmlab") or []]
    return [
        requirement
        for requirement in requirements
        if requirement.marker and requirement.marker.evaluate({"extra": extra})
    ]


def _is_installed(requirement: Requirement) -> bool:
    """Return True if the package is installed in a version that `requirement` allows."""
    try:
        installed_version = version(requirement.name)
    except PackageNotFoundError:
        return False
    return requirement.specifier.contains(installed_version, prereleases=True)
