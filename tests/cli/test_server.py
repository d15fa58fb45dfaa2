"""JupyterLab's kernels are encrypted, or the server does not start."""

import pytest
import zmq
from jupyter_client import KernelManager
from traitlets import TraitError
from traitlets.config import PyFileConfigLoader

from svmlab.cli import server
from svmlab.cli.main import main


@pytest.fixture
def pyzmq_without_curve(monkeypatch):
    monkeypatch.setattr(zmq, "has", lambda capability: capability != "curve")


def test_kernel_settings_are_invalid_without_curve(pyzmq_without_curve):
    config = PyFileConfigLoader(str(server.SETTINGS_DIRECTORY / "jupyter_config.py")).load_config()
    with pytest.raises(TraitError):
        KernelManager(config=config)


def test_lab_names_the_package_to_install_without_curve(pyzmq_without_curve, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("jupyterlab.labapp.LabApp.initialize_server", lambda **_: pytest.fail("the server started"))
    assert main(["lab", str(tmp_path), "--no-browser"]) == 1
    (message,) = capsys.readouterr().err.splitlines()
    assert "pip install" in message
    assert "pyzmq" in message
