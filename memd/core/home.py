"""The places inside a memd home."""

import os
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True)
class Home:
    path: Path
    socket: Path

    @classmethod
    def from_environment(cls) -> "Home":
        path = Path(os.environ.get("MEMD_HOME") or "~/.memd").expanduser().absolute()
        return cls(path, Path(os.environ.get("MEMD_SOCKET") or path / "memd.sock").expanduser().absolute())

    @property
    def lock(self) -> Path:
        return self.path / "memd.lock"

    @property
    def config(self) -> Path:
        return self.path / "config.toml"

    @property
    def global_root(self) -> Path:
        return self.path / "global"

    @property
    def projects(self) -> Path:
        return self.path / "projects"

    @property
    def state(self) -> Path:
        return self.path / "state"

    @property
    def index(self) -> Path:
        return self.path / "index"

    @property
    def log(self) -> Path:
        return self.path / "logs" / "memd.log"

    def turn_index(self, root_id: str) -> Path:
        return self.index / "turns" / f"{root_id}.sqlite"
