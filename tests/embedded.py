"""The daemon's services without its process, for tests that move the clock or need no transport."""

import json
from datetime import UTC, datetime, timedelta

from memd.core.errors import MemdError
from memd.core.home import Home
from memd.daemon.app import App
from memd.store.config import set_setting
from tests.harness import RpcError


class ManualClock:
    def __init__(self):
        self.moment = datetime(2030, 1, 7, 9, tzinfo=UTC)

    def now(self):
        return self.moment

    def advance(self, **span):
        self.moment += timedelta(**span)


class Embedded:
    def __init__(self, folder):
        self.folder = folder
        self.home = folder / ".memd"
        self.clock = ManualClock()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.app.close()

    def start(self):
        self.app = App(Home(self.home, self.home / "memd.sock"), lambda: None, self.clock)
        self.bindings = {
            binding.method.name: binding for binding in (*self.app.first_bindings, *self.app.other_bindings())
        }

    def restart(self):
        self.app.close()
        self.start()

    def live_on(self, days):
        """Days pass with memd running. A bare jump of the clock deletes nothing."""
        for step in [max(0, days - 3), *[1] * min(days, 3)]:
            self.clock.advance(days=step)
            self.app.store.settled_now()

    def set(self, key, value):
        set_setting(self.home / "config.toml", key, value)

    def call(self, method, /, **params):
        binding = self.bindings[method]
        given = binding.method.params.model_validate(json.loads(json.dumps(params, default=str)))
        try:
            return binding.handler(given).model_dump(mode="json")
        except MemdError as error:
            raise RpcError({"code": error.code, "message": str(error)}) from error


def ids(result):
    return [memory["id"] for memory in result["memories"]]


def everything_under(*folders):
    """All the bytes that memd keeps there, to show that some text is in none of them."""
    return b"\n".join(path.read_bytes() for folder in folders for path in folder.rglob("*") if path.is_file())
