"""The table in docs/hosts.md names every host, and nothing in it is left unchecked."""

import re
from pathlib import Path

from memd.hosts.table import HOSTS, NAMES
from tests.hosts.capabilities import TABLE, can
from tests.hosts.story import RUNNERS

SCENARIOS = Path(__file__).parents[1] / "hosts"


def test_every_host_has_a_row_and_a_runner():
    assert set(TABLE) == set(NAMES) == {runner.name for runner in RUNNERS.values()}


def test_every_cell_says_yes_or_no():
    assert {cell.partition(",")[0] for row in TABLE.values() for cell in row.values()} == {"yes", "no"}


def test_every_capability_has_scenarios_and_every_scenario_a_column():
    text = "".join(file.read_text() for file in SCENARIOS.glob("test_*.py"))
    assert {*re.findall(r'mark\.needs\("(.+?)"\)', text), "asks", "own model"} == set(TABLE[NAMES[0]])


def test_asking_and_the_own_model_are_as_the_hosts_modules_say():
    for host in HOSTS:
        assert can(host.name, "own model") == bool(host.asker or host.lends_model), host.name
        assert not host.hooks or can(host.name, "asks") == host.hooks.can_ask, host.name
