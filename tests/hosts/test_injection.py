import pytest

from tests.hosts.model import Read, Shell
from tests.hosts.story import REASON, REQUEST, RULE

pytestmark = pytest.mark.needs("recall")

STANDING = "Never push to the release branch."


def test_the_start_block_is_in_the_first_request_and_is_not_repeated(host, daemon, repo):
    daemon.call("write", cwd=repo, text=STANDING, priority="P0", source="user")
    daemon.call("write", cwd=repo, **RULE)

    with host.live(repo):
        requests = [host.resume("Hello.").first, host.resume(REQUEST).first]

    for request in requests:
        assert len(request.frames("memory")) == 1
        assert request.text.count(STANDING) == 1
        assert request.text.count(REASON) == 1


@pytest.mark.usefixtures("recall_only")
def test_a_memory_is_shown_once_and_again_after_compaction(host, daemon, repo):
    daemon.call("write", cwd=repo, text=STANDING, priority="P0", source="user")
    daemon.call("write", cwd=repo, **RULE)

    with host.live(repo):
        assert host.resume(REQUEST).first.text.count(REASON) == 1
        assert host.resume("Now install a package for charts.").first.text.count(REASON) == 1

        host.compact()
        compacted = host.resume("Hello.").first.text
        assert REASON not in compacted
        assert compacted.count(STANDING) == 1
        assert host.resume(REQUEST).first.text.count(REASON) == 1


def test_template_syntax_and_chinese_arrive_as_they_were_saved(host, daemon, repo):
    standing = "Workflows name the commit as ${{ github.sha }}, never {{commit}} or {{ unclosed."
    recalled = "邮件模板用 {{user.name}} 称呼用户，不要用 {{#if name}}。"
    daemon.call("write", cwd=repo, text=standing, priority="P0", source="user")
    daemon.call("write", cwd=repo, title="称呼 {{title}}", text=recalled, cues=["修改欢迎邮件"])

    text = host.run("请修改欢迎邮件", repo).first.text

    assert standing in text
    assert recalled in text


def test_the_hosts_own_tools_work_as_before(host, repo):
    (repo / "notes.txt").write_text("what the file holds\n")

    turn = host.run("Look around.", repo, Read("notes.txt"), Shell("printf '%d-printed' 0x2a; exit 3"))

    read, printed = turn.last.tool_results
    assert "what the file holds" in read
    assert "42-printed" in printed
