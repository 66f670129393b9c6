"""The question whether memd may use the conversation's model."""

import sys
from pathlib import Path

from memd.cli.output import say
from memd.store.config import origins, set_setting

_KEY = "model.provider"


def offer_host_model(config: Path, host: str, *, may_ask: bool) -> None:
    """It spends the user's money, so only an answer to this very question switches it on."""
    if origins(config, {}).get(_KEY) == "file":
        return
    use = f"use the model of your {host} conversation to learn lessons"
    if may_ask:
        print(f"May memd {use}? It costs tokens. [y/N] ", end="", flush=True)
        if answer := sys.stdin.readline():
            provider = "host" if answer.strip().lower() in ("y", "yes") else "off"
            set_setting(config, _KEY, provider)
            say(f'{_KEY} is "{provider}". Change it with `memd config set`.')
            return
        say()
    say(f"memd can {use}, which costs tokens. To allow it: memd config set {_KEY} host")
