"""The files, scripts and symbols that a memory relies on. These are candidates: only history can confirm one."""

import re
from collections.abc import Iterator
from itertools import pairwise

from memd.core.memory import Memory
from memd.core.sentences import sentences
from memd.core.spaces import plain_spaces
from memd.stale.pure.history import Reference
from memd.text.shell import simple_commands

_TEXT_CHARS = 8000
_NAME_CHARS = 200
_MOST = 40
_MAY_NAME = re.compile(r"[`/\\_(]|\.\w|[a-z0-9][A-Z]|[A-Z][a-z]+file|npm|yarn|bun|make|just")
_URL = re.compile(r"(?<![\w+.-])(?:[a-z][\w+.-]*://|www\.|[\w.-]+@[\w.-]+)[!-_a-~]*", re.ASCII)
_SPAN = re.compile(r"`([^`\n]+)`")
_TOKEN = re.compile(r"[\w.~$@%{}<>*/\\\[\]+-]+(?:\(\))?", re.ASCII)
_FILE = re.compile(r"[^/]*\.[A-Za-z]\w{0,11}|[A-Z][a-z]+file")
_COMPOUND = re.compile(r"[A-Za-z0-9]_[A-Za-z0-9]|[a-z0-9][A-Z]|^_[A-Za-z]")
_IDENTIFIER = re.compile(r"[A-Za-z_]\w{3,}", re.ASCII)
# "make" is also a verb, so in prose it needs a word before it that announces a command.
_PROSE_COMMAND = re.compile(
    r"(?:\b(?:npm|pnpm|yarn|bun)|(?:\b(?:[Rr]un|[Uu]se|with|via) |[^\0-\x7f] ?|^\$ |^ *)\bmake|^ *(?:\$ )?just)"
    r"(?: [\w:=./@-]+){1,6}",
    re.ASCII | re.MULTILINE,
)
_BEFORE_PROGRAM = re.compile(r"^.*?(?=p?npm|yarn|bun|make|just)")
_SCRIPT = re.compile(r"\w[\w:.-]*", re.ASCII)
_BUILT_IN = re.compile(r"add|audit|ci|exec|i|info|init|install|link|list|pack|publish|remove|update|upgrade|version")
_TAKES_VALUE = frozenset({"-C", "-f", "-F", "--filter", "--prefix", "--cwd", "--dir", "--workspace", "workspace"})

_PAST = re.compile(
    r"""\b(?:remov(?:ed|al)|deleted|dropped|renamed|moved|replac(?:ed|es)|retired|deprecated|obsolete|gone|superseded
    |no\ longer|any\ ?more|used\ to|former(?:ly)?|previously|once\ (?:was|had|lived)|old|was|were|migrated|became
    |merged\ into|split\ into|got\ rid|switched|(?:is|are)\ now
    |(?:will|to|should|must)\ (?:be\ )?(?:delete|remove|rename)
    )\b|^\W*(?:delete|remove|rename|drop)\b|\s->\s|→
    |删|移除|去掉|废弃|弃用|作废|淘汰|下线|改名|更名|重命名|改为|改成|改用|换成|迁移|[移挪搬][到至]|取代|替[代换]|合并到|拆[分成]
    |不再|不存在|没有?了|以前|原[来先]|曾经|旧""",
    re.IGNORECASE | re.VERBOSE,
)
_FORBIDS = re.compile(
    r"""\b(?:never|not|no|nor|cannot|dont|avoid\w*|forbid\w*|prohibit\w*|banned|disallowed|stop|without|off.limits
    |instead\ of|rather\ than|stay\ away|keep\ out)\b|n['’]t\b
    |不[要用得能准许可应该是]|(?<![分特区级类识性个])别|勿|禁|避免|没有|无需|而非""",
    re.IGNORECASE | re.VERBOSE,
)
_POINTS_BACK = re.compile(
    r"\b(?:it|them|this|that|these|those|files?|folders?|director(?:y|ies)|edit|touch)\b|它|这|该|此|文件|目录", re.I
)
_WORD = re.compile(r"(?<![\w`./\\-])[A-Za-z'’]+(?![\w/\\(-]|[.:]\w)|[^\0-\x7f]|->|[\s,]", re.ASCII)


def references(memory: Memory, checkout: str = "") -> list[Reference]:
    """Without what the memory forbids or tells of as past. `checkout` makes absolute paths inside it count."""

    def local(text: str) -> str:
        return _URL.sub(" ", text.replace(f"{checkout}/", "./") if checkout else text)

    text = plain_spaces(memory.text[:_TEXT_CHARS])
    if not (memory.paths or memory.commands or _MAY_NAME.search(text)):
        return []
    paths = [found for path in memory.paths for found in _path(local(path))]
    commands = [found for command in memory.commands for found in _in_command(local(command))]
    relied_on: list[Reference] = []
    muted: list[Reference] = []
    previous: list[Reference] = []
    under_muted_heading = False
    for sentence in (part for whole in sentences(local(text)) for part in re.split(r"；|;\s", whole)):
        named, prose = _named(sentence), _prose(sentence)
        past, forbids = _PAST.search(prose), _FORBIDS.search(prose)
        if past or (under_muted_heading and re.match(r"[-*+`|\d]", sentence)):
            muted += named or [*previous, *paths, *commands]
        elif forbids:
            clause = max(prose.rfind(mark, 0, forbids.start()) for mark in ",，") + 1
            if forbids[0].lower() in ("instead of", "rather than", "without"):
                clause = forbids.start()
            muted += _named(sentence[clause:]) or named or commands
            if not named and _POINTS_BACK.search(prose):
                muted += [*previous, *paths]
        if sentence.endswith((":", "：")) or sentence.startswith("#"):
            under_muted_heading = bool(past or forbids)
        relied_on += named
        previous = named
    silent = {_last_part(reference) for reference in muted}
    found = dict.fromkeys([*relied_on, *paths, *commands])
    return [each for each in found if _last_part(each) not in silent and len(each.name) <= _NAME_CHARS][:_MOST]


def _last_part(reference: Reference) -> str:
    return reference.name.rpartition("/")[2]


def _prose(sentence: str) -> str:
    """With code blanked out in place, so that `no-cache.js` forbids nothing."""
    letters = [" "] * len(sentence)
    for word in _WORD.finditer(_SPAN.sub(lambda span: "`" * len(span[0]), sentence)):
        letters[word.start() : word.end()] = word[0].replace("\n", " ")
    return "".join(letters)


def _named(sentence: str) -> list[Reference]:
    found: list[Reference] = []
    for span in _SPAN.findall(sentence):
        whole_path = not span.isascii() or " " in span
        if whole_path and ("/" in span.split(" ")[0] or " " not in span) and _looks_like_path(span):
            found += _path(span)
        if " " in span:
            found += _in_command(span)
        if span.isascii():
            found += _in_words(span, quoted=" " not in span)
    prose = _SPAN.sub(" ` ", sentence)
    for command in _PROSE_COMMAND.findall(prose):
        words = _BEFORE_PROGRAM.sub("", command, count=1)
        found += _scripts(words.rstrip(".:").split(), first_only=True)
    return [*found, *_in_words(prose, quoted=False)]


def _in_words(text: str, *, quoted: bool) -> Iterator[Reference]:
    for token in _TOKEN.findall(text):
        word = token.rstrip(".")
        if word.startswith("**") and word.endswith("**"):
            word = word.strip("*")
        if "](" in text:
            word = word.strip("[]")
        if _looks_like_path(word):
            yield from _path(word)
        if "/" in word or "\\" in word:
            continue
        parts = word.removesuffix("()").split(".")
        if len(parts) > 1 and word[-1] != ")" and not _COMPOUND.search(parts[-1]):
            continue  # A file's name, whose stem is no symbol.
        marked = word.endswith("()") or (quoted and (f"{word}(" in text or word[:1].isupper()))
        if _IDENTIFIER.fullmatch(parts[-1]) and (marked or _COMPOUND.search(parts[-1])):
            yield Reference("symbol", parts[-1])


def _looks_like_path(word: str) -> bool:
    return "/" in word or "\\" in word or bool(_FILE.fullmatch(word))


def _path(written: str) -> Iterator[Reference]:
    """Of a glob, the folder that it starts from."""
    path = written.strip().replace("\\", "/")
    segments = [segment for segment in path.split("/") if segment not in ("", ".")]
    if re.match(r"[/~$%<!]|[A-Za-z]:", path) or {"..", ".memd", ".git"} & set(segments):
        return
    end = next((at for at, segment in enumerate(segments) if re.search(r"[*?{<$]", segment)), len(segments))
    if end:
        yield Reference("path", "/".join(segments[:end]))


def _in_command(line: str) -> Iterator[Reference]:
    for words in simple_commands(line):
        if any(word.startswith(("/", "~", "..", "$")) for word in words[1:]):
            return  # It may work in another project.
        yield from _scripts(words, first_only=False)
    for word in line.split():
        if _looks_like_path(word):
            yield from _path(word.strip("\"'").partition("::")[0])


def _scripts(words: list[str], *, first_only: bool) -> Iterator[Reference]:
    program = words[0]
    operands = [
        word
        for before, word in pairwise(words)
        if before not in _TAKES_VALUE and word not in _TAKES_VALUE and _SCRIPT.fullmatch(word)
    ]
    if not operands or any(word.startswith(("/", "..")) for word in words):
        return
    if program == "make":
        yield from (Reference("target", name) for name in operands[: 1 if first_only else None])
    elif program == "just":
        yield Reference("recipe", operands[0])
    elif program in ("npm", "pnpm", "yarn", "bun"):
        if operands[0] in ("run", "run-script"):
            yield from (Reference("script", name) for name in operands[1:2])
        elif operands[0] == "test" if program == "npm" else program != "bun" and not _BUILT_IN.fullmatch(operands[0]):
            yield Reference("script", operands[0])
