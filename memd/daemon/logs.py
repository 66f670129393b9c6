"""The log: JSON lines, private, rotated and free of secrets."""

import logging
import os
from io import TextIOWrapper
from logging.handlers import RotatingFileHandler
from pathlib import Path

import structlog
from structlog.typing import EventDict, Processor

from memd.core.errors import StorageError
from memd.core.settings import LogSettings
from memd.text.secrets import mask


class _PrivateLog(RotatingFileHandler):
    def _open(self) -> TextIOWrapper:
        descriptor = os.open(self.baseFilename, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        return os.fdopen(descriptor, "a", encoding="utf-8", errors="backslashreplace")


def configure(path: Path, settings: LogSettings) -> None:
    """Send structlog, standard logging and warnings to `path`. A later call replaces an earlier one."""
    try:
        path.parent.mkdir(mode=0o700, exist_ok=True)
        handler = _PrivateLog(path, maxBytes=settings.max_bytes, backupCount=settings.keep)
    except OSError as error:
        raise StorageError(f"Cannot open the log {path}: {error.strerror}.", "Make its folder writable.") from error
    processors: list[Processor] = [
        structlog.stdlib.add_log_level,
        structlog.stdlib.add_logger_name,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.format_exc_info,
    ]
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=processors,
            processors=[
                structlog.stdlib.ProcessorFormatter.remove_processors_meta,
                _redact,
                structlog.processors.JSONRenderer(ensure_ascii=False),
            ],
        )
    )
    structlog.configure(
        processors=[
            structlog.stdlib.filter_by_level,
            *processors,
            structlog.stdlib.ProcessorFormatter.wrap_for_formatter,
        ],
        logger_factory=structlog.stdlib.LoggerFactory(),
        wrapper_class=structlog.stdlib.BoundLogger,
    )
    logging.basicConfig(handlers=[handler], level=settings.level.upper(), force=True)
    logging.captureWarnings(True)
    # When a write fails, logging would print the record to stderr, unmasked.
    logging.raiseExceptions = False
    # watchfiles reports every change and every idle poll.
    logging.getLogger("watchfiles").setLevel(logging.WARNING)


def _redact(_logger: object, _level: str, event: EventDict) -> EventDict:
    return {key: _masked(value) for key, value in event.items()}


def _masked(value: object) -> object:
    # Values are masked before they are rendered, because JSON's escapes would hide a secret's shape.
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, list | tuple):
        return [_masked(item) for item in value]
    return mask(str(value))
