"""Measuring again what the first release saved, where today's answer holds other figures."""

from mea.agents.pipeline import ExplanationPipeline
from mea.explainers.groups.influence import WordEffect, deleting, word_holders
from mea.inputs.dataset import Dataset
from mea.operations.job import Job
from mea.progress import Progress
from mea.request import Request
from mea.results import Finding, Record


def as_first_released(then: Finding, now: Finding, request: Request, dataset: Dataset) -> Finding:
    """`now`, without what that release did not record, and with its words measured as it did."""
    now = now.model_copy(deep=True, update={"principal": None, "assumed": []})
    for part in (*now.parts, *(edit.part for each in now.outcomes for edit in each.edits)):
        part.assumed = False
    if now.rows == 1 and then.predicted is None:  # The columns of one row, without its decision.
        now.predicted = None
    if now.input_kind == "text" and now.rows is not None and now.side:
        job = Job(then.kind, request, dataset, ExplanationPipeline(None), Progress())
        now.table, now.side, now.towards = _words(then, job), None, None
    return now


def _words(then: Finding, job: Job) -> list[Record]:
    """Each word was deleted from the first few texts that have it and got its class."""
    rows, lines = job.group(), []
    holders, decisions = word_holders(rows), rows.decisions
    for line in map(WordEffect.model_validate, then.table):
        decided = job.dataset.classifier.names.index(line.class_)
        holding = [at for at in holders[line.word] if decisions[at] == decided][: line.rows]
        if holding:
            measured = deleting(line.word, rows, holding, decided)
            lines.append(measured.model_dump(by_alias=True, exclude_unset=True))
    return lines
