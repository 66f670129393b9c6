from tests.embedded import ids


def test_an_unused_root_is_let_go_and_opens_again_when_needed(memd, repo, monkeypatch):
    saved = memd.call("write", text="Install packages with pnpm.", cwd=repo)["id"]
    memd.call("reindex", cwd=repo)
    roots = memd.app.store.roots
    memd.app.background.tick()
    assert roots.watched_folders()

    monkeypatch.setattr("memd.store.roots.IDLE_SECONDS", 0)
    with roots.borrow(roots.locate(str(repo), "project")) as in_use:
        memd.app.background.tick()
        with roots.all_open() as still_open:
            assert still_open == [in_use]
    memd.app.background.tick()
    with roots.all_open() as still_open:
        assert still_open == []
    assert not roots.watched_folders()

    assert ids(memd.call("search", query="pnpm", cwd=repo)) == [saved]
