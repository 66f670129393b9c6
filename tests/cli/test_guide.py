"""The guide and the READMEs, played from top to bottom: memd must answer as they print."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path
from uuid import uuid4

import pytest

from tests.harness import Forks, git, make_repo

PROJECT = Path(__file__).parents[2]
HOSTS = {"Claude Code": "claude-code", "Codex": "codex"}
USER = ("you", "你")
ID = re.compile(r"\b((?:[a-z]+-){3,})[a-z0-9]{6}\b")
VARYING = {ID: r"\1", r"shop-[0-9a-f]{8}": "shop", r"\d{4}-\d\d-\d\dT[\d:]+Z": "TIME", r"\d+ min ago": "lately"}


def steady(text):
    for pattern, stand_in in VARYING.items():
        text = re.sub(pattern, stand_in, text)
    return " ".join(text.split())


def assert_reads(real, printed):
    """`…` stands for any text."""
    pattern = ".*".join(re.escape(part.strip()) for part in steady(printed).split("…"))
    assert re.fullmatch(pattern, steady(real)), f"The page has:\n{printed}\nmemd said:\n{real}"


class Reader:
    def __init__(self, daemon):
        self.daemon, self.repo = daemon, make_repo(daemon.folder / "code/shop")
        git(self.repo, "commit", "--allow-empty", "-m", "Start")

    def run(self, command):
        command = ID.sub(lambda found: self.real_id(found[1]), command)
        program, *words = shlex.split(command)
        assert program == "memd"
        done = subprocess.run(
            [Forks.memd, *words],
            env=self.daemon.env | {"PYTHONUNBUFFERED": "1"},
            cwd=self.repo,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert done.returncode == 0, done.stdout
        return done.stdout.replace(str(self.daemon.folder), "/home/me")

    def real_id(self, stem):
        listed = json.dumps([self.daemon.call(method, cwd=self.repo) for method in ("list", "review.list")])
        return re.search(rf'"id": "({stem}\w+)"', listed)[1]

    def hook(self, host, session, event, **fields):
        payload = {"hook_event_name": event, "session_id": session, "cwd": str(self.repo)} | fields
        command = [sys.executable, "-I", "-S", PROJECT / "clients/hook.py", host]
        return json.loads(
            subprocess.check_output(command, input=json.dumps(payload), env=self.daemon.env, text=True) or "{}"
        )

    def converse(self, text):
        lines = re.findall(r"^(\S.*?) → (.*?): +(.*(?:\n .*)*)", text, re.MULTILINE)
        host, session, replies, answer = HOSTS[lines[0][1]], str(uuid4()), [], "Done."

        def send(event, **fields):
            replies.append(self.hook(host, session, event, **fields))

        def end_turn():
            send("Stop", last_assistant_message=answer)
            # The daemon learns in the background, and a person would take longer to type than that.
            self.daemon.call("distill", session=session, cwd=self.repo)

        send("SessionStart", source="startup")
        for number, (speaker, hearer, words) in enumerate(lines):
            if speaker in USER:
                if number:
                    end_turn()
                send("UserPromptSubmit", prompt=words)
            elif speaker == "memd":
                assert_reads(told_user(replies) if hearer in USER else told_agent(replies), words)
                replies.clear()
            elif hearer == "shell":
                replies.clear()
                send("PreToolUse", tool_name="Bash", tool_input={"command": words})
            elif hearer == "file":
                (self.repo / words).write_text("pass\n")
                patch = f"*** Begin Patch\n*** Add File: {words}\n+pass\n*** End Patch"
                send("PostToolUse", tool_name="apply_patch", tool_input={"command": patch}, tool_response="Success")
            else:
                answer = words
        end_turn()
        send("SessionEnd")


def told_user(replies):
    return " ".join(reply.get("systemMessage", "") for reply in replies)


def told_agent(replies):
    outputs = [reply.get("hookSpecificOutput", {}) for reply in replies]
    return " ".join(each.get("additionalContext", "") + each.get("permissionDecisionReason", "") for each in outputs)


def test_the_guide_shows_what_memd_says(daemon):
    reader, page = Reader(daemon), (PROJECT / "docs/guide.md").read_text()
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    assert {language for language, _ in blocks} == {"console", "text"}
    for language, block in blocks:
        if language == "text":
            reader.converse(block)
            continue
        for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            command, _, printed = step.partition("\n")
            assert_reads(reader.run(command), printed)


@pytest.mark.parametrize("name", ["README.md", "README.zh.md"])
def test_the_readme_shows_a_real_exchange(daemon, name):
    reader, page = Reader(daemon), (PROJECT / name).read_text()
    reader.run(re.search("`(memd guard add .*?)`", page)[1])
    for conversation in re.search("```text\n(.*?)```", page, re.DOTALL)[1].split("\n\n"):
        reader.converse(conversation)


@pytest.mark.parametrize("printed", ["It would pass.", "It would be", "… stopped: Ask. …and more"])
def test_other_output_is_noticed(printed):
    with pytest.raises(AssertionError):
        assert_reads("It would be stopped: Ask.", printed)
