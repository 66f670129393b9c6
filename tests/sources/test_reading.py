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
