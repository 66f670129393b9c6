"""Token estimates, and cutting text to one."""

from memd.core.sentences import sentence_ends


def count_tokens(text: str) -> int:
    """One for four ASCII characters and one for any other, which errs on the high side."""
    plain = len(text.encode("ascii", "ignore"))
    return len(text) - plain + (plain + 3) // 4


def cut(text: str, tokens: int) -> str:
    """The whole sentences that fit, then an ellipsis. Only a first sentence that is too long is broken."""
    if count_tokens(text) <= tokens:
        return text
    quarters, room = 0, 0
    for character in text:
        quarters += 1 if character.isascii() else 4
        if quarters > (tokens - 2) * 4:
            break
        room += 1
    # The look past `room` tells a real sentence end from the end of the slice.
    end = max((end for end in sentence_ends(text[: room + 16]) if end <= room), default=0)
    if not end:
        space = text.rfind(" ", 0, room)
        end = space if space > room // 2 else room
    return text[:end].rstrip() + " …"
