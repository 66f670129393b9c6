"""The readers of rule files, guards, shell lines and a model's findings."""

import shlex
from contextlib import suppress
from datetime import UTC, datetime

from hypothesis import given

from memd.core.errors import FormatError, LimitError, MemdError
from memd.core.guard import Guard
from memd.core.turns import Turn
from memd.guards.pure.matching import Matcher, Target, steps_of
from memd.guards.pure.proposals import proposed_guard
from memd.learning.pure.batches import Excerpt
from memd.learning.pure.findings import verified
from memd.sources.pure import rule_file
from memd.store.pure import memory_file
from memd.text.guard_patterns import problem_of
from tests.fuzz.damage import damaged_bytes, damaged_json, texts

RULES = """---
globs: ["web/**/*.{ts,tsx}"]
description: The web client
---
# Web

See @docs/style.md.

## Never
1. Use npm.
   - Not even `npx`.
2、不要改 dist/。

<important if="testing">
| Task | Command |
|---|---|
| Test | `pnpm test` |
</important>

**Builds**
```sh
pnpm build
```
""".encode()
GUARDED = b"""---
guard:
  action: ask
  commands: [git push --force, "npm *"]
  paths:
    - dist/**
  unless: [npm view]
---

Never force a push.
"""
LINE = b"""cd web && X=$(sed -i s/a/b/ dist/a.js) sudo -u me sh -c 'git push -f' 2>&1 | tee "$HOME/log" <<END
`rm -r dist`
END
for f in {a,b}; do case $f in a) cp -t dist $f;; esac; done; g() { python -c "open('x','w')"; }"""
PROMPT = "No, always use pnpm here, never npm. 以后用中文回答。"
FINDING = {"rule": "Use pnpm.", "quote": "always use pnpm here", "kind": "convention", "cues": ["add"], "sure": True}


def matches(guard, line):
    matcher = Matcher({"g": guard}, everywhere=False)
    steps = steps_of(line, None)
    return [found for step in steps for found in matcher.matches(step, lambda write: [Target(write.path, True)])]


@given(damaged_bytes(RULES))
def test_each_rule_of_a_damaged_file_has_text_and_a_line_in_it(data):
    content = data.decode(errors="replace").replace("\r", "\n")
    with suppress(FormatError):
        parsed = rule_file.parse(content)
        assert all(rule.memory.text.strip() for rule in parsed.rules)
        assert all(1 <= each.line <= content.count("\n") + 1 for each in (*parsed.rules, *parsed.includes))


@given(damaged_bytes(GUARDED))
def test_a_guard_that_can_be_read_can_be_written_back_and_enforced(data):
    try:
        memory = memory_file.parse("a", data)
    except MemdError:
        return
    if memory.guard and not memory.guard.problem:
        assert memory_file.parse("a", memory_file.render(memory)).guard == memory.guard
        assert matches(memory.guard, "") == []


@given(damaged_bytes(LINE).map(lambda data: data.decode(errors="replace")) | texts)
def test_whatever_follows_a_guarded_command_does_not_hide_it(rest):
    with suppress(LimitError):
        assert matches(Guard(commands=("npm publish",), paths=("dist/**",)), f"npm publish\n{rest}")[0].id == "g"


@given(texts.filter(lambda text: "\0" not in text))
def test_a_quoted_command_is_only_text(text):
    assert matches(Guard(commands=("npm publish",)), shlex.join(["echo", f"{text}; npm publish"])) == []


@given(texts, texts)
def test_a_proposed_guard_is_well_formed(command, path):
    for text in (f"Never run `git {command}`.", f"Do not edit `{path}`.", f"不要修改 {path}", f"Never {command}"):
        assert (guard := proposed_guard(text)) is None or not problem_of(guard)


@given(damaged_json(FINDING))
def test_a_finding_is_dropped_or_quotes_the_user(finding):
    turn = Turn("k", datetime(2030, 1, 7, tzinfo=UTC), PROMPT, "")
    found = verified(finding, [Excerpt(turn, None, ())])
    assert isinstance(found, str) or found.memory.evidence[0] in PROMPT
