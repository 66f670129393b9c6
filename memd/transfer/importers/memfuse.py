"""A memfuse root."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from memd.core.errors import FormatError
from memd.store.foreign_files import read_text
from memd.transfer.importers.plugin_files import LIST_BYTES, PluginStore, records_of, skipped
from memd.transfer.importers.plugin_places import GLOBAL_MEMFUSE
from memd.transfer.pure import memfuse
from memd.transfer.pure.plugin_values import Row, json_of, list_of, row_of
from memd.transfer.pure.records import Provenance, Record

_READ_FOR = {
    "state.json": "It is status. Only how far conversations were learned from, and when it was last used, are taken.",
    "skill-sources.json": "It only names the memories behind each skill draft, which the drafts keep.",
    "usage.jsonl": "It is a log. Feedback, approvals and revivals in it become the history of their memories.",
}


def read(store: PluginStore) -> Iterator[Record]:
    # The default root serves every project, so lying in dsh's home does not make it global.
    if store.root.name not in GLOBAL_MEMFUSE:
        store = replace(store, owner=Provenance(store.owner.file))

    documents: dict[str, Row] = {}
    events: dict[str, list[memfuse.Event]] = {}
    for file in store.take(*(f".memory/{name}" for name in _READ_FOR)):
        name = file.name.lower()
        try:
            if name == "usage.jsonl":
                events = memfuse.events(read_text(file, LIST_BYTES))
            else:
                documents[name] = row_of(json_of(read_text(file, LIST_BYTES)))
            yield skipped(store.provenance(file), _READ_FOR[name])
        except FormatError as error:
            yield skipped(store.provenance(file), str(error))
    state, sources = documents.get("state.json", {}), documents.get("skill-sources.json", {})

    memories: list[memfuse.Filed] = []
    for file in store.take("memories/*.md", "skills/*.md"):
        try:
            memories.append(memfuse.memory(store.provenance(file), file.stem, read_text(file), events))
        except FormatError as error:
            yield skipped(store.provenance(file), str(error))
    moments = [memfuse.last_injection(state), *(filed.last_touched for filed in memories)]
    last_use = max(filter(None, moments), default=None)
    yield from (filed.as_of(last_use) for filed in memories)

    for file in store.take(".memory/pending/*.json"):
        yield from records_of(store.provenance(file), memfuse.pending)
    for file in store.take("extensions/ad_hoc/*.md", "extensions/ad_hoc/*.txt"):
        yield from records_of(store.provenance(file), memfuse.note)
    for file in store.take(".memory/pending-skills/*/skill.md"):
        name = file.parent.name
        yield from records_of(store.provenance(file), partial(memfuse.draft, members=list_of(sources.get(name))), name)
    for file in store.take("sessions/*.md"):
        parse = partial(memfuse.conversations, extracted=memfuse.watermark(state, file.name))
        yield from records_of(store.provenance(file), parse, file.stem, most_bytes=LIST_BYTES)
