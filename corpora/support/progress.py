"""Progress on standard error: a bar on a terminal, and an occasional line in a log."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

logger = logging.getLogger(__name__)
_SECONDS_BETWEEN_LINES = 15
Advance = Callable[[int], None]


@contextmanager
def progress(description: str, total: int, unit: str) -> Iterator[Advance]:
    """Yield a function that advances the display by so many units, with speed and time left.

    Work that takes under a second shows nothing.
    """
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import BarColumn, Progress, TaskProgressColumn

    console = Console(stderr=True)
    columns = ("{task.description}", BarColumn(), TaskProgressColumn(), "{task.fields[pace]}")
    hidden = not console.is_terminal
    bar = Progress(*columns, console=console, transient=True, redirect_stdout=False, disable=hidden)
    task = bar.add_task(escape(description), total=total, pace="")
    started = last_line = time.monotonic()
    done = 0

    def advance(units: int) -> None:
        nonlocal done, last_line
        done += units
        now = time.monotonic()
        speed = max(done, 1) / max(now - started, 1e-9)
        left = timedelta(seconds=round(max(total - done, 0) / speed))
        pace = f"{speed:,.0f} {unit}/s, {left} left"
        bar.update(task, completed=done, pace=pace)
        if now - started >= 1:
            bar.start()
        if bar.disable and now - last_line >= _SECONDS_BETWEEN_LINES:
            logger.info("%s: %d of %d, %s", description, done, total, pace)
            last_line = now

    try:
        yield advance
    finally:
        bar.stop()
