"""An episode: one item put through the product's own path."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from pydantic import BaseModel

from mea.agents.pipeline import ExplanationPipeline
from mea.backbones.protocol import Backbone, Prompt, parse
from mea.environment.guessing import guess
from mea.environment.items import GUESSED, Item
from mea.environment.measuring import timed
from mea.errors import MeaError, cause
from mea.inputs.case import Case
from mea.inputs.dataset import Dataset
from mea.models.budget import Budget
from mea.operations import OPERATIONS
from mea.operations.job import Job
from mea.progress import Progress
from mea.results import Finding, Part

_CACHED_ROWS = 256


class Score(BaseModel):
    """How one method did on one item. One that failed scores 0."""

    score: float = 0
    paper_score: float = 0
    model_calls: int = 0
    seconds: float = 0
    parts: list[Part] = []
    flipped_to: float | None = None
    """For a flip that worked, the new decision's output."""
    reached: float | None = None
    """The same for a regressor: the new prediction."""
    failure: str | None = None


class Environment:
    """Plays items about one dataset.

    With `cache`, a row that is asked about again costs no model call or tool run twice, so calls
    and seconds no longer measure a method. With `any_box`, as in the paper, a claim about a
    picture may be a box of any size.
    """

    def __init__(self, dataset: Dataset, cache: bool = False, any_box: bool = False) -> None:
        self.dataset = dataset
        self._any_box = any_box and dataset.input_kind == "image"
        first = lru_cache(_CACHED_ROWS)(lambda row: dataset.case(row, Budget(dataset.limits)))
        self._first = first if cache else None

    def case(self, position: int, budget: Budget) -> Case:
        if self._first:
            case = self._first(position).again(budget)
        else:
            case = self.dataset.case(position, budget)
        return case.limit_claims(len(case.parts)) if self._any_box else case

    def case_of(self, item: Item) -> Case:
        """The item's first input, with a budget of its own."""
        position = self.dataset.ids.position(item.request.row_ids[0])
        return self.case(position, Budget(self.dataset.limits))

    def play(self, pipeline: ExplanationPipeline, item: Item) -> Finding:
        if item.kind in GUESSED and not pipeline.improve:
            return guess(pipeline, self.case_of(item), item.request)
        pipeline = replace(pipeline, finds_principal=False)  # Only the paper's claim is scored.
        job = Job(item.kind, item.request, self.dataset, pipeline, Progress(), open_case=self.case)
        return OPERATIONS[item.kind](job)[0]

    def score(self, pipeline: ExplanationPipeline, item: Item) -> Score:
        score, seconds = timed(self._score, pipeline, item)
        return score.model_copy(update={"seconds": seconds})

    def step(
        self, item: Item, replies: Sequence[str], sees: bool, tests: int = 0
    ) -> Prompt | Finding:
        """The agents' next prompt after these replies or, if they have no more, their finding.

        The product's path asks for a reply and waits for it. So the episode is played again from
        its start, and dropped at its first unanswered prompt. With `cache` that costs little.
        """
        pipeline = ExplanationPipeline(_Replay(replies, sees), improve=False, tests=tests)
        try:
            return self.play(pipeline, item)
        except _Unanswered as waiting:
            return waiting.prompt

    def _score(self, pipeline: ExplanationPipeline, item: Item) -> Score:
        try:
            finding = self.play(pipeline, item)
        except Exception as error:  # a peer's or a model's, and a long run should outlive it
            return Score(failure=str(error) if isinstance(error, MeaError) else cause(error))
        calls = finding.model_calls
        if finding.fallback or finding.check is None:  # A tool's answer is no credit to the agents.
            return Score(model_calls=calls, failure=finding.fallback or "Nothing was checked.")
        first = next(iter(finding.outcomes), None)
        return Score(
            score=finding.check.score,
            paper_score=finding.check.paper_score,
            model_calls=calls,
            parts=finding.parts,
            flipped_to=first.outputs.get(first.predicted) if first else None,
            reached=first.value if first else None,
        )


class _Unanswered(Exception):
    def __init__(self, prompt: Prompt) -> None:
        self.prompt = prompt


class _Replay(Backbone):
    name = "in training"
    writes = False

    def __init__(self, replies: Sequence[str], sees: bool) -> None:
        self._replies, self._sees = list(replies), sees

    @property
    def sees(self) -> bool:
        return self._sees

    def reply(self, prompt: Prompt, seconds: float, progress: Progress) -> dict[str, Any]:
        if not self._replies:
            raise _Unanswered(prompt)
        return parse(self._replies.pop(0), prompt.schema)
