import json

from memd.api.guards import EXAMPLE_GUARDED_ID
from memd.api.memories import EXAMPLE_CWD, EXAMPLE_ID
from memd.api.review import EXAMPLE_PENDING_ID
from memd.api.skills import EXAMPLE_SKILL
from memd.api.table import METHODS
from memd.core.memory import Memory
from memd.core.skills import SkillDraft
from memd.core.stored import Pending
from memd.core.tasks import Task, TaskMetrics
from memd.metrics.tasks import save_metrics
from tests.harness import make_repo, put_memory

SKILL = "---\nname: release\ndescription: Cut a release.\n---\nTag it.\n"


def test_every_example_of_the_reference_runs(memd, sandbox):
    roots = memd.app.store.roots
    for method in (method for method in METHODS if method.name != "rpc.discover"):
        repo = make_repo(sandbox / method.name, {EXAMPLE_ID: "Use pnpm to install a package."})
        with roots.borrow(roots.locate(str(repo), "project")) as root:
            root.queue.put(Pending(Memory(EXAMPLE_PENDING_ID, "Squash merges."), "A test.", memd.clock.now()))
            task = Task("t", memd.clock.now(), memd.clock.now(), "success")
            save_metrics(root.state, root.location.id, TaskMetrics(task))
        with roots.borrow(root.location) as root, root.skills.changing() as book:
            book.drafts[EXAMPLE_SKILL] = SkillDraft(text=SKILL, members=[EXAMPLE_ID], author="template", why="")
        (repo / "AGENTS.md").write_text("- Use tabs.\n")
        if method.name == "unlink":
            memd.call("import", path=repo, cwd=repo)
        if method.name.startswith("guards."):
            put_memory(repo, EXAMPLE_GUARDED_ID, "Never push to main.")
            memd.call("reindex", cwd=repo)
            memd.call("edit", id=EXAMPLE_GUARDED_ID, cwd=repo, guard={"commands": ["git push main"]})
        params = json.loads(json.dumps(method.example).replace(EXAMPLE_CWD, str(repo)))
        assert memd.call(method.name, **params).keys() == method.result.model_fields.keys()
