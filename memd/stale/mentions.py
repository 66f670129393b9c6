"""What each memory names in the code, and what is known of it so far."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from memd.stale.pure.history import Commit, Reference
from memd.store.database import Database
from memd.store.selection import LISTED

_VERSION = 1
_SCHEMA = """
create table mentions (id text primary key, record text not null) without rowid;
create table identity as select hex(randomblob(8)) as token
"""


@dataclass(slots=True)
class Mention:
    reference: Reference
    origin: str | None = None
    """Where it was when the memory was saved: empty if nowhere, and None until there is a need to know."""
    label: str = ""
    """Empty unless it is gone. Each round finds it anew, so it is not stored."""


@dataclass(slots=True)
class Mentions:
    digest: str
    """Changes when the memory is edited."""
    saved: Commit
    """Without an id if only the time is known."""
    branch: str
    named: list[Mention]


class MentionStore:
    def __init__(self, path: Path) -> None:
        self.database = Database(path, _SCHEMA, _VERSION)

    def token(self) -> str:
        """Differs once the file has been begun anew."""
        return str(self.database.rows("select token from identity")[0][0])

    def of(self, ids: Sequence[str]) -> dict[str, Mentions]:
        return _parsed(self.database.rows(f"select * from mentions where id in {LISTED}", [json.dumps(ids)]))

    def after(self, memory_id: str, limit: int) -> dict[str, Mentions]:
        return _parsed(
            self.database.rows("select * from mentions where id > ? order by id limit ?", [memory_id, limit])
        )

    def put(self, memories: Mapping[str, Mentions]) -> None:
        upsert = "insert into mentions values (?, ?) on conflict do update set record = ?2 where record != ?2"
        with self.database.transaction() as connection:
            connection.executemany(upsert, ((memory_id, _record(each)) for memory_id, each in memories.items()))

    def remove(self, ids: Iterable[str]) -> None:
        with self.database.transaction() as connection:
            connection.execute(f"delete from mentions where id in {LISTED}", [json.dumps(list(ids))])

    def close(self) -> None:
        self.database.close()


def _record(mentions: Mentions) -> str:
    named = [(each.reference, each.origin) for each in mentions.named]
    return json.dumps([mentions.digest, mentions.saved, mentions.branch, named])


def _parsed(rows: Iterable[tuple[str, str]]) -> dict[str, Mentions]:
    found = {}
    for memory_id, record in rows:
        digest, saved, branch, named = json.loads(record)
        mentions = [Mention(Reference(*reference), origin) for reference, origin in named]
        found[memory_id] = Mentions(digest, Commit(*saved), branch, mentions)
    return found
