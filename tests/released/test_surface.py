"""A program written against a release keeps working: things may be added, and never taken away."""

import json
import shutil
from pathlib import Path

import pytest

from tests.conftest import ROOT
from tests.released import surface

RECORDS = sorted(Path(__file__).parent.glob("*.json"))


@pytest.fixture(params=RECORDS, ids=Path.stem.fget)
def released(request):
    return json.loads(request.param.read_text(encoding="utf-8"))


def kept(old, new):
    """What ``new`` has in the places of ``old``, and whatever it requires besides."""
    return {key: value for key, value in new.items() if key in old or value == "required"}


def test_names(released):
    assert set(released["names"]) <= set(surface.names())


def test_functions_keep_their_arguments(released):
    now = surface.functions()
    for name, old in released["functions"].items():
        assert now[name]["positional"][: len(old["positional"])] == old["positional"], name
        relaxed = {key: "required" for key, value in old["defaults"].items() if value == "required"}
        assert relaxed.keys() <= now[name]["defaults"].keys(), name
        assert kept(old["defaults"], now[name]["defaults"]) | relaxed == old["defaults"], name


def test_commands_keep_their_options(released):
    now = surface.commands()
    for name, old in released["commands"].items():
        assert old.keys() <= now[name].keys(), name
        required = {option for option, default in now[name].items() if default == "required"}
        assert all(old.get(option) == "required" for option in required), name


def test_presets_keep_their_values(released):
    now = surface.presets()
    for name, old in released["presets"].items():
        assert kept(old, now[name]) == old, name


def test_json_keeps_its_keys(released, run, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "tests/stored/version-1/learned", tmp_path / "learned")
    monkeypatch.chdir(tmp_path)
    run(*surface.EXPORT.split())
    for command, old in released["json"].items():
        now = surface.json_keys(run(*command.split(), "--format", "json").out)
        for key, columns in old.items():
            assert set(columns) <= set(now[key]), command
