"""Models whose fields are described by the docstrings under them."""

import ast
import inspect
import sys
from functools import cache
from itertools import pairwise
from typing import Any

from pydantic import BaseModel, ConfigDict, GetJsonSchemaHandler


class Described(BaseModel):
    """pydantic's `use_attribute_docstrings` reads the source at import. This waits until a schema is asked for."""

    model_config = ConfigDict(defer_build=True)

    @classmethod
    def __get_pydantic_json_schema__(cls, core_schema: Any, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        schema = handler(core_schema)
        for name, field in handler.resolve_ref_schema(schema).get("properties", {}).items():
            if text := description(cls, name):
                field["description"] = text
        return schema


def description(model: type[BaseModel], name: str) -> str | None:
    owner = next((each for each in model.__mro__ if name in inspect.get_annotations(each)), None)
    return _docstrings(owner.__module__).get((owner.__name__, name)) if owner else None


@cache
def _docstrings(module: str) -> dict[tuple[str, str], str]:
    tree = ast.parse(inspect.getsource(sys.modules[module]))
    found = {}
    for model in (node for node in ast.walk(tree) if isinstance(node, ast.ClassDef)):
        for pair in pairwise(model.body):
            match pair:
                case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                    found[model.name, name] = inspect.cleandoc(text)
    return found
