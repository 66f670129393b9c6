"""Linking rule files to a root, and unlinking them."""

import os
from dataclasses import replace
from pathlib import Path, PurePath

from memd.api.fields import Scoped
from memd.api.sources import LinkedFile, LinkedFiles, Unlinked, UnlinkParams, Unread
from memd.core.errors import NoProjectError, NotFoundError
from memd.core.links import LinkedRule, describe
from memd.core.spaces import escaped
from memd.core.stored import Stored
from memd.core.usage import Usage
from memd.sources.following import add_nested, files_in, follow, linked_rules
from memd.sources.reading import Reading, name_of
from memd.store.projects import checkout_of
from memd.store.root import Root
from memd.store.store import Store
from memd.text.secrets import mask
from memd.transfer.import_run import Run
from memd.transfer.pure.records import Provenance, RuleFiles
from memd.transfer.receipts import Receipt, hashed


def link(run: Run, record: RuleFiles) -> None:
    from memd.transfer.importers.rules import nested_in

    path = _spelled_out(record.provenance.file, is_global=record.provenance.scope == "global")
    try:
        location = run.locate(record.provenance)
    except NoProjectError as error:
        return run.account(record.provenance, "other", "rule files", "skipped", str(error))
    folder = path if path.is_dir() else path.parent
    checkout = checkout_of(str(folder)) if run.store.roots.holds(location, folder) else None
    nested = nested_in(path) if location.project else []
    with run.store.roots.borrow(location) as root, root.lock:
        top, before = root.checkout_or_main(checkout), root.links.value
        name, links = name_of(path, top), before.model_copy(deep=True)
        if is_new := not before.holds(name) or name in before.unlinked:
            links.paths = [*dict.fromkeys([*links.paths, name])]
            links.unlinked = [each for each in links.unlinked if each != name]
        add_nested(links, top, nested)
        known = {file.path for file in Reading(top, before).files}
        own = Reading(top, links.model_copy(update={"paths": [name]}))
        _account(run, root, own, known)
        if not run.params.dry_run:
            if is_new:
                run.keep(location, Receipt(location.id, "link", name))
            with root.links.changing() as stored:
                stored.paths, stored.unlinked, stored.nested = links.paths, links.unlinked, links.nested
            follow(root, checkout)
        return _replace_copies(run, root, own)


def _spelled_out(path: str, *, is_global: bool = False) -> Path:
    """With real folders, as a checkout's are. A linked file keeps its own name, and a host's folder its usual one."""
    given = Path(os.path.normpath(path))
    return given if is_global else given.resolve() if given.is_dir() else given.parent.resolve() / given.name


def _account(run: Run, root: Root, reading: Reading, known: set[Path]) -> None:
    for file in reading.files:
        count, found = len(file.content.text.rules), Provenance(str(file.path))
        if count:
            what = f"{file.name} ({describe(file.scope.applies, file.scope.globs)})"
            run.account(
                found,
                "rules",
                what,
                "already_there" if file.path in known else "imported",
                scope=root.scope,
                count=count,
            )
        elif not file.content.text.includes:
            run.account(found, "other", "the file", "skipped", "It holds no rules yet.")
    for problem in reading.problems:
        what = f"line {problem.line}" if problem.line else "the file"
        run.account(Provenance(str(problem.path)), "other", what, "skipped", problem.message)


def _replace_copies(run: Run, root: Root, reading: Reading) -> None:
    """An earlier release copied each rule into a memory. Its receipt tells whether the user has edited that since."""
    written = {each.key: each.revision for each in run.receipts.of_kind("memory") if each.root == root.location.id}
    named = {path.resolve() for file in reading.files for path in (file.path, file.real)}

    def is_unedited_copy(stored: Stored) -> bool:
        origin = Path(stored.memory.origin.removeprefix("rules ")).expanduser()
        is_copy = stored.memory.origin.startswith("rules ") and ((reading.top or Path()) / origin).resolve() in named
        return is_copy and not stored.retired and written.get(hashed(stored.memory.id)) == stored.revision

    copies = [*filter(is_unedited_copy, root.index.walk())] if written else []
    if not run.params.replace_copies:
        run.copies += len(copies)
    elif copies:
        found, what = Provenance(run.params.path), "copies from an earlier import, archived"
        run.account(found, "copies", what, "imported", scope=root.scope, count=len(copies))
        rules = [] if run.params.dry_run else list(linked_rules([reading]).values())
        for copy in () if run.params.dry_run else copies:
            run.keep(root.location, Receipt(root.location.id, "copy", hashed(copy.memory.id)))
            _hand_over_use(root, copy, rules)
            root.archive(copy.memory.id)


def _hand_over_use(root: Root, copy: Stored, rules: list[LinkedRule]) -> None:
    words, usage = copy.memory.text.rpartition(": ")[2], root.journal.usage(copy.memory.id)
    heirs = [rule.stored for rule in rules if rule.stored.memory.text.endswith(words)]
    if len(heirs) == 1 and root.journal.usage(heirs[0].memory.id) == Usage():
        root.journal.set_usage(heirs[0].memory.id, replace(usage, dormant_since=None, hidden=False, stale=""))
        root.indexer.refresh([heirs[0].file])


def list_sources(store: Store, params: Scoped) -> LinkedFiles:
    with store.roots.reading(params.cwd, params.scope) as roots:
        return LinkedFiles(
            files=[
                LinkedFile(
                    path=str(file.path),
                    scope=root.scope,
                    rules=len(file.content.text.rules),
                    applies=file.scope.applies,
                    globs=list(file.scope.globs),
                )
                for root in roots
                for file in files_in(root, checkout_of(params.cwd))
            ],
            unread=[
                Unread(
                    path=escaped(str(each.path)),
                    line=each.line,
                    message=mask(each.message),
                )
                for root in roots
                for each in root.link_problems
            ],
        )


def unlink(store: Store, params: UnlinkParams) -> Unlinked:
    checkout = checkout_of(params.cwd)
    with store.roots.reading(params.cwd, params.scope) as roots:
        for root in roots:
            path = _spelled_out(params.path, is_global=root.scope == "global")
            name, before = name_of(path, root.checkout_or_main(checkout)), len(root.linked)
            # A link to a file stands for it.
            named = [file.name for file in files_in(root, checkout) if file.real == path.resolve()]
            read = [file.path for file in files_in(root, checkout)] + [each.path for each in root.link_problems]
            is_read = any(each.is_relative_to(path) for each in read)
            if not (named or is_read or name in root.links.value.paths):
                continue
            with root.links.changing() as links:
                links.paths = [each for each in links.paths if not PurePath(each).is_relative_to(name)]
                links.unlinked = [each for each in links.unlinked if not PurePath(each).is_relative_to(name)]
                links.unlinked += dict.fromkeys([name, *named]) if name != "." else []
            follow(root, checkout)
            return Unlinked(rules=before - len(root.linked))
    raise NotFoundError(f"{params.path} is not linked.", "`memd sources` lists the files that are.")
