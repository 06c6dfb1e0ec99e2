"""Every check that applies, and the flags that they raise."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from mea.agents.pipeline import ExplanationPipeline
from mea.errors import MeaError
from mea.inputs.dataset import Dataset
from mea.operations.answering import answer
from mea.operations.definition import Example, Method, Need, Operation, meets
from mea.operations.flags import Flag, Flagging, FlagKind
from mea.operations.job import Job
from mea.operations.registry import OPERATIONS
from mea.progress import Progress
from mea.rendering import charts
from mea.rendering.groups import about
from mea.request import Choice, Metric, Request
from mea.results import Answer, Line, Result
from mea.words import capital, count, escape, listing, sentences


class Check(NamedTuple):
    title: str
    operation: str
    kinds: tuple[FlagKind, ...] = ()
    """Those that it raises in a table. `Flagging.unchecked` says when it could not look."""
    metric: Metric | None = None
    needs: tuple[Need, ...] = ()
    """Where these are not met, it means nothing, and is not even listed as skipped."""


CHECKS = (
    Check("Performance", "score"),
    Check("ROC curve", "score", metric="roc_curve", needs=("classes",)),
    Check("Calibration", "calibration", ("miscalibration",)),
    Check("Cut-off", "threshold", needs=("classes",)),
    Check("Fairness", "fairness", ("disparity", "proxy")),
    Check("Leaks and shortcuts", "shortcuts", ("leak", "shortcut", "instability")),
    Check("Where it goes wrong", "mistake_patterns", ("weak_segment",)),
    Check("Drift and overfitting", "drift", ("drift", "overfitting")),
    Check("Challenger", "compare_models"),
    Check("Data quality", "data_quality", ("data_quality",)),
    Check("What matters", "importance"),
    Check("Rules", "rules"),
)


@dataclass
class Checked:
    flags: list[Flag] = field(default_factory=list)
    """The worst first."""
    answers: dict[str, Answer] = field(default_factory=dict)
    """By the check's title."""
    skipped: dict[str, str] = field(default_factory=dict)
    """Why not, by the title of a check or, where only part of one was skipped, a kind of flag."""
    unchecked: set[FlagKind] = field(default_factory=set)
    """The kinds of flag that could not be looked for in full."""


def check_all(
    dataset: Dataset, pipeline: ExplanationPipeline, progress: Progress, checks: tuple[Check, ...]
) -> Checked:
    checked = Checked()
    for check in (each for each in checks if meets(dataset, each.needs)):
        with progress.step(check.title) as step:
            try:
                found = _ask(check, dataset, pipeline, progress)
            except MeaError as error:
                checked.skipped[check.title] = error.public
                checked.unchecked.update(check.kinds)
                step.output = f"Skipped. {escape(error.public)}"
                continue
            checked.answers[check.title], before = found, len(checked.flags)
            for result in _flagging(found, dataset):
                checked.flags += result.flags()
                for kind, reason in result.unchecked().items():
                    checked.skipped[kind] = sentences(checked.skipped.get(kind), reason)
                    checked.unchecked.add(kind)
            raised = len(checked.flags) - before
            step.output = f"{count(raised, 'flag')}." if raised else "Done."
    checked.flags.sort(key=lambda flag: flag.rank)
    return checked


def _ask(
    check: Check, dataset: Dataset, pipeline: ExplanationPipeline, progress: Progress
) -> Answer:
    request = Request(operations=[check.operation], metric=check.metric)
    operation = OPERATIONS.get(check.operation)
    if operation and not operation.method(request, dataset.input_kind):
        raise MeaError(f"This does not apply to a model of {dataset.noun}s.")
    return answer(request, dataset, pipeline, progress)


def _flagging(found: Answer, dataset: Dataset) -> Iterator[Flagging]:
    for finding in found.findings:
        result = OPERATIONS[finding.kind].require(found.request, dataset).typed(finding)
        if isinstance(result, Flagging):
            yield result


class FlagLine(Line):
    kind: FlagKind
    severity: str
    text: str


class Audited(Result):
    lines: list[FlagLine]
    flags: list[Flag]
    checks: list[str]
    skipped: dict[str, str]


def run(job: Job) -> Audited:
    """In the chat only the flags are shown, so the checks that raise none are left out."""
    flagging = tuple(check for check in CHECKS if check.kinds)
    checked = check_all(job.dataset, job.pipeline, job.progress, flagging)
    return job.result(
        Audited,
        job.groups(),
        lines=[FlagLine(kind=f.kind, severity=f.severity, text=f.text) for f in checked.flags],
        flags=checked.flags,
        checks=list(checked.answers),
        skipped=checked.skipped,
        model_calls=sum(each.findings[-1].model_calls for each in checked.answers.values()),
    )


def word(result: Audited, request: Request) -> list[str]:
    ran = listing([title.lower() for title in result.checks]) or "nothing"
    lead = "raised **no flags**. That covers only what could be checked."
    if result.flags:
        shown = (
            "the worst first"
            if len(result.flags) <= (request.top or len(result.flags))
            else f"of which the worst {request.top} follow"
        )
        lead = f"raised **{count(len(result.flags), 'flag')}**, {shown}."
    flags = (
        f"{at}. **{escape(flag.text)}** {escape(flag.evidence)} "
        f"*({flag.kind.replace('_', ' ')}, {flag.severity})*"
        for at, flag in enumerate(result.flags[: request.top], 1)
    )
    skipped = (f"- {heading(name)}: {escape(why)}" for name, why in result.skipped.items())
    return [
        f"The audit of {about(result)} {lead}",
        "\n".join(flags),
        sentences(f"I checked {ran}.", "I could not check these:" if result.skipped else None),
        "\n".join(skipped),
        "`mea audit` writes the full report, with every check and its chart.",
    ]


def heading(name: str) -> str:
    """For a key of `skipped`, or a kind of flag."""
    return capital(name.replace("_", " "))


def chart(result: Audited) -> "charts.Figure | None":
    kinds = Counter(heading(flag.kind) for flag in result.flags)
    return charts.compared("Flags of each kind", "Flags", list(kinds.items()), "{:.0f}".format)


def follow_ups(result: Audited, request: Request) -> list[Choice]:
    return list({flag.question.label: flag.question for flag in result.flags}.values())


OPERATION = Operation(
    name="audit",
    meaning="an audit of the model",
    examples=[
        Example("Audit the model"),
        Example("Is anything wrong with this model?"),
        Example("Run all of the checks"),
        Example("What should I know before I sign it off?"),
        Example("What are the {number} worst red flags?"),
        Example("Give me a validation report"),
    ],
    methods=[
        Method(
            about="group",
            takes={"top", "significance"},
            result=Audited,
            run=run,
            word=word,
            chart=chart,
            follow_ups=follow_ups,
        )
    ],
    prominence=15,
)
