from statistics import fmean

from tests.year import BREAK, live_a_year


def test_a_store_stays_useful_for_a_year_with_no_tidying(memd, repo):
    year = live_a_year(memd, repo)

    def state(name):
        return memd.call("get", id=name, cwd=repo)["state"]

    assert [state(name) for name in year.protected] == ["active"] * 3
    assert len(year.needs_met) > 90
    assert all(year.needs_met)
    assert fmean(state(name) != "active" for name in year.notes) >= 0.9
    assert year.counts[BREAK.stop]["active"] >= year.counts[BREAK.start]["active"] - 6
    # The database and its three backups.
    assert max(year.state_bytes) < 4 * 750_000
    assert year.state_bytes != sorted(year.state_bytes), "retention never took anything away"
    assert year.dirtied == []
