"""What sets two rows apart for the model."""

from collections.abc import Sequence

from mea.errors import MeaError
from mea.explainers.choosing_rows import counterpart
from mea.explainers.kinds import Swap
from mea.explainers.search.shared import SharedSearch
from mea.explainers.together import together
from mea.inputs.case import Case
from mea.inputs.tabular.case import Row
from mea.models.value_target import of_values
from mea.operations.definition import CLASS, Example, Method, Operation
from mea.operations.job import Job
from mea.operations.most_responsible import reasons
from mea.rendering import comparisons
from mea.request import HIGH
from mea.results import Finding


def run(job: Job) -> Finding:
    if job.request.texts:
        return _of_cases(job, _texts(job))
    positions = job.positions()
    if len(positions) == 1:
        side = job.request.against if job.dataset.is_regression else None
        positions.append(counterpart(job.dataset, job.budget(), positions[0], False, side=side))
    return side_by_side(job, positions)


def side_by_side(job: Job, positions: Sequence[int]) -> Finding:
    if len(positions) != 2 or positions[0] == positions[1]:
        raise MeaError("Name two different rows to compare.")
    return _of_cases(job, [*map(job.case, positions)])


def _texts(job: Job) -> list[Case]:
    """Two that were pasted, or a row and one."""
    cases = [*map(job.case, job.positions()), *job.pasted()]
    if len(cases) != 2:
        raise MeaError("Give two texts to compare, each in quotes, or a row and a text.")
    return cases


def _of_cases(job: Job, cases: list[Case]) -> Finding:
    one, other = cases
    if isinstance(one, Row) and isinstance(other, Row):
        cases = [one.beside(other), other.beside(one)]
    if job.dataset.is_regression:
        for case, rival in zip(cases, cases[::-1], strict=True):
            named = "the other text" if rival.row_id is None else f"row {rival.row_id}"
            case.target = of_values(case.target).beside(
                rival.before[0], f"the prediction for {named}"
            )
    if one.input_kind == "table":
        finding = job.pipeline.find(SharedSearch(cases, Swap()))
    else:
        finding = apart([reasons(job, case, "most_responsible") for case in cases])
    return finding.model_copy(update={"kind": job.operation})


def apart(members: list[Finding]) -> Finding:
    """One finding from several that were made independently."""
    own = together([member.model_copy(update=dict(member.own_claim or {})) for member in members])
    sources = {member.source for member in members}
    return members[0].model_copy(
        update={
            **dict(together(members)),
            "own_claim": own,
            "source": sources.pop() if len(sources) == 1 else "search",
            "model_calls": sum(member.model_calls for member in members),
            "rough": any(member.rough for member in members),
            "notes": list(dict.fromkeys(note for member in members for note in member.notes)),
            "fallback": next(filter(None, (member.fallback for member in members)), None),
        }
    )


OPERATION = Operation(
    name="contrast",
    meaning="what sets the rows apart",
    read_as=lambda request, parts: "what sets the texts apart" if request.texts else None,
    examples=[
        Example("Compare rows {row} and {other_row}"),
        Example("Why do rows {row} and {other_row} get different decisions?", needs=["classes"]),
        Example("What sets row {row} apart from row {other_row}?"),
        Example("How does the model see row {row} next to row {other_row}?"),
        Example("Why is row {row} treated differently from row {other_row}?"),
        Example(
            "Contrast row {row} with a similar one that got another decision", needs=["classes"]
        ),
        Example(
            "Why is the prediction for row {row} higher than for row {other_row}?",
            assumed=HIGH,
            needs=["values"],
        ),
    ],
    methods=[
        Method(
            about="input",
            takes=CLASS | {"row_ids", "texts"},
            run=run,
            word=comparisons.contrast,
            has_premise=True,
        )
    ],
    prominence=44,
)
