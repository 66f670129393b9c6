"""How turns and commands add up to a task's outcome, time, interruptions and rework."""

import hashlib
from dataclasses import replace
from datetime import datetime

from memd.core.tasks import Attempt, Failures, OpenTurn, Outcome, Tally
from memd.core.turns import Step
from memd.text.shell import LOOKING, program_name, simple_commands

_MOST_UNFIXED = 20
_MOST_WORDS = 40
_INTERRUPTED = 130
_NOT_RUN = (126, 127)
_LOOKS = LOOKING | {"cat", "head", "tail", "sed", "awk", "less", "stat", "file", "pwd", "tree", "type", "ps", "true"}
_GIT_LOOKS = frozenset({"status", "diff", "log", "show", "grep", "blame", "branch", "rev-parse", "ls-files"})
_CHECKERS = frozenset(
    "pytest unittest tox nox jest vitest mocha rspec phpunit ctest tsc mypy pyright ruff eslint make ninja".split()  # noqa: SIM905
)
_CHECKING = frozenset({"test", "tests", "build", "check", "lint", "typecheck", "verify", "compile", "clippy", "vet"})
_NOT_CHECKING = frozenset({"git", "mkdir", "rm", "cp", "mv", "touch", "chmod"})


def digest(*parts: str) -> str:
    return hashlib.blake2b("\0".join(parts).encode(errors="replace"), digest_size=6).hexdigest()


def begin_turn(tally: Tally, key: str, prompt_key: str, at: datetime, *, by_user: bool, corrects: bool) -> Tally:
    """Stopping a turn in order to correct it is one interruption, not two."""
    turn = tally.turn
    if turn and key and turn.key == key:
        return _interrupted(tally, corrects)
    if turn and turn.prompt_key == prompt_key and turn.last_active == turn.started and not turn.model_failed:
        return tally
    stopped = bool(turn and by_user and not turn.model_failed)
    tally = _interrupted(_cut_short(tally), stopped or (corrects and bool(turn or tally.task.turns)))
    return replace(tally, turn=OpenTurn(key, prompt_key, at, at, tally.failures))


def take_step(tally: Tally, step: Step, at: datetime) -> Tally:
    if tally.turn is None:
        return tally
    turn = replace(tally.turn, last_active=at, model_failed=False)
    return replace(tally, turn=turn, failures=_after(tally.failures, step, salt=tally.task.id))


def fail_model(tally: Tally, at: datetime) -> Tally:
    return replace(tally, turn=replace(tally.turn, last_active=at, model_failed=True)) if tally.turn else tally


def end_turn(tally: Tally, at: datetime) -> Tally:
    return _closed(tally, at, "success")


def end_conversation(tally: Tally) -> Tally:
    return _interrupted(_cut_short(tally), bool(tally.turn and not tally.turn.model_failed))


def _cut_short(tally: Tally) -> Tally:
    """Nobody says when such a turn stopped, so its time runs to its last sign of life."""
    turn = tally.turn
    return _closed(tally, turn.last_active, "failed" if turn.model_failed else "partial") if turn else tally


def _closed(tally: Tally, at: datetime, outcome: Outcome) -> Tally:
    if tally.turn is None:
        return tally
    task = replace(
        tally.task,
        ended=max(at, tally.task.ended),
        outcome="failed" if tally.failures.unfixed else outcome,
        turns=tally.task.turns + 1,
        active_seconds=(tally.task.active_seconds or 0) + max((at - tally.turn.started).total_seconds(), 0),
        interruptions=tally.task.interruptions or 0,
        rework=tally.failures.rework,
    )
    return replace(tally, task=task, turn=None)


def _interrupted(tally: Tally, happened: bool) -> Tally:
    return replace(tally, task=replace(tally.task, interruptions=(tally.task.interruptions or 0) + happened))


def _after(failures: Failures, step: Step, salt: str) -> Failures:
    """A failed check stands until it passes. Any other failure was exploration if the work then got on."""
    unfixed = failures.unfixed
    if step.tool == "edit" and not step.exit_code:
        return replace(failures, unfixed=tuple(old for old in unfixed if old.check or old.repeated))
    if step.tool != "shell" or step.exit_code in (None, _INTERRUPTED) or not (new := _attempt(step, salt)):
        return failures
    others = tuple(old for old in unfixed if not _is_retry(old, new))
    if step.exit_code:
        again = len(others) < len(unfixed)
        return Failures((*others, replace(new, repeated=again))[-_MOST_UNFIXED:], failures.rework + again)
    # A pipe or `|| true` reports another command's status.
    if new.check and "|" in step.command:
        return failures
    return replace(failures, unfixed=tuple(old for old in others if old.check or (old.repeated and not new.check)))


def _is_retry(old: Attempt, new: Attempt) -> bool:
    return old.words <= new.words or (bool(old.check) and old.check == new.check)


def _attempt(step: Step, salt: str) -> Attempt | None:
    """None for a command that only looks."""
    commands = [[program_name(words[0]), *words[1:]] for words in simple_commands(step.command) if words]
    working = [words for words in commands if not _only_looks(words)]
    if not working:
        return None
    # A checker that is not installed has checked nothing.
    check = "" if step.exit_code in _NOT_RUN else next(filter(None, map(_check, reversed(working))), "")
    words = [word for command in working for word in command][:_MOST_WORDS]
    return Attempt(frozenset(digest(salt, word) for word in words), check and digest(salt, check))


def _only_looks(words: list[str]) -> bool:
    asks = "--help" in words or "--version" in words
    return asks or words[0] in _LOOKS or (words[0] == "git" and not _GIT_LOOKS.isdisjoint(words[1:2]))


def _check(words: list[str]) -> str:
    """`pytest` for `uv run pytest -x`, and `test` for both `npm test` and `pnpm run test:unit`."""
    names = [word.partition(":")[0] for word in words if not word.startswith("-")][:3]
    if words[0] in _NOT_CHECKING or "install" in names or "add" in names:
        return ""
    if words[0] == "make":
        names.reverse()
    return next((name for name in names if name in _CHECKERS or name in _CHECKING), "")
