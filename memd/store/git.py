"""Questions answered by the `git` command."""

import os
import subprocess
from pathlib import Path

from memd.core.errors import NoProjectError
from memd.core.protocols import Repository

# A daemon started from a git hook inherits GIT_DIR and its kin, which would override each request's folder.
_KEPT_VARIABLES = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH")
_SECONDS = 10


class SystemGit:
    def repository(self, folder: Path) -> Repository:
        found = run_git(folder, "rev-parse", "--git-common-dir", "--git-dir")
        if found.returncode:
            raise NoProjectError(f"git cannot read the repository at {folder}: {' '.join(found.stderr.split())}")
        shared, own = ((folder / line).resolve() for line in found.stdout.removesuffix("\n").split("\n")[:2])
        listed = run_git(folder, "config", "-z", "--file", str(shared / "config"), "--list").stdout
        config = dict(item.partition("\n")[::2] for item in listed.split("\0"))
        checkout: Path | None = None
        if "core.worktree" in config:  # A submodule.
            checkout = (shared / config["core.worktree"]).resolve()
        elif config.get("core.bare") != "true":
            checkout = shared.parent if shared.name == ".git" else folder if own == shared else None
        return Repository(shared, checkout, config.get("remote.origin.url", ""))

    def branch(self, folder: Path) -> str:
        return run_git(folder, "branch", "--show-current").stdout.strip()

    def tracked_in(self, folder: Path) -> frozenset[str]:
        return frozenset(filter(None, run_git(folder, "ls-files", "-z").stdout.split("\0")))

    def tracks(self, path: Path) -> bool:
        return bool(run_git(path.parent, "--literal-pathspecs", "ls-files", "--", path.name).stdout)


def run_git(folder: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    environment = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or k in _KEPT_VARIABLES}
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
        raise NoProjectError(f"git did not run: {error}.", "Check that git is on the daemon's PATH.") from error
