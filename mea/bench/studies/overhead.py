"""The share of an answer's time, with no language model, that is spent inside the classifier."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mea.agent import Agent
from mea.bench.studies.measuring import summary
from mea.bench.studies.models import DISTILBERT, RESNET, tabular
from mea.environment.measuring import timed
from mea.io.files import read_table
from mea.models.budget import Budget
from mea.models.decision import Floats
from mea.operations.answering import answer
from mea.progress import Progress
from mea.request import Request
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

    def predict(inputs: Any, budget: Budget) -> Floats:
        outputs, seconds = timed(agent.dataset.classifier.predict, inputs, budget)
        spent.append(seconds)
        return outputs

    dataset = agent.dataset.with_predictor(predict)
    agent.explain("most_responsible", [items])
    for row in range(items):
        spent.clear()
        request = Request(operations=["most_responsible"], row_ids=[row])
        found, seconds = timed(answer, request, dataset, agent.pipeline, Progress())
        yield {
            "pair": pair,
            "share in the model": sum(spent) / seconds,
            "batches": len(spent),
            "model calls": found.findings[0].model_calls,
            "seconds": seconds,
        }
