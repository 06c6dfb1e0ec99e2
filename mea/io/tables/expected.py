"""What is known of a table before it is read: from the model, and from `file_format`."""

import codecs
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from mea.errors import MeaError, some, unknown
from mea.io.tables.spellings import PAIRS
from mea.models.hub import Pretrained
from mea.models.schema import plain_name, reads_text, schema_of

_KEYS: dict[str, tuple[str, ...]] = {"encoding": (), "separator": (), "sheet": (), **PAIRS}


@dataclass(frozen=True)
class Use:
    """What the model does with one column."""

    name: str | None = None
    """As the model or the arguments spell it."""
    is_read: bool = True
    """Unless it is known that the model does not read it."""
    is_number: bool = False
    is_prose: bool = False
    levels: list[Any] = field(default_factory=list)


@dataclass(frozen=True)
class Expected:
    uses: Mapping[str, Use] = field(default_factory=dict)
    """By name."""
    others: Use = field(default_factory=Use)
    file_format: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not isinstance(self.file_format, Mapping):
            raise MeaError(f"file_format should be a table of {some(_KEYS)}.")
        for key, value in self.file_format.items():
            if key not in _KEYS:
                raise unknown("file_format key", key, _KEYS)
            if not isinstance(value, str) or value not in (_KEYS[key] or [value]):
                wanted = f"one of {some(_KEYS[key])}" if _KEYS[key] else "text"
                raise MeaError(f"In file_format, {key} is {value!r}. It should be {wanted}.")
        if len(self.file_format.get("separator", ",")) != 1:
            raise MeaError("In file_format, separator should be one character.")
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError:
            raise unknown("encoding", self.encoding, ("utf-8", "utf-16", "cp1252")) from None

    @property
    def encoding(self) -> str | None:
        named = self.file_format.get("encoding")
        return "utf-8-sig" if named and named.lower() in ("utf-8", "utf8") else named

    def use(self, name: object) -> Use:
        """Of a column, give or take case, spaces and underscores."""
        return self.uses.get(str(name)) or self._alike.get(plain_name(name), self.others)

    @cached_property
    def _alike(self) -> dict[str, Use]:
        return {plain_name(name): use for name, use in self.uses.items()}


def expected_by(model: Any, options: Mapping[str, Any]) -> Expected:
    """`options` are the `Agent`'s arguments."""
    schema = schema_of(model)
    texts = options.get("text_columns") or ()
    prose = {texts} if isinstance(texts, str) else {*texts}
    inputs = [*(schema.columns or options.get("features") or ()), *prose]
    inputs += filter(None, [options.get("image_column")])
    takes_one = reads_text(model) or isinstance(model, Pretrained) or options.get("tokenizer")
    others = Use(is_read=not inputs and not takes_one)
    named = []
    if id_column := options.get("id_column"):
        named.append(Use(id_column, is_read=False))
    if target := options.get("target"):
        named.append(Use(target, is_read=False, levels=list(getattr(model, "classes_", ()))))
    known, taken = schema.encoded | schema.levels, {*map(plain_name, inputs)}
    uses = {str(use.name): use for use in named if plain_name(use.name) not in taken}
    for name in inputs:
        is_read, is_number = name not in schema.dropped, name in schema.numbers
        uses[name] = Use(name, is_read, is_number, name in prose, known.get(name) or [])
    return Expected(uses, others, options.get("file_format") or {})


def settled_by(key: str, value: str) -> str:
    """The setting to name in a message, for mea.toml and for the command."""
    return f'file_format = {{{key} = "{value}"}} or --file-format "{key}={value}"'
