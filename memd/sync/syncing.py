"""`sync`. A branch only ever gains commits, and only such as change nothing outside the root."""

import re
import unicodedata
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from memd.api.sync import RootSynced, Synced, SyncParams
from memd.core.errors import FormatError, GitError, InvalidError, MemdError, RefusedError
from memd.core.locks import Lock, Rank
from memd.core.spaces import escaped
from memd.core.versioning import Files, Upstream
from memd.memories import tidying, waiting
from memd.recall.retrieval import current_version
from memd.store.in_git import git_of, is_in_project
from memd.store.root import Root
from memd.store.store import Store
from memd.store.version import FORMAT_FILE, ROOT_FORMAT
from memd.sync import versioning
from memd.sync.reconcile import Merge, base_name, is_memory, merge_roots, settle_markers
from memd.text.secrets import mask

_ATTEMPTS = 3
_USER_IN_URL = re.compile(r"(?<=://)[^/\s]*@")
# Apart from a root's own lock, which must not be held while the network is waited for.
_one_at_a_time = Lock(Rank.JOB)


def sync(store: Store, params: SyncParams) -> Synced:
    results = []
    for location in store.roots.locations(params.cwd, params.scope or ("global" if params.remote else None)):
        with _one_at_a_time, store.roots.borrow(location) as root:
            if params.remote and is_in_project(root):
                raise InvalidError("This project's root goes where its repository goes.", "Use `git remote` for that.")
            results.append(_Sync(store, root, params).run())
    return Synced(roots=results)


def _changed(old: Files, new: Files) -> set[str]:
    return {file for file, _ in old.items() ^ new.items()}


class _Sync:
    def __init__(self, store: Store, root: Root, params: SyncParams) -> None:
        self._store, self._root, self._params = store, root, params
        self._git = git_of(root)
        self._in_project = is_in_project(root)
        self._filter = versioning.CommitFilter(root.folder)
        self._committed = self._received = 0
        self._pushed = self._skipped = self._has_remote = False
        self._notes: list[str] = []
        self._todo: list[str] = []

    def run(self) -> RootSynced:
        root = self._root
        asked = {item.id for item in root.queue.items()}
        try:
            self._sync()
        except MemdError as error:
            self._todo.append(_USER_IN_URL.sub("", str(error)))
        while not self._skipped and tidying.compare_new(self._store, root):
            pass
        versioning.look(self._store, root)
        todo = [*(f"{file} was not committed. {why}" for file, why in self._filter.held.items()), *self._todo]
        return RootSynced(
            scope=root.scope,
            path=str(root.folder.path),
            outcome="needs_you" if todo else "skipped" if self._skipped else "synced" if self._has_remote else "local",
            committed=self._committed,
            received=self._received,
            pushed=self._pushed,
            questions=[item.id for item in root.queue.items() if item.other and item.id not in asked],
            notes=list(map(_presentable, self._notes)),
            todo=list(map(_presentable, todo)),
        )

    def _sync(self) -> None:
        git, root = self._git, self._root
        root.folder.check()
        if url := self._params.remote:
            root.folder.prepare()
            nearby = Path(self._params.cwd or "/", url)
            git.connect(str(nearby.resolve()) if nearby.is_dir() else url)
        if not self._is_versioned():
            return
        self._settle_markers()
        branch = self._branch()
        upstream = git.upstream(branch)
        if not upstream:
            self._advance(branch, None)
            self._skipped = not root.folder.status("")
            if self._params.push and not self._skipped:
                raise RefusedError("There is no remote to push to.", "Add one with `git remote add origin URL`.")
            return
        self._has_remote = True
        for _ in range(_ATTEMPTS):
            try:
                tip = git.fetch(upstream)
            except GitError:
                self._advance(branch, git.resolve(f"refs/remotes/{upstream}"))
                raise
            head = self._advance(branch, tip)
            if not head or head == tip or self._publish(branch, head, tip, upstream):
                return
        raise RefusedError(f"{upstream} kept changing during the push.", "Run `memd sync --push` again.")

    def _is_versioned(self) -> bool:
        state = self._git.versioning()
        if state in ("versioned", "uncommitted"):
            return True
        self._skipped = True
        if not self._in_project:
            cure = f"`memd sync --{self._root.scope} --remote URL` makes it one."
            insisted = self._params.push and self._params.scope
            (self._todo if insisted else self._notes).append(f"It is not a repository of its own. {cure}")
        elif state == "ignored":
            self._todo.append(f"{versioning.IGNORED} {versioning.IGNORED_CURE}")
        else:
            self._todo.append("The project is not in git, so its memories are unversioned. Run `git init` there.")
        return False

    def _branch(self) -> str:
        if operation := self._git.obstacle():
            raise RefusedError(
                f"git is in the middle of a {operation}, so nothing was committed or fetched.",
                "Finish or abort it, then run `memd sync` again.",
            )
        if not (branch := self._git.branch()):
            raise RefusedError("The checkout is on no branch.", "Switch to one, then run `memd sync` again.")
        if self._git.is_sparse():
            raise RefusedError("The checkout leaves out some of the root.", "Run `git sparse-checkout add .memd`.")
        return branch

    def _settle_markers(self) -> None:
        git, root = self._git, self._root
        root.indexer.finish(rebuild=False)
        with root.lock:
            if not (settled := settle_markers(git, root.folder, list(root.index.problems()))):
                return
            copies = {copy: file for file, copy in settled.items() if copy}
            self._take_in({*settled, *copies}, copies)
            unmerged = git.unmerged()
            resolved = [name for file, copy in settled.items() if file in unmerged for name in (file, copy) if name]
            git.stage(self._filter(resolved))
        self._notes += [f"Settled the conflict markers in {file}." for file in settled]

    def _advance(self, branch: str, tip: str | None) -> str | None:
        """Commit what changed here, and take in the remote's tip. Returns the branch's commit."""
        git, root = self._git, self._root
        with root.lock:
            if self._branch() != branch:
                raise RefusedError("The branch changed during the fetch.", "Run `memd sync` again.")
            head = git.resolve("HEAD")
            committed = git.files(head)
            if committed and not root.folder.status(""):
                raise RefusedError("The whole root is gone.", "Commit that yourself, or run `git restore .memd`.")
            ours = git.snapshot(committed, self._filter)
            base = git.merge_base(head, tip)
            if not tip or tip == base:
                return self._commit_here(branch, head, committed, ours)
            old, theirs = git.files(base), git.files(tip)
            self._refuse_newer_format(theirs)
            if git.differs_outside(base, tip):
                # A commit would turn the user's fast-forward into a merge. But git will not pull over a changed file.
                if head != base or _changed(committed, ours) & _changed(old, theirs):
                    head = self._commit_here(branch, head, committed, ours)
                raise RefusedError(
                    "The remote has code that this branch lacks, and memd never merges code.",
                    f"Run `git pull{'' if head == base else ' --no-rebase'}`, then `memd sync` again.",
                )
            incoming = set(map(base_name, _changed(old, theirs)))
            if blocked := [file for file in self._filter.held if base_name(file) in incoming]:
                raise RefusedError(f"The remote changed {blocked[0]} too.", "Mend it, then run `memd sync` again.")
            merge = merge_roots(git, old, ours, theirs)
            if head and head != base:
                # Apart from the merge, because a later rebase drops merge commits with all that they alone hold.
                head = self._commit_here(branch, head, committed, ours) or head
                committed, new = ours, self._commit(merge.files, [head, tip], "Merge memories")
            else:
                new = tip if merge.files == theirs else self._commit(merge.files, [tip], "Update memories")
            self._apply(ours, merge)
            git.stage(_changed(committed, merge.files) | _changed(committed, ours), new)
            git.move(f"refs/heads/{branch}", head, new)
            self._committed += len(_changed(theirs, merge.files)) if committed != ours else 0
            return new

    def _commit_here(self, branch: str, head: str | None, committed: Files, ours: Files) -> str | None:
        if not (changed := _changed(committed, ours)):
            return head
        new = self._commit(ours, [head] if head else [], "Update memories")
        self._git.stage(changed, new)
        self._git.move(f"refs/heads/{branch}", head, new)
        self._committed += len(changed)
        return new

    def _commit(self, files: Files, parents: list[str], subject: str) -> str:
        return self._git.commit(files, parents, subject, int(self._store.clock.now().timestamp()))

    def _refuse_newer_format(self, theirs: Files) -> None:
        stated = self._git.read(theirs[FORMAT_FILE]).strip()[:9] if FORMAT_FILE in theirs else b""
        if stated.isdigit() and int(stated) > ROOT_FORMAT:
            raise FormatError(f"The remote's root has format {int(stated)}, so nothing was taken.", "Upgrade memd.")

    def _apply(self, ours: Files, merge: Merge) -> None:
        if changed := _changed(ours, merge.files):
            self._git.check_out(ours, merge.files)
            self._received += len(changed)
            self._take_in(changed, merge.copies)
        self._notes += [f"{file} was deleted on one side and changed on the other. It stays." for file in merge.revived]

    def _take_in(self, changed: set[str], copies: Mapping[str, str]) -> None:
        root = self._root
        root.indexer.refresh(filter(is_memory, changed))
        if root.folder.status(".gitignore"):
            root.write_overview()
        for pair in copies.items():
            self._notes.append("Both sides changed {1}. The other version is in {0}.".format(*pair))
            copy, original = (root.find(unicodedata.normalize("NFC", PurePosixPath(file).stem)) for file in pair)
            if copy and original and (current := current_version(root, original)):
                waiting.ask_which(root, copy.memory, current.memory, "conflicts", self._store.clock.now())

    def _publish(self, branch: str, head: str, tip: str | None, upstream: Upstream) -> bool:
        """False if someone else pushed first."""
        if self._in_project and self._git.files(head) == self._git.files(tip):
            return True
        if not self._params.push:
            self._notes.append(f"{upstream} lacks some of these memories. `memd sync --push` sends them.")
            return True
        if self._in_project and upstream.branch != branch:
            raise RefusedError(f"Nothing was pushed: {branch} follows {upstream}, of another name.", "Use `git push`.")
        if self._in_project and self._git.has_user_commits(head, upstream):
            raise RefusedError(
                "Nothing was pushed, as the branch has unpushed commits of yours.",
                "`git push` sends the memories with them.",
            )
        self._pushed = self._git.push(head, upstream)
        return self._pushed


def _presentable(text: str) -> str:
    """A file's name need not be UTF-8."""
    return escaped(mask(text))
