"""Who makes and lifts a guard, and what a conversation sees of it."""

import json

import pytest

from tests.embedded import everything_under
from tests.harness import RpcError, git, make_repo, put_memory

RULE = "Never push to main."
FILE = "---\nguard:\n  action: deny\n  commands: [{}]\n---\n" + RULE


@pytest.fixture
def guard(memd, repo):
    def make(text=RULE, keys=None, **guard):
        return memd.call("write", text=text, guard=guard, **{"cwd": repo} | (keys or {}))["id"]

    return make


@pytest.fixture
def action(memd, repo):
    def of(command=None, **fields):
        given = {"session": "s", "cwd": repo, "tool": "shell" if command else "edit", "command": command} | fields
        return (memd.call("event", type="tool_start", **given)["decision"] or {}).get("action")

    return of


def waiting(memd, repo):
    memd.call("reindex", cwd=repo)
    return memd.call("review.list", cwd=repo)["items"]


def test_it_stops_every_time_for_subagents_too_and_with_recall_off(memd, repo, guard, action):
    name = guard(commands=["git push main"])
    memd.set("recall.auto", False)
    assert action("git push origin dev", id="call_0") is None
    assert [action("git push origin main", id="call_0", subagent=who) for who in (None, None, "a")] == ["deny"] * 3
    memd.restart()
    decision = memd.call("event", type="tool_start", tool="shell", command="git push up main", session="t", cwd=repo)
    assert (decision["decision"]["id"], RULE in decision["decision"]["reason"]) == (name, True)
    assert (
        memd.call("event", type="tool", tool="shell", command="git push up main", session="t", cwd=repo)["decision"]
        is None
    )


def test_stops_are_counted_and_logged_but_not_trials(memd, repo, guard, action):
    guard(commands=["git push main"])
    action("git push origin main")
    assert memd.call("guards.test", command="git push origin main", cwd=repo)["pattern"] == "git push main"
    assert [each["stopped"] for each in memd.call("guards.list", cwd=repo)["guards"]] == [1]
    assert memd.call("stats", cwd=repo)["weeks"][-1]["stopped"] == 1
    assert [note["verdict"] for note in memd.call("log.get", cwd=repo)["steps"][0]["notes"]] == ["denied"]


def test_a_branch_is_the_one_on_which_the_command_would_run(repo, sandbox, guard, action):
    git(repo, "commit", "-q", "--allow-empty", "-m", "start")
    git(repo, "checkout", "-qB", "main")
    git(repo, "worktree", "add", "-q", "-b", "topic", str(tree := sandbox / "tree"))
    guard(keys={"branch": "main"}, commands=["git push"])
    assert [action("git push"), action("git push", cwd=tree)] == ["deny", None]
    assert [action(f"git -C {tree} push"), action(f"cd {repo} && git push", cwd=tree)] == [None, "deny"]
    assert [action("git checkout -b x && git push"), action("git switch main; git push", cwd=tree)] == [None, "deny"]


def test_a_projects_guard_holds_for_its_files_from_anywhere_and_for_no_others(repo, sandbox, guard, action):
    other = make_repo(sandbox / "blog")
    (repo / "docs/sdk").mkdir(parents=True)
    (repo / "short").symlink_to("docs/sdk")
    guard("Leave the SDK alone.", paths=["docs/sdk/"], commands=["npm"])
    assert [action(path="docs/sdk/a.md"), action(path="short/a.md"), action("rm -r do*")] == ["deny"] * 3
    assert [action(path=str(repo / "docs/sdk/a.md"), cwd=at) for at in (other, sandbox)] == ["deny"] * 2
    assert [action(path="docs/sdk/a.md", cwd=other), action("npm i", cwd=other)] == [None, None]
    assert action(path="docs/sdk/a.md", tool="read") is None


def test_a_global_guard_holds_everywhere(sandbox, guard, action):
    guard("Keep off my keys.", {"scope": "global"}, paths=["~/.ssh/", ".env"])
    assert [action("echo x >> ~/.ssh/config"), action(path="api/.env"), action(path=".env", cwd=sandbox)] == [
        "deny"
    ] * 3
    assert [action("cat ~/.ssh/config"), action(path=".ssh/config"), action(path=".env.example")] == [None] * 3


@pytest.mark.parametrize(("host", "first"), [("claude-code", "ask"), ("codex", "deny")])
def test_the_user_allows_an_ask_for_one_turn(memd, repo, guard, host, first):
    guard("Ask before deploying.", action="ask", commands=["make deploy"])
    guard(commands=["git push main"])

    def hook(name, **fields):
        payload = {"hook_event_name": name, "session_id": "s", "cwd": str(repo)} | fields
        return json.loads(memd.call("hook", host=host, payload=payload)["stdout"] or "{}").get("hookSpecificOutput", {})

    def run(command, **fields):
        return hook("PreToolUse", tool_name="Bash", tool_input={"command": command}, **fields)

    assert run("make deploy")["permissionDecision"] == first
    assert ("memd allow" in run("make deploy")["permissionDecisionReason"]) == (first == "deny")
    assert "allows" in hook("UserPromptSubmit", prompt="memd allow")["additionalContext"]
    assert [run("make deploy", agent_id=who).get("permissionDecision") for who in ("", "a")] == [None, None]
    assert run("make deploy && git push origin main")["permissionDecision"] == "deny"
    hook("Stop")
    assert run("make deploy")["permissionDecision"] == first


def test_the_last_file_of_a_long_patch_is_checked(memd, repo, guard):
    guard("Leave the SDK alone.", paths=["docs/sdk/"])
    patch = "".join(f"*** Add File: {name}\n+x\n" for name in [*range(60), "docs/sdk/a.md"])
    payload = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(repo), "tool_name": "apply_patch"}
    assert '"deny"' in memd.call("hook", host="codex", payload=payload | {"tool_input": {"command": patch}})["stdout"]


def test_a_guard_in_a_file_waits_and_no_change_to_the_file_alters_the_accepted_one(memd, repo, action):
    put_memory(repo, "main", FILE.format("git push main"))
    [item] = waiting(memd, repo)
    assert action("git push origin main") is None
    memd.call("review.approve", id=item["id"], cwd=repo)
    assert not waiting(memd, repo)

    put_memory(repo, "main", FILE.format("ls"))
    [item] = waiting(memd, repo)
    assert (item["memory"]["guard"]["commands"], action("ls"), action("git push origin main")) == (["ls"], None, "deny")
    memd.call("review.reject", id=item["id"], cwd=repo)
    assert not waiting(memd, repo)

    (repo / ".memd/memories/main.md").unlink()
    [item] = waiting(memd, repo)
    assert (item["action"], action("git push origin main")) == ("lift", "deny")
    memd.call("review.approve", id=item["id"], cwd=repo)
    assert action("git push origin main") is None


def test_an_agent_can_only_propose_or_ask(memd, repo, guard, action):
    def tool(name, **arguments):
        return memd.call("tools.call", name=name, arguments=arguments, session="s", cwd=repo)

    proposed = tool("save", text="Use pnpm.", guard={"commands": ["npm"]})["approval"]
    assert ("stop `npm`" in proposed["question"], action("npm i")) == (True, None)
    memd.call("review.approve", id=proposed["id"], cwd=repo)
    assert tool("forget", id=proposed["id"])["approval"]
    assert tool("save", text="Any package manager will do.", supersedes=proposed["id"])["approval"]
    assert [action("npm i"), action(f"memd guard lift {proposed['id']}")] == ["deny", "ask"]


def test_the_user_lifts_one_in_every_way_and_it_never_fades(memd, repo, guard, action):
    name = guard(keys={"shared": False, "priority": "P2"}, commands=["git push main"])
    assert not memd.call("sweep", cwd=repo, dry_run=True, after_days=3000)["archived"]
    keys = {"guard": {"commands": ["git push main"]}}
    for lift, put_back in [
        (("guards.lift", {}), ("guards.accept", {})),
        (("forget", {}), ("restore", {})),
        (("edit", {"guard": None}), ("edit", keys)),
    ]:
        memd.call(lift[0], id=name, cwd=repo, **lift[1])
        assert (action("git push origin main"), waiting(memd, repo)) == (None, [])
        memd.call(put_back[0], id=name, cwd=repo, **put_back[1])
        assert action("git push origin main") == "deny"
    memd.call("share", id=name, cwd=repo)
    assert (action("git push origin main"), waiting(memd, repo)) == ("deny", [])
    memd.call("write", text="Pushing to main is fine now.", supersedes=name, cwd=repo)
    assert action("git push origin main") is None


def test_a_second_guard_in_the_same_words_does_not_lift_the_first(guard, action):
    assert guard(commands=["git push main"]) == guard(commands=["git push main"]) != guard(commands=["git push master"])
    assert [action("git push o main"), action("git push o master")] == ["deny", "deny"]


def test_a_rule_of_a_linked_file_can_be_guarded(memd, repo, action):
    (repo / "AGENTS.md").write_text(RULE)
    memd.call("import", path=repo, cwd=repo)
    [rule] = memd.call("list", cwd=repo)["memories"]
    assert memd.call("edit", id=rule["id"], cwd=repo, guard={"commands": ["git push main"]})["enforced"]
    assert (action("git push origin main"), waiting(memd, repo), (repo / "AGENTS.md").read_text()) == ("deny", [], RULE)
    memd.call("guards.lift", id=rule["id"], cwd=repo)
    assert [each["enforced"] for each in memd.call("guards.list", cwd=repo)["guards"]] == [False]


def test_a_prohibition_is_offered_as_a_guard_with_a_preview(memd, repo, turn, action):
    turn("ship it", ("git push origin main", 0), ("git push origin topic", 0), ("ls", 0))
    turn("Remember: never push to main.")
    memd.call("distill", cwd=repo)
    [item] = waiting(memd, repo)
    assert item["preview"] == {"stopped": 1, "commands": 3, "edits": 0, "examples": ["git push origin main"]}
    assert action("git push origin main") is None
    memd.call("review.approve", id=item["id"], cwd=repo)
    assert (action("git push origin main"), waiting(memd, repo)) == ("deny", [])


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"action": "warn", "commands": ["x"]},
        {"command": ["x"]},
        {"commands": ["a | b"]},
        {"commands": [""]},
        {"paths": ["/"]},
        {"paths": ["../lib"]},
    ],
)
def test_a_malformed_guard_is_refused(guard, keys):
    with pytest.raises((RpcError, ValueError), match="guard"):
        guard(**keys)


@pytest.mark.parametrize(
    "keys", [" yes", "\n  action: warn\n  commands: [x]", "\n  comands: [x]", "\n  action: deny", "\n  - x"]
)
def test_a_malformed_guard_in_a_file_is_a_fault_and_its_memory_still_holds(memd, repo, keys):
    put_memory(repo, "main", f"---\nguard:{keys}\n---\n{RULE}")
    assert not waiting(memd, repo)
    assert [fault["kind"] for fault in memd.call("stats", cwd=repo)["faults"]] == ["guard"]
    assert memd.call("edit", id="main", title="Main", cwd=repo)["text"] == RULE
    assert f"guard:{keys}\n" in (repo / ".memd/memories/main.md").read_text()


@pytest.mark.parametrize(
    "keys",
    [
        "\n  action: Ask   # not deny\n  commands: [git push main, npm]  # both\n  paths: docs/sdk/\n",
        "\r\n\taction：ask\r\n\tcommands:\r\n\t- git push main\r\n\t- 'npm'\r\n\tpaths:\r\n\t  - docs/sdk/\r\n",
        ' {action: ask, commands: [git push main, npm], "paths": ["docs/sdk/"]}\n',
    ],
)
def test_a_guard_is_read_as_people_type_it(memd, repo, keys):
    put_memory(repo, "main", f"---\nguard:{keys}kind: constraint\n---\n{RULE}")
    [item] = waiting(memd, repo)
    assert item["memory"]["guard"] == {
        "action": "ask",
        "commands": ["git push main", "npm"],
        "paths": ["docs/sdk/"],
        "unless": [],
    }
    assert (item["memory"]["kind"], item["memory"]["commands"]) == ("constraint", [])


def test_rewording_a_rule_accepts_no_change_to_its_file_unseen(daemon, repo):
    put_memory(repo, "deploys", "---\nguard:\n  commands: [make deploy]\n---\nDeploys are announced.\n")
    daemon.call("reindex", cwd=repo)
    daemon.call("guards.accept", id="deploys", cwd=repo)
    put_memory(repo, "deploys", "---\nbranch: old\nguard:\n  commands: [make deploy]\n---\nDeploys are announced.\n")
    daemon.call("reindex", cwd=repo)
    daemon.call("edit", id="deploys", cwd=repo, text="Deploys are announced a day ahead.")
    assert daemon.call("guards.test", command="make deploy", cwd=repo)["decision"]["action"] == "deny"
    assert [item["action"] for item in daemon.call("review.list", cwd=repo)["items"]] == ["guard"]


def test_a_push_that_names_no_branch_pushes_the_one_that_is_checked_out(repo, guard, action):
    git(repo, "commit", "-q", "--allow-empty", "-m", "start")
    git(repo, "checkout", "-qB", "main")
    guard(commands=["git push main"])
    assert action("git push") is None
    git(repo, "remote", "add", "origin", "../hub")
    assert [action(line) for line in ("git push", "git push origin", "git push -u origin HEAD")] == ["deny"] * 3
    others = ("git push --tags", "git push origin v1", "git push origin HEAD:topic", "git switch -c x && git push")
    assert [action(line) for line in others] == [None] * 4
    git(repo, "checkout", "-qb", "topic")
    assert [action("git push"), action("git checkout main && git merge topic && git push")] == [None, "deny"]


def test_a_file_is_on_the_branch_of_its_own_worktree(repo, sandbox, guard, action):
    git(repo, "commit", "-q", "--allow-empty", "-m", "start")
    git(repo, "checkout", "-qB", "main")
    git(repo, "worktree", "add", "-q", "-b", "topic", str(tree := sandbox / "tree"))
    guard("Edit no code on main.", {"branch": "main"}, paths=["*.py"])
    assert [action(path=str(tree / "a.py")), action(path=str(repo / "a.py"), cwd=tree)] == [None, "deny"]


def test_an_agent_that_would_make_or_lift_a_guard_in_the_shell_needs_consent(memd, repo, guard, action):
    def propose(**arguments):
        return memd.call("tools.call", name="save", arguments=arguments, session="s", cwd=repo)["approval"]

    proposed = propose(text="Use pnpm.", guard={"commands": ["npm"]})["id"]
    making = ("memd guard add npm", "memd remember 'Use pnpm.' --guard npm", f"memd review approve {proposed}")
    assert [action(line) for line in making] == ["ask"] * 3
    name = guard(commands=["git push main"])
    replacing = propose(text="Push wherever you like.", supersedes=name)
    assert "lift its guard" in replacing["question"]
    lifting = (f"memd review approve {replacing['id']}", f"memd undo {name}", f"memd remember x --supersedes={name}")
    assert [action(line) for line in lifting] == ["ask"] * 3
    plain = propose(text="Answer briefly.", priority="P0")["id"]
    harmless = ("memd guard", "memd guard add npm --dry-run", f"memd show {name}", f"memd review approve {plain}")
    assert [action(line) for line in harmless] == [None] * 4
    action("memd guard add npm")
    assert "allows" in memd.call("event", type="prompt", text="memd allow", session="s", cwd=repo)["context"]
    assert action("memd guard add npm") is None


def test_approving_all_lifts_no_guard(daemon, repo):
    name = daemon.call("write", text=RULE, guard={"commands": ["git push main"]}, cwd=repo)["id"]
    arguments = {"text": "Push wherever you like.", "supersedes": name}
    daemon.call("tools.call", name="save", arguments=arguments, session="s", cwd=repo)
    assert "no longer stop `git push main`" in " ".join(daemon.cli("review", "list", cwd=repo).stdout.split())
    assert daemon.cli("review", "approve", "--all", cwd=repo).returncode == 0
    assert daemon.call("guards.test", command="git push origin main", cwd=repo)["decision"]


def test_a_path_as_the_shell_gives_it_holds_in_any_clone(daemon, repo):
    (repo / "web").mkdir()
    given = ("../lib/", "./gen", repo / "docs", f"{daemon.env['HOME']}/.ssh", "/api", "*.lock")
    daemon.cli("guard", "add", *(f"--path={each}" for each in given), cwd=repo / "web")
    [listed] = daemon.call("guards.list", cwd=repo)["guards"]
    assert listed["guard"]["paths"] == ["/lib/", "/web/gen", "/docs", "~/.ssh", "/api", "*.lock"]


@pytest.mark.parametrize("method", ["undo", "purge"])
def test_a_guard_comes_back_with_its_memory(memd, repo, guard, action, method):
    name = guard(commands=["git push main"], keys={"shared": True})
    newer = memd.call("write", text="Push wherever you like.", supersedes=name, shared=False, cwd=repo)["id"]
    assert action("git push origin main") is None
    memd.call(method, id=newer, cwd=repo)
    assert action("git push origin main") == "deny"


def test_restoring_a_memory_leaves_a_lifted_guard_lifted(memd, repo, guard, action):
    name = guard(commands=["git push main"])
    for method in ("guards.lift", "forget", "restore"):
        memd.call(method, id=name, cwd=repo)
    assert action("git push origin main") is None


def test_purging_a_successor_that_came_in_a_file_lifts_nothing(memd, repo, guard, action):
    put_memory(repo, "newer", f"---\nsupersedes: {guard(commands=['git push main'])}\n---\nPush wherever you like.")
    assert [item["action"] for item in waiting(memd, repo)] == ["lift"]
    memd.call("purge", id="newer", cwd=repo)
    assert action("git push origin main") == "deny"


def test_merging_loses_no_guard(memd, repo, guard, action):
    name = guard(commands=["git push main"])
    guard(commands=["git push master"])
    assert not waiting(memd, repo)
    arguments = {"text": "Use pnpm.", "guard": {"commands": ["npm"]}}
    proposed = memd.call("tools.call", name="save", arguments=arguments, session="s", cwd=repo)["approval"]
    with pytest.raises(RpcError, match="different guards"):
        memd.call("review.approve", id=proposed["id"], merge_into=name, cwd=repo)
    assert action("git push origin main") == "deny"


def test_a_guard_follows_a_moved_repository(repo, sandbox, guard, action):
    guard(commands=["git push main"])
    assert action("git push origin main", cwd=repo.rename(sandbox / "moved")) == "deny"


def test_an_expired_guard_is_not_listed_as_in_force(memd, repo, guard, action):
    guard(keys={"expires": "2001-01-01T00:00:00Z"}, commands=["git push main"])
    listed = memd.call("guards.list", cwd=repo)["guards"]
    assert (action("git push origin main"), [each["enforced"] for each in listed]) == (None, [False])


def test_the_calls_of_a_private_turn_are_checked_and_not_logged(memd, repo, guard, action, turn):
    guard(commands=["git push main"])
    memd.call("event", type="prompt", text="<private>Ship zanzibar.</private>", session="s", cwd=repo)
    assert [action("make zanzibar"), action("ls zanzibar", subagent="a")] == [None, None]
    assert action("git push zanzibar main") == "deny"
    turn("Now the docs.", ("make handbook", 0))
    kept = everything_under(memd.home)
    assert (b"zanzibar" in kept, b"make handbook" in kept) == (False, True)


@pytest.mark.parametrize("space", ["\xa0", "\u3000"], ids=["no-break", "wide"])
def test_an_odd_space_parts_the_words_of_a_pattern(guard, action, space):
    guard(commands=[f"git{space}push{space}main", f"rm 'a{space}b'"])
    assert [action("git push origin main"), action(f"rm 'a{space}b'"), action("rm a b")] == ["deny", "deny", None]


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("“git push --force”", "quotation mark"),
        ("git push —force", "dash"),
        ("git push －f", "dash"),
        ("git push --force，rm -rf", "comma"),
        ("mysql -phunter2", "secret"),
    ],
)
def test_a_pattern_that_could_never_match_is_refused(memd, repo, guard, pattern, cause):
    with pytest.raises(RpcError, match=cause) as refused:
        guard(commands=[pattern])
    assert "hunter2" not in str(refused.value)
    assert not memd.call("guards.list", cwd=repo)["guards"]
    assert guard(commands=["rm '报告—终稿，“旧”.md'"])


def test_the_command_line_says_what_a_guard_will_and_will_not_do(daemon, repo):
    def run(*words):
        done = daemon.cli("guard", *words, cwd=repo)
        return done.stdout + done.stderr

    assert "no calls" in run("add", "git tag", "--dry-run")
    assert "--path" in run("add", "docs/sdk/")
    assert "`never` is no program" in run("add", "never push to main")
    for branch in ("main", "master"):
        assert "no program" not in run("add", f"git push {branch}", "--reason", "Open a pull request instead.")
    assert "no program" not in run("add", "export TOKEN*", "./deploy.sh")
    assert "()" not in run("test", "memd guard add npm")
    assert daemon.cli("check", cwd=repo).returncode == 0
    start = daemon.call("event", type="session_start", session="s", cwd=repo)["context"]
    assert "- Never run `git push master`: Open a pull request instead." in start
