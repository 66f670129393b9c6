"""`memd serve`, kept apart from the other commands so that the daemon loads neither Typer nor Rich."""

import os
import sys

from memd.core.home import Home


def serve() -> None:
    """Run the daemon in the foreground. Other commands start it when it is absent."""
    # structlog imports Rich wherever it can, for coloured tracebacks that the daemon never prints.
    sys.modules.setdefault("rich", None)  # type: ignore[arg-type]
    # numpy would start a thread for each core, for matrices far larger than any here.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    from memd.daemon.serve import serve as run

    run(Home.from_environment())
