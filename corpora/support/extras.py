"""The optional dependencies: which modules each extra brings, and how to install it."""

from importlib.util import find_spec

from corpora.support.errors import InputError

_MODULES = {
    "benepar": ("benepar", "spacy", "transformers", "sentencepiece"),
    "encoders": ("transformers",),
    "images": ("PIL", "transformers"),
}


def install_command(extra: str) -> str:
    """What to type to get an extra."""
    return f"run in the project's folder: pip install '.[{extra}]'"


def require_extra(extra: str) -> None:
    """Stop, before any work is done, if an extra is not installed."""
    if missing := [module for module in _MODULES[extra] if find_spec(module) is None]:
        raise InputError(
            f"This needs the extra pcfg-transfer[{extra}], but {', '.join(missing)} cannot be "
            f"found. To install it, {install_command(extra)}"
        )
