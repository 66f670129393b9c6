"""A root's place in git: whether it is versioned, what may be committed, checkpoints, and noticing a pull."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from memd.core.errors import FormatError, GitError
from memd.core.stored import Fault
from memd.core.versioning import Versioning
from memd.memories import tidying
from memd.store.folder import RootFolder, signature
from memd.store.git_checkout import GitCheckout
from memd.store.in_git import git_of, top_of
from memd.store.pure import memory_file
from memd.store.root import Root
from memd.store.store import Store
from memd.store.version import FORMAT_FILE
from memd.sync.pure.merge import split_conflict
from memd.sync.reconcile import base_name, is_memory
from memd.text import secrets
from memd.text.memory_text import masked

CHECKPOINTS = "refs/memd/checkpoints"
OTHER_FILES = (FORMAT_FILE, ".gitignore", "baseline.md")
IGNORED = "git ignores this root, so its memories have no history and reach no one."
IGNORED_CURE = (
    "Remove the rule that `git check-ignore -v .memd/memories/x.md` names. "
    "To keep project memories out of the repository, set `projects.store` to `central`."
)
_CHECKPOINT_GAP = timedelta(hours=6)
_PAGES_AT_ONCE = 10


@dataclass(slots=True)
class _Seen:
    versioning: Versioning | None = None
    since: datetime | None = None
    reflog: int | None = None
    comparing: bool = False
    checkpointed: datetime | None = None


@dataclass(slots=True)
class CommitFilter:
    """Chooses the changes that may be committed."""

    folder: RootFolder
    held: dict[str, str] = field(default_factory=dict)
    """Each file that was left out, with the reason and the cure."""

    def __call__(self, changed: Sequence[str]) -> list[str]:
        own = [file for file in changed if is_memory(file) or file in OTHER_FILES]
        self.held = {file: reason for file in own if (reason := self._objection(file))}
        # Half of a move to the archive would read as a deletion.
        names = set(map(base_name, self.held))
        return [file for file in own if base_name(file) not in names]

    def _objection(self, file: str) -> str | None:
        try:
            data = self.folder.read(file)[0]
            if kinds := secrets.kinds(data.decode(errors="replace")):
                return f"It holds a secret ({', '.join(kinds)}). Take it out."
            if not is_memory(file):
                data.decode()
                return "It holds conflict markers. Resolve them." if split_conflict(data) else None
            memory = memory_file.parse("", data)
            return "It holds a secret. Take it out." if masked(memory) != memory else None
        except FileNotFoundError:
            return None
        except UnicodeDecodeError:
            return "It is not UTF-8. Save it again with that encoding."
        except FormatError as error:
            return secrets.mask(str(error))


def look(store: Store, root: Root) -> None:
    """Ask git, for `known` and `faults`, which never do."""
    seen = root.scratch(_Seen)
    with suppress(GitError):
        found = git_of(root).versioning() if root.folder.status("") else None
        if found != seen.versioning:
            seen.versioning, seen.since = found, store.clock.now()


def known(root: Root) -> Versioning | None:
    return root.scratch(_Seen).versioning


def faults(root: Root) -> list[Fault]:
    seen = root.scratch(_Seen)
    if seen.versioning != "ignored" or not seen.since:
        return []
    return [Fault("ignored", IGNORED, IGNORED_CURE, seen.since, str(root.folder.path))]


def tend(store: Store, root: Root) -> None:
    """The scheduler's share."""
    seen, git_dir = root.scratch(_Seen), top_of(root) / ".git"
    if not root.folder.status("") or not git_dir.exists():
        return
    if not seen.versioning:
        look(store, root)
    # A pull, merge or rebase leaves ORIG_HEAD, and writes the log of HEAD once the files are in place.
    with suppress(OSError):
        reflog = signature((git_dir / "logs/HEAD").stat())
        if reflog != seen.reflog and (git_dir / "ORIG_HEAD").exists():
            root.indexer.finish(rebuild=False)
            seen.comparing = True
        seen.reflog = reflog
    if seen.comparing:
        seen.comparing = all(tidying.compare_new(store, root) for _ in range(_PAGES_AT_ONCE))
    now = store.clock.now()
    if store.settings().sync.checkpoints and (not seen.checkpointed or now - seen.checkpointed >= _CHECKPOINT_GAP):
        _checkpoint(git_of(root), root, int(now.timestamp()))
        seen.checkpointed = now


def _checkpoint(git: GitCheckout, root: Root, now: int) -> None:
    """On a ref of its own, which no branch holds and no push sends."""
    last = git.resolve(CHECKPOINTS)
    if last and abs(now - git.committed_at(last)) < _CHECKPOINT_GAP.total_seconds():
        return
    before = git.files(last)
    with root.lock:
        current = git.snapshot(before, CommitFilter(root.folder))
    if current != before:
        git.move(CHECKPOINTS, last, git.commit(current, [last] if last else [], "Checkpoint memories", now))
