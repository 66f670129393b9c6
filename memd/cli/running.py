"""Whether a daemon runs, found out without starting one."""

import fcntl

from memd.core.errors import MemdError
from memd.core.home import Home


def daemon_runs(home: Home) -> bool:
    """The lock is asked and not the socket, where a connection would make systemd start a daemon."""
    try:
        with home.lock.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    except OSError as error:
        raise MemdError(f"Cannot read {home.lock}: {error.strerror}.", "Check MEMD_HOME.") from error
    return False
