"""Feeds repetitive text at two sizes to whatever reads users' text, and finds what grows faster than its input."""

import gc
import math
import time
from collections.abc import Iterator
from contextlib import suppress

from memd.core import sentences
from memd.core.errors import MemdError
from memd.core.memory import Memory
from memd.guards.pure.matching import steps_of
from memd.guards.pure.proposals import proposed_guard
from memd.hosts import codex
from memd.hosts.setup import json_text
from memd.learning.pure import lessons, statements, voice
from memd.memories.pure import appraisal
from memd.metrics.pure import baseline_file as baseline
from memd.resume.pure import going_on, record
from memd.skills.pure import skill_file
from memd.sources.pure import rule_file as rules
from memd.stale.pure import references
from memd.store.pure import capture_file, memory_file
from memd.sync.pure import merge
from memd.text import (
    frames,
    model_json,
    private_text,
    prompts,
    queries,
    relations,
    relative_dates,
    restatement,
    secrets,
    shell,
    terms,
    triggers,
)
from memd.text.includes import includes

UNITS = [
    *" \n\t\r\\\"'`*#<[({a1A.-_/:,!的。\u0301\xa0",
    *("a ", "a.", "a/", "a-", "a:", "a\n", "aA", "1.", "\n ", " \n", '\\"', "$(", "**/", "*a", "{a,b}", "a, ", "[,"),
    *("<<a\n", "<<a ", "<<", "sh -c ", "sudo -a ", "```", "`a b` ", "`a.py` ", "<!--", "- a\n", "a: b\n", "# a\n"),
    *("@a ", "a|", "a&&", "a;", "a>b ", "cd a;", "/* ", "//", "continue ", "继续"),
    *("**a**\n\n", "**a**\n- a\n\n", "a\n\n", "a:\n\n"),
    *("<private>", "<private></private>", "<memd-recall>", "<memd-a ", "<memd-a></memd-a>", "[project, id "),
    *("[global, , id x]\n", "### Then\n> a\n", "### Failed with status 1\n> a\n", "*** Add File: ", "\x1b[1"),
    *("password=", "password is ", "password: a1b2c3d4\n", "token=", "sk-", "eyJ", "://a:", "curl ", "mysql ", "密码"),
    *("cookie: a=", "bearer ", "basic ", "-----BEGIN PRIVATE KEY-----", "-----BEGIN PRIVATE KEY-----\n\n", "pwd='"),
    *(
        "always ",
        "never use a. ",
        "remember that ",
        "no, ",
        "use a not ",
        "不要",
        "以后",
        "记住：",
        "用a，",
        "for now ",
    ),
]
SMALL, FACTOR = 5000, 6
# Linear is 6 times and quadratic 36. Below the floor, noise decides.
MOST_GROWTH, FLOOR_SECONDS = 15, 0.03
# A cap on the input hides a quadratic pattern from the ratio, but not from the clock.
MOST_SECONDS = 0.4
# Thousands of bullets or commands are slow to parse, but meet no cap to hide behind.
UNCAPPED = {"rules", "steps"}


def _memory(text, **keys):
    return Memory(id="a", text=text, **keys)


def _patch(text):
    payload = {"hook_event_name": "PreToolUse", "tool_name": "apply_patch", "tool_input": {"command": text}}
    return codex.HOST.hooks.read(payload)


def _trigger(text):
    memory = _memory("a", paths=(text[:500],), commands=("a " + text[:498],))
    return triggers.best_trigger(memory, triggers.Action([["a", text]], [text])), triggers.trigger_keys(_memory(text))


def _objection(text):
    return lessons.objection(_memory(text[:500]), lessons.Evidence(text, f"a quote {text}"))


READERS = {
    "mask": secrets.mask,
    "keepable": lambda text: prompts.keepable(text, 8000),
    "own_words": lambda text: prompts.chat_command(prompts.own_words(f"memd{text}, id x")),
    "prompt_parts": queries.prompt_parts,
    "failure_query": queries.failure_query,
    "simple_commands": shell.simple_commands,
    "triggers": _trigger,
    "statements": lambda text: (statements.statements(text), statements.is_correction(text)),
    "relate": lambda text: (relations.relate(f"Use {text}x", f"Never use {text}y"), restatement.restates(text, text)),
    "references": lambda text: references.references(_memory(text)),
    "appraisal": lambda text: (appraisal.is_passing(text), appraisal.priority(_memory(text))),
    "lessons": _objection,
    "pastes": lambda text: voice.with_pastes_cut(text, 200),
    "private": lambda text: (private_text.without_private(text), private_text.with_blocks_blanked(text)),
    "dates": relative_dates.is_unanchored,
    "terms": terms.terms,
    "sentences": lambda text: (list(sentences.sentences(text)), sentences.first_sentence(text)),
    "inert": frames.inert,
    "capture": lambda text: list(
        capture_file.parse(f"## 2030-01-01T00:00Z <!-- turn:a -->\n### Failed with status 1\n{text}\n<!-- end -->")
    ),
    "hooks": _patch,
    "model replies": lambda text: (model_json.read_items(text, {"rule"}), model_json.read_numbered(text, {"1"})),
    "front matter": lambda text: memory_file.parse("a", f"---\ntags: {text}\n---\nText.".encode()),
    "merge": lambda text: merge.merge_memory(*(f"---\ntags: {end}{text}x\n---\n{text}".encode() for end in "abc")),
    "baseline": lambda text: baseline.manual_tasks(f"### 1. a{text}b\n- requirement: {text}x"),
    "skill": lambda text: skill_file.problems(f"---\n{text}\n---\n{text}"),
    "rules": rules.parse,
    "includes": lambda text: list(includes(text)),
    "steps": lambda text: steps_of(text, None),
    "proposals": lambda text: proposed_guard(f"Never run {text}"),
    "going on": lambda text: (going_on.asks_to_go_on(text, ["codex"], is_first=True), record.asked(text[:8000])),
    "settings files": json_text.without_comments,
}


def _seconds(reader, unit, size):
    text = unit * (size // len(unit)) + "x"
    # A full collection costs as much as all that the process holds, and falls on only some runs.
    gc.disable()
    try:
        began = time.process_time()
        with suppress(MemdError):
            reader(text)
        return time.process_time() - began
    finally:
        gc.enable()


def superlinear(names=READERS) -> Iterator[str]:
    for name in names:
        most_seconds = math.inf if name in UNCAPPED else MOST_SECONDS
        for unit in UNITS:
            large = _seconds(READERS[name], unit, SMALL * FACTOR)
            if large < FLOOR_SECONDS:
                continue
            small = _seconds(READERS[name], unit, SMALL)
            if large > min(most_seconds, MOST_GROWTH * small):
                large = min(large, _seconds(READERS[name], unit, SMALL * FACTOR)) if large < 1 else large
            if large > min(most_seconds, max(FLOOR_SECONDS, MOST_GROWTH * small)):
                yield f"{name} on {unit!r}: {small:.3f} s, and {large:.3f} s for {FACTOR} times as much"
