"""Counters for the whole home: tokens spent, proposals dropped, and when each host was last heard from."""

import json
import sqlite3
from contextlib import closing, suppress
from datetime import UTC, date, datetime, time, timedelta

from memd.core.errors import StorageError
from memd.core.home import Home
from memd.store.records import Records
from memd.store.state import FILE, State

_CONTACT_PRECISION = timedelta(minutes=1)
_MOST_HOSTS = 32


def spend(state: State) -> Records[dict[str, int]]:
    """By ISO date, the tokens for each purpose."""
    return Records(state, "spend", dict[str, int])


def spent(state: State, day: date) -> dict[str, int]:
    return spend(state).get(str(day)) or {}


def charge(state: State, day: date, purpose: str, tokens: int) -> None:
    with state.transaction(durable=False):
        so_far = spent(state, day)
        total = so_far | {purpose: so_far.get(purpose, 0) + tokens}
        spend(state).put(str(day), total, datetime.combine(day, time(), UTC))


def drops(state: State) -> Records[int]:
    """By reason."""
    return Records(state, "dropped", int)


def count_drop(state: State, reason: str) -> None:
    with state.transaction(durable=False):
        drops(state).put(reason, (drops(state).get(reason) or 0) + 1)


def contacts(state: State) -> Records[datetime]:
    return Records(state, "contact", datetime)


def heard(state: State, host: str, now: datetime) -> None:
    known = contacts(state)
    if not (last := known.get(host)) or abs(now - last) >= _CONTACT_PRECISION:
        with suppress(StorageError), state.transaction(durable=False):
            known.put(host, now, now)
            known.remove(*list(known.all())[:-_MOST_HOSTS])


def last_contacts(home: Home) -> dict[str, datetime]:
    """For `memd doctor`, which has no daemon and changes nothing."""
    uri = f"{(home.state / FILE).as_uri()}?mode=ro"
    with suppress(sqlite3.Error, ValueError), closing(sqlite3.connect(uri, uri=True)) as connection:
        rows = connection.execute("select key, value from records where kind = 'contact'")
        return {host: datetime.fromisoformat(json.loads(value)) for host, value in rows}
    return {}
