"""Prints memd's figures beside those of plain FTS5, from real daemons in throwaway homes."""

import argparse
import os
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.bench import quality, speed
from tests.harness import Daemon


@contextmanager
def fresh_daemon(semantic):
    env = {name: value for name, value in os.environ.items() if name.startswith("MEMD_SEMANTIC__")}
    env["XDG_CACHE_HOME"] = os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache"))
    env["MEMD_SEMANTIC__PROVIDER"] = "local" if semantic else "off"
    with tempfile.TemporaryDirectory(prefix="memd-") as folder, Daemon(Path(folder), **env) as daemon:
        yield daemon


def show(title, figures):
    print(f"{title:44}", *(f"{name} {value:.3g}" for name, value in figures.items()), sep="  ", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="a folder with retrieval sets in or below it")
    parser.add_argument("--semantic", action="store_true", help="also with the local model")
    parser.add_argument("--sizes", type=int, nargs="*", default=[100, 10_000, 100_000])
    options = parser.parse_args()
    sets = sorted(path.parent for path in options.data.rglob("queries.jsonl")) if options.data else []
    for folder in sets:
        for cues in (False, True) if (folder / "cues.jsonl").exists() else (False,):
            with fresh_daemon(options.semantic) as daemon:
                for method, figures in quality.measure(daemon, folder, cues, options.semantic).items():
                    show(f"{folder.name}{' with cues' * cues}, {method}", figures)
    for size in options.sizes:
        with fresh_daemon(False) as daemon:
            show(f"{size:,} memories", speed.measure(daemon, size, sets))
    with fresh_daemon(False) as daemon:
        show("hook", speed.hook(daemon))
        show("cold start", speed.cold_start(daemon))
    with fresh_daemon(False) as daemon:
        show("20 conversations at once", speed.crowd(daemon, sets))


main()
