"""What defines an operation. docs/architecture.md shows how to add one."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from string import Formatter
from typing import Any, Generic, Literal, TypeVar, cast, get_args

from mea.errors import MeaError
from mea.inputs.dataset import Dataset
from mea.operations.job import Job
from mea.rendering.charts import Figure
from mea.request import Check, Choice, Request
from mea.results import Finding, InputKind, Result

R = TypeVar("R", bound=Finding)
Need = Literal[
    "classes",
    "values",
    "labels",
    "concepts",
    "outputs",
    "probabilities",
    "estimates",
    "cut_off",
    "reference",
    "challenger",
    "protected",
    "favourable",
    "many_rows",
]

ANY_INPUT: tuple[InputKind, ...] = get_args(InputKind)

# Sets of `Request` fields, for `Method.takes`.
ROWS = frozenset({"row_ids", "filters"})
GROUPS = ROWS | {"by", "bands", "versus"}
CLASS = frozenset({"assumed", "against"})
WHAT_IF = frozenset({"changes", "words", "replacement", "place", "box"})
ONE_INPUT = ROWS | WHAT_IF | {"texts", "new_case"}
"""A row, or an input that is typed, pasted or uploaded; as it is, or after a change."""

_ONLY_FOR = {
    "texts": ("text",),
    **dict.fromkeys(("words", "replacement", "place"), ("text", "table")),
    **dict.fromkeys(("changes", "directions", "frozen", "bounds"), ("table",)),
    "box": ("image",),
    "new_case": ("table", "image"),
}

PLACEHOLDERS = {
    "row": "row_ids",
    "other_row": "row_ids",
    "decision": "assumed",
    "class": "assumed",
    "other_decision": "against",
    "column": "features",
    "other_column": "features",
    "by": "by",
    "condition": "filters",
    "change": "changes",
    "number": "top",
    "word": "words",
    "replacement": "replacement",
    "area": "box",
    "term": "term",
    "cut_off": "cut_off",
    "goal": "goal",
    "band": "goal",
}
"""What an example may hold, and the field of `Request` that each one fills."""

MANY_ROWS = 20
"""Enough to fit something on half of them, and test it on the rest."""

_MET: dict[Need, Callable[[Dataset], bool]] = {
    "classes": lambda dataset: not dataset.is_regression,
    "values": lambda dataset: dataset.is_regression,
    "labels": lambda dataset: dataset.has_truth,
    "concepts": lambda dataset: dataset.concepts is not None,
    "outputs": lambda dataset: dataset.classifier.rule.unit != "label",
    "probabilities": lambda dataset: dataset.classifier.rule.unit == "probability",
    "estimates": lambda dataset: dataset.classifier.rule.unit in ("probability", "value"),
    "cut_off": lambda dataset: _MET["outputs"](dataset) and len(dataset.classifier.names) == 2,
    "reference": lambda dataset: dataset.has_reference,
    "challenger": lambda dataset: dataset.has_challenger,
    "protected": lambda dataset: bool(dataset.protected),
    "favourable": lambda dataset: dataset.favourable is not None or bool(dataset.favourable_side),
    "many_rows": lambda dataset: len(dataset.ids.values) >= MANY_ROWS,
}


def meets(dataset: Dataset, needs: Collection[Need]) -> bool:
    return all(_MET[need](dataset) for need in needs)


def given_fields(request: Request) -> list[str]:
    fields = Request.model_fields.items()
    given = (name for name, field in fields if getattr(request, name) != field.default)
    return [name for name in given if name not in ("operations", "unclear")]


class Example:
    """A question with placeholders, and the fields of its `Request` that the words fix."""

    def __init__(
        self,
        question: str,
        *,
        only: InputKind | None = None,
        needs: Collection[Need] = (),
        **fixed: Any,
    ) -> None:
        self.question, self.only, self.needs, self.fixed = question, only, needs, fixed
        self.placeholders = [name for _, name, _, _ in Formatter().parse(question) if name]
        self.fields = {*fixed, *(PLACEHOLDERS[name] for name in self.placeholders)}

    def request(self, operation: str, values: Mapping[str, Any]) -> Request:
        """`values` has a row's id for "row", a `Filter` for "condition", and so on."""
        fields = dict(self.fixed)
        for name in dict.fromkeys(self.placeholders):
            field = PLACEHOLDERS[name]
            is_list = Request.model_fields[field].default == []
            fields[field] = [*fields.get(field, ()), values[name]] if is_list else values[name]
        return Request(operations=[operation], **fields)


@dataclass(frozen=True, kw_only=True)
class Method(Generic[R]):
    """One way in which an operation is answered. Its three functions share the type `result`."""

    about: Literal["input", "group"]
    """Inputs that are named, each in turn; or a group of rows, which may be all of them."""
    takes: Collection[str]
    """The fields of `Request` that it acts on. Any other is refused."""
    run: Callable[[Job], R | Sequence[R]]
    word: Callable[[R, Request], list[str]]
    """Paragraphs of Markdown. The first sentence says what was answered."""
    chart: Callable[[R], "Figure | None"] = lambda result: None
    result: type[R] | None = None
    """A subclass of `Result`, unless a plain `Finding` holds everything."""
    inputs: Collection[InputKind] = ANY_INPUT
    checks: Collection[Check] = ()
    """The parts of it that `Request.check` can ask for alone."""
    has_premise: bool = False
    """A class in the request is what the question takes to be so, and is corrected if it is not."""
    searches: bool = False
    """It looks for other rows than the input, and `filters` say among which."""
    offer: str | None = None
    """How to offer this after another answer about the same {subject}."""
    follow_ups: Callable[[R, Request], list[Choice]] = lambda result, request: []
    """What to offer after this, ahead of the other operations' offers."""
    for_values: "Method[Any] | None" = None
    """What stands in for it on a regressor, where that has another kind of answer."""

    def on_values(self, **changes: Any) -> "Method[R]":
        """The same, with these changes on a regressor."""
        return replace(self, for_values=replace(self, for_values=None, **changes))

    def fields_for(self, kind: InputKind) -> set[str]:
        fields = {name for name in self.takes if kind in _ONLY_FOR.get(name, ANY_INPUT)}
        # A text or a picture has no columns of its own, though a table of them has.
        return fields - {"features"} if self.about == "input" and kind != "table" else fields

    def typed(self, finding: Finding) -> R:
        is_own = self.result is not None and issubclass(self.result, Result)
        return cast(R, cast(Result, self.result).of(finding) if is_own else finding)


@dataclass(frozen=True, kw_only=True)
class Operation:
    name: str
    meaning: str
    """A noun phrase, which starts the line that says how a question was read."""
    examples: Sequence[Example]
    """The first that suits the data is shown in help."""
    methods: Sequence[Method[Any]]
    needs: Collection[Need] = ()
    read_as: Callable[[Request, str], str | None] = lambda request, parts: None
    """A closer `meaning`, given the columns, words or area that the request names."""
    read_as_for_values: Callable[[Request, str], str | None] = lambda request, parts: None
    """What comes before both on a regressor."""
    prominence: int = 0
    """Starters, help and offers list the highest first."""
    explains: bool = False
    """Its answer could be taken for cause and effect, so it says that it is not."""
    finds_its_rows: bool = False
    """With no rows named, it is not about all of them."""
    in_batch: bool = False
    lists: bool = False
    """Its answer may list rows or options, of which a follow-up can pick one."""

    @property
    def inputs(self) -> set[InputKind]:
        return {kind for method in self.methods for kind in method.inputs}

    @property
    def fields(self) -> set[str]:
        each = (self.fields_for(kind, values) for kind in self.inputs for values in (False, True))
        return set().union(*each)

    def fields_for(self, kind: InputKind, is_regression: bool = False) -> set[str]:
        methods = [method for method in self.methods if kind in method.inputs]
        methods = [m.for_values or m if is_regression else m for m in methods]
        return {name for method in methods for name in method.fields_for(kind)}

    def suits(self, dataset: Dataset) -> bool:
        return dataset.input_kind in self.inputs and meets(dataset, self.needs)

    def examples_for(self, kind: InputKind) -> list[Example]:
        def fits(example: Example) -> bool:
            names_an_input = bool(example.fields & {"row_ids", "texts", "new_case"})
            method = self._method(names_an_input, kind)
            is_taken = method is not None and example.fields <= method.fields_for(kind)
            return is_taken and example.only in (None, kind)

        return [example for example in self.examples if fits(example)]

    def method(
        self, request: Request, kind: InputKind, is_regression: bool = False
    ) -> Method[Any] | None:
        """The one that answers this request about this kind of input, if any does."""
        method = self._method(bool(request.row_ids or request.texts or request.new_case), kind)
        return method.for_values or method if method and is_regression else method

    def __call__(self, job: Job) -> list[Finding]:
        """What was found, not yet in words."""
        found = self.require(job.request, job.dataset).run(job)
        results = [found] if isinstance(found, Finding) else found
        return [each.plain() if isinstance(each, Result) else each for each in results]

    def require(self, request: Request, dataset: Dataset) -> Method[Any]:
        if not meets(dataset, [need for need in self.needs if need in ("classes", "values")]):
            does = "predicts a number" if dataset.is_regression else "decides among classes"
            raise MeaError(
                f"That does not apply to this model, which {does}: I cannot give {self.meaning}. "
                "Ask 'what can I ask?' for questions that do."
            )
        if method := self.method(request, dataset.input_kind, dataset.is_regression):
            return method
        if request.row_ids or request.texts or request.new_case:
            raise MeaError(f"For a model of {dataset.noun}s, I cannot give {self.meaning}.")
        raise MeaError(
            f"For a model of {dataset.noun}s, I cannot give {self.meaning} here. Ask about them "
            f"one at a time, as in 'Why row {dataset.ids.values[0]}?'."
        )

    def _method(self, names_an_input: bool, kind: InputKind) -> Method[Any] | None:
        """Named rows are also a group. With none named, only a method for groups can stand in."""
        wanted = "input" if names_an_input else "group"
        has_wanted = any(method.about == wanted for method in self.methods)
        fitting = (m for m in self.methods if m.about == wanted or not has_wanted)
        return next((method for method in fitting if kind in method.inputs), None)
