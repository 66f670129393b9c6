"""One reply, a text or a tool call, as the event stream of each model API."""

import json
from dataclasses import dataclass
from uuid import uuid4


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: dict | str
    """A text for a free-form tool of the Responses API."""
    namespace: str | None = None
    """Only the Responses API has these."""


def _id(prefix):
    return f"{prefix}_{uuid4().hex[:24]}"


def _event(kind, **fields):
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"


def anthropic_messages(model, reply, tokens):
    usage = {"input_tokens": tokens, "output_tokens": 1}
    if isinstance(reply, ToolCall):
        block = {"type": "tool_use", "id": _id("toolu"), "name": reply.name, "input": {}}
        delta, reason = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}, "tool_use"
    else:
        block, delta, reason = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply}, "end_turn"
    message = {"id": _id("msg"), "type": "message", "role": "assistant", "model": model, "content": [], "usage": usage}
    yield _event("message_start", message=message)
    yield _event("content_block_start", index=0, content_block=block)
    yield _event("content_block_delta", index=0, delta=delta)
    yield _event("content_block_stop", index=0)
    yield _event("message_delta", delta={"stop_reason": reason, "stop_sequence": None}, usage=usage)
    yield _event("message_stop")


def openai_chat(model, reply, tokens):
    if isinstance(reply, ToolCall):
        function = {"name": reply.name, "arguments": json.dumps(reply.arguments)}
        call = {"index": 0, "id": _id("call"), "type": "function", "function": function}
        delta, reason = {"role": "assistant", "tool_calls": [call]}, "tool_calls"
    else:
        delta, reason = {"role": "assistant", "content": reply}, "stop"
    head = {"id": _id("chatcmpl"), "object": "chat.completion.chunk", "model": model}
    usage = {"prompt_tokens": tokens, "completion_tokens": 1, "total_tokens": tokens + 1}
    for chunk in (
        {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]},
        {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage},
    ):
        yield f"data: {json.dumps(head | chunk)}\n\n"
    yield "data: [DONE]\n\n"


def openai_responses(model, reply, tokens):
    if isinstance(reply, ToolCall) and isinstance(reply.arguments, str):
        item = {"type": "custom_tool_call", "call_id": _id("call"), "name": reply.name, "input": reply.arguments}
    elif isinstance(reply, ToolCall):
        item = {"type": "function_call", "call_id": _id("call"), "name": reply.name}
        item |= {"arguments": json.dumps(reply.arguments)} | ({"namespace": reply.namespace} if reply.namespace else {})
    else:
        content = [{"type": "output_text", "text": reply}]
        item = {"type": "message", "id": _id("msg"), "role": "assistant", "content": content}
    response = {"id": _id("resp"), "model": model}
    usage = {"input_tokens": tokens, "output_tokens": 1, "total_tokens": tokens + 1}
    yield _event("response.created", response=response)
    yield _event("response.output_item.done", item=item)
    yield _event("response.completed", response=response | {"usage": usage})


def gemini_content(model, reply, tokens):
    is_call = isinstance(reply, ToolCall)
    part = {"functionCall": {"name": reply.name, "args": reply.arguments}} if is_call else {"text": reply}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": tokens, "candidatesTokenCount": 1, "totalTokenCount": tokens + 1}
    yield f"data: {json.dumps({'candidates': [candidate], 'usageMetadata': usage, 'modelVersion': model})}\n\n"


DIALECTS = {"/messages": anthropic_messages, "/chat/completions": openai_chat, "/responses": openai_responses}
