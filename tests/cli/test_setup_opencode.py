"""OpenCode's plugin file, and the npm settings beside it."""

import pytest

from tests.cli.test_setup_and_doctor import findings, snapshot, write

FOLDER = ".config/opencode"


@pytest.mark.parametrize("npmrc", [None, "", "fetch-retries=5", "\ufeff; 注释\r\nfetch-timeout=1\r\n"])
def test_set_up_keeps_the_users_settings_and_is_undone_to_the_byte(run, sandbox, npmrc):
    settings = write(sandbox / FOLDER / "opencode.jsonc", '{ // Mine\n "model": ')
    if npmrc is not None:
        write(sandbox / FOLDER / ".npmrc", npmrc)
    before = snapshot(sandbox)
    assert "clients/opencode/index.js" in run("setup", "--dry-run")
    assert snapshot(sandbox) == before

    run("setup", "opencode", "--yes")

    assert snapshot(sandbox)[settings] == before[settings]
    assert (sandbox / FOLDER / ".npmrc").read_bytes().endswith((npmrc or "").lstrip("\ufeff").encode())
    assert "already set up" in run("setup", "opencode")
    assert findings(run, "opencode").startswith("note: Set up, but never heard from.")
    run("setup", "opencode", "--uninstall", "--yes")
    assert snapshot(sandbox) == before


def test_a_plugin_of_the_same_name_is_left_alone(run, sandbox):
    write(sandbox / FOLDER / "plugins/memd.js", "export default () => ({});\n")
    before = snapshot(sandbox)
    assert "was not written by set-up" in run("setup", "opencode", "--yes", status=1)
    run("setup", "opencode", "--uninstall", "--yes")
    assert snapshot(sandbox) == before


def test_doctor_sees_that_memd_has_moved(run, sandbox):
    run("setup", "opencode", "--yes")
    plugin = sandbox / FOLDER / "plugins/memd.js"
    plugin.write_text(plugin.read_text().replace("file://", "file:///old%20place"))
    assert "runs /old place/" in findings(run, "opencode", status=1)
    run("setup", "opencode", "--yes")
    assert "broken" not in findings(run, "opencode")
