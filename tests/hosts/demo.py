"""`make demo`: real hosts share one memory. Each excerpt comes from a request that the scripted model received."""

import html
import re
import signal
import sys
import tempfile
import textwrap
from pathlib import Path

from tests.harness import Daemon, make_repo
from tests.hosts.interrupting import TASK, killed_at_work
from tests.hosts.model import Memd, Model, Say
from tests.hosts.story import REASON, REQUEST, RULE, RUNNERS


def heading(text):
    print(f"\n{text}\n{'-' * len(text)}")


def quote(text):
    for line in text.strip().splitlines():
        print(
            textwrap.fill(line, 110, break_on_hyphens=False, initial_indent="    | ", subsequent_indent="    |   ")
            or "    |"
        )


def frames(turn, tag):
    """Some hosts escape angle brackets."""
    return re.findall(f"<{tag}>.*?</{tag}>", html.unescape(turn.first.text), re.DOTALL)


def expect(holds, claim):
    if not holds:
        sys.exit(f"The demo expected {claim}.")


def show_recall(label, prompt, turn, *, wanted, earlier=0):
    """`earlier` injections are in the conversation's history already."""
    recalled = frames(turn, "memd-recall")[earlier:]
    print(f'  {label}: "{prompt}"')
    quote("\n".join(recalled) or "(memd added nothing to this prompt)")
    expect([REASON in frame for frame in recalled] == [True] * wanted, "the rule" if wanted else "no recall")


def tell(home, daemon, model):
    shop, blog = make_repo(home / "shop"), make_repo(home / "blog")
    hosts = {name: runner(home, model) for name, runner in RUNNERS.items()}
    claude, codex = hosts["claude-code"], hosts["codex"]

    heading("1. Install memd in each host")
    for name, host in hosts.items():
        host.set_up()
        print(f"  {name}: memd setup {host.name} --yes")

    heading("2. Tell Claude Code a rule, in the project shop")
    prompt = "Remember: we install packages with pnpm, because npm rewrites the lock file."
    turn = claude.run(prompt, shop, Memd("save", RULE))
    print(f'  claude-code: "{prompt}"\n  The model calls the save tool, which answers:')
    quote(turn.last.tool_results[-1])
    [file] = daemon.home.glob("projects/*/memories/*.md")
    print(f"  The memory is the file {file.relative_to(home)}:")
    quote(file.read_text())

    heading("3. The other hosts begin with it, as a small store is given whole")
    for name, host in hosts.items():
        if host is not claude:
            [block] = frames(host.run("Hello.", shop), "memd-memory")
            expect(REASON in block, f"the rule in the start block of {name}")
            print(f"  {name}:")
            quote(next(line for line in block.splitlines() if REASON in line))

    heading("4. What does not fit there comes when it matters, though the prompt never says pnpm")
    daemon.cli("config", "set", "start.index", "0")
    print("  memd config set start.index 0")
    for name, host in hosts.items():
        if host is not claude:
            show_recall(name, REQUEST, host.run(REQUEST, shop), wanted=True)

    heading("5. It is shown once in a conversation, and again after compaction")
    prompt = "Now add a library for charts."
    show_recall("codex, next turn", prompt, codex.resume(prompt), wanted=False, earlier=1)
    codex.compact()
    show_recall("codex, after compaction", prompt, codex.resume(prompt), wanted=True)

    heading("6. It stays in its project")
    show_recall("codex, in blog", REQUEST, codex.run(REQUEST, blog), wanted=False)

    heading("7. A standing note opens each conversation, template syntax and all")
    note = "Workflows tag images with ${{ github.sha }}."
    daemon.call("write", cwd=shop, text=note, priority="P0", source="user")
    blocks = {name: "".join(frames(host.run("Hello.", shop), "memd-memory")) for name, host in hosts.items()}
    expect(all(note in block for block in blocks.values()), "the note in every start block")
    print(f"  It arrived intact in {', '.join(blocks)}. This is the block that codex sent:")
    quote(blocks["codex"])

    heading("8. Claude Code is killed in mid-turn, and Codex takes the work up")
    killed_at_work(claude, shop, daemon)
    print(f'  claude-code: "{TASK}"\n  It writes a file, runs a check that fails, and is killed.')
    prompt = "Where did I leave off?"
    record = "".join(frames(codex.run(prompt, shop), "memd-resume"))
    expect(TASK in record and "Files changed: limit.py" in record, "the record of the killed conversation")
    print(f'  codex: "{prompt}"')
    quote(record)

    heading("9. With the daemon hung or dead, the hosts carry on")
    for state, blow in (("hung", signal.SIGSTOP), ("dead", signal.SIGKILL)):
        daemon.process.send_signal(blow)
        for name, host in hosts.items():
            answer = host.run(REQUEST, shop, Say("The library is added.")).stdout.strip()
            expect("The library is added." in answer, f"an answer from {name}")
            print(f"  daemon {state}, {name} answers: {answer}")


def main():
    print("The hosts and memd are real, the model is scripted. There is no network, and the home is a throwaway.")
    with tempfile.TemporaryDirectory(prefix="memd-") as folder:
        home = Path(folder).resolve()
        with Daemon(home) as daemon, Model() as model:
            tell(home, daemon, model)


if __name__ == "__main__":
    main()
