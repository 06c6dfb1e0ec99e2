"""Two rows that look alike, of which the model gets one right and one wrong."""

from dataclasses import replace

import numpy as np

from mea.errors import MeaError
from mea.explainers.choosing_rows import counterpart
from mea.operations import contrast, misleading
from mea.operations.definition import ROWS, Example, Method, Operation
from mea.operations.job import Job
from mea.rendering import comparisons
from mea.rendering.figures import subject
from mea.rendering.values import off_by
from mea.request import Request
from mea.results import Finding
from mea.words import escape


def run(job: Job) -> Finding:
    positions, among = misleading.named(job), None
    if not positions:
        (rows,) = job.labelled()
        positions = misleading.mistakes(job, rows)[:1]
        among = rows.sample if job.request.filters else None
    if len(positions) == 1:
        positions.append(counterpart(job.dataset, job.budget(), positions[0], True, among))
    return misleading.with_truth(job, contrast.side_by_side(job, positions))


def run_values(job: Job) -> Finding:
    """Of a regressor, a row that it misses by much beside one that it misses by little."""
    dataset, positions = job.dataset, misleading.errors(job)
    if len(positions) == 1:
        (rows,) = replace(job, request=Request(filters=job.request.filters)).labelled()
        sizes = np.abs(rows.residuals)
        own = abs(dataset.true_values[positions[0]] - job.case(positions[0]).before[0])
        low, middle, high = np.quantile(sizes, [0.25, 0.5, 0.75])
        fits = (sizes <= low if own > middle else sizes >= high) & (rows.sample != positions[0])
        if not len(others := rows.sample[fits]):
            raise MeaError("No row was found to set beside it. Name two.")
        positions.append(int(others[dataset.distances(positions[0], others).argmin()]))
    finding = contrast.side_by_side(job, positions)
    finding.details = {"true": dataset.true_values[positions].tolist()}
    return finding


def word_values(finding: Finding, request: Request) -> list[str]:
    misses = [
        off_by(each, escape(subject(each)), each.value or 0, true)
        for each, true in zip(finding.members, finding.details["true"], strict=True)
    ]
    return [" ".join(misses), *comparisons.contrast(finding, request)]


OPERATION = Operation(
    name="similar_but_different",
    meaning="a right and a wrong row that look alike",
    needs=["labels"],
    examples=[
        Example("Find two similar rows where it gets one right and one wrong"),
        Example("Why does it get only one of rows {row} and {other_row} right?", needs=["classes"]),
    ],
    methods=[
        Method(about="input", takes=ROWS, run=run, word=comparisons.contrast).on_values(
            run=run_values, word=word_values
        )
    ],
    prominence=16,
    finds_its_rows=True,
)
