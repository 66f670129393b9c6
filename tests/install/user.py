"""A user who is not root, with an empty home."""

import os
import pwd
import re
import shutil
import subprocess

# Only installers get these, which tell them how to reach their packages.
_NETWORK = re.compile(r"(PIP|UV)_.*|SSL_CERT_.*|.*_CA_BUNDLE|.*_PROXY", re.IGNORECASE)


class User:
    """Whoever runs the tests, or `nobody` in place of root."""

    def __init__(self, home):
        self.home = home
        self.env = {
            "HOME": str(home),
            # No other copy of memd may stand in for the one that is tested.
            "PATH": os.pathsep.join(folder for folder in os.get_exec_path() if not shutil.which("memd", path=folder)),
            "LANG": "C.UTF-8",
            "XDG_RUNTIME_DIR": str(home),
        }
        self.identity = {}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            self.identity = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        self.take(home)

    def take(self, folder):
        if self.identity:
            owner = f"{self.identity['user']}:{self.identity['group']}"
            subprocess.run(["chown", "-Rh", owner, folder], check=True)

    def start(self, *command, cwd=None, env=None, **options):
        env = self.env | (env or {})
        return subprocess.Popen(command, cwd=cwd or self.home, env=env, text=True, **self.identity, **options)

    def run(self, *command, stdin="", **options):
        """The output of a command that has to succeed."""
        pipe = subprocess.PIPE
        with self.start(*command, stdin=pipe, stdout=pipe, stderr=pipe, **options) as process:
            try:
                output, errors = process.communicate(stdin, timeout=900)
            finally:
                process.kill()
        assert process.returncode == 0, f"{command}\n{output}\n{errors}"
        return output

    def install(self, *command, **options):
        network = {name: value for name, value in os.environ.items() if _NETWORK.fullmatch(name)}
        # The tester's own folders are not this user's.
        network = {name: value for name, value in network.items() if not re.match("(PIP|UV)_.*_DIR", name)}
        return self.run(*command, env=network, **options)
