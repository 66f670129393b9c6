"""The command hook of every host that has one: python -I -S hook.py HOST [--tools] [--home DIR] [--socket PATH]

It runs at every prompt and tool call, so it uses C modules only: `json` or `socket` would double its time.
Whatever happens it exits 0 and keeps quiet, because any other status can swallow the user's prompt.
"""

import _socket
import posix
import sys
import time
from _json import encode_basestring_ascii, scanstring

SECONDS = 1.2
# After a timeout the daemon is probably still hung, and each tool call would pay the whole wait twice.
SECONDS_AFTER_STALL = 0.2
# For a daemon that is still starting. Hosts end a hook after 3 s.
SECONDS_WHEN_COLD = 2.5
SECONDS_TO_ANSWER = 0.6


def option(flag: str, variable: bytes, default: str) -> str:
    if flag in sys.argv:
        return sys.argv[sys.argv.index(flag) + 1]
    path = posix.environ.get(variable, b"").decode(errors="surrogateescape") or default
    return posix.environ[b"HOME"].decode(errors="surrogateescape") + path[1:] if path[:2] == "~/" else path


def has_ended(home: str) -> bool:
    """Whether the last daemon is gone. If the socket answers all the same, systemd is starting the next."""
    try:
        posix.kill(int(posix.read(posix.open(f"{home}/memd.lock", posix.O_RDONLY), 20)), 0)
    except (OSError, ValueError) as error:
        return isinstance(error, ProcessLookupError)
    return False


def ask(address: str, payload: bytes, seconds: float, cold: bool = False) -> bytes:
    if posix.stat(address).st_uid != posix.geteuid():
        raise PermissionError
    deadline = time.monotonic() + seconds
    connection = _socket.socket(_socket.AF_UNIX)
    connection.settimeout(seconds)
    connection.connect(address)
    tools = "true" if "--tools" in sys.argv else "false"
    text = encode_basestring_ascii(payload.decode(errors="replace"))
    until = time.time() + seconds - SECONDS_TO_ANSWER if cold else "null"
    params = f'{{"host":{encode_basestring_ascii(sys.argv[1])},"tools":{tools},"payload":{text},"wait_until":{until}}}'
    connection.sendall(f'{{"jsonrpc":"2.0","id":1,"method":"hook","params":{params}}}\n'.encode())
    reply = b""
    while not reply.endswith(b"\n"):
        connection.settimeout(max(deadline - time.monotonic(), 0.001))
        if not (chunk := connection.recv(65536)):
            raise EOFError
        reply += chunk
    answer = reply.decode()
    return scanstring(answer, answer.index('"stdout":"') + 10)[0].encode()


def fall_back(function: str, *arguments: object) -> object:
    from runpy import run_path

    return run_path(f"{__file__.removesuffix('hook.py')}hook_fallback.py")[function](*arguments)


def answer(home: str, address: str, payload: bytes, patient: bool) -> bytes:
    deadline = time.monotonic() + SECONDS_WHEN_COLD
    try:
        if patient and has_ended(home):
            return ask(address, payload, SECONDS_WHEN_COLD, cold=True)
        return ask(address, payload, SECONDS if patient else SECONDS_AFTER_STALL)
    except (FileNotFoundError, ConnectionRefusedError):
        if not fall_back("daemon_absent", home, address, sys.argv[1], payload, deadline):
            raise
    return ask(address, payload, max(deadline - time.monotonic(), 0.001), cold=True)


def is_borrowed(payload: bytes) -> bool:
    """Copilot CLI and Cursor run hooks from Claude Code's settings. Neither sign reaches a program that they start."""
    return sys.argv[1] == "claude-code" and (b"COPILOT_PROJECT_DIR" in posix.environ or b'"cursor_version":' in payload)


def main() -> None:
    home = option("--home", b"MEMD_HOME", "~/.memd")
    address = option("--socket", b"MEMD_SOCKET", f"{home}/memd.sock")
    payload, stall = sys.stdin.buffer.read(), f"{home}/hook-stalled"
    # The daemon's own question to this host's model is no conversation.
    if b"MEMD_ASKING" in posix.environ or is_borrowed(payload):
        return
    stalled = posix.access(stall, 0)
    patient = not stalled or not 0 <= time.time() - posix.stat(stall).st_mtime < 30
    try:
        output = answer(home, address, payload, patient)
    except Exception as error:
        output = str(fall_back("unanswered", home, sys.argv[1], payload, error, patient)).encode()
        stalled = False
    sys.stdout.buffer.write(output)
    sys.stdout.flush()
    if stalled:
        posix.unlink(stall)


if __name__ == "__main__":
    try:
        main()
    finally:
        posix._exit(0)
