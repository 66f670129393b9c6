"""A host's program as set-up found it. The daemon runs no other, and takes nothing from its own PATH."""

import os
import re
import shutil
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from pydantic import BaseModel

_SHARED = (
    *("HOME", "USER", "LOGNAME", "LANG", "XDG_*_HOME", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS"),
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "SSL_CERT_*", "NODE_EXTRA_CA_CERTS", "DO_NOT_TRACK"),
)
_ADDRESS = re.compile(r"(?i).*_(?:URL|PROXY)")


class Program(BaseModel, defer_build=True):
    path: str
    variables: dict[str, str]
    secrets: list[str]
    """Only the names. The values come from the daemon's environment, if they are there."""

    @classmethod
    def find(cls, name: str, variables: Iterable[str], keys: Iterable[str]) -> "Program | None":
        """`variables` and `keys` are globs of names."""
        path = os.pathsep.join(_lasting(folder) for folder in os.get_exec_path() if Path(folder).is_absolute())
        if not (found := shutil.which(name, path=path)):
            return None
        plain = _set([*_SHARED, *variables])
        secrets = {*_set(keys), *(name for name, value in plain.items() if _holds_secret(name, value))}
        kept = {name: value for name, value in plain.items() if name not in secrets}
        return cls(path=found, variables=kept | {"PATH": path}, secrets=sorted(secrets))

    def environment(self, own: Mapping[str, str]) -> dict[str, str]:
        """Not all of `own`: a daemon that a hook started has what one project's settings gave to its host."""
        addresses = [name for name in own if name in self.variables and name.endswith("_URL")]
        # Keys that stand beside another address are another provider's.
        foreign = any(own[name] != self.variables[name] for name in addresses)
        return self.variables | {name: own[name] for name in self.secrets if name in own and not foreign}

    def would_stray(self, environment: Mapping[str, str]) -> bool:
        """Whether it lacks an address, or every key to one: the question or the stored login would go elsewhere."""
        lacking = [name for name in self.secrets if name not in environment]
        has_address = any(name.endswith("_URL") for name in self.variables)
        return any(map(_ADDRESS.fullmatch, lacking)) or (has_address and bool(lacking) and lacking == self.secrets)


def _set(globs: Iterable[str]) -> dict[str, str]:
    globs = [glob.upper() for glob in globs]
    return {name: text for name, text in os.environ.items() if any(fnmatchcase(name.upper(), glob) for glob in globs)}


def _holds_secret(name: str, value: str) -> bool:
    from memd.text.secrets import mask  # Every command loads this module, and those patterns are slow to compile.

    return bool(_ADDRESS.fullmatch(name)) and ("@" in value or "?" in value or mask(value) != value)


def _lasting(folder: str) -> str:
    """Node's version managers put a link on PATH that ends with the login. Other links stay, to follow upgrades."""
    runtime = os.environ.get("XDG_RUNTIME_DIR")
    return os.path.realpath(folder) if runtime and Path(folder).is_relative_to(runtime) else folder
