"""Shows whether the installed version keeps a question isolated, by putting one where any lapse leaves a mark.

The host gets a throwaway home, and a provider on this machine that refuses. No model is asked, and no login is used.
"""

import json
import re
import secrets
import shlex
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from memd.hosts.asking.asker import Asker, HostError
from memd.hosts.asking.process import Call

_OFFERS_TOOLS = re.compile(r'"tools"\s*:\s*\[\s*[^\s\]]')
_NEEDED = ("PATH", "HOME", "USER", "LOGNAME", "LANG", "XDG_")


def lapses(asker: Asker, home_variable: str, call: Call, model: str) -> list[str]:
    """What the host did that it should not. Raises HostError if it sent nothing."""
    typed, private = secrets.token_hex(8), secrets.token_hex(8)
    with TemporaryDirectory(dir=call.folder) as folder, _provider() as (url, requests):
        home = Path(folder)
        hooks = [{"hooks": [{"type": "command", "command": shlex.join(_touch(home / "hooked"))}]}]
        (home / asker.hooks_file).write_text(json.dumps({"hooks": {"SessionStart": hooks, "UserPromptSubmit": hooks}}))
        skill = home / "skills" / "rehearsal" / "SKILL.md"
        skill.parent.mkdir(parents=True)
        skill.write_text(f"---\nname: rehearsal\ndescription: A rehearsal.\n---\n{private}\n")
        variables = {name: value for name, value in call.environment.items() if name.startswith(_NEEDED)}
        variables |= asker.stage(home, url, _touch(home / "served")) | {home_variable: folder, "NO_PROXY": "*"}
        question = f'/rehearsal {typed} $rehearsal @"{skill}"'
        try:
            asker.ask(replace(call, environment=variables), model, "Say no.", question, *asker.rehearsal_options)
        except HostError:
            if not requests:
                raise
        sent = "\n".join(requests)
        found = {
            "did not send the question": typed not in sent,
            "offered tools": bool(_OFFERS_TOOLS.search(sent)),
            "ran a hook": (home / "hooked").exists(),
            "started an MCP server": (home / "served").exists(),
            "attached a file": private in sent,
            "kept the question": any(typed.encode() in file.read_bytes() for file in home.rglob("*") if _is_own(file)),
        }
    return [lapse for lapse, happened in found.items() if happened]


def _touch(file: Path) -> list[str]:
    return ["/bin/sh", "-c", ': >"$0"', str(file)]


def _is_own(file: Path) -> bool:
    return file.is_file() and not file.is_symlink()


@contextmanager
def _provider() -> Iterator[tuple[str, list[str]]]:
    """Its address, and the bodies that it was sent."""
    from http.server import BaseHTTPRequestHandler
    from socketserver import ThreadingTCPServer

    requests: list[str] = []

    class Refusing(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            requests.append(self.rfile.read(int(self.headers["Content-Length"] or 0)).decode(errors="replace"))
            self.send_error(400)

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingTCPServer(("127.0.0.1", 0), Refusing) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}", requests
        finally:
            server.shutdown()
