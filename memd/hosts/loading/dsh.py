"""dsh loads every rule file from the project's top down to where it starts, and deeper ones when it goes there."""

from functools import lru_cache
from pathlib import Path

from memd.hosts.loading.files import File, FileLoading, Share, between, down_to, find, is_text, loaded, user_home
from memd.hosts.rule_loading import Loaded, Start
from memd.store.foreign_files import names_in, resolved

_NAMES = ("AGENTS.md", "CLAUDE.md", "AGENTS.local.md", "CLAUDE.local.md")
_BUDGET = 64 * 1024
_FILE_BYTES = 1 << 20
# dsh's own words count too: at most so many bytes for the message, and for each file beside its path.
_FRAME, _HEADING, _NESTED_HEADING = 360, 24, 256
_OVER_BUDGET = f"dsh reads {_BUDGET:,} bytes of rule files in all, and drops the broadest first."
_TOO_LARGE = "dsh skips a rule file of more than 1 MiB."


class DshLoading(FileLoading):
    def shares(self, start: Start) -> list[Share]:
        if _is_reconfigured(start.home):
            return []
        # Only newer versions read this one, so it takes room without being claimed.
        unsure = find(user_home(), ".agents/AGENTS.md")
        own = find(start.home, "AGENTS.md")
        folders = down_to(resolved(start.cwd), start.top and resolved(start.top))
        groups = [own + unsure, *(find(folder, *_NAMES) for folder in folders)]
        heading = _HEADING + len(bytes(folders[-1])) - len(bytes(folders[0])) + len(_NAMES[-1])
        return [share for share in _fitted(groups, heading) if share.file in own or share.file not in unsure]

    def on_touch(self, start: Start, tool: str, path: Path) -> Loaded:
        cwd = resolved(start.cwd)
        groups = [find(folder, *_NAMES) for folder in between(cwd, resolved(cwd / path))]
        if not any(groups) or _is_reconfigured(start.home):
            return {}
        # Here one file that it cannot read costs the whole folder.
        readable = [files for files in groups if all(file.size <= _FILE_BYTES and is_text(file) for file in files)]
        return loaded(_fitted(readable, _NESTED_HEADING + 2 * len(bytes(cwd / path))))


def _fitted(folders: list[list[File]], heading: int) -> list[Share]:
    """The deepest files that fit whole, or else the start of the last. A folder's twins are sent once."""
    shares, texts = [], dict[tuple[int, object], list[File]]()
    for depth, files in enumerate(folders):
        for file in files:
            if file.size > _FILE_BYTES:
                shares.append(Share(file, 0, _TOO_LARGE))
            else:
                texts.setdefault((depth, _digest(file)), []).append(file)
    room = _BUDGET - _FRAME - heading * len(texts)
    for number, twins in enumerate(reversed(texts.values())):
        size = twins[0].size
        part = 0 if number else max(room, 0)
        shares += [Share(file, file.size if size <= room else min(part, file.size), _OVER_BUDGET) for file in twins]
        room -= size
    return shares


@lru_cache(maxsize=1024)
def _digest(file: File) -> object:
    text = file.text()
    return file if text is None else hash(text.strip())


def _is_reconfigured(home: Path) -> bool:
    """Whether a patch of the user's names the plugin that loads them, and so may switch it off or change its limits."""
    profiles = [f"profiles/{name}/cordis.patch.yml" for name in names_in(home / "profiles")]
    texts = [file.text() for file in find(home, "cordis.patch.yml", *profiles)]
    return any(text is None or "agent-instructions" in text for text in texts)
