"""The hosts' past transcripts, as turns to learn from."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path

from memd.core.errors import FormatError
from memd.hosts.lines import lines_of
from memd.hosts.table import HOSTS
from memd.hosts.transcripts import read_turns
from memd.transfer.importers import folders
from memd.transfer.pure.records import ImportedTurn, ImportSource, Provenance, Record, Skipped

FORMAT = "transcripts"
_LOGS = (".jsonl", ".jsonl.zstd", ".db")
_FIRST_LINES = 100
# The deepest is Codex's sessions/YYYY/MM/DD.
_DEPTH = 4
_HOST_FOLDER = re.compile(rf"/(?:{'|'.join(host.transcripts.subfolders for host in HOSTS)})\Z")


def recognises(path: Path) -> bool:
    return any(isinstance(file, Path) and not folders.leads_out(file, path) and _host(file) for file in _files(path))


def read(path: Path) -> Iterator[Record]:
    for file in _files(path):
        if isinstance(file, Skipped):
            yield file
        elif folders.leads_out(file, path):
            yield folders.skipped(file, folders.LEADS_OUT)
        elif file.parent.name == "subagents":
            yield folders.skipped(file, "It is a subagent's transcript, in which no person speaks.")
        elif host := _host(file):
            yield from _turns(host, file)
        else:
            titles = ", ".join(host.title for host in HOSTS)
            yield folders.skipped(file, f"It cannot be read as a conversation of a known host ({titles}).")


def find(project: Path | None) -> Iterator[ImportSource]:
    for host in HOSTS:
        for name, content in host.transcripts.folders.items():
            if recognises(folder := host.expand(name) if name.startswith("~/") else host.home() / name):
                yield ImportSource(str(folder), f"{host.title}'s {content}")


def first_lines(file: Path) -> Iterator[bytes]:
    """None of a file that cannot be read."""
    if folders.is_file(file):
        with suppress(OSError, FormatError):
            yield from lines_of(file, _FIRST_LINES)


def _turns(host: str, file: Path) -> Iterator[Record]:
    count = 0
    try:
        for turn in read_turns(host, file):
            count += 1
            yield ImportedTurn(Provenance(str(file), folder=turn.cwd), host, turn, keep=False, distill=True)
    except FormatError as error:
        yield folders.skipped(file, str(error), f"the rest of {file.name}" if count else "")
    else:
        if not count:
            yield folders.skipped(file, "It holds no finished turn that a person began.")


def _host(file: Path) -> str | None:
    for host in HOSTS if file.suffix == ".db" and folders.is_file(file) else ():
        if host.transcripts.database and host.transcripts.database.recognises(file):
            return host.name
    for line in first_lines(file):
        with suppress(ValueError, RecursionError):
            record = json.loads(line)
            for host in HOSTS:
                if host.transcripts.recognises(record):
                    return host.name
    return None


def _enters(folder: Path) -> bool:
    """Only the hosts' own layouts, so that a repository's test data is not taken for the user's past."""
    return bool(_HOST_FOLDER.search(f"/{folder.parent.name}/{folder.name}"))


def _files(path: Path) -> Iterator[Path | Skipped]:
    if not folders.is_folder(path):
        if path.suffix.lower() != ".md":
            yield path
        return
    found = (f for f in folders.walk(path, _enters, _DEPTH) if isinstance(f, Skipped) or f.name.endswith(_LOGS))
    for _, group in groupby(found, lambda file: file.parent if isinstance(file, Path) else None):
        files = list(group)
        paths = [file for file in files if isinstance(file, Path)]
        # A host may keep the old log when it moves a session to a newer format.
        older = {log for host in HOSTS for log in host.transcripts.newest_first(paths)[1:]}
        for file in files:
            if isinstance(file, Path) and file in older:
                yield folders.skipped(file, "A newer log holds this session.")
            else:
                yield file
