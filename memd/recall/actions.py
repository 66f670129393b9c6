"""Recall on action: the memories that name a command or a path, and the lessons that describe a failure."""

import os
from collections.abc import Sequence
from pathlib import Path

from memd.api.events import EventParams
from memd.recall.injection import RecallContext, key_of
from memd.recall.prompts import GatedHits, with_conflicts
from memd.recall.pure import ranking
from memd.recall.retrieval import Hit, Query, current_version, ranked
from memd.store.views import state_of
from memd.text.queries import failure_query
from memd.text.shell import LOOKING, simple_commands
from memd.text.triggers import Action, specificity

_MOST_NAMING = 200
_FAILURE_CANDIDATES = 10
# Output is full of the project's words whatever went wrong, so it must match better than a prompt.
_FAILURE_MIN_SCORE = 0.54
_MOST_ARGUMENTS = 50


def for_action(context: RecallContext, params: EventParams) -> GatedHits:
    commands = simple_commands(params.command or "")
    acting = [command for command in commands if command[0] not in LOOKING]
    arguments = [word for command in acting for word in command[1:] if _may_be_path(word)][:_MOST_ARGUMENTS]
    paths = [_relative(context, path) for path in filter(None, [params.path, *arguments])]
    hits = _naming(context, Action(commands, paths))
    if params.exit_code and params.output and (acting or not commands):
        hits = _describing(context, params.output) + hits
    unique = list({key_of(hit): hit for hit in hits}.values())
    return with_conflicts(context, GatedHits(unique, ["passed"] * len(unique)))


def _may_be_path(word: str) -> bool:
    return ("/" in word or "." in word) and not word.startswith("-") and "://" not in word and len(word.split()) == 1


def _relative(context: RecallContext, path: str) -> str:
    """Relative to the checkout, so that the folders above it match nothing."""
    whole = Path(os.path.normpath(Path(context.cwd or "/", path.replace("\0", ""))))
    for top in context.checkouts:
        if whole.is_relative_to(top):
            return whole.relative_to(top).as_posix()
    return whole.as_posix()


def _naming(context: RecallContext, action: Action) -> list[Hit]:
    """The most specific first: `git push --force` before `git`."""
    inside = Action(action.commands, [path for path in action.paths if not path.startswith("/")])
    scored: list[tuple[int, Hit]] = []
    for root in context.roots:
        own = inside if root.scope == "project" else action
        for stored in root.index.triggered(own.keys(), _MOST_NAMING):
            if (words := specificity(root.journal.with_cues(stored.memory), own)) and (
                current := current_version(root, stored)
            ):
                scored.append((words, Hit(root, current)))
    return [
        hit
        for _, hit in sorted(scored, key=lambda pair: -pair[0])
        if context.suits(hit.stored.memory) and state_of(hit.root, hit.stored) != "archived"
    ]


def _describing(context: RecallContext, output: str) -> list[Hit]:
    found = ranked(context.store, context.roots, Query([failure_query(output)], _FAILURE_CANDIDATES))
    hits: Sequence[Hit] = [hit for hit in found if context.suits(hit.stored.memory)]
    least = max(_FAILURE_MIN_SCORE, context.store.settings().recall.min_score)
    verdicts = ranking.apply_threshold([hit.score for hit in hits], least)
    return [hit for hit, verdict in zip(hits, verdicts, strict=True) if verdict == "passed"]
