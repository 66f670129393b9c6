"""A home with one of everything that memd stores, kept as a JSON object of path to content."""

import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path

from tests.harness import put_memory

PLACEHOLDER = "$HOME"
QUESTIONS = [
    ("list", {"state": "all"}),
    ("review.list", {}),
    ("skills.list", {}),
    ("tasks.list", {}),
    ("auto_recall", {"session": "muted"}),
    ("event", {"type": "session_start", "session": "first"}),
    ("search", {"query": "linter", "include": ["conversations"]}),
    ("distill", {"session": "first"}),
    ("settings.get", {}),
    ("stats", {}),
    ("import.undo", {}),
]
# These follow from ranking or from the process, and may change from release to release.
UNPROMISED = {"score", "others", "daemon", "parts", "gain", "suggestions", "reason", "why"}


def live_in(memd, project):
    def call(method, **params):
        memd.clock.advance(seconds=1)
        return memd.call(method, cwd=project, **params)

    def turn(session, prompt, *steps):
        call("event", type="prompt", session=session, host="codex", text=prompt)
        for command, status in steps:
            call(
                "event",
                type="tool",
                session=session,
                tool="shell",
                command=command,
                exit_code=status,
                output="No module",
            )
        memd.clock.advance(minutes=2)
        call("event", type="turn_end", session=session, text="Done.")

    project.mkdir()
    call("init")
    memd.set("recall.limit", 4)
    put_memory(project, "约定", "---\n# typed by hand\nowner: ops\ntags: a, b\n---\n依赖用 pnpm 安装。\n")
    call("write", text="Answer in Chinese.", scope="global", priority="P0", kind="preference")
    call("write", text="The mirror is slow.", priority="P2")
    old = call("write", text="Deploy on Mondays.")["id"]
    call(
        "write", text="Releases go out through CI.", supersedes=old, cues=["ship it"], paths=["ci/**"], commands=["gh"]
    )
    call("forget", id=call("write", text="The mascot is an otter.")["id"])
    for seconds in (30, 60):
        call("write", text=f"The API timeout is {seconds} seconds.")
    for tag in ("release", "backup"):
        for text, kind in (
            (f"First check the {tag} plan, then run it.", "workflow"),
            (f"Each {tag} gets a ticket.", "fact"),
        ):
            call("feedback", id=call("write", text=text, kind=kind, tags=[tag])["id"], useful=True)
        draft = call("skills.draft", id=tag)
    call("skills.accept", id="backup", revision=draft["revision"], hosts=["codex"])
    call("event", type="session_start", session="first", host="codex")
    turn(
        "first",
        "From now on, run the linter before every commit in this repo.",
        ("pytest -q", 2),
        ("uv run pytest -q", 0),
    )
    call("distill", session="first")
    call("auto_recall", session="muted", enabled=False)
    for day in range(8):
        memd.clock.advance(days=1)
        turn(f"day{day}", "Paint the door.")
    call("distill")
    call("sweep")
    call("baseline.freeze", reason="A steady week.")
    (note := memd.folder / "note.md").write_text("Logs are kept in UTC.")
    call("import", path=note)


def answers(memd, project):
    def promised(value):
        if isinstance(value, dict):
            return {key: promised(item) for key, item in value.items() if key not in UNPROMISED}
        if isinstance(value, list):
            return [promised(item) for item in value]
        return value.replace(str(memd.folder), PLACEHOLDER) if isinstance(value, str) else value

    here = {"cwd": project}
    return {
        name: promised(memd.call(name, **params | ({} if name in ("settings.get", "import.undo") else here)))
        for name, params in QUESTIONS
    }


def text_of(path):
    if path.suffix != ".sqlite":
        return path.read_text()
    with closing(sqlite3.connect(path)) as connection:
        return "\n".join(connection.iterdump())


def pack(folder):
    """With the files' times, which date a hand-written memory and a task."""
    kept = (
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file() and {"index", "backups"}.isdisjoint(path.parts) and not path.name.endswith(("-wal", "-shm"))
    )
    return {
        str(path.relative_to(folder)): [path.stat().st_mtime_ns, text_of(path).replace(str(folder), PLACEHOLDER)]
        for path in kept
    }


def unpack(files, folder):
    for name, (changed, content) in files.items():
        (path := Path(folder, name)).parent.mkdir(parents=True, exist_ok=True)
        content = content.replace(PLACEHOLDER, str(folder))
        if path.suffix == ".sqlite":
            with closing(sqlite3.connect(path)) as connection:
                connection.executescript(content)
        else:
            path.write_text(content)
        os.utime(path, ns=(changed, changed))


def load(name):
    return json.loads(Path(__file__).with_name(name).read_text())
