"""All that memd must know about a host."""

import re
import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from memd.hosts.asking.asker import Asker
from memd.hosts.asking.program import Program
from memd.hosts.database import Database
from memd.hosts.pure.hooks import HookDialect
from memd.hosts.pure.transcripts import TurnReader
from memd.hosts.rule_loading import RuleLoading
from memd.hosts.setup.installation import Installation, folder_from, user_path
from memd.hosts.setup.parts import Entries, Part


@dataclass(frozen=True, slots=True)
class Transcripts:
    reader: type[TurnReader]
    recognises: Callable[[Any], bool]
    """Whether a line's JSON marks the file as this host's."""
    folders: Mapping[str, str]
    """Those that hold them, in the host's home or from `~/`, each with what it holds."""
    subfolders: str
    """A pattern for the end of the path of each folder on the way to them."""
    versioned: str | None = None
    """If a session is a folder with a log for each format: a pattern for their names, which captures the version."""
    database: Database | None = None
    """If they are rows in SQLite. The path of one session is then the file's, and below that the session's id."""

    def newest_first(self, files: Iterable[Path]) -> list[Path]:
        """The logs among the files of one session's folder."""
        names = {file: name for file in files if self.versioned and (name := re.fullmatch(self.versioned, file.name))}
        return sorted(names, key=lambda file: -int(names[file][1]))


@dataclass(frozen=True, slots=True, kw_only=True)
class Host:
    name: str
    title: str
    program: str
    default_home: str
    """The host's own folder, from `~/`."""
    home_variable: str
    home_within: str = ""
    """Its folder's name, if that variable names the one above."""
    rule_files: tuple[str, ...]
    """Globs of its rule files, from any folder of a project or from `~/`."""
    rule_loading: RuleLoading = RuleLoading()  # noqa: RUF009 (it has no state)
    skill_folders: tuple[str, ...]
    """From a project's top or the user's home. Skills go to the first, and one in another would hide them."""
    transcripts: Transcripts
    hooks: HookDialect | None = None
    """None if a plugin sends `event` instead."""
    mcp_caller: Callable[[Mapping[str, Any]], Mapping[str, Any]] = lambda _: {}
    """`session`, `cwd` and `call_id`, as far as an MCP call's `_meta` and the server's environment tell."""
    lends_model: bool = False
    """Whether its plugin runs model jobs, through `model.take` and `model.give`."""
    asker: Asker | None = None
    """How the daemon asks its model, if no plugin does."""
    settings: Callable[[Installation], Sequence[Entries]]
    """What set-up writes."""
    after_setup: str
    after_uninstall: str = ""
    step_left: Callable[[Mapping[Path, str]], tuple[str, str] | None] = lambda _: None
    """From the texts of `settings`: what only the user can put right, and how."""
    hooks_off_in: Callable[[Path], Iterable[tuple[Path, str]]] = lambda _: ()
    """From a project's top: the settings that switch hooks off there, each with its file."""
    skill_text: Callable[[str], str] = str
    """A skill's file, with what the host would substitute or run in it made plain text."""

    def home(self) -> Path:
        return folder_from(self.home_variable, self.default_home.removesuffix(self.home_within)) / self.home_within

    def expand(self, path: str) -> Path:
        """A path from `~/`, which follows the host's home if that was moved."""
        inside = Path(path).is_relative_to(self.default_home)
        return self.home() / Path(path).relative_to(self.default_home) if inside else user_path(path)

    def has_been_used(self) -> bool:
        return any((self.home() / name).exists() for name in (self.asker.signs_of_use if self.asker else ()))

    def find_program(self) -> Program | None:
        """For its asker, in the user's shell."""
        if not self.asker:
            return None
        return Program.find(self.program, (self.home_variable, *self.asker.variables), self.asker.keys(self.home()))

    def part(self, installation: Installation) -> Part:
        files = self.settings(installation)
        installed = self.home().is_dir() or any(each.path.exists() for each in files) or shutil.which(self.program)
        return Part(self.name, self.title, bool(installed), files, self.after_setup, self.after_uninstall)
