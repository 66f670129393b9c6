"""What `memd doctor` looks at. Nothing here starts a daemon or a host."""

import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from memd import __version__
from memd.api.admin import STATS, Stats
from memd.api.fields import Located
from memd.cli.connection import call, daemon_runs, here
from memd.cli.setup.host_model import Consent, can_lend
from memd.cli.views import local_time
from memd.core.errors import MemdError, NoProjectError, SettingsError
from memd.core.home import Home
from memd.core.spaces import escaped
from memd.hosts.host import Host
from memd.hosts.setup import launchd, systemd
from memd.hosts.setup.installation import Installation
from memd.hosts.setup.parts import Part
from memd.hosts.setup.plan import naming, text_of
from memd.hosts.setup.record import read_record
from memd.hosts.table import HOSTS
from memd.store import unchecked
from memd.store.config import load_settings
from memd.store.counters import last_contacts
from memd.store.parts import files_quoting_conversations
from memd.store.projects import ROOT_NAME, Projects, checkout_of
from memd.store.version import check_format

Status = Literal["ok", "note", "broken"]
QUOTING = "shared file"
_CLEAN = "`memd doctor --clean` takes the quotations out and keeps the rules. Git's history keeps what was committed."
_ANSWER_SECONDS = 5


class Check(BaseModel):
    subject: str
    status: Status
    message: str
    cure: str = ""


class Diagnosis(BaseModel):
    health: Literal["ok", "broken"]
    checks: list[Check]


def diagnose(installation: Installation) -> Diagnosis:
    home = installation.home
    checks = [*_or_broken("settings", _settings(home)), *_daemon_and_roots(home), *_quotations(home)]
    if passed := unchecked.lately(home, datetime.now(UTC)):
        checks.append(_check("guards", "note", str(passed), f"Look over what agents did then. {home.log} may say why."))
    heard = last_contacts(home)
    for host in HOSTS:
        checks += _or_broken(host.name, _host(home, host, host.part(installation), heard.get(host.name)))
    checks += _or_broken(systemd.NAME, _units(systemd.part(installation)))
    checks += _or_broken(launchd.NAME, _agent(launchd.part(installation)))
    return Diagnosis(health="broken" if any(check.status == "broken" for check in checks) else "ok", checks=checks)


def _check(subject: str, status: Status, message: str, cure: str = "") -> Check:
    # JSON cannot carry the stand-ins for a path's bytes that are not UTF-8.
    return Check(subject=subject, status=status, message=escaped(message), cure=escaped(cure))


def _broken(subject: str, error: MemdError) -> Check:
    return _check(subject, "broken", error.message, error.cure)


def _or_broken(subject: str, checks: Iterator[Check]) -> Iterator[Check]:
    try:
        yield from checks
    except MemdError as error:
        yield _broken(subject, error)


def _settings(home: Home) -> Iterator[Check]:
    load_settings(home.config, os.environ)
    yield _check("settings", "ok", f"Read from {home.config}." if home.config.exists() else "No file; the defaults.")


def _daemon_and_roots(home: Home) -> Iterator[Check]:
    try:
        if daemon_runs(home):
            yield from _running(_stats(home))
            return
    except MemdError as error:
        yield _broken("daemon", error)
    else:
        yield _absent(home)
    yield from _roots_on_disk(home)


def _stats(home: Home) -> Stats:
    params = here(Located)
    try:
        return call(STATS, params, timeout=_ANSWER_SECONDS, autostart=False)
    except MemdError as error:
        if error.cure or type(error) is not MemdError:
            raise
        cure = f"Check MEMD_SOCKET. If that is right, end the process whose pid is in {home.lock}, and read {home.log}."
        raise MemdError(f"A daemon is running, but does not answer at {home.socket}.", cure) from error


def _absent(home: Home) -> Check:
    # Shims add a byte to this file for each start, and a daemon that comes up deletes it.
    attempts = home.path / "start-attempts"
    if attempts.is_file() and (count := attempts.stat().st_size) > 1:
        return _check("daemon", "broken", f"Hosts failed to start it {count} times.", "Run `memd serve` to see why.")
    return _check("daemon", "ok", "Not running. The next command or host starts it.")


def _running(stats: Stats) -> Iterator[Check]:
    daemon = stats.daemon
    yield _check("daemon", "ok", f"memd {daemon.version}, pid {daemon.pid}, since {local_time(daemon.started)}.")
    if daemon.version != __version__:
        yield _check("daemon", "note", f"This command is memd {__version__}.", "Run `memd stop`; it starts anew.")
    for fault in stats.faults:
        place = f" ({fault.path})" if fault.path and fault.path not in fault.message else ""
        yield _check("daemon", "broken", fault.message + place, fault.cure)
    for root in stats.roots:
        yield _check(f"{root.scope} root", "ok", f"{root.path}, {root.memories.active:,} active.")
        if not root.trusted:
            yield _check(f"{root.scope} root", "note", "Its P0 memories count as P1.", "Read them; run `memd trust`.")


def _roots_on_disk(home: Home) -> Iterator[Check]:
    try:
        project = Projects(home).locate(str(here(Located).cwd))
        yield _root_on_disk("project root", project.folder / ROOT_NAME)
    except NoProjectError as error:
        yield _check("project root", "note", error.message, error.cure)
    except MemdError as error:
        yield _broken("project root", error)
    yield _root_on_disk("global root", home.global_root)


def _quotations(home: Home) -> Iterator[Check]:
    try:
        project = Projects(home).locate(str(here(Located).cwd))
    except MemdError:
        return  # The check of the roots says why.
    files = files_quoting_conversations(project.folder / ROOT_NAME)
    for file in files:
        yield _check(QUOTING, "note", f"{file} quotes a conversation.", _CLEAN if file is files[-1] else "")


def _root_on_disk(subject: str, folder: Path) -> Check:
    if not os.path.lexists(folder):
        return _check(subject, "ok", f"Nothing is kept in {folder} yet.")
    if folder.is_symlink():
        return _check(subject, "broken", f"{folder} is a link, which memd does not follow.", "Make it a real folder.")
    if not folder.is_dir() or not os.access(folder, os.R_OK | os.X_OK):
        return _check(subject, "broken", f"{folder} is not a folder that you may read.", "Make it one.")
    try:
        check_format(folder)
    except MemdError as error:
        return _broken(subject, error)
    return _check(subject, "ok", f"{folder}. Its memories are checked only while the daemon runs.")


def _host(home: Home, host: Host, part: Part, heard: datetime | None) -> Iterator[Check]:
    if not _is_set_up(part):
        if part.installed:
            yield _check(host.name, "note", "Installed, but not set up.", f"Run `memd setup {host.name}`.")
        else:
            yield _check(host.name, "ok", "Not installed.")
        return
    problems = [*_entries(part)]
    if step := host.step_left({entries.path: text_of(entries.path) for entries in part.files}):
        problems.append(_check(host.name, "note", *step))
    for file, setting in host.hooks_off_in(checkout_of(here(Located).cwd) or Path.cwd()):
        problems.append(
            _check(host.name, "note", f"`{setting}` in {file} switches memd's hooks off here.", "Remove it.")
        )
    yield from problems
    if heard:
        yield _check(host.name, "ok", f"{'Last' if problems else 'Set up; last'} heard from {local_time(heard)}.")
    elif not problems:
        cure = f"Restart {host.title} and send a prompt. If this stays, look for a warning, or a policy on hooks."
        yield _check(host.name, "note", "Set up, but never heard from.", cure)
    with suppress(SettingsError):  # The check of the settings says why.
        yield from _model(home, host, Consent.read(home))


def _model(home: Home, host: Host, consent: Consent) -> Iterator[Check]:
    program = read_record(home).programs.get(host.name)
    if host.name not in consent.allowed:
        if consent.is_open and not consent.was_refused(host) and can_lend(host):
            message = "memd would learn far more of your rules through its model, which needs no key."
            yield _check(host.name, "note", message, f"Run `memd setup {host.name}`, which says what is sent and asks.")
    elif host.asker and not (program and os.access(program.path, os.X_OK)):
        message = f"memd is to ask its model, but {f'{program.path} is gone' if program else 'knows no path to it'}."
        yield _check(host.name, "broken", message, f"Run `memd setup {host.name}` with `{host.program}` on PATH.")
    else:
        yield _check(host.name, "ok", f"memd learns through its model{f', by {program.path}' if program else ''}.")


def _units(units: Part) -> Iterator[Check]:
    if not _is_set_up(units):
        return
    yield from _entries(units)
    if systemd.is_enabled():
        yield _check(units.name, "ok", "The units are enabled.")
    else:
        yield _check(units.name, "note", "The units are not enabled.", "Run `memd setup systemd` in a login session.")


def _agent(agent: Part) -> Iterator[Check]:
    yield from _entries(agent) if _is_set_up(agent) else ()


def _is_set_up(part: Part) -> bool:
    for entries in part.files:
        with naming(entries.path):
            if entries.shown(text_of(entries.path)):
                return True
    return False


def _entries(part: Part) -> Iterator[Check]:
    again, notes = f"Run `memd setup {part.name}`.", read_record(Home.from_environment()).notes
    for entries in part.files:
        path, text = entries.path, text_of(entries.path)
        with naming(path):
            if not entries.shown(text):
                yield _check(part.name, "broken", f"{path} has lost memd's entry.", again)
            elif gone := [program for program in entries.programs(text) if not os.access(program, os.F_OK)]:
                yield _check(part.name, "broken", f"{path} runs {gone[0]}, which no longer exists.", again)
            elif entries.add(text, dict(notes.get(str(path), {}))) != text:
                message = f"{path} is set up for another copy, version or home of memd."
                yield _check(part.name, "note", message, f"To use this one, run `memd setup {part.name}`.")
            if setting := entries.switched_off(text):
                yield _check(part.name, "note", f"`{setting}` in {path} switches memd off.", "Remove it to use memd.")
