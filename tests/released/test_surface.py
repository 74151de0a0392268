"""A program written against a release keeps working: what goes has an upgrade step."""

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


def test_names_keep_their_arguments_or_have_an_upgrade_step(released):
    now, changes = surface.names(), (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
    for name, old in released["names"].items():
        if name not in now:
            assert f"{name.rpartition('.')[2]}`" in changes, name
        elif old:
            assert now[name]["positional"][: len(old["positional"])] == old["positional"], name
            taken = now["corpora.Reading" if name == "corpora.reading_options" else name]
            assert set(old["keywords"]) <= {*taken["keywords"], *taken["positional"]}, name
            assert set(now[name]["required"]) <= set(old["required"]), name


def test_commands_keep_their_options(released):
    now = surface.commands()
    for name, old in released["commands"].items():
        assert old.keys() <= now[name].keys(), name
        required = {option for option, default in now[name].items() if default == "required"}
        assert all(old.get(option, "required") == "required" for option in required), name
        assert {option for option in required if option[0] == "-"} <= old.keys(), name


def test_json_keeps_its_keys(released, run, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "tests/stored/version-1/learned", tmp_path / "learned")
    monkeypatch.chdir(tmp_path)
    run(*surface.EXPORT.split())
    for command, old in released["json"].items():
        now = surface.json_keys(run(*command.split(), "--format", "json").out)
        for key, columns in old.items():
            assert set(columns) <= set(now[key]), command
