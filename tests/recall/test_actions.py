import json

import pytest

from tests.embedded import ids
from tests.harness import git, put_memory

LESSON = "If the linker reports undefined symbol EVP_KDF_ctrl, unset LD_LIBRARY_PATH."


@pytest.fixture
def act(memd, repo):
    put_memory(repo, "pnpm", "---\ncommands: [npm, pip install]\n---\nUse pnpm.")
    put_memory(repo, "force", "---\ncommands: git push --force\n---\nUse a lease.")
    put_memory(repo, "schema", '---\npaths: [db/migrations/, "*.{sql,prisma}", "app/[slug]/**"]\n---\nAppend only.')
    put_memory(repo, "named", "Never edit gen/client.ts, and avoid `make deploy`.")
    put_memory(repo, "lesson", LESSON)

    def send(**fields):
        return ids(memd.call("event", **{"type": "tool_start", "session": "s", "cwd": repo} | fields))

    return send


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("npm i left-pad", ["pnpm"]),
        ("cd web&&sudo -u me CI=1 /usr/bin/npm ci 2>&1 | tail", ["pnpm"]),
        ("bash -lc 'timeout 60 npm test'", ["pnpm"]),
        ("v=$(npm view x version)", ["pnpm"]),
        ("python3.12 -m pip install rich", ["pnpm"]),
        ("echo it\\'s; npm ci", ["pnpm"]),
        ("git -C sub push origin main --force", ["force"]),
        ("psql -f ./reports/daily.sql", ["schema"]),
        ("make deploy ENV=prod", ["named"]),
        ("pnpm install", []),
        ("git push origin main", []),
        ('git commit -m "drop npm; npm is slow" # npm', []),
        ("cat > notes <<'EOF'\nnpm install\nEOF", []),
        ("grep -r npm .", []),
    ],
)
def test_commands(act, command, expected):
    assert act(tool="shell", command=command) == expected


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("db/migrations/001.py", ["schema"]),
        ("{repo}/api/schema.prisma", ["schema"]),
        ("app/[slug]/page.tsx", ["schema"]),
        ("src/../gen/client.ts", ["named"]),
        ("db/seeds.py", []),
        ("/elsewhere/db/migrations/001.py", []),
    ],
)
def test_paths(act, repo, path, expected):
    assert act(tool="edit", path=path.format(repo=repo)) == expected


def test_paths_in_a_subfolder_and_a_worktree(act, repo, sandbox):
    git(repo, "commit", "-qm", "One", "--allow-empty")
    git(repo, "worktree", "add", "-q", sandbox / "tree")
    (repo / "db").mkdir()
    assert act(tool="read", path="migrations/001.py", cwd=repo / "db") == ["schema"]
    assert act(tool="read", path=sandbox / "tree/db/migrations/001.py", cwd=sandbox / "tree", session="t") == ["schema"]


def test_a_lesson_comes_with_the_failure_and_not_with_quoted_output(act):
    output = "\n".join(f"compiling unit {n}" for n in range(500)) + "\nld: error: undefined symbol: EVP_KDF_ctrl"
    assert act(type="tool", tool="shell", command="cat build.log", exit_code=0, output=output) == []
    assert act(type="tool", tool="shell", command="cargo build", exit_code=1, output=output) == ["lesson"]


def test_an_action_shows_a_memory_once_and_can_be_switched_off(memd, act):
    assert act(command="npm ci") == ["pnpm"]
    assert act(type="tool", command="npm ci", exit_code=0) == []
    memd.set("recall.on_action", False)
    assert act(command="npm ci", session="other") == []


def test_a_codex_failure_is_read_from_its_transcript(memd, repo, sandbox, act):
    items = [{"type": "CommandExecution", "id": f"call_{code}", "exit_code": code} for code in (0, 3)]
    (transcript := sandbox / "rollout.jsonl").write_text(
        "".join(json.dumps({"payload": {"item": i}}) + "\n" for i in items)
    )
    payload = {"hook_event_name": "PostToolUse", "session_id": "s", "cwd": repo, "transcript_path": transcript}
    payload |= {
        "tool_name": "Bash",
        "tool_input": {"command": "make"},
        "tool_response": "undefined symbol: EVP_KDF_ctrl",
    }
    replies = [memd.call("hook", host="codex", payload=payload | {"tool_use_id": i["id"]})["stdout"] for i in items]
    assert ["id lesson" in reply for reply in replies] == [False, True]


@pytest.mark.parametrize(
    ("rule", "action", "other"),
    [
        ("Never push to main.", {"command": "git push origin main"}, {"command": "git status"}),
        ("不要直接推送到主分支", {"command": "git push"}, {"command": "git log"}),
        ("no npm install here, we use pnpm", {"command": "npm install x"}, {"command": "npm view x"}),
        ("In pkg_evals we never import private modules", {"path": "pkg_evals/a.py"}, {"path": "pkg/a.py"}),
    ],
)
def test_a_rule_without_triggers_takes_them_from_its_own_words(memd, repo, rule, action, other):
    name = memd.call("write", text=rule, kind="constraint", cwd=repo)["id"]
    for given, expected in ((other, []), (action, [name])):
        assert ids(memd.call("event", type="tool_start", session="s", cwd=repo, **given)) == expected
