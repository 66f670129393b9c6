"""Putting the `memd` command where the user's shell finds it."""

import os
from dataclasses import dataclass
from pathlib import Path

from memd.hosts.setup.parts import Entries, Notes, Part

_MARK = "# memd's command"
_USUAL = ("~/.local/bin", "~/bin", "/opt/homebrew/bin", "/usr/local/bin")
_POSIX = 'export PATH="$PATH:$HOME/.local/bin"'
_START_UP_FILES = {
    "bash": ("~/.bashrc", _POSIX),
    "zsh": ("~/.zshrc", _POSIX),
    "fish": ("~/.config/fish/conf.d/memd.fish", "fish_add_path --path --append ~/.local/bin"),
    "sh": ("~/.profile", _POSIX),
}


def usual_links() -> list[Path]:
    return [Path(folder).expanduser() / "memd" for folder in _USUAL]


def place_for_link() -> tuple[Path, bool]:
    """And whether the shell looks there already."""
    searched = {*map(Path, os.get_exec_path())}
    for link in usual_links():
        if link.parent in searched and (os.access(link.parent, os.W_OK) or link.is_relative_to(Path.home())):
            return link, True
    return usual_links()[0], False


def part(*, every_shell: bool = False) -> Part:
    own = _START_UP_FILES.get(Path(os.environ.get("SHELL", "bash")).name, _START_UP_FILES["sh"])
    files = [
        PathLine(Path(file).expanduser(), line) for file, line in (_START_UP_FILES.values() if every_shell else [own])
    ]
    return Part("path", "PATH", True, files, "New terminals have the command `memd`.")


@dataclass(frozen=True, slots=True)
class PathLine(Entries):
    path: Path
    command: str

    def add(self, text: str, notes: Notes) -> str:
        if self.shown(text):
            return text
        notes["break"] = "\n" if text and not text.endswith("\n") else ""
        return f"{text}{notes['break']}{self.command}  {_MARK}\n"

    def remove(self, text: str, notes: Notes) -> str:
        for line in self.shown(text):
            before, _, after = text.partition(line)
            text = before + after[1:] if after[1:] else before.removesuffix(notes.get("break", ""))
        return text

    def shown(self, text: str) -> list[str]:
        return [line for line in text.splitlines() if line.endswith(_MARK)]

    def programs(self, text: str) -> list[str]:
        return []
