"""Settings that follow config.toml while the daemon runs."""

import os
from pathlib import Path

from memd.core.errors import MemdError
from memd.core.settings import Settings
from memd.store.config import load_settings
from memd.store.faults import Faults
from memd.store.folder import signature_of


class LiveSettings:
    """A bad file stops a start. Saved later, it is a fault, and the last good settings stay."""

    def __init__(self, path: Path, faults: Faults) -> None:
        self._path = path
        self._faults = faults
        self._signature = signature_of(path)
        self._settings = load_settings(path, os.environ)

    def __call__(self) -> Settings:
        if (current := signature_of(self._path)) != self._signature:
            try:
                self._settings = load_settings(self._path, os.environ)
                self._faults.report("settings", None, str(self._path))
            except MemdError as error:
                self._faults.report("settings", error, str(self._path))
            self._signature = current
        return self._settings
