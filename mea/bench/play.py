"""Putting an item through the product's own path."""

import copy
import time
from functools import lru_cache

from pydantic import BaseModel

from mea.agents.pipeline import ExplanationPipeline
from mea.backbones.protocol import BackboneFailed
from mea.bench.guessing import guess
from mea.bench.items import GUESSED, Item
from mea.errors import MeaError, cause
from mea.inputs.dataset import Dataset
from mea.models.budget import Budget
from mea.operations import OPERATIONS
from mea.operations.job import Job
from mea.progress import Progress
from mea.results import Finding, Part

_REMEMBERED = 256


class Score(BaseModel):
    """How one method did on one item. One that failed scores 0."""

    score: float = 0
    paper_score: float = 0
    model_calls: int = 0
    seconds: float = 0
    parts: list[Part] = []
    flipped_to: float | None = None
    """For a flip that worked, the new decision's output."""
    failure: str | None = None


def play(dataset: Dataset, pipeline: ExplanationPipeline, item: Item) -> Finding:
    job = Job(item.kind, item.request, dataset, pipeline, Progress())
    if item.kind not in GUESSED or pipeline.improve:
        return OPERATIONS[item.kind](job)[0]
    case = next(job.originals())
    try:
        return guess(pipeline, case, item.request)
    except BackboneFailed as failure:
        by_tool = guess(ExplanationPipeline(None), case, item.request)
        return by_tool.model_copy(update={"fallback": pipeline.excuse(failure)})


def scored(dataset: Dataset, pipeline: ExplanationPipeline, item: Item) -> Score:
    start = time.perf_counter()
    try:
        finding = play(dataset, pipeline, item)
    except Exception as error:  # a peer's or a model's, and a long run should outlive it
        reason = str(error) if isinstance(error, MeaError) else cause(error)
        return Score(seconds=time.perf_counter() - start, failure=reason)
    cost = Score(seconds=time.perf_counter() - start, model_calls=finding.model_calls)
    if finding.fallback or finding.check is None:  # A tool's answer is no credit to the agents.
        return cost.model_copy(update={"failure": finding.fallback or "Nothing was checked."})
    first = next(iter(finding.outcomes), None)
    return Score(
        **cost.model_dump(include={"seconds", "model_calls"}),
        score=finding.check.score,
        paper_score=finding.check.paper_score,
        parts=finding.parts,
        flipped_to=first.outputs[first.predicted] if first else None,
    )


def remembering(dataset: Dataset) -> Dataset:
    """The dataset, but a row that is asked about again costs no model call or tool run twice."""
    first = lru_cache(_REMEMBERED)(lambda row: dataset.case(row, Budget(dataset.limits)))
    twin = copy.copy(dataset)
    twin.case = lambda position, budget: first(position).again(budget)  # type: ignore[method-assign]
    return twin
