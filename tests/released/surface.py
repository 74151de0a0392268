"""What a release's docs show of its names, options and JSON keys, as plain data.

To record a release, unpack it and run this file as a script with that folder on ``PYTHONPATH``.
"""

import dataclasses
import inspect
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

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


def _parameters(function):
    """Those that may be given by position, in order; then the others."""
    found = [
        each for each in inspect.signature(function).parameters.values() if each.name != "self"
    ]
    return {
        "positional": [p.name for p in found if p.kind is not p.KEYWORD_ONLY],
        "keywords": [p.name for p in found if p.kind is p.KEYWORD_ONLY],
        "required": [p.name for p in found if p.default is p.empty and p.kind is not p.VAR_KEYWORD],
    }


def _is_method(member):
    return inspect.isfunction(member) or inspect.ismethod(member)


def names():
    """Each exported name and each method, with its parameters if it has any."""
    found = {}
    for module in (analysis, corpora, parser, parser.chart, reports):
        for name in module.__all__:
            value, place = getattr(module, name), f"{module.__name__}.{name}"
            has_parameters = inspect.isfunction(value) or dataclasses.is_dataclass(value)
            found[place] = _parameters(value) if has_parameters else {}
            for member, method in inspect.getmembers(value, _is_method):
                if inspect.isclass(value) and member in vars(value) and member[0] != "_":
                    found[f"{place}.{member}"] = _parameters(method)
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


def json_keys(text):
    """The keys of a command's JSON, and those of the rows under each."""
    document = json.loads(text)
    return {key: list(rows[0]) if isinstance(rows, list) else [] for key, rows in document.items()}


def _record():
    root, model = Path(analysis.__file__).parent.parent, Path("tests/stored/version-1/learned")
    docs = "".join(page.read_text() for page in [root / "README.md", *root.glob("docs/*.md")])
    shown = set(re.findall(r"[\w-]+", " ".join(re.findall(r"```.*?```|`.*?`", docs, re.S))))
    with tempfile.TemporaryDirectory() as folder:
        os.symlink(model.resolve(), f"{folder}/learned")  # noqa: PTH211

        def call(command):
            program = [sys.executable, "-c", "from analysis.cli import main; main()"]
            return subprocess.check_output([*program, *command.split()], cwd=folder)

        call(EXPORT)
        keys = {each: json_keys(call(f"{each} --format json")) for each in JSON_COMMANDS}
    return {
        "names": {k: v for k, v in names().items() if shown >= set(k.split(".")[1:])},
        "commands": {
            c: {o: v for o, v in each.items() if o in shown} for c, each in commands().items()
        },
        "json": {
            command: {table: [*filter(shown.__contains__, row)] for table, row in found.items()}
            for command, found in keys.items()
        },
    }


if __name__ == "__main__":
    print(json.dumps(_record()).replace("}, ", "},\n"))
