"""`mea inspect`: the things to look over before trusting an answer."""

import argparse
from typing import TYPE_CHECKING

from mea.cli.source import open_agent
from mea.errors import MeaError, some
from mea.words import count, number

if TYPE_CHECKING:
    from mea.agent import Agent
    from mea.inputs.dataset import Dataset


def add_options(parser: argparse.ArgumentParser) -> None:
    """It has none of its own."""


def run(options: argparse.Namespace) -> int:
    print(_inspection(open_agent(options)))
    return 0


def _inspection(agent: "Agent") -> str:
    from mea.explainers.tools import usable_tools
    from mea.models.budget import Budget

    dataset, classifier = agent.dataset, agent.dataset.classifier
    rule, names = classifier.rule, classifier.names
    case = dataset.case(int(dataset.shuffled.min()), Budget(dataset.limits))
    first = case.finding("predict")
    assert first.predicted is not None
    classes = [
        name if name == str(label) else f"{name} (label {label})"
        for label, name in zip(classifier.classes, names, strict=True)
    ]
    threshold = f"none: the class with the highest {rule.unit} wins"
    if rule.unit == "label":
        threshold = "none: the model gives labels"
    elif rule.threshold is not None:
        threshold = f"{names[rule.positive]} from a {rule.unit} of {number(rule.threshold)} up"
    facts = {
        "Model": classifier.adapter.name,
        "Data": count(len(dataset.frame), "row"),
        **dataset.facts(),
        "Target": dataset.target or "none",
        "Classes": some(classes),
        **_labels(dataset),
        "Output": rule.unit,
        "Threshold": threshold,
        "Tools": ", ".join(tool.name for tool in usable_tools(case)),
        "Language model": agent.pipeline.backbone.name if agent.pipeline.backbone else "none",
        f"Row {first.row_id}": f"{first.predicted} ({rule.unit} "
        f"{number(first.outputs[first.predicted])})",
    }
    lines = [f"{name + ':':<16}{value}" for name, value in facts.items()]
    return "\n".join([*lines, *(f"Note: {note}" for note in classifier.notes)])


def _labels(dataset: "Dataset") -> dict[str, str]:
    """Any doubt about how the target is coded, so that it is seen before a question meets it."""
    try:
        _ = dataset.target is None or dataset.truth
    except MeaError as doubt:
        return {"Labels": str(doubt)}
    return {}
