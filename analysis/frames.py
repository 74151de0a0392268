"""What every analysis shares: checked counts, a signed frame, and its rows as plain values."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from analysis.signature import signature
from corpora import InputError


def require_at_least(minimum: int, **settings: int | None) -> None:
    """Refuse a count or a seed that is too small."""
    for name, value in settings.items():
        if value is not None and value < minimum:
            raise InputError(f"{name} must be at least {minimum}, not {value}.")


def signed(frame: pd.DataFrame, notes: Iterable[str] = (), **settings: object) -> pd.DataFrame:
    """The frame, with ``attrs["signature"]`` and ``attrs["notes"]`` set."""
    frame = frame.reset_index(drop=True)
    frame.attrs = {"signature": signature(**settings), "notes": list(dict.fromkeys(notes))}
    return frame


def merged_signature(parts: Sequence[Mapping[str, object]], **settings: object) -> str:
    """One signature for several domains, with each one's value of a setting where they differ."""
    keys = dict.fromkeys(key for each in parts for key in each if each[key] is not None)
    values = {k: ",".join(dict.fromkeys(str(each.get(k)) for each in parts)) for k in keys}
    return signature(**values | settings)


def joined(frames: Sequence[pd.DataFrame], **settings: object) -> pd.DataFrame:
    """Signed frames of several domains as one."""
    stated = [each.attrs["signature"].split("|")[:-1] for each in frames]
    frame = pd.concat(frames, ignore_index=True)
    frame.attrs = {
        "signature": merged_signature(
            [dict(p.split(":", 1) for p in s) for s in stated], **settings
        ),
        "notes": list(dict.fromkeys(note for each in frames for note in each.attrs["notes"])),
    }
    return frame


def derived(frame: pd.DataFrame, origin: pd.DataFrame, **settings: object) -> pd.DataFrame:
    """A frame computed from another, whose notes and settings it takes on."""
    frame = signed(frame, origin.attrs.get("notes", ()), **settings)
    if earlier := origin.attrs.get("signature", "").rpartition("|")[0]:
        frame.attrs["signature"] = f"{earlier}|{frame.attrs['signature']}"
    return frame


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """Rows that JSON can hold: unrounded, and ``None`` where a value is undefined."""
    return frame.astype(object).where(frame.notna(), None).to_dict("records")
