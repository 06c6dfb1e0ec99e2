"""The share of an answer's time, with no language model, that is spent inside the classifier."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from mea.agent import Agent
from mea.bench.studies.measuring import summary, timed
from mea.bench.studies.models import DISTILBERT, RESNET, tabular
from mea.io.files import read_table
from mea.results import Record

ITEMS = 8


def run(folder: Path, items: int) -> str:
    return summary(_records(folder, items))


def _records(folder: Path, items: int) -> Iterator[Record]:
    for name in ("Adult", "German Credit", "Breast Cancer"):
        yield from _shares(f"{name}, forest", tabular(folder, name, "forest"), items)
    sentences = read_table(folder / "text/yelp/test.csv")[["text"]]
    yield from _shares("Yelp, DistilBERT", {"model": DISTILBERT, "data": sentences}, items)
    photos = folder / "vision/imagenet_sample/labels.csv"
    yield from _shares("ImageNet, ResNet-50", {"model": RESNET, "data": photos}, items)


def _shares(pair: str, arguments: dict[str, Any], items: int) -> Iterator[Record]:
    """Inside is the model with its own preprocessing. Grad-CAM's one pass counts as outside."""
    agent, spent = Agent(**arguments, llm="none"), list[float]()
    classifier = agent.dataset.classifier
    call = classifier.adapter.call

    def watched(inputs: Any) -> Any:
        outputs, seconds = timed(call, inputs)
        spent.append(seconds)
        return outputs

    classifier.adapter = replace(classifier.adapter, call=watched)
    agent.ask(f"Why row {items}?")
    for row in range(items):
        spent.clear()
        answer, seconds = timed(agent.ask, f"Why row {row}?")
        assert not answer.error, answer.error
        yield {
            "pair": pair,
            "share in the model": sum(spent) / seconds,
            "batches": len(spent),
            "model calls": answer.findings[0].model_calls,
            "seconds": seconds,
        }
