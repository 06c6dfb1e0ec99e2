"""What was found. Everything here round-trips through JSON."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, PrivateAttr

from mea.quantity import Quantity, Span
from mea.request import Choice, Filter, Metric, Request, RowId
from mea.story import Story

if TYPE_CHECKING:
    from pandas import DataFrame
    from plotly.graph_objects import Figure

Record = dict[str, Any]
"""One line of a table: text, numbers, truth values and None."""
InputKind = Literal["table", "text", "image"]
Unit = Literal["probability", "score", "label", "value"]
MaskName = Literal["paper", "second"]
Verdict = Literal["confirmed", "weak", "not found"]
Source = Literal["agent", "tool", "search"]
Strategy = Literal["tools", "autonomous", "hybrid"]


class Part(BaseModel):
    """A piece of the input: a column or group of columns, a span of text, or a box."""

    label: str
    """What the answer calls it."""
    row_id: RowId | None = None
    """Whose part it is, in a finding about several rows."""
    feature: str | None = None
    """The column, or the name of the group of columns."""
    columns: list[str] = []
    """The columns of the data that it covers."""
    value: str | None = None
    """The row's value, as the answer writes it."""
    typical: str | None = None
    """What the paper's mask puts in its place. For a principal reason, what the rows that it is
    compared with typically have: their median, or their commonest category."""
    direction: Literal["low", "high", "category", "missing"] | None = None
    """For a principal reason, how it is off. None where higher and lower values both undo it."""
    share: float | None = None
    """Where `typical` shows no such difference: the share of those rows that do differ that way."""
    assumed: bool = False
    """In a typed case, the value was not given, and a typical one stands in for it."""
    text: str | None = None
    """The words of a span of text."""
    start: int | None = None
    """Where that span starts, in characters of the original text."""
    end: int | None = None
    """Where it ends. In a pair of texts, `feature` says which one it is in."""
    box: tuple[int, int, int, int] | None = None
    """Left, top, right and bottom, in pixels of the picture as it is shown."""
    effect: float | None = None
    """As in `Check`, with this part alone masked. For a principal reason, its Shapley share of the
    effect that they have together."""


class Passage(BaseModel):
    """A text that the model was given."""

    name: str
    text: str
    read: int
    """How many of its characters the model reads."""


class Edit(BaseModel):
    """One change to a part, as a person reads it."""

    part: Part
    """What is changed."""
    to: str | None = None
    """Its new value, or None for deleting it or painting over it."""
    place: Literal["before", "after"] | None = None
    """The part stays, and `to` is added on this side of it."""


class Outcome(BaseModel):
    """What the model did when it was run on the input with these edits."""

    edits: list[Edit] = []
    """What was changed."""
    predicted: str
    """The class or, for a regressor, `value` as it is written."""
    outputs: dict[str, float]
    """The model's output for each class."""
    value: float | None = None
    """A regressor's prediction."""


class Nearest(Outcome):
    """A change that falls short of its goal."""

    option: dict[str, Any]
    """As in `Finding.options`."""


class Check(BaseModel):
    """What the model did when a claim's parts were masked. See docs/checks.md.

    Outputs are in the finding's `unit`. They are the decided class's (the true class's for
    `misleading`), or a regressor's prediction.
    """

    before: float
    """The output with nothing masked."""
    after: float
    """Under the paper's mask: typical values, deleted words, or grey."""
    after_second: float | None
    """Under the second mask: real rows that the search never saw, the mask token, or blur."""
    effect: float
    """In the finding's `effect_unit`, averaged over `rests_on`: how far the decided class falls.

    For `least_responsible`, how far it moves either way. For `distinctive` among more than two
    classes, how far its lead over the rival falls.
    """
    rests_on: list[MaskName]
    """The masks that changed the input, and so count towards `score` and `verdict`."""
    flips: list[MaskName]
    """The masks under which the decision changes; for `distinctive`, to the rival class."""
    random: float | None = None
    """The output when as many parts, chosen at random, are masked; the mean over `rests_on`."""
    score: float
    """The strict score, from 0 to 1."""
    paper_score: float
    """The score by the MEA paper's formula, under its mask alone."""
    verdict: Verdict
    """"confirmed", "weak" or "not found"."""


class Claim(BaseModel):
    """Parts that were put forward, and how they stood up."""

    parts: list[Part]
    """The parts that are named."""
    check: Check
    """What the model did when they were masked."""
    options: list[dict[str, Any]] = []
    """As in `Finding.options`."""
    outcomes: list[Outcome] = []
    """What each option does."""
    members: list["Finding"] = []
    """As in `Finding.members`."""


class Principal(Claim):
    """The fewest columns that account for a table's decision, strongest first.

    They are confirmed if the values of most rows that got another decision change this one or, for
    a regressor, if other rows' values close most of the gap.
    """

    compared_with: str | None = None
    """The decision that those rows got, if they all got the same one."""
    rows: int
    """How many of them the check tried."""
    changed: float
    """The share of those whose values change the decision; for a regressor, of the gap closed."""
    side: str | None = None
    """For a regressor, whether the prediction is "high" or "low"."""
    favourable: bool | None = None
    """Whether the decision is the one that a person wants, if that is known."""
    further: list[Part] = []
    """Lesser reasons, where more were asked for. The check is not about them."""


class Finding(BaseModel):
    """The result of one operation on one input or one group.

    Which fields are set depends on its `kind`.
    """

    kind: str
    """The operation's name."""
    input_kind: InputKind = "table"
    """"table", "text" or "image"."""
    row_id: RowId | None = None
    """The id of the row that it is about."""
    predicted: str | None = None
    """The name of the class that the model decided."""
    rival: str | None = None
    """The class that the decided one is compared with: by default the runner-up."""
    outputs: dict[str, float] = {}
    """The model's output for each class, or for the likeliest twenty."""
    value: float | None = None
    """A regressor's prediction. It has no `predicted`, `rival` or `outputs`."""
    quantity: Quantity | None = None
    """What a regressor predicts: its name, its units and the typical prediction."""
    reference: float | None = None
    """The prediction that `value` is compared with: by default the typical one."""
    reference_name: str | None = None
    """What that is, if not the typical prediction: "the true value"."""
    goal: Span | None = None
    """The values that a regressor's `flip` is to reach, or that `sufficient` is to keep."""
    nearest: Nearest | None = None
    """For a goal that no option reaches, the change that came nearest."""
    threshold: tuple[str, float] | None = None
    """With a custom cut-off: the class that is decided from this output up."""
    unit: Unit | None = None
    """What the outputs are. With "label", an output is the share of tries that got the class."""
    effect_unit: Literal[Unit, "log-odds"] | None = None
    """As `unit`, but log-odds where the probability is too near 1 to show a change."""
    parts: list[Part] = []
    """The claim: the parts of the input that it names."""
    check: Check | None = None
    """How that claim stood up against the model."""
    principal: Principal | None = None
    """For a "why" about a table's row, the reasons that a person is told."""
    side: Literal["for", "against"] | None = None
    """Whether `parts` count for or against the class in `towards`."""
    towards: str | None = None
    """Where `parts` are not what supports the decision: the class that they are for, or against."""
    compared_with: str | None = None
    """Where the masks draw only on rows that got another decision, what that is called."""
    assumed: list[Part] = []
    """For a typed case, the columns that were not given, with the values that stand in."""
    rule: list[Filter] = []
    """For `sufficient`, the conditions that are enough to keep the decision."""
    options: list[dict[str, Any]] = []
    """For `flip`, each way found: columns and their new values. For an image, its "box"."""
    outcomes: list[Outcome] = []
    """What each option does."""
    edits: list[Edit] = []
    """For a what-if, what was changed first. The rest of the finding is about the changed input."""
    original: Outcome | None = None
    """For a what-if, the decision without the edits."""
    members: list["Finding"] = []
    """Where several rows are studied together, what was found for each."""
    truth: str | None = None
    """The true class, for the kinds that are about mistakes."""
    truth_name: str | None = None
    """What that class is called as an outcome: "defaulted", where the decision is "declined"."""
    texts: list[Passage] = []
    """The text, or the pair of texts, that the model was given."""
    size: tuple[int, int] | None = None
    """An image's width and height, in pixels."""
    heat: list[list[float]] = []
    """For an image, the first tool's weights on a grid, row by row."""
    source: Source | None = None
    """Whose claim this is: the agents', a tool's or the search's."""
    own_claim: Claim | None = None
    """The claim before any search: the Actor's or, with no language model, the tool's."""
    strategy: Strategy | None = None
    """The kind of plan that the Proposer made."""
    tools: list[str] = []
    """The attribution methods that were run."""
    tasks: list[str] = []
    """The tasks that the language model did itself."""
    tests: int = 0
    """How many candidate claims the Actor tested before it made its own."""
    ties: list[list[str]] = []
    """Labels of parts whose effects are too close to rank."""
    table: list[Record] = []
    """Rows of figures. For a narrative: feature, shap_value, value and average, largest first."""
    figures: dict[str, float] = {}
    """Numbers that belong to no line of `table`."""
    details: dict[str, Any] = {}
    """What else the wording and the chart are made from. Its keys may change between versions."""
    rows: int | None = None
    """For a finding about a group, its size."""
    group: str | None = None
    """Which rows those are, in words that follow "the rows": "where age is over 40"."""
    supposed: str | None = None
    """For a what-if on a group, the changes: "debt goes up by 3"."""
    sampled: int | None = None
    """On how many of them the model was run, if not on all."""
    metric: Metric | None = None
    """The metric that was asked for."""
    story: Story | None = None
    """For `narrative`, the story with its author, its check and its rounds."""
    letter: str | None = None
    """For `letter`, the notice itself in plain text, with none of the operator's notes."""
    sentence: str | None = None
    """The language model's wording, kept only if all that it says matches this finding."""
    rough: bool = False
    """Whether the limits cut the work short."""
    model_calls: int = 0
    """How many inputs the model was given for this finding."""
    fallback: str | None = None
    """Why the language model was not used, if it failed."""
    notes: list[str] = []
    """Caveats, in plain text. For a letter, they are for the sender alone."""


class Line(BaseModel):
    """A typed line of `Finding.table`. Keys there have spaces, so `class_` is "class"."""

    model_config = ConfigDict(
        alias_generator=lambda name: name.replace("_", " ").strip(), populate_by_name=True
    )

    group: str | None = None
    """The group's conditions, where several groups are set side by side."""


class Result(Finding):
    """A finding with an operation's own typed fields, which its wording and its chart read.

    People get a plain `Finding`, with `lines` in `table`, the fields named by `in_figures` in
    `figures`, and the rest in `details`. A field that is added later needs a default, so that
    saved answers still open.
    """

    in_figures: ClassVar[tuple[str, ...]] = ()

    estimated: bool = False
    """The model was too slow to find every row of the group, so sizes are scaled from a sample."""

    @classmethod
    def of(cls, finding: Finding, **own: Any) -> Self:
        stored = {"lines": finding.table, **finding.figures, **finding.details}
        return cls.model_validate(dict(finding) | stored | own)

    def plain(self) -> Finding:
        own = self.model_dump(exclude={*Finding.model_fields, "lines"}, mode="json")
        figures = {name: own.pop(name) for name in ("estimated", *self.in_figures)}
        lines: list[Line] = getattr(self, "lines", [])
        stored = {
            "table": [line.model_dump(by_alias=True, exclude_unset=True) for line in lines],
            "figures": {k: v for k, v in figures.items() if v is not None and v is not False},
            "details": own,
        }
        return Finding.model_validate(dict(self) | stored)


class Pictures:
    """Draws an answer's pictures, which takes the data.

    That is no part of the answer, so it is left out when one is compared, copied deeply or pickled.
    """

    def __init__(self, draw: Callable[[Finding], Iterable[bytes]] | None = None) -> None:
        self.draw = draw

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Pictures)

    def __reduce__(self) -> tuple[Any, ...]:
        return Pictures, ()


class Answer(BaseModel):
    """The reply to one question. Printed, it is its `text`; a notebook adds its charts."""

    text: str
    """The whole answer, in Markdown."""
    request: Request
    """The question as it was understood."""
    findings: list[Finding] = []
    """What was found: a `Finding` for each operation and each row that was named."""
    reading: str | None = None
    """How the question was read, in one line of plain text. `text` ends with it."""
    suggestions: list[str] = []
    """Questions to ask next in the same conversation."""
    follow_ups: list[Choice] = []
    """The same, each with its request."""
    choices: list[Choice] = []
    """When it asks back, the readings to pick from."""
    error: str | None = None
    """Set, in plain text, when the question could not be answered. `text` says the same."""
    _pictures: Pictures = PrivateAttr(default_factory=Pictures)

    # What draws an answer is built on this module, and is slow to import.
    def charts(self) -> list["Figure"]:
        """New Plotly figures, at most one for each finding. Some kinds of finding have none."""
        from mea.operations.answering import charts

        return charts(self)

    def pictures(self) -> list[bytes]:
        """For a model of images, what the answer is about, as PNG files.

        An answer that was read from JSON or a pickle has none.
        """
        draw = self._pictures.draw
        return [picture for each in self.findings for picture in draw(each)] if draw else []

    def to_frame(self) -> "DataFrame":
        """The figures, as a pandas frame: a line for each reason, change, class, row or group."""
        from mea.display.frames import frame

        return frame(self)

    def _repr_html_(self) -> str:
        from mea.display.notebook import html

        return html(self)

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        start = " ".join((self.error or self.text).replace("**", "").split())
        kinds = "error" if self.error else ", ".join(self.request.operations)
        return f"<Answer ({kinds}): {start[:99]}{'…' if start[99:] else ''}>"
