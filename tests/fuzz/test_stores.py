"""A damaged store is imported as far as it goes, or refused with a reason."""

import json
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memd.transfer.pure.export import ExportLine
from tests.embedded import Embedded
from tests.fuzz.damage import FIXTURES, damaged_bytes, damaged_file, damaged_json
from tests.harness import RpcError, make_repo

CONTENT = "---\nkind: convention\ntags: [js]\n---\n\nUse pnpm.\n"
EXPORTED = ExportLine(
    id="a", scope="global", state="active", text="", file="memories/a.md", content=CONTENT
).as_record()
# An import costs far more than a parse.
fewer = settings(max_examples=min(settings().max_examples // 4, 100))


def import_and_read_back(folder, source):
    repo = make_repo(folder / "shop")
    with Embedded(folder) as memd:
        with suppress(RpcError):
            report = memd.call("import", path=source, cwd=repo)
            assert json.dumps(report, ensure_ascii=False).encode()
        for memory in memd.call("list", cwd=repo)["memories"]:
            assert memd.call("get", id=memory["id"], scope=memory["scope"], cwd=repo)["id"] == memory["id"]


@pytest.mark.parametrize("name", ["dsh-memory", "memfuse", "my-memory"])
@fewer
@given(data=st.data())
def test_a_plugins_store(name, data):
    with tempfile.TemporaryDirectory(prefix="memd-") as folder:
        store = shutil.copytree(FIXTURES / "stores" / name, Path(folder, name))
        for file in sorted(path for path in store.rglob("*") if path.is_file()):
            if data.draw(st.booleans()):
                file.write_bytes(data.draw(damaged_file(file), label=file.name))
        import_and_read_back(Path(folder), store)


@fewer
@given(
    st.lists(
        damaged_json(EXPORTED).map(lambda line: json.dumps(line).encode())
        | damaged_bytes(json.dumps(EXPORTED).encode()),
        max_size=4,
    )
)
def test_an_export(lines):
    with tempfile.TemporaryDirectory(prefix="memd-") as folder:
        Path(folder, "export.jsonl").write_bytes(b"\n".join(lines))
        import_and_read_back(Path(folder), Path(folder, "export.jsonl"))
