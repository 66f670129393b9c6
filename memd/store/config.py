"""Settings from config.toml and the environment. No error repeats a value, which may be a secret."""

import difflib
import re
import tomllib
import unicodedata
from collections.abc import Iterator, Mapping, MutableMapping
from functools import reduce
from pathlib import Path
from typing import Any, get_args, get_origin
from urllib.parse import urlsplit

from pydantic import ValidationError
from pydantic.fields import FieldInfo

from memd.core.errors import SettingsError
from memd.core.settings import Section, Settings
from memd.store.files import write_atomically


def _fields(section: type[Section], prefix: str = "") -> Iterator[tuple[str, FieldInfo]]:
    for name, field in section.model_fields.items():
        kind = field.annotation
        if isinstance(kind, type) and issubclass(kind, Section):
            yield from _fields(kind, f"{prefix}{name}.")
        else:
            yield prefix + name, field


KEYS: Mapping[str, FieldInfo] = dict(_fields(Settings))
_SECTIONS = {key[:end] for key in KEYS for end, character in enumerate(key) if character == "."}


def variable_of(key: str) -> str:
    return "MEMD_" + key.upper().replace(".", "__")


def value_of(settings: Settings, key: str) -> Any:
    """In the types of JSON and TOML."""
    require_key(key)
    return reduce(lambda table, name: table[name], key.split("."), settings.model_dump(mode="json"))


def require_key(key: str) -> None:
    if key not in KEYS:
        raise SettingsError(f"There is no setting {key}.", f"Did you mean {_nearest(key)}? `memd config` lists them.")


def load_settings(path: Path, environ: Mapping[str, str]) -> Settings:
    values = _from_file(path)
    variables = _from_environment(environ)
    try:
        return _validated(values | variables)
    except _WrongValuesError as error:
        key, problem = next(iter(error.problems.items()))
        if key in variables:
            raise SettingsError(f"{key}, from {variable_of(key)}: {problem}.", "Correct or unset it.") from None
        cure = f"Correct it with `memd config set {key} VALUE`, or run `memd config unset {key}`."
        raise SettingsError(f"{key}, in {path}: {problem}.", cure) from None


def origins(path: Path, environ: Mapping[str, str]) -> dict[str, str]:
    """For every key: `default`, `file`, or the name of the variable that sets it."""
    return (
        dict.fromkeys(KEYS, "default")
        | dict.fromkeys(_from_file(path), "file")
        | {key: variable_of(key) for key in _from_environment(environ)}
    )


def check_values(values: Mapping[str, object]) -> None:
    """So that several keys can be changed all or not at all."""
    for key, value in values.items():
        require_key(key)
        _check_text(key, value)
    try:
        _validated(values)
    except _WrongValuesError as error:
        key, problem = next(iter(error.problems.items()))
        raise SettingsError(f"{key}: {problem}.", "Nothing was changed.") from None


def set_setting(path: Path, key: str, value: object) -> None:
    """Text is read as the key's type. Faults in other keys do not block it, so they can be repaired one by one."""
    import tomlkit

    require_key(key)
    _check_text(key, value)
    values = {other: kept for other, kept in _flattened(_parsed(path)) if other in KEYS}
    values[key] = _from_text(key, value) if isinstance(value, str) else value
    settings = None
    while settings is None:
        try:
            settings = _validated(values)
        except _WrongValuesError as error:
            others = (error.problems.keys() & values.keys()) - {key}
            if key in error.problems or not others:
                problem = error.problems.get(key) or next(iter(error.problems.values()))
                raise SettingsError(f"{key}: {problem}.", "Nothing was changed.") from None
            values = {other: kept for other, kept in values.items() if other not in others}
    stored = value_of(settings, key)
    if stored is None:
        unset_setting(path, key)
        return

    document = tomlkit.parse(_read(path))
    table: MutableMapping[str, Any] = document
    while "." in key and key not in table:
        section, _, key = key.partition(".")
        if not isinstance(table.get(section), MutableMapping):
            table[section] = {}
        table = table[section]
    table[key] = stored
    _write(path, document.as_string())


def unset_setting(path: Path, key: str) -> None:
    """Also removes a key that memd does not know, if the file has it."""
    import tomlkit

    if key not in dict(_flattened(_parsed(path))):
        require_key(key)
        return
    document = tomlkit.parse(_read(path))
    table: MutableMapping[str, Any] = document
    while key not in table:
        section, _, key = key.partition(".")
        table = table[section]
    del table[key]
    _write(path, document.as_string())


def _check_text(key: str, value: object) -> None:
    """Only on the way in: a file that holds such a value must still load."""
    if isinstance(value, str) and "[redacted:" in value:
        raise SettingsError(f"{key}: it holds the mask of a secret.", "Type the secret in its place, or leave it out.")
    if isinstance(value, str) and value and key.endswith("url") and not _is_address(value):
        raise SettingsError(
            f"{key}: it should be an address such as http://localhost:11434/v1.", "Nothing was changed."
        )


def _is_address(text: str) -> bool:
    try:
        parts = urlsplit(text)
        is_whole = bool(parts.hostname) and parts.port != 0 and text.split() == [text]
    except ValueError:
        return False
    return is_whole and text.startswith(("http://", "https://"))


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError:
        raise SettingsError(f"{path} is not UTF-8 text.", "Save it as UTF-8.") from None
    except OSError as error:
        raise SettingsError(f"Cannot read {path}: {error.strerror}.", "Make it a file that you may read.") from None


def _write(path: Path, text: str) -> None:
    # A config that is a link into someone's dotfiles must stay one.
    write_atomically(path.resolve(), text.encode(), private=True)


def _parsed(path: Path) -> dict[str, Any]:
    text = _read(path)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        cure = 'Correct it in an editor. Text needs straight quotes, as in mode = "review".'
        if sign := _lookalike(text, error):
            cure = f"That is a {sign}. {cure}"
        raise SettingsError(f"{path} is not valid TOML: {error}.", cure) from None
    except (RecursionError, ValueError):
        raise SettingsError(f"{path} holds a value that is too deep or long.", "Remove it in an editor.") from None


def _lookalike(text: str, error: tomllib.TOMLDecodeError) -> str:
    """The name of the space or sign that the parser stopped at, if it is not ASCII: an editor may not show that."""
    if not (place := re.search(r"line (\d+), column (\d+)\)$", str(error))):
        return ""
    sign = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1]
    return "" if sign.isascii() or sign.isalnum() else unicodedata.name(sign, "").lower()


def _flattened(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    for name, value in table.items():
        key = prefix + name
        if isinstance(value, dict) and key not in KEYS and (not prefix or key in _SECTIONS or not value):
            yield from _flattened(value, f"{key}.")
        else:
            yield key, value


def _from_file(path: Path) -> dict[str, object]:
    values = dict(_flattened(_parsed(path)))
    for key in values:
        if key not in KEYS:
            cure = f"Did you mean {_nearest(key)}? Correct it, or run `memd config unset {key}`."
            raise SettingsError(f"There is no setting {key}, which is in {path}.", cure)
    return values


def _from_environment(environ: Mapping[str, str]) -> dict[str, object]:
    keys = {variable_of(key): key for key in KEYS}
    one_underscore = {name.replace("__", "_") for name in keys}
    values = {}
    for name, text in environ.items():
        if not name.startswith("MEMD_") or not text:
            continue
        if key := keys.get(name.upper()):
            values[key] = _from_text(key, text)
        elif "__" in name or name in one_underscore:
            nearest = _nearest(name.removeprefix("MEMD_").replace("__", "."))
            cure = f"Did you mean {variable_of(nearest)}, for {nearest}?"
            raise SettingsError(f"The variable {name} names no setting.", cure)
    return values


def _nearest(key: str) -> str:
    key = key.lower()
    misplaced = [known for known in KEYS if known.rpartition(".")[2] == key.rpartition(".")[2]]
    return difflib.get_close_matches(key, misplaced or KEYS, n=1, cutoff=0)[0]


def _types_of(key: str) -> set[object]:
    """What the key may hold, with `X | None` opened and `list[X]` read as `list`."""
    annotation = KEYS[key].annotation
    options = get_args(annotation) if type(None) in get_args(annotation) else (annotation,)
    return {get_origin(option) or option for option in options}


def _from_text(key: str, text: str) -> object:
    """Lists are written `a, b` or as in TOML, and tables as in TOML. Pydantic reads the rest."""
    types = _types_of(key)
    if not types & {list, tuple, set, frozenset, dict}:
        return text
    if dict not in types and not text.lstrip().startswith("["):
        return [item.strip() for item in text.split(",") if item.strip()]
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text


class _WrongValuesError(Exception):
    def __init__(self, problems: dict[str, str]) -> None:
        self.problems = problems


def _validated(values: Mapping[str, object]) -> Settings:
    nested: dict[str, Any] = {}
    for key, value in values.items():
        # Pydantic would take `true` for the number 1.
        if isinstance(value, bool) and bool not in _types_of(key):
            raise _WrongValuesError({key: "it is not a switch"})
        *sections, name = key.split(".")
        reduce(lambda table, section: table.setdefault(section, {}), sections, nested)[name] = value
    try:
        return Settings.model_validate(nested)
    except ValidationError as error:
        problems = {}
        for detail in error.errors(include_input=False):
            place = ".".join(map(str, detail["loc"]))
            key = next((known for known in KEYS if place.startswith(f"{known}.")), place)
            problems[key] = detail["msg"].replace("Input should", "it should").removeprefix("Value error, ")
        raise _WrongValuesError(problems) from None
