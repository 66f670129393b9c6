import json
from pathlib import Path

from memd.api.tools import tool_list


def test_the_dsh_plugin_ships_the_current_tool_definitions():
    shipped = Path(__file__).parents[2] / "clients" / "tools.json"
    assert json.loads(shipped.read_text(encoding="utf-8")) == tool_list().model_dump(), "Run `make docs`."
