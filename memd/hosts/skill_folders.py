"""Where hosts look for skills."""

import os
from collections.abc import Sequence
from pathlib import Path

from memd.core.errors import ConflictError, RefusedError
from memd.core.skills import SkillHost
from memd.store.files import make_folder, storage_errors, write_atomically


def install(name: str, text: str, hosts: Sequence[SkillHost], project: Path | None) -> list[Path]:
    """For the user when there is no project. Nothing is written unless every place is free."""
    base = project or Path.home()
    claude = base / ".claude" if project else Path(os.environ.get("CLAUDE_CONFIG_DIR") or base / ".claude")
    folders = list(
        dict.fromkeys((claude if host == "claude-code" else base / ".agents") / "skills" / name for host in hosts)
    )
    # dsh prefers its own folder, where a skill of this name would hide the new one.
    for folder in [*folders, *([base / ".dsh" / "skills" / name] if "dsh" in hosts else [])]:
        if os.path.lexists(folder):
            raise ConflictError(f"The skill {folder} exists already.", "Give the draft another `name`.")
        if project and not folder.resolve().is_relative_to(project):
            raise RefusedError(f"{folder} leads out of the project through a link.", "Install it for the user instead.")
    for folder in folders:
        with storage_errors(folder):
            make_folder(folder)
        write_atomically(folder / "SKILL.md", text.encode())
    return [folder / "SKILL.md" for folder in folders]
