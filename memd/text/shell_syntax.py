"""A command line as bash reads it: the simple commands in it, wherever they stand, with their quotes removed.

No library fits. shlex and bashlex give up on ordinary here-documents, and tree-sitter would bring C code that reads
agents' text into the daemon, yet leave the quotes and expansions to do. Broken syntax is read as far as it goes.
"""

import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass, field

from memd.core.deferred import deferred_pattern
from memd.core.errors import LimitError

MOST_NESTING = 32
LONGEST_PATH = 4096
_MOST_VALUES = 64
_MOST_STEPS = 200_000
_MOST_EXPANDED = 4_000_000

_BLANK = deferred_pattern(r"(?:[ \t\r]|\\\r?\n)*+(?:#[^\n]*+)?")
_REDIRECTION = deferred_pattern(r"(?:\d*+|&)(<<<|<<-?|<[&>]?|>[>&|]?)(?!\()")
_OPERATOR = deferred_pattern(r";;&?|;&|&&|\|[|&]?|[;&\n()]")
_PLAIN = deferred_pattern(r"""[^ \t\r\n;&|()<>"'`$\\]++""")
_QUOTED_TEXT = deferred_pattern(r"""(?:[^"`$\\]++|\\.?)++""", re.DOTALL)
_DOCUMENT_TEXT = deferred_pattern(r"(?:[^`$\\]++|\\.?)++", re.DOTALL)
_ESCAPE = deferred_pattern(r"""\\(?:([$`"\\])|\n)""")
_ANSI_ESCAPE = deferred_pattern(r"""\\([nt'"\\])""")
_VARIABLE = deferred_pattern(r"\$(?:([A-Za-z_]\w*+)|\{([A-Za-z_]\w*+)\})", re.ASCII)
_ANSI_QUOTED = deferred_pattern(r"\$'((?:[^'\\]|\\.)*+)'?", re.DOTALL)
_BACKQUOTED = deferred_pattern(r"`((?:[^`\\]|\\.)*+)`?", re.DOTALL)
_BRACES = deferred_pattern(r"\{([^{},]*+(?:,[^{},]*+)++)\}")
_ASSIGNMENT = deferred_pattern(r"([A-Za-z_]\w*+)\+?=(.*)", re.ASCII | re.DOTALL)
_CONTROLS = {"n": "\n", "t": "\t"}
_KEYWORDS = frozenset({"if", "then", "elif", "else", "fi", "do", "done", "while", "until", "!", "{", "}"})


@dataclass(slots=True)
class Simple:
    words: list[str] = field(default_factory=list)
    written: list[str] = field(default_factory=list)
    """The files that its output is redirected to."""
    read: list[str] = field(default_factory=list)
    input: str = ""
    """Its here-document or here-string."""
    piped_from: "Simple | None" = None
    folder: str = "."
    """Where it runs, after any `cd`. Relative to where the line began."""


@dataclass(slots=True)
class Shell:
    """What one command leaves for the next. A variable of a loop has several values."""

    folder: str = "."
    earlier: list[str] = field(default_factory=list)
    variables: dict[str, list[str]] = field(default_factory=dict)

    def child(self) -> "Shell":
        return Shell(self.folder, [], self.variables)


@dataclass(slots=True)
class Effort:
    """Shared by all that one line makes memd read."""

    steps: int = 0
    chars: int = 0

    def spend(self, depth: int, chars: int = 0) -> None:
        self.steps, self.chars = self.steps + 1, self.chars + chars
        if depth > MOST_NESTING or self.steps > _MOST_STEPS or self.chars > _MOST_EXPANDED:
            raise too_long()


def too_long() -> LimitError:
    return LimitError("The command is too long or too deeply nested to be read.", "Split it.")


def joined(folder: str, path: str) -> str:
    """One that begins with `~` or an unknown variable is not below the folder."""
    if len(folder) > LONGEST_PATH:
        raise too_long()
    if path.startswith("~") and posixpath.normpath(path)[0] != "~":
        return path
    return posixpath.normpath(path if path.startswith(("~", "$")) else posixpath.join(folder, path))


def read(text: str, shell: Shell, effort: Effort, depth: int = 0) -> list[Simple]:
    """In the order in which they would start. Raises LimitError."""
    reader = _Reader(text, shell, effort, depth, [])
    reader.commands(closed=False)
    return reader.found


class _Reader:
    def __init__(self, text: str, shell: Shell, effort: Effort, depth: int, found: list[Simple]) -> None:
        effort.spend(depth, len(text))
        self.text, self.shell, self.effort, self.depth, self.found = text, shell, effort, depth, found
        self.at = 0
        self._documents: list[tuple[Simple, str, bool, bool]] = []

    def commands(self, *, closed: bool) -> None:
        """Up to the end or, if `closed`, up to the bracket that closes them."""
        command, cases, in_pattern = Simple(), 0, False
        while (at := self._skip_blanks()) < len(self.text):
            self.effort.spend(self.depth)
            words = command.words
            if words[:1] == ["[["] and words[-1] != "]]" and self.text[at] in "<>&|()":
                self.at += 1
            elif redirection := _REDIRECTION.match(self.text, at):
                self._redirect(command, redirection)
            elif not (operator := _OPERATOR.match(self.text, at)):
                word = self._word()
                if not words and word == ["esac"] and cases:
                    cases, in_pattern = cases - 1, False
                elif words[:1] == ["case"] and len(words) > 1 and word == ["in"]:
                    command, cases, in_pattern = Simple(), cases + 1, True
                elif words[:1] in (["function"], ["time"]) and len(words) < 3 and "".join(word) in _KEYWORDS:
                    command = Simple()
                elif not in_pattern and (words or self.text[at : self.at] not in _KEYWORDS):
                    words += word
            elif operator[0] == "(" and not in_pattern:
                self._bracket(command)
            else:
                self.at, sign = operator.end(), operator[0]
                command = self._finish(command, sign)
                if sign == "\n":
                    self._read_documents(closed=closed)
                elif sign == ")" and closed and not in_pattern:
                    return
                in_pattern = sign != ")" and (in_pattern or (cases > 0 and sign in (";;", ";&", ";;&")))
        self._finish(command, "")

    def _skip_blanks(self) -> int:
        blank = _BLANK.match(self.text, self.at)
        self.at = blank.end() if blank else self.at
        return self.at

    def _bracket(self, command: Simple) -> None:
        if self.text.startswith("((", self.at) and self._is_arithmetic():
            self._skip_to_closing("(", ")")
        elif command.words not in ([], ["time"], ["time", "-p"]):
            # An array's values, or the brackets after a function's name.
            self._skip_to_closing("(", ")")
            command.words.clear()
        else:
            self.at += 1
            self._nested(lambda: self.commands(closed=True))

    def _is_arithmetic(self) -> bool:
        """`((1 + 2))`, as against `((cd x); ls)`."""
        depth = 0
        for at in range(self.at + 1, min(len(self.text), self.at + 1000)):
            depth += {"(": 1, ")": -1}.get(self.text[at], 0)
            if not depth:
                return self.text[at + 1 : at + 2] == ")"
        return False

    def _nested(self, work: Callable[[], object]) -> None:
        outer, self.shell, self.depth = self.shell, self.shell.child(), self.depth + 1
        self.effort.spend(self.depth)
        work()
        self.shell, self.depth = outer, self.depth - 1

    def _finish(self, command: Simple, sign: str) -> Simple:
        """Returns the next command, empty so far."""
        has_document = self._documents and self._documents[-1][0] is command
        if not (command.words or command.written or command.read or has_document):
            return Simple(piped_from=command.piped_from if sign == "\n" else None)
        command.folder = self.shell.folder
        self.found.append(command)
        if sign not in ("|", "|&", "&") and not command.piped_from:
            self._take_effect(command.words)
        return Simple(piped_from=command if sign in ("|", "|&") else None)

    def _take_effect(self, words: list[str]) -> None:
        shell = self.shell
        match words:
            case ["popd", *_] | ["cd", "-"]:
                shell.folder = shell.earlier.pop() if shell.earlier else shell.folder
            case ["cd" | "pushd", *rest]:
                shell.earlier.append(shell.folder)
                shell.folder = joined(shell.folder, next((word for word in rest if not word.startswith("-")), "~"))
                self.effort.spend(self.depth, len(shell.folder))
            case ["for", name, "in", *values]:
                shell.variables = shell.variables | {name: values[:_MOST_VALUES] or [""]}
            case _:
                given = words[1:] if words[:1] in (["export"], ["local"], ["readonly"]) else words
                if all(matches := [_ASSIGNMENT.fullmatch(word) for word in given]):
                    self.effort.spend(self.depth, len(shell.variables))
                    shell.variables = shell.variables | {match[1]: [match[2]] for match in matches if match}

    def _redirect(self, command: Simple, redirection: re.Match[str]) -> None:
        self.at, sign = redirection.end(), redirection[1]
        start = self._skip_blanks()
        target = self._word() if start < len(self.text) and not _OPERATOR.match(self.text, start) else []
        if sign in ("<<", "<<-") and target:
            is_quoted = any(quote in self.text[start : self.at] for quote in "'\"\\")
            self._documents.append((command, target[0], is_quoted, sign == "<<-"))
        elif sign == "<<<":
            command.input = " ".join(target)
        elif not (sign.endswith("&") and "".join(target).rstrip("-0123456789") == ""):
            (command.written if ">" in sign else command.read).extend(target)

    def _read_documents(self, *, closed: bool) -> None:
        documents, self._documents = self._documents, []
        for command, delimiter, is_quoted, is_indented in documents:
            # Inside `$(`, bash also takes a delimiter that the closing bracket follows.
            indent, bracket = r"\t*+" * is_indented, r"|\)" * closed
            ending = rf"^{indent}{re.escape(delimiter[:200])}(?=\r?${bracket})"
            end = re.compile(ending, re.MULTILINE).search(self.text, self.at)
            command.input = self.text[self.at : end.start() if end else None]
            self.at = end.end() if end else len(self.text)
            if not is_quoted:
                self._inner(command.input)._document()

    def _document(self) -> None:
        while self.at < len(self.text):
            self.effort.spend(self.depth)
            if text := _DOCUMENT_TEXT.match(self.text, self.at):
                self.at = text.end()
            else:
                self._expansion()

    def _inner(self, text: str) -> "_Reader":
        return _Reader(text, self.shell.child(), self.effort, self.depth + 1, self.found)

    def _word(self) -> list[str]:
        """Braces and variables may make several of one."""
        start, values, splits = self.at, [""], False
        while self.at < len(self.text):
            char = self.text[self.at]
            if plain := _PLAIN.match(self.text, self.at):
                self.at, more = plain.end(), _without_braces(plain[0])
            elif char == "'":
                end = self.text.find("'", self.at + 1)
                more, self.at = [self.text[self.at + 1 : end if end > 0 else None]], end + 1 or len(self.text)
            elif char == '"':
                self.at += 1
                more = self._quoted()
            elif ansi := _ANSI_QUOTED.match(self.text, self.at):
                self.at, more = ansi.end(), [_ANSI_ESCAPE.sub(lambda sign: _CONTROLS.get(sign[1], sign[1]), ansi[1])]
            elif char == "\\":
                self.at, more = self.at + 2, [self.text[self.at + 1 : self.at + 2].strip("\n")]
            elif char in "$`" or self.text.startswith(("<(", ">("), self.at):
                more = self._expansion()
                if not is_assignment(values[0]):
                    # No argument can hold a NUL, so that marks where the word falls apart.
                    splits, more = True, [re.sub(r"[ \t\n]+", "\0", each) for each in more]
            else:
                break
            values = self._product(values, more)
        self.at = max(self.at, start + 1)
        return [part for value in values for part in value.split("\0") if part] if splits else values

    def _quoted(self) -> list[str]:
        values = [""]
        while self.at < len(self.text) and self.text[self.at] != '"':
            if text := _QUOTED_TEXT.match(self.text, self.at):
                self.at, more = text.end(), [_ESCAPE.sub(r"\1", text[0])]
            else:
                more = self._expansion()
            values = self._product(values, more)
        self.at += 1
        return values

    def _product(self, values: list[str], more: list[str]) -> list[str]:
        product = [value + each for value in values for each in more][:_MOST_VALUES]
        self.effort.spend(self.depth, sum(map(len, more)) * len(values) + len(product[0]) // 100)
        return product

    def _expansion(self) -> list[str]:
        """What only running the line would tell stays as a word that begins with `$`."""
        start = self.at
        if variable := _VARIABLE.match(self.text, start):
            self.at, name = variable.end(), variable[1] or variable[2]
            return self.shell.variables.get(name) or [{"HOME": "~", "PWD": "."}.get(name, f"${name}")]
        if quoted := _BACKQUOTED.match(self.text, start):
            self.at = quoted.end()
            self._inner(re.sub(r"\\([`\\$])", r"\1", quoted[1])).commands(closed=False)
            return ["$_"]
        self.at += 1
        if self.text.startswith("{", self.at):
            self._nested(lambda: self._skip_to_closing("{", "}"))
        elif self.text.startswith("((", self.at) and self._is_arithmetic():
            self._nested(lambda: self._skip_to_closing("(", ")"))
        elif self.text.startswith("(", self.at):
            self.at += 1
            self._nested(lambda: self.commands(closed=True))
        else:
            return ["$"]
        return ["." if self.text[start : self.at] == "$(pwd)" else "$_"]

    def _skip_to_closing(self, opening: str, closing: str) -> None:
        """Only substitutions run in here."""
        depth = 0
        while self.at < len(self.text):
            self.effort.spend(self.depth)
            char = self.text[self.at]
            if char in "$`":
                self._expansion()
                continue
            self.at += 1 + (char == "\\")
            if char == '"':
                self._quoted()
            elif char == "'" and opening == "(":
                self.at = self.text.find("'", self.at) + 1 or len(self.text)
            elif not (depth := depth + (char == opening) - (char == closing)):
                return


def is_assignment(word: str) -> bool:
    return bool(_ASSIGNMENT.match(word))


def _without_braces(text: str) -> list[str]:
    if "{" not in text or len(text) > 1000 or not (braces := _BRACES.search(text)):
        return [text]
    rest = _without_braces(text[braces.end() :])
    return [text[: braces.start()] + each + tail for each in braces[1].split(",") for tail in rest][:_MOST_VALUES]
