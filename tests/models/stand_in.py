"""Stands in for `claude`, as far as memd uses it. `script.json` beside it says how it behaves."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

here = Path(sys.argv[0]).parent
script = json.loads((here / "script.json").read_text())
if "--version" in sys.argv:
    sys.exit(print(script.get("version", "1.0")))
question = sys.stdin.read()
is_rehearsal = os.environ.get("ANTHROPIC_API_KEY") == "rehearsal"
model = next((word.removeprefix("--model=") for word in sys.argv if word.startswith("--model=")), "")


def note(name, **values):
    with (here / name).open("a") as file:
        print(json.dumps(values), file=file)


def rehearse(lapse):
    from http.client import HTTPConnection

    note("rehearsals")
    home = Path(os.environ["CLAUDE_CONFIG_DIR"])
    body = {"tools": [{"name": "Bash"}] if lapse == "tools" else [], "text": question}
    if lapse == "option":
        sys.exit("error: unknown option '--safe-mode'")
    elif lapse == "hook":
        [group] = json.loads((home / "settings.json").read_text())["hooks"]["SessionStart"]
        subprocess.run(group["hooks"][0]["command"], shell=True, check=True)
    elif lapse == "server":
        [server] = json.loads((home / ".claude.json").read_text())["mcpServers"].values()
        subprocess.run([server["command"], *server["args"]], check=True)
    elif lapse == "file":
        body["file"] = Path(question.partition("@")[2].strip('"')).read_text()
    elif lapse == "history":
        (home / "session.jsonl").write_text(question)
    with suppress(ConnectionError):
        provider = HTTPConnection(os.environ["ANTHROPIC_BASE_URL"].removeprefix("http://"))
        provider.request("POST", "/v1/messages", json.dumps(body))
        provider.getresponse()
    sys.exit(1)


if is_rehearsal:
    rehearse(script.get("lapse"))
child = subprocess.Popen(["/bin/sleep", "600"]) if script.get("hang") else None
note("calls", model=model, env=dict(os.environ), files=list(map(str, Path().iterdir())), child=child and child.pid)
if child:
    time.sleep(600)
while script.get("flood"):
    print("x" * 100_000)
result = script.get("by_model", {}).get(model) or script.get("result") or {"result": '{"1": ["add a library"]}'}
print("A launcher's greeting.\n" + json.dumps({"type": "result", **result}))
sys.exit(1 if result.get("is_error") else 0)
