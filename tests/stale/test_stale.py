import shutil

import pytest

from memd.stale import staleness
from tests.embedded import everything_under
from tests.harness import git, put_memory

FILES = {
    "src/prices.py": "def format_price(cents):\n    return cents / 100\n",
    "src/cart/items.py": "LIMIT = 3\n",
    "lib/items.py": "OTHER = 4\n",
    "package.json": '{"scripts": {"build:css": "sass", "test": "jest"}}',
    "Makefile": ".PHONY: deploy\ndeploy:\n\ttrue\n",
    "CHANGES.md": "Added format_price.\n",
}


class Shop:
    def __init__(self, memd, repo, monkeypatch):
        self.memd, self.repo, self._monkeypatch = memd, repo, monkeypatch

    def commit(self, year, files=None):
        for name, text in (files or {}).items():
            (self.repo / name).parent.mkdir(parents=True, exist_ok=True)
            (self.repo / name).write_text(text)
        self._monkeypatch.setenv("GIT_COMMITTER_DATE", f"{year}-01-01T00:00:00Z")
        git(self.repo, "add", "-A")
        git(self.repo, "commit", "-qm", "Change")

    def remember(self, text, name="m", keys="created: 2021-06-01"):
        put_memory(self.repo, name, f"---\n{keys}\n---\n{text}\n")

    def labels(self, *, thorough=True):
        if thorough:
            self.memd.call("reindex", cwd=self.repo)
        store = self.memd.app.store
        with store.roots.borrow(store.roots.locate(str(self.repo), "project")) as root:
            staleness.check(store, root)
            self.entries = [
                entry.type for entry in root.journal.after(0, 1000).values() if entry.type in ("stale", "fresh")
            ]
            return {name: root.journal.usage(name).stale for name in root.journal.marked("stale")}


@pytest.fixture
def shop(memd, repo, monkeypatch):
    shop = Shop(memd, repo, monkeypatch)
    shop.commit(2020, FILES)
    return shop


def test_renames_are_followed_and_reported_once_until_the_file_returns(shop, repo):
    shop.remember("Prices are in src/prices.py.")
    git(repo, "mv", "src/prices.py", "src/money.py")
    shop.commit(2022)
    assert shop.labels() == shop.labels() == {"m": "src/prices.py is now src/money.py"}
    git(repo, "mv", "src/money.py", "src/价格.py")
    assert shop.labels(thorough=False) == {"m": "src/prices.py is now src/价格.py"}
    git(repo, "mv", "src/价格.py", "src/prices.py")
    assert shop.labels(thorough=False) == {}
    assert shop.entries == ["stale", "stale", "fresh"]


def test_folders_scripts_targets_and_symbols(shop, repo):
    shop.remember("Mind the limit.", "folder", "created: 2021-06-01\npaths: [src/cart/**]")
    shop.remember("Run `npm run build:css`, `npm test` and `make deploy`.", "scripts")
    shop.remember("金额用 format_price 显示。", "symbol")
    git(repo, "mv", "src/cart", "src/basket")
    emptied = {"package.json": '{"scripts": {"test": "jest"}}', "Makefile": ".PHONY: deploy\n", "src/prices.py": ""}
    shop.commit(2022, emptied)
    assert shop.labels() == {
        "folder": "src/cart is now src/basket",
        "scripts": 'script "build:css" is gone; make target "deploy" is gone',
        "symbol": 'symbol "format_price" is gone',
    }


def test_what_raises_no_flag(shop, repo):
    shop.commit(2021, {"dist/app.js": "x"})
    shop.remember("The cart is in src/cart/items.py.", "control")
    shop.remember("The limit is in items.py.", "elsewhere")
    shop.remember("See src/later.py, src/none.py and `some_name`.", "unborn")
    shop.remember("The bundle is dist/app.js.", "ignored")
    shop.remember("Never edit src/cart/items.py.", "forbidden")
    shop.remember("See src/cart/items.py.", "branch", "created: 2021-06-01\nbranch: next")
    shop.remember("See src/cart/items.py.", "afterwards", "created: 2024-01-01")
    shop.remember("Run `npm run build:css`.", "mid-merge")
    shop.commit(2022, {"src/later.py": "y"})
    git(repo, "rm", "-q", "src/later.py", "src/cart/items.py", "dist/app.js")
    shop.commit(2023, {".gitignore": "dist/\n", "package.json": "<<<<<<< ours"})
    assert shop.labels() == {"control": "src/cart/items.py is gone"}


def test_an_uncommitted_file_counts_once_seen_and_its_loss_is_noticed_in_minutes(shop, memd, repo):
    (repo / "draft.py").write_text("x")
    name = memd.call("write", text="The importer is in draft.py.", cwd=repo)["id"]
    assert shop.labels(thorough=False) == {}
    (repo / "draft.py").unlink()
    assert shop.labels(thorough=False) == {}
    memd.clock.advance(minutes=3)
    assert shop.labels(thorough=False) == {name: "draft.py is gone"}
    memd.restart()
    shutil.rmtree(memd.home / "index")
    memd.restart()
    assert shop.labels() == {name: "draft.py is gone"}


def test_an_edit_by_hand_clears_the_flag(shop, repo):
    shop.remember("Prices are in src/prices.py.")
    (repo / "src/prices.py").unlink()
    assert shop.labels() == {"m": "src/prices.py is gone"}
    shop.remember("Prices belong in src/prices.py.")
    assert shop.labels() == {}


def test_an_undated_memory_dates_from_its_commit_and_the_repository_is_only_read(shop, repo):
    put_memory(repo, "m", "Prices are in src/prices.py.")
    shop.commit(2021)
    git(repo, "rm", "-q", "src/prices.py")
    shop.commit(2021)
    (repo / "Makefile").touch()
    before = everything_under(repo / ".git")
    assert shop.labels() == {"m": "src/prices.py is gone"}
    assert everything_under(repo / ".git") == before


def test_a_sparse_checkout_has_lost_nothing(shop, repo):
    shop.remember("Call `format_price` in src/prices.py.")
    git(repo, "sparse-checkout", "set", "lib")
    assert not (repo / "src").exists()
    assert shop.labels() == {}


def test_what_memories_name_is_read_again_after_the_state_is_lost(shop, memd, repo):
    shop.remember("Prices are in src/prices.py.")
    assert shop.labels() == {}
    memd.app.close()
    (memd.home / "state/state.sqlite").write_bytes(b"x" * 5000)
    memd.start()
    (repo / "src/prices.py").unlink()
    assert shop.labels() == {"m": "src/prices.py is gone"}


def test_a_symbol_is_found_though_another_is_its_start(shop):
    shop.remember("Call `format()` or `format_price()`.")
    assert shop.labels() == {}


def test_a_linked_rule_stays_stale_when_its_file_is_edited(shop, repo):
    rules = "- Show money with `format_price`.\n- The cart is in src/cart/items.py.\n"
    shop.commit(2021, {"AGENTS.md": rules})
    git(repo, "mv", "src/cart/items.py", "src/cart/lines.py")
    shop.commit(2022, {"src/prices.py": ""})
    shop.commit(2023, {"AGENTS.md": f"{rules}- Be brief.\n"})
    shop.memd.call("import", path=str(repo), cwd=repo)
    expected = {'symbol "format_price" is gone', "src/cart/items.py is now src/cart/lines.py"}
    assert set(shop.labels().values()) == expected
    (repo / "AGENTS.md").write_text(f"## Shop floor\n{rules.replace('items', 'lines')}")
    shop.labels()
    listed = shop.memd.call("list", cwd=repo)["memories"]
    assert [(each["line"], each["stale"]) for each in listed] == [(2, 'symbol "format_price" is gone'), (3, None)]
