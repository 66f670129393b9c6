"""Typed values in the state database, as JSON."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter, ValidationError

from memd.store.database import DamagedError
from memd.store.selection import LISTED
from memd.store.state import State

T = TypeVar("T")


_adapters: dict[object, TypeAdapter[Any]] = {}


def adapter(kind: type[T]) -> TypeAdapter[T]:
    """Building one takes milliseconds."""
    return _adapters.get(kind) or _adapters.setdefault(kind, TypeAdapter(kind))


def to_json(kind: type[T], value: T) -> str:
    return adapter(kind).dump_json(value, exclude_defaults=True).decode()


def from_json(state: State, kind: type[T], text: str) -> T:
    try:
        return adapter(kind).validate_json(text)
    except ValidationError as error:
        with state.guarded():
            raise DamagedError(state.path) from error


class Records(Generic[T]):
    """The values of one kind, by key. They belong to one root, or with no root to the whole home."""

    def __init__(self, state: State, kind: str, of_type: type[T], root: str = "") -> None:
        self.state = state
        self._type = of_type
        self._own = [kind, root]

    def __len__(self) -> int:
        return int(self.state.rows("select count(*) from records where kind = ? and root = ?", self._own)[0][0])

    def get(self, key: str) -> T | None:
        return self.where("key = ?", [key]).get(key)

    def among(self, keys: Iterable[str]) -> dict[str, T]:
        return self.where(f"key in {LISTED}", [json.dumps(list(keys))])

    def all(self) -> dict[str, T]:
        """Oldest first."""
        return self.where("1 order by at, rowid")

    def where(self, condition: str, values: Sequence[object] = ()) -> dict[str, T]:
        """The condition is SQL on `key`, `at` (in seconds) and `value`."""
        sql = f"select key, value from records where kind = ? and root = ? and {condition}"
        rows = self.state.rows(sql, [*self._own, *values])
        return {key: from_json(self.state, self._type, value) for key, value in rows}

    def keys(self) -> list[str]:
        sql = "select key from records where kind = ? and root = ? order by key"
        return [key for (key,) in self.state.rows(sql, self._own)]

    def put(self, key: str, value: T, at: datetime | None = None, *, durable: bool = True) -> None:
        """`at` orders it, and is what `expire` goes by."""
        sql = "insert into records values (?, ?, ?, ?, ?) on conflict do update set at = ?4, value = ?5"
        with self.state.transaction(durable=durable) as connection:
            connection.execute(sql, [*self._own, key, at.timestamp() if at else 0, to_json(self._type, value)])

    def remove(self, *keys: str) -> None:
        if keys:
            self._delete(f"key in {LISTED}", json.dumps(keys))

    def expire(self, before: datetime) -> None:
        self._delete("at < ?", before.timestamp())

    def _delete(self, condition: str, value: object) -> None:
        with self.state.transaction() as connection:
            connection.execute(f"delete from records where kind = ? and root = ? and {condition}", [*self._own, value])


class Document(Generic[T]):
    """One value, which is its type's default until it is first changed."""

    def __init__(self, state: State, kind: str, of_type: type[T], root: str = "", key: str = "") -> None:
        self._records = Records(state, kind, of_type, root)
        self._type = of_type
        self._key = key

    @property
    def value(self) -> T:
        held = self._records.get(self._key)
        return self._type() if held is None else held

    @contextmanager
    def changing(self, *, durable: bool = True) -> Iterator[T]:
        """The block is a transaction, so it takes no other lock and does nothing slow."""
        with self._records.state.transaction(durable=durable):
            value = self.value
            before = to_json(self._type, value)
            yield value
            if to_json(self._type, value) != before:
                self._records.put(self._key, value)
