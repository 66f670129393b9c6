"""Bringing an installed skill up to date with its memories. What the user wrote in it stays."""

from pathlib import Path

from memd.core.errors import ConflictError, NotFoundError
from memd.core.skills import InstalledSkill, SkillDraft
from memd.recall.retrieval import current_version
from memd.skills.pure import skill_file
from memd.store.folder import revision
from memd.store.foreign_files import decoded, read_bytes
from memd.store.root import Root
from memd.text.secrets import mask


def changes(root: Root, skill: InstalledSkill) -> dict[str, tuple[str, str]]:
    """By member: what it said, and what holds now, which is empty if nothing does."""
    found = {}
    for name in skill.members:
        held = next(iter(root.index.named(name)), None)
        current = held and current_version(root, held)
        before = skill.said.get(name) or (held.memory.text if held else "")
        if not current or current.memory.text != before:
            found[name] = (before, current.memory.text if current else "")
    return found


def draft_of(root: Root, skill: InstalledSkill) -> SkillDraft:
    if not (files := {path: read_bytes(Path(path)) for path in skill.paths if Path(path).exists()}):
        raise NotFoundError("The skill's files are gone.", "Draft it anew from a memory: memd skill draft ID")
    # Copies for several hosts are written together, so one that is clearly newer was edited by hand.
    newest = max(Path(path).stat().st_mtime for path in files)
    latest = min((data for path, data in files.items() if newest - Path(path).stat().st_mtime < 1), key=len)
    current = (current_version(root, held) for name in skill.members for held in root.index.named(name)[:1])
    return SkillDraft(
        text=mask(skill_file.with_changes(decoded(latest), changes(root, skill).values())),
        members=[*dict.fromkeys(stored.memory.id for stored in current if stored)],
        author="template",
        why="",
        revises={path: revision(data) for path, data in files.items()},
    )


def require_unchanged(draft: SkillDraft) -> None:
    for path, read in draft.revises.items():
        if not Path(path).exists() or revision(read_bytes(Path(path))) != read:
            raise ConflictError(f"{path} has changed since this draft was made.", "Decline it, and draft it again.")
