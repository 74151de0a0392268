"""The optional dependencies: installing each set of them, and keeping them quiet."""

from collections.abc import Iterator
from contextlib import contextmanager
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


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """Hide the advice that transformers has for programmers, which a user cannot act on."""
    from transformers.utils import logging

    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
