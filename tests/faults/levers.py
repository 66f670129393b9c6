from pathlib import Path

from tests.harness import Daemon


class Rigged(Daemon):
    """See rigged.py."""

    script = str(Path(__file__).with_name("rigged.py"))

    def die_at_step(self, step):
        self._set("fuse", step)

    def steps(self):
        return (self.folder / "steps").stat().st_size

    def shift_clock(self, days):
        self._set("offset", days)

    def _set(self, lever, value):
        (draft := self.folder / "lever").write_text(str(value))
        draft.replace(self.folder / lever)
