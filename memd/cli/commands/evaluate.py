"""The command that scores recall on a person's own cases."""

from pathlib import Path
from typing import Annotated

import typer
from pydantic import BaseModel

from memd.api.admin import REINDEX, STATS, ReindexParams
from memd.api.fields import Located
from memd.api.memories import GET, RECALL, SEARCH, GetParams, RecallParams, SearchParams
from memd.cli import options
from memd.cli.connection import call, here
from memd.cli.evaluation import Case, Scores, read_cases, scores
from memd.cli.output import note, report, say, stderr, table
from memd.core.sentences import shorten

app = typer.Typer()

_MISSES_SHOWN = 10


class Evaluation(BaseModel):
    cases: int
    lexical: Scores
    semantic: Scores | None


@app.command("eval")
def evaluate(
    file: Annotated[Path, typer.Argument(help='JSON lines such as {"query": "add lodash", "relevant": ["ID"]}.')],
    as_json: options.AsJson = False,
) -> None:
    """Score your own prompts against the memories that they should bring. It changes no counter."""
    cases = read_cases(file)
    with stderr.status("Scoring"):
        call(REINDEX, here(ReindexParams), timeout=None)
        # A mistyped id would pass for a miss.
        for name in dict.fromkeys(name for case in cases for name in case.relevant):
            call(GET, here(GetParams, id=name))
        lexical, semantic = _scores(cases, semantic=False), None
        if call(STATS, here(Located)).roots[0].unembedded is not None:
            semantic = _scores(cases, semantic=True)
    if faults := [fault for fault in call(STATS, here(Located)).faults if fault.kind == "semantic"]:
        semantic = None
        note(f"Semantic recall is broken, so it has no figures. {faults[0].message} {faults[0].cure}")
    elif not semantic:
        note("Semantic recall is off. The setting semantic.provider turns it on.")
    report(Evaluation(cases=len(cases), lexical=lexical, semantic=semantic), as_json, _show)


def _scores(cases: list[Case], *, semantic: bool) -> Scores:
    def recall(query: str) -> list[str]:
        return [memory.id for memory in call(RECALL, here(RecallParams, query=query, semantic=semantic)).memories]

    def top_five(query: str) -> list[str]:
        found = call(SEARCH, here(SearchParams, query=query, semantic=semantic, limit=5))
        return [memory.id for memory in found.memories]

    return scores(cases, recall, top_five)


def _show(evaluation: Evaluation) -> None:
    runs = {"LEXICAL": evaluation.lexical} | ({"SEMANTIC": evaluation.semantic} if evaluation.semantic else {})
    rows = []
    for name in ("recall_at_5", "found", "silent", "precision"):
        values = (getattr(run, name) for run in runs.values())
        rows.append([name.replace("_at_", "@"), *("-" if value is None else f"{value:.2f}" for value in values)])
    table([f"{evaluation.cases} CASES", *runs], rows)
    misses = (evaluation.semantic or evaluation.lexical).misses
    for miss in misses[:_MISSES_SHOWN]:
        say("\n" + shorten(" ".join(miss.query.split()), 100), "bold")
        for label, names in (("missing", miss.missing), ("unwanted", miss.unwanted)):
            if names:
                say(f"  {label}: {', '.join(names)}")
    if len(misses) > _MISSES_SHOWN:
        note(f"--json lists {len(misses) - _MISSES_SHOWN} more.")
