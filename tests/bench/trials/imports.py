"""The limits of imported files."""

import json
import shutil
import sqlite3
from contextlib import closing

from memd.core import limits
from tests.bench.trials.measures import (
    MIB,
    MOST_SLOWDOWN,
    QUICK_SECONDS,
    cpu_seconds,
    prose,
    sparse,
    within,
)
from tests.fuzz.damage import FIXTURES
from tests.harness import make_repo
from tests.zstd import zstd


def imported(daemon, path, **params):
    report = daemon.call("import", path=path, cwd=daemon.repo, **params)
    return report["counts"]["imported"], " ".join(line["reason"] for line in report["records"])


def many_imported_files(daemon):
    costs = []
    for count in (400, 2400):
        daemon.repo = str(make_repo(daemon.folder / f"repo{count}"))
        (notes := daemon.folder / f"notes{count}").mkdir()
        for number in range(count):
            (notes / f"{number}.md").write_text(prose(number))
        began = cpu_seconds(daemon)
        assert imported(daemon, notes)[0] == count
        costs.append((cpu_seconds(daemon) - began) / count)
    assert costs[1] <= MOST_SLOWDOWN * costs[0], f"a file costs {costs[0]:.4f} s, and then {costs[1]:.4f} s"


def imported_markdown(daemon):
    bullets = [f"- Always keep {prose(number)}\n" for number in range(20_000)]
    (file := daemon.folder / "AGENTS.md").write_text("".join(bullets[:5001]))
    assert "5,000 rules" in imported(daemon, file, dry_run=True)[1]
    for name, count in (("notes.md", 15_000), ("AGENTS.md", 5000)):
        (file := daemon.folder / name).write_text("".join(bullets[:count]))
        with within(daemon, 40, f"a full {name}"):
            assert imported(daemon, file, dry_run=True)[0] == count
        sparse(file, 10_000 * MIB)
        with within(daemon, QUICK_SECONDS, f"a huge {name}"):
            assert "1,048,576 bytes" in imported(daemon, file)[1]


def imported_short_lines(daemon):
    (file := daemon.folder / "AGENTS.md").write_text("- a\n" * 50_000)
    with within(daemon, 15, "the most lines"):
        assert "50,000 lines" not in imported(daemon, file, dry_run=True)[1]
    file.write_text("- a\n" * (limits.FILE_BYTES // 4))
    with within(daemon, QUICK_SECONDS, "too many lines"):
        assert "50,000 lines" in imported(daemon, file, dry_run=True)[1]


def imported_plugin_list(daemon):
    store = shutil.copytree(FIXTURES / "stores/memfuse", daemon.folder / "store")
    log = store / ".memory/usage.jsonl"
    log.write_bytes(log.read_bytes() * (32 * MIB // log.stat().st_size))
    with within(daemon, 10, "a full log"):
        count, reasons = imported(daemon, store, dry_run=True)
    assert count
    assert "larger than" not in reasons
    sparse(log, 10_000 * MIB)
    with within(daemon, QUICK_SECONDS, "a huge log"):
        assert "33,554,432 bytes" in imported(daemon, store, dry_run=True)[1]


def imported_database(daemon):
    store = shutil.copytree(FIXTURES / "stores/dsh-memory", daemon.folder / "store")
    with closing(sqlite3.connect(store / "memory.db")) as database:
        database.execute("CREATE TABLE vectors (data)")
    for size, expected in ((1000 * MIB, "were read"), (100_000 * MIB, "1,073,741,824 bytes")):
        sparse(store / "memory.db", size)
        with within(daemon, 10, f"a database of {size} bytes"):
            assert expected in imported(daemon, store, dry_run=True)[1]


def imported_transcript(daemon):
    lines = (FIXTURES / "transcripts/claude-code.jsonl").read_bytes()
    lines = lines.replace(b"/home/user/project", daemon.repo.encode())
    lines = lines.replace(b"RUN_small list the missing dir", b"From now on, use pnpm here.")
    (plain := daemon.folder / "plain.jsonl").write_bytes(lines)
    turns = imported(daemon, plain, dry_run=True)[0]
    assert turns
    packed = daemon.folder / "packed.jsonl.zstd"
    with zstd.open(packed, "wb") as file:
        for line in lines.splitlines():
            file.write(line.ljust(4 * MIB - 1) + b"\n")
        for _ in range(1000):
            file.write(b"a" * MIB)
    with within(daemon, 10, "full lines and an endless one"):
        assert imported(daemon, packed, dry_run=True)[0] == turns


def imported_export(daemon):
    daemon.call("write", text="😀😀😀😀 pnpm " * (limits.TEXT_CHARS // 10), cwd=daemon.repo)
    [record] = daemon.call("export", cwd=daemon.repo)["records"]
    (file := daemon.folder / "export.jsonl").write_text(json.dumps(record) + "\n")
    sparse(file, 1000 * MIB)
    daemon.repo = str(make_repo(daemon.folder / "other"))
    with within(daemon, 5, "an endless line"):
        report = daemon.call("import", path=file, cwd=daemon.repo)
    assert report["counts"] == {"imported": 1, "already_there": 0, "skipped": 1}, report["counts"]
    assert "12,582,912 bytes" in report["records"][0]["reason"] + report["records"][1]["reason"]


TRIALS = [
    many_imported_files,
    imported_markdown,
    imported_short_lines,
    imported_plugin_list,
    imported_database,
    imported_transcript,
    imported_export,
]
