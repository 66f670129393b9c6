"""Files as people save or type them give what a clean one gives, or a message that names the cause."""

import json

import pytest

from memd.cli.evaluation import read_cases
from memd.core.errors import FormatError, ModelError
from memd.core.settings import ModelSettings
from memd.metrics.pure import baseline_file as baseline
from memd.models.openai_api import EndpointModel
from memd.skills.pure import skill_file
from memd.sources.pure import rule_file as rules
from memd.store.pure import memory_file
from memd.transfer.importers.sources import open_source
from memd.transfer.pure.export import ExportLine
from tests.model_service import ModelService

odd_spaces = pytest.mark.parametrize("space", ["\xa0", "\u3000"], ids=["no-break", "wide"])
SKILL = "---\nname: release\ndescription: How to release.\n---\n\nTag it.\n"
EXPORTED = ExportLine(id="a", scope="global", state="active", text="", file="memories/a.md", content="Use pnpm.")


@odd_spaces
def test_rules_are_split_at_markers_with_any_space(space):
    text = (
        "# Tests\n\n- Do not mock the database in any of them.\n  - Use fixtures.\n+ Run them all before you push it."
    )
    found = rules.parse(text.replace(" ", space)).rules
    assert [(rule.memory.kind, rule.memory.text) for rule in found] == [
        ("constraint", "Tests: Do not mock the database in any of them.\n- Use fixtures."),
        ("convention", "Tests: Run them all before you push it."),
    ]


def test_rules_of_too_many_lines_are_refused():
    with pytest.raises(FormatError, match="more than 50,000 lines"):
        rules.parse("- a\n" * 50_001)


@odd_spaces
def test_a_baselines_label_may_hold_any_space(space):
    [task] = baseline.manual_tasks("### 1. Export\n- acceptance criteria:\n  - Totals match.".replace(" ", space))
    assert task.acceptance == ("Totals match.",)


def test_a_task_above_the_first_heading_is_kept_without_a_name():
    [task] = baseline.manual_tasks("- requirement: Export orders.\n\n# Notes")
    assert (task.name, task.requirement) == ("", "Export orders.")


@pytest.mark.parametrize("stop", [".", "。"])
def test_a_full_stop_after_a_keyword_is_ignored(stop):
    memory = memory_file.parse("a", f"---\nkind: lesson{stop}\npriority: P0{stop}\n---\nText.".encode())
    assert (memory.kind, memory.priority) == ("lesson", "P0")


@pytest.mark.parametrize("typed", [SKILL.replace(": ", ":\xa0"), SKILL.replace("\n", "\r"), "\ufeff\n" + SKILL])
def test_a_skill_draft_is_made_plain(typed):
    assert skill_file.normalised(typed) == SKILL


def test_a_colour_code_in_a_skills_keys_is_named():
    [problem] = skill_file.problems(SKILL.replace("How", "\x1b[32mHow"))
    assert "control character" in problem


def test_a_case_that_is_not_json_is_located(tmp_path):
    (file := tmp_path / "cases.json").write_text('[{\n"query": "a"\n"relevant": []\n}]')
    with pytest.raises(FormatError, match="Expecting ',' delimiter: line 3"):
        read_cases(file)


@pytest.mark.parametrize("text", [json.dumps([EXPORTED.as_record()]), json.dumps(EXPORTED.as_record(), indent=2)])
def test_a_reformatted_export_is_refused_as_such(tmp_path, text):
    (file := tmp_path / "export.json").write_text(text)
    with pytest.raises(FormatError, match="one whole JSON object on each line"):
        open_source(file)


def test_an_overlong_line_of_an_export_is_one_skipped_record(tmp_path):
    line = json.dumps(EXPORTED.as_record())
    (file := tmp_path / "export.jsonl").write_text(f"{line}\n{'a' * 30_000_000}\n{line}\n")
    first, skipped, last = open_source(file)[1]
    assert first.memory.text == last.memory.text == "Use pnpm."
    assert (skipped.what, skipped.reason) == ("line 2", "It is longer than 12,582,912 bytes.")


def keys_sent(file, content):
    file.write_bytes(content)
    with ModelService(lambda *_: {"data": []}) as service:
        EndpointModel(ModelSettings(url=service.url, api_key_file=str(file))).names()
    return service.keys


@pytest.mark.parametrize("content", ["KEY==", "\ufeffKEY==\r\n", "\n KEY==\xa0\n\n"])
def test_a_key_file_may_have_a_mark_and_blanks(tmp_path, content):
    assert keys_sent(tmp_path / "key", content.encode()) == ["Bearer KEY=="]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\n", "is empty"),
        ("a-key".encode("utf-16"), "not UTF-8"),
        *((typed, "more than a key") for typed in (b'"a-key"', b"API_KEY=a-key", b"# work\na-key", b"Bearer a-key")),
    ],
)
def test_a_key_file_that_holds_anything_else_is_refused(tmp_path, content, cause):
    with pytest.raises(ModelError, match=cause) as raised:
        keys_sent(tmp_path / "key", content)
    assert "a-key" not in str(raised.value)
