"""The readers whose growth `make fuzz` times."""

from contextlib import suppress

import pytest

from memd.core.errors import MemdError
from tests.bench.growth import READERS, UNITS


@pytest.mark.parametrize("name", READERS)
def test_repetitive_text_is_read_the_same_each_time_or_refused_clearly(name):
    for unit in UNITS:
        with suppress(MemdError):
            assert READERS[name](unit * 3 + "x") == READERS[name](unit * 3 + "x")
