"""Where the user's shell says that each host's folder is. A daemon that systemd or another host started cannot tell."""

import os
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter

from memd.core.home import Home
from memd.hosts.host import Host
from memd.hosts.setup.installation import XDG_FOLDERS
from memd.hosts.table import HOSTS

VARIABLES = (*(host.home_variable for host in HOSTS), *XDG_FOLDERS)


def tell_daemon(home: Home) -> None:
    """For a command. A variable that was set once and no longer is stays, empty."""
    told, given = _told(home), {name: os.environ.get(name, "") for name in VARIABLES}
    kept = {name: value for name, value in given.items() if value or name in told}
    _save(home, {name: value and str(Path(value).expanduser().absolute()) for name, value in kept.items()})


def forget(home: Home, host: Host) -> None:
    _save(home, {name: value for name, value in _told(home).items() if name != host.home_variable})


def _save(home: Home, variables: dict[str, str]) -> None:
    from memd.store.files import write_atomically

    if not variables:
        _file(home).unlink(missing_ok=True)
    elif variables != _told(home):
        write_atomically(_file(home), TypeAdapter(dict[str, str]).dump_json(variables), private=True)


def adopt(home: Home) -> None:
    """For the daemon."""
    for name, value in _told(home).items():
        if name in VARIABLES and value:
            os.environ[name] = value
        elif name in VARIABLES:
            os.environ.pop(name, None)


def _file(home: Home) -> Path:
    return home.path / "host-folders.json"


def _told(home: Home) -> dict[str, str]:
    with suppress(OSError, ValueError):
        data = _file(home).read_bytes()
        return TypeAdapter(dict[str, str]).validate_json(data)
    return {}
