"""The reference of the commands, from the code itself."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import typer

from analysis.cli import app

_SHARED_BY = 3
_SCORING = "`--gold` `--pred` `--baseline` `--min-length` `--max-length` `--seed`"
_SCORING += " `--convention`, `--params` `--labelled`"
_OUTPUT = "`--format` `--out` `--plot`"


def commands(group: Any = None, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, command in (group or typer.main.get_command(app)).commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{name} ")
        else:
            yield prefix + name, command


def options() -> str:
    """Each command with its options. One that several share is explained once, at the top."""
    listed = {name: [(_name(p), p) for p in command.params] for name, command in commands()}
    uses = Counter((name, p.help) for each in listed.values() for name, p in each)
    shared = {name: help for (name, help), n in uses.most_common()[::-1] if n >= _SHARED_BY}
    reading = {n for each in listed.values() for n, p in each if p.rich_help_panel == "Reading"}
    lines = ["| shared option | meaning |", "|---|---|"]
    lines += [f"| `{name}` | {shared[name]} |" for name in sorted(shared.keys() - reading)]
    lines += ["", f"*Scoring* stands for {_SCORING}, and *output* for {_OUTPUT}."]
    for name, command in commands():
        own = [(n, p) for n, p in listed[name] if n not in reading]
        common = [f"`{n}`" for n, p in own if shared.get(n) == p.help]
        takes = f" It shares {' '.join(common)}." * bool(common)
        takes = takes.replace(_SCORING, "*scoring*").replace(_OUTPUT, "*output*")
        lines += ["", f"**`analysis {name}`**: {_summary(command)}{takes}", ""]
        lines += [f"- `{n}`{_default(p)}: {p.help}" for n, p in own if shared.get(n) != p.help]
    return "\n\n" + "\n".join(lines).replace("\n\n\n", "\n\n").strip() + "\n\n"


def _name(option: Any) -> str:
    is_argument = option.param_type_name == "argument"
    return option.name.upper() if is_argument else "`, `".join(option.opts)


def _summary(command: Any) -> str:
    return " ".join(command.help.partition("\n\n")[0].split())


def _default(option: Any) -> str:
    value = getattr(option.default, "value", option.default)
    return f" ({value})" if value and isinstance(value, str | int) else ""
