"""Which service answers each method, but for the few that `app.py` binds before this is loaded."""

from collections.abc import Callable
from functools import partial

from memd.api import admin, learning, memories, openrpc, transfer, upkeep
from memd.api import gate as gate_api
from memd.api import guards as guards_api
from memd.api import log as log_api
from memd.api import overview as overview_api
from memd.api import review as review_api
from memd.api import sharing as sharing_api
from memd.api import skills as skills_api
from memd.api.events import AUTO_RECALL, CAPTURE
from memd.api.method import Binding, P, R, bind
from memd.api.resume import RESUME
from memd.api.sources import SOURCES, UNLINK
from memd.api.sync import SYNC
from memd.api.tools import TOOLS_CALL, TOOLS_LIST, tool_list
from memd.daemon import heap
from memd.forgetting import history, purge, sweep
from memd.hosts import moved_homes
from memd.learning import distill
from memd.memories import admission, feedback, guarding, manage, review, sharing, tidying, vanished
from memd.metrics import gate
from memd.models.queue import ModelQueue
from memd.recall.semantic import Semantic
from memd.resume import handing_over
from memd.session import auto_recall, health, log_reading, overview, projects, tools
from memd.session.catching_up import catch_up
from memd.skills import drafts, suggestions
from memd.store import capture_switch
from memd.store.store import Store
from memd.sync import syncing
from memd.transfer import exporting, import_undo, importing, linking, past_rules
from memd.transfer.past_reading import PastReading
from memd.transfer.receipts import Receipts


def routes(store: Store, semantic: Semantic, models: ModelQueue) -> list[Binding]:
    receipts = Receipts(store.state)
    reading = PastReading(store, receipts, models)

    def distill_all(params: learning.DistillParams) -> learning.Distilled:
        if not params.dry_run:
            catch_up(store)
        return distill.distill(store, models, params)

    def reindex(params: admin.ReindexParams) -> admin.Reindexed:
        outcome = projects.reindex(store, semantic, params)
        heap.release_freed_memory()
        return outcome

    def in_hosts_folders(service: Callable[[P], R]) -> Callable[[P], R]:
        def serve(params: P) -> R:
            moved_homes.adopt(store.home)
            return service(params)

        return serve

    return [
        bind(memories.WRITE, partial(admission.write, store)),
        bind(memories.GET, partial(manage.get, store)),
        bind(memories.LIST, partial(manage.list_memories, store)),
        bind(memories.EDIT, partial(manage.edit, store)),
        bind(memories.FORGET, partial(manage.forget, store)),
        bind(memories.RESTORE, partial(manage.restore, store)),
        bind(memories.VANISHED, partial(vanished.list_vanished, store)),
        bind(memories.PURGE, partial(purge.purge, store)),
        bind(memories.FEEDBACK, partial(feedback.give, store)),
        bind(sharing_api.SHARE, partial(sharing.share, store)),
        bind(sharing_api.UNSHARE, partial(sharing.unshare, store)),
        bind(sharing_api.SHARE_CLEAN, partial(sharing.clean, store)),
        bind(guards_api.GUARDS_LIST, partial(guarding.list_guards, store)),
        bind(guards_api.GUARDS_TEST, partial(guarding.test, store)),
        bind(guards_api.GUARDS_PREVIEW, partial(guarding.preview, store)),
        bind(guards_api.GUARDS_ACCEPT, partial(guarding.accept, store)),
        bind(guards_api.GUARDS_LIFT, partial(guarding.lift, store)),
        bind(RESUME, partial(handing_over.resume, store)),
        bind(CAPTURE, partial(capture_switch.switch, store)),
        bind(AUTO_RECALL, partial(auto_recall.switch, store)),
        bind(log_api.LOG_LIST, partial(log_reading.list_conversations, store)),
        bind(log_api.LOG_GET, partial(log_reading.read, store)),
        bind(log_api.MEND, partial(log_reading.mend, store)),
        bind(TOOLS_CALL, partial(tools.call_tool, store, semantic, models)),
        bind(learning.DISTILL, distill_all),
        bind(learning.UNDO, partial(distill.undo, store)),
        bind(learning.CUES_WRITE, partial(distill.write_cues, store)),
        bind(learning.MODEL_TAKE, models.take),
        bind(learning.MODEL_GIVE, models.give),
        bind(review_api.REVIEW_LIST, partial(review.list_waiting, store)),
        bind(review_api.REVIEW_APPROVE, partial(review.approve, store)),
        bind(review_api.REVIEW_REJECT, partial(review.reject, store)),
        bind(upkeep.SWEEP, partial(sweep.sweep, store)),
        bind(upkeep.FORGET_MANY, partial(tidying.forget_many, store)),
        bind(upkeep.CONSOLIDATE, partial(tidying.consolidate, store)),
        bind(upkeep.WHY, partial(history.why, store)),
        bind(upkeep.JOURNAL, partial(history.journal, store)),
        bind(gate_api.BASELINE_FREEZE, partial(gate.freeze, store)),
        bind(gate_api.BASELINE_TASKS, partial(gate.baseline_tasks, store)),
        bind(gate_api.TASKS_LIST, partial(gate.list_tasks, store)),
        bind(transfer.IMPORT, in_hosts_folders(partial(importing.run_import, store, receipts))),
        bind(transfer.IMPORT_FIND, in_hosts_folders(partial(importing.find, store))),
        bind(transfer.IMPORT_PROGRESS, partial(importing.progress, receipts)),
        bind(transfer.IMPORT_ESTIMATE, reading.estimate),
        bind(transfer.IMPORT_READ, reading.read),
        bind(transfer.IMPORT_RULES, partial(past_rules.list_rules, store, receipts)),
        bind(transfer.IMPORT_UNDO, partial(import_undo.undo, store, receipts)),
        bind(SOURCES, partial(linking.list_sources, store)),
        bind(UNLINK, partial(linking.unlink, store)),
        bind(transfer.EXPORT, partial(exporting.export, store)),
        bind(SYNC, partial(syncing.sync, store)),
        bind(admin.STATS, partial(health.stats, store, semantic)),
        bind(admin.REINDEX, reindex),
        bind(admin.INIT, partial(projects.init, store, semantic)),
        bind(admin.TRUST, partial(projects.trust, store, semantic)),
        bind(skills_api.SKILLS_LIST, partial(drafts.list_skills, store)),
        bind(skills_api.SKILLS_OFFER, partial(suggestions.offer, store)),
        bind(skills_api.SKILLS_DRAFT, partial(drafts.draft, store, models)),
        bind(skills_api.SKILLS_REVISE, partial(drafts.revise, store)),
        bind(skills_api.SKILLS_ACCEPT, in_hosts_folders(partial(drafts.accept, store))),
        bind(skills_api.SKILLS_DECLINE, partial(drafts.decline, store)),
        bind(overview_api.PROJECTS, partial(overview.projects, store)),
        bind(overview_api.ACTIVITY, partial(overview.activity, store)),
        bind(overview_api.SETTINGS_GET, partial(overview.get_settings, store)),
        bind(overview_api.SETTINGS_SET, partial(overview.set_settings, store)),
        bind(overview_api.MODELS, partial(overview.models, store)),
        bind(TOOLS_LIST, lambda _: tool_list()),
        bind(admin.DISCOVER, lambda _: admin.OpenRpcDocument(openrpc.document())),
    ]
