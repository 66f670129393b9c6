"""What the hook does when no daemon answers. It stands apart so that the hook need not compile it every time."""

import fcntl
import hashlib
import json
import os
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

# The daemon deletes this file once it listens, so its length counts the starts that failed in a row.
ATTEMPTS_FILE = "start-attempts"
FIRST_PAUSE_SECONDS = 5
LONGEST_PAUSE_SECONDS = 600
# Shims wait only while the file holds just STARTED. The one that sees that start fail puts FAILED in its place.
STARTED, FAILED = b".", b"!"
POLL_SECONDS = 0.01
AWAITED_EVENTS = ("SessionStart", "SubagentStart", "UserPromptSubmit", "PreToolUse")


def note_missed(home: str, host: str, payload: bytes) -> None:
    """Leaves word of the transcript. The daemon reads from the note's time, so the first note stays."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        event = json.loads(payload.decode(errors="replace"))
        if event["hook_event_name"] not in ("UserPromptSubmit", "Stop") or event.get("agent_id"):
            return
        if not event["transcript_path"] or not (_autostarts() or Path(home).is_dir()):
            return
        transcript, folder = Path(event["transcript_path"]).absolute(), Path(home) / "missed"
        Path(home).mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(mode=0o700, exist_ok=True)
        path = folder / f"{hashlib.sha256(bytes(transcript)).hexdigest()[:32]}.json"
        with open(path, "x", opener=lambda name, flags: os.open(name, flags, 0o600)) as note:
            json.dump({"host": host, "transcript": str(transcript)}, note)


def daemon_absent(home: str, address: str, host: str, payload: bytes, deadline: float) -> bool:
    """Starts one. True once it listens, if this moment is worth the wait."""
    if not (waits := _is_worth_waiting(payload)):
        # First, so that the daemon finds the note when it starts.
        note_missed(home, host, payload)
    if not _autostarts():
        return False
    try:
        daemon = _start(home, address) if _may_try(Path(home)) else None
        return waits and _await_socket(address, Path(home, ATTEMPTS_FILE), daemon, deadline)
    except OSError:
        return False


def _is_worth_waiting(payload: bytes) -> bool:
    with suppress(ValueError, LookupError, TypeError):
        return json.loads(payload.decode(errors="replace"))["hook_event_name"] in AWAITED_EVENTS
    return False


def _autostarts() -> bool:
    return os.environ.get("MEMD_AUTOSTART") != "0"


def _may_try(home: Path) -> bool:
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (home / ATTEMPTS_FILE).open("ab") as attempts:
        # Two hooks at once would count as a start that had failed.
        fcntl.flock(attempts, fcntl.LOCK_EX)
        status = os.fstat(attempts.fileno())
        pause = min(FIRST_PAUSE_SECONDS * 2 ** min(status.st_size - 1, 16), LONGEST_PAUSE_SECONDS)
        if status.st_size and abs(time.time() - status.st_mtime) < pause:
            return False
        attempts.write(STARTED)
    return True


def _start(home: str, address: str) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "memd", "serve"],
        env={**os.environ, "MEMD_HOME": str(Path(home).absolute()), "MEMD_SOCKET": str(Path(address).absolute())},
        cwd="/",
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def _await_socket(address: str, attempts: Path, daemon: subprocess.Popen[bytes] | None, deadline: float) -> bool:
    while time.monotonic() < deadline:
        # Asked first, as a daemon listens before it deletes the file. Ours ends if another was quicker.
        ended, is_first_try = daemon is not None and daemon.poll() is not None, _read(attempts) == STARTED
        with socket.socket(socket.AF_UNIX) as probe:
            probe.setblocking(False)
            if probe.connect_ex(address) == 0:
                return True
        if ended and is_first_try:
            attempts.write_bytes(FAILED)
        if ended or not is_first_try:
            return False
        time.sleep(POLL_SECONDS)
    return False


def _read(attempts: Path) -> bytes:
    with suppress(FileNotFoundError):
        return attempts.read_bytes()
    return b""
