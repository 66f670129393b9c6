"""What a row of the method table holds. It holds no handler, so front ends never import storage."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict

from memd.core.described import Described
from memd.core.errors import MemdError


class Params(Described):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Result(Described):
    """Unknown keys are ignored, so that an older front end can read a newer daemon's answer."""

    model_config = ConfigDict(frozen=True)


P = TypeVar("P", bound=Params)
R = TypeVar("R", bound=BaseModel)


@dataclass(frozen=True)
class Method(Generic[P, R]):
    name: str
    summary: str
    params: type[P]
    result: type[R]
    effect: Literal["read", "write", "destroy"]
    example: Mapping[str, object] = field(default_factory=dict)
    errors: tuple[type[MemdError], ...] = ()


@dataclass(frozen=True)
class Binding:
    """A method with its handler."""

    method: Method[Any, Any]
    handler: Callable[[Any], BaseModel]
    blocks: bool = True
    """One that does not is answered on the event loop, however busy the worker threads are."""
    takes_turns: bool = False
    """For the short ones that hosts send in crowds."""


def bind(method: Method[P, R], handler: Callable[[P], R], *, blocks: bool = True, takes_turns: bool = False) -> Binding:
    return Binding(method, handler, blocks, takes_turns)
