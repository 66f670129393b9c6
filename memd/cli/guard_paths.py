"""A path as it is typed in a shell, in the form that a guard needs."""

import os
from pathlib import Path


def portable(path: str) -> str:
    """From the repository's top or from home, so that it also holds in a worktree, a clone or a moved repository."""
    if not path.startswith(("/", "./", "../")):
        return path
    here, ending = Path.cwd(), "/" * path.endswith("/")
    full = Path(os.path.normpath(here / path))
    tops = [top for top in (here, *here.parents) if (top / ".git").exists() and top != Path.home()][:1]
    if not tops and path.startswith("./"):
        return path
    for base, prefix in (*((top, "/") for top in tops), (Path.home(), "~/")):
        if base in full.parents:
            return f"{prefix}{full.relative_to(base)}{ending}"
    return f"{full}{ending}"
