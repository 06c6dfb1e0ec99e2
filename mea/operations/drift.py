"""How the rows differ from reference data, or from one period to the next."""

from collections.abc import Sequence
from dataclasses import replace

from mea.errors import MeaError, some
from mea.explainers.groups import shifts
from mea.explainers.groups.columns import has_order, is_date, is_from_model, label_of
from mea.explainers.groups.performance import (
    fitting,
    main_metrics,
    measure,
    observed,
    overlap,
    subject_class,
    summed_up_by,
)
from mea.explainers.groups.selection import MOST_SPLITS, Rows, subject_of
from mea.explainers.groups.shifts import Shift
from mea.inputs.tabular.background import is_quantity
from mea.metrics import estimates
from mea.metrics.classification import OF_NO_CLASS
from mea.metrics.estimates import HANDFUL, Estimate, Gap
from mea.metrics.intervals import LEVEL
from mea.models.schema import plain_name
from mea.operations.definition import CLASS, GROUPS, Example, Method, Operation
from mea.operations.flags import FLAG_LEVEL, Flag, Flagging, FlagKind
from mea.operations.job import Job
from mea.rendering import charts, uncertainty
from mea.rendering.figures import class_name
from mea.rendering.groups import tabulate
from mea.rendering.uncertainty import (
    decimal,
    interval,
    metric_name,
    p_value,
    shown,
    stated,
    with_span,
)
from mea.request import Choice, Request, leaves
from mea.results import Line
from mea.words import capital, count, escape, first_few, listing, sentences

_SHIFTED, _FAR = 0.1, 0.25  # the customary limits of the index
_OVERFIT = {"auc": 0.05, "accuracy": 0.05, "r2": 0.1}  # falls; three times as far is severe
_LISTED = 10
_REFERENCE = "the reference"
_EARLIEST = ("train", "training", "dev", "development", "reference", "baseline", "before", "old")


class Performance(Line):
    metric: str
    before: Estimate
    after: Estimate
    gap: Gap


class Drift(Flagging):
    """`lines` hold every column that was compared, the furthest moved first."""

    lines: list[Shift]
    baseline: str | None = None
    """The conditions of the rows that the others are compared with, unless it is the reference."""
    baseline_rows: int
    compared: dict[str, int]
    """The other groups, with their sizes."""
    performance: list[Performance]
    listed: int

    def shifted(self, level: float = LEVEL) -> list[Shift]:
        """Those that moved far, and by more than chance would move one of so many."""
        return [x for x in self.lines if x.psi >= _SHIFTED and x.p_value < level / len(self.lines)]

    def flags(self) -> list[Flag]:
        shifted, overfitting = self.shifted(FLAG_LEVEL), self._overfitting()
        moved = [line for line in shifted if line.role == "input"]
        if not moved and not overfitting:  # An overfitted model's scores shift on unchanged data.
            moved = [line for line in shifted if line.role == "output"]
        if not moved:
            return overfitting
        names = list(dict.fromkeys(line.column for line in moved))
        indices = [f"{x.column}: PSI {decimal(x.psi)}{interval(_index(x), decimal)}" for x in moved]
        flag = Flag(
            kind="drift",
            features=names if moved[0].role == "input" else [],
            text=f"The data has shifted from {_baseline(self)} in {listing(first_few(names, 4))}.",
            severity="high" if moved[0].psi >= _FAR else "medium",
            evidence=f"{'; '.join(first_few(indices, 4))}. That is on {moved[0].rows:,} rows, "
            f"against {self.baseline_rows:,}.",
            question=Choice(label="Has the data drifted?", request=Request(operations=["drift"])),
        )
        return [flag, *overfitting]

    def unchecked(self) -> dict[FlagKind, str]:
        if self.baseline is None and self.performance:
            return {}
        return {"overfitting": "It needs a reference that the model takes, and labels in both."}

    def _overfitting(self) -> list[Flag]:
        """The reference is taken for the rows that the model was trained on."""
        if self.baseline is not None or not self.performance:
            return []
        first = self.performance[0]
        fall, chance = first.before.value - first.after.value, first.gap.p_value
        is_clear = chance is not None and chance < FLAG_LEVEL
        if first.metric not in _OVERFIT or fall < _OVERFIT[first.metric] or not is_clear:
            return []
        # R² also falls where the true values merely vary less.
        rises = (line.gap.difference for line in self.performance if line.metric == "rmse")
        if any(rise and rise.low <= 0 for rise in rises):
            return []
        has_drifted = any(line.role == "input" for line in self.shifted(FLAG_LEVEL))
        doubt = ", though the shift in the data may be why" if has_drifted else ""
        show = shown(first.metric)
        flag = Flag(
            kind="overfitting",
            text="The model does worse on this data than on the reference, as it would if it were "
            f"overfitted to that{doubt}.",
            severity="high" if fall >= 3 * _OVERFIT[first.metric] else "medium",
            evidence=f"The {metric_name(first.metric)} is {show(first.before.value)}"
            f"{interval(first.before, show)} on the reference's {self.baseline_rows:,} rows, and "
            f"{show(first.after.value)}{interval(first.after, show)} on these "
            f"{sum(self.compared.values()):,}.",
            question=Choice(
                label="Where does the model go wrong?",
                request=Request(operations=["mistake_patterns"]),
            ),
        )
        return [flag]


def run(job: Job) -> Drift:
    notes: list[str] = []
    job = _in_quartiles(_with_fitting_metric(job, notes))
    dataset, request, groups = job.dataset, job.request, job.groups()
    names = request.features or _unsplit(job)
    can_run, has_truth = True, dataset.has_truth
    if job.compares:
        before, *others = _in_order(job, groups, notes)
    else:
        before, others, can_run = _reference(job, notes), groups, dataset.reference.can_run
        names = _shared(job, names, notes)
        has_truth = has_truth and _has_labels(job, before, notes)
        if not has_truth:
            names = [name for name in names if name != dataset.target or name in request.features]
    if min(len(before.positions), len(others[0].positions)) < HANDFUL:
        raise MeaError(f"To look for drift I need {HANDFUL} or more rows on each side.")
    lines = job.lines(others, lambda rows: [shifts.shift(dataset, n, before, rows) for n in names])
    positive = subject_class(job.dataset, job.named_class())
    performance = []
    if can_run and has_truth and (request.metric or not request.features):
        performance = job.lines(others, lambda rows: _performance(job, before, rows, positive))
    elif not dataset.has_truth and (request.metric or not request.features):
        notes.append("There are no true labels, so performance was not compared.")
    return job.result(
        Drift,
        groups,
        ran=can_run and bool(performance or any(is_from_model(dataset, n) for n in names)),
        notes=notes,
        lines=sorted(lines, key=lambda line: -line.psi),
        baseline=before.name if job.compares else None,
        baseline_rows=before.size,
        compared={rows.name: rows.size for rows in others},
        performance=performance,
        listed=job.listed(_LISTED),
        metric=request.metric,
        rival=None if positive is None else dataset.classifier.names[positive],
    )


def _with_fitting_metric(job: Job, notes: list[str]) -> Job:
    """AUC is how "is it overfitted?" is asked, so for a regressor R² stands in."""
    asked = job.request.metric
    if job.dataset.is_regression and asked in ("auc", *OF_NO_CLASS):
        notes.append("The model predicts a number, so R² stands in for accuracy and AUC.")
        return replace(job, request=job.request.model_copy(update={"metric": "r2"}))
    fitting(job.dataset, asked)
    return job


def _in_quartiles(job: Job) -> Job:
    """Dates would go by month, and one month is too small a baseline to show a shift."""
    dates = job.dataset.frame.get(job.request.by)
    if dates is None or job.request.bands or not is_date(dates) or dates.nunique() <= MOST_SPLITS:
        return job
    return replace(job, request=job.request.model_copy(update={"bands": 4}))


def _unsplit(job: Job) -> list[str]:
    """The columns to compare. Those that tell the groups apart differ by design."""
    dataset, request, split = job.dataset, job.request, {job.request.by}
    if request.versus:
        sides = [[*leaves(side)] for side in (request.filters, request.versus)]
        split |= {subject_of(dataset, each) for side in sides for each in side}
    names = [*shifts.of_the_model(dataset), *shifts.comparable(dataset)]
    return [name for name in names if plain_name(name) not in map(plain_name, split)]


def _in_order(job: Job, groups: list[Rows], notes: list[str]) -> list[Rows]:
    """The baseline first: the second of two groups, or else the earliest."""
    by = job.request.by
    if by and job.request.versus:
        raise MeaError("I cannot look for drift over a column and between two groups at once.")
    if overlap(groups):
        raise MeaError("The two groups share rows. Set one against everyone else.")
    if not by:
        return groups[::-1]

    def place(rows: Rows) -> tuple[bool, bool, object]:
        values = rows.column(by).dropna()
        if values.empty or has_order(job.dataset, by):
            return values.empty, False, 0 if values.empty else values.min()
        first = values.iloc[0]
        is_later = str(first).lower() not in _EARLIEST or values.nunique() > 1
        return False, is_later, first if is_quantity(values) else str(first)

    large = sorted((rows for rows in groups if len(rows.positions) >= HANDFUL), key=place)
    if len(large) < 2:
        name = label_of(job.dataset, by)
        raise MeaError(f"{name} does not split the rows into groups of {HANDFUL} or more.")
    if few := len(groups) - len(large):
        notes.append(f"This leaves out {count(few, 'group')} of fewer than {HANDFUL} rows.")
    return large


def _reference(job: Job, notes: list[str]) -> Rows:
    """Its rows that meet the question's conditions."""
    reference, filters = job.dataset.reference, job.request.filters
    if reference.left_out:
        left = count(reference.left_out, "row")
        notes.append(f"This leaves out {left} of the reference that the model cannot take.")
    needed = [subject_of(job.dataset, each) for each in leaves(filters)]
    if lacking := [name for name in needed if not _is_in_reference(job, name)]:
        raise MeaError(f"The reference lacks what it takes to pick its rows by {some(lacking)}.")
    return Rows(reference.dataset, job.budget(), _REFERENCE, reference.positions).where(filters)


def _is_in_reference(job: Job, name: str) -> bool:
    reference = job.dataset.reference
    if is_from_model(job.dataset, name):
        return reference.can_run
    stored = map(plain_name, shifts.stored_as(job.dataset, name))
    return {*stored}.isdisjoint(map(plain_name, reference.absent))


def _shared(job: Job, names: Sequence[str], notes: list[str]) -> list[str]:
    reference = job.dataset.reference
    shared = [name for name in names if _is_in_reference(job, name)]
    faults = [f"The reference lacks {some(reference.absent)}."] if reference.absent else []
    if not reference.can_run:
        faults.append(f"The model cannot be run on {'it' if faults else 'the reference'}.")
    if not shared:
        raise MeaError(sentences(*faults, "That leaves nothing to compare."))
    if {*names} - {*shared, job.dataset.target} or not reference.can_run:
        notes.append(sentences(*faults, "What it has was compared."))
    return shared


def _has_labels(job: Job, reference: Rows, notes: list[str]) -> bool:
    if reference.dataset.has_truth and reference.labelled().size:
        return True
    notes.append(
        "The reference has no true labels of the model's classes, so performance was not compared."
    )
    return False


def _performance(job: Job, before: Rows, after: Rows, positive: int | None) -> list[Performance]:
    sides, asked = [before.labelled(), after.labelled()], job.request.metric
    if not all(rows.size for rows in sides):
        return []
    lines = []
    metrics = [summed_up_by(asked)] if asked else ["auc", "accuracy"]
    if asked == "all":
        metrics = [*main_metrics(after.dataset.is_regression)]
    if job.dataset.is_regression and asked in (None, "r2"):
        metrics = ["r2", "rmse"]
    for metric in metrics:
        first, second = (measure(observed(rows), metric, positive) for rows in sides)
        if first and second and (gap := estimates.gap([second, first])):
            lines.append(Performance(metric=metric, before=first, after=second, gap=gap))
    return lines


def word(result: Drift, request: Request) -> list[str]:
    lines = result.lines[: result.listed]
    lines += [line for line in result.lines[result.listed :] if line.role == "output"]
    columns = {
        "Column": lambda line: line.column,
        "Rows": lambda line: line.rows,
        "PSI (95% interval)": lambda line: with_span(_index(line), decimal),
        "Test": lambda line: p_value(line.p_value) if request.significance else None,
        "Before, and then": lambda line: line.change,
    }
    scale = (
        f"By custom a population stability index (PSI) under {_SHIFTED} is stable, and one over "
        f"{_FAR} is a large shift. A few rows give a higher one by chance."
    )
    if len(lines) < len(result.lines):
        scale = f"The table has {len(lines)} of the {len(result.lines):,} comparisons. {scale}"
    of_columns = [_lead(result), tabulate(lines, columns), scale]
    of_model = _word_performance(result)
    paragraphs = of_model + of_columns if request.metric else of_columns + of_model
    return [*paragraphs, uncertainty.ASSUMPTION] if request.significance else paragraphs


def _baseline(result: Drift) -> str:
    return f"the rows where {result.baseline}" if result.baseline else _REFERENCE


def _lead(result: Drift) -> str:
    (first, size), *more = result.compared.items()
    which = f"where {first}" if result.baseline else str(result.group)
    rows = f"the {len(more) + 1} other groups" if more else f"the {size:,} rows {which}"
    lead = escape(f"Against {_baseline(result)} ({count(result.baseline_rows, 'row')}), {rows}")
    shifted = result.shifted()
    top = (shifted or result.lines)[0]
    index = f"{decimal(top.psi)}{interval(_index(top), decimal)}"
    where = f" where {escape(top.group)}" if more and top.group else ""
    if shifted:
        names = [f"**{escape(name)}**" for name in dict.fromkeys(x.column for x in shifted)]
        return (
            f"{lead} have shifted in {listing(first_few(names, 5))}, by more than chance. The "
            f"largest PSI is {index}, for {escape(top.column)}{where}: {escape(top.change)}."
        )
    largest = f"The largest PSI is {index}, for {escape(top.column)}{where}."
    if any(line.p_value < LEVEL / len(result.lines) for line in result.lines):
        return f"{lead} differ by more than chance, but **no clear shift is large**. {largest}"
    unsure = "These rows are too few to rule one out." if top.high >= _FAR else None
    return sentences(f"{lead} show **no shift beyond chance**.", largest, unsure)


def _word_performance(result: Drift) -> list[str]:
    if not result.performance:
        return []
    clearest = min(result.performance, key=lambda line: line.gap.p_value or 0)
    metric, quantity = clearest.metric, result.quantity
    before, after = (stated(metric, e.value, quantity) for e in (clearest.before, clearest.after))
    tests = len(result.performance)
    chance = min(1, (clearest.gap.p_value or 0) * tests)
    corrected = f", corrected for {tests} comparisons" if tests > 1 else ""
    verdict = "is **unlikely to be chance**" if chance < LEVEL else "**could be chance**"
    of = f" for {class_name(result.rival)}" if result.rival and metric != "accuracy" else ""
    lead = (
        f"The {metric_name(metric)}{of} is {before} on "
        f"{escape(_baseline(result))} and {after} "
        f"{f'where {escape(clearest.group)}' if clearest.group else 'here'}. The gap {verdict} "
        f"({p_value(chance)}{corrected})."
    )
    if any(flag.kind == "overfitting" for flag in result.flags()):
        lead += " If the model was trained on the reference, a gap so large suggests overfitting."
    columns = {
        "Metric": lambda line: capital(metric_name(line.metric)),
        "Before": lambda line: with_span(line.before, shown(line.metric, quantity)),
        "Then": lambda line: with_span(line.after, shown(line.metric, quantity)),
        "Gap": lambda line: uncertainty.difference(
            line.gap.difference, shown(line.metric, quantity)
        ),
    }
    return [lead, tabulate(result.performance, columns)]


def _index(line: Shift) -> Estimate:
    return Estimate(value=line.psi, low=line.low, high=line.high, rows=line.rows)


def chart(result: Drift) -> charts.Figure:
    lines, several = result.lines[: charts.MOST_BARS], len(result.compared) > 1
    names = [charts.named(line.column, line.group if several else None) for line in lines]
    shifted, values = result.shifted(), [line.psi for line in lines]
    figure = charts.bars(
        f"Shift from {_baseline(result)}",
        "Population stability index, with 95% intervals",
        names,
        values,
        [*map(decimal, values)],
        [charts.AGAINST if line in shifted else charts.TOWARDS for line in lines],
    )
    figure.update_traces(error_x=charts.whiskers([*map(_index, lines)]))
    return figure.add_vline(_SHIFTED, line_dash="dot", line_color=charts.NEUTRAL)


def read_as(request: Request, parts: str) -> str:
    against = "" if request.by or request.versus else " from the reference"
    return f"drift{f' in {parts}' if parts else ''}{against}"


OPERATION = Operation(
    name="drift",
    meaning="drift from the reference, or over a column",
    read_as=read_as,
    examples=[
        Example("Has the data drifted?", needs=["reference"]),
        Example("Has {column} shifted since training?", needs=["reference"]),
        Example("Is the model overfitted?", needs=["reference", "labels", "classes"], metric="auc"),
        Example(
            "Has its R² fallen since training?",
            needs=["reference", "labels", "values"],
            metric="r2",
        ),
        Example("Is there drift among rows with {condition}?", needs=["reference"]),
        Example("Is the data stable across {by}?"),
        Example("Does {other_column} shift across {by}?"),
    ],
    methods=[
        Method(
            about="group",
            takes=(GROUPS - {"row_ids"}) | CLASS | {"features", "metric", "top", "significance"},
            result=Drift,
            run=run,
            word=word,
            chart=chart,
        )
    ],
    prominence=22,
)
