"""The rules of linked files in a conversation: those that the host has, and those of a folder that it lacks."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from memd.api.events import EventParams
from memd.core.conversation import Conversation
from memd.core.links import LinkedRule, Place
from memd.recall.context import RecallContext
from memd.recall.injection import digest_of, digests, key_of, note_of
from memd.recall.pure.folder_text import FileRules, folder_frame
from memd.recall.retrieval import Hit
from memd.sources.following import files_in, notice_folders
from memd.store.foreign_files import resolved
from memd.store.root import Root
from memd.text.triggers import in_scope


def note_loaded(context: RecallContext, conversation: Conversation) -> None:
    """Each file is judged once, as the host does not see later edits."""
    for root in context.roots:
        if new := {str(file.real) for file in files_in(root, context.checkout)} - conversation.from_host.keys():
            conversation.from_host |= {name: [] for name in new}
            loaded = {path: size for path, size in context.host_files.items() if str(path) in new}
            for hit, place in _written_here(context, root):
                if place.end <= loaded.get(place.real, 0) and _is_older(place.real, conversation):
                    conversation.from_host[str(place.real)].append(key_of(hit))


def enter(
    context: RecallContext, conversation: Conversation, params: EventParams, paths: Sequence[str], room: int
) -> tuple[list[Hit], str]:
    """The rules for these paths, unless the agent has worked there before."""
    paths = [path for path in paths if not path.startswith("/")]
    for root in context.roots:
        if (top := root.checkout_or_main(context.checkout)) and root.links.value.paths:
            notice_folders(root, top, paths)
    note_loaded(context, conversation)
    entered = {
        str(file.path)
        for root in context.roots
        for file in files_in(root, context.checkout)
        if str(file.path) not in conversation.opened and any(in_scope(file.scope.globs, path) for path in paths)
    }
    if not entered:
        return [], ""
    conversation.opened += sorted(entered)
    found = [each for root in context.roots for each in _written_here(context, root) if str(each[1].path) in entered]
    loaded = _loaded_on_touch(context, params)
    conversation.shown |= digests([hit for hit, place in found if place.end <= loaded.get(place.real, 0)])
    seen, lacking = conversation.seen(), dict[str, tuple[Hit, Place]]()
    # The nearest folder's file first, as it has the last word.
    for hit, place in sorted(found, key=lambda each: (-each[1].name.count("/"), each[1].name, each[1].line)):
        if key_of(hit) not in seen:
            lacking.setdefault(key_of(hit), (hit, place))
    return _worded(context, conversation, list(lacking.values()), room)


def _worded(
    context: RecallContext, conversation: Conversation, lacking: Sequence[tuple[Hit, Place]], room: int
) -> tuple[list[Hit], str]:
    settings, files = context.store.settings().recall, dict[str, FileRules]()
    for hit, place in lacking:
        own = files.setdefault(place.name, FileRules(place.name, place.globs, []))
        memory = hit.stored.memory
        heading = rule.heading if (rule := hit.root.linked.get(memory.id)) else ""
        bare = replace(hit.stored, memory=replace(memory, title="", text=memory.text.removeprefix(heading)))
        own.rules.append((place.line, heading, note_of(Hit(hit.root, bare), settings.memory_budget, brief=True).line))
    text, count = folder_frame(list(files.values()), settings.folder_budget, room)
    shown = [hit for hit, _ in lacking[:count]]
    conversation.shown |= {key_of(hit): digest_of(hit) for hit in shown}
    return shown, text


def _written_here(context: RecallContext, root: Root) -> Iterator[tuple[Hit, Place]]:
    top = root.checkout_or_main(context.checkout)
    rules: Sequence[LinkedRule] = list(root.linked.values())
    return ((Hit(root, rule.stored), place) for rule in rules for place in rule.places if place.checkout == top)


def _loaded_on_touch(context: RecallContext, params: EventParams) -> dict[Path, int]:
    if not (context.host and context.start and params.path and params.tool) or params.exit_code:
        return {}
    touched = resolved(Path(context.cwd or "/", params.path))
    return context.host.rule_loading.on_touch(context.start, params.tool, touched)


def _is_older(file: Path, conversation: Conversation) -> bool:
    with suppress(OSError):
        return conversation.began is not None and file.stat().st_ctime <= conversation.began[0]
    return False
