"""The simple commands inside a shell command line, as the programs see them."""

import re

# These only look. Their failure is an answer, and their arguments are mostly patterns or folders.
LOOKING = frozenset({"grep", "rg", "ag", "find", "fd", "ls", "test", "[", "which", "diff", "cmp", "wc", "echo", "cd"})
_MOST_CHARS = 10_000
_MOST_COMMANDS = 50
# shlex gives up at an unbalanced quote, and cannot tell a quoted ";" from a real one.
_TOKEN = re.compile(
    r"""(?P<skip>\\\n|(?<!\S)\#[^\n]*|\d?[<>]&\d?-?)"""
    r"""|(?P<end>\$\(|[;&|()`\n]+)"""
    r"""|(?P<word>(?:"(?:[^"\\]|\\.)*+"|'[^']*'|\\.|\$(?!\()|[^\s;&|()`<>"'\\$])+)""",
    re.DOTALL,
)
_QUOTED = re.compile(r""""((?:[^"\\]|\\.)*+)"|'([^']*)'|\\(.)""", re.DOTALL)
_HEREDOC = re.compile(r"""(?<!<)<<-?\s?['"]?(\w+)['"]?([^\n]*)\n(?:.*?\n)??[ \t]*\1(?=\n|$)""", re.DOTALL)
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_KEYWORDS = frozenset({"if", "then", "elif", "else", "do", "while", "until", "!", "{", "}"})
_SHELLS = frozenset({"sh", "bash", "zsh", "dash"})
# Programs that run the rest of the line, each with its options that take a value.
_RUNNERS: dict[tuple[str, ...], tuple[str, ...]] = {
    ("sudo",): ("-u", "-g", "-C", "-D"),
    ("doas",): ("-u",),
    ("env",): ("-u", "-C"),
    ("nice",): ("-n",),
    ("timeout",): ("-s", "-k"),
    ("xargs",): ("-n", "-P", "-I", "-L", "-d"),
    ("watch",): ("-n",),
    ("npx",): ("-p",),
    ("uv", "run"): ("--with", "--project", "--python", "--group", "--extra"),
    ("python", "-m"): (),
    **{(name,): () for name in ("time", "nohup", "exec", "command", "bunx", "uvx")},
    **{(name, "run"): () for name in ("poetry", "pipenv", "pdm", "pipx")},
    **{(name, "exec"): () for name in ("npm", "pnpm", "yarn", "bundle")},
    **{(name, "dlx"): () for name in ("pnpm", "yarn")},
}


def simple_commands(line: str) -> list[list[str]]:
    """`cd x && sudo A=1 /bin/npm i` gives `cd x`, the sudo line and `npm i`."""
    found: list[list[str]] = []
    words: list[str] = []
    for token in _TOKEN.finditer(_HEREDOC.sub(r"\2", line[:_MOST_CHARS], count=4) + "\n"):
        if token["word"]:
            words.append(_QUOTED.sub(lambda quoted: quoted[1] or quoted[2] or quoted[3] or "", token["word"]))
        elif token["end"] and len(found) < _MOST_COMMANDS:
            found += _unwrapped(words)
            words = []
    return found


def program_name(word: str) -> str:
    return re.sub(r"^(python|pip)[\d.]+$", r"\1", word.rpartition("/")[2])


def _unwrapped(words: list[str]) -> list[list[str]]:
    found: list[list[str]] = []
    while len(found) < 8:
        start = next((i for i, word in enumerate(words) if word not in _KEYWORDS and not _ASSIGNMENT.match(word)), None)
        if start is None:
            break
        words = [program_name(words[start]), *words[start + 1 :]]
        found.append(words)
        if words[0] in _SHELLS and len(words) > 2 and words[1].startswith("-") and "c" in words[1]:
            return found + simple_commands(words[2])
        runner = next((key for key in (tuple(words[:2]), tuple(words[:1])) if key in _RUNNERS), None)
        if not runner:
            break
        words = words[len(runner) :]
        while words and (words[0].startswith("-") or words[0][:1].isdigit()):
            words = words[2:] if words[0] in _RUNNERS[runner] else words[1:]
    return found
