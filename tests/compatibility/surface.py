"""memd's public names, and what counts as breaking them."""

import inspect

import typer

from memd.api.openrpc import document
from memd.api.tools import tool_list
from memd.cli.main import build_app
from memd.clients import memd_client
from memd.core.errors import MemdError
from memd.core.settings import Settings

_WORDING = ("description", "summary", "examples")


def surface():
    client = memd_client.Client
    return {
        "openrpc": _unworded(document()),
        "errors": {error.__name__: error.code for error in MemdError.__subclasses__()},
        "tools": {tool.name: _unworded(tool.input_schema) for tool in tool_list().tools},
        "settings": _unworded(Settings.model_json_schema()),
        "commands": dict(_commands(typer.main.get_command(build_app()), "memd")),
        "client": {
            "names": list(memd_client.__all__),
            **{
                name: list(inspect.signature(getattr(client, name)).parameters)
                for name in ("__init__", "call", "close")
            },
        },
    }


def breaks(old, new):
    """Each way in which a program written against `old` could fail on `new`."""
    methods = {method["name"]: method for method in new["openrpc"]["methods"]}
    for was in old["openrpc"]["methods"]:
        if not (now := methods.get(was["name"])):
            yield f"the method {was['name']} is gone"
            continue
        roots = old["openrpc"], new["openrpc"]
        yield from _compare(was["name"], _as_object(was["params"]), _as_object(now["params"]), roots, is_input=True)
        yield from _compare(
            f"{was['name']}'s result", was["result"]["schema"], now["result"]["schema"], roots, is_input=False
        )
    for name, schema in old["tools"].items():
        yield from _compare(f"the tool {name}", schema, new["tools"].get(name, {}), ({}, {}), is_input=True)
    yield from _compare("settings", old["settings"], new["settings"], (old["settings"], new["settings"]), is_input=True)
    yield from (f"{name} has another code" for name, code in old["errors"].items() if new["errors"].get(name) != code)
    for name, was in old["commands"].items():
        now = new["commands"].get(name)
        if not now or {*was["words"]} - {*now["words"]} or {*now["required"]} - {*was["required"]}:
            yield f"`{name}` has lost an option, or needs a new one"
    for name, was in old["client"].items():
        if [each for each in new["client"][name] if each in was] != was:
            yield f"the client's {name} has changed"


def _compare(where, old, new, roots, *, is_input):
    """What is sent in may only widen. What comes out may gain keys and enum values, but keeps its types."""
    was, now = _forms(old, roots[0]), _forms(new, roots[1])
    if was.keys() - now.keys() if is_input else now.keys() - was.keys():
        yield f"{where} has another type"
    for kind in was.keys() & now.keys():
        before, after = was[kind], now[kind]
        if is_input and _is_narrower(before, after):
            yield f"{where} accepts less"
        if "items" in before:
            yield from _compare(f"{where}[]", before["items"], after.get("items", {}), roots, is_input=is_input)
        for key, schema in before.get("properties", {}).items():
            if key in after.get("properties", {}):
                yield from _compare(f"{where}.{key}", schema, after["properties"][key], roots, is_input=is_input)
            else:
                yield f"{where}.{key} is gone"


def _is_narrower(old, new):
    def tighter(key, sign):
        return key in new and (key not in old or sign * new[key] > sign * old[key])

    return (
        bool({*new.get("required", [])} - {*old.get("required", [])})
        or ("enum" in new and ("enum" not in old or bool({*old["enum"]} - {*new["enum"]})))
        or any(tighter(key, 1) for key in ("minimum", "exclusiveMinimum", "minLength", "minItems"))
        or any(tighter(key, -1) for key in ("maximum", "maxLength", "maxItems"))
    )


def _forms(schema, root):
    forms = {}
    for form in schema.get("anyOf", [schema]):
        if "$ref" in form:
            path, form = form["$ref"].split("/")[1:], root
            for step in path:
                form = form[step]
        forms[form.get("type")] = form
    return forms


def _as_object(params):
    required = [param["name"] for param in params if param.get("required")]
    return {"type": "object", "properties": {param["name"]: param["schema"] for param in params}, "required": required}


def _commands(command, name):
    words = [
        word
        for position, param in enumerate(command.params)
        for word in (
            [*param.opts, *param.secondary_opts] if param.opts[0].startswith("-") else [f"argument {position}"]
        )
    ]
    yield name, {"words": sorted(words), "required": [param.opts[0] for param in command.params if param.required]}
    for sub_name, sub in getattr(command, "commands", {}).items():
        yield from _commands(sub, f"{name} {sub_name}")


def _unworded(value, *, names=False):
    """Without the prose, which may change. Under `properties`, keys are names and all stay."""
    if isinstance(value, list):
        return [_unworded(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key: _unworded(item, names=key == "properties" and not names)
        for key, item in value.items()
        if names or key not in _WORDING
    }
