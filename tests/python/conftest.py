"""Tests the package of the build that HPP_BUILD names, or else the one that is installed."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest


def pytest_configure(config):
    if build := os.environ.get("HPP_BUILD"):
        stage = tempfile.TemporaryDirectory()
        config.add_cleanup(stage.cleanup)
        command = ["meson", "install", "--quiet", "--no-rebuild", "--tags", "python-runtime"]
        subprocess.run([*command, "-C", build, "--destdir", stage.name], check=True)
        sys.path.insert(0, str(next(Path(stage.name).glob("**/hpp/py.typed")).parents[1]))


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
