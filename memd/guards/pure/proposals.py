"""The guard that a rule's own words suggest. The user sees it, with a preview, before it acts."""

import re
from collections.abc import Iterator

from memd.core.guard import Guard
from memd.guards.pure.commands import names, pattern_of
from memd.text.guard_patterns import problem_of
from memd.text.triggers import named_paths

_LONGEST_RULE = 600
_FORBIDS = re.compile(
    r"\b(?:never|do not|don['’]?t|must not|mustn['’]t|not allowed to|no more|avoid|instead of|rather than)\b"
    r"(?! (?:forget|know|think|see|understand|remember|care|mind|have|need)\b)"
    r"|(?:^|(?<=[,;(.] ))(?:no|not|stop)\b|禁止|严禁|不要(?!忘)|不得|不许|不准|不能|切勿|而不是"
    r"|(?<![特分区识类级个告])别(?![忘的人名])",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(
    r"`[^`]*`|([;；。!！?？:：\n—()（）]|\.(?:\s|$)|[,，] ?(?!or |`)| - "
    r"|\b(?:instead|because|since|but|always)\b|改用|而是|因为)",
    re.IGNORECASE,
)
_CONDITION = re.compile(
    r"\b(?:without|unless|until|before|after|when|while|if|except|on (?:mon|tues|wednes|thurs|fri|satur|sun)day)"
    r"|除非|未经|之前|没有|时",
    re.IGNORECASE,
)
_CHANGES = re.compile(
    r"\b(?:edit|modify|change|touch|delete|remove|(?:over)?write|alter|update|hand-edit)\w*|改|编辑|删|动|覆盖",
    re.IGNORECASE,
)
_PROGRAM = re.compile(
    r"(?<![\w./-])(?:npm|npx|pnpm|yarn|bun|pip3?|poetry|conda|cargo|dotnet|gradle|mvn|docker(?:-compose)?|podman|kubectl"
    r"|helm|terraform|sudo|rm|brew|apt(?:-get)?|gh|git(?= [a-z]))(?![\w/-]|\.\w)"
    r"(?: (?:install|add|remove|run|test|build|publish|update|upgrade|apply|destroy|delete|compose|down|prune|system"
    r"|push|commit|rebase|merge|reset|stash|checkout|clean|restore|tag|ci|pr"
    r"|--?[a-zA-Z][\w-]*|\.)(?![\w/]))*+",
    re.ASCII,
)
_CODE = re.compile(r"`([^`\n]{1,200})`")
_RUNS = re.compile(r"\b(?:run|execute|call|invoke)\b|运行|执行|跑", re.IGNORECASE)
_BRANCH = r"(main|master|develop|dev|trunk|production|prod|release|staging)\b"
_GIT = [
    (re.compile(wording, re.IGNORECASE | re.ASCII), command)
    for wording, command in (
        (r"force[- ]?push|push\w* (?:with )?(?:--)?force|强推|强制推送", "git push --force"),
        (r"--no-verify", "git commit --no-verify"),
        (r"\bamend", "git commit --amend"),
        # After another word, as in `docker push`, it is not git's.
        (
            r"(?:^\W*|\b(?:git|ever|or|and|to|auto\w*|directly|just)[ -]|[^ -~] ?)push(?:ing)?\b(?! notif| back)",
            "git push",
        ),
        (r"推送(?!通知|消息)|推到|推代码", "git push"),
        (r"\brebas(?:e|ing)\b|变基", "git rebase"),
    )
]
_BARE_COMMIT = re.compile(
    r"\W*+(?:(?:ever|auto\w*|git)[ -]|自动|擅自)?(?:commit(?: (?:anything|changes|code))?|提交(?:代码)?)\W*+",
    re.IGNORECASE,
)
_FOR_NOW = re.compile(r"\b(?:yet|for now|right now|this time|today)\b|[?？]|先[不别]|暂时|暂不|这次", re.IGNORECASE)
_COMMITS = re.compile(r"\b(?:commit|check in|stage)\b|提交", re.IGNORECASE)
_DOTFILE = re.compile(r"(?<![\w/.])\.[a-z][\w.-]*\w", re.ASCII)


def proposed_guard(text: str) -> Guard | None:
    """A prohibition with a condition asks, as only the user can tell whether that is met."""
    commands, paths, is_conditional, allowed = list[str](), list[str](), False, text
    for forbids in _FORBIDS.finditer(text if len(text) <= _LONGEST_RULE else ""):
        rest = text[forbids.end() :]
        clause = rest[: next((end.start() for end in _CLAUSE_END.finditer(rest) if end[1]), None)]
        allowed = allowed.replace(clause, " ") if clause else allowed
        sentence = re.split(r"[.。;；?？]\s*", text[: forbids.start()])[-1]
        if _FOR_NOW.search(_CODE.sub("", f"{sentence[-2:]}{forbids[0]}{rest[: len(clause) + 1]}")):
            continue
        condition = _CONDITION.search(_CODE.sub(lambda code: " " * len(code[0]), clause))
        clause = clause[: condition.start()] if condition else clause
        files = [*dict.fromkeys([*named_paths(clause), *_DOTFILE.findall(clause)])]
        found = [*_commands(clause, files)]
        changed = files if _CHANGES.search(clause) and not found else []
        commands, paths = commands + found, paths + changed
        is_conditional |= bool((found or changed) and (condition or _CONDITION.search(sentence)))
    guard = Guard("ask" if is_conditional else "deny", tuple(dict.fromkeys(commands)), tuple(dict.fromkeys(paths)))
    return None if problem_of(guard) or _stops_any(guard, re.sub(r"<([\w -]+)>", r"\1", allowed)) else guard


def _stops_any(guard: Guard, advice: str) -> bool:
    """As `pip` would, for "Use `.venv/bin/pip`, never the system pip"."""
    patterns = [*map(pattern_of, guard.commands)]
    others = [pattern_of(span) for span in _CODE.findall(advice) if not problem_of(Guard(commands=(span,)))]
    return any(names(pattern, other) for pattern in patterns for other in others)


def _commands(clause: str, files: list[str]) -> Iterator[str]:
    # Other code in a rule names a function or a type.
    spans = [
        span for span in _CODE.findall(clause) if _PROGRAM.match(span) or (_RUNS.search(clause) and "(" not in span)
    ]
    prose = _CODE.sub(" ", clause)
    named = [*spans, *(each for each in _PROGRAM.findall(prose) if each != "git")]
    git = next((command for wording, command in _GIT if wording.search(clause)), None)
    if git and not any(each.startswith("git ") for each in named):
        named.append(git)
    if not named and _COMMITS.search(prose):
        named = [f"git add {file}" for file in files] or (["git commit"] if _BARE_COMMIT.fullmatch(clause) else [])
    branches = re.findall(rf"(?<![a-z/-]){_BRANCH}", prose if spans else clause, re.ASCII) or ["main"] * (
        "主分支" in clause
    )
    for command in named:
        is_to_a_branch = command.startswith("git push") and branches
        yield from (f"{command} {branch}" for branch in branches) if is_to_a_branch else [command]
