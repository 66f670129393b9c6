"""Whether a guard stops a tool call. It needs only the state, and no root has to be open."""

import glob
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path

from memd.core.errors import GitError, LimitError, NoProjectError
from memd.core.guard import Accepted, GuardAction
from memd.guards.pure.commands import Command, on_branch, pushes_head
from memd.guards.pure.matching import Match, Matcher, Step, Target, steps_of
from memd.guards.pure.own_commands import changes_guards
from memd.guards.pure.writes import Write
from memd.store import git
from memd.store.accepted_guards import AcceptedGuards
from memd.store.projects import checkout_of, real_path
from memd.store.queue import Queue
from memd.store.root import RootLocation
from memd.store.store import Store

_MOST_EXPANDED = 2000
_MOST_FOLDERS = 50
# Reasons to ask that are no guard's, each by what it is said to match.
OWN_RULES = {
    "too long to check": "A command that is too long or too deeply nested to be checked needs the user's consent.",
    "a change of guards": "Only the user makes or lifts a guard.",
}
_MATCHERS: dict[str, tuple[Mapping[str, Accepted], Matcher]] = {}


@dataclass(frozen=True, slots=True)
class Stop:
    root_id: str
    id: str
    """Empty for one of memd's own rules."""
    action: GuardAction
    rule: str
    pattern: str

    @property
    def key(self) -> str:
        return f"{self.root_id}/{self.id or self.pattern}"


def stops(store: Store, cwd: str | None, command: str | None, edited: str | None) -> list[Stop]:
    """One for each guard that the call meets. Those that deny come first."""
    guarded = {name: held for name in store.roots.ids() if (held := AcceptedGuards(store.state, name).in_force())}
    if not (guarded and (command or edited)) and "memd" not in (command or ""):
        return []
    call = _Call(store, cwd)
    try:
        steps = [*map(call.with_branch, steps_of(command, edited))]
    except LimitError:
        is_guarded = any(each.id in guarded for each in store.roots.reachable(cwd))
        return [_own_stop("too long to check")] if is_guarded else []
    found = {
        stop.key: stop
        for root_id, top in call.roots(steps, has_projects=guarded.keys() != {"global"})
        if root_id in guarded
        for stop in call.stops(steps, root_id, top, guarded[root_id])
    }
    own = [each for step in steps for each in step.commands if each.program == "memd"]
    asked = [_own_stop("a change of guards")] if own and _change_guards(store, own, guarded) else []
    return sorted([*found.values(), *asked], key=lambda stop: stop.action != "deny")


def _own_stop(pattern: str) -> Stop:
    return Stop("global", "", "ask", OWN_RULES[pattern], pattern)


def _change_guards(store: Store, commands: Sequence[Command], guarded: Mapping[str, Mapping[str, Accepted]]) -> bool:
    in_force = {name: each for held in guarded.values() for name, each in held.items()}
    roots = store.roots.ids() if any("approve" in each.words for each in commands) else []
    waiting = {item.id: item for root_id in roots for item in Queue(store.state, root_id).items()}
    return any(changes_guards(each, waiting, in_force) for each in commands)


def targets_of(path: str, top: Path | None) -> list[Target]:
    """The names of an absolute path."""
    bases = ((str(top), "", True), (str(Path.home()), "~/", False), ("", "/", False))
    return [
        Target(prefix + path[len(base) + 1 :], is_inside)
        for base, prefix, is_inside in bases
        if f"{path}/".startswith(f"{base}/")
    ]


class _Call:
    def __init__(self, store: Store, cwd: str | None) -> None:
        self._store, self._cwd = store, cwd
        self._files: dict[Write, list[str]] = {}
        self._branches: dict[Path, str] = {}

    @cached_property
    def _here(self) -> tuple[RootLocation, Path | None]:
        location = self._store.roots.reachable(self._cwd)[0]
        return location, checkout_of(self._cwd) or location.project

    def roots(self, steps: Sequence[Step], *, has_projects: bool) -> Iterator[tuple[str, Path | None]]:
        """Each with its checkout: the conversation's own, and any other project that the call reaches into."""
        location, top = self._here
        yield "global", top
        if location.project:
            yield location.id, top
        reached = {self._absolute(step.folder) for step in steps}
        reached |= {file for step in steps for write in step.writes for file in self._written(write)}
        outside = sorted(path for path in reached if not top or not f"{path}/".startswith(f"{top}/"))
        for path in outside[:_MOST_FOLDERS] if has_projects else ():
            with suppress(NoProjectError, GitError):
                folder = self._store.roots.projects.locate(path).folder
                known = self._store.roots.registry.all().values()
                yield from ((each.id, checkout_of(path) or folder) for each in known if each.folder == folder)

    def stops(
        self, steps: Sequence[Step], root_id: str, top: Path | None, guards: Mapping[str, Accepted]
    ) -> Iterator[Stop]:
        def resolve(write: Write) -> list[Target]:
            return [target for file in self._written(write) for target in targets_of(file, top)]

        matcher, is_own = _matcher(root_id, guards), root_id in ("global", self._here[0].id)
        for step in steps:
            # Another project's guards hold for the commands that run in it, and for its files.
            is_there = is_own or any(each.is_inside for each in targets_of(real_path(self._absolute(step.folder)), top))
            for match in matcher.matches(step, resolve, only_paths=not is_there):
                if self._holds(accepted := guards[match.id], match, top):
                    yield Stop(root_id, match.id, accepted.terms.guard.action, accepted.rule, match.pattern)

    def with_branch(self, step: Step) -> Step:
        """A push that names no branch is given the one that it would push."""
        if not any(map(pushes_head, step.commands)):
            return step
        # With no remote, it has nowhere to go.
        with suppress(GitError):
            if (top := checkout_of(self._absolute(step.folder))) and not git.output(top, "remote"):
                return step
        branch = self._branch(step, self._here[1])
        return replace(step, commands=[on_branch(each, branch) for each in step.commands])

    def _holds(self, accepted: Accepted, match: Match, top: Path | None) -> bool:
        terms, step = accepted.terms, match.step
        if terms.has_expired(self._store.clock.now()):
            return False
        if not terms.branch:
            return True
        # A file is on the branch of the worktree that holds it.
        holder = match.write and checkout_of(self._written(match.write)[0])
        if holder and holder != checkout_of(self._absolute(step.folder)):
            step = Step([], [], str(holder))
        return terms.branch == step.switched_to or terms.branch == self._branch(step, top)

    def _branch(self, step: Step, top: Path | None) -> str:
        folder = self._absolute(step.folder)
        # `git checkout NAME` restores a file if there is one of that name.
        if step.switched_to and not os.access(f"{folder}/{step.switched_to}", os.F_OK):
            return step.switched_to
        if (checkout := checkout_of(folder) or top or Path(folder)) not in self._branches:
            self._branches[checkout] = self._store.roots.branch(str(checkout))
        return self._branches[checkout]

    def _absolute(self, path: str) -> str:
        """One that begins with an unknown variable is taken to be here, as `$ROOT/docs` usually is."""
        path = path.partition("/")[2] if path.startswith("$") else path
        path = os.path.expanduser(path.replace("\0", ""))  # noqa: PTH111 (Path's raises for an unknown user)
        return os.path.normpath(Path(self._cwd or "/", path))

    def _written(self, write: Write) -> list[str]:
        """As it is spelled, with its wildcards expanded, and with its links followed."""
        if write not in self._files:
            # A bare variable may be anything, and is not taken for this folder.
            named = [] if write.path.startswith("$") and "/" not in write.path else [self._absolute(write.path)]
            if named and any(sign in write.path for sign in "*?["):
                named += islice(glob.iglob(named[0]), _MOST_EXPANDED)  # noqa: PTH207
            self._files[write] = [*dict.fromkeys([*named, *map(real_path, named)])]
        return self._files[write]


def _matcher(root_id: str, guards: Mapping[str, Accepted]) -> Matcher:
    if not (held := _MATCHERS.get(root_id)) or held[0] is not guards:
        made = Matcher({name: each.terms.guard for name, each in guards.items()}, everywhere=root_id == "global")
        held = _MATCHERS[root_id] = (guards, made)
    return held[1]
