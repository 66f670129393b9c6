"""How a memory and a prompt become vectors that can be compared and gated."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeAlias

from memd.core.deferred import np
from memd.core.digests import hex_digest
from memd.core.memory import Memory

if TYPE_CHECKING:
    from numpy.typing import NDArray

Vector: TypeAlias = "NDArray[np.float32]"

# Their mean is subtracted from every vector. That discounts a memory that is near to any request, and brings models
# whose cosines are all high onto one scale.
GENERIC_PROMPTS = (
    "fix this bug",
    "write a function that does this",
    "explain what this code does",
    "rename this variable",
    "refactor this file",
    "add a new feature",
    "update the documentation",
    "why does this fail",
    "make it faster",
    "clean up this code",
    "add a test for this",
    "change the text on this page",
    "find where this is used",
    "simplify this logic",
    "修复这个问题",
    "帮我写一个函数",
    "解释一下这段代码",
    "重构这个文件",
    "加一个新功能",
    "改一下这里的逻辑",
)
TEXT_CHARS = 2000
_MOST_CUES = 12


def memory_texts(memory: Memory) -> list[str]:
    body = f"{memory.title}\n{memory.text}" if memory.title else memory.text
    return [body[:TEXT_CHARS], *memory.cues[:_MOST_CUES]]


def content_key(texts: Sequence[str]) -> str:
    return hex_digest("\0".join(texts), 12)


def unit(vectors: Vector) -> Vector:
    scaled: Vector = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), np.float32(1e-9))
    return scaled


def memory_vector(embedded: Vector, centre: Vector) -> Vector:
    """The text, which is the first row, counts as two cues."""
    centred = unit(unit(embedded) - centre)
    return unit(centred.sum(axis=0) + centred[0])


def query_vector(embedded: Vector, centre: Vector) -> Vector:
    return unit(unit(unit(embedded).sum(axis=0)) - centre)
