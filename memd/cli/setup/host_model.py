"""The question whether memd may learn through a host's own model."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from memd.cli.output import say
from memd.core.home import Home
from memd.hosts.host import Host
from memd.hosts.setup.record import read_record, save_record
from memd.hosts.table import lenders
from memd.store.config import load_settings, origins, set_setting, unset_setting

_TERMS = (
    "memd learns your rules best with a model, and can use your agent's own, with no key.",
    "  Sent: the turns that you type, redacted, with short excerpts of the answers and of nearby memories;",
    "    also memories that lack cues or go into a skill.",
    "  To: the provider of the agent in which you typed, under your login there.",
    "  Cost: about 250 tokens a turn, from your plan or credit, and at most {most:,} a day.",
)


@dataclass(frozen=True, slots=True)
class Consent:
    """What the user has said so far."""

    allowed: list[str]
    declined: list[str]
    switched_off: bool
    is_open: bool
    """False if an endpoint or a variable settles the matter."""

    @classmethod
    def read(cls, home: Home) -> "Consent":
        model, set_by = load_settings(home.config, os.environ).model, origins(home.config, os.environ)
        in_file = {set_by["model.provider"], set_by["model.hosts"]} <= {"default", "file"}
        switched_off = model.provider == "off" and set_by["model.provider"] == "file"
        return cls(lenders(model), read_record(home).declined, switched_off, in_file and model.provider != "endpoint")

    def was_refused(self, host: Host) -> bool:
        return self.switched_off or host.name in self.declined


def can_lend(host: Host) -> bool:
    return host.lends_model or (host.has_been_used() and host.find_program() is not None)


def offer(home: Home, hosts: Sequence[Host], *, new: Sequence[str], yes: bool, wanted: bool | None) -> None:
    """`wanted` is the answer that a flag gave. `yes` answers only for the `new` hosts, and never overrules a no."""
    consent, told = Consent.read(home), False
    for host in (host for host in hosts if host.lends_model or host.asker):
        switch_on = f"`memd setup {host.name} --model`"
        if wanted is False:
            withdraw(home, host, declined=True)
            say(f"{host.title}: its model is not used.")
        elif host.name in consent.allowed:
            if wanted or host.has_been_used():
                _record(home, host)
        elif not consent.is_open:
            if wanted:
                say(f"{host.title}: its model is not used, as model.provider is set otherwise. See `memd config`.")
        elif not (can_lend(host) or (wanted and host.find_program())):
            say(
                f"{host.title}: once `{host.program}` is on PATH and logged in, {switch_on} lets memd learn through it."
            )
        elif yes and not wanted and (host.name not in new or consent.was_refused(host)):
            say(f"{host.title}: its model is still not used. To allow it, run {switch_on}.")
        else:
            if not told:
                say("\n".join(_TERMS).format(most=load_settings(home.config, os.environ).model.daily_tokens))
                told = True
            _settle(home, host, wanted or yes or _answer(host, default=not consent.was_refused(host)))


def withdraw(home: Home, host: Host, *, declined: bool) -> None:
    model = load_settings(home.config, {}).model
    listed = model.hosts or lenders(model)
    others = [name for name in listed if name != host.name]
    if others and others != listed:
        set_setting(home.config, "model.hosts", others)
    elif listed and not others:
        if model.provider == "host":
            unset_setting(home.config, "model.provider")
        unset_setting(home.config, "model.hosts")
        _remove_if_bare(home.config)
    record = read_record(home)
    before = record.model_copy(deep=True)
    record.programs.pop(host.name, None)
    record.declined = [name for name in record.declined if name != host.name] + [host.name] * declined
    if record != before:
        save_record(record, home)


def _answer(host: Host, *, default: bool) -> bool | None:
    """None if nobody is there."""
    print(f"May memd use {_model_of(host)}? [{'Y/n' if default else 'y/N'}] ", end="", flush=True)
    if not (answer := sys.stdin.readline()):
        say()
        return None
    return answer.strip().lower() in ("y", "yes") if answer.strip() else default


def _settle(home: Home, host: Host, agreed: bool | None) -> None:
    if agreed:
        _record(home, host)
        # The list first: alone, the provider would allow a host that was not asked about.
        set_setting(home.config, "model.hosts", [*lenders(load_settings(home.config, {}).model), host.name])
        set_setting(home.config, "model.provider", "host")
        say(f"memd will use {_model_of(host)}. To stop that, run `memd setup {host.name} --no-model`.")
        return
    if agreed is False:
        withdraw(home, host, declined=True)
    say(f"{host.title}: its model is not used. To allow it, run `memd setup {host.name} --model`.")


def _model_of(host: Host) -> str:
    if host.asker and not host.asker.small_model:
        return f"your usual model in {host.title}"
    if host.asker:
        return f"{host.title}'s {host.asker.small_model} (or your usual model, if the provider lacks it)"
    return f"the model of your {host.title} conversation"


def _record(home: Home, host: Host) -> None:
    record = read_record(home)
    record.declined = [name for name in record.declined if name != host.name]
    if program := host.find_program():
        record.programs[host.name] = program
    if record != read_record(home):
        save_record(record, home)


def _remove_if_bare(config: Path) -> None:
    with suppress(OSError):
        if not config.is_symlink() and config.read_text().split() in ([], ["[model]"]):
            config.unlink()
