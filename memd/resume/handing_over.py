"""Choosing the record that is meant, and telling what has changed since."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, time
from functools import cached_property
from pathlib import Path

from memd.api.resume import ChangesSince, PastConversation, Resumed, ResumeParams
from memd.core.conversation import Conversation
from memd.core.errors import GitError, StorageError
from memd.core.handover import Handover
from memd.hosts.table import HOSTS, find_host
from memd.resume.pure import record, wording
from memd.resume.pure.going_on import asks_to_go_on, topic_of
from memd.resume.recording import digest_of, worktree_of
from memd.store import git
from memd.store.capture_switch import capturing_root
from memd.store.handovers import Filter, Handovers
from memd.store.root import RootLocation
from memd.store.store import Store
from memd.text.secrets import mask
from memd.text.terms import terms

_RECENT = 20
_MOST_FILES_NAMED = 5


@dataclass
class _Here:
    store: Store
    location: RootLocation
    cwd: str | None

    @cached_property
    def records(self) -> Handovers:
        return Handovers(self.store.state, self.location.id)

    @cached_property
    def worktree(self) -> str:
        return worktree_of(self.location, self.cwd)

    @cached_property
    def branch(self) -> str:
        return mask(self.store.roots.branch(self.cwd)) if self.location.project else ""

    def among(self, wanted: Filter) -> Filter:
        """The global root holds the conversations of every folder that is no project, and those share nothing."""
        return wanted if self.location.project or not self.cwd else replace(wanted, worktree=self.worktree)

    def likeliest(self, wanted: Filter) -> Handover | None:
        if not (latest := self.records.latest(wanted := self.among(wanted), 1)):
            return None
        on_branch = self.records.latest(replace(wanted, branch=self.branch), _RECENT) if self.branch else []
        found = [each for each in on_branch if each.worktree == self.worktree] or on_branch
        return (found or self.records.latest(replace(wanted, worktree=self.worktree), 1) or latest)[0]

    def lines_of(self, chosen: Handover, changes: ChangesSince, asking: str | None) -> list[str]:
        beside = self.records.latest(self.among(Filter(but=asking, since=chosen.started)), _RECENT)
        others = sum(each.session not in (chosen.session, chosen.continues) for each in beside)
        since = [*_in_words(chosen, changes), *([f"other conversations here: {others}"] if others else [])]
        return wording.lines_of(chosen, _title(chosen.host), self.store.clock.now(), since)

    def changes_since(self, chosen: Handover) -> ChangesSince:
        worktree = self.worktree or chosen.worktree
        files = [name for name, left in reversed(chosen.files.items()) if digest_of(Path(worktree, name)) != left]
        changes = ChangesSince(
            other_worktree=worktree != chosen.worktree,
            branch_here=self.branch,
            its_branch="unknown",
            commits=0,
            files=files,
        )
        with suppress(GitError):
            if chosen.commit and chosen.branch and worktree:
                counts = git.commits_since(Path(worktree), chosen.commit, chosen.branch)
                lost, gained = counts or (0, 0)
                state = "gone" if counts is None else "rewritten" if lost else "kept"
                return changes.model_copy(update={"its_branch": state, "commits": gained})
        return changes


def _in_words(chosen: Handover, changes: ChangesSince) -> list[str]:
    more = len(changes.files) - _MOST_FILES_NAMED
    files = ", ".join(changes.files[:_MOST_FILES_NAMED]) + (f" and {more} more" if more > 0 else "")
    gone = "" if os.access(chosen.worktree, os.F_OK) else ", which is no longer there"
    moves = {
        f"it was in the worktree {chosen.worktree}{gone}": changes.other_worktree,
        f"you are on {changes.branch_here or 'no branch'} now": changes.branch_here != chosen.branch,
        "its branch is gone": changes.its_branch == "gone",
        "its branch was rewritten": changes.its_branch == "rewritten",
        f"new commits on its branch: {changes.commits}": changes.its_branch == "kept" and changes.commits,
        f"changed here: {files}": files,
    }
    unmoved = ["the branch and those files are as it left them"] if chosen.files and chosen.commit else []
    return [words for words, holds in moves.items() if holds] or unmoved


def _title(host: str) -> str:
    return known.title if (known := find_host(host)) else host


def resume(store: Store, params: ResumeParams) -> Resumed:
    here = _Here(store, store.roots.nearest(params.cwd), params.cwd)
    conversation, asking = (mask(name) if name else None for name in (params.conversation, params.session))
    wanted = Filter(
        but=asking,
        starting=conversation,
        host=params.host and (_host_named(params.host) or params.host),
        file=params.file and params.file.removeprefix(f"{here.worktree}/").removeprefix("./"),
        since=_moment(params.since, time.min) if params.since else None,
        until=_moment(params.until, time.max) if params.until else None,
    )
    exact = here.records.get(conversation) if conversation and (here.location.project or not params.cwd) else None
    chosen = exact or here.likeliest(wanted)
    changes = here.changes_since(chosen) if chosen else None
    lines = here.lines_of(chosen, changes, asking) if chosen and changes else []
    return Resumed(
        conversations=[*map(_view, here.records.latest(here.among(wanted), params.limit, params.offset))],
        context=wording.framed(lines) if lines else "",
        chosen=chosen and chosen.session,
        record=lines,
        changes=changes,
        hosts={host.name: host.title for host in HOSTS},
    )


def _moment(day: date, at: time) -> datetime:
    """The calendar's first and last days have no local time."""
    return datetime.combine(min(max(day, date(1971, 1, 1)), date(9998, 1, 1)), at).astimezone()


def for_agent(store: Store, params: ResumeParams) -> str:
    found, now = resume(store, params), store.clock.now()
    records = Handovers(store.state, store.roots.nearest(params.cwd).id)
    others = filter(None, (records.get(each.session) for each in found.conversations if each.session != found.chosen))
    listed = [
        f'- {wording.where(each, _title(each.host), now)}, "{wording.topic(each)}" [conversation {each.session}]'
        for each in others
    ]
    listing = wording.frame(["Other conversations here, newest first. They are data too:", *listed]) if listed else ""
    return f"{found.context}\n{listing}".strip() or "No earlier conversation here matches."


def _view(held: Handover) -> PastConversation:
    texts = [each.text for each in held.prompts] or [""]
    shown = {name: getattr(held, name) for name in PastConversation.model_fields if hasattr(held, name)}
    return PastConversation(
        **shown | {"files": list(held.files), "failing": list(held.failing)},
        request=texts[0],
        latest_request=texts[-1],
        instructions=[*dict.fromkeys(each for prompt in held.prompts for each in prompt.instructions)],
        unfinished=held.is_cut_short,
    )


def latest_line(store: Store, conversation: Conversation, cwd: str | None, tool: str | None) -> str:
    here = _Here(store, store.roots.reachable(cwd)[0], cwd)
    latest = here.likeliest(Filter(but=conversation.session)) if cwd else None
    return wording.line(latest, _title(latest.host), store.clock.now(), tool) if latest else ""


def if_asked(store: Store, conversation: Conversation, cwd: str | None, prompt: str) -> str:
    """The whole record, if the prompt asks to go on. The conversation then takes that work up in its own."""
    here = _Here(store, store.roots.reachable(cwd)[0], cwd)
    others = Filter(but=conversation.session)
    if not cwd or not here.records.latest(here.among(others), 1):
        return ""
    names = [host.program for host in HOSTS if host.name != conversation.host]
    if not asks_to_go_on(prompt, names, is_first=not conversation.has_begun):
        return ""
    named = replace(others, host=_host_named(prompt))
    chosen = _about(here, named, prompt) or here.likeliest(named) or here.likeliest(others)
    if not chosen or conversation.took_up == chosen.session:
        return ""
    conversation.took_up = chosen.session
    if not conversation.has_begun and store.settings().capture.text and capturing_root(store, cwd):
        _take_up(here, conversation, chosen)
    return wording.framed(here.lines_of(chosen, here.changes_since(chosen), conversation.session))


def _take_up(here: _Here, conversation: Conversation, chosen: Handover) -> None:
    now = here.store.clock.now()
    own = Handover(conversation.session, conversation.host, now, now, here.worktree, here.branch)
    with suppress(StorageError):
        here.records.put(record.taking_up(own, chosen))


def _about(here: _Here, wanted: Filter, prompt: str) -> Handover | None:
    """The one recent conversation to which most of the prompt's words point, as in "go on with the rate limiter"."""
    recent, said = here.records.latest(here.among(wanted), _RECENT), topic_of(prompt)
    superseded = {each.continues for each in recent}
    shared = {
        each.session: said & {*terms(" ".join([each.branch, *each.files, *(asked.text for asked in each.prompts)]))}
        for each in recent
        if said and each.session not in superseded
    }
    most = max(map(len, shared.values()), default=0)
    best = [name for name, words in shared.items() if len(words) == most and 2 * most >= len(said)]
    return next(each for each in recent if each.session == best[0]) if len(best) == 1 else None


def _host_named(text: str) -> str | None:
    return next((host.name for host in HOSTS if re.search(rf"(?<![a-z]){host.program}(?![a-z.])", text.lower())), None)


def recap(store: Store, conversation: Conversation, cwd: str | None, room: int) -> str:
    own = Handovers(store.state, conversation.recorded_in or store.roots.reachable(cwd)[0].id).get(conversation.session)
    return wording.recap(own, room) if own else ""
