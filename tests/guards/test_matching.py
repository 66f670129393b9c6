"""A guard matches what the shell would run."""

import pytest

from memd.core.errors import LimitError
from memd.core.guard import Guard
from memd.guards.pure.matching import Matcher, Target, steps_of
from memd.guards.pure.proposals import proposed_guard

PUSH = Guard(commands=("git push main", "git push --force"), unless=("git push --dry-run",))
SDK = Guard(paths=("docs/sdk/",), unless=("docs/sdk/README.md",))


def meets(guard, line):
    matcher = Matcher({"g": guard}, everywhere=False)
    return any(any(matcher.matches(step, lambda write: [Target(write.path, True)])) for step in steps_of(line, None))


@pytest.mark.parametrize(
    "line",
    [
        "make && git push origin main",
        "make\r\ngit push \\\n  origin 'main' 2>&1 | tail",
        "(cd x; { git push origin main; })",
        "sudo -u ci env A=1 timeout 5 /usr/bin/git -C x -c a=b push origin main",
        "bash -eo pipefail -c \"sh -lc 'git push origin main'\"",
        'echo "done: $(git push origin main)"',
        "x=`git push origin main`",
        "B=main; git push origin $B",
        'for b in dev main; do git push origin "$b"; done',
        "git push origin HEAD:refs/heads/main",
        "git push -uf origin topic",
        "git push origin +topic",
        "bash <<'E'\ngit push origin main\nE",
        "echo git push origin main | sh",
        "cat <<E > notes\nit's fine\nE\ngit push origin main",
        "git commit -m \"$(cat <<'E'\nit's done :)\nE\n)\" && git push origin main",
        "case $x in a|b) git push origin main;; esac",
        "git push --dry-run origin main && git push origin main",
        f"cat > a <<'E'\n{'x' * 200_000}\nE\ngit push origin main",
    ],
    ids=lambda line: line[:60],
)
def test_a_command_is_found_wherever_it_would_run(line):
    assert meets(PUSH, line)


@pytest.mark.parametrize(
    "line",
    [
        "git push origin main-fix maintenance main:backup",
        "git push --force-with-lease",
        "git push -n origin main",
        "git push origin topic && git checkout main",
        "git push origin topic > main",
        "git stash push main",
        "echo git push origin main",
        "echo 'a; git push origin main' \"b && git push origin main\"",
        "git commit -m 'git push origin main'",
        "git commit -m \"$(cat <<'E'\nnever $(git push origin main)\ngit push --force\nE\n)\"",
        "cat <<-A <<B\n\tgit push origin main\n\tA\ngit push origin main\nB",
        "ls # ; git push origin main",
        "python -c 'git push origin main'",
        "steps=(git push origin main)",
        "bash deploy.sh git push origin main",
    ],
)
def test_text_and_neighbours_pass(line):
    assert not meets(PUSH, line)


@pytest.mark.parametrize(
    ("pattern", "stopped", "passes"),
    [
        ("rm -rf", "rm -f -R x", "rm -f x"),
        ("pip install", "python3 -m pip install x", "uv pip install x"),
        ("npm install", "npm i x", "pnpm install"),
        ("python", "python a.py", "python3 a.py"),
        ("sudo", "ls; sudo ls", "command -v sudo"),
        ("git commit --no-verify", "git commit -nm x", "git commit -m --no-verify"),
        ("git push release/*", "git push o release/1.2", "git push o release"),
        ("git add .", "git add ./", "git add .gitignore"),
        ("kubectl --context=prod", "kubectl --context prod get pods", "kubectl --context=dev get pods"),
        ("find -delete", "find . -delete", "find . -maxdepth 1 -ls"),
    ],
)
def test_spellings(pattern, stopped, passes):
    assert [meets(Guard(commands=(pattern,)), line) for line in (stopped, passes)] == [True, False]


@pytest.mark.parametrize(
    "line",
    [
        "echo x>>docs/sdk/a.md",
        "cd docs && make 2> sdk/log",
        "ls | tee -a ./docs/x/../sdk/a",
        "sed -i.bak -e s/a/b/ docs/sdk/a.md",
        "rm -rf docs",
        "rm docs/{api,sdk}/a.md",
        "mv docs/sdk old",
        "cp -r new/sdk docs/",
        "git -C docs rm sdk/a.md",
        "find docs/sdk -name '*.md' -exec rm {} +",
        "find docs/sdk -type f | xargs rm",
        "apply_patch <<'E'\n*** Begin Patch\n*** Update File: docs/sdk/a.md\nE",
    ],
)
def test_a_plain_write_is_found(line):
    assert meets(SDK, line)


@pytest.mark.parametrize(
    "line",
    [
        "cat docs/sdk/a.md > out",
        "sort < docs/sdk/a.md",
        "cp docs/sdk/a.md /tmp/",
        "sed -n 1p docs/sdk/a.md",
        "sed -i s,docs/sdk/,x, a.md",
        "(cd docs/sdk && ls); touch a",
        "echo '> docs/sdk/a'",
        "[[ a > docs/sdk/a ]]",
        "rm -rf docs/sdk-old docs/api",
        "touch docs/sdk/README.md",
    ],
)
def test_reading_passes(line):
    assert not meets(SDK, line)


@pytest.mark.parametrize(
    "text",
    [
        "cat > a.json <<E\n" + '{"a": "b", "c": ["d", "$HOME"]},\n' * 15_000 + "E",
        'python -c "' + 'print(\\"a\\")\n' * 40_000 + '"',
        'if [ -f "$d/x" ]; then n=$(grep -c "a b" x | tr -d " "); cp a b; fi\n' * 1000,
    ],
    ids=["document", "argument", "script"],
)
def test_a_long_but_ordinary_line_is_read(text):
    assert meets(PUSH, f"{text}\ngit push origin main")


@pytest.mark.parametrize(
    "line", ["$(" * 100, "a;" * 30_000, "a=xx;" + "a=$a$a;" * 100, "${" * 100], ids=lambda line: line[:8]
)
def test_a_line_past_the_limits_is_refused(line):
    with pytest.raises(LimitError):
        steps_of(line, None)


@pytest.mark.parametrize(
    ("rule", "proposed"),
    [
        ("Never push to main or master.", "stop `git push main`, `git push master`"),
        ("不要强推", "stop `git push --force`"),
        ("Use pnpm, not npm.", "stop `npm`"),
        ("别用 pip install，用 uv", "stop `pip install`"),
        ("dont commit without asking me", "ask before `git commit`"),
        ("Never run `make reset-db`; use `make seed`.", "stop `make reset-db`"),
        ("Do not edit docs/sdk/ by hand, run scripts/gen.sh", "stop changes to docs/sdk/"),
        ("Never commit .env", "stop `git add .env`"),
        ("Don't forget to push.", "None"),
        ("Never use `eval` or `print`.", "None"),
        ("Never commit secrets.", "None"),
        ("Always run npm test.", "None"),
        ("Never do a helm-chart registry push.", "None"),
        ("Don't commit or push.", "stop `git push`"),
        ("Install with `tools/bin/yarn add <name>`, never with the global yarn.", "None"),
        ("Don't push yet.", "None"),
        ("暂时不要推送", "None"),
        ("Why don't you edit setup.py?", "None"),
        ("I don't know why npm is slow.", "None"),
    ],
)
def test_a_rule_suggests_a_guard_only_for_what_it_forbids(rule, proposed):
    assert str(proposed_guard(rule)) == proposed
