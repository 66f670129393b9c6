"""Seeded properties of the shell reader. Real bash is the judge, with programs that only log their arguments."""

import random
import shlex
import shutil
import subprocess
from contextlib import suppress
from itertools import count

import pytest

from memd.core.errors import LimitError
from memd.core.guard import Guard
from memd.core.memory import Memory
from memd.guards.pure.matching import Matcher, Target, steps_of
from memd.store.pure import memory_file
from memd.text.guard_patterns import problem_of
from memd.text.shell import runs_in

STUBS = ("alpha", "beta")
# One write each, as the commands of a pipe run at once.
STUB = """#!/bin/sh\nline=${0##*/}; for word; do line="$line\x1f$word"; done; printf '%s\x1e' "$line" >> "$LOG"\n"""
VARIABLES = "V='p q'; EMPTY=;"
WRAPPERS = ("env", "env A=1 B='x y'", "env -u A", "nice -n 1", "nohup", "command", "A=1", "env -- nice")
TEXTS = (
    "a",
    "a b",
    "",
    "it's",
    'say "x"',
    "; beta no",
    "$(beta no)",
    "`beta no`",
    "# x",
    "a\nbeta no",
    "\\",
    ")",
    "中",
)
SIGNS = [*"'\"`$\\(){}[]<>|&;#*~=,!- \t\n\r\0/.", "<<", "$(", "${", "$'", "E", "a", "中", "1", "-c", "-C", "--"]
WORDS = "git push cd for in case esac sh eval env xargs find -exec rm cp mv sed -i tar chmod patch function [[".split()  # noqa: SIM905


class Lines:
    """Command lines in which each command runs exactly once and succeeds."""

    def __init__(self, seed):
        self.chance, self.numbers = random.Random(seed), count()

    def word(self):
        text = self.chance.choice(TEXTS)
        return self.chance.choice(
            [
                shlex.quote(text),
                '"' + "".join(f"\\{char}" if char in '"$`\\' else char for char in text) + '"',
                "".join(f"\\{char}" for char in text.replace("\n", "")) or "x",
                "$'" + text.replace("\\", "\\\\").replace("'", "\\'").replace("\n", "\\n") + "'",
                f"x{shlex.quote(text)}#y",
                self.chance.choice(["{a,b}c", "$V", '"$V"', "x${V}y", "'$V'", "$EMPTY", '"$EMPTY"', "\\\n z", "-f"]),
            ]
        )

    def simple(self):
        program = self.chance.choice([*STUBS, "'alpha'", "be\\ta", "./bin/alpha"])
        wrapper = self.chance.choice(["", "", *WRAPPERS])
        words = [self.word() for _ in range(self.chance.randrange(3))]
        redirection = self.chance.choice(["", "", "", "2>&1", "> /dev/null", "</dev/null", "<<< 'beta no'"])
        return " ".join([wrapper, program, f"n{next(self.numbers)}", *words, redirection]).strip()

    def command(self, depth):
        if not depth:
            return self.simple()
        end, name = f"E{next(self.numbers)}", f"f{next(self.numbers)}"

        def inner():
            return self.list(depth - 1)

        def given():
            return self.line(depth - 1)

        forms = [
            self.simple,
            lambda: f"( {inner()} )",
            lambda: f"{{ {inner()}; }}",
            lambda: f"{{ {inner()}; }} 2>&1 | {self.simple()}",
            lambda: f"x=$( {inner()} )",
            lambda: f': "a $( {inner()} ) b"',
            lambda: f': "${{UNSET:-$( {inner()} )}}"',
            lambda: f": $((1 + (2 << 1) $( {self.simple()} )))",
            lambda: ": `" + "".join(f"\\{char}" if char in "`\\$" else char for char in inner()) + "`",
            lambda: f"cat <( {inner()} )",
            lambda: f"if {inner()}; then {inner()}; fi",
            lambda: f"if ! {self.simple()}; then :; else {inner()}; fi",
            lambda: f"for i in 1; do {inner()}; done",
            lambda: f"for ((i{name} = 0; i{name} < 1; i{name}++)); do {inner()}; done",
            lambda: f"while {inner()}; do break; done",
            lambda: f"case a in b) ;; {self.chance.choice(['a|c', '(a', '*'])}) {inner()};; esac",
            lambda: f"{{ {self.chance.choice([f'{name}()', f'function {name}'])} {{ {inner()}; }}; {name}; }}",
            lambda: f"{{ [[ a < b && ( a == a ) ]] && {inner()}; }}",
            lambda: f"{{ list=(beta no ')'); {inner()}; }}",
            lambda: f"{{ time {self.chance.choice(['', '-p'])} {{ {inner()}; }}; }}",
            lambda: f"{{ {self.simple()} & wait; }}",
            lambda: f"{{ {self.simple()} # it's; beta no )\n}}",
            lambda: f"bash {self.chance.choice(['-c', '-ec', '-o pipefail -c'])} {shlex.quote(given())}",
            lambda: f"sh -c 'alpha {name}; beta' beta no",
            lambda: f"eval {shlex.quote(inner())}",
            lambda: f"{{ bash <<'{end}'\n{given()}\n{end}\n}}",
            lambda: f"{{ cat <<'{end}' | bash\n{given()}\n{end}\n}}",
            lambda: f"{{ cat <<-{end}\n\tbeta no, it's \"$( {self.simple()} ) \\$(beta no)\n\t{end}\n}}",
            lambda: f": \"$(cat <<'{end}'\nit's :)\nbeta no\n{end}\n)\"",
        ]
        return self.chance.choice(forms)()

    def list(self, depth):
        joint = self.chance.choice(["; ", " && ", "\n", " &&\n", " | ", " \\\n && "])
        return joint.join(self.command(depth) for _ in range(self.chance.randint(1, 2)))

    def line(self, depth):
        return f"{VARIABLES} {self.list(depth)}"

    def document(self):
        """Only at the top: inside `$(`, bash's versions read these differently."""
        opening = self.chance.choice(['"END"', "'END'", "\\END"])
        return f"{VARIABLES} cat <<{opening} && {self.simple()}\nEND) beta no\n END\n{self.list(1)}\nEND\n"


@pytest.fixture
def run_in_bash(tmp_path):
    (programs := tmp_path / "bin").mkdir()
    for name in STUBS:
        (programs / name).write_text(STUB)
        (programs / name).chmod(0o755)
    for name in ("bash", "sh", "env", "nice", "nohup", "cat"):
        (programs / name).symlink_to(shutil.which(name))

    def run(line):
        (log := tmp_path / "log").write_text("")
        env = {"PATH": str(programs), "LOG": str(log), "HOME": str(tmp_path)}
        done = subprocess.run(
            [programs / "bash", "-c", line], cwd=tmp_path, env=env, stdin=subprocess.DEVNULL, capture_output=True
        )
        assert b"syntax error" not in done.stderr, line
        return sorted(entry.split("\x1f") for entry in log.read_text().split("\x1e")[:-1])

    return run


@pytest.mark.parametrize("seed", range(2))
def test_it_reads_what_bash_runs(run_in_bash, seed):
    lines = Lines(seed)
    for number in range(60):
        line = lines.document() * (number % 4 == 0) + lines.line(depth=number % 3)
        read = sorted(run.layers[-1] for run in runs_in(line) if run.layers and run.layers[-1][0] in STUBS)
        assert read == run_in_bash(line), line


def noise(chance, most):
    return "".join(chance.choices([*SIGNS, *(f" {word} " for word in WORDS)], k=chance.randint(1, most)))


def test_any_text_is_read_or_refused():
    chance, met = random.Random(1), 0
    matcher = Matcher({"g": Guard(commands=("git push",), paths=("a", "~/*"), unless=("rm -i",))}, everywhere=True)
    for _ in range(5000):
        with suppress(LimitError):
            for step in steps_of(noise(chance, 25), None):
                met += len([*matcher.matches(step, lambda write: [Target(write.path, True)])])
    assert met


def test_a_guard_is_the_same_after_a_trip_through_a_file():
    chance, tried = random.Random(2), 0
    for _ in range(3000):
        lists = [tuple({noise(chance, 4).strip() for _ in range(chance.randrange(3))}) for _ in range(3)]
        guard = Guard(chance.choice(["deny", "ask"]), *lists)
        if not problem_of(guard):
            tried += 1
            Matcher({"g": guard}, everywhere=False)
            assert memory_file.parse("a", memory_file.render(Memory("a", "A rule.", guard=guard))).guard == guard
    assert tried > 300
