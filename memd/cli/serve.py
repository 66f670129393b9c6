"""`memd serve`, kept apart from the other commands so that the daemon loads neither Typer nor Rich."""

import gc
import os
import sys
from types import ModuleType

from memd.core.home import Home


class _NoValidator:
    """All that jsonrpcserver asks of jsonschema at import. The daemon validates requests itself."""

    def __init__(self, _schema: object) -> None:
        self.validate = None

    @staticmethod
    def check_schema(_schema: object) -> None:
        pass


def serve() -> None:
    """Run the daemon in the foreground. Other commands start it when it is absent."""
    # structlog imports Rich wherever it can, for coloured tracebacks that the daemon never prints.
    sys.modules.setdefault("rich", None)  # type: ignore[arg-type]
    # jsonschema would take a tenth of the start, and never be called.
    validators = ModuleType("jsonschema.validators")
    vars(validators)["validator_for"] = lambda _schema: _NoValidator
    sys.modules.setdefault(validators.__name__, validators)
    # jsonrpcserver's own HTTP server is never started either.
    server = ModuleType("jsonrpcserver.server")
    vars(server)["serve"] = None
    sys.modules.setdefault(server.__name__, server)
    # numpy would start a thread for each core, for matrices far larger than any here.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    # pydantic would look through every installed package for plugins.
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "1"
    # What imports make lives for good, so looking for garbage among it is wasted time.
    gc.disable()
    from memd.daemon.serve import serve as run

    gc.freeze()
    gc.enable()
    run(Home.from_environment())
