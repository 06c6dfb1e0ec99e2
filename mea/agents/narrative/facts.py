"""All that a narrative may say: a SHAP table, and the decision that it explains."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Real
from typing import Any, Literal

from mea import words
from mea.errors import MeaError, some
from mea.inputs.tabular.naming import Naming, name_column, tidy
from mea.quantity import Quantity
from mea.request import Value
from mea.results import Unit, Verdict
from mea.story import Fault, FaultKind

NOT_ENOUGH = "not by enough to change the decision"
HIGHER = "a higher prediction"
"""What stands for a regressor's positive class."""
NOTHING = "nothing stood out as the reason"
ONLY_THE_FACTS = "Say only what the table shows: no cause, judgement or advice."


@dataclass(frozen=True, eq=False)
class Feature:
    name: str
    shap: float
    naming: Naming
    value: Value = None
    average: Value = None
    description: str = ""
    has_value: bool = True
    """False for words of a text and areas of a picture."""
    is_reason: bool = False
    """It is one of the principal reasons."""
    way: str | None = None
    """Whether a principal reason is "low" or "high"."""
    assumed: bool = False

    @property
    def label(self) -> str:
        return self.naming.label

    @property
    def sign(self) -> int:
        return (self.shap > 0) - (self.shap < 0)

    @property
    def category(self) -> str | None:
        """The value's name, unless it is a quantity."""
        return self._category(self.value)

    @property
    def usual(self) -> str | None:
        """The name of the commonest category, where the table gives one."""
        if self.average is None or is_number(self.average):
            return None
        codes = {words.number(code): name for code, name in self.naming.codes.items()}
        return codes.get(str(self.average), tidy(self.average))

    @property
    def shown(self) -> str:
        """The value as a story gives it."""
        return f"“{self.category}”" if self.category else self.amount(self.value)

    def amount(self, number: Any) -> str:
        return self.naming.with_unit(words.number(number))

    def _category(self, value: Value) -> str | None:
        if isinstance(value, bool):
            return "yes" if value else "no"
        if value is None or value == self.naming.missing:
            return words.MISSING
        return self.naming.codes.get(float(value)) if is_number(value) else tidy(value)


Place = Literal["opening", "summary"] | tuple[Feature, ...]
"""What a sentence of a story is about."""


@dataclass(frozen=True)
class Facts:
    features: Sequence[Feature]
    """Largest effect first. Signs point towards `positive`."""
    count: int
    """How many of them a narrative should cover."""
    positive: str
    others: Sequence[str] = ()
    """The other classes, as far as they are known."""
    predicted: str | None = None
    output: float | None = None
    """The model's output for `positive`."""
    unit: Unit = "probability"
    cut_off: float | None = None
    """On `output`."""
    cut_off_class: str | None = field(default=None, kw_only=True)
    """The other class, if the cut-off is on its probability. Figures are then told of it."""
    others_only: bool = False
    """The averages are of rows that got another decision."""
    additive: bool = True
    """The effects are SHAP values, which can be added up."""
    noun: str = "column"
    row: str = field(default="", kw_only=True)
    """The row's id, if a story may call it by that."""
    spelt_out: bool = field(default=False, kw_only=True)
    """Only a quoted label names a feature, since some could be taken for the story's own words."""
    subject: str = field(default="case", kw_only=True)
    compared_with: str | None = field(default=None, kw_only=True)
    """The decision that other rows got, if there is only one other."""
    account: Verdict | None = field(default=None, kw_only=True)
    """Whether the principal reasons account for the decision."""
    favourable: bool | None = field(default=None, kw_only=True)
    quantity: Quantity | None = field(default=None, kw_only=True)
    """What a regressor predicts. Signs then point up, and `output` is the prediction."""
    needs_output: bool = field(default=True, kw_only=True)
    """A story that we deliver has to state `output`."""

    @cached_property
    def top(self) -> list[Feature]:
        """What a narrative covers. A feature with no effect has no direction to tell."""
        return [feature for feature in self.features[: self.count] if feature.sign]

    @cached_property
    def rest(self) -> Feature:
        """The features that it leaves out, as one."""
        shap = sum(feature.shap for feature in self.features[len(self.top) :])
        return Feature("", shap, Naming(f"other {self.noun}s"), has_value=False)

    @property
    def side(self) -> int:
        """The sign of what supports the answer: for a prediction below the typical one, -1."""
        if self.quantity is None or self.output is None:
            return 1
        return 1 if self.output >= self.quantity.typical else -1

    @property
    def baseline(self) -> float | None:
        if self.output is None or not self.additive:
            return None
        return self.output - sum(feature.shap for feature in self.features)

    @property
    def most_sentences(self) -> int:
        return max(10, len(self.top) + 2)


def features_of(table: Any, descriptions: Mapping[str, str] | None = None) -> list[Feature]:
    """From rows of feature, shap_value, value and average, as dicts or a DataFrame."""
    rows = table.to_dict("records") if hasattr(table, "columns") else table
    if not isinstance(rows, Sequence) or not rows or not all(isinstance(r, Mapping) for r in rows):
        raise MeaError("The table should be a list of rows, each a dict, or a DataFrame.")
    features = [_feature(row, descriptions or {}) for row in rows]
    if twice := [name for name, n in Counter(f.name for f in features).items() if n > 1]:
        raise MeaError(f"The table has two rows for {some(twice)}. Give each feature one.")
    return distinct(sorted(features, key=lambda feature: -abs(feature.shap)))


def distinct(features: Sequence[Feature]) -> list[Feature]:
    """Features that share a label take their own names, and failing that a number."""
    uses = Counter(feature.label.casefold() for feature in features)
    seen: set[str] = set()
    relabelled = []
    for feature in features:
        label = stem = feature.label if uses[feature.label.casefold()] == 1 else tidy(feature.name)
        number = 1
        while label.casefold() in seen:
            number += 1
            label = f"{stem[:70]} ({number})"
        seen.add(label.casefold())
        relabelled.append(replace(feature, naming=replace(feature.naming, label=label)))
    return relabelled


def is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def fault(kind: FaultKind, feature: Feature, facts: Facts, words: str = "") -> Fault:
    advice = _advice(kind, feature, facts)
    return Fault(kind=kind, feature=feature.name or None, words=words, advice=advice)


def _advice(kind: FaultKind, feature: Feature, facts: Facts) -> str:
    name = f"“{feature.label}”"
    if kind == "sign" and facts.quantity:
        return f"{name} {'raised' if feature.sign > 0 else 'lowered'} the prediction."
    if kind == "size" and facts.quantity:
        return f"The effect of {name} is {facts.quantity.amount(feature.shap, '+')}."
    if kind == "sign":
        way = "towards" if feature.sign > 0 else "away from"
        return f"{name} pushed the model {way} “{tidy(facts.positive)}”."
    if kind == "value":
        return f"The value of {name} is {feature.shown}." if feature.has_value else "Give no value."
    if kind == "size":
        return f"The effect of {name} is {feature.shap:+.3g}."
    if kind == "average" and is_number(feature.average):
        return f"{name} is {feature.shown}, and its average is {feature.amount(feature.average)}."
    if kind == "average" and feature.usual:
        return f"{name} is {feature.shown}, and the most common is “{feature.usual}”."
    if kind == "average":
        return f"The table gives no average for {name}."
    if feature not in facts.top:
        return f"{name} is not among the {len(facts.top)} that are told; leave it out."
    place = f"number {facts.top.index(feature) + 1} of {len(facts.top)}"
    return f"{name} {'is missing; it ' if kind == 'omitted' else ''}belongs at {place}."


def _feature(row: Mapping[str, Any], descriptions: Mapping[str, str]) -> Feature:
    if absent := [key for key in ("feature", "shap_value", "value") if key not in row]:
        raise MeaError(
            f"A row of the table lacks {some(absent)}. "
            "Each needs 'feature', 'shap_value' and 'value', and may have 'average'."
        )
    name = str(row["feature"])
    if not is_number(row["shap_value"]):
        raise MeaError(f"The shap_value of {tidy(name)!r} should be a finite number.")
    value, average = _plain(row["value"]), _plain(row.get("average"))
    description = str(descriptions.get(name, ""))
    naming = name_column(name, description)
    return Feature(name, float(row["shap_value"]), naming, value, average, description)


def _plain(value: Any) -> Value:
    value = value.item() if hasattr(value, "item") else value
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return None
    return value if is_number(value) or isinstance(value, bool | str) else str(value)
