"""Without the extra `lab`, a command that needs it prints the command that installs it."""

from importlib.metadata import PackageNotFoundError, version

import pytest

from svmlab import datasets
from svmlab.cli import extras
from svmlab.cli.main import main


def get_colab_version(name):
    """Mock `importlib.metadata.version` for Colab, which has no nbgrader and an old ipykernel."""
    if name == "nbgrader":
        raise PackageNotFoundError(name)
    return "6.17.1" if name == "ipykernel" else version(name)


@pytest.mark.parametrize("command", [["lab", "work"], ["course", "work"], ["grade", "soft_margin"]])
def test_error_names_unmet_requirements_and_install_command(command, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(extras, "version", get_colab_version)
    assert main(command) == 1
    message = capsys.readouterr().err
    assert "ipykernel, nbgrader" in message
    assert '-m pip install "svmlab[lab]"' in message
    assert not list(tmp_path.iterdir())


def test_fit_command_needs_no_extra(monkeypatch):
    monkeypatch.setattr(extras, "version", get_colab_version)
    options = "--label species --classes Gentoo --text drop --missing drop"
    assert main(["fit", str(datasets.penguins_file()), *options.split()]) == 0
