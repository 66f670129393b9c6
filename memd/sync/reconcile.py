"""Merging two states of a root, memory by memory, so that no one's words are lost."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from memd.core.digests import hex_digest
from memd.core.errors import FormatError
from memd.core.versioning import Blob, Files
from memd.store import files
from memd.store.folder import ARCHIVE, MEMORIES, RootFolder, is_memory_name
from memd.store.git_checkout import GitCheckout
from memd.store.pure import memory_file
from memd.sync.pure.merge import merge_memory, merge_text, split_conflict


@dataclass(slots=True)
class Merge:
    files: dict[str, Blob] = field(default_factory=dict)
    copies: dict[str, str] = field(default_factory=dict)
    """Each file that holds a version which could not be merged, with the file that holds the other."""
    revived: list[str] = field(default_factory=list)
    """Deleted on one side and changed on the other."""


def is_memory(file: str) -> bool:
    folder_name, _, rest = file.partition("/")
    return folder_name in (MEMORIES, ARCHIVE) and is_memory_name(rest) and "/." not in rest


def base_name(file: str) -> str:
    """The same for a memory whether it is archived or not."""
    return f"/{file.partition('/')[2]}" if is_memory(file) else file


def merge_roots(git: GitCheckout, base: Files, ours: Files, theirs: Files) -> Merge:
    # A name that is both active and archived stands for two files.
    doubled = {name for side in (base, ours, theirs) for name, n in Counter(map(base_name, side)).items() if n > 1}
    old, mine, other = (
        {file if base_name(file) in doubled else base_name(file): (file, blob) for file, blob in side.items()}
        for side in (base, ours, theirs)
    )
    merge = Merge()
    for name in mine | other:
        was, here, there = old.get(name), mine.get(name), other.get(name)
        if here == was or there in (was, here):
            kept = there if here == was else here
            if kept:
                merge.files[kept[0]] = kept[1]
        elif here and there:
            # With no common past, `min` prefers the archive.
            file = min(here[0], there[0]) if not was else there[0] if here[0] == was[0] else here[0]
            _merge_file(git, merge, file, was[1] if was else None, here[1], there[1])
        elif (kept := here or there) and was and (kept[1] != was[1] or not kept[0].startswith(ARCHIVE)):
            merge.files[kept[0]] = kept[1]
            merge.revived.append(kept[0])
    return merge


def _merge_file(git: GitCheckout, merge: Merge, file: str, base: Blob | None, ours: Blob, theirs: Blob) -> None:
    if ours == base or theirs in (base, ours):
        merge.files[file] = theirs if ours == base else ours
        return
    mine, combine = git.read(ours), merge_memory if is_memory(file) else merge_text
    if merged := combine(git.read(base) if base else None, mine, git.read(theirs)):
        merge.files[file] = git.store(merged)
    else:
        # The version that others already have keeps the name.
        copy = _copy_name(file, mine)
        merge.files |= {file: theirs, copy: ours}
        merge.copies[copy] = file


def settle_markers(git: GitCheckout, folder: RootFolder, unreadable: list[str]) -> dict[str, str | None]:
    """Rewrite the memories in which git left markers. Returns each with its other version's copy, if any."""
    unmerged = git.unmerged()
    settled: dict[str, str | None] = {}
    for file in filter(is_memory, dict.fromkeys([*unmerged, *unreadable])):
        try:
            if not (sides := split_conflict(folder.read(file)[0])):
                continue
            for side in (sides.ours, sides.theirs):
                memory_file.parse("", side)
        except (FileNotFoundError, FormatError):
            continue
        ancestor = unmerged.get(file)
        merged = merge_memory(git.read(ancestor) if ancestor else sides.base, sides.ours, sides.theirs)
        copy = settled[file] = None if merged else _copy_name(file, sides.ours)
        if copy:
            files.write_atomically(folder.inside(copy), sides.ours)
        files.write_atomically(folder.inside(file), merged or sides.theirs)
    return settled


def _copy_name(file: str, data: bytes) -> str:
    """From the content, so that two people who settle one conflict make the same file."""
    path = PurePosixPath(file)
    return str(path.with_stem(f"{path.stem[:60]}-{hex_digest(data, 3)}"))
