"""What the agent, or the user, is told about a call that a guard has met."""

from memd.text.frames import inert

_NO_WAY_ROUND = "Do not work around it with another command, tool or script, and do not change the guard."


def reason(action: str, rule: str, pattern: str, *, can_ask: bool) -> str:
    met = inert(f'"{rule}" (memd guard: {pattern})')
    if action == "deny":
        return f"The user's own rule stopped this call: {met}. {_NO_WAY_ROUND} Follow the rule, or tell the user."
    if can_ask:
        return f"This call needs the user's consent, by their rule: {met}. If it is refused, do not work around it."
    return (
        f"This call needs the user's consent, by their rule: {met}. {_NO_WAY_ROUND} Stop, and tell the user that they "
        "can allow it for one turn by sending just: memd allow"
    )
