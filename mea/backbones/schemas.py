"""Fitting a schema to what services accept, and their replies to the schema."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import jsonschema

from mea.backbones.protocol import Schema

_NEEDS_ESCAPING = re.compile(r'["\\\x00-\x1f]')


def safe_keys(schema: Schema) -> dict[str, str]:
    """A key for each option that JSON must escape, which OpenAI and Ollama mishandle in an enum."""
    options = dict.fromkeys(_options(schema))
    keys: dict[str, str] = {}
    for option in filter(_NEEDS_ESCAPING.search, options):
        key = _NEEDS_ESCAPING.sub(" ", option.replace('"', "'"))
        while key in options or key in keys.values():
            key += "_"
        keys[option] = key
    return keys


def with_keys(schema: Schema, keys: Mapping[str, str]) -> Schema:
    """A copy in which those options are offered by their keys."""
    offered = dict(schema)
    if "enum" in schema:
        offered["enum"] = [keys.get(option, option) for option in schema["enum"]]
    if "items" in schema:
        offered["items"] = with_keys(schema["items"], keys)
    if "anyOf" in schema:
        offered["anyOf"] = [with_keys(branch, keys) for branch in schema["anyOf"]]
    if "properties" in schema:
        fields = schema["properties"].items()
        offered["properties"] = {name: with_keys(field, keys) for name, field in fields}
    return offered


def fitted(value: Any, schema: Schema, keys: Mapping[str, str]) -> Any:
    """A reply with its keys turned back into options, and its prose and lists cut to length.

    Any other fault is left in place, for validation to find.
    """
    for branch in schema.get("anyOf", ()):
        candidate = fitted(value, branch, keys)
        if jsonschema.Draft202012Validator(branch).is_valid(candidate):
            return candidate
    if "enum" in schema:
        return next((each for each in schema["enum"] if keys.get(each, each) == value), value)
    if isinstance(value, dict):
        fields = schema.get("properties", {})
        return {name: fitted(each, fields.get(name, {}), keys) for name, each in value.items()}
    if isinstance(value, list):
        kept = value[: schema.get("maxItems")]
        return [fitted(each, schema.get("items", {}), keys) for each in kept]
    if isinstance(value, str) and len(value) > schema.get("maxLength", len(value)):
        return _shortened(value, schema["maxLength"])
    return value


def _shortened(text: str, most: int) -> str:
    """The whole sentences that fit, or else the whole words, so that no figure loses a digit."""
    for pattern in (r".*(?:[.!?](?=\s)|[。\uff01\uff1f](?=.))", r".*\S(?=\s)"):
        if whole := re.match(pattern, text[: most + 1], re.DOTALL):
            return whole[0]
    return text


def _options(schema: Schema) -> Iterator[str]:
    yield from (option for option in schema.get("enum", ()) if isinstance(option, str))
    if "items" in schema:
        yield from _options(schema["items"])
    for inner in (*schema.get("anyOf", ()), *schema.get("properties", {}).values()):
        yield from _options(inner)
