"""How memories look in the terminal."""

import shlex
from collections.abc import Sequence
from datetime import datetime

from memd.api.fields import MemoryView
from memd.api.guards import Preview
from memd.api.memories import Written
from memd.cli.output import say, table, verbatim

_OUTCOMES = {
    "archived": "Archived {id}.",
    "created": "Saved {id} ({scope}).",
    "reinforced": "Already known: reinforced {id} ({scope}).",
    "superseded": "Saved {id} ({scope}), which replaces the old memory.",
    "shared": "Shared {id}. Commit it, or run `memd sync`.",
    "guarded": "The guard of {id} is in force.",
    "lifted": "The guard of {id} is lifted.",
    "queued": "Queued {id} ({scope}). It waits for `memd review`.",
}


def local_time(moment: datetime) -> str:
    return moment.astimezone().strftime("%Y-%m-%d %H:%M")


def times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count:,} times")


def command_for(verb: str, memory: MemoryView, *options: str) -> str:
    """A line that can be pasted into a shell, whatever the file is called."""
    scope = ["--global"] if memory.scope == "global" else []
    return shlex.join(["memd", verb, *scope, *options, *(["--"] if memory.id.startswith("-") else []), memory.id])


def show_memories(memories: Sequence[MemoryView]) -> None:
    columns = {"ID": [memory.id for memory in memories], "SCOPE": [str(memory.scope) for memory in memories]}
    if any(memory.scope == "project" and not memory.shared for memory in memories):
        columns["SHARED"] = ["yes" if memory.shared else "no" for memory in memories]
    if any(memory.score is not None for memory in memories):
        columns["SCORE"] = [f"{memory.score or 0:.2f}" for memory in memories]
    else:
        columns["PRI"] = [memory.priority for memory in memories]
    if any(memory.state != "active" for memory in memories):
        columns["STATE"] = [memory.state for memory in memories]
    if any(memory.line for memory in memories):
        columns["FILE"] = [
            f"{memory.origin.removeprefix('rules ')}:{memory.line}" if memory.line else "" for memory in memories
        ]
    columns["TITLE"] = [memory.title for memory in memories]
    table(list(columns), zip(*columns.values(), strict=True))


def show_memory(memory: MemoryView) -> None:
    say(memory.id, "bold")
    keys = memory.model_dump(exclude={"id", "text", "revision", "score", "path", "line", "enforced"})
    # A title or summary that only repeats the opening words says nothing new.
    opening = " ".join(memory.text.split())
    keys["shared"] = memory.scope == "project" and ("yes" if memory.shared else "no")
    keys["guard"] = memory.guard and f"{memory.guard} ({'in force' if memory.enforced else 'not in force'})"
    keys["pinned"] = memory.pinned and "for you, after repeats; setting its priority undoes that"
    keys["repeated"] = bool(memory.repeated) and f"{times(memory.repeated)}, when the agent did not have it"
    keys["ignored"] = bool(memory.ignored) and f"{times(memory.ignored)} by an agent that had it"
    keys |= {name: None for name in ("title", "summary") if opening.startswith(keys[name].removesuffix("…"))}
    table(None, ((name.replace("_", " "), _worded(value)) for name, value in keys.items() if _is_given(value)))
    say(f"{memory.path}:{memory.line}" if memory.line else memory.path, "dim")
    say()
    verbatim(memory.text.rstrip("\n"))


def show_preview(preview: Preview) -> None:
    if summary := str(preview):
        say(summary)
    for example in preview.examples:
        say(f"  {' '.join(example.split())}", "dim")


def show_written(written: Written) -> None:
    say(_OUTCOMES[written.outcome].format(id=written.id, scope=written.scope))
    say(written.path, "dim")
    if written.masked:
        say(f"Secrets were masked: {', '.join(written.masked)}.", "yellow")
    if written.offered:
        say(f"memd can enforce this, and {written.offered}. To decide: memd review")
    if written.similar:
        say("\nSimilar memories:")
        show_memories(written.similar)


def _is_given(value: object) -> bool:
    return bool(value) or (value == 0 and value is not False)


def _worded(value: object) -> str:
    if isinstance(value, datetime):
        return local_time(value)
    return "; ".join(value) if isinstance(value, list) else str(value)
