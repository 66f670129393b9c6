"""JSON-RPC 2.0: one message in, at most one out.

jsonrpcserver dispatches single requests. Parsing, validation and batches are done here, because the
library refuses a whole batch for one bad member, sets no limits and puts exception text in its replies.
"""

import json
import math
import re
from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from itertools import islice
from typing import Any

import anyio.to_thread
import structlog
from jsonrpcserver import Error, Result, Success, async_dispatch_to_serializable
from pydantic import ValidationError

from memd.api.method import Binding, Method
from memd.core import limits
from memd.core.errors import InvalidError, LimitError, MemdError
from memd.core.sentences import shorten
from memd.daemon.turnstile import Turnstile
from memd.text.secrets import mask

log = structlog.get_logger(__name__)

_SURROGATE = re.compile("[\ud800-\udfff]")
_REQUEST_KEYS = {"jsonrpc", "id", "method", "params"}
_SHOWN_PROBLEMS = 5


class _ProtocolError(MemdError):
    """Its message is the one that the specification gives, so the detail is in the cure alone."""

    def __str__(self) -> str:
        return self.message


class ParseError(_ProtocolError):
    code = -32700

    def __init__(self, cure: str) -> None:
        super().__init__("Parse error", cure)


class RequestError(_ProtocolError):
    code = -32600

    def __init__(self, cure: str) -> None:
        super().__init__("Invalid Request", cure)


class InternalError(_ProtocolError):
    code = -32603

    def __init__(self) -> None:
        super().__init__("Internal error", "The cause is in logs/memd.log, in memd's home.")


class Dispatcher:
    def __init__(self, bindings: Iterable[Binding], load_others: Callable[[], Iterable[Binding]] = tuple) -> None:
        """`load_others` runs in a thread, when a method is called that is not among `bindings`."""
        # A connection has one request at a time, so none ever waits for a thread that a slow one holds.
        self._threads = anyio.CapacityLimiter(limits.CONNECTIONS)
        self._turnstile = Turnstile()
        self._load_others = load_others
        self._methods = self._by_name(bindings)

    def _by_name(self, bindings: Iterable[Binding]) -> dict[str, Callable[..., Awaitable[Result]]]:
        return {binding.method.name: _rpc_method(binding, self._threads, self._turnstile) for binding in bindings}

    async def answer(self, message: bytes) -> bytes | None:
        """The reply, on one line. None if the message holds only notifications."""
        try:
            parsed = _parse(message)
        except MemdError as error:
            return refusal(error)
        if not isinstance(parsed, list):
            return await self._answer_request(parsed)
        replies = [reply for request in parsed if (reply := await self._answer_request(request))]
        return b"[" + b",".join(replies) + b"]" if replies else None

    async def _answer_request(self, request: Any) -> bytes | None:
        request_id = request.get("id") if isinstance(request, dict) else None
        if problem := _shape_problem(request):
            return refusal(RequestError(problem), request_id if _is_id(request_id) else None)
        if error := _content_error(request):
            return refusal(error, request_id) if "id" in request else None
        if request["method"] not in self._methods:
            self._methods |= self._by_name(await anyio.to_thread.run_sync(self._load_others, limiter=self._threads))
        reply: Any = await async_dispatch_to_serializable(
            request, self._methods, deserializer=_unchanged, validator=_unchanged
        )
        if reply is None:
            return None
        if request["method"] not in self._methods:
            reply["error"]["data"] = {"cure": f"Call one of: {', '.join(self._methods)}."}
        try:
            return _encode(reply)
        except ValueError:
            log.exception("result is not JSON", method=request["method"])
            return refusal(InternalError(), request_id)


def refusal(error: MemdError, request_id: object = None) -> bytes:
    return _encode({"jsonrpc": "2.0", "error": _error_object(error), "id": request_id})


def _error_object(error: MemdError) -> dict[str, Any]:
    return {"code": error.code, "message": mask(str(error)), "data": {"cure": mask(error.cure)}}


def _rpc_method(
    binding: Binding, threads: anyio.CapacityLimiter, turnstile: Turnstile
) -> Callable[..., Awaitable[Result]]:
    def run(positional: tuple[Any, ...], named: dict[str, Any]) -> Any:
        if positional:
            raise InvalidError("Parameters go by name.", "Send `params` as an object.")
        try:
            params = binding.method.params.model_validate(_with_few_unknown(binding.method, named))
        except ValidationError as error:
            raise _invalid_params(binding.method, error) from None
        return binding.handler(params).model_dump(mode="json")

    async def call(*positional: Any, **named: Any) -> Result:
        try:
            if not binding.blocks:
                return Success(run(positional, named))
            work = partial(anyio.to_thread.run_sync, run, positional, named, limiter=threads)
            return Success(await (turnstile.run(work) if binding.takes_turns else work()))
        except MemdError as error:
            log.debug("request refused", method=binding.method.name, code=error.code)
            return Error(**_error_object(error))
        except Exception:
            log.exception("request failed", method=binding.method.name)
            return Error(**_error_object(InternalError()))

    return call


def _with_few_unknown(method: Method[Any, Any], named: dict[str, Any]) -> dict[str, Any]:
    """Pydantic builds an error for each unknown name, which takes a hundred times the message's size."""
    known = method.params.model_fields
    unknown = set(islice((name for name in named if name not in known), _SHOWN_PROBLEMS))
    return {name: value for name, value in named.items() if name in known or name in unknown}


def _invalid_params(method: Method[Any, Any], error: ValidationError) -> InvalidError:
    problems = []
    for detail in error.errors(include_input=False, include_url=False)[:_SHOWN_PROBLEMS]:
        name, *inside = detail["loc"] or ("params",)
        # Masked before it is cut, since half a secret is no longer recognised.
        place = shorten(mask(str(name)), 60) + "".join(f"[{step}]" for step in inside if isinstance(step, int))
        reason = "Unknown parameter" if detail["type"] == "extra_forbidden" else detail["msg"]
        problems.append(f"`{place}`: {reason.removeprefix('Value error, ')}")
    known = ", ".join(method.params.model_fields) or "no parameters"
    return InvalidError(f"Invalid params. {'; '.join(problems)}.", f"`{method.name}` takes {known}.")


def _parse(message: bytes) -> Any:
    try:
        parsed = _DECODER.decode(message.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise ParseError("Send UTF-8.") from None
    except json.JSONDecodeError as error:
        raise ParseError(f"{error}. Send one JSON value for each line or HTTP body.") from None
    except ValueError:
        raise ParseError("Send only finite numbers of ordinary length.") from None
    except RecursionError:
        raise _too_deep() from None
    if parsed == []:
        raise RequestError("A batch needs at least one request.")
    if isinstance(parsed, list) and len(parsed) > limits.BATCH:
        raise LimitError(f"A batch may hold {limits.BATCH} requests.", "Send several smaller ones.")
    return parsed


def _shape_problem(request: object) -> str | None:
    if not isinstance(request, dict):
        return "A request is an object."
    if request.get("jsonrpc") != "2.0":
        return '`jsonrpc` must be "2.0".'
    if not isinstance(request.get("method"), str):
        return "`method` must be a string."
    if not isinstance(request.get("params", []), dict | list):
        return "`params` must be an object, or absent."
    if not _is_id(request.get("id")):
        return "`id` must be a string, a number or null."
    if not request.keys() <= _REQUEST_KEYS:
        return "A request has only `jsonrpc`, `id`, `method` and `params`. Put parameters inside `params`."
    return None


def _content_error(request: dict[str, Any]) -> MemdError | None:
    level: list[Any] = [request]
    for _ in range(limits.NESTING):
        children = [child for item in level for child in ((*item, *item.values()) if isinstance(item, dict) else item)]
        if _SURROGATE.search("".join([child for child in children if isinstance(child, str)])):
            return InvalidError("A string holds half of a surrogate pair.", "Send whole Unicode characters.")
        level = [child for child in children if isinstance(child, dict | list)]
        if not level:
            return None
    return _too_deep()


def _too_deep() -> LimitError:
    return LimitError(f"A request may nest {limits.NESTING} levels deep.", "Flatten it.")


def _is_id(value: object) -> bool:
    return value is None or type(value) in (str, int, float)


def _finite(literal: str) -> float:
    if not math.isfinite(number := float(literal)):
        raise ValueError(literal)
    return number


def _unchanged(value: Any) -> Any:
    return value


def _encode(reply: object) -> bytes:
    # A file name that is not UTF-8 holds lone surrogates, whose backslash escapes are also JSON's.
    return _ENCODER.encode(reply).encode(errors="backslashreplace")


_DECODER = json.JSONDecoder(parse_float=_finite, parse_constant=_finite)
_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, check_circular=False, separators=(",", ":"))
