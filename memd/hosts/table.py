"""The hosts that memd knows. The daemon and every command load them, so each imports heavy libraries lazily."""

from dataclasses import asdict
from importlib import import_module

from memd.core.errors import InvalidError
from memd.core.settings import ModelSettings
from memd.hosts.host import Host

_MODULES = ("dsh", "claude_code", "codex", "gemini", "qwen", "opencode", "copilot")

HOSTS: tuple[Host, ...] = tuple(import_module(f"memd.hosts.{module}").HOST for module in _MODULES)
NAMES = tuple(host.name for host in HOSTS)


def find_host(name: str | None) -> Host | None:
    """None for a client that goes by a name of its own."""
    return next((host for host in HOSTS if host.name == name), None)


def require_host(name: str) -> Host:
    if host := find_host(name):
        return host
    raise InvalidError(f"memd knows no host {name[:64]!r}.", f"Name one of {', '.join(NAMES)}.")


def outlines() -> dict[str, object]:
    return {host.name: asdict(host.hooks.outline()) for host in HOSTS if host.hooks}


def lenders(settings: ModelSettings) -> list[str]:
    """The hosts whose own model the user allows memd to ask."""
    if settings.provider != "host":
        return []
    return [host.name for host in HOSTS if host.lends_model] if settings.hosts is None else settings.hosts
