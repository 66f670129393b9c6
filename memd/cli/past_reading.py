"""The part of `memd import` in which a model reads past conversations: the estimate, the reading, and the list."""

import re
import time
import unicodedata
from pathlib import Path

import typer

from memd.api import transfer
from memd.api.fields import NoParams
from memd.api.review import REVIEW_APPROVE, ApproveParams
from memd.cli.connection import call
from memd.cli.output import note, report, say, table
from memd.cli.progress import progress_bar
from memd.cli.views import times
from memd.core.errors import MemdError, NotFoundError
from memd.hosts.table import require_host

_GO_ON = "Run the same command to go on: what has been read is not sent again."
_UNATTENDED_SECONDS = 120
_MOST_REASONS = 10


def show_estimate(estimate: transfer.Estimate) -> None:
    if estimate.shares:
        say("A model can read your past conversations for the rules that you keep repeating.\n", "bold")
        rows = (
            (each.conversations, f"{each.turns:,}", f"{each.requests:,}", f"about {each.tokens:,}", _receiver(each))
            for each in estimate.shares
        )
        table(["CONVERSATIONS", "TURNS", "REQUESTS", "TOKENS", "SENT TO"], rows)
        say("\nIt gets what you typed, the end of an answer that you objected to, fixed")
        say("failures and nearby memories, with secrets masked. This uses your quota, and")
        say("model.daily_tokens does not limit it.")
    for title in (_receiver(each) for each in estimate.shares if each.only_while_running):
        say(f"{title} lends its model only while it runs, so you will have to use it meanwhile.", "yellow")
    reasons = sorted(estimate.left_out.items(), key=lambda pair: -pair[1])
    if reasons:
        say("\nNot sent to a model:")
        table(None, ((f"  {count:,} turn{'s' * (count != 1)}", reason) for reason, count in reasons[:_MOST_REASONS]))
        if reasons[_MOST_REASONS:]:
            say(f"  And {sum(count for _, count in reasons[_MOST_REASONS:]):,} more. --json gives every reason.")
    if reasons or estimate.shares:
        say()


def _receiver(share: transfer.Share) -> str:
    return share.endpoint or require_host(share.provider).title


def read(estimate_id: str, *, asks: bool, as_json: bool) -> None:
    """Ends with the list. Raises if it stopped early."""
    try:
        last = _read_all(estimate_id, is_attended=asks)
    except KeyboardInterrupt:
        note(f"\nInterrupted. {_GO_ON}")
        raise typer.Exit(130) from None
    except MemdError as error:
        raise MemdError(f"The reading stopped. {error}", _GO_ON) from error
    report(last, as_json, _show_outcome)
    is_finished = last.state == "finished"
    offer_rules(asks=asks and is_finished, as_json=as_json, only_if_any_wait=not is_finished)
    if not is_finished:
        reason = last.reason if last.state == "stopped" else f"{last.reason} did not come for its requests."
        raise MemdError(f"The reading stopped. {reason}", _GO_ON)


def _read_all(estimate_id: str, *, is_attended: bool) -> transfer.Read:
    last: transfer.Read | None = None
    told, moved = set[str](), time.monotonic()
    with progress_bar("Asking the model", lambda: (last.done, last.total) if last else None):
        while not last or last.state in ("reading", "waiting"):
            done = last.done if last else 0
            last = call(transfer.IMPORT_READ, transfer.ReadParams(id=estimate_id), timeout=None, autostart=False)
            moved = time.monotonic() if last.done != done else moved
            if last.state == "waiting" and last.reason:
                if last.reason not in told:
                    told.add(last.reason)
                    title = require_host(last.reason).title
                    note(f"Waiting for {title}. Send any message in it and leave it open, or press Ctrl-C.")
                if not is_attended and time.monotonic() - moved > _UNATTENDED_SECONDS:
                    break
    return last


def _show_outcome(last: transfer.Read) -> None:
    if last.total:
        say(f"Requests done: {last.done - last.passed_over:,} of {last.total:,}.", "bold")
    if last.by_rule:
        say(f"Batches that were read only by rule, as the model's replies made no sense: {last.by_rule}.", "yellow")
    if last.passed_over:
        say(f"Batches on which the model keeps failing, left for another run: {last.passed_over}.", "yellow")
    if last.id:
        say(f"To take it back: memd import --undo {last.id}")


def offer_rules(*, asks: bool, as_json: bool, only_if_any_wait: bool = False) -> None:
    found = call(transfer.IMPORT_RULES, NoParams(), timeout=None)
    waiting = [rule for rule in found.rules if rule.memory.state == "pending"]
    if only_if_any_wait and not waiting:
        return
    report(found, as_json, _show_rules)
    chosen = _ask_which(len(waiting)) if asks and waiting else []
    kept = sum(_keep(waiting[number - 1]) for number in chosen)
    if kept:
        say(f"Kept {kept}, privately.", "green")
    if len(waiting) > kept and not as_json:
        say(f"Left for `memd review`, each in its project: {len(waiting) - kept}. `memd import` lists them again.")


def _show_rules(found: transfer.PastRules) -> None:
    number, heading = 0, 0
    for rule in found.rules:
        if rule.times != heading:
            say(f"\nYou have told your agents this {times(heading := rule.times)}:", "bold")
        is_saved = rule.memory.state != "pending"
        number += not is_saved
        where = Path(rule.project).name if rule.project else "all projects"
        about = f"{where}; last on {rule.last.astimezone():%Y-%m-%d}{'; saved already' * is_saved}"
        lines = [f"{rule.memory.text} ({about})", *(f"It would replace: {text}" for text in rule.replaces)]
        table(None, zip([f"{'-' if is_saved else number:>4}", *[""] * len(rule.replaces)], lines, strict=True))
    say("" if found.rules else "No rule was found.")


def _ask_which(count: int) -> list[int]:
    while True:
        answer = typer.prompt("Keep which? (a)ll, (n)one for now, or numbers such as 1 3 5-8", default="n")
        if (numbers := chosen_numbers(answer, count)) is not None:
            return numbers
        note(f"Type a, n, or numbers from 1 to {count}.")


def chosen_numbers(answer: str, count: int) -> list[int] | None:
    """None if the answer cannot be read."""
    answer = re.sub(r"\s*[-–~]\s*", "-", unicodedata.normalize("NFKC", answer).strip().lower())
    if answer in ("", "n", "no", "none"):
        return []
    numbers: set[int] = set()
    for part in [f"1-{count}"] if answer in ("a", "all") else re.findall(r"[^\s,、]+", answer):
        if not (match := re.fullmatch(r"(\d{1,6})(?:-(\d{1,6}))?", part)):
            return None
        first, last = int(match[1]), int(match[2] or match[1])
        if not 1 <= first <= last <= count:
            return None
        numbers.update(range(first, last + 1))
    return sorted(numbers)


def _keep(rule: transfer.PastRule) -> bool:
    try:
        call(REVIEW_APPROVE, ApproveParams(id=rule.memory.id, cwd=rule.project, scope=rule.memory.scope))
    except NotFoundError as error:
        # Decided elsewhere in the meantime.
        note(str(error))
        return False
    return True
