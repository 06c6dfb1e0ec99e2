"""What is true of a feature, put as the correction of each kind of fault."""

from mea.agents.narrative.facts import Facts, Feature, is_number
from mea.agents.narrative.naming import tidy
from mea.story import Fault, FaultKind


def fault(kind: FaultKind, feature: Feature, facts: Facts, words: str = "") -> Fault:
    advice = _advice(kind, feature, facts)
    return Fault(kind=kind, feature=feature.name or None, words=words, advice=advice)


def _advice(kind: FaultKind, feature: Feature, facts: Facts) -> str:
    name = f"“{feature.label}”"
    if kind == "sign":
        way = "towards" if feature.shap > 0 else "away from"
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
        return f"{name} is not among the {len(facts.top)} largest effects; leave it out."
    place = f"number {facts.top.index(feature) + 1} of {len(facts.top)}"
    return f"{name} {'is missing; it ' if kind == 'omitted' else ''}belongs at {place}."
