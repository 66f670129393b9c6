"""Recall on action: the memories that name a command or a path, and the lessons that describe a failure."""

import os
from collections.abc import Sequence
from pathlib import Path

from memd.api.events import EventParams
from memd.api.memories import Verdict
from memd.recall.context import RecallContext
from memd.recall.focus import fits
from memd.recall.injection import key_of
from memd.recall.prompts import GatedHits, with_conflicts
from memd.recall.pure import ranking
from memd.recall.retrieval import Hit, Query, current_version, ranked, size_of
from memd.store.views import state_of
from memd.text.memory_text import is_constraint
from memd.text.queries import failure_query
from memd.text.shell import LOOKING, simple_commands
from memd.text.triggers import Action, Trigger, best_trigger

_MOST_NAMING = 200
_FAILURE_CANDIDATES = 10
# Output is full of the project's words whatever went wrong, so it must match better than a prompt.
_FAILURE_MIN_SCORE = 0.54
_MOST_ARGUMENTS = 50
# What a literal segment more is worth, beside the fit.
_SPECIFIC = 0.4


def for_action(context: RecallContext, params: EventParams, requests: Sequence[str]) -> GatedHits:
    """`requests` are the conversation's latest prompts."""
    commands = simple_commands(params.command or "")
    acting = [command for command in commands if command[0] not in LOOKING]
    named = _naming(context, Action(commands, paths_of(context, params.path, acting)))
    hits = [hit for hit, trigger in named if trigger.is_command]
    if params.exit_code and params.output and (acting or not commands):
        hits = _describing(context, params.output) + hits
    gated = {key_of(hit): (hit, True) for hit in hits}
    for hit, passes in _by_fit(context, [each for each in named if key_of(each[0]) not in gated], requests):
        gated[key_of(hit)] = (hit, passes)
    verdicts: list[Verdict] = ["passed" if passes else "poor_fit" for _, passes in gated.values()]
    triggers = {key_of(hit): trigger for hit, trigger in named}
    return with_conflicts(context, GatedHits([hit for hit, _ in gated.values()], verdicts, triggers=triggers))


def paths_of(context: RecallContext, path: str | None, commands: Sequence[Sequence[str]]) -> list[str]:
    arguments = [word for command in commands for word in command[1:] if _may_be_path(word)][:_MOST_ARGUMENTS]
    return [relative_path(context, each) for each in filter(None, [path, *arguments])]


def reminders(gated: GatedHits) -> list[Hit]:
    """The constraints that an action names. A read counts too: by the time of the edit, its text has been written."""
    return [hit for hit in gated.passed() if key_of(hit) in gated.triggers and is_constraint(hit.stored.memory)]


def _by_fit(
    context: RecallContext, named: Sequence[tuple[Hit, Trigger]], requests: Sequence[str]
) -> list[tuple[Hit, bool]]:
    if not named or not requests:
        return [(hit, True) for hit, _ in named]
    scored = zip(named, fits(context.roots, requests, [hit for hit, _ in named]), strict=True)
    ordered = sorted(scored, key=lambda each: -(each[1] + _SPECIFIC * min(each[0][1].specificity, 2)))
    worth = ranking.paths_worth_a_note([(trigger.specificity, fit) for (_, trigger), fit in ordered])
    return [
        (hit, passes or hit.stored.memory.kind == "constraint")
        for ((hit, _), _), passes in zip(ordered, worth, strict=True)
    ]


def _may_be_path(word: str) -> bool:
    return ("/" in word or "." in word) and not word.startswith("-") and "://" not in word and len(word.split()) == 1


def relative_path(context: RecallContext, path: str) -> str:
    """Relative to the checkout, so that the folders above it match nothing."""
    whole = Path(os.path.normpath(Path(context.cwd or "/", path.replace("\0", ""))))
    for top in context.checkouts:
        if whole.is_relative_to(top):
            return whole.relative_to(top).as_posix()
    return whole.as_posix()


def _naming(context: RecallContext, action: Action) -> list[tuple[Hit, Trigger]]:
    """The most specific first: `git push --force` before `git`."""
    inside = Action(action.commands, [path for path in action.paths if not path.startswith("/")])
    named = []
    for root in context.roots:
        own = inside if root.scope == "project" else action
        for stored in root.index.triggered(own.keys(), _MOST_NAMING):
            trigger = best_trigger(root.journal.with_cues(stored.memory), own)
            is_elsewhere = (rule := root.linked.get(stored.memory.id)) and not context.is_in_scope(rule)
            current = current_version(root, stored) if trigger and not is_elsewhere else None
            if trigger and current and context.holds_here(current.memory) and state_of(root, current) != "archived":
                named.append((Hit(root, current), trigger))
    return sorted(named, key=lambda each: each[1][:2], reverse=True)


def _describing(context: RecallContext, output: str) -> list[Hit]:
    found = ranked(context.store, context.roots, Query([failure_query(output)], _FAILURE_CANDIDATES))
    hits: Sequence[Hit] = [hit for hit in found if context.suits(hit.stored.memory) and not hit.stored.is_linked]
    least = max(_FAILURE_MIN_SCORE, context.store.settings().recall.min_score)
    verdicts = ranking.apply_threshold([hit.score for hit in hits], least, size_of(context.roots))
    return [hit for hit, verdict in zip(hits, verdicts, strict=True) if verdict == "passed"]
