"""Measuring again what the first release saved, where today's answer holds other figures."""

import re

from mea.agents.pipeline import ExplanationPipeline
from mea.explainers.groups.influence import WordEffect, deleting
from mea.inputs.dataset import Dataset
from mea.inputs.text.spans import bare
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
    is_of_words = now.side or "named" in now.figures
    if now.input_kind == "text" and now.rows is not None and is_of_words:
        job = Job(then.kind, request, dataset, ExplanationPipeline(None), Progress())
        now.table, now.side, now.towards = _words(then, job), None, None
    return now


def _words(then: Finding, job: Job) -> list[Record]:
    """Each word was deleted from the first few texts that have it and, unless named, got its class.

    Punctuation that was joined to a word stayed.
    """
    rows, lines = job.group(), []
    bags = [{*map(bare, " ".join(texts).split())} for texts in rows.inputs]
    for line in map(WordEffect.model_validate, then.table):
        decided = job.dataset.classifier.names.index(line.class_)
        pattern = re.compile(rf"(?<!\w){re.escape(line.word)}(?!\w)", re.IGNORECASE)
        if job.request.words:
            holding = [at for at, own in enumerate(rows.inputs) if any(map(pattern.search, own))]
        else:
            alike = (rows.decisions == decided).nonzero()[0].tolist()
            holding = [at for at in alike if line.word in bags[at]]
        if holding:
            measured, _ = deleting(line.word, pattern, rows, holding[: line.rows], decided)
            lines.append(measured.model_dump(by_alias=True, exclude_unset=True))
    return lines
