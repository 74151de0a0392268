import shutil

import pytest


@pytest.fixture(autouse=True)
def stored(request, tmp_path, monkeypatch):
    """Work in a copy of the folder that the test's module names as ``STORED``."""
    folder = shutil.copytree(request.path.with_name(request.module.STORED), tmp_path / "stored")
    monkeypatch.chdir(folder)
    monkeypatch.setenv("ANALYSIS_HOME", str(folder / "home"))
