import copy
import json
import re
from datetime import datetime

import pytest

from memd.core.errors import FormatError
from memd.store.version import STATE_FORMAT
from tests.compatibility import sample_home
from tests.compatibility.surface import breaks, surface
from tests.embedded import Embedded

RELEASED = sample_home.load("surface.json")
# docs/changelog.md gives the upgrade step for each.
CHANGED_DEFAULTS = {"start.index": 2000}


def test_programs_written_against_the_release_keep_working():
    assert list(breaks(RELEASED, surface())) == []


@pytest.mark.parametrize(
    "harm",
    [
        lambda now: now["openrpc"]["methods"].pop(0),
        lambda now: now["openrpc"]["methods"][0]["params"].pop(),
        lambda now: now["openrpc"]["methods"][0]["params"][-1].update(required=True),
        lambda now: now["openrpc"]["components"]["schemas"]["MemoryView"]["properties"].pop("title"),
        lambda now: now["openrpc"]["components"]["schemas"]["Recalled"]["properties"]["tokens"].update(type="string"),
        lambda now: now["settings"]["$defs"]["LearnSettings"]["properties"]["mode"]["enum"].pop(),
        lambda now: now["settings"]["$defs"]["RecallSettings"]["properties"]["limit"].update(maximum=9),
        lambda now: now["commands"]["memd import"]["words"].remove("--yes"),
        lambda now: now["tools"].pop("save"),
        lambda now: now["client"]["__init__"].remove("timeout"),
    ],
)
def test_the_check_notices_a_break(harm):
    harm(changed := copy.deepcopy(RELEASED))
    assert list(breaks(RELEASED, changed))


def pending_path(was):
    """What waits has no file of its own, so its `path` only says where the state keeps it."""
    return {"path": was["path"]} if was.get("state") == "pending" else {}


def within(now, was):
    """The new answer, without the keys that have been added since."""
    if isinstance(now, dict) and isinstance(was, dict):
        return {key: within(now[key], was[key]) for key in was if key in now} | pending_path(was)
    if isinstance(now, list) and isinstance(was, list) and len(now) == len(was):
        return list(map(within, now, was))
    return now


def in_whole_seconds(answers):
    """How many digits of a file's time come back depends on SQLite's version."""
    return json.loads(re.sub(r'(?<=:\d\d)\.\d+(?=Z")', "", json.dumps(answers)))


@pytest.mark.parametrize("version", range(1, STATE_FORMAT + 1))
def test_a_released_home_opens_whole(sandbox, version):
    sample = sample_home.load(f"home-{version}.json")
    sample["answers"]["settings.get"]["values"] |= CHANGED_DEFAULTS
    sample_home.unpack(sample["files"], sandbox)
    memd = Embedded(sandbox)
    memd.clock.moment = datetime.fromisoformat(sample["now"])
    with memd:
        found = within(sample_home.answers(memd, sandbox / "shop"), sample["answers"])
        assert in_whole_seconds(found) == in_whole_seconds(sample["answers"])


def test_a_home_from_a_newer_version_is_refused_and_untouched(sandbox):
    sample_home.unpack(sample_home.load("home-1.json")["files"], sandbox)
    (sandbox / ".memd/state/format").write_text(f"{STATE_FORMAT + 1}\n")
    before = sample_home.pack(sandbox)
    with pytest.raises(FormatError, match="Upgrade memd"):
        Embedded(sandbox).start()
    assert sample_home.pack(sandbox) == before
