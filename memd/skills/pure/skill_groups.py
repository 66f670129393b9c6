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
    steps = {m.id: _steps(m) for m in memories if m.kind != "preference"}
    left = {m.id: m for m in sorted((m for m in memories if m.id in steps), key=lambda m: (-steps[m.id], m.id))}
    subjects = {name: _subjects(m) for name, m in left.items()}
    labels = {name: {label.casefold() for label in (*m.tags, *m.cues, *m.commands)} for name, m in left.items()}

    def is_related(first: str, second: str) -> bool:
        return bool(labels[first] & labels[second]) or len(subjects[first] & subjects[second]) >= _SHARED_TERMS

    found: list[Group] = []
    for seed in list(left.values()):
        if seed.id not in left or not steps[seed.id]:
            continue
        related = [m for m in left.values() if m is seed or is_related(seed.id, m.id)]
        members = sorted(related[:_MOST_MEMBERS], key=lambda m: m is not seed)
        is_procedure = seed.kind == "workflow" or sum(steps[m.id] > 0 for m in members) >= 2
        if is_procedure and len(members) >= (2 if seed.kind == "workflow" else 3):
            found.append(Group(name_for(members, {*taken, *(group.name for group in found)}), tuple(members)))
            for member in members:
                del left[member.id]
    return found


def is_covered(group: Group, earlier: Sequence[Sequence[str]]) -> bool:
    """Whether it has gained nothing since one of these was offered or declined."""
    return any({*group.ids} <= {*ids} for ids in earlier)


def _steps(memory: Memory) -> int:
    return 10 * (memory.kind == "workflow") + min(len(_STEP.findall(memory.text[:2000])), 5) + bool(memory.commands)


def _subjects(memory: Memory) -> set[str]:
    return {term for term in memory_terms(memory) if not is_common(term) and len(term) > 1 and term[0] != CONCEPT}


def name_for(members: Sequence[Memory], taken: set[str]) -> str:
    """Hosts allow only lower-case letters, digits and hyphens."""
    tags = Counter(tag.casefold() for memory in members for tag in memory.tags)
    subject = next((tag for tag, count in tags.most_common(1) if count > 1 and tag.isascii()), members[0].shown_title)
    words = [word[:14] for word in re.findall("[a-z0-9]+", subject.lower()) if word not in STOP_WORDS]
    name = "-".join(words[:_NAME_WORDS])
    if name and name not in taken:
        return name
    return f"{name or 'skill'}-{hex_digest(members[0].id, 2)}"
