"""memd's export: a JSON object for each memory. It carries the file itself, so unknown keys and comments survive."""

from pathlib import PurePosixPath
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from memd.core.errors import FormatError
from memd.core.memory import Scope, State
from memd.core.usage import Usage
from memd.store.pure.memory_file import parse
from memd.transfer.pure.records import ImportedMemory, Provenance

VERSION = 1


class ExportLine(BaseModel):
    memd: int = VERSION
    id: str
    scope: Scope
    shared: bool = False
    state: State
    text: str
    """For other programs. An import reads `content`."""
    file: str
    content: str
    usage: Usage = Usage()
    idle_days: int = 0

    def as_record(self) -> dict[str, Any]:
        return self.model_dump(mode="json")


def read_line(line: bytes, source: str) -> ImportedMemory:
    try:
        read = ExportLine.model_validate_json(line)
    except ValidationError as error:
        problem = error.errors(include_input=False)[0]
        raise FormatError(": ".join(map(str, (*problem["loc"], problem["msg"]))) + ".") from None
    if read.memd > VERSION:
        raise FormatError("It comes from a newer memd.", "Upgrade memd.")
    path = PurePosixPath(read.file)
    inside = len(path.parts) > 1 and path.parts[0] in ("memories", "archive") and path.stem == read.id
    if (
        not inside
        or "\0" in read.file
        or any(part.startswith(".") for part in path.parts)
        or path.suffix.lower() not in (".md", ".markdown")
    ):
        raise FormatError("Its `file` is not a memory's place in a root.")
    state: Literal["pending", "active"] = "pending" if read.state == "pending" else "active"
    return ImportedMemory(
        Provenance(source, "global" if read.scope == "global" else None),
        parse(read.id, read.content.encode()),
        state,
        usage=read.usage,
        idle_days=read.idle_days,
        verbatim=(str(path), read.content),
        shared=read.shared,
    )
