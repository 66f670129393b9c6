"""The wording of the block that opens a conversation, and of later news about it."""

from collections.abc import Sequence

from memd.core.memory import Memory
from memd.core.usage import Usage
from memd.text.frames import Note, grouped, inert
from memd.text.memory_text import is_constraint

_ABOUT = (
    "The user keeps a long-term memory, memd, shared by their coding agents. More notes arrive in memd tags when they "
    "may matter. Where a rule for this project and a global one disagree, the project's holds."
)
_USES = {
    "search": "Use {} before guessing at a convention, decision or past fix.",
    "save": "Use {} when the user asks you to remember something or states a lasting rule; never for task state.",
    "get": "Use {} to read a note that was cut short.",
    "feedback": "Use {} when a note clearly helped or misled.",
}
_PROPOSE = "When you learn something that would help in later conversations, offer unasked to save it with {}."


def protocol(tools: Sequence[str], *, propose_saves: bool) -> list[str]:
    """Sentences, the most important first."""
    named = {use: name for name in tools for use in _USES if name == use or name.endswith((f"_{use}", f"-{use}"))}
    lines = [_ABOUT]
    for use, wording in _USES.items():
        if use in named:
            lines.append(wording.format(inert(named[use])))
            if use == "save" and propose_saves:
                lines.append(_PROPOSE.format(inert(named[use])))
    return lines


def notes_part(notes: Sequence[Note]) -> str:
    return "\n".join(grouped(notes))


def titles_part(titles: Sequence[str], others: int) -> str:
    lines = [inert(f"- {' '.join(title.split())}") for title in titles]
    if not lines:
        return f"Also saved: {others} notes, which arrive when they are relevant." if others else ""
    return "\n".join(["Also saved:", *lines, *([f"- and {others} more"] if others else [])])


def rank(memory: Memory, usage: Usage, *, has_cues: bool) -> tuple[float, ...]:
    """Greater for what a prompt could less be trusted to bring up."""
    return (
        usage.repeated + usage.ignored > 0,
        is_constraint(memory),
        memory.kind == "preference",
        usage.helped > usage.misled,
        not has_cues,
        memory.priority != "P2",
        memory.stated_confidence,
    )


def start_frame(parts: Sequence[str]) -> str:
    return "\n".join(["<memd-memory>", "\n\n".join(parts), "</memd-memory>"]) if parts else ""


def withdrawal(title: str) -> Note:
    return Note(inert(f'- This no longer holds: "{title}"'), True)


def news_frame(notes: list[Note], omitted: int) -> str:
    more = [f"({omitted} more follow with the next prompt.)"] if omitted else []
    return "\n".join(["<memd-update>", "The memory has changed.", *grouped(notes), *more, "</memd-update>"])


def notice_frame(lines: Sequence[str]) -> str:
    return "\n".join(["<memd-notice>", *map(inert, lines), "</memd-notice>"]) if lines else ""
