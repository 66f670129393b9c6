"""What `memd check` finds in a project's rule files, linked or not."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import combinations
from pathlib import Path

from memd.api.sync import Finding
from memd.core.errors import FormatError
from memd.core.links import FileProblem
from memd.hosts.rule_loading import Start
from memd.hosts.table import HOSTS
from memd.sources import formats
from memd.sources.pure.rule_file import Scope
from memd.sources.pure.splitter import Rule
from memd.sources.reading import Reading, RuleFile
from memd.stale import git_history, rule_history
from memd.stale.code_view import CodeView
from memd.stale.pure.rule_references import rule_references
from memd.store import git
from memd.store.foreign_files import read_text
from memd.sync.pure.contradictions import contradictions, statements
from memd.sync.pure.findings import finding
from memd.text.triggers import in_scope

_OVERRIDES = (".override.md", ".local.md")


def findings(reading: Reading, top: Path) -> list[Finding]:
    """Their files are named from the top."""
    view = CodeView(top, top) if git.is_checkout(top) else None
    return [
        *(each for problem in reading.problems for each in _broken(reading, top, problem)),
        *(each for file in {file.real: file for file in reading.files}.values() for each in _stale(view, top, file)),
        *_contradictions(reading, view),
        *_cut_off(reading, top),
    ]


def _broken(reading: Reading, top: Path, problem: FileProblem) -> Iterator[Finding]:
    name = reading.name_of(problem.path)
    if not problem.missing:
        # An include of the user's own file, outside the project, is a common way to keep personal rules.
        severity = "error" if problem.is_fault else "warning"
        yield finding(
            "broken", severity, name, problem.message, "Its rules are not read until that is put right.", problem.line
        )
    elif not (git.is_checkout(top) and git_history.ignored(top, [reading.name_of(problem.missing)])):
        yield finding("broken", "error", name, problem.message, "Correct the path, or take it out.", problem.line)


def _stale(view: CodeView | None, top: Path, file: RuleFile) -> Iterator[Finding]:
    named = [(rule, each) for rule in file.content.text.rules for each in rule_references(rule.memory, str(top))]
    if not view or not named:
        return
    name = file.real.relative_to(top).as_posix()
    gone = rule_history.gone(view, name, {reference for _, reference in named})
    lines = _lines(file.path) if gone else []
    # A heading is part of every rule below it.
    places = {(_line_of(each.name, rule, lines), gone[each]) for rule, each in named if each in gone}
    included = {line for line, written in file.content.text.includes for _, each in named if each.name == written}
    for line, label in sorted(place for place in places if place[0] not in included):
        yield finding("stale", "error", name, f"{label}.", "Update the rule, or take it out.", line)


def _lines(path: Path) -> list[str]:
    try:
        return read_text(path).replace("\\", "/").split("\n")
    except FormatError:
        return []


def _line_of(name: str, rule: Rule, lines: list[str]) -> int:
    """In the rule's own lines, or else the nearest above them."""
    word = re.compile(rf"(?<![\w-]){re.escape(name)}(?![\w-])", re.ASCII)
    own = range(rule.line, rule.line + rule.words.count("\n") + 1)
    numbers = (number for number in (*own, *range(rule.line - 1, 0, -1)) if number <= len(lines))
    return next((number for number in numbers if word.search(lines[number - 1])), rule.line)


def _contradictions(reading: Reading, view: CodeView | None) -> Iterator[Finding]:
    @cache
    def governed(scope: Scope) -> frozenset[str]:
        return frozenset(path for path in (view.listing.files if view else ()) if in_scope(scope.globs, path))

    def are_rivals(one: Scope, other: Scope) -> bool:
        """A scope inside another is an exception to it."""
        if one == other or not one.applies == other.applies == "paths":
            return one == other
        mine, theirs = governed(one), governed(other)
        return bool(mine & theirs) and not (mine < theirs or theirs < mine)

    said = [
        (file, statements(file.name, file.content.text.title, file.content.text.rules))
        for file in reading.files
        if file.scope.applies in ("always", "paths") and not file.name.lower().endswith(_OVERRIDES)
    ]
    for (one, mine), (other, theirs) in combinations(said, 2):
        pairs = [] if one.real == other.real else list(contradictions(mine, theirs))
        for first, second in pairs if pairs and are_rivals(one.scope, other.scope) else ():
            message = f"It contradicts {one.name}:{first.line}."
            yield finding("contradiction", "error", other.name, message, "Keep one, or narrow it.", second.line)


def _cut_off(reading: Reading, top: Path) -> Iterator[Finding]:
    folders = sorted({top, *(owner for file in reading.files if (owner := formats.owner_of(file.path)))})
    for host in HOSTS:
        told: set[Path] = set()
        for folder in (folder for folder in folders if folder.is_relative_to(top)):
            for cut in host.rule_loading.cut_off(Start(folder, top, host.home())):
                if cut.path.is_relative_to(top) and cut.path not in told:
                    told.add(cut.path)
                    with cut.path.open("rb") as file:
                        line = file.read(cut.kept).count(b"\n") + 1
                    where = "" if folder == top else f", started in {reading.name_of(folder)},"
                    message = f"{host.title}{where} gets nothing from here on. {cut.limit}"
                    cure = "Shorten the rule files, or move rules into the folders that they are for."
                    yield finding("cut_off", "warning", reading.name_of(cut.path), message, cure, line)
