"""The tools that a client is offered, derived from the operations' definitions."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Annotated, Any

from mcp import types
from pydantic import Base64Bytes, BaseModel, ConfigDict, Field, create_model
from pydantic.json_schema import GenerateJsonSchema

from mea.errors import unknown
from mea.inputs.dataset import Dataset
from mea.operations import OPERATIONS
from mea.operations.definition import Operation
from mea.operations.examples import filled, fillings
from mea.request import Request
from mea.words import capital

_MOST_EXAMPLES = 2
_STRICT = ConfigDict(extra="forbid")  # A misspelt `row_ids` would ask about every row.
_IMAGE = (
    Annotated[Base64Bytes | None, Field(description="A new picture to ask about, in base 64.")],
    None,
)
# Only the outline: `Answer`'s whole schema, once for each tool, would fill a client's context.
_OUTPUT = {
    "type": "object",
    "properties": {
        "text": {"type": "string"},
        "request": {"type": "object"},
        "findings": {"type": "array", "items": {"type": "object"}},
    },
    "required": ["text", "request", "findings"],
}
_ASK = (
    "Ask about the model or its data in plain English: why it decided as it did, what would "
    "change that, how well it does, whether it is fair, and so on. The answer ends with how the "
    "question was read, so check that line. If it asks back, reply with the number of a choice in "
    "the same conversation."
)


class Question(BaseModel):
    model_config = _STRICT

    question: str = Field(description="Such as: Why did row 12 get this decision?")
    conversation: str | None = Field(
        None,
        description="From an earlier result, to follow it up. Without it, nothing is recalled.",
    )


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    arguments: type[BaseModel]

    def listed(self) -> types.Tool:
        return types.Tool(
            name=self.name,
            description=self.description,
            inputSchema=self.arguments.model_json_schema(schema_generator=_Terse),
            outputSchema=_OUTPUT,
            annotations=types.ToolAnnotations(readOnlyHint=True, openWorldHint=False),
        )


def tools(dataset: Dataset, only: Collection[str] = ()) -> dict[str, Tool]:
    """`ask`, and then each operation that suits this model and its data; or `only` some."""
    image: dict[str, Any] = {"image": _IMAGE} if dataset.takes_uploads else {}
    found = [Tool("ask", _ASK, create_model("ask", __base__=Question, **image))]
    known = fillings(dataset)
    for operation in OPERATIONS.values():
        if operation.suits(dataset):
            examples = [*filled(operation, dataset, known)][:_MOST_EXAMPLES]
            lines = [f"{capital(operation.meaning)}."]
            lines += [f"“{each.label}” is {_as_arguments(each.request)}" for each in examples]
            found.append(Tool(operation.name, "\n".join(lines), _arguments(operation, dataset)))
    names = [tool.name for tool in found]
    for name in only:
        if name not in names:
            raise unknown("tool for this model called", name, names)
    return {tool.name: tool for tool in found if not only or tool.name in only}


def _arguments(operation: Operation, dataset: Dataset) -> type[BaseModel]:
    taken = _taken(operation, dataset)
    fields: dict[str, Any] = {
        name: (field.annotation, field)
        for name, field in Request.model_fields.items()
        if name in taken
    }
    if dataset.takes_uploads and fields.pop("new_case", None):
        fields["image"] = _IMAGE
    return create_model(operation.name, __config__=_STRICT, **fields)


def _taken(operation: Operation, dataset: Dataset) -> set[str]:
    kind = dataset.input_kind
    methods = [method for method in operation.methods if kind in method.inputs]
    if dataset.is_regression:
        return {name for each in methods for name in (each.for_values or each).fields_for(kind)}
    return {name for each in methods for name in each.fields_for(kind)} - {"goal"}


def _as_arguments(request: Request) -> str:
    return request.model_dump_json(exclude={"operations"}, exclude_defaults=True)


class _Terse(GenerateJsonSchema):
    """A client pays for every token, so titles and empty defaults are left out."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def default_schema(self, schema: Any) -> dict[str, Any]:
        inner = schema["schema"]
        if schema.get("default") is None and inner["type"] == "nullable":
            return self.generate_inner(inner["schema"])
        return (
            super().default_schema(schema) if schema.get("default") else self.generate_inner(inner)
        )
