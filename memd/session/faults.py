"""The faults that stand for a request's roots."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from memd.core.errors import FormatError
from memd.core.spaces import escaped
from memd.core.stored import Fault
from memd.models import queue
from memd.store.root import Root
from memd.store.store import Store

_FILES_NAMED = 100


def active_faults(store: Store, roots: Sequence[Root]) -> list[Fault]:
    # Reading the settings, and this check, raise or clear their own faults.
    queue.check(store)
    return [*store.faults.active(), *(fault for root in roots for fault in _of_root(root, store.clock.now()))]


def _of_root(root: Root, now: datetime) -> Iterator[Fault]:
    def since(file: str) -> datetime:
        status = root.parts.status(file)
        return min(now, datetime.fromtimestamp(status.st_ctime, UTC)) if status else now

    try:
        root.parts.check()
    except FormatError as error:
        yield Fault("root", error.message, error.cure, since("format"), str(root.folder.path))
    problems = list(root.index.problems(_FILES_NAMED + 1).items())
    for file, problem in problems[:_FILES_NAMED]:
        path = escaped(str(root.parts.path(file)))
        yield Fault("unreadable", f"{path} cannot be read. {problem.message}", problem.cure, problem.since, path)
    for _, problem in problems[_FILES_NAMED:]:
        yield Fault("unreadable", "More files cannot be read.", "Mend the others to see them.", problem.since)
    for each in [each for each in root.link_problems if each.is_fault][:_FILES_NAMED]:
        path = escaped(str(each.path))
        yield Fault(
            "unreadable", f"{path} cannot be read. {each.message}", "Mend it, or run `memd unlink` on it.", now, path
        )
    for stored in root.index.guarded()[:_FILES_NAMED]:
        if stored.memory.guard and (why := stored.memory.guard.problem):
            path, cure = str(root.path_of(stored)), "Mend it, then accept it in `memd review`."
            yield Fault("guard", f"The guard in {path} cannot be used: it {why}.", cure, since(stored.file), path)
    for file, other in root.index.namesakes():
        yield Fault(
            "duplicate_id",
            f"{file} and {other} have the same id.",
            "Rename one.",
            since(file),
            str(root.parts.path(file)),
        )
