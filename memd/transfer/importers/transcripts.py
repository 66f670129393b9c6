"""Past transcripts of Claude Code, Codex and dsh, as turns to learn from."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby, islice
from pathlib import Path

from memd.core.errors import FormatError
from memd.hosts.transcripts import plain_lines, read_turns, zstd_lines
from memd.transfer.importers import host_folders as folders
from memd.transfer.pure.records import ImportedTurn, ImportSource, Provenance, Record, Skipped

_FIRST_LINES = 100
# The deepest is Codex's sessions/YYYY/MM/DD.
_DEPTH = 4
_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_HOST_FOLDER = re.compile(rf"projects|sessions|archived_sessions|subagents|\d{{2}}|\d{{4}}|-.*|(?:session-)?{_UUID}")
_DSH_LOG = re.compile(r"session\.v(\d{1,9})\.jsonl(?:\.zstd)?")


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
            yield folders.skipped(file, "It cannot be read as a conversation in dsh, Claude Code or Codex.")


def find(home: Path, dsh_home: Path, project: Path | None) -> Iterator[ImportSource]:
    places = {
        dsh_home / "sessions": "dsh's past sessions",
        folders.claude_home(home) / "projects": "Claude Code's past sessions, with its auto-memory",
        folders.codex_home(home) / "sessions": "Codex's past sessions",
        folders.codex_home(home) / "archived_sessions": "Codex's archived sessions",
    }
    return (ImportSource(str(folder), description) for folder, description in places.items() if recognises(folder))


def first_lines(file: Path) -> Iterator[bytes]:
    """None of a file that cannot be read."""
    if folders.is_file(file):
        with suppress(OSError, FormatError):
            yield from islice(zstd_lines(file) if file.suffix == ".zstd" else plain_lines(file), _FIRST_LINES)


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
    for line in first_lines(file):
        with suppress(ValueError, RecursionError):
            match json.loads(line):
                case {"type": "session_meta", "payload": dict()}:
                    return "codex"
                case {"type": "session", "id": str(), "createdAt": int()}:
                    return "dsh"
                case {"type": "user" | "assistant", "sessionId": str(), "message": dict()}:
                    return "claude-code"
    return None


def _is_log(file: Path) -> bool:
    return file.name.endswith((".jsonl", ".jsonl.zstd"))


def _enters(folder: Path) -> bool:
    """Only the hosts' own layouts, so that a repository's test data is not taken for the user's past."""
    return bool(_HOST_FOLDER.fullmatch(folder.name)) or folder.parent.name.startswith("--")


def _files(path: Path) -> Iterator[Path | Skipped]:
    if not folders.is_folder(path):
        if path.suffix.lower() != ".md":
            yield path
        return
    found = (file for file in folders.walk(path, _enters, _DEPTH) if isinstance(file, Skipped) or _is_log(file))
    for _, group in groupby(found, lambda file: file.parent if isinstance(file, Path) else None):
        files = list(group)
        # dsh keeps the old log when it moves a session to a newer format.
        versions = {f: int(name[1]) for f in files if isinstance(f, Path) and (name := _DSH_LOG.fullmatch(f.name))}
        newest = max(versions, key=versions.__getitem__, default=None)
        for file in files:
            if isinstance(file, Path) and file in versions and file != newest:
                yield folders.skipped(file, "A newer log holds this session.")
            else:
                yield file
