"""Projects, activity, settings and models, for front ends that show everything."""

import os
from collections.abc import Sequence
from datetime import date, datetime, timedelta

from memd.api import overview as api
from memd.api.fields import NoParams
from memd.core.errors import ModelError
from memd.core.locks import Lock, Rank
from memd.core.usage import Day, UsageEvent
from memd.forgetting.sweep import unprotected
from memd.models.deadline import within
from memd.models.openai_api import EndpointModel
from memd.models.queue import health_of
from memd.recall.start_block import rules_with_room
from memd.store import config
from memd.store.root import Root
from memd.store.store import Store
from memd.store.views import state_of, time_to_live
from memd.text.secrets import mask

_MOST_FADING = 20
_MOST_SHOWN = 100
_LISTING_SECONDS = 10
_SETTING = Lock(Rank.JOB)


def projects(store: Store, _: NoParams) -> api.Projects:
    known = sorted(store.roots.registry.all().values(), key=lambda each: (each.folder.name.casefold(), each.folder))
    there = (each for each in known if store.roots.location_of(each.id))
    return api.Projects(projects=[api.ProjectView(id=p.id, name=p.folder.name, folder=str(p.folder)) for p in there])


def activity(store: Store, params: api.ActivityParams) -> api.Activity:
    today = store.clock.now().date()
    with store.roots.reading(params.cwd, None) as roots:
        dates = (today - timedelta(days=back) for back in reversed(range(params.days)))
        fading = (
            [each for root in roots for each in _fading(store, root)] if store.settings().forgetting.enabled else []
        )
        return api.Activity(
            days=[_day(roots, day) for day in dates],
            conversations=_conversations(store, roots, params.limit),
            fading=sorted(fading, key=lambda each: each.in_days)[:_MOST_FADING],
        )


def _day(roots: Sequence[Root], day: date) -> api.DayView:
    """A prompt counts in its first root alone, and all else in the root of its memory."""
    counts = [root.journal.days.get(str(day)) or Day() for root in roots]
    return api.DayView(
        day=day,
        prompts=counts[0].prompts,
        injections=counts[0].injections,
        tokens=counts[0].tokens,
        learned=sum(each.learned for each in counts),
        repeated=sum(each.repeated + each.ignored for each in counts),
        stopped=sum(each.stopped for each in counts),
    )


def _conversations(store: Store, roots: Sequence[Root], limit: int) -> list[api.ConversationView]:
    prompts: dict[str, list[datetime]] = {}
    uses: dict[str, list[tuple[Root, UsageEvent]]] = {}
    sessions = roots[0].journal.latest_sessions(limit)
    for root in roots:
        for entry in root.journal.of_sessions(sessions):
            if entry.type == "prompt" and root is roots[0]:
                prompts.setdefault(entry.session, []).append(entry.at)
            elif entry.type in ("shown", "fetched"):
                uses.setdefault(entry.session, []).append((root, entry))
    views = []
    for session in filter(prompts.__contains__, sessions):
        shown = [
            api.Shown(
                at=entry.at,
                id=entry.id,
                scope=root.scope,
                title=stored.memory.shown_title,
                fetched=entry.type == "fetched",
            )
            for root, entry in sorted(uses.get(session, []), key=lambda use: use[1].at)[-_MOST_SHOWN:]
            for stored in root.index.named(entry.id)[:1]
        ]
        with store.conversations.open(session) as live:
            host = live.state.host
        views.append(
            api.ConversationView(
                session=session, host=host, last=prompts[session][-1], prompts=len(prompts[session]), shown=shown
            )
        )
    return views


def _fading(store: Store, root: Root) -> list[api.Fading]:
    steps, kept = [], rules_with_room(store, root)
    for stored in unprotected(root, root.tracked_files()):
        if (state := state_of(root, stored)) in ("active", "dormant") and stored.memory.id not in kept:
            term = time_to_live(root, stored)
            steps.append(
                (term.dormant_in, "dormant", stored) if state == "active" else (term.archived_in, "archived", stored)
            )
            steps = sorted(steps, key=lambda step: step[0])[:_MOST_FADING] if len(steps) > 10 * _MOST_FADING else steps
    return [
        api.Fading(
            id=stored.memory.id,
            scope=root.scope,
            title=stored.memory.shown_title,
            becomes=becomes,
            in_days=max(0, days),
        )
        for days, becomes, stored in steps
    ]


def get_settings(store: Store, _: NoParams) -> api.SettingsView:
    settings = store.settings()
    values = {key: config.value_of(settings, key) for key in config.KEYS}
    return api.SettingsView(
        values={key: mask(value) if isinstance(value, str) else value for key, value in values.items()},
        fixed=[key for key in config.KEYS if os.environ.get(config.variable_of(key))],
    )


def set_settings(store: Store, params: api.SetParams) -> api.SettingsView:
    with _SETTING:
        config.check_values({key: value for key, value in params.values.items() if value is not None})
        for key, value in params.values.items():
            if value is None:
                config.unset_setting(store.home.config, key)
            else:
                config.set_setting(store.home.config, key, value)
    store.captured.set()
    return get_settings(store, NoParams())


def models(store: Store, _: NoParams) -> api.Models:
    settings = store.settings().model
    if settings.provider != "endpoint":
        known = health_of(store, "").value.host_models
        return api.Models(models=known, problem=None if known else "No host has reported its models yet.")
    try:
        return api.Models(models=within(_LISTING_SECONDS, "model.timeout", EndpointModel(settings).names), problem=None)
    except ModelError as error:
        return api.Models(models=[], problem=mask(str(error)))
