"""The table of what works where, in docs/hosts.md. A scenario runs in the hosts for which it says yes."""

import re
from itertools import takewhile
from pathlib import Path

import pytest

_PAGE = Path(__file__).parents[2] / "docs" / "hosts.md"


def _read():
    lines = _PAGE.read_text().partition("## What works where\n")[2].strip().splitlines()
    head, _, *rows = ([cell.strip() for cell in line.strip("|").split("|")] for line in takewhile(bool, lines))
    return {re.search("`(.+)`", row[0])[1]: dict(zip(map(str.lower, head[1:]), row[1:], strict=True)) for row in rows}


TABLE = _read()
"""By host and capability: `yes`, `no`, or either with a comma and a remark."""


def can(host, capability):
    return TABLE[host][capability].partition(",")[0] == "yes"


def require(host, test):
    """Skips a test that is marked as needing what this host lacks."""
    for capability in (name for mark in test.iter_markers("needs") for name in mark.args):
        if not can(host, capability):
            pytest.skip(f"docs/hosts.md says that {host} has no {capability}")
