"""Groups of related, proven memories that add up to a procedure."""

import re
from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass

from memd.core.digests import hex_digest
from memd.core.memory import Memory
from memd.core.usage import Usage
from memd.text.bm25 import memory_terms
from memd.text.terms import STOP_WORDS
from memd.text.vocabulary import CONCEPT, is_common

_STEP = re.compile(
    r"\b(?:first|then|before|after|next|finally|run)\b|^\s*\d[.)] |`|先|然后|之后|之前|最后|运行|执行", re.I | re.M
)
_MOST_MEMBERS = 8
_SHARED_TERMS = 3
_NAME_WORDS = 4


@dataclass(frozen=True, slots=True)
class Group:
    name: str
    members: tuple[Memory, ...]
    """The one that is most like a procedure comes first."""

    @property
    def ids(self) -> list[str]:
        return [memory.id for memory in self.members]


def is_proven(usage: Usage, conversations: int) -> bool:
    used = len(usage.sessions) >= conversations or usage.helped > 0
    return used and usage.misled < usage.helped + 1 and not usage.stale


def groups(memories: Sequence[Memory], taken: Set[str]) -> list[Group]:
    """Each is built around one memory, so that a chain of loose links cannot join two subjects."""
    left = sorted((m for m in memories if m.kind != "preference"), key=lambda m: (-_steps(m), m.id))
    subjects = {m.id: {t for t in memory_terms(m) if not is_common(t) and len(t) > 1 and t[0] != CONCEPT} for m in left}
    found: list[Group] = []
    for seed in list(left):
        if seed not in left or not _steps(seed):
            continue
        related = [m for m in left if m is seed or _related(seed, m, subjects[seed.id] & subjects[m.id])]
        members = sorted(related[:_MOST_MEMBERS], key=lambda m: m is not seed)
        is_procedure = seed.kind == "workflow" or sum(_steps(m) > 0 for m in members) >= 2
        if is_procedure and len(members) >= (2 if seed.kind == "workflow" else 3):
            found.append(Group(name_for(members, {*taken, *(group.name for group in found)}), tuple(members)))
            left = [m for m in left if m not in members]
    return found


def is_covered(group: Group, earlier: Sequence[Sequence[str]]) -> bool:
    """Whether it has gained nothing since one of these was offered or declined."""
    return any({*group.ids} <= {*ids} for ids in earlier)


def _steps(memory: Memory) -> int:
    return 10 * (memory.kind == "workflow") + min(len(_STEP.findall(memory.text[:2000])), 5) + bool(memory.commands)


def _related(first: Memory, second: Memory, shared_terms: set[str]) -> bool:
    labels = [{label.casefold() for label in (*m.tags, *m.cues, *m.commands)} for m in (first, second)]
    return bool(labels[0] & labels[1]) or len(shared_terms) >= _SHARED_TERMS


def name_for(members: Sequence[Memory], taken: set[str]) -> str:
    """Hosts allow only lower-case letters, digits and hyphens."""
    tags = Counter(tag.casefold() for memory in members for tag in memory.tags)
    subject = next((tag for tag, count in tags.most_common(1) if count > 1 and tag.isascii()), members[0].shown_title)
    words = [word[:14] for word in re.findall("[a-z0-9]+", subject.lower()) if word not in STOP_WORDS]
    name = "-".join(words[:_NAME_WORDS])
    if name and name not in taken:
        return name
    return f"{name or 'skill'}-{hex_digest(members[0].id, 2)}"
