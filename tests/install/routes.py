"""The ways to install memd. Each returns the folder that then holds the `memd` command."""

import shutil
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path

from tests.harness import git

PROJECT = Path(__file__).parents[2]


@dataclass(frozen=True)
class Sources:
    repository: Path
    wheel: Path
    uv: Path

    @property
    def url(self):
        return f"git+{self.repository.as_uri()}"


def build(user, python):
    """From the working tree, so that a change can be tried before it is committed."""
    repository = user.home / "repository"
    for name in git(PROJECT, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0"):
        if name and (PROJECT / name).exists():
            (repository / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(PROJECT / name, repository / name, follow_symlinks=False)
    for step in (["init"], ["add", "."], ["commit", "-m", "Everything"]):
        git(repository, *step)
    uv = Path(shutil.copy(Path(sys.executable).with_name("uv"), user.home))
    user.take(user.home)
    # With no --wheel, uv builds the wheel from the sdist.
    user.install(uv, "build", "--python", python, "--out-dir", "dist", repository)
    [wheel] = user.home.glob("dist/*.whl")
    return Sources(repository, wheel, uv)


def pip_wheel(user, python, sources):
    return _pip(user, python, sources.wheel)


def pip_git(user, python, sources):
    return _pip(user, python, sources.url)


def uv_wheel(user, python, sources):
    return _uv(user, python, sources, sources.wheel)


def uv_git_lower_bounds(user, python, sources):
    # Named one by one, since only these count as direct.
    return _uv(user, python, sources, sources.url, "--resolution=lowest-direct", *_dependencies())


def readme(user, python, sources):
    clone = user.home / "clone"
    user.run("git", "clone", sources.repository, clone)
    user.install("env", f"PYTHON={python}", "sh", "install.sh", cwd=clone)
    shutil.rmtree(clone)
    return user.home / ".local" / "bin"


def _pip(user, python, source):
    user.run(python, "-m", "venv", "venv")
    user.install("venv/bin/pip", "install", source)
    return user.home / "venv" / "bin"


def _uv(user, python, sources, *arguments):
    user.install(sources.uv, "tool", "install", "--python", python, *arguments)
    return user.home / ".local" / "bin"


def _dependencies():
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]
    return [f"--with={dependency}" for dependency in project["dependencies"]]
