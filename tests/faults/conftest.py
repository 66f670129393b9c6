import pytest


@pytest.fixture
def scratch():
    """On the disk, which these tests are about."""
