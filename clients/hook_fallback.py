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
AWAITED = ("session_start", "prompt", "tool_start")
TURN_EDGES = ("prompt", "turn_end")
MOST_WARNED = 200


class Moment:
    """A hook's input in memd's words, by the host's outline in hosts.json. What cannot be read is empty."""

    def __init__(self, host: str, payload: bytes) -> None:
        self.host, given = host, {}
        outline = json.loads(Path(__file__).with_name("hosts.json").read_bytes())[host]
        with suppress(ValueError, AttributeError, RecursionError):
            event = json.loads(payload.decode(errors="replace"))
            given = {name: value for name, key in outline["keys"].items() if isinstance(value := event.get(key), str)}
        self.type = outline["types"].get(given.get("event"))
        self.session, self.transcript = given.get("session", ""), given.get("transcript")
        self.is_guarded = self.type == "tool_start" and given.get("tool") in outline["guarded_tools"]
        self.is_turn_edge = self.type in TURN_EDGES and not given.get("subagent")
        self.message_key = outline["message_key"] if self.type in outline["message_at"] else None
        self.message_with = outline["message_with"]


def unanswered(home: str, host: str, payload: bytes, error: Exception, patient: bool) -> str:
    """What to print."""
    moment = Moment(host, payload)
    if isinstance(error, (FileNotFoundError, TimeoutError, EOFError, ConnectionError, BlockingIOError)):
        _note_missed(home, moment)
    with suppress(OSError, ValueError):
        if patient and isinstance(error, TimeoutError):
            Path(home, "hook-stalled").touch(0o600)
        if moment.is_guarded and Path(home, "state", "guarded").exists():
            Path(home, "unchecked").mkdir(mode=0o700, exist_ok=True)
            with open(Path(home, "unchecked", "calls"), "a", opener=_private) as calls:
                calls.write(f"{int(time.time())}\n")
        if moment.is_turn_edge and moment.message_key and (warning := _warning(Path(home, "unchecked"), moment)):
            return json.dumps(moment.message_with | {moment.message_key: warning}) + "\n"
    return ""


def daemon_absent(home: str, address: str, host: str, payload: bytes, deadline: float) -> bool:
    """Starts one. True once it listens, if this moment is worth the wait."""
    moment = Moment(host, payload)
    if not (waits := moment.type in AWAITED):
        # First, so that the daemon finds the note when it starts.
        _note_missed(home, moment)
    if not _autostarts():
        return False
    try:
        daemon = _start(home, address) if _may_try(Path(home)) else None
        return waits and _await_socket(address, Path(home, ATTEMPTS_FILE), daemon, deadline)
    except OSError:
        return False


def _note_missed(home: str, moment: Moment) -> None:
    """Leaves word of the transcript. The daemon reads from the note's time, so the first note stays."""
    with suppress(OSError, ValueError):
        if not moment.is_turn_edge or not moment.transcript or not (_autostarts() or Path(home).is_dir()):
            return
        transcript, folder = Path(moment.transcript).absolute(), Path(home) / "missed"
        Path(home).mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(mode=0o700, exist_ok=True)
        with open(folder / f"{_digest(bytes(transcript))}.json", "x", opener=_private) as note:
            json.dump({"host": moment.host, "transcript": str(transcript)}, note)


def _warning(folder: Path, moment: Moment) -> str | None:
    """Of the calls that the daemon has not told of, once in a conversation."""
    if not (times := [int(word) for word in _read(folder / "calls").split() if word.isdigit() and len(word) == 10]):
        return None
    with open(folder / "warned", "a+", opener=_private) as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.seek(0)
        if (session := _digest(ascii(moment.session).encode())) in (warned := file.read().split()):
            return None
        file.truncate(0)
        file.write("\n".join([*warned, session][-MOST_WARNED:]))
    calls = "1 command or edit" if len(times) == 1 else f"{len(times):,} commands or edits"
    since = time.strftime("%Y-%m-%d %H:%M", time.localtime(min(times)))
    return f"{calls} since {since} went unchecked by guards, as memd did not answer. Run: memd doctor"


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def _private(name: str, flags: int) -> int:
    return os.open(name, flags, 0o600)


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


def _read(file: Path) -> bytes:
    with suppress(FileNotFoundError):
        return file.read_bytes()
    return b""
