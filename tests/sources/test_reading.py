from memd.sources.reading import read_project


def test_a_page_of_the_docs_is_no_rule_file(repo):
    for name in ("agents.md", "docs/agents.md", "site/gemini.md", "site/AGENTS.md"):
        (repo / name).parent.mkdir(exist_ok=True)
        (repo / name).write_text("Keep lines short.")
    assert [file.name for file in read_project(repo).files] == ["agents.md", "site/AGENTS.md"]


def test_colours_pasted_from_a_terminal_join_no_rules(repo):
    (repo / "AGENTS.md").write_text("- Keep lines short.\n\x1b[32m- Never skip a test.\x1b[0m\n")
    [file] = read_project(repo).files
    assert [rule.words for rule in file.content.text.rules] == ["Keep lines short.", "Never skip a test."]


def test_a_private_block_is_no_rule_and_a_lone_tag_hides_none(repo):
    (repo / "mine.md").write_text("- Hidden too.")
    lines = [
        "- Put notes between `<private>` and `</private>`.",
        "- Deploy by hand. <private>Ask Ann.</private>",
        "<private>\n- Hidden <private>twice</private>.\n\n@mine.md\n</private>",
        "- Wrap routes in <Private> components.",
        "- Keep lines short.",
    ]
    (repo / "AGENTS.md").write_text("\n".join(lines))
    [file] = read_project(repo).files
    assert [(rule.line, rule.words) for rule in file.content.text.rules] == [
        (1, lines[0][2:]),
        (2, "Deploy by hand."),
        (8, lines[3][2:]),
        (9, "Keep lines short."),
    ]
