"""What an uninstall must know and cannot see in the files. It holds no copy of any."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from memd.core.home import Home
from memd.hosts.setup.parts import Notes


class Receipt(BaseModel):
    made: list[str] = []
    """Files and folders that did not exist before."""
    notes: dict[str, Notes] = {}
    """For each file with entries of memd's."""


def receipt_path(home: Home) -> Path:
    return home.state / "setup.json"


def read_receipt(home: Home) -> Receipt:
    """Without one, an uninstall still removes every entry, but leaves emptied files in place."""
    try:
        return Receipt.model_validate_json(receipt_path(home).read_bytes())
    except (OSError, ValidationError):
        return Receipt()
