"""What sharing a root through git needs from git."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

Versioning = Literal["versioned", "uncommitted", "ignored", "unversioned"]


class Blob(NamedTuple):
    mode: str
    id: str


Files = Mapping[str, Blob]
"""By path within the root."""


@dataclass(frozen=True, slots=True)
class Upstream:
    remote: str
    branch: str

    def __str__(self) -> str:
        return f"{self.remote}/{self.branch}"
