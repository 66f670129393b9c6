import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from memd.core.clock import SystemClock
from memd.core.home import Home
from memd.daemon.migration import migrate
from tests.compatibility import sample_home
from tests.embedded import Embedded
from tests.harness import Daemon

FILES = sample_home.load("home-1.json")["files"]


def contents(folder):
    """The database's rows and the names of the other files."""
    state = folder / ".memd/state"
    with closing(sqlite3.connect(state / "state.sqlite")) as connection:
        rows = [line.replace(str(folder), "") for line in connection.iterdump() if '"identity"' not in line]
    return rows, sorted(str(path.relative_to(state)) for path in state.rglob("*") if path.is_file())


def test_a_migration_that_is_killed_at_any_step_loses_nothing(sandbox):
    command = [sys.executable, "-m", "tests.compatibility.kill_migrations", sandbox]
    subprocess.run(command, cwd=Path(__file__).parents[2], check=True)
    *killed, finished = sorted(sandbox.glob("[0-9]*"), key=lambda folder: int(folder.name))
    assert len(killed) > 20
    old = [name for name in FILES if "/state/" in name]
    for folder in killed:
        if (folder / ".memd/state/format").read_text() == "1\n":
            assert all((folder / name).exists() for name in old)
        migrate(Home(folder / ".memd", folder / "sock"), SystemClock())
        assert contents(folder) == contents(finished)
    assert not any(name.endswith((".json", ".jsonl")) for name in contents(finished)[1])


def test_the_journal_command_prints_the_lines_of_the_old_file(sandbox):
    sample_home.unpack(FILES, sandbox)
    [old] = sandbox.glob(".memd/state/roots/shop-*/journal.jsonl")
    lines = [line for line in old.read_text().splitlines() if json.loads(line)["type"] != "summary"]
    with Daemon(sandbox, MEMD_FORGETTING__ENABLED="false") as daemon:
        assert daemon.cli("journal", cwd=sandbox / "shop").stdout.splitlines()[: len(lines)] == lines


def test_an_unreadable_file_is_set_aside_and_the_rest_comes_over(sandbox):
    sample_home.unpack(FILES, sandbox)
    ruined, *others = sorted(sandbox.glob(".memd/state/roots/shop-*/queue/*.json"))
    ruined.write_text("{ruined")
    with Embedded(sandbox) as memd:
        stats = memd.call("stats", cwd=sandbox / "shop")
    [fault] = stats["faults"]
    assert Path(fault["path"], ruined.name).read_text() == "{ruined"
    assert stats["roots"][0]["waiting"] == len(others)
