import json
import subprocess

from tests.harness import Forks, git, make_repo, put_memory

TOKEN = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dF3hJ5"


def check(*args, cwd):
    return subprocess.run([Forks.memd, "check", *args], cwd=cwd, capture_output=True, text=True)


def test_each_kind_is_found_and_nothing_is_created(sandbox):
    repo = make_repo(sandbox / "shop", {"build": "Build with `scripts/build.sh`."})
    (repo / "scripts").mkdir()
    (repo / "scripts/build.sh").write_text("make")
    git(repo, "add", ".")
    git(repo, "commit", "-qm", "Start")
    assert check(cwd=repo / "scripts").returncode == 0

    git(repo, "rm", "-q", "scripts/build.sh")
    git(repo, "commit", "-qm", "Drop the script")
    for stem, text in {
        "broken": "---\npriority: urgent\n---\nText.",
        "leak": f"---\nnote: {TOKEN}\n---\nDeploys need a token.",
        "logs": "Logs are kept for a week.",
        "logs-again": "Logs are kept for a week.",
        "yes": "Always squash commits before merging.",
        "no": "Never squash commits before merging.",
    }.items():
        put_memory(repo, stem, text)
    before = {path: path.stat().st_mtime_ns for path in sandbox.rglob("*")}
    done = check("shop", "--json", cwd=sandbox)
    kinds = sorted(finding["kind"] for finding in json.loads(done.stdout)["findings"])
    assert (done.returncode, kinds) == (1, ["broken", "contradiction", "duplicate", "secret", "stale"])
    assert TOKEN not in done.stdout + done.stderr
    assert {path: path.stat().st_mtime_ns for path in sandbox.rglob("*")} == before
