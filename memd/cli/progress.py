"""A progress bar for a long call, fed by asking the daemon on a second connection."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from memd.cli.output import stderr
from memd.core.errors import MemdError

_POLL_SECONDS = 0.25


@contextmanager
def progress_bar(label: str, ask: Callable[[], tuple[int, int | None] | None]) -> Iterator[None]:
    """`ask` gives how much is done, and of how much if that is known."""
    if not stderr.is_terminal:
        yield
        return
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    finished = threading.Event()
    bar = Progress(label, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), console=stderr, transient=True)
    task = bar.add_task("", total=None)

    def poll() -> None:
        while not finished.wait(_POLL_SECONDS):
            # If the daemon is in trouble, the main call says so.
            with suppress(MemdError):
                if state := ask():
                    bar.update(task, completed=state[0], total=state[1])

    threading.Thread(target=poll, daemon=True).start()
    with bar:
        try:
            yield
        finally:
            finished.set()
