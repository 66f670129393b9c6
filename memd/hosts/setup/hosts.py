"""The hosts that memd can be set up in."""

from memd.hosts.setup import claude_code, codex, dsh
from memd.hosts.setup.installation import Installation
from memd.hosts.setup.parts import Part


def hosts(installation: Installation) -> list[Part]:
    return [host.part(installation) for host in (dsh, claude_code, codex)]
