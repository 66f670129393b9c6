"""The question whether dsh may lend the conversation's model."""

import sys
from pathlib import Path

from memd.cli.output import say
from memd.store.config import origins, set_setting

_KEY = "model.provider"
_HOW = (
    "memd can use the model of your dsh conversation to learn lessons, which costs tokens. "
    f"To allow it: memd config set {_KEY} host"
)


def offer_lending(config: Path, *, may_ask: bool) -> None:
    """It spends the user's money, so only an answer to this very question switches it on."""
    if origins(config, {}).get(_KEY) == "file":
        return
    if may_ask:
        question = "May memd use the model of your dsh conversation to learn lessons? It costs tokens. [y/N] "
        print(question, end="", flush=True)
        if answer := sys.stdin.readline():
            provider = "host" if answer.strip().lower() in ("y", "yes") else "off"
            set_setting(config, _KEY, provider)
            say(f'{_KEY} is "{provider}". Change it with `memd config set`.')
            return
        say()
    say(_HOW)
