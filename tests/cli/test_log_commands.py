import json
import re

from tests.harness import put_memory


def test_a_miss_is_seen_in_the_log_and_mended(cli, daemon, repo):
    assert "No conversation" in cli("log").stderr
    put_memory(repo, "reset", "The staging database is reset every night.")
    daemon.call("reindex", cwd=repo)
    daemon.call("settings.set", values={"recall.min_score": 0.6})
    prompt = "why is the checkout page so slow on staging for big carts"
    daemon.call("event", type="prompt", session="first", cwd=repo, text=prompt)
    daemon.call("event", type="prompt", session="second", cwd=repo, text="[bold]zebra\x1b[2J")
    assert "[bold]zebra" in (latest := cli("log").stdout)
    assert "\x1b" not in latest
    assert re.search(rf"first .* 1 +{prompt}", cli("log", "--list").stdout)
    shown = cli("log", "fi").stdout
    assert re.search(r"missed .*\[reset\] too weak a match, score 0\.\d\d, threshold 0\.60", shown)
    assert prompt in cli("mend", "reset", "--step", re.search(r"#(\d+)", shown)[1]).stdout
    assert "every night" in cli("recall", prompt).stdout
    assert json.loads(cli("log", "--json").stdout)["conversation"]["session"] == "second"

    assert "no candidate" in cli("recall", "--explain", "--command", "psql staging").stderr
    cli("mend", "reset", "--command", "psql", "--path", "seeds/")
    assert re.search(r"reset +passed +psql", cli("recall", "--explain", "--command", "psql staging").stdout)
    assert re.search(r"reset +passed +seeds", cli("recall", "--explain", "--path", "seeds/a.sql").stdout)
