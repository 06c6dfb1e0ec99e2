"""Benchmarks on texts and images. Each yields one record an input asked about."""

import resource
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from mea.agents.agent import Agent
from mea.bench.studies.models import DISTILBERT, RESNET
from mea.bench.studies.timing import timed
from mea.explainers.check import check
from mea.explainers.kinds import KINDS
from mea.explainers.tools import TOOLS, ToolFailed
from mea.models.budget import Budget
from mea.models.case import Case, Parts
from mea.models.files import read_table
from mea.models.picture import Picture
from mea.results import Check, Record

_LIME_SAMPLES = 500


def texts(folder: Path, items: int) -> Iterator[Record]:
    """Q1 for DistilBERT on IMDb sentences of 15 to 30 words, against LIME's own text explainer."""
    from lime.lime_text import LimeTextExplainer

    reviews = read_table(folder / "text/imdb/test.csv.gz").head(500)
    firsts = reviews.text.str.split(r"(?<=[.!?])\s|<br", regex=True).str[0].str.strip()
    data = firsts[firsts.str.split().str.len().between(15, 30)].to_frame().reset_index(drop=True)
    agent = Agent(DISTILBERT, data, llm="none")
    lime = LimeTextExplainer(split_expression=str.split, bow=False, mask_string="", random_state=0)
    for row in range(items):
        answer, seconds = timed(agent.explain, "most_responsible", [row])
        case = agent.dataset.case(row, budget := Budget(agent.dataset.limits))

        def predict(batch: list[str], budget: Budget = budget) -> np.ndarray:
            # By length, which spares LIME the padding.
            order = np.argsort([len(text) for text in batch])
            outputs = agent.dataset.run([(" ".join(batch[at].split()),) for at in order], budget)
            return outputs[np.argsort(order)]

        wanted = {"labels": [case.decided], "num_features": 100, "num_samples": _LIME_SAMPLES}
        found, lime_seconds = timed(lime.explain_instance, data.text[row], predict, **wanted)
        weights = np.array([weight for _, weight in sorted(found.as_map()[case.decided])])
        yield (
            {"pair": "IMDb sentences, DistilBERT"}
            | _record("MEA", answer.findings[0].check, seconds)
            | _record("LIME", _checked(case, case.pick(weights, fill=False)), lime_seconds)
        )


def lengths(folder: Path, items: int) -> Iterator[Record]:
    """The time for 200 words and for 2,000, made by joining IMDb reviews."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    reviews = read_table(folder / "text/imdb/test.csv.gz")
    bag = make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(reviews.text, reviews.label)
    for name, model in (("TF-IDF", bag), ("DistilBERT", DISTILBERT)):
        agent = Agent(model, reviews, text_columns="text", llm="none")
        for item in range(items):
            words = " ".join(reviews.text[100 * item :][:100]).split()
            record: Record = {"pair": name}
            for length in (200, 2000):
                text = " ".join(words[:length])
                answer, seconds = timed(agent.explain, "most_responsible", texts=[text])
                record |= _record(f"{length} words", answer.findings[0].check, seconds)
            yield record


def images(folder: Path, items: int) -> Iterator[Record]:
    """Q1 for ResNet-50 on ImageNet photos, against the quarter square with the most Grad-CAM."""
    agent = Agent(RESNET, folder / "vision/imagenet_sample/labels.csv", llm="none")
    *rows, warm_up = agent.dataset.shuffled[::-1][: items + 1].tolist()
    agent.explain("mask_effect", [warm_up])
    for row in rows:
        answer, seconds = timed(agent.explain, "most_responsible", [row])
        case = agent.dataset.case(row, Budget(agent.dataset.limits))
        assert isinstance(case, Picture)
        try:
            found, cam_seconds = timed(TOOLS["grad_cam"].run, case)
        except ToolFailed:
            continue
        square = case.grid.cells(case.grid.ranked(found.weights, case.grid.shapes[:1])[0])
        yield (
            {"pair": "ImageNet photos, ResNet-50"}
            | _record("MEA", answer.findings[0].check, seconds)
            | _record("Grad-CAM", _checked(case, square), cam_seconds)
            | {"peak GB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9}
        )


def _checked(case: Case, parts: Parts) -> Check:
    return check(case, KINDS["most_responsible"], parts, detailed=False).check


def _record(name: str, result: Check | None, seconds: float) -> Record:
    assert result is not None
    return {
        f"{name} strict": result.score,
        f"{name} paper": result.paper_score,
        f"{name} seconds": seconds,
    }
