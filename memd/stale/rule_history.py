"""Whether what a rule file names once existed. Its rules have no dates, and the file's own changes with every edit."""

from collections import defaultdict
from collections.abc import Iterator, Set
from contextlib import suppress

from memd.core.errors import GitError
from memd.stale.code_view import CodeView
from memd.stale.pure.history import Reference

_RECENT_COMMITS = 1000


def gone(view: CodeView, file: str, named: Set[Reference]) -> dict[Reference, str]:
    """Each with its label."""
    found = origins(view, file, named - view.present(named).keys())
    excused = view.excused({origin for (kind, _), origin in found.items() if kind == "path"})
    return {
        reference: view.label(reference, origin, horizon(view, file))
        for reference, origin in found.items()
        if not (reference.kind == "path" and origin in excused)
    }


def horizon(view: CodeView, file: str) -> int:
    """The position before which no move matters to this file."""
    return max(0, min([len(view.commits) - _RECENT_COMMITS, *view.versions(file)]))


def origins(view: CodeView, file: str, absent: Set[Reference]) -> dict[Reference, str]:
    """Where those were that history knows."""
    wanted = defaultdict(set)
    for reference in absent if view.commits else ():
        for position in _positions(view, file, reference):
            wanted[position].add(reference)
    found: dict[Reference, str] = {}
    for position in sorted(wanted, reverse=True):
        left = wanted[position] - found.keys()
        paths = {each for each in left if each.kind == "path"}
        found |= {each: origin for each in paths if (origin := view.path_at(each.name, position))}
        with suppress(GitError):  # A partial clone lacks old contents.
            found |= {each: path for each, path in view.definitions_at(left - paths, position).items() if each in left}
    return found


def _positions(view: CodeView, file: str, reference: Reference) -> Iterator[int]:
    """At the last commit, and when the file first named it.

    A bare name may be a namesake of something long gone. A command or a longer path counts whenever it was there.
    """
    kind, name = reference
    yield len(view.commits) - 1
    versions = view.versions(file)
    yield from sorted(position for position, text in versions.items() if name in text.replace("\\", "/"))[:1]
    if kind == "path" and "/" in name:
        yield from view.before_leaving(name, horizon(view, file))
    elif kind not in ("path", "symbol"):
        with suppress(GitError):
            yield from view.before_last_change(reference)
