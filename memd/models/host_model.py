"""The model of a host that the daemon asks through its command line."""

import os
import re
import time
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from memd.core.errors import ModelError
from memd.core.protocols import Completion
from memd.core.sentences import shorten
from memd.hosts.asking.asker import Asker, HostError
from memd.hosts.asking.process import Call
from memd.hosts.asking.program import Program
from memd.hosts.asking.rehearsal import lapses
from memd.hosts.host import Host
from memd.hosts.setup.record import read_record
from memd.hosts.table import HOSTS
from memd.store.store import Store
from memd.text.secrets import mask

_COMPLAINT_CHARS = 200
_LOGGED_OUT = re.compile(r"(?i)\blog(?:ged)? ?(?:in|out)\b|\bsign in\b|environment variable|\btoken\b.*\bexpired")
_QUOTA = re.compile(r"(?i)(?:usage|rate|your) limit|quota|credit|billing")
_NO_SUCH_MODEL = re.compile(r"(?i)model.*\b(?:not|no|unknown|invalid|unsupported)\b|\b(?:no|unknown|invalid)\b.*model")
# A host may treat a model that it does not know differently.
_UNLISTED = "rehearsal"


def host_models(store: Store) -> dict[str, "HostModel"]:
    return {host.name: HostModel(store, host, host.asker) for host in HOSTS if host.asker}


class HostModel:
    def __init__(self, store: Store, host: Host, asker: Asker) -> None:
        self._store = store
        self._host = host
        self._asker = asker
        self._isolated: set[tuple[object, ...]] = set()
        """The versions of the program, each with a model, that have passed a rehearsal."""

    def complete(self, name: str, system: str, prompt: str) -> Completion:
        """With no `name`, the host's small model, or the user's usual one at a provider that lacks it."""
        title, seconds = self._host.title, self._store.settings().model.timeout
        again = f"Run `memd setup {self._host.name}` in a shell in which `{self._host.program}` works."
        if not (program := read_record(self._store.home).programs.get(self._host.name)):
            raise ModelError(f"Set-up has not recorded where {title} is.", again)
        environment = program.environment(os.environ)
        if program.would_stray(environment):
            raise ModelError(f"{title} cannot reach its provider as it does for you.", _lacking(program, environment))
        try:
            with TemporaryDirectory(prefix="memd-", ignore_cleanup_errors=True) as folder:
                call = Call(program.path, environment, time.monotonic() + seconds, Path(folder))
                try:
                    return self._ask(call, name or self._asker.small_model, system, prompt)
                except HostError as error:
                    if name or not self._asker.small_model or not _lacks_model(error):
                        raise
                return self._ask(call, "", system, prompt)
        except HostError as error:
            raise self._explained(error, program, environment) from None
        except TimeoutError:
            cure = f"Check that `{self._host.program}` answers and the network is up, or raise model.timeout."
            raise ModelError(f"{title} gave no answer within {seconds:g} s.", cure) from None
        except OSError as error:
            raise ModelError(f"{program.path} could not be run: {error.strerror or error}.", again) from None

    def _ask(self, call: Call, model: str, system: str, prompt: str) -> Completion:
        # The file may be a launcher that stays the same, and a version number may stay while the file changes.
        version = call.program, Path(call.program).stat().st_ctime_ns, call.run("--version").stdout, model
        if version not in self._isolated:
            self._rehearse(call, model or _UNLISTED)
            self._isolated.add(version)
        return self._asker.ask(call, model, system, prompt)

    def _rehearse(self, call: Call, model: str) -> None:
        try:
            found = lapses(self._asker, self._host.home_variable, call, model)
        except HostError as error:
            found = [f"said {_quoted(error, [])}"]
        if found:
            raise ModelError(
                f"This {self._host.title} cannot be asked in isolation, so it is not asked."
                f" In a rehearsal it {' and '.join(found)}.",
                f"Upgrade it and memd, or run `memd setup {self._host.name} --no-model`.",
            )

    def _explained(self, error: HostError, program: Program, environment: Mapping[str, str]) -> ModelError:
        title, said = self._host.title, _quoted(error, [environment.get(name, "") for name in program.secrets])
        if _is_quota(error):
            cure = "memd tries again later. If this lasts, check your plan or credit."
            return ModelError(f"{title} has reached a limit: {said}", cure)
        if _is_login(error):
            # Such a complaint quotes part of the key.
            cure = _lacking(program, environment) or (
                f"Run `{self._asker.log_in}`. If its key is in a variable, run `memd setup` with that set."
            )
            return ModelError(f"{title} is not logged in, or its key was refused.", cure)
        cure = f"Check that `{self._host.program}` answers. The setting model.host_models names another model."
        return ModelError(f"{title} failed: {said}", cure)


def _is_quota(error: HostError) -> bool:
    return error.status in (402, 429) or (error.status != 401 and bool(_QUOTA.search(str(error))))


def _is_login(error: HostError) -> bool:
    return error.status == 401 or bool(_LOGGED_OUT.search(str(error)))


def _lacks_model(error: HostError) -> bool:
    if error.status == 401 or _is_quota(error):
        return False
    return error.status == 404 or bool(_NO_SUCH_MODEL.search(shorten(str(error), 1000)))


def _lacking(program: Program, environment: Mapping[str, str]) -> str:
    names = ", ".join(name for name in program.secrets if name not in environment)
    return names and (
        f"The daemon lacks your shell's {names}: put that in the host's own settings and run `memd setup` without it,"
        " or restart the daemon with it (under systemd, `systemctl --user edit memd`)."
    )


def _quoted(error: HostError, secrets: list[str]) -> str:
    words = str(error)
    for secret in filter(None, secrets):
        words = words.replace(secret, "…")
    return repr(shorten(" ".join(mask(words).split()), _COMPLAINT_CHARS))
