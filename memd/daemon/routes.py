"""Which service answers each method."""

from collections.abc import Callable
from typing import Any

from memd.api import admin, learning, memories, transfer, upkeep
from memd.api import gate as gate_api
from memd.api import overview as overview_api
from memd.api import review as review_api
from memd.api import sharing as sharing_api
from memd.api import skills as skills_api
from memd.api.events import AUTO_RECALL, CAPTURE, EVENT, HOOK
from memd.api.method import Method, P, R
from memd.api.sync import SYNC
from memd.api.tools import TOOLS_CALL, TOOLS_LIST, tool_list
from memd.daemon import heap
from memd.forgetting import history, purge, sweep
from memd.learning import capture, distill, model_desk
from memd.memories import admission, feedback, manage, review, sharing, tidying
from memd.metrics import gate
from memd.recall import prompts
from memd.session import events, health, hooks, overview, projects, tools
from memd.skills import drafts, suggestions
from memd.store.store import Store
from memd.sync import syncing
from memd.transfer import exporting, import_undo, importing

Route = tuple[Method[Any, Any], Callable[[Store, Any], Any]]


def _route(method: Method[P, R], service: Callable[[Store, P], R]) -> Route:
    """Only so that the type checker compares the two."""
    return method, service


def _reindex(store: Store, params: admin.ReindexParams) -> admin.Reindexed:
    outcome = projects.reindex(store, params)
    heap.release_freed_memory()
    return outcome


ROUTES = (
    _route(memories.WRITE, admission.write),
    _route(memories.RECALL, prompts.recall),
    _route(memories.SEARCH, prompts.search),
    _route(memories.GET, manage.get),
    _route(memories.LIST, manage.list_memories),
    _route(memories.EDIT, manage.edit),
    _route(memories.FORGET, manage.forget),
    _route(memories.RESTORE, manage.restore),
    _route(memories.PURGE, purge.purge),
    _route(memories.FEEDBACK, feedback.give),
    _route(sharing_api.SHARE, sharing.share),
    _route(sharing_api.UNSHARE, sharing.unshare),
    _route(sharing_api.SHARE_CLEAN, sharing.clean),
    _route(CAPTURE, capture.switch),
    _route(EVENT, events.event),
    _route(HOOK, hooks.hook),
    _route(AUTO_RECALL, events.auto_recall),
    _route(TOOLS_CALL, tools.call_tool),
    _route(learning.DISTILL, distill.distill),
    _route(learning.UNDO, distill.undo),
    _route(learning.CUES_WRITE, distill.write_cues),
    _route(learning.MODEL_TAKE, model_desk.take),
    _route(learning.MODEL_GIVE, model_desk.give),
    _route(review_api.REVIEW_LIST, review.list_waiting),
    _route(review_api.REVIEW_APPROVE, review.approve),
    _route(review_api.REVIEW_REJECT, review.reject),
    _route(upkeep.SWEEP, sweep.sweep),
    _route(upkeep.FORGET_MANY, tidying.forget_many),
    _route(upkeep.CONSOLIDATE, tidying.consolidate),
    _route(upkeep.WHY, history.why),
    _route(gate_api.BASELINE_FREEZE, gate.freeze),
    _route(gate_api.BASELINE_TASKS, gate.baseline_tasks),
    _route(gate_api.TASKS_LIST, gate.list_tasks),
    _route(transfer.IMPORT, importing.run_import),
    _route(transfer.IMPORT_FIND, importing.find),
    _route(transfer.IMPORT_PROGRESS, importing.progress),
    _route(transfer.IMPORT_UNDO, import_undo.undo),
    _route(transfer.EXPORT, exporting.export),
    _route(SYNC, syncing.sync),
    _route(admin.STATS, health.stats),
    _route(admin.REINDEX, _reindex),
    _route(admin.INIT, projects.init),
    _route(admin.TRUST, projects.trust),
    _route(skills_api.SKILLS_LIST, drafts.list_skills),
    _route(skills_api.SKILLS_OFFER, suggestions.offer),
    _route(skills_api.SKILLS_DRAFT, drafts.draft),
    _route(skills_api.SKILLS_REVISE, drafts.revise),
    _route(skills_api.SKILLS_ACCEPT, drafts.accept),
    _route(skills_api.SKILLS_DECLINE, drafts.decline),
    _route(overview_api.PROJECTS, overview.projects),
    _route(overview_api.ACTIVITY, overview.activity),
    _route(overview_api.SETTINGS_GET, overview.get_settings),
    _route(overview_api.SETTINGS_SET, overview.set_settings),
    _route(overview_api.MODELS, overview.models),
    _route(TOOLS_LIST, lambda *_: tool_list()),
    _route(admin.PING, lambda store, _: store.daemon),
)
