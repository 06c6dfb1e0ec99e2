"""`mea inspect`: the things to look over before trusting an answer."""

import argparse
from typing import TYPE_CHECKING

from mea.cli.source import open_agent
from mea.errors import MeaError, some
from mea.words import count, number

if TYPE_CHECKING:
    from mea.agent import Agent
    from mea.inputs.dataset import Dataset
    from mea.results import Finding


def add_options(parser: argparse.ArgumentParser) -> None:
    """It has none of its own."""


def run(options: argparse.Namespace) -> int:
    print(_inspection(open_agent(options)))
    return 0


def _inspection(agent: "Agent") -> str:
    from mea.explainers.tools import usable_tools
    from mea.models.budget import Budget

    dataset, classifier = agent.dataset, agent.dataset.classifier
    case = dataset.case(int(dataset.shuffled.min()), Budget(dataset.limits))
    first = case.finding("predict")
    gives, decision = (_values if dataset.is_regression else _classes)(dataset, first)
    facts = {
        "Model": classifier.adapter.name,
        "Data": count(len(dataset.frame), "row"),
        **dataset.facts(),
        "Target": dataset.target or "none",
        **gives,
        "Tools": ", ".join(tool.name for tool in usable_tools(case)),
        "Language model": agent.pipeline.backbone.name if agent.pipeline.backbone else "none",
        f"Row {first.row_id}": decision,
    }
    lines = [f"{name + ':':<16}{value}" for name, value in facts.items()]
    return "\n".join([*lines, *(f"Note: {note}" for note in classifier.notes)])


def _values(dataset: "Dataset", first: "Finding") -> tuple[dict[str, str], str]:
    """What a regressor gives, and what it gives for the first row."""
    quantity = dataset.quantity
    facts = {
        **_labels(dataset),
        "Output": f"a value: {quantity.label}",
        "Units": quantity.units or "none; end the target's description with ', in UNITS'",
        "Typical": quantity.show(quantity.typical),
    }
    return facts, quantity.show(first.value or 0)


def _classes(dataset: "Dataset", first: "Finding") -> tuple[dict[str, str], str]:
    """The same for a classifier."""
    classifier = dataset.classifier
    rule, names, decided = classifier.rule, classifier.names, str(first.predicted)
    classes = [
        name if name == str(label) else f"{name} (label {label})"
        for label, name in zip(classifier.classes, names, strict=True)
    ]
    threshold = f"none: the class with the highest {rule.unit} wins"
    if rule.unit == "label":
        threshold = "none: the model gives labels"
    elif rule.threshold is not None:
        threshold = f"{names[rule.positive]} from a {rule.unit} of {number(rule.threshold)} up"
    facts = {"Classes": some(classes), **_labels(dataset), "Output": rule.unit}
    figure = number(first.outputs[decided])
    return facts | {"Threshold": threshold}, f"{decided} ({rule.unit} {figure})"


def _labels(dataset: "Dataset") -> dict[str, str]:
    """Any doubt about how the target is coded, so that it is seen before a question meets it."""
    try:
        _ = dataset.target is None or (
            dataset.true_values if dataset.is_regression else dataset.truth
        )
    except MeaError as doubt:
        return {"Labels": str(doubt)}
    return {}
