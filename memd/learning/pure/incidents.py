"""Failures and their fixes, read from exit statuses. Words in a command's output prove nothing."""

import re
from collections.abc import Sequence
from dataclasses import replace

from memd.core.memory import Memory
from memd.core.sentences import shorten
from memd.core.turns import Incident, Step
from memd.text.queries import error_line
from memd.text.shell import LOOKING, simple_commands

_MOST_INCIDENTS = 10
_MOST_BETWEEN = 8
_INTERRUPTED = 130
# Their success on the same file is no fix for another program's failure.
_FILE_TOOLS = LOOKING | {
    "cat",
    "head",
    "tail",
    "sed",
    "awk",
    "less",
    "stat",
    "file",
    "rm",
    "touch",
    "chmod",
    "mkdir",
    "pwd",
}
# These pass by doing less, not by doing it right.
_EVASIONS = frozenset(
    "-h --help --version -k -t --dry-run --collect-only --no-verify --force -f --deselect --ignore --skip-tests".split()  # noqa: SIM905
)
_EDIT = "edit "


def incidents(steps: Sequence[Step]) -> tuple[Incident, ...]:
    found: list[Incident] = []
    for step in steps:
        unfixed = [at for at, incident in enumerate(found) if not incident.worked]
        shell = step.tool == "shell" and bool(_words(step.command))
        retried = next((at for at in reversed(unfixed) if shell and is_variant(found[at].command, step.command)), None)
        if retried is not None and step.exit_code is not None:
            incident = found[retried]
            found[retried] = (
                replace(incident, retries=incident.retries + 1)
                if step.exit_code
                else replace(incident, worked=step.command)
            )
        elif step.exit_code and is_failure(step) and len(found) < _MOST_INCIDENTS:
            found.append(Incident(step.command, step.exit_code, step.output))
        elif action := (step.command if shell else _EDIT + step.path if step.tool == "edit" else ""):
            for at in unfixed:
                found[at] = replace(found[at], between=(*found[at].between, action)[-_MOST_BETWEEN:])
    return tuple(found)


def is_failure(step: Step) -> bool:
    """Not that of a command which only looks, or one that the user interrupted."""
    return step.tool == "shell" and step.exit_code not in (None, 0, _INTERRUPTED) and bool(_words(step.command))


def lesson_by_rule(incident: Incident) -> Memory | None:
    """Only where the command's own wording was the fix: nothing else happened in between."""
    failed, worked = _words(incident.command), _words(incident.worked)
    if not worked or failed == worked or incident.between or "\n" in incident.command + incident.worked:
        return None
    added = [word for word in worked if word not in failed]
    narrowed = worked[: len(failed)] == failed and not added[0].startswith("-") if added else False
    if narrowed or _EVASIONS.intersection(added) or max(len(incident.command), len(incident.worked)) > 200:
        return None
    error = shorten(error_line(incident.error), 120)
    return Memory(
        id="",
        text=f"Run `{incident.worked}`, not `{incident.command}`"
        + (f', which fails with "{error}".' if error else "."),
        kind="lesson",
        commands=(" ".join(simple_commands(incident.command)[-1][:3]),),
        evidence=(f"`{incident.command}` exited with {incident.exit_code}; `{incident.worked}` then exited with 0.",),
    )


def _words(command: str) -> list[str]:
    """Without the parts that only look or move about. Assignments and wrappers stay, as they may be the fix."""
    parts = (part.split() for part in re.split(r"&&|;", command.replace("2>&1", "")))
    return [word for part in parts if part and part[0] not in _FILE_TOOLS for word in part]


def is_variant(failed: str, later: str) -> bool:
    # A pipe or `|| true` reports another command's status.
    if later.count("|") > failed.count("|") or later.count(";") > failed.count(";"):
        return False
    before, after = _words(failed), _words(later)
    if not before or not after:
        return False
    if {*before} <= {*after}:
        return True
    operands = [[word for word in words[1:] if not word.startswith("-")] for words in (before, after)]
    alike = before[0].rstrip("0123456789.") in after[0]
    return operands[0] == operands[1] and (alike or bool(operands[0]))
