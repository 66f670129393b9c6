"""Which files are rule files, and whose work each governs."""

import os
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path

from memd.core import limits
from memd.hosts import moved_homes
from memd.hosts.table import HOSTS
from memd.store.foreign_files import names_in

# Those of the tools that are no hosts.
_OTHER_GLOBS = (
    ".cursorrules",
    ".cursor/rules/**/*.mdc",
    ".cursor/rules/**/*.md",
    ".windsurfrules",
    ".windsurf/rules/**/*.md",
    ".kiro/steering/**/*.md",
    ".clinerules",
    ".clinerules/**/*.md",
    ".clinerules/**/*.txt",
)
# Cline keeps what are no rules among its rules.
_NOT_RULES = tuple(f"/.clinerules/{name}/" for name in ("workflows", "hooks", "skills"))
_OPT_IN = (".mdc", ".instructions.md")
_OTHER_PEOPLES = {"node_modules", "vendor", "third_party", "venv", "site-packages"}

_GLOBS = [*dict.fromkeys((*(glob for host in HOSTS for glob in host.rule_files), *_OTHER_GLOBS))]
_IN_PROJECTS = [glob.lower().split("/") for glob in _GLOBS if not glob.startswith("~/")]

Listing = Callable[[Path], Sequence[str]]


def is_opt_in(file: Path) -> bool:
    return file.name.lower().endswith(_OPT_IN)


def is_own_folder(folder: Path) -> bool:
    """Not a tool's, a dependency's or another repository."""
    is_foreign = folder.name.startswith(".") or folder.name in _OTHER_PEOPLES or os.path.lexists(folder / ".git")
    return not is_foreign and not os.path.islink(folder)  # noqa: PTH114 (Path's raises without permission)


def host_homes() -> dict[Path, list[list[str]]]:
    """Each with the globs of the user's own rule files in it."""
    return _homes(*(os.environ.get(name) for name in ("HOME", *moved_homes.VARIABLES)))


@lru_cache(maxsize=1)
def _homes(*_environment: str | None) -> dict[Path, list[list[str]]]:
    return {
        home: [
            glob.removeprefix(f"{host.default_home}/").lower().split("/") for glob in host.rule_files if glob[0] == "~"
        ]
        for host in HOSTS
        for home in (host.home(), Path(host.default_home).expanduser())
    }


def rule_files_of(owner: Path, listing: Listing = names_in) -> list[Path]:
    """Those that govern this folder, or if it is a host's own, all projects."""
    present = {name.lower() for name in listing(owner)}
    globs = [glob for glob in host_homes().get(owner, _IN_PROJECTS) if glob[0] in present]
    found = dict.fromkeys(file for glob in globs for file in _matching(owner, glob, listing, limits.FOLDER_DEPTH))
    return [file for file in found if not any(part in str(file) for part in _NOT_RULES)]


def is_page(file: Path, subfolder: Path) -> bool:
    """Below the top, `agents.md` or `gemini.md` in small letters is a page of the docs about those."""
    return file.parent == subfolder and file.suffix == ".md" and file.name.islower()


def owner_of(path: Path) -> Path | None:
    """The folder that a rule file, or a tool's folder of them, governs. None for any other path."""
    homes = host_homes()
    for above in (
        *(home for home in homes if path.is_relative_to(home)),
        *reversed(path.parents[: limits.FOLDER_DEPTH]),
    ):
        parts = [part.lower() for part in path.relative_to(above).parts]
        for glob in homes.get(above, _IN_PROJECTS):
            if _fits(parts, glob, whole=not os.path.isdir(path)):  # noqa: PTH112
                return above
    return path.parent if is_opt_in(path) else None


def _fits(parts: Sequence[str], glob: Sequence[str], *, whole: bool) -> bool:
    if not parts or not glob:
        return not parts and (not glob or not whole)
    if glob[0] == "**":
        return not whole or fnmatchcase(parts[-1], glob[-1])
    return fnmatchcase(parts[0], glob[0]) and _fits(parts[1:], glob[1:], whole=whole)


def _matching(folder: Path, glob: Sequence[str], listing: Listing, depth: int) -> Iterator[Path]:
    """In any letter case, as people save `agents.md` on systems that ignore it."""
    first, is_literal = glob[0], "*" not in glob[0]
    if first == "**":
        yield from _matching(folder, glob[1:], listing, depth)
    for name in listing(folder):
        if name.lower() == first if is_literal else fnmatchcase(name.lower(), first) and name[0] != ".":
            is_folder = os.path.isdir(path := folder / name)  # noqa: PTH112
            if is_folder and glob[1:] and depth:
                yield from _matching(path, glob if first == "**" else glob[1:], listing, depth - 1)
            elif not is_folder and not glob[1:]:
                yield path
