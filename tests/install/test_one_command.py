"""install.sh, its second run, and `memd uninstall`."""

import json
import re

from tests.install.conftest import new_user


def test_install_upgrade_and_uninstall(pythons, sources):
    with new_user() as user:
        home, clone = user.home, user.home / "clone"
        user.env["SHELL"] = "/bin/bash"
        user.run("git", "clone", sources.repository, clone)
        user.run("sh", "-c", "printf 'alias l=ls' > .bashrc")

        def install():
            return user.install("env", f"PYTHON={pythons['oldest']}", "sh", "install.sh", cwd=clone)

        def in_new_terminal(command):
            return user.run("bash", "-ic", command)

        def daemon():
            return json.loads(in_new_terminal("MEMD_AUTOSTART=0 memd stats --json"))["daemon"]

        try:
            to_try = re.findall(r"^  (~/.*)", install(), re.MULTILINE)
            first = daemon()
            assert "one line" in [user.run("sh", "-c", line) for line in to_try][-1]

            user.run("mkdir", ".claude")
            user.run("sed", "-i", 's/__version__ = ".*"/__version__ = "9.0"/', clone / "memd/__init__.py")
            install()
            assert (daemon()["version"], daemon()["pid"] != first["pid"]) == ("9.0", True)
            [group] = json.loads((home / ".claude/settings.json").read_text())["hooks"]["SessionStart"]
            payload = json.dumps({"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(home)})
            assert "one line" in user.run("sh", "-c", group["hooks"][0]["command"], stdin=payload)
        finally:
            user.run(home / ".local/bin/memd", "uninstall", "--yes")

        assert (home / ".bashrc").read_text() == "alias l=ls"
        assert not [*(home / ".claude").iterdir(), *(home / ".local/bin").iterdir(), *(home / ".local/share").iterdir()]
        assert not (home / ".memd/memd.sock").exists()
        assert "one line" in next(home.glob(".memd/global/memories/*.md")).read_text()
