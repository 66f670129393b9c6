"""The agent's `skill` tool. It can do all but accept."""

from memd.api.fields import Located
from memd.api.skills import DeclineParams, Draft, DraftParams, ReviseParams, Suggestion
from memd.api.tools import SkillToolParams
from memd.core.errors import InvalidError
from memd.core.sentences import shorten
from memd.models.queue import ModelQueue
from memd.skills import drafts
from memd.store.store import Store
from memd.text.frames import inert


def described(suggestion: Suggestion) -> str:
    notes = "; ".join(shorten(member.title, 50) for member in suggestion.members)
    return f'"{suggestion.id}". In it: {notes}. For: {shorten("; ".join(suggestion.when), 160)}. {suggestion.gain}'


def act(store: Store, models: ModelQueue, params: SkillToolParams) -> str:
    if params.action == "list":
        found = drafts.list_skills(store, Located(cwd=params.cwd))
        lines = [f"- Suggested: {described(each)}" for each in found.suggestions]
        lines += [f'- Draft "{each.id}": {each.why}' for each in found.drafts]
        lines += [f'- Installed: "{each.name}"' + " (outdated)" * bool(each.outdated) for each in found.installed]
        return "\n".join(map(inert, lines)) or "There is no suggestion, draft or skill."
    if not params.id or (params.action == "write" and not params.text):
        raise InvalidError(f"`{params.action}` needs `id`" + " and `text`" * (params.action == "write") + ".")
    if params.action == "decline":
        drafts.decline(store, DeclineParams(id=params.id, cwd=params.cwd))
        return "It will not be suggested again until it has grown."
    if params.action == "write":
        return _told(
            drafts.revise(store, ReviseParams(id=params.id, cwd=params.cwd, text=params.text or ""), by_agent=True)
        )
    draft = drafts.draft(store, models, DraftParams(id=params.id, cwd=params.cwd, session=params.session))
    to_do = " Rewrite it as clear, ordered steps, inventing nothing, and hand it in with action `write`."
    return f"{_told(draft)}{to_do * (draft.author == 'agent')}\n\n{draft.text}"


def _told(draft: Draft) -> str:
    if draft.problems:
        return f"The draft is kept, but is not valid yet. {' '.join(draft.problems)}"
    return f"{draft.why} Tell the user so, and that only they can install it: memd skill accept {draft.id}"
