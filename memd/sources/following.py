"""Keeping a root's linked rules equal to their files. Each request looks, so none is answered from an older text."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import get_args

from memd.core.digests import hex_digest
from memd.core.errors import GitError, StorageError
from memd.core.links import Applies, LinkedRule, Links, Place
from memd.core.stored import LINKED, Stored
from memd.sources import formats
from memd.sources.pure.rule_file import stands_alone
from memd.sources.pure.splitter import Rule
from memd.sources.reading import Reading, RuleFile, has_rule_files, name_of, nested_owners
from memd.store import git
from memd.store.root import Root
from memd.text.memory_text import fingerprint, readable_id
from memd.text.secrets import mask

_MOST_CHECKOUTS = 8
_WIDEST_FIRST = get_args(Applies)


@dataclass(slots=True)
class _Followed:
    readings: dict[Path | None, Reading] = field(default_factory=dict)
    """By checkout, the main one first. Another worktree may be on a branch with other rules."""


def follow(root: Root, checkout: Path | None = None) -> None:
    links, followed = root.links.value, root.scratch(_Followed)
    earlier = followed.readings
    tops = [*dict.fromkeys([root.location.project, *earlier, root.checkout_or_main(checkout)])]
    tops = [tops[0], *[top for top in tops[1:] if top and os.access(top, os.F_OK)][-_MOST_CHECKOUTS:]]
    current = {top: each for top, each in earlier.items() if top in tops and each.links == links and each.is_current()}
    if len(current) == len(tops) == len(earlier):
        return
    with root.lock:
        readings = {top: current.get(top) or Reading(top, links, earlier.get(top)) for top in tops}
        if [each.files for each in readings.values()] != [each.files for each in followed.readings.values()]:
            root.link(linked_rules(readings.values()))
        root.link_problems = [*dict.fromkeys(each for reading in readings.values() for each in reading.problems)]
        followed.readings = readings


def files_in(root: Root, checkout: Path | None) -> list[RuleFile]:
    reading = root.scratch(_Followed).readings.get(root.checkout_or_main(checkout))
    return reading.files if reading else []


def notice_folders(root: Root, checkout: Path, names: Iterable[str]) -> None:
    """A rule file may have come, since the import, into a folder on the way to these files."""
    links, found = root.links.value, []
    for name in filter(links.holds, names):
        for folder in (checkout / above for above in [*reversed(Path(name).parents), Path(name)][1:]):
            if not formats.is_own_folder(folder):
                break
            if name_of(folder, checkout) not in links.nested and has_rule_files(folder):
                found.append(folder)
    _add_nested(root, checkout, found)


def search_folders(root: Root, checkout: Path | None) -> None:
    if top := root.checkout_or_main(checkout):
        _add_nested(root, top, [each for name in root.links.value.paths for each in nested_owners(top / name)])


def _add_nested(root: Root, top: Path, folders: Sequence[Path]) -> None:
    if folders:
        with suppress(StorageError), root.links.changing() as links:
            add_nested(links, top, folders)
        follow(root, top)


def add_nested(links: Links, top: Path | None, folders: Iterable[Path]) -> None:
    names = (name_of(folder, top) for folder in folders)
    links.nested = sorted({*links.nested, *filter(str.isprintable, names)})


def linked_rules(readings: Iterable[Reading]) -> dict[str, LinkedRule]:
    """By id. What several files say in the same words is one rule, with the widest of their scopes."""
    said: dict[str, list[tuple[RuleFile, Rule, Place]]] = {}
    tracked: set[Path] = set()
    for reading in readings:
        tracked |= _tracked(reading)
        for file in reading.files:
            for rule, end in zip(file.content.text.rules, file.content.ends, strict=True):
                place = Place(file.path, file.name, rule.line, file.real, end, file.scope.globs, reading.top)
                text = rule.memory.text.removeprefix(file.content.text.title).lstrip(":> \n")
                said.setdefault(fingerprint(replace(rule.memory, text=text)), []).append((file, rule, place))
    rules: dict[str, LinkedRule] = {}
    for key, found in said.items():
        file, rule, place = found[0]
        # Made of its own words alone, so that what is personal about it outlasts a new heading or line number.
        words = " ".join(mask(rule.words).split())
        if (name := readable_id(words, hex_digest(words, 3))) in rules:
            name = readable_id(words, hex_digest(key, 3))
        memory = replace(rule.memory, id=name, origin=f"rules {file.name}")
        # Lists show the newest first, and so a file's rules in its order.
        changed = datetime.fromtimestamp(file.content.modified - rule.line / 100_000, UTC)
        stored = Stored(memory, LINKED + name, hex_digest(f"{memory} {changed}", 8), False, changed)
        applies = min((file.scope.applies for file, _, _ in found), key=_WIDEST_FIRST.index)
        alone = words if applies == "always" and stands_alone(rule) else ""
        heading = memory.text.removesuffix(rule.words) if memory.text.endswith(rule.words) else ""
        places = tuple(place for _, _, place in found)
        rules[name] = LinkedRule(stored, applies, places, place.path in tracked, heading, alone)
    return rules


def _tracked(reading: Reading) -> set[Path]:
    with suppress(GitError):
        if top := reading.top:
            names = [file.name for file in reading.files if file.path.is_relative_to(top)]
            return {top / name for name in git.tracked_among(top, names)}
    return set()
