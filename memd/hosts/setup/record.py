"""What set-up must remember and cannot see in the hosts' files. It holds no copy of any, and no secret."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from memd.core.home import Home
from memd.hosts.asking.program import Program
from memd.hosts.setup.parts import Notes
from memd.store.files import write_atomically


class SetupRecord(BaseModel, defer_build=True):
    made: list[str] = []
    """Files and folders that did not exist before."""
    notes: dict[str, Notes] = {}
    """For each file with entries of memd's."""
    programs: dict[str, Program] = {}
    """For each host whose model the daemon may ask."""
    declined: list[str] = []
    """The hosts whose model the user would not lend."""


def record_path(home: Home) -> Path:
    return home.state / "setup.json"


def read_record(home: Home) -> SetupRecord:
    """Without one, an uninstall still removes every entry, but leaves emptied files in place."""
    try:
        return SetupRecord.model_validate_json(record_path(home).read_bytes())
    except (OSError, ValidationError):
        return SetupRecord()


def save_record(record: SetupRecord, home: Home) -> None:
    write_atomically(record_path(home), record.model_dump_json(indent=2).encode(), private=True)
