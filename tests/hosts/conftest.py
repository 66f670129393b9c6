import pytest

from tests.hosts import capabilities
from tests.hosts.model import Model
from tests.hosts.runner import require_isolation
from tests.hosts.story import RUNNERS


@pytest.fixture(autouse=True, scope="session")
def _no_network():
    require_isolation()


@pytest.fixture
def scratch():
    """On the disk: a host's own sandbox may mount another /dev."""


@pytest.fixture
def model():
    with Model() as running:
        yield running


@pytest.fixture
def set_up(request, daemon, model):
    """Makes a host from its runner, with memd installed in the daemon's HOME."""

    def make(runner):
        capabilities.require(runner.name, request.node)
        host = runner(daemon.folder, model)
        host.set_up()
        return host

    return make


@pytest.fixture(params=RUNNERS)
def host(request, set_up):
    """Each host in turn."""
    return set_up(RUNNERS[request.param])


@pytest.fixture
def recall_only(daemon):
    """The start block holds only what is pinned, so other memories must be recalled, as in a large store."""
    assert daemon.cli("config", "set", "start.index", "0").returncode == 0
