"""memd's own commands that make or lift a guard, which an agent may run only with the user's consent."""

from collections.abc import Mapping

from memd.core.stored import Pending
from memd.guards.pure.commands import Command

_MAKING = frozenset({"--guard", "--guard-path"})
_LIFTING = frozenset({"lift", "forget", "purge", "edit", "undo", "--supersedes"})


def changes_guards(command: Command, waiting: Mapping[str, Pending], in_force: Mapping[str, object]) -> bool:
    """Whichever guard it may be. `waiting` is the review queue, by id."""
    words = {*command.words, *(option.partition("=")[2] for option in command.options)}
    if command.options & {"--dry-run", "--help"} or command.words[:2] == ("guard", "test"):
        return False
    if command.words[:2] in (("guard", "add"), ("guard", "accept")) or command.options & _MAKING:
        return True
    if command.words[:2] == ("review", "approve"):
        items = [item for name, item in waiting.items() if name in words]
        return any(item.action in ("guard", "lift") or _bears_on(item, words, in_force) for item in items)
    if command.words == ("undo",) or (command.words[:1] == ("forget",) and "--protected" in command.options):
        return bool(in_force)
    return bool(_LIFTING & {*command.words, *command.options} and words & in_force.keys())


def _bears_on(item: Pending, words: set[str], in_force: Mapping[str, object]) -> bool:
    named = {item.memory.id, item.other, *item.memory.supersedes, *words}
    return item.action != "share" and bool(item.memory.guard or named & in_force.keys())
