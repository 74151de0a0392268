"""The one error that means "the input is wrong", as opposed to "the program is wrong"."""

from importlib.util import find_spec
from os import PathLike

# The optional dependencies that each extra brings.
_MODULES = {
    "benepar": ("benepar", "spacy", "transformers", "sentencepiece"),
    "encoders": ("transformers",),
    "images": ("PIL", "transformers"),
}
INSTALL = "run in the project's folder: pip install '.[{}]'"


class InputError(ValueError):
    """Bad input or usage. The command line prints the message and exits with status 2."""


def located(path: str | PathLike[str], line: int | None, cause: str, remedy: str) -> InputError:
    """An error that names the file, the line if there is one, the cause and the remedy.

    >>> print(located("a.mrg", 3, "a bracket is never closed", "Add the missing ')'"))
    a.mrg, line 3: a bracket is never closed. Add the missing ')'.
    """
    place = str(path) if line is None else f"{path}, line {line}"
    return InputError(f"{place}: {cause}. {remedy}.")


def check_version(path: str | PathLike[str], found: object, known: int) -> None:
    """Refuse a stored file that a later release wrote."""
    if found not in range(1, known + 1):
        cause = f"its format version is {found}, and this release reads version {known}"
        raise located(path, None, cause, "Upgrade pcfg-transfer")


def excerpt(text: str, width: int = 40) -> str:
    """The start of a user's text, quoted so that it is safe to print."""
    text = text.strip()
    return repr(text if len(text) <= width else text[:width] + "…")


def visible(text: str) -> str:
    r"""A sentence with its invisible characters spelt out, and cut short if it fills a screen.

    >>> print(visible("a\u200bb\x10"))
    a\u200bb\x10
    """
    text = text if len(text) <= 2000 else text[:2000] + "…"
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def require_extra(extra: str) -> None:
    """Stop, before any work is done, if an extra is not installed."""
    if missing := [module for module in _MODULES[extra] if find_spec(module) is None]:
        raise InputError(
            f"This needs the extra pcfg-transfer[{extra}], but {', '.join(missing)} cannot be "
            f"found. To install it, {INSTALL.format(extra)}"
        )
