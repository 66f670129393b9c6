"""Runs a host's program so that it outlives neither its deadline nor the daemon."""

import os
import signal
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO

# clients/hook.py does nothing where this is set, so a call is not captured even if a policy forces hooks on.
_MARK = {"MEMD_ASKING": "1"}
_MOST_OUTPUT_BYTES = 16 * 1024 * 1024
_LOOK_SECONDS = 0.1


@dataclass(frozen=True, slots=True)
class Output:
    status: int
    stdout: str
    stderr: str


@dataclass(frozen=True, slots=True)
class Call:
    """The runs that one question takes, which share a deadline."""

    program: str
    environment: Mapping[str, str]
    deadline: float
    folder: Path

    def file(self, name: str, text: str) -> Path:
        (self.folder / name).write_text(text, encoding="utf-8", errors="replace")
        return self.folder / name

    def run(self, *arguments: str, stdin: str = "", **variables: str) -> Output:
        """In an empty folder. Raises OSError, which is a TimeoutError at the deadline."""
        # Files, as a child's child could hold a pipe open. They have no name, so the question is left nowhere.
        with TemporaryFile() as given, TemporaryFile() as out, TemporaryFile() as err:
            given.write(stdin.encode(errors="replace"))
            given.seek(0)
            with TemporaryDirectory(dir=self.folder) as cwd, _process_group() as group:
                process = subprocess.Popen(
                    [self.program, *arguments],
                    env={**self.environment, **variables, **_MARK},
                    cwd=cwd,
                    stdin=given,
                    stdout=out,
                    stderr=err,
                    process_group=group,
                )
                try:
                    self._wait(process, out, err)
                finally:
                    process.kill()
                    process.wait()
            return Output(process.returncode, _text(out), _text(err))

    def _wait(self, process: subprocess.Popen[bytes], *outputs: IO[bytes]) -> None:
        while process.returncode is None:
            if time.monotonic() > self.deadline:
                raise TimeoutError
            with suppress(subprocess.TimeoutExpired):
                process.wait(_LOOK_SECONDS)
            if sum(os.fstat(file.fileno()).st_size for file in outputs) > _MOST_OUTPUT_BYTES:
                raise OSError("it printed far more than an answer")


@contextmanager
def _process_group() -> Iterator[int]:
    """Its leader ends it when the daemon's end of a pipe closes, which it does even if the daemon is killed."""
    leading = ["/bin/sh", "-c", "read line; kill -s KILL 0"]
    with subprocess.Popen(leading, stdin=subprocess.PIPE, env={}, cwd="/", process_group=0) as leader:
        try:
            yield leader.pid
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(leader.pid, signal.SIGKILL)


def _text(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read(_MOST_OUTPUT_BYTES).decode(errors="replace")
