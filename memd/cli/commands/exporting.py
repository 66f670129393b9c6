"""Commands that take memories out."""

import json
import sys
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from memd.api.admin import STATS
from memd.api.fields import Located, MemoryView, NoParams
from memd.api.memories import LIST, ListParams
from memd.api.overview import PROJECTS
from memd.api.transfer import EXPORT, ExportParams
from memd.cli import options
from memd.cli.agents_section import section, with_section
from memd.cli.connection import call, here
from memd.cli.output import note
from memd.core import limits
from memd.core.errors import FormatError
from memd.core.home import Home
from memd.core.memory import Scope

app = typer.Typer()


@app.command()
def export(
    file: Annotated[Path | None, typer.Argument(help="Standard output by default.")] = None,
    agents_md: Annotated[
        bool, typer.Option("--agents-md", help="A section for AGENTS.md, kept in place in FILE.")
    ] = False,
    in_global: options.InGlobal = False,
    in_project: options.InProject = False,
) -> None:
    """Write this project's and the global memories as JSON lines, which `memd import` reads back."""
    from memd.store.files import write_atomically

    scope = options.scope_of(in_global, in_project)
    # AGENTS.md is shared with a team, so personal memories go in only when asked for.
    text = section(list(_in_force(scope or "project"))) if agents_md else "".join(_lines(scope))
    if not file:
        sys.stdout.buffer.write(text.encode())
        return
    if agents_md and file.exists():
        try:
            text = with_section(file.read_bytes().decode(), text)
        except (OSError, UnicodeError):
            raise FormatError(f"{file} cannot be read as UTF-8 text.", "Save it as UTF-8.") from None
    write_atomically(file.resolve(), text.encode(), private=not agents_md)
    note(f"Wrote {file}.")


def _lines(scope: Scope | None) -> Iterator[str]:
    after: str | None = ""
    while after is not None:
        page = call(EXPORT, here(ExportParams, scope=scope, after=after), timeout=None)
        yield from (json.dumps(record, ensure_ascii=False) + "\n" for record in page.records)
        after = page.next


def _in_force(scope: Scope) -> Iterator[MemoryView]:
    offset, now = 0, datetime.now(UTC)
    has_shared_part = call(STATS, here(Located)).roots[0].private_path is not None
    wanted = partial(here, ListParams, scope=scope, state="active", limit=limits.RESULTS)
    while page := call(LIST, wanted(offset=offset)).memories:
        offset += len(page)
        for memory in page:
            # A rule file's rules are written down already.
            own_rule = memory.line or memory.origin == "rules AGENTS.md"
            private = scope == "project" and not memory.shared and has_shared_part
            if not (own_rule or private or memory.branch or (memory.expires and memory.expires <= now)):
                yield memory


@app.command()
def backup(file: Annotated[Path, typer.Argument(help="The .tar.gz file to write.")]) -> None:
    """Save every root, your settings and your personal state in one archive."""
    from memd.store.backup import write_backup

    projects = {project.id: Path(project.folder) for project in call(PROJECTS, NoParams()).projects}
    write_backup(Home.from_environment(), projects, file.absolute())
    note(f"Wrote {file}. To restore: memd stop, then unpack it into {Home.from_environment().path}.")
