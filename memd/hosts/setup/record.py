"""What an uninstall must know and cannot see in the files. It holds no copy of any."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from memd.core.home import Home
from memd.hosts.setup.parts import Notes


class SetupRecord(BaseModel):
    made: list[str] = []
    """Files and folders that did not exist before."""
    notes: dict[str, Notes] = {}
    """For each file with entries of memd's."""


def record_path(home: Home) -> Path:
    return home.state / "setup.json"


def read_record(home: Home) -> SetupRecord:
    """Without one, an uninstall still removes every entry, but leaves emptied files in place."""
    try:
        return SetupRecord.model_validate_json(record_path(home).read_bytes())
    except (OSError, ValidationError):
        return SetupRecord()
