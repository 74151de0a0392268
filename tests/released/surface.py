"""The public surface as plain data. Run as a script, this prints the record of a release."""

import dataclasses
import inspect
import json
import os
import subprocess
import sys
import tempfile

import typer

import analysis
import corpora
import parser
import reports
from analysis.cli import app

NEWS = "--gold sample/news --pred trees.txt"
JSON_COMMANDS = (
    "corpus list",
    "corpus stats sample/news",
    f"evaluate {NEWS} --bootstrap 9",
    f"perm {NEWS} --shuffles 5",
    f"compare {NEWS} --baseline right",
    f"buckets {NEWS} --edges 9,12",
    "overlap --source sample/email --target sample/news --uncovered 2",
    "overlap --source sample/email --source sample/fiction --target sample/news --equal-size",
    "correlate --source sample --pred sample/news=trees.txt",
    "grammar --model learned --top 1",
)
EXPORT = "corpus export sample/news --out trees.txt"


def _plain(default):
    if default is inspect.Parameter.empty:
        return "required"
    return repr(default) if isinstance(default, str | int | float | tuple | None) else "optional"


def _parameters(function):
    found = inspect.signature(function).parameters.values()
    return {
        "positional": [p.name for p in found if p.kind is not p.KEYWORD_ONLY],
        "defaults": {p.name: _plain(p.default) for p in found},
    }


def _is_method(member):
    return inspect.isfunction(member) or inspect.ismethod(member)


def functions():
    """Each public function, method and data class, with its parameters."""
    found = {}
    for module in (analysis, corpora, parser, parser.chart, reports):
        for name in module.__all__:
            value, place = getattr(module, name), f"{module.__name__}.{name}"
            if inspect.isfunction(value) or dataclasses.is_dataclass(value):
                found[place] = _parameters(value)
            for member in vars(value) if inspect.isclass(value) else ():
                if not member.startswith("_") and _is_method(getattr(value, member)):
                    found[f"{place}.{member}"] = _parameters(getattr(value, member))
    return found


def names():
    """Each public name, with a class's own public attributes."""
    found = []
    for module in (analysis, corpora, parser, parser.chart, reports):
        for name in module.__all__:
            value = getattr(module, name)
            members = vars(value) if inspect.isclass(value) else ()
            found.append(f"{module.__name__}.{name}")
            found += [f"{module.__name__}.{name}.{m}" for m in members if not m.startswith("_")]
    return found


def commands(group=None, prefix=""):
    """Each command's options and arguments, and which of them are required."""
    found = {}
    for name, command in (group or typer.main.get_command(app)).commands.items():
        if hasattr(command, "commands"):
            found |= commands(command, f"{name} ")
        else:
            found[prefix + name] = {
                option: "required" if each.required else "optional"
                for each in command.params
                for option in each.opts
            }
    return found


def presets():
    return {
        f"{model} {preset}": parser.resolve_settings(model, preset).model_dump(mode="json")
        for model, preset in (("c-pcfg", "paper"), ("vc-pcfg", "quick"), ("c-pcfg", "demo"))
    }


def json_keys(text):
    """The keys of a command's JSON, and those of the rows under each."""
    document = json.loads(text)
    return {key: list(rows[0]) if isinstance(rows, list) else [] for key, rows in document.items()}


def _record(model):
    with tempfile.TemporaryDirectory() as folder:
        os.symlink(model, f"{folder}/learned")  # noqa: PTH211

        def call(command):
            program = [sys.executable, "-c", "from analysis.cli import main; main()"]
            return subprocess.check_output([*program, *command.split()], cwd=folder)

        call(EXPORT)
        keys = {each: json_keys(call(f"{each} --format json")) for each in JSON_COMMANDS}
    record = {"names": names(), "functions": functions(), "commands": commands()}
    return record | {"presets": presets(), "json": keys}


if __name__ == "__main__":
    print(json.dumps(_record(sys.argv[1]), ensure_ascii=False))
