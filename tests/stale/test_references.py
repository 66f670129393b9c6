import pytest
from hypothesis import given
from hypothesis import strategies as st

from memd.core.memory import Memory
from memd.stale.pure.references import references
from memd.text.triggers import trigger_keys


def names(text, **fields):
    return {name for _, name in references(Memory("m", text, **fields), "/home/me/shop")}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Prices are in src/prices.py.", {"src/prices.py"}),
        ("价格在src/prices.py里，文档是`文档/说明.md`。", {"src/prices.py", "文档/说明.md"}),
        (r"See **src\app.ts**:12 and [the guide](./docs/guide.md).", {"src/app.ts", "docs/guide.md"}),
        ("It is in /home/me/shop/src/a.py.", {"src/a.py"}),
        ("Tests are in `tests/unit/**/*.py`.", {"tests/unit"}),
        ("Run `npm run build:css`, then `make -C docs html`.", {"build:css", "html"}),
        ("先运行 pnpm lint 再提交", {"lint"}),
        ("We make clean commits.", set()),
        ("Call `Cart.add_item()` or formatPrice.", {"add_item", "formatPrice"}),
        ("Read /etc/app/a.conf, ~/x/a.py, ../b/a.py, C:\\x\\a.py and https://example.com/src/a.py?x=b.py", set()),
        ("Run `cd ~/other && make deploy`.", set()),
        ("See .memd/memories/a.md.", set()),
        ("Never edit src/gen.py, src/b.py or src/c.py.", set()),
        ("Use src/new.py, not src/b.py.", {"src/new.py"}),
        ("Use src/new.py instead of src/b.py.", {"src/new.py"}),
        ("用 src/new.py，不要用 src/b.py。", {"src/new.py"}),
        ("src/b.py，别改。", set()),
        ("src/b.py 已经删除了。", set()),
        ("There is src/b.py. It was removed in May.", set()),
        ("Removed:\n- src/a.py\n- src/b.py", set()),
        ("Headers come from no-cache.js and `remove_old`.", {"no-cache.js", "remove_old"}),
    ],
)
def test_what_a_text_relies_on(text, expected):
    assert names(text) == expected


def test_triggers_count_unless_they_are_what_is_forbidden():
    assert names("Never use floats for money.", paths=("src/billing/**",)) == {"src/billing"}
    assert names("Takes a minute.", commands=("yarn build",)) == {"build"}
    assert not names("Never deploy by hand.", commands=("make deploy",))
    assert not names("Do not edit these files.", paths=("gen/**",))


@given(st.lists(st.sampled_from([*"`/\\.*, \n;:(中", "make", "npm", "run", "not", "a_b", "-C", "x.py"])))
def test_no_text_yields_a_path_outside_the_checkout(parts):
    for name in names("".join(parts), commands=("".join(parts),)):
        assert not {"", ".."} & set(name.split("/"))


def test_a_command_pasted_with_no_break_spaces_is_still_one():
    assert names("Run `make\xa0gen` first.") == {"gen"}
    assert trigger_keys(Memory("m", "Use `uv\xa0add`")) == {"$uv"}
