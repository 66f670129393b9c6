"""Requests to an OpenAI-compatible service. The official SDK would take half of the daemon's memory budget."""

import ipaddress
import json
import os
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from memd import __version__
from memd.core.deferred import np
from memd.core.errors import ModelError
from memd.core.protocols import Completion
from memd.core.sentences import shorten
from memd.core.settings import EndpointSettings, ModelSettings
from memd.models.deadline import within
from memd.text.secrets import mask

if TYPE_CHECKING:
    from numpy.typing import NDArray

_MOST_REPLY_BYTES = 32 * 1024 * 1024
# Alibaba's service refuses more, and Hugging Face's server more than 32.
_TEXTS_IN_A_REQUEST = 10
_COMPLAINT_CHARS = 200
_BARE_KEY = re.compile(r"""(?!["']|[A-Z_]+=[^=])[!-~]+""")
# Some gateways turn urllib's own name away.
_HEADERS = {"Content-Type": "application/json", "User-Agent": f"memd/{__version__}"}
_CUT_OFF = ("length", "model_length", "max_tokens", "content_filter", "error", "insufficient_system_resource")
_DAY_SECONDS = 86_400
_BAD_INPUT = (400, 413, 422)
# Some local servers report an over-long text as a failure of their own.
_TOO_LONG = re.compile(r"too (?:large|long)|context (?:length|size)", re.IGNORECASE)
# No model is too small for this, so such a text is refused for what it says.
_SHORT_CHARS = 64


class BusyError(ModelError):
    """The service said how long to wait."""

    def __init__(self, message: str, cure: str, seconds: float) -> None:
        super().__init__(message, cure)
        self.seconds = seconds


class InputError(ModelError):
    """The service may take a shorter or another text."""


def request(endpoint: EndpointSettings, section: str, path: str, body: object, seconds: float) -> Any:
    """POST `body`, or GET if it is None. `section` is the settings section that a cure names."""
    from http.client import HTTPException
    from urllib.error import HTTPError
    from urllib.request import ProxyHandler, Request, build_opener

    cure = f"Check the service, and the settings {section}.url and {section}.model."
    if not endpoint.url.startswith(("http://", "https://")):
        raise ModelError(f"The setting {section}.url is not an http(s) address.", cure)
    deadline = time.monotonic() + seconds
    try:
        data = None if body is None else json.dumps(body).encode()
        call = Request(f"{endpoint.url.rstrip('/')}/{path}", data, _HEADERS)
        if key := _key(endpoint, section):
            # A redirect must not carry the key to another host.
            call.add_unredirected_header("Authorization", f"Bearer {key}")
        # urllib would hand even a loopback request, with its text and key, to the environment's proxy.
        proxies = ProxyHandler({} if _is_this_machine(endpoint.url) else None)
        with build_opener(proxies).open(call, timeout=seconds) as reply:
            answer = json.loads(_read(reply, deadline))
    except HTTPError as error:
        with error:
            if error.code in (401, 403):
                # Such a complaint quotes part of the key.
                said, cure = "", f"Check the key that {section}.api_key_env or {section}.api_key_file names."
            else:
                said = _complaint(error, deadline, key)
        if error.code == 429:
            cure = f"memd tries again later. If this lasts, check your quota at the service that {section}.url names."
        message = f"The model service answered {error.code} {error.reason}{said}."
        if wait := _seconds_until(error.headers["Retry-After"] or ""):
            raise BusyError(message, cure, wait) from None
        is_about_input = error.code in _BAD_INPUT or (error.code == 500 and _TOO_LONG.search(said))
        raise (InputError if is_about_input else ModelError)(message, cure) from None
    except (OSError, HTTPException) as error:
        raise ModelError(f"The model service did not answer: {getattr(error, 'reason', error)}.", cure) from None
    except (ValueError, RecursionError):
        raise ModelError("The model service's address, key or answer is malformed.", cure) from None
    # A gateway that has already sent its status can report a failure only in the body.
    if isinstance(answer, dict) and answer.get("error") and not (answer.get("choices") or answer.get("data")):
        raise ModelError(f"The model service reported an error{_quoted(answer, key)}.", cure)
    return answer


def _seconds_until(retry_after: str) -> float:
    """The header holds seconds or a date."""
    from email.utils import parsedate_to_datetime

    with suppress(ValueError, OverflowError):
        is_number = re.fullmatch(r"[\d.]+", retry_after.strip())
        seconds = float(retry_after) if is_number else parsedate_to_datetime(retry_after).timestamp() - time.time()
        return min(max(seconds, 0), _DAY_SECONDS)
    return 0


def _read(reply: Any, deadline: float) -> bytearray:
    """A socket's timeout starts afresh with each byte, and a busy service sends blank lines for minutes."""
    body = bytearray()
    while len(body) < _MOST_REPLY_BYTES and (chunk := reply.read1(65536)):
        if time.monotonic() > deadline:
            raise TimeoutError("timed out")
        body += chunk
    return body


def _complaint(reply: Any, deadline: float, key: str) -> str:
    """The service's own words, which alone tell a missing model from a wrong address, or a quota from a rate."""
    from http.client import HTTPException

    try:
        text = _read(reply, deadline).decode(errors="replace").strip()
        with suppress(ValueError):
            return _quoted(json.loads(text), key)
    except (OSError, HTTPException, RecursionError):
        return ""
    # A proxy's error page says no more than its status does.
    return "" if text.startswith("<") else _quoted(text, key)


def _quoted(body: object, key: str) -> str:
    """Services put their words under one of several names, at any depth, and some wrap them in a list."""
    while isinstance(body, dict | list):
        inner = [body.get(name) for name in ("message", "error", "detail", "msg")] if isinstance(body, dict) else body
        body = next(filter(None, inner), None)
    if not isinstance(body, str) or not body:
        return ""
    words = body.encode(errors="replace").decode()
    return f": {shorten(mask(words.replace(key, '…') if key else words), _COMPLAINT_CHARS)!r}"


def _is_this_machine(url: str) -> bool:
    host = (urlsplit(url).hostname or "").removesuffix(".")
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified


def _key(endpoint: EndpointSettings, section: str) -> str:
    if endpoint.api_key_file:
        return _key_in(Path(endpoint.api_key_file).expanduser(), f"{section}.api_key_file")
    if endpoint.api_key_env and endpoint.api_key_env not in os.environ:
        cure = f"Restart memd with it set, or use {section}.api_key_file."
        raise ModelError(f"The daemon lacks the variable that {section}.api_key_env names.", cure)
    return os.environ.get(endpoint.api_key_env, "").strip()


def _key_in(file: Path, setting: str) -> str:
    try:
        key = file.read_text(encoding="utf-8-sig").strip()
    except OSError as error:
        raise ModelError(f"The key file cannot be read: {error.strerror}.", f"Check {setting}.") from None
    except UnicodeDecodeError:
        raise ModelError("The key file is not UTF-8 text.", f"Save the file that {setting} names as UTF-8.") from None
    if not _BARE_KEY.fullmatch(key):
        cure = f"Put the key alone in the file that {setting} names, with no name, quotes or comment."
        raise ModelError("The key file holds more than a key." if key else "The key file is empty.", cure)
    return key


class EndpointEmbedder:
    def __init__(self, endpoint: EndpointSettings, seconds: float) -> None:
        self.name = f"{endpoint.url} {endpoint.model}"
        self._endpoint = endpoint
        self._seconds = seconds

    def embed(self, texts: Sequence[str]) -> "NDArray[np.float32]":
        rows: list[Any] = []
        try:
            for start in range(0, len(texts), _TEXTS_IN_A_REQUEST):
                rows += self._fitted(texts[start : start + _TEXTS_IN_A_REQUEST])
            vectors = np.array(rows, np.float32)
            if vectors.ndim != 2 or not vectors.size or not np.isfinite(vectors).all():
                raise ValueError
        except (KeyError, TypeError, ValueError, AttributeError):
            raise ModelError("The service's answer holds no embeddings.", "Check the setting semantic.model.") from None
        return vectors

    def _fitted(self, texts: Sequence[str]) -> list[Any]:
        """Small models refuse a long text, and its whole batch. One that is refused at any length counts as blank."""
        try:
            return self._ask(texts)
        except InputError:
            if half := len(texts) // 2:
                return self._fitted(texts[:half]) + self._fitted(texts[half:])
            if not (text := texts[0]):
                raise
            return self._fitted([text[: len(text) // 2] if len(text) > _SHORT_CHARS else ""])

    def _ask(self, texts: Sequence[str]) -> list[Any]:
        # OpenAI refuses a whole request for one empty text.
        body = {"model": self._endpoint.model, "input": [text or " " for text in texts]}
        reply = request(self._endpoint, "semantic", "embeddings", body, self._seconds)
        # Services that drop zero values leave out the first index.
        by_index = {item.get("index", 0): item["embedding"] for item in reply["data"]}
        return [by_index[index] for index in range(len(texts))]


class EndpointModel:
    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings

    def complete(self, name: str, system: str, prompt: str) -> Completion:
        # No temperature or token limit: services disagree on their names, and reasoning models refuse or exhaust them.
        messages = [{"role": "system", "content": system}, {"role": "user", "content": prompt}]
        body = {"model": name, "messages": messages, "stream": False}
        seconds = self._settings.timeout
        reply = within(
            seconds, "model.timeout", lambda: request(self._settings, "model", "chat/completions", body, seconds)
        )
        try:
            text = reply["choices"][0]["message"]["content"] or ""
            if isinstance(text, list):  # Mistral's reasoning models answer in parts, the first being their thinking.
                text = "".join(part["text"] for part in text if part["type"] == "text")
            tokens = int((reply.get("usage") or {}).get("total_tokens") or 0)
            is_cut = reply["choices"][0].get("finish_reason") in _CUT_OFF
            return Completion(text.encode(errors="replace").decode(), tokens, is_cut)
        except (LookupError, TypeError, ValueError, AttributeError):
            raise ModelError("The service's answer holds no message.", "Check the setting model.url.") from None

    def names(self) -> list[str]:
        reply = request(self._settings, "model", "models", None, self._settings.timeout)
        try:
            return sorted(str(model["id"]) for model in reply["data"] or [])
        except (LookupError, TypeError):
            raise ModelError("The service's answer holds no list of models.", "Check the setting model.url.") from None
