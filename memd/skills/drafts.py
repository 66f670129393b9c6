"""Drafting, revising, accepting and declining skills."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from memd.api.fields import Located
from memd.api.skills import (
    AcceptParams,
    Declined,
    DeclineParams,
    Draft,
    DraftParams,
    ReviseParams,
    Skill,
    SkillParams,
    Skills,
)
from memd.core.errors import ConflictError, FormatError, NoProjectError, NotFoundError
from memd.core.memory import Memory
from memd.core.skills import Author, InstalledSkill, SkillDraft
from memd.core.usage import UsageEvent
from memd.hosts import skill_folders
from memd.hosts.table import HOSTS
from memd.models.queue import ModelQueue
from memd.skills import revising
from memd.skills.model_draft import skill_job
from memd.skills.pure import skill_file, skill_groups
from memd.skills.suggestions import open_groups, suggestion
from memd.store.folder import revision
from memd.store.root import Root
from memd.store.store import Store
from memd.text.secrets import mask

_WHY: dict[Author, str] = {
    "awaiting_model": "Your agent's model is to write it. Until then this is a template.",
    "agent": "memd has no model, so the conversation's agent is asked to write it. Until then this is a template.",
    "template": "No model is set up for memd, so it was made from a template. Edit it as you like.",
}


def list_skills(store: Store, params: Located) -> Skills:
    with store.roots.reading(params.cwd, None) as roots:
        return Skills(
            suggestions=[suggestion(root, group) for root in roots for group in open_groups(store, root)],
            drafts=[_draft(root, name) for root in roots for name in root.skills.value.drafts],
            installed=[skill for root in roots for skill in installed(root)],
            hosts={host.name: host.title for host in HOSTS},
        )


def installed(root: Root) -> list[Skill]:
    """One whose files have all been deleted is no longer there."""
    return [
        Skill(
            name=name,
            scope=root.scope,
            paths=paths,
            members=skill.members,
            outdated=list(revising.changes(root, skill)),
        )
        for name, skill in root.skills.value.installed.items()
        if (paths := [path for path in skill.paths if Path(path).exists()])
    ]


def draft(store: Store, models: ModelQueue, params: DraftParams) -> Draft:
    provider = store.settings().model.provider
    author: Author = "awaiting_model" if provider != "off" else "agent" if params.session else "template"
    with _holder(store, params, is_new=True) as (root, members):
        if params.id in root.skills.value.drafts:
            return _draft(root, params.id)
        memories = [stored.memory for stored in filter(None, map(root.find, members))]
        if params.id in _installed_names(root):
            name, new = params.id, revising.draft_of(root, root.skills.value.installed[params.id])
        else:
            name = _name_for(root, memories[0]) if members == [params.id] else params.id
            new = SkillDraft(text=skill_file.from_template(name, memories), members=members, author=author, why="")
        if name in root.skills.value.drafts:
            return _draft(root, name)
        with root.skills.changing() as book:
            session = mask(params.session or "") if author == "agent" else ""
            book.drafts[name] = new.model_copy(update={"author": author, "why": _WHY[author], "session": session})
        if provider == "endpoint":
            while models.run_next(partial(skill_job, store)):
                pass
            with root.skills.changing() as book:
                if (held := book.drafts.get(name)) and held.author == "awaiting_model":
                    held.author = "template"
                    held.why = "The model is failing or over its cap, so it was made from a template."
        return _draft(root, name)


def _installed_names(root: Root) -> set[str]:
    return {skill.name for skill in installed(root)}


def _name_for(root: Root, memory: Memory) -> str:
    """One that has a draft already keeps its name."""
    book = root.skills.value
    own = (name for name, each in book.drafts.items() if each.members == [memory.id])
    return next(own, None) or skill_groups.name_for([memory], {*book.drafts, *book.installed})


def revise(store: Store, params: ReviseParams, *, by_agent: bool = False) -> Draft:
    with _holder(store, params) as (root, _), root.skills.changing() as book:
        held = _unchanged(book.drafts, params.id, params.revision)
        held.text, held.author, held.session = mask(skill_file.normalised(params.text)), "edited", ""
        held.why = "The conversation's agent wrote it." if by_agent else "You edited it."
    return _draft(root, params.id)


def accept(store: Store, params: AcceptParams) -> Skill:
    with _holder(store, params) as (root, members), root.lock:
        held = _unchanged(root.skills.value.drafts, params.id, params.revision)
        text = held.text
        if found := skill_file.problems(text):
            raise FormatError(f"The draft is not a valid skill. {' '.join(found)}", "Edit it, then accept it.")
        name, for_project = skill_file.name_of(text), (params.target or root.scope) == "project"
        project = store.roots.locate(params.cwd, "project").project if for_project else None
        if project and (project / "HEAD").exists() and not (project / ".git").exists():
            raise NoProjectError("A bare repository has no place for skills.", "Install it for the user.")
        text, memories = skill_file.with_sources(text, members), [*filter(None, map(root.find, members))]
        if held.revises and name == params.id:
            revising.require_unchanged(held)
            for path in (paths := [*map(Path, held.revises)]):
                skill_folders.rewrite(path, text)
        else:
            paths = skill_folders.install(name, text, params.hosts, project)
        said = {stored.memory.id: stored.memory.text for stored in memories}
        with root.skills.changing() as book:
            book.installed[name] = InstalledSkill(paths=list(map(str, paths)), members=members, said=said)
            book.drafts.pop(params.id, None)
        for stored in (each for each in memories if not each.is_linked):
            root.edit(stored, {"skill": name})
            root.journal.append([UsageEvent(store.clock.now(), "skill", stored.memory.id, note=name)])
        return next(skill for skill in installed(root) if skill.name == name)


def decline(store: Store, params: DeclineParams) -> Declined:
    with _holder(store, params) as (root, members), root.skills.changing() as book:
        if params.id in book.drafts:
            _unchanged(book.drafts, params.id, params.revision)
        book.drafts.pop(params.id, None)
        book.declined.append(members)
    return Declined(id=params.id)


@contextmanager
def _holder(store: Store, params: SkillParams, *, is_new: bool = False) -> Iterator[tuple[Root, list[str]]]:
    """The root that has this draft or suggestion, and its memories. A new draft may also be of a skill or a memory."""
    with store.roots.reading(params.cwd, params.scope) as roots:
        for root in roots:
            held = root.skills.value.drafts.get(params.id)
            groups = (group.ids for group in open_groups(store, root) if group.name == params.id)
            members = held.members if held else next(groups, None)
            if members is None and is_new:
                members = (
                    [] if params.id in _installed_names(root) else [params.id] if root.is_live(params.id) else None
                )
            if members is not None:
                yield root, members
                return
    raise NotFoundError(f"There is no skill suggestion or draft {params.id!r}.", "`memd skill` lists them.")


def _unchanged(drafts: dict[str, SkillDraft], name: str, read: str | None) -> SkillDraft:
    if name not in drafts:
        raise NotFoundError(f"{name!r} is only a suggestion so far.", "Have it drafted first.")
    if read not in (None, revision(drafts[name].text.encode())):
        raise ConflictError("The draft has changed since it was read.", "Read it again.")
    return drafts[name]


def _draft(root: Root, name: str) -> Draft:
    held = root.skills.value.drafts[name]
    return Draft(
        id=name,
        scope=root.scope,
        text=held.text,
        author=held.author,
        why=held.why,
        problems=skill_file.problems(held.text),
        members=held.members,
        replaces=list(held.revises),
        revision=revision(held.text.encode()),
    )
