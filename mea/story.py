"""A narrative, and what its check found. Everything here round-trips through JSON."""

from typing import Literal

from pydantic import BaseModel

from mea.request import Value

Design = Literal["basic", "critic", "critic-rule", "coherent", "coherent-rule"]
Author = Literal["user", "backbone", "held", "table"]
"""With "held", the facts were fixed and the backbone chose only among true wordings."""
ShapMethod = Literal["TreeSHAP", "exact", "sampled", "asymmetric"]
"""With "asymmetric", the principal reasons were credited before the other columns."""
FaultKind = Literal[
    "rank",
    "sign",
    "value",
    "average",
    "size",
    "omitted",
    "invented",
    "class",
    "probability",
    "prediction",
    "summary",
    "wording",
]


class FeatureClaim(BaseModel):
    """What a narrative says of one feature. None means that it does not say."""

    rank: int | None = None
    """From 0."""
    sign: int | None = None
    """1 towards the positive class, -1 away from it. For a regressor, 1 is up."""
    value: Value = None

    def __getitem__(self, field: str) -> Value:
        return self.model_dump()[field]


class Fault(BaseModel):
    """One place where a narrative departs from its table, or could not be read."""

    kind: FaultKind
    feature: str | None = None
    words: str = ""
    """The words at fault, as they stand in the narrative."""
    advice: str
    """What is true, or what to do, in plain text. It never repeats the narrative."""


class Report(BaseModel):
    """A narrative set beside its table."""

    verdict: Literal["faithful", "unfaithful", "unread"]
    """"faithful", "unfaithful" or "unread". It is never "faithful" while there are faults or
    doubts.
    """
    claims: dict[str, FeatureClaim] = {}
    """For each feature that it tells of, the `rank` (from 0), `sign` and `value` that it gives."""
    faults: list[Fault] = []
    """Where it departs from the table, each with the `words` at fault and what is true."""
    doubts: list[Fault] = []
    """What could not be read with confidence."""
    readers: list[str] = []
    """Those whose readings were used, or "facts" where the sentences carried their claims."""
    notes: list[str] = []
    """Caveats about the check itself."""


class Round(BaseModel):
    """A draft or a revision. Its text may be false: see its report."""

    text: str
    author: Author
    report: Report
    edits_kept: int = 0
    edits_refused: int = 0
    """The Coherence Agent's edits that the text would not have passed with."""


class Story(BaseModel):
    """The narrative that is delivered, and how it came about."""

    text: str
    """Plain text. It has passed its check."""
    author: Author
    report: Report
    features: int
    """How many it covers."""
    design: Design
    rounds: list[Round] = []
    from_table: list[str] = []
    """The sentences of `text` that were made from the table."""
    wordings: list[int] = []
    """For each sentence that a held backbone chose, how many wordings it had to choose from."""
    baseline: float | None = None
    """The mean output on the background. With the table's SHAP values it adds up to the output."""
    method: ShapMethod | None = None
    """How the SHAP values were found."""
