"""Reading the log of a conversation, and mending a miss that it shows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict

from memd.api import log as api
from memd.api.memories import Mend
from memd.core.errors import InvalidError, NotFoundError, RefusedError
from memd.core.memory import Memory
from memd.memories.manage import held
from memd.recall.actions import relative_path
from memd.recall.context import RecallContext
from memd.recall.personal_cues import add_cues, mend_for, remove_cues
from memd.session.event_log import MISSES
from memd.store.log import Log, LogEntry, LoggedNote, LoggedSession
from memd.store.root import Root
from memd.store.store import Store
from memd.text.private_text import without_private
from memd.text.secrets import mask

_GIVEN = ("passed", "reminded", "in_block", "announced")


def list_conversations(store: Store, params: api.LogListParams) -> api.LoggedConversations:
    sessions = _log(store, params.cwd).sessions(params.limit)
    return api.LoggedConversations(conversations=[_conversation(store, each) for each in sessions])


def read(store: Store, params: api.LogParams) -> api.ConversationLog:
    log = _log(store, params.cwd)
    if not (chosen := _chosen(log, params.conversation)):
        return api.ConversationLog(conversation=None, steps=[], earlier=0)
    with store.roots.reading(params.cwd, None) as roots:
        entries = log.of_session(chosen.session)
        earlier = max(0, len(entries) - params.limit)
        steps = list(_steps(roots, entries, earlier))
    return api.ConversationLog(conversation=_conversation(store, chosen), steps=steps, earlier=earlier)


def mend(store: Store, params: api.MendParams) -> api.Mended:
    wanted = [
        *(Mend(key="cues", text=text) for text in params.cues),
        *(Mend(key="commands", text=text) for text in params.commands),
        *(Mend(key="paths", text=text) for text in params.paths),
        *([_mend_of_step(_log(store, params.cwd), params.step)] if params.step else []),
    ]
    with store.roots.reading(params.cwd, None) as roots:
        added = [each for each in (_tidied(RecallContext(store, roots, params.cwd), m) for m in wanted) if each.text]
    if not added:
        raise InvalidError(
            f"There is nothing to {'remove' if params.remove else 'add'}.",
            "Give a step of the log, a cue, a command or a path.",
        )
    cues, commands, globs = (tuple(m.text for m in added if m.key == key) for key in ("cues", "commands", "paths"))
    with held(store, params) as (root, stored):
        if params.remove:
            remove_cues(store, root, stored.memory.id, added)
            return api.Mended(id=stored.memory.id, scope=root.scope, added=[], removed=added)
        if stored.retired:
            raise RefusedError(f"{params.id!r} is archived or replaced, and so never recalled.", "Restore it first.")
        add_cues(store, root, stored.memory.id, Memory("", "", cues=cues, commands=commands, paths=globs), by_user=True)
        return api.Mended(id=stored.memory.id, scope=root.scope, added=added)


def _log(store: Store, cwd: str | None) -> Log:
    return Log(store.state, store.roots.nearest(cwd).id)


def _chosen(log: Log, start: str | None) -> LoggedSession | None:
    if not start:
        return next(iter(log.sessions(1)), None)
    found = log.sessions(-1, starting=mask(start))
    found = [each for each in found if each.session == mask(start)] or found
    if not found:
        raise NotFoundError(f"There is no conversation {mask(start)!r} here.", "`memd log --list` shows them.")
    if len(found) > 1:
        raise InvalidError(f"{len(found)} conversations start with {mask(start)!r}.", "Give more of the id.")
    return found[0]


def _conversation(store: Store, logged: LoggedSession) -> api.LoggedConversation:
    with store.conversations.open(logged.session) as live:
        return api.LoggedConversation(**asdict(logged), host=live.state.host)


def _steps(roots: Sequence[Root], entries: Mapping[int, LogEntry], skipped: int) -> Iterator[api.Step]:
    # By scope and id, how the agent came to have each.
    had: dict[tuple[str, str], str] = {}
    for position, (number, entry) in enumerate(entries.items()):
        if entry.type == "compact":
            had = {key: how for key, how in had.items() if how == "in_block"}
        had = {(note.scope, note.id): note.verdict for note in entry.notes if note.verdict in _GIVEN} | had
        if position >= skipped:
            notes = [_note(roots, note, was_had=(note.scope, note.id) in had) for note in entry.notes]
            mend = mend_for(entry.type, entry.text)
            yield api.Step(number=number, at=entry.at, type=entry.type, text=entry.text, notes=notes, mend=mend)


def _note(roots: Sequence[Root], note: LoggedNote, *, was_had: bool) -> api.StepNote:
    copies = (stored for root in roots if root.scope == note.scope for stored in root.index.named(note.id))
    verdict = "already_shown" if was_had and note.verdict in MISSES else note.verdict
    title = next((stored.memory.shown_title for stored in copies), "")
    return api.StepNote(
        **asdict(note) | {"verdict": verdict}, title=title, given=verdict in _GIVEN, missed=verdict in MISSES
    )


def _tidied(context: RecallContext, given: Mend) -> Mend:
    text = " ".join(mask(without_private(given.text)).split())
    is_absolute = given.key == "paths" and text.startswith("/")
    return Mend(key=given.key, text=relative_path(context, text) if is_absolute else text)


def _mend_of_step(log: Log, number: int) -> Mend:
    if not (entry := log.numbered(number)):
        raise NotFoundError(f"This project's log has no step {number}.", "`memd log` shows the numbers.")
    if not (found := mend_for(entry.type, entry.text)):
        raise InvalidError(
            f"Step {number} has no text that is short and telling enough.", "Give a cue, command or path in your words."
        )
    return found
