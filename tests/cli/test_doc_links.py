import re
from collections import Counter
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt

PROJECT = Path(__file__).parents[2]
READMES = sorted(PROJECT.glob("README*.md"))
PAGES = sorted(PROJECT.glob("docs/*.md"))


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def anchors(page):
    """As GitHub makes them: a heading that comes again gets a number."""
    seen = Counter()
    for opening, heading in pairwise(tokens(page)):
        if opening.type == "heading_open":
            words = "".join(child.content for child in heading.children)
            slug = re.sub(r"[^\w -]", "", words.lower()).replace(" ", "-")
            yield f"{slug}-{seen[slug]}" if seen[slug] else slug
            seen[slug] += 1


def links(page):
    """Each relative link, as a file and an anchor."""
    for token in tokens(page):
        for child in token.children or ():
            if (target := child.attrGet("href") or child.attrGet("src")) and not (url := urlsplit(target)).scheme:
                yield (page.parent / unquote(url.path)).resolve() if url.path else page, unquote(url.fragment)


def dead_links(page):
    found = set(links(page))
    known = {file: set(anchors(file)) for file in {file for file, anchor in found if anchor and file.exists()}}
    return sorted(f"{file.name}#{to}" for file, to in found if not file.exists() or (to and to not in known[file]))


def test_every_link_and_anchor_resolves():
    assert {page.name: dead for page in READMES + PAGES if (dead := dead_links(page))} == {}


def test_a_dead_link_is_noticed(tmp_path):
    (page := tmp_path / "a.md").write_text("# `A.b` c\n[1](#ab-c) [2](a.md#d) ![3](e.png) `[4](f.md)`\n```\n# d\n```\n")
    assert dead_links(page) == ["a.md#d", "e.png#"]


def test_each_readme_leads_to_every_page():
    for readme in READMES:
        assert set(PAGES) - {file for file, _ in links(readme)} == set(), readme.name


def test_the_pages_that_the_source_names_exist():
    sources = (*PROJECT.glob("memd/**/*.py"), *PROJECT.glob("clients/*.*"), PROJECT / "Makefile")
    named = {name for file in sources for name in re.findall(r"\bdocs/([\w-]+\.md)", file.read_text())}
    assert "limits.md" in named
    assert named <= {page.name for page in PAGES}
