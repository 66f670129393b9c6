"""A guard as it is typed in a shell."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from memd.api.fields import GuardKeys
from memd.cli.output import note
from memd.core.errors import InvalidError

_BUILT_IN = ("cd", "export", "unset", "source", ".", "eval", "exec", "set", "alias")


def typed(commands: Sequence[str], paths: Sequence[str], unless: Sequence[str] = (), *, ask: bool) -> GuardKeys:
    if folder := next((each for each in commands if each.endswith("/") and len(each.split()) == 1), None):
        cure = "To protect it, run `memd guard add --path` with it."
        raise InvalidError(f"{folder} is a folder, and no command.", cure)
    action = "ask" if ask else "deny"
    return GuardKeys(action=action, commands=[*commands], paths=[*map(_portable, paths)], unless=[*unless])


def note_unknown_programs(keys: GuardKeys) -> None:
    """A slip, or a rule in prose, makes a guard that stops nothing. But the program may also come later."""
    for program in dict.fromkeys(word for command in keys.commands for word in command.split()[:1]):
        if not ({*program} & {*"/*='\""} or program in _BUILT_IN or shutil.which(program)):
            note(f'`{program}` is no program on your PATH. A guard stops only a command, such as "git push main".')


def _portable(path: str) -> str:
    """From the repository's top or from home, so that it also holds in a worktree, a clone or a moved repository."""
    if not path.startswith(("/", "./", "../")):
        return path
    here, ending = Path.cwd(), "/" * path.endswith("/")
    full = Path(os.path.normpath(here / path))
    tops = [top for top in (here, *here.parents) if (top / ".git").exists() and top != Path.home()][:1]
    if not tops and path.startswith("./"):
        return path
    for base, prefix in (*((top, "/") for top in tops), (Path.home(), "~/")):
        if base in full.parents:
            return f"{prefix}{full.relative_to(base)}{ending}"
    return f"{full}{ending}"
