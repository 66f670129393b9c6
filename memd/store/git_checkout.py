"""A root in its repository, through git's plumbing. Trees are built in a temporary index, never in the user's."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from memd.core.errors import GitError
from memd.core.versioning import Blob, Files, Upstream, Versioning

_LOCAL_SECONDS = 30
_REMOTE_SECONDS = 60
_TRAILER = "Synced-by: memd"
# The rest, GIT_DIR and its kin, would come from whichever git hook started the daemon.
_KEPT_VARIABLES = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH", "GIT_SS")
_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}
_OPERATIONS = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_LOG": "bisect",
}
_REMOTE_CURE = "Check that `git fetch` and `git push` work there without asking for anything."


class GitCheckout:
    """One root in its repository. `prefix` is empty, or ends in a slash. A commit of None is the empty history."""

    def __init__(self, top: Path, prefix: str, remote_seconds: float = _REMOTE_SECONDS) -> None:
        self._top, self._prefix, self._remote_seconds = top, prefix, remote_seconds
        self._folder = prefix or "."

    def versioning(self) -> Versioning:
        if not (self._top / ".git").exists():
            return "unversioned"
        # A name that no file has, as it is new memories that a rule would keep out.
        if self._ask("check-ignore", "--no-index", f"{self._prefix}memories/any-new-memory.md"):
            return "ignored"
        return "versioned" if self._ask("ls-tree", "HEAD", "--", self._folder) else "uncommitted"

    def connect(self, url: str) -> None:
        """Make the root a repository of its own, with this remote."""
        if not (self._top / ".git").exists():
            listed = self._remote("ls-remote", "--symref", "--", url, "HEAD").split()
            branch = listed[1].removeprefix("refs/heads/") if listed[:1] == ["ref:"] else "main"
            self._text("init", "-q", f"--initial-branch={branch}")
        self._text("remote", "set-url" if self._ask("config", "remote.origin.url") else "add", "--", "origin", url)
        if branch := self.branch():
            self._text("config", f"branch.{branch}.remote", "origin")
            self._text("config", f"branch.{branch}.merge", f"refs/heads/{branch}")

    def obstacle(self) -> str | None:
        """The operation that git is in the middle of."""
        git_dir = Path(self._text("rev-parse", "--absolute-git-dir"))
        return next((name for file, name in _OPERATIONS.items() if (git_dir / file).exists()), None)

    def branch(self) -> str:
        return self._text("branch", "--show-current")

    def upstream(self, branch: str) -> Upstream | None:
        remote = self._ask("config", f"branch.{branch}.remote") or "origin"
        if not self._ask("config", f"remote.{remote}.url"):
            return None
        return Upstream(remote, self._ask("config", f"branch.{branch}.merge").removeprefix("refs/heads/") or branch)

    def resolve(self, ref: str) -> str | None:
        return self._ask("rev-parse", "-q", "--verify", f"{ref}^{{commit}}") or None

    def fetch(self, upstream: Upstream) -> str | None:
        ref, tracking = f"refs/heads/{upstream.branch}", f"refs/remotes/{upstream}"
        quietly = ("-q", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--no-auto-gc")
        try:
            self._remote("fetch", *quietly, "--", upstream.remote, f"+{ref}:{tracking}")
        except GitError as error:
            if "couldn't find remote ref" not in error.message:
                raise
            return None
        return self.resolve(tracking)

    def push(self, commit: str, upstream: Upstream) -> bool:
        """False if the remote has moved on."""
        alone = ("--no-follow-tags", "--recurse-submodules=no")
        try:
            self._remote("push", "-q", *alone, "--", upstream.remote, f"{commit}:refs/heads/{upstream.branch}")
        except GitError as error:
            if not any(sign in error.message for sign in ("[rejected]", "cannot lock ref")):
                raise
            return False
        return True

    def merge_base(self, one: str | None, other: str | None) -> str | None:
        return (self._ask("merge-base", one, other) or None) if one and other else None

    def differs_outside(self, one: str | None, other: str) -> bool:
        before = one or self._text("hash-object", "-t", "tree", "--stdin")
        return self._any_outside(self._list("diff-tree", "-z", "-r", "--name-only", before, other))

    def has_user_commits(self, commit: str, upstream: Upstream) -> bool:
        """Whether pushing it would publish a commit that memd did not make."""
        unpushed = (commit, "--not", f"--remotes={upstream.remote}")
        if self._text("rev-list", "-1", "--invert-grep", f"--grep=^{_TRAILER}$", *unpushed):
            return True
        # A commit of memd's that the user amended keeps its trailer.
        commits = self._run("rev-list", *unpushed)
        touched = ("diff-tree", "--stdin", "-z", "-r", "-c", "--root", "--name-only", "--no-commit-id")
        return self._any_outside(self._list(*touched, data=commits))

    def ever_held(self, files: Collection[str]) -> bool:
        """Whether a commit on any ref, checkpoints included, has one of these."""
        if not (self._top / ".git").exists():
            return False
        paths = (f":(literal){self._prefix}{file}" for file in files)
        return bool(self._text("rev-list", "-1", "--all", "--full-history", "--", *paths))

    def committed_at(self, commit: str) -> int:
        return int(self._text("rev-list", "-1", "--timestamp", commit).split()[0])

    def files(self, commit: str | None) -> Files:
        rows = self._rows("ls-tree", "-z", "-r", commit) if commit else []
        return {file: Blob(mode, blob) for (mode, _, blob), file in rows}

    def read(self, blob: Blob) -> bytes:
        return self._run("cat-file", "blob", blob.id)

    def store(self, data: bytes) -> Blob:
        return Blob("100644", self._text("hash-object", "-w", "--stdin", data=data))

    def is_sparse(self) -> bool:
        return any(line.startswith("S ") for line in self._list("ls-files", "-z", "-t", "--", self._folder))

    def unmerged(self) -> Mapping[str, Blob | None]:
        """The files that git could not merge, each with its common ancestor."""
        rows = self._rows("ls-files", "-z", "-u")
        ancestors = {file: Blob(mode, blob) for (mode, blob, stage), file in rows if stage == "1"}
        return {file: ancestors.get(file) for _, file in rows}

    def snapshot(self, committed: Files, choose: Callable[[Sequence[str]], Iterable[str]]) -> Files:
        """`committed`, with those changes on disk that `choose` lets in."""
        with self._index(committed) as index:
            changed = self._list("ls-files", "-z", "-m", "-o", "--exclude-standard", "--", self._folder, env=index)
            if not (chosen := self._paths(choose([path.removeprefix(self._prefix) for path in changed]))):
                return committed
            self._run("update-index", "--add", "--remove", "--replace", "-z", "--stdin", data=chosen, env=index)
            return {file: Blob(mode, blob) for (mode, blob, _), file in self._rows("ls-files", "-z", "-s", env=index)}

    def commit(self, files: Files, parents: Sequence[str], message: str, when: int) -> str:
        """Outside the root it equals its first parent. No ref moves."""
        with self._index({}) as index:
            if parents and self._prefix:
                self._run("read-tree", parents[0], env=index)
                gone = self._paths(self.files(parents[0]).keys() - files.keys())
                self._run("update-index", "--force-remove", "-z", "--stdin", data=gone, env=index)
            self._enter(files, index)
            tree = self._text("write-tree", "--missing-ok", env=index)
        # git would otherwise make up an address from the machine's name, or refuse.
        known = self._ask("-c", "user.useConfigOnly=true", "var", "GIT_COMMITTER_IDENT")
        identity = {"DATE": f"@{when} +0000"} | ({} if known else {"NAME": "memd", "EMAIL": "memd@localhost"})
        env = {f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER") for key, value in identity.items()}
        lineage = [word for parent in parents for word in ("-p", parent)]
        return self._text("commit-tree", tree, *lineage, data=f"{message}\n\n{_TRAILER}\n".encode(), env=env)

    def check_out(self, old: Files, new: Files) -> None:
        """Change the files on disk. Fails, changing none, if one is not as `old` says."""
        with self._index({file: blob for file, blob in new.items() if old.get(file) != blob}) as index:
            after = self._text("write-tree", env=index)
        with self._index({file: blob for file, blob in old.items() if new.get(file) != blob}) as index:
            before = self._text("write-tree", env=index)
            self._run("update-index", "-q", "--refresh", env=index)
            self._run("read-tree", "-m", "-u", "--no-sparse-checkout", before, after, env=index)

    def stage(self, files: Collection[str], commit: str | None = None) -> None:
        """As they are in the commit, else as they are on disk."""
        if commit:
            committed = self.files(commit)
            self._run("update-index", "--force-remove", "-z", "--stdin", data=self._paths({*files} - committed.keys()))
            self._enter({file: committed[file] for file in files if file in committed}, {})
        else:
            self._run("update-index", "--add", "--remove", "-z", "--stdin", data=self._paths(files))

    def move(self, ref: str, old: str | None, new: str) -> None:
        self._run("update-ref", "-m", "memd sync", ref, new, old or "")

    @contextmanager
    def _index(self, files: Files) -> Iterator[dict[str, str]]:
        with tempfile.TemporaryDirectory(prefix="memd-index-") as folder:
            index = {"GIT_INDEX_FILE": f"{folder}/index"}
            self._enter(files, index)
            yield index

    def _enter(self, files: Files, index: Mapping[str, str]) -> None:
        if files:
            lines = "".join(f"{blob.mode} {blob.id}\t{self._prefix}{file}\0" for file, blob in files.items())
            self._run("update-index", "-z", "--index-info", data=os.fsencode(lines), env=index)

    def _paths(self, files: Iterable[str]) -> bytes:
        return os.fsencode("".join(f"{self._prefix}{file}\0" for file in files))

    def _any_outside(self, paths: Iterable[str]) -> bool:
        return not all(path.startswith(self._prefix) for path in paths)

    def _rows(self, *arguments: str, env: Mapping[str, str] | None = None) -> list[tuple[list[str], str]]:
        rows = (line.partition("\t") for line in self._list(*arguments, "--", self._folder, env=env))
        return [(fields.split(), path.removeprefix(self._prefix)) for fields, _, path in rows]

    def _list(self, *arguments: str, data: bytes = b"", env: Mapping[str, str] | None = None) -> list[str]:
        return list(filter(None, os.fsdecode(self._run(*arguments, data=data, env=env)).split("\0")))

    def _text(self, *arguments: str, data: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        return os.fsdecode(self._run(*arguments, data=data, env=env)).removesuffix("\n")

    def _ask(self, *arguments: str) -> str:
        """For questions to which git says no by failing."""
        return os.fsdecode(self._run(*arguments, check=False)).removesuffix("\n")

    def _remote(self, *arguments: str) -> str:
        try:
            return os.fsdecode(self._run(*arguments, seconds=self._remote_seconds))
        except GitError as error:
            raise GitError(error.message, _REMOTE_CURE) from error

    def _run(
        self,
        *arguments: str,
        data: bytes = b"",
        env: Mapping[str, str] | None = None,
        check: bool = True,
        seconds: float = _LOCAL_SECONDS,
    ) -> bytes:
        kept = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or k.startswith(_KEPT_VARIABLES)}
        settings = ("-c", "core.fsmonitor=", *(("-c", "core.splitIndex=false") if env else ()))
        try:
            # In a session of its own, ssh finds no terminal to ask on, and a timeout can end git's children too.
            process = subprocess.Popen(
                ["git", "--no-optional-locks", *settings, "-C", str(self._top), *arguments],
                env=kept | _NO_PROMPTS | {"LC_ALL": "C", **(env or {})},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
        except OSError as error:
            raise GitError(f"git did not run: {error.strerror}.", "Check that it is on the daemon's PATH.") from error
        with process:
            try:
                output, complaint = process.communicate(data, seconds)
            except subprocess.TimeoutExpired:
                # On SIGTERM git removes its lock files.
                with suppress(ProcessLookupError, subprocess.TimeoutExpired):
                    os.killpg(process.pid, signal.SIGTERM)
                    process.wait(2)
                process.kill()
                raise GitError(f"git gave no answer in {seconds:g} seconds.", "Try again.") from None
        if process.returncode and check:
            words = " ".join(complaint.decode(errors="replace").split())
            raise GitError(f"git failed: {words}", "Mend that, then run `memd sync` again.")
        return b"" if process.returncode else output
