"""`export`."""

from collections.abc import Iterator

from memd.api.transfer import Exported, ExportParams
from memd.core.errors import FormatError
from memd.core.stored import Stored
from memd.store.pure import lifecycle, memory_file
from memd.store.root import Root
from memd.store.store import Store
from memd.store.views import renewed_at, state_of
from memd.text.secrets import mask
from memd.transfer.pure.export import ExportLine


def export(store: Store, params: ExportParams) -> Exported:
    number, last = map(int, (params.after or "0:0").split(":"))
    with store.roots.reading(params.cwd, params.scope) as roots:
        if number >= len(roots):
            return Exported(records=[], next=None)
        root = roots[number]
        if not last:
            root.indexer.finish(rebuild=False)
            # An export that silently lacks a file would be trusted as a backup.
            for file, problem in root.index.problems(1).items():
                raise FormatError(f"{str(root.parts.path(file))!a} cannot be read. {problem.message}", problem.cure)
        if page := root.index.after(last, params.limit):
            return Exported(
                records=[_line(root, stored).as_record() for stored in page.values() if not stored.is_linked],
                next=f"{number}:{max(page)}",
            )
        waiting = [line.as_record() for line in _waiting(root)]
        return Exported(records=waiting, next=f"{number + 1}:0" if number + 1 < len(roots) else None)


def _line(root: Root, stored: Stored) -> ExportLine:
    usage = root.journal.usage(stored.memory.id)
    return ExportLine(
        id=stored.memory.id,
        scope=root.scope,
        state=state_of(root, stored),
        text=stored.memory.text,
        shared=root.is_shared(stored),
        file=root.parts.locate(stored.file)[1],
        content=mask(root.parts.read(stored.file)[0].decode()),
        usage=usage,
        idle_days=usage.idle_before + lifecycle.days_since(renewed_at(root, stored), root.journal.used_days),
    )


def _waiting(root: Root) -> Iterator[ExportLine]:
    for item in root.queue.unsaved():
        memory = item.memory
        content = memory_file.render(memory).decode()
        yield ExportLine(
            id=memory.id,
            scope=root.scope,
            shared=item.shared,
            state="pending",
            text=memory.text,
            file=f"memories/{memory.id}.md",
            content=content,
        )
