"""`memd serve`, kept apart from the other commands so that the daemon loads neither Typer nor Rich."""

import gc
import os
import sys
from importlib import import_module
from types import ModuleType

from memd.core.home import Home


class _NoValidator:
    """All that jsonrpcserver asks of jsonschema at import. The daemon validates requests itself."""

    def __init__(self, _schema: object) -> None:
        self.validate = None

    @staticmethod
    def check_schema(_schema: object) -> None:
        pass


def _hide(*modules: str) -> None:
    for name in modules:
        sys.modules.setdefault(name, None)  # type: ignore[arg-type]


def _stand_in(name: str, **attributes: object) -> ModuleType:
    vars(module := ModuleType(name)).update(attributes)
    sys.modules.setdefault(name, module)
    return module


def _import_event_loop_without_ssl() -> None:
    """asyncio and anyio import it for sockets that the daemon never opens. urllib later gets the real one."""
    stand_in = _stand_in("ssl", __getattr__=lambda name: type(name, (), {}))
    import_module("anyio._backends._asyncio")
    if sys.modules["ssl"] is stand_in:
        del sys.modules["ssl"]


def serve() -> None:
    """Run the daemon in the foreground. Other commands start it when it is absent."""
    # structlog imports these wherever it can, for coloured tracebacks and greenlets that the daemon never has.
    _hide("rich", "greenlet")
    # jsonschema would take a tenth of the start, and never be called.
    _stand_in("jsonschema.validators", validator_for=lambda _schema: _NoValidator)
    # jsonrpcserver's own HTTP server is never started either.
    _stand_in("jsonrpcserver.server", serve=None)
    # numpy would start a thread for each core, for matrices far larger than any here.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    # pydantic would look through every installed package for plugins.
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "1"
    # What imports make lives for good, so looking for garbage among it is wasted time.
    gc.disable()
    # OpenSSL takes 5 MB. Without it, hashlib uses Python's own algorithms.
    _hide("_hashlib")
    _import_event_loop_without_ssl()
    from memd.daemon.serve import serve as run

    gc.freeze()
    gc.enable()
    run(Home.from_environment())
