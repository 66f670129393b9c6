"""Keeping a conversation's record current. It is written at each step, as the host may be killed at the next."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from memd.api.events import EventParams
from memd.core.digests import hex_digest
from memd.core.errors import FormatError, GitError, LimitError, StorageError
from memd.core.handover import Handover
from memd.core.turns import HostTurn, Step
from memd.learning.capture import redacted_step
from memd.learning.pure.model_prompts import is_own_request
from memd.resume.pure import record
from memd.store import git
from memd.store.capture_switch import capturing_root
from memd.store.conversations import OpenConversation
from memd.store.foreign_files import read_bytes
from memd.store.handovers import Handovers
from memd.store.projects import checkout_of, real_path
from memd.store.root import RootLocation
from memd.store.store import Store
from memd.text.prompts import chat_command, is_acknowledgement, keepable
from memd.text.secrets import mask

_TEXT_CHARS = 8000


def observe(store: Store, live: OpenConversation, params: EventParams) -> None:
    """`live` is the top-level conversation, also for a subagent's event."""
    state, session = live.state, mask(params.session)
    with suppress(StorageError):
        if params.type == "prompt" and not params.subagent:
            location = capturing_root(store, params.cwd)
            is_kept = location and _begin(store, location, session, state.host, params.cwd, params.text or "")
            state.recorded_in = location.id if location and is_kept else ""
        elif params.type in ("tool", "turn_end") and state.recorded_in and _is_still_captured(store, state.recorded_in):
            records = Handovers(store.state, state.recorded_in)
            if params.type == "tool" and params.tool in ("shell", "edit", None):
                step = Step(
                    params.tool or "shell",
                    params.command or "",
                    params.path or "",
                    params.exit_code,
                    params.output or "",
                )
                _step(store, records, session, step, params.cwd, is_own=not params.subagent)
            elif params.type == "turn_end" and not params.subagent:
                _end(store, records, session, params.text or "")


def observe_missed(store: Store, host: str, told: HostTurn) -> None:
    """A turn that ended while no daemon answered."""
    if not (location := capturing_root(store, told.cwd)):
        return
    records, session = Handovers(store.state, location.id), mask(told.session)
    if (held := records.get(session)) and held.ended >= told.ended:
        return
    with suppress(StorageError):
        if _begin(store, location, session, host, told.cwd, told.prompt):
            for step in told.steps:
                _step(store, records, session, step, told.cwd, is_own=True)
            _end(store, records, session, told.answer)
            records.change(session, lambda each: replace(each, ended=told.ended, started=min(each.started, told.ended)))


def retract(store: Store, live: OpenConversation) -> None:
    """The prompt under way has turned out to be the host's own."""
    said = record.asked(keepable(live.prompt or "", _TEXT_CHARS))
    records, session = Handovers(store.state, live.state.recorded_in), live.state.session

    def without_it(held: Handover) -> Handover:
        return replace(held, prompts=tuple(each for each in held.prompts if each != said), is_cut_short=False)

    with suppress(StorageError):
        records.change(session, without_it)
        if (held := records.get(session)) and not held.prompts:
            records.remove(session)
    live.state.recorded_in = ""


def worktree_of(location: RootLocation, cwd: str | None) -> str:
    """Outside any project, the folder itself."""
    return str((checkout_of(cwd) or location.project) if location.project else real_path(cwd) if cwd else "")


def digest_of(file: Path) -> str:
    """Empty if it is gone."""
    try:
        return hex_digest(read_bytes(file), 6)
    except FormatError:
        return "large" if os.access(file, os.F_OK) else ""


def _is_still_captured(store: Store, root_id: str) -> bool:
    project = store.roots.registry.all().get(root_id)
    return store.settings().capture.enabled and (not project or project.capture)


def _begin(store: Store, location: RootLocation, session: str, host: str, cwd: str | None, given: str) -> bool:
    """False if this turn is not to be recorded: with its prompt private, its work and its answer are too."""
    prompt, now = keepable(given, _TEXT_CHARS), store.clock.now()
    if not store.settings().capture.text or not prompt or is_own_request(prompt) or chat_command(prompt):
        return False
    records, said = Handovers(store.state, location.id), None if is_acknowledgement(prompt) else record.asked(prompt)
    worktree = worktree_of(location, cwd)
    if not records.get(session):
        if not said:
            return False
        records.put(_at_head(worktree)(Handover(session, host, now, now, worktree)))
    records.change(session, lambda held: record.with_prompt(replace(held, ended=now, worktree=worktree), said))
    return True


def _step(store: Store, records: Handovers, session: str, step: Step, cwd: str | None, *, is_own: bool) -> None:
    if not (held := records.get(session)):
        return
    digests = {} if step.exit_code else _digests(held.worktree, _written(step, cwd or held.worktree))
    at_head = _at_head(held.worktree if "git " in step.command else "")
    redacted = redacted_step(step) if is_own and step.tool == "shell" else None

    def changed(latest: Handover) -> Handover:
        latest = record.with_command(latest, redacted) if redacted else latest
        return replace(at_head(record.with_files(latest, digests)), ended=store.clock.now())

    records.change(session, changed)


def _end(store: Store, records: Handovers, session: str, answer: str) -> None:
    if held := records.get(session):
        # A formatter or a script may have changed the files again.
        digests, at_head = {name: digest_of(Path(held.worktree, name)) for name in held.files}, _at_head(held.worktree)
        answer, now = keepable(answer, _TEXT_CHARS), store.clock.now()
        records.change(
            session,
            lambda latest: record.with_answer(
                replace(at_head(latest), files=latest.files | digests, ended=now), answer
            ),
        )


def _written(step: Step, cwd: str) -> list[str]:
    if step.tool == "edit":
        return [os.path.join(cwd, step.path)] if step.path else []  # noqa: PTH118
    from memd.guards.pure.matching import steps_of

    with suppress(LimitError):
        named = (f"{Path(cwd, write.path)}" for each in steps_of(step.command, None) for write in each.writes)
        return [path for path in named if os.path.isfile(path)]  # noqa: PTH113
    return []


def _digests(worktree: str, paths: Iterable[str]) -> dict[str, str]:
    files = (Path(real_path(path)) for path in paths if "\0" not in path)
    return {
        mask(file.relative_to(worktree).as_posix()): digest_of(file)
        for file in files
        if worktree and file.is_relative_to(worktree)
    }


def _at_head(worktree: str) -> Callable[[Handover], Handover]:
    """git is asked here, before the record's transaction."""
    with suppress(GitError):
        if worktree and git.is_checkout(Path(worktree)):
            branch, commit = git.head(Path(worktree))
            return lambda held: replace(held, branch=mask(branch), commit=commit)
    return lambda held: held
