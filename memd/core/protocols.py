"""What the outside world supplies. `daemon.app` alone chooses the implementations."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class Clock(Protocol):
    def now(self) -> datetime:
        """In UTC."""


class Embedder(Protocol):
    name: str
    """Vectors of different names cannot be compared."""

    def embed(self, texts: Sequence[str]) -> "NDArray[np.float32]":
        """A row for each text. Raises ModelError."""


@dataclass(frozen=True, slots=True)
class Completion:
    text: str
    tokens: int
    """In and out, as the service counted them; 0 if it did not."""
    is_cut: bool = False
    """Whether the service ended the reply before the model did."""


class Model(Protocol):
    def complete(self, name: str, system: str, prompt: str) -> Completion:
        """Returns, or raises ModelError, within `model.timeout`."""
