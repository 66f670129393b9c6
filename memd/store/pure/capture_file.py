"""Captured turns as Markdown. All captured text is quoted, so that none of it can pass for a heading."""

import re
from collections.abc import Container, Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from itertools import pairwise

from memd.core.turns import Incident, Turn

_TURN = re.compile(r"\n## (\S+) <!-- turn:(\w+) -->")
_FAILED = re.compile(r"Failed with status (-?\d{1,9})(?:, and (\d{1,9}) more times)?")
_USER, _CORRECTION, _AGENT, _MODEL_ERROR = "User", "User, correcting", "Agent", "Model request failed"
_ERROR, _THEN, _WORKED = "Error", "Then", "Worked"
_BRANCH = "Branch"
_END = "<!-- end -->"


def heading(session: str, host: str) -> str:
    return f"# Conversation {' '.join(f'{session} {host}'.split())}\n"


def marker(key: str) -> str:
    return f"<!-- turn:{key} -->"


def render(turn: Turn) -> str:
    sections = [(_CORRECTION if turn.is_correction else _USER, turn.prompt), (_BRANCH, turn.branch)]
    for incident in turn.incidents:
        again = f", and {incident.retries} more times" if incident.retries else ""
        sections += [(f"Failed with status {incident.exit_code}{again}", incident.command), (_ERROR, incident.error)]
        sections += [*((_THEN, action) for action in incident.between), (_WORKED, incident.worked)]
    sections += [(_MODEL_ERROR, turn.model_error), (_AGENT, turn.answer)]
    lines = ["", f"## {turn.at.isoformat(timespec='seconds')} {marker(turn.key)}"]
    for label, text in sections:
        if text:
            lines += ["", f"### {label}", *(f"> {line}" if line else ">" for line in text.splitlines())]
    return "\n".join([*lines, "", _END, ""])


def parse(text: str, only: Container[str] | None = None) -> Iterator[Turn]:
    """A turn that a crash left unfinished is passed over. Those whose keys are not in `only` cost next to nothing."""
    text = f"\n{text}"
    for opening, following in pairwise([*_TURN.finditer(text), None]):
        if opening and (only is None or opening[2] in only) and (turn := _opened(opening[2], opening[1])):
            yield from _finished(turn, text[opening.end() : following.start() if following else None])


def stretches(blocks: Iterable[str]) -> Iterator[str]:
    """The same text, cut only between turns."""
    rest = ""
    for block in blocks:
        whole, end, rest = (rest + block).rpartition(f"\n{_END}\n")
        yield whole + end
    yield rest


def _finished(turn: Turn, body: str) -> Iterator[Turn]:
    sections: list[tuple[str, list[str]]] = []
    for line in body.splitlines():
        if line.startswith(">") and sections:
            sections[-1][1].append(line[1:].removeprefix(" "))
        elif line.startswith("### "):
            sections.append((line[4:].strip(), []))
        elif line == _END:
            for label, lines in sections:
                turn = _with(turn, label, "\n".join(lines))
            yield turn
            return


def _opened(key: str, moment: str) -> Turn | None:
    try:
        at = datetime.fromisoformat(moment)
    except ValueError:
        return None
    return Turn(key, at) if at.tzinfo else None


def _with(turn: Turn, label: str, text: str) -> Turn:
    if label in (_USER, _CORRECTION):
        return replace(turn, prompt=text, is_correction=label == _CORRECTION)
    if label == _BRANCH:
        return replace(turn, branch=text)
    if label == _AGENT:
        return replace(turn, answer=text)
    if label == _MODEL_ERROR:
        return replace(turn, model_error=text)
    if failed := _FAILED.fullmatch(label):
        return replace(
            turn, incidents=(*turn.incidents, Incident(text, int(failed[1]), "", retries=int(failed[2] or 0)))
        )
    if not turn.incidents:
        return turn
    *earlier, last = turn.incidents
    changed = {
        _ERROR: replace(last, error=text),
        _THEN: replace(last, between=(*last.between, text)),
        _WORKED: replace(last, worked=text),
    }
    return replace(turn, incidents=(*earlier, changed.get(label, last)))
