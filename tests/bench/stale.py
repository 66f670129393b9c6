"""Counts right, false and missed stale flags on a repository's history: python -m tests.bench.stale REPOSITORY

Sentences from the docs and comments of old commits become memories in a clone, which is checked at HEAD. The judge
shares no code with the check: it unpacks whole trees and reads Python with `ast`.
"""

import argparse
import ast
import io
import re
import subprocess
import tarfile
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from tests.embedded import Embedded
from tests.harness import git, put_memory

DOCS = (".md", ".rst", ".txt")
CODE_LIKE = re.compile(r"`|\w/\w|\w\.[a-z]{2}|[a-z]_[a-z]|[a-z][A-Z]")


class Tree:
    def __init__(self, repository, commit):
        packed = subprocess.run(["git", "archive", commit], cwd=repository, check=True, capture_output=True).stdout
        with tarfile.open(fileobj=io.BytesIO(packed)) as tar:
            files = {item.name: tar.extractfile(item).read().decode(errors="replace") for item in tar if item.isfile()}
            paths = [name.split("/") for name in tar.getnames()]
        self.paths = {"/".join(path[start:]) for path in paths for start in range(len(path))}
        self.words, self.defined, prose = set(), set(), []
        for name, text in files.items():
            if name.endswith(DOCS):
                prose += text.split("\n\n")
                continue
            self.words |= set(re.findall(r"[\w:-]+", text)) | set(re.findall(r"\w+", text))
            prose += [re.sub(r"(?m)^ *(#|//) ", "", run) for run in re.findall(r"(?m)(?:^ *(?:#|//) .*\n)+", text)]
            with suppress(SyntaxError, ValueError):
                for node in ast.walk(ast.parse(text)) if name.endswith(".py") else ():
                    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
                        self.defined.add(node.name)
                        prose += (ast.get_docstring(node) or "").split("\n\n")
        sentences = (sentence for part in prose for sentence in re.split(r"(?<=\.) ", " ".join(part.split())))
        self.sentences = {sentence for sentence in sentences if 20 < len(sentence) < 400 and CODE_LIKE.search(sentence)}


def is_right(label, then, now):
    if quoted := re.search(r'"(.+)"', label):
        return quoted[1] in then.words and quoted[1] not in now.words
    old, _, new = label.removesuffix(" is gone").partition(" is now ")
    return old in then.paths and old not in now.paths and (not new or new in now.paths)


def lost(sentence, then, now):
    paths = {word.strip("./") for word in re.findall(r"[\w./-]+", sentence) if re.search(r"/|\.\w", word)}
    symbols = {word for word in re.findall(r"\w+", sentence) if re.search(r"_|[a-z][A-Z]", word)}
    return (paths & then.paths) - now.paths or (symbols & then.defined) - now.words


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--commits", type=int, default=8, help="how many old commits to take sentences from")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="memd-") as folder, Embedded(Path(folder).resolve()) as memd:
        clone = memd.folder / "clone"
        git(folder, "clone", "-q", str(options.repository.resolve()), str(clone))
        *old, _ = git(clone, "log", "--first-parent", "--reverse", "--format=%H %cI").splitlines()
        now, memories = Tree(clone, "HEAD"), {}
        for commit, date in map(str.split, old[:: max(1, len(old) // options.commits)]):
            then = Tree(clone, commit)
            for sentence in sorted(then.sentences - memories.keys()):
                name = f"m{len(memories)}"
                memories[sentence] = name, then
                put_memory(clone, name, f"---\ncreated: {date}\n---\n{sentence}\n")
        started = time.perf_counter()
        memd.call("reindex", cwd=clone)
        print(f"Indexed and checked in {time.perf_counter() - started:.1f} s")
        counts = Counter(commits=len(old) + 1, memories=len(memories), flags=0, false=0, missed=0)
        roots = memd.app.store.roots
        with roots.borrow(roots.locate(str(clone), "project")) as root:
            for sentence, (name, then) in memories.items():
                if label := root.journal.usage(name).stale:
                    right = all(is_right(part, then, now) for part in label.split("; "))
                    counts.update(flags=1, false=not right)
                    print("right" if right else "FALSE", label, sentence, sep=" | ")
                elif gone := lost(sentence, then, now):
                    counts.update(missed=1)
                    print("missed", ", ".join(gone), sentence, sep=" | ")
        print(dict(counts))


if __name__ == "__main__":
    main()
