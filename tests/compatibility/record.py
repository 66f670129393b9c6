"""Adds new public names to the snapshot, and a sample home if this format version has none. It drops no promise."""

import json
import os
import sys
import tempfile
from pathlib import Path

from memd.store.version import STATE_FORMAT
from tests.compatibility import sample_home
from tests.compatibility.surface import breaks, surface
from tests.embedded import Embedded

HERE = Path(__file__).parent


def write(name, value):
    (HERE / name).write_text(json.dumps(value, indent=1, ensure_ascii=False) + "\n")


if (HERE / "surface.json").exists() and (broken := list(breaks(sample_home.load("surface.json"), surface()))):
    sys.exit("\n".join(broken))
write("surface.json", surface())
if not (HERE / f"home-{STATE_FORMAT}.json").exists():
    with tempfile.TemporaryDirectory() as folder, Embedded(Path(folder)) as memd:
        os.environ["HOME"] = folder
        sample_home.live_in(memd, project := Path(folder, "shop"))
        memd.restart()
        files = sample_home.pack(Path(folder))
        write(
            f"home-{STATE_FORMAT}.json",
            {"now": memd.clock.now().isoformat(), "files": files, "answers": sample_home.answers(memd, project)},
        )
