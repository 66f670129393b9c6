"""Flagging the memories that name something which the code no longer has."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from pathlib import Path

from memd.core.digests import hex_digest
from memd.core.errors import GitError
from memd.core.locks import Lock, Rank
from memd.core.sentences import shorten
from memd.core.stored import Stored
from memd.core.usage import UsageEvent
from memd.stale import git_history, rule_history
from memd.stale.code_view import CodeView
from memd.stale.mentions import Mention, Mentions, mentions_of
from memd.stale.pure.history import Commit
from memd.stale.pure.references import references
from memd.stale.pure.rule_references import rule_references
from memd.store import git
from memd.store.root import Root
from memd.store.store import Store

_BATCH = 2000
_COMMITS_SEARCHED = 10
_LABEL_CHARS = 200
_POLL = timedelta(minutes=2)
_JUST_SAVED_SECONDS = 300


@dataclass(slots=True)
class _Watch:
    """Where the work on one open root stands."""

    checkout: Path = Path()
    git_dir: Path | None = None
    lock: Lock = field(default_factory=lambda: Lock(Rank.STALE_CHECK))
    committed: object = None
    uncommitted: object = None
    polled: datetime | None = None
    failed: datetime | None = None
    job: str = ""
    view: CodeView | None = None
    """Kept only while there is work, as it is large."""
    cursor: str | None = None
    """The last memory of the round in progress."""
    again: bool = False
    """Another round must follow."""


def check(store: Store, root: Root, *, thorough: bool = False) -> None:
    """Do one batch of what is due, or with `thorough` look at everything."""
    project, now, watch = root.location.project, store.clock.now(), root.scratch(_Watch)
    if root.scope == "global" or not project or not git.is_checkout(project):
        return
    with watch.lock:
        if watch.failed and abs(now - watch.failed) < _POLL and not thorough:
            return
        try:
            with store.roots.asking_git(project):
                _work(store, root, watch, project, thorough=thorough)
        except GitError:
            # The flags stay as they are while git gives no answer.
            watch.failed, watch.view = now, None


def _work(store: Store, root: Root, watch: _Watch, project: Path, *, thorough: bool) -> None:
    if not watch.git_dir:
        if (repository := git.repository(project)).checkout != project:
            return
        watch.checkout, watch.git_dir = project, repository.git_dir
    _notice_changes(store, watch, watch.git_dir, thorough=thorough)
    # The job is named for the state, so that the loss of either it or the index starts the reading over.
    watch.job = f"stale {store.state.identity()}"
    is_due = watch.again or watch.cursor is not None or root.index.after(root.index.progress(watch.job), 1)
    while is_due and _Batch(store, root, watch, thorough).run() and thorough:
        pass
    if thorough or not is_due:
        watch.view = None


def _notice_changes(store: Store, watch: _Watch, git_dir: Path, *, thorough: bool) -> None:
    now, before = store.clock.now(), (watch.committed, watch.uncommitted)
    watch.committed = _signature(git_dir / name for name in ("HEAD", "logs/HEAD", "index"))
    if thorough or watch.committed != before[0]:
        watch.view, watch.again = None, True
    if thorough or not watch.polled or abs(now - watch.polled) >= _POLL:
        watch.uncommitted = _signature(watch.checkout / path for path in git_history.uncommitted(watch.checkout))
        watch.polled = now
        if watch.uncommitted != before[1]:
            watch.view, watch.again = None, True
    if thorough:
        watch.cursor = None


def _signature(paths: Iterable[Path]) -> int:
    def state(path: Path) -> tuple[Path, int, int, int]:
        try:
            status = path.lstat()
        except OSError:
            return path, 0, 0, 0
        return path, status.st_mtime_ns, status.st_size, status.st_ino

    return hash(tuple(map(state, paths)))


class _Batch:
    def __init__(self, store: Store, root: Root, watch: _Watch, thorough: bool) -> None:
        self._root, self._watch, self._thorough = root, watch, thorough
        self._mentions = mentions_of(store.state, root.location.id)
        self._now = store.clock.now()

    def run(self) -> bool:
        """Whether there was anything to do."""
        index, watch = self._root.index, self._watch
        generation = index.database.generation
        if rows := index.after(index.progress(watch.job), _BATCH):
            if not self._thorough:
                watch.view = None  # A new memory may name a file that is newer than the view.
            self._read(rows.values())
            if generation == index.database.generation:
                index.note_progress(watch.job, max(rows))
            if self._thorough:
                return True
        if watch.cursor is None and watch.again:
            watch.cursor, watch.again = "", False
        if watch.cursor is None:
            return bool(rows)
        memories = self._mentions.where("key > ? order by key limit ?", [watch.cursor, _BATCH])
        self._judge(memories)
        watch.cursor = max(memories) if len(memories) == _BATCH else None
        return True

    @property
    def _view(self) -> CodeView:
        watch = self._watch
        watch.view = watch.view or CodeView(watch.checkout, self._root.folder.path)
        return watch.view

    def _read(self, rows: Iterable[Stored]) -> None:
        """Note what new and edited memories name, and which of it is there to be seen."""
        live = {stored.memory.id: stored for stored in rows if not stored.archived}
        known = self._mentions.among(live)
        # Where there never was a file, nothing can go.
        barren = not known and not self._view.listing.files and not self._view.commits
        new: dict[str, Mentions] = {}
        nameless = []
        for memory_id, stored in live.items():
            rule_file = self._rule_file(stored)
            read = rule_references if stored.is_linked else references
            is_elsewhere = stored.is_linked and not rule_file
            named = [] if barren or is_elsewhere else read(stored.memory, str(self._watch.checkout))
            if not named:
                nameless.append(memory_id)
            elif memory_id not in known or known[memory_id].digest != _digest(stored):
                saved = self._saved(stored, edited=memory_id in known)
                new[memory_id] = Mentions(
                    _digest(stored), saved, stored.memory.branch, list(map(Mention, named)), rule_file
                )
        present = self._view.present({each.reference for mentions in new.values() for each in mentions.named})
        for memory_id, mentions in new.items():
            just_saved = abs(self._now.timestamp() - mentions.saved.time) <= _JUST_SAVED_SECONDS
            for mention in mentions.named:
                place = present.get(mention.reference)
                if place and (just_saved or self._view.written_by(place, mentions.saved.time)):
                    mention.origin = place
                elif place is None and memory_id in known and not mentions.rule_file:
                    mention.origin = ""
        self._mentions.remove(*known.keys() & nameless)
        self._report(dict.fromkeys(self._root.journal.marked("stale").intersection(nameless), ""))
        self._judge(new)

    def _rule_file(self, stored: Stored) -> str:
        """Empty unless it is a linked rule of the main checkout. Another worktree has other code."""
        rule, checkout = self._root.linked.get(stored.memory.id), self._watch.checkout
        places = [place for place in rule.places if place.checkout == checkout] if rule else []
        inside = (place.real.relative_to(checkout) for place in places if place.real.is_relative_to(checkout))
        return next(map(Path.as_posix, inside), "")

    def _saved(self, stored: Stored, *, edited: bool) -> Commit:
        if edited:  # By hand, an edit may leave the dates as they were.
            return Commit("", int(max(self._now, stored.changed).timestamp()))
        dated = stored.memory.updated or stored.memory.created
        commit = None if dated else self._view.memory_commits.get(stored.file)
        return commit or Commit("", int(stored.changed.timestamp()))

    def _judge(self, memories: Mapping[str, Mentions]) -> None:
        if not memories:
            return
        view = self._view
        bound = any(mentions.branch for mentions in memories.values())
        branch = git.branch(self._watch.checkout) if bound else ""
        possible = [
            (mention, mentions)
            for mentions in memories.values()
            for mention in mentions.named
            if mention.origin != "" and mentions.branch in ("", branch)
        ]
        present = view.present({mention.reference for mention, _ in possible})
        missing = [(mention, whose) for mention, whose in possible if mention.reference not in present]
        self._trace_rules([(mention, whose.rule_file) for mention, whose in missing if mention.origin is None])
        absent = [
            (mention, rule_history.horizon(view, whose.rule_file) if whose.rule_file else view.position(whose.saved))
            for mention, whose in missing
        ]
        self._trace([(mention, position) for mention, position in absent if mention.origin is None])
        excused = view.excused({mention.origin for mention, _ in absent if mention.origin and _is_path(mention)})
        for mention, position in absent:
            if mention.origin and not (_is_path(mention) and mention.origin in excused):
                mention.label = view.label(mention.reference, mention.origin, position)
        labels = {memory_id: _joined(mentions) for memory_id, mentions in memories.items()}
        with self._root.state.transaction(durable=False):
            for memory_id, mentions in memories.items():
                unlabelled = [replace(mention, label="") for mention in mentions.named]
                self._mentions.put(memory_id, replace(mentions, named=unlabelled))
        self._report(labels)

    def _trace_rules(self, absent: list[tuple[Mention, str]]) -> None:
        for file in {file for _, file in absent if file}:
            mentions = [mention for mention, named_in in absent if named_in == file]
            found = rule_history.origins(self._view, file, {mention.reference for mention in mentions})
            for mention in mentions:
                mention.origin = found.get(mention.reference, "")

    def _trace(self, absent: list[tuple[Mention, int]]) -> None:
        """Settle from history whether each existed when its memory was saved."""
        searches = defaultdict(list)
        for mention, position in sorted(absent, key=lambda item: item[1]):
            if position < 0:
                mention.origin = ""
            elif _is_path(mention):
                mention.origin = self._view.path_at(mention.reference.name, position)
            else:
                searches[position].append(mention)
        for done, (position, mentions) in enumerate(searches.items()):
            if done == _COMMITS_SEARCHED and not self._thorough:
                self._watch.again = True
                break
            try:
                found = self._view.definitions_at({mention.reference for mention in mentions}, position)
            except GitError:  # A partial clone lacks old contents.
                break
            for mention in mentions:
                mention.origin = found.get(mention.reference, "")

    def _report(self, labels: Mapping[str, str]) -> None:
        root = self._root
        changed = {name: label for name, label in labels.items() if label != root.journal.usage(name).stale}
        if not changed:
            return
        # Under the lock, so that a purged memory does not come back into the journal.
        with root.lock:
            deleted = {name for name in changed if not root.index.named(name)}
            self._mentions.remove(*deleted)
            root.journal.append(
                [
                    UsageEvent(self._now, "stale" if label else "fresh", name, note=label)
                    for name, label in changed.items()
                    if name not in deleted
                ]
            )


def _is_path(mention: Mention) -> bool:
    return mention.reference.kind == "path"


def _digest(stored: Stored) -> str:
    memory = stored.memory
    stated = (memory.text, memory.paths, memory.commands, memory.branch, memory.created, memory.updated)
    return hex_digest(ascii(stated), 8)


def _joined(mentions: Mentions) -> str:
    label = "; ".join(dict.fromkeys(mention.label for mention in mentions.named if mention.label))
    # A new path comes from git, and may hold line breaks or bytes that are not text.
    return shorten("".join(letter if letter.isprintable() else "?" for letter in label), _LABEL_CHARS)
