"""A thread for slow background work, which no request and no shutdown waits for."""

import threading
from collections.abc import Callable

from memd.store.faults import Faults


class Worker:
    def __init__(self, name: str, step: Callable[[], bool], faults: Faults, wanted: threading.Event) -> None:
        """`step` does a bounded piece of work, and says whether there may be more."""
        self._name = name
        self._step = step
        self._faults = faults
        self._wanted = wanted
        self._stopped = False
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        self._wanted.set()

    def stop(self) -> None:
        """A step that waits for a model is abandoned: its work is done again after the next start."""
        self._stopped = True
        self.wake()
        if self._thread.is_alive():
            self._thread.join(1)

    def _run(self) -> None:
        while self._wanted.wait() and not self._stopped:
            self._wanted.clear()
            try:
                if self._step():
                    self.wake()
                self._faults.report(self._name, None)
            except Exception as error:
                self._faults.report(self._name, error)
