"""Questions answered by the `git` command. Each raises GitError, so that no answer is never taken for an empty one."""

import os
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from memd.core.errors import GitError

# A daemon started from a git hook inherits GIT_DIR and its kin, which would override each request's folder.
_KEPT_VARIABLES = ("GIT_CONFIG_", "GIT_EXEC_PATH")
_SECONDS = 10


@dataclass(frozen=True, slots=True)
class Repository:
    git_dir: Path
    """The directory that all of its worktrees share."""
    checkout: Path | None
    """The main checkout. A bare repository has none."""
    origin: str


def repository(folder: Path) -> Repository:
    found = output(folder, "rev-parse", "--git-common-dir", "--git-dir")
    shared, own = ((folder / line).resolve() for line in found.removesuffix("\n").split("\n")[:2])
    listed = run(folder, "config", "-z", "--file", str(shared / "config"), "--list").stdout
    config = dict(item.partition("\n")[::2] for item in listed.split("\0"))
    checkout: Path | None = None
    if "core.worktree" in config:  # A submodule.
        checkout = (shared / config["core.worktree"]).resolve()
    elif config.get("core.bare") != "true":
        checkout = shared.parent if shared.name == ".git" else folder if own == shared else None
    return Repository(shared, checkout, config.get("remote.origin.url", ""))


def is_checkout(folder: Path) -> bool:
    """Sandboxes leave empty `.git` folders behind, which are no repositories."""
    marker = folder / ".git"
    try:
        return os.access(marker, os.F_OK) and (not marker.is_dir() or any(marker.iterdir()))
    except OSError:
        return True


def branch(folder: Path) -> str:
    """Empty when HEAD is detached, and outside git."""
    return _in_checkout(folder, "branch", "--show-current").strip()


def head(folder: Path) -> tuple[str, str]:
    """The branch and the commit. Either may be empty."""
    commit, _, name = run(folder, "rev-parse", "HEAD", "--symbolic-full-name", "HEAD").stdout.partition("\n")
    if commit in ("", "HEAD"):  # There is no commit yet.
        return branch(folder), ""
    return name.strip().removeprefix("refs/heads/") if name.startswith("refs/") else "", commit


def commits_since(folder: Path, commit: str, branch_name: str) -> tuple[int, int] | None:
    """How many the branch has lost, and gained. None if it or the commit is gone."""
    counted = run(folder, "rev-list", "--left-right", "--count", f"{commit}...refs/heads/{branch_name}", "--")
    lost, _, gained = counted.stdout.partition("\t")
    return None if counted.returncode else (int(lost), int(gained))


def tracked_in(folder: Path) -> frozenset[str]:
    """The files in this folder that git tracks, relative to it."""
    return frozenset(filter(None, _in_checkout(folder, "ls-files", "-z").split("\0")))


def tracked_among(folder: Path, names: Sequence[str]) -> frozenset[str]:
    listed = _in_checkout(folder, "--literal-pathspecs", "ls-files", "-z", "--", *names) if names else ""
    return frozenset(filter(None, listed.split("\0")))


def ignored_folders(folder: Path) -> set[Path]:
    """Those that a pattern names, and not those that merely hold nothing but ignored files."""
    listed = _in_checkout(folder, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    names = listed.split("\0")
    return {
        folder / name for name, following in pairwise(names) if name.endswith("/") and not following.startswith(name)
    }


def tracks(path: Path) -> bool:
    """Whether git tracks this file, or any file in this folder."""
    return bool(_in_checkout(path.parent, "--literal-pathspecs", "ls-files", "--", path.name))


def _in_checkout(folder: Path, *arguments: str) -> str:
    for above in (folder, *folder.parents) if folder.is_dir() else ():
        if is_checkout(above):
            return output(folder, *arguments)
        if above.is_mount():  # git looks no further.
            break
    return ""


def output(folder: Path, *arguments: str, none_found: int = 0) -> str:
    """`none_found` is the exit status by which the command says that it found nothing."""
    done = run(folder, *arguments)
    if done.returncode not in (0, none_found):
        said = " ".join(done.stderr.split())
        raise GitError(f"git cannot read the repository at {folder}: {said}", "Mend it until `git status` works there.")
    return done.stdout


def run(folder: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    environment = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or k.startswith(_KEPT_VARIABLES)}
    # Without optional locks git leaves its index file alone, and without fsmonitor it runs no repository's program.
    # The value is empty because git before 2.36 takes `false` for a program's name.
    command = ["git", "--no-optional-locks", "-c", "core.fsmonitor=", "-C", str(folder), *arguments]
    try:
        return subprocess.run(
            command,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            timeout=_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise GitError(f"git did not run: {error}.", "Check that git is on the daemon's PATH.") from error
