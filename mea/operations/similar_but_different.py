"""Two rows that look alike, of which the model gets one right and one wrong."""

from mea.explainers.choosing_rows import counterpart
from mea.operations import contrast, misleading
from mea.operations.definition import ROWS, Example, Method, Operation
from mea.operations.job import Job
from mea.rendering import comparisons
from mea.results import Finding


def run(job: Job) -> Finding:
    positions, among = misleading.named(job), None
    if not positions:
        (rows,) = job.labelled()
        positions = misleading.mistakes(job, rows)[:1]
        among = rows.sample if job.request.filters else None
    if len(positions) == 1:
        positions.append(counterpart(job.dataset, job.budget(), positions[0], True, among))
    return misleading.with_truth(job, contrast.side_by_side(job, positions))


OPERATION = Operation(
    name="similar_but_different",
    meaning="a right and a wrong row that look alike",
    needs=["classes", "labels"],
    examples=[
        Example("Find two similar rows where it gets one right and one wrong"),
        Example("Why does it get only one of rows {row} and {other_row} right?"),
    ],
    methods=[Method(about="input", takes=ROWS, run=run, word=comparisons.contrast)],
    prominence=16,
    finds_its_rows=True,
)
