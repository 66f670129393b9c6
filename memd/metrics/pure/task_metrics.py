"""How turns and commands add up to a task's outcome, time, interruptions and rework."""

from dataclasses import replace
from datetime import datetime

from memd.core.digests import hex_digest
from memd.core.tasks import Attempt, Failures, OpenTurn, TaskMetrics, TaskOutcome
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
    return hex_digest("\0".join(parts), 6)


def begin_turn(
    metrics: TaskMetrics, key: str, prompt_key: str, at: datetime, *, by_user: bool, corrects: bool
) -> TaskMetrics:
    """Stopping a turn in order to correct it is one interruption, not two."""
    turn = metrics.turn
    if turn and key and turn.key == key:
        return _interrupted(metrics, corrects)
    if turn and turn.prompt_key == prompt_key and turn.last_active == turn.started and not turn.model_failed:
        return metrics
    stopped = bool(turn and by_user and not turn.model_failed)
    metrics = _interrupted(_cut_short(metrics), stopped or (corrects and bool(turn or metrics.task.turns)))
    return replace(metrics, turn=OpenTurn(key, prompt_key, at, at, metrics.failures))


def take_step(metrics: TaskMetrics, step: Step, at: datetime) -> TaskMetrics:
    if metrics.turn is None:
        return metrics
    turn = replace(metrics.turn, last_active=at, model_failed=False)
    return replace(metrics, turn=turn, failures=_after(metrics.failures, step, salt=metrics.task.id))


def fail_model(metrics: TaskMetrics, at: datetime) -> TaskMetrics:
    return replace(metrics, turn=replace(metrics.turn, last_active=at, model_failed=True)) if metrics.turn else metrics


def end_turn(metrics: TaskMetrics, at: datetime) -> TaskMetrics:
    return _closed(metrics, at, "success")


def end_conversation(metrics: TaskMetrics) -> TaskMetrics:
    return _interrupted(_cut_short(metrics), bool(metrics.turn and not metrics.turn.model_failed))


def _cut_short(metrics: TaskMetrics) -> TaskMetrics:
    """Nobody says when such a turn stopped, so its time runs to its last sign of life."""
    turn = metrics.turn
    return _closed(metrics, turn.last_active, "failed" if turn.model_failed else "partial") if turn else metrics


def _closed(metrics: TaskMetrics, at: datetime, outcome: TaskOutcome) -> TaskMetrics:
    if metrics.turn is None:
        return metrics
    task = replace(
        metrics.task,
        ended=max(at, metrics.task.ended),
        outcome="failed" if metrics.failures.unfixed else outcome,
        turns=metrics.task.turns + 1,
        active_seconds=(metrics.task.active_seconds or 0) + max((at - metrics.turn.started).total_seconds(), 0),
        interruptions=metrics.task.interruptions or 0,
        rework=metrics.failures.rework,
    )
    return replace(metrics, task=task, turn=None)


def _interrupted(metrics: TaskMetrics, happened: bool) -> TaskMetrics:
    return replace(metrics, task=replace(metrics.task, interruptions=(metrics.task.interruptions or 0) + happened))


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
