"""A finding of `memd check`, safe to print."""

from memd.api.sync import Finding
from memd.core.spaces import escaped
from memd.text import secrets


def finding(kind: str, severity: str, file: str, message: str, cure: str, line: int | None = None) -> Finding:
    shown = {"file": file, "message": message, "cure": cure}
    safe = {key: escaped(secrets.mask(text)) for key, text in shown.items()}
    return Finding.model_validate({"kind": kind, "severity": severity, "line": line, **safe})
