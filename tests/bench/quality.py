"""Ranking and gating on a retrieval set. Each group of a set is one project."""

import json
from collections import defaultdict
from statistics import fmean

from memd.cli.evaluation import Case, scores
from memd.core.memory import Memory
from memd.store.pure.memory_file import render
from tests.bench.baseline import PlainFts5
from tests.harness import make_repo


def read(folder, name):
    with (folder / f"{name}.jsonl").open(encoding="utf-8") as lines:
        return list(map(json.loads, lines))


def measure(daemon, folder, with_cues, semantic):
    cues = {row.pop("id"): row for row in read(folder, "cues")} if with_cues else {}
    groups, names = defaultdict(dict), {}
    for number, row in enumerate(read(folder, "memories")):
        name = names[row["group"], row["id"]] = f"m{number}"
        keys = {key: tuple(values) for key, values in cues.get(row["id"], {}).items()}
        groups[row["group"]][name] = Memory(name, row["text"].strip(), **keys)
    places = {}
    for number, (group, memories) in enumerate(groups.items()):
        repo = make_repo(daemon.folder / f"p{number}", {name: render(memory) for name, memory in memories.items()})
        daemon.call("reindex", cwd=repo)
        places[group] = repo, PlainFts5({name: " ".join([m.text, *m.cues]) for name, m in memories.items()})

    # A case's query is its number here, as two projects may be asked the same thing.
    asked = read(folder, "queries")
    cases = [
        Case(
            query=str(number),
            **{key: [names[row["group"], i] for i in row.get(key, [])] for key in ("relevant", "allowed")},
        )
        for number, row in enumerate(asked)
    ]

    def ask(method, mode, number, limit):
        row = asked[int(number)]
        repo, plain = places[row["group"]]
        if mode == "plain FTS5":
            return plain.search(row["query"], limit)
        result = daemon.call(method, query=row["query"], cwd=repo, limit=limit, semantic=mode == "semantic")
        return [memory["id"] for memory in result["memories"]]

    def figures(mode):
        if all(case.relevant for case in cases):
            tops = ((case, ask("search", mode, case.query, 10)) for case in cases)
            return {"recall@10": fmean(fmean(name in top for name in case.relevant) for case, top in tops)}
        scored = scores(cases, lambda n: ask("recall", mode, n, 5), lambda n: ask("search", mode, n, 5))
        return scored.model_dump(exclude={"misses"})

    return {mode: figures(mode) for mode in ["plain FTS5", "lexical", *["semantic"] * semantic]}
