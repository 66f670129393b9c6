"""Which scripts and symbols a file defines. To have existed takes a definition; to be there still takes less."""

import json
import re

MANIFESTS = {
    "script": ("package.json",),
    "target": ("Makefile", "makefile", "GNUmakefile", "Makefile.*", "*.mk"),
    "recipe": ("justfile", "Justfile", ".justfile", "*.just"),
}
CODE = tuple(f"!*.{ending}" for ending in ("md", "mdx", "rst", "txt", "adoc", "lock", "map", "min.js", "jsonl"))
"""A changelog goes on naming what the code has lost."""
WORD = re.compile(r"\w+", re.ASCII)

_DEFINITION = re.compile(
    r"""^\s*(?:(?:export|default|declare|pub(?:\(\w+\))?|public|private|protected
      |internal|static|final|abstract|async|data)\ )*
      (?:(?:def|class|function\*?|fn|fun|func(?:\ \([^)]*\))?|struct|enum|trait|interface|type|module|\#define)\ (\w+)
        | (?:const|let|var|val)\ (\w+))
    | ^(\w+)(?::[^=]+)?\ =\ | ^\s*(\w+)\([^()]*\)(?::\ [^{=]+)?\ ?\{
    | ^\s*(?:public|private|protected|static)\ [\w<>\[\],*\ ]*?(\w+)\(""",
    re.ASCII | re.VERBOSE,
)
_RULE = re.compile(r"^([^\s#:=][^#:=\n]*)::?(?![:=])", re.MULTILINE)
_RECIPE = re.compile(r"^(?:(?:alias|mod\??) ([\w-]++)|@?([\w-]++)(?: [^:\n]*+)?:(?!=))", re.MULTILINE)
_ASSIGNED = re.compile(r"^\w+ *[:+?]*=(.*)", re.MULTILINE)
_LINE_CHARS = 300


def defined_symbol(line: str) -> str:
    match = _DEFINITION.match(line[:_LINE_CHARS])
    return match[match.lastindex or 0] if match else ""


def defined_scripts(kind: str, text: str) -> set[str]:
    if kind == "target":
        return {name for names in _RULE.findall(text.replace("\\\n", " ")) for name in names.split()}
    if kind == "recipe":
        return {alias or name for alias, name in _RECIPE.findall(text)}
    return _keys(text, "scripts") or set()


def runnable(kind: str, text: str) -> set[str]:
    """Globs for all that might still run: pattern rules, targets listed in variables, dependencies' programs."""
    if kind == "target":
        rules = defined_scripts(kind, text)
        if any("$" in rule for rule in rules):
            rules |= {name for names in _ASSIGNED.findall(text.replace("\\\n", " ")) for name in names.split()}
        return {rule.replace("%", "*") for rule in rules}
    if kind == "recipe":
        return defined_scripts(kind, text)
    found = _keys(text, "scripts", "dependencies", "devDependencies")
    return {"*"} if found is None else found


def _keys(text: str, *sections: str) -> set[str] | None:
    """None for a package.json that is broken, as in the middle of a merge."""
    try:
        package = json.loads(text.removeprefix("\ufeff"))
        return {name for section in sections for name in package.get(section, {})}
    except (ValueError, AttributeError, TypeError, RecursionError):
        return None
