"""One run of `memd setup`: for each part, show the changes, ask, and make them."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from memd.cli.connection import daemon_runs
from memd.cli.output import note, say
from memd.cli.setup import host_model
from memd.core.errors import InvalidError, MemdError
from memd.hosts import moved_homes
from memd.hosts.setup import launchd, systemd
from memd.hosts.setup.apply import apply
from memd.hosts.setup.installation import Installation
from memd.hosts.setup.parts import Part
from memd.hosts.setup.plan import Change, plan
from memd.hosts.setup.record import read_record
from memd.hosts.table import HOSTS, NAMES, require_host

_STYLES = {"+": "green", "-": "red"}


@dataclass
class Dialogue:
    installation: Installation
    yes: bool
    dry_run: bool
    uninstall: bool
    model: bool | None
    stop_daemon: Callable[[], None]
    expects_yes: bool = False
    """Running the installer is a wish to be set up, so there no answer agrees."""
    failed: bool = False

    def run(self, names: Sequence[str], *, with_systemd: bool) -> None:
        known, units = [host.part(self.installation) for host in HOSTS], systemd.part(self.installation)
        agent = launchd.part(self.installation)
        chosen = [host for host in known if (host.name in names if names else host.installed or self.uninstall)]
        if not names and not chosen:
            say(f"No host was found. To set one up before it is installed: memd setup {'|'.join(NAMES)}")
            return
        new = [host.name for host in chosen if not self._has_entries(host)]
        agreed = [host for host in chosen if self._host(host)]
        is_last = self.uninstall and not any(self._has_entries(host) for host in known if host not in agreed)
        wants_agent = is_last and self._has_entries(agent) if self.uninstall else bool(agreed) and agent.installed
        if with_systemd and (wants_agent or agent.name in names):
            self.change(agent)
        if units.name in names:
            wanted = True
        elif self.uninstall:
            # The units serve every host, so they go with the last.
            wanted = is_last and self._has_entries(units)
        else:
            wanted = bool(agreed) and units.installed and (not names or systemd.manager_answers())
        if wanted and with_systemd:
            self._units(units)
        if agreed and not (self.dry_run or self.uninstall):
            moved_homes.tell_daemon(self.installation.home)
            hosts = [require_host(host.name) for host in agreed]
            with self._noting_failure():
                host_model.offer(self.installation.home, hosts, new=new, yes=self.yes, wanted=self.model)
        if self.dry_run:
            say("This was a dry run: nothing was changed.")
        elif self.uninstall and self.installation.home.global_root.is_dir():
            say(f"Your memories stay in {self.installation.home.path} and in your projects.")

    def change(self, part: Part) -> None:
        """Of a part that needs nothing but its files."""
        if (changes := self._shown(part)) and self._agreed(part) and not self.dry_run:
            self._apply(part, changes)

    def _host(self, host: Part) -> bool:
        """Whether it is now as asked, or would be but for a dry run."""
        changes = self._shown(host)
        if changes is None or (changes and not self._agreed(host)):
            return False
        if self.uninstall and not self.dry_run:
            # First, so that the last entry's removal finds the folders that set-up made empty.
            with self._noting_failure():
                moved_homes.forget(self.installation.home, require_host(host.name))
                host_model.withdraw(self.installation.home, require_host(host.name), declined=False)
        if changes and not self.dry_run:
            self._apply(host, changes)
        return True

    def _units(self, units: Part) -> None:
        managed, names = systemd.manager_answers(), systemd.UNITS
        enable = managed and not self.uninstall and not systemd.is_enabled()
        changes = self._shown(units, pending=enable)
        if changes is None or not (changes or enable):
            return
        if managed:
            say("  Then stop and disable both." if self.uninstall else "  Then enable both, and start memd under them.")
        if not self._agreed(units) or self.dry_run:
            return
        if self.uninstall:
            if managed:
                systemd.systemctl("disable", "--now", *names)
            systemd.forget_enabling()
        self._apply(units, changes)
        if managed:
            systemd.systemctl("daemon-reload")
        if managed and not self.uninstall:
            # A daemon that a client started holds the lock and the socket, and must hand both over.
            systemd.systemctl("stop", *names)
            if daemon_runs(self.installation.home):
                self.stop_daemon()
            systemd.systemctl("start", *names)
            # Last, so that a failed start is tried again by the next run.
            systemd.systemctl("enable", *names)
        elif not self.uninstall:
            say("No systemd user manager answers, so the units are not enabled. Hosts start memd when they need it.")

    def _shown(self, part: Part, *, pending: bool = False) -> list[Change] | None:
        """None if a file is in the way: half a set-up would name tools that do not exist."""
        record, changes, blocked = read_record(self.installation.home), [], False
        for entries in part.files:
            try:
                if change := plan(entries, record, uninstall=self.uninstall):
                    changes.append(change)
            except MemdError as error:
                note(f"memd: {error}")
                self.failed = blocked = True
        if blocked and not (self.uninstall and changes):
            say(f"{part.title}: nothing was changed.")
            return None
        if not changes and not pending:
            if part.installed or not self.uninstall:
                say(f"{part.title}: {'nothing to remove' if self.uninstall else 'already set up'}.")
            return changes
        say(part.title, "bold")
        for change in changes:
            verb = "Delete" if change.content is None else "Edit" if change.existed else "Create"
            say(f"  {verb} {change.entries.path}")
            for line in change.diff:
                say(f"    {line}", _STYLES.get(line[0], "dim"))
        return changes

    def _agreed(self, part: Part) -> bool:
        if self.yes or self.dry_run:
            return True
        choices = "Y/n" if self.expects_yes else "y/N"
        print(f"{'Remove memd from' if self.uninstall else 'Set up'} {part.title}? [{choices}] ", end="", flush=True)
        if not (answer := sys.stdin.readline()).strip() and self.expects_yes:
            print("" if answer else "yes\n", end="")
            return True
        if not answer:
            say()
            raise InvalidError("Nobody answered, so this was not done.", "Pass --yes to agree beforehand.")
        if answer.strip().lower() not in ("y", "yes"):
            say(f"{part.title}: skipped.")
            return False
        return True

    def _apply(self, part: Part, changes: Sequence[Change]) -> None:
        for change in changes:
            apply(change.entries, self.installation.home, uninstall=self.uninstall)
        advice = part.after_uninstall if self.uninstall else part.after_setup
        say(f"{part.title}: {'removed' if self.uninstall else 'set up'}. {advice}".rstrip())

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        """A fault in memd's own settings does not stop the rest."""
        try:
            yield
        except MemdError as error:
            note(f"memd: {error}")
            self.failed = True

    def _has_entries(self, part: Part) -> bool:
        record = read_record(self.installation.home)
        try:
            return any(plan(entries, record, uninstall=True) for entries in part.files)
        except MemdError:
            return True
