"""The model against its challenger, on the same rows."""

from dataclasses import replace

import numpy as np

from mea.errors import MeaError
from mea.explainers.groups.columns import differs
from mea.explainers.groups.listing import RowLine, with_decisions
from mea.explainers.groups.patterns import MOST_ROWS, Pattern, patterns
from mea.explainers.groups.performance import (
    fitting,
    main_metrics,
    measure,
    observed,
    paired,
    subject_class,
    summed_up_by,
    together,
)
from mea.explainers.groups.selection import Rows
from mea.metrics import estimates, regression
from mea.metrics.classification import LOWER_IS_BETTER, OF_NO_CLASS, Predictions
from mea.metrics.estimates import HANDFUL, Estimate
from mea.metrics.intervals import LEVEL
from mea.metrics.regression import Values
from mea.models.decision import Floats
from mea.operations import show
from mea.operations.definition import CLASS, GROUPS, Example, Method, Operation
from mea.operations.job import Job
from mea.rendering import charts, uncertainty, values
from mea.rendering.figures import class_name
from mea.rendering.groups import row_table, tabulate, tried
from mea.rendering.uncertainty import (
    IN_UNITS,
    interval,
    metric_name,
    p_value,
    shown,
    stated,
    with_span,
)
from mea.request import Choice, Request
from mea.results import Line, Result
from mea.words import capital, count, escape, exact, listing, percent, sentences

_ALWAYS = ("accuracy", "auc", "precision", "recall", "f1")
_OF_VALUES = ("mae", "rmse", "r2", "residuals")
_CHALLENGER = "Challenger "  # the key of a listed row's cell


class Pair(Line):
    metric: str
    model: Estimate
    challenger: Estimate
    difference: Estimate
    """The challenger's less the model's."""
    p_value: float
    rows: int | None = None
    """On how many the two were compared."""


class Disagreement(Line):
    share: Estimate


class Comparison(Result):
    """`lines` are rows on which they disagree, or the rows that were named."""

    in_figures = ("disagreements",)

    lines: list[RowLine]
    disagreements: int
    share: Estimate
    by_group: list[Disagreement]
    right: tuple[int, int] | None = None
    """On how many of those the model is right or closer, and on how many the challenger is."""
    pairs: list[Pair]
    patterns: list[Pattern]
    """Their `wrong` is the share of rows on which the models disagree."""


def run(job: Job) -> Comparison:
    dataset = job.dataset
    metric = fitting(dataset, job.request.metric)
    if job.request.metric:
        job.labelled()  # which refuses if there are no labels
    asked = job.groups()
    groups = [rows for each in asked if len((rows := _for_both(each)).positions)]
    if not groups:
        raise MeaError("The challenger cannot take any of those rows.")
    whole = _for_both(together(groups))
    positive = subject_class(job.dataset, job.named_class())
    differ, is_narrow = _differ(whole), _is_narrow(job.request)
    right = [each[differ].sum() for each in _right(whole)] if dataset.has_truth else None
    has_patterns = HANDFUL <= differ.sum() < len(differ)
    return job.result(
        Comparison,
        asked,
        ran_on=sum(len(rows.sample) for rows in groups),
        notes=_notes(job, asked),
        lines=[] if is_narrow else _listed(job, whole, differ),
        disagreements=differ.sum(),
        share=estimates.share(differ),
        by_group=job.lines(groups, _disagreement),
        right=right,
        pairs=job.lines(groups, lambda rows: _pairs(job, rows, metric, positive)),
        patterns=patterns(whole, differ) if has_patterns and not is_narrow else [],
        metric=metric,
        rival=None if positive is None else dataset.classifier.names[positive],
    )


def _is_narrow(request: Request) -> bool:
    """It asks for a metric, and not for rows on which the two disagree."""
    return bool(request.metric) and not request.top and not request.row_ids


def _for_both(rows: Rows) -> Rows:
    """Those that the challenger can take, and that both have time for."""
    other = rows.dataset.challenger.dataset
    usable = rows.sample[~np.isin(rows.sample, list(other.unusable))]
    return replace(rows, positions=usable[: other.most_rows])


def _outputs(rows: Rows) -> Floats:
    """The challenger's, in the order of the model's classes."""
    challenger = rows.dataset.challenger
    return challenger.dataset.outputs(rows.sample, rows.budget)[:, challenger.order]


def _differ(rows: Rows) -> np.ndarray:
    if rows.dataset.is_regression:
        return differs(rows.dataset, rows.outputs, _outputs(rows))
    return rows.dataset.challenger.rule.decide(_outputs(rows)) != rows.decisions


def _right(rows: Rows) -> list[np.ndarray]:
    """For the model, and for the challenger."""
    if rows.dataset.is_regression:
        ours, theirs = np.abs(rows.residuals), np.abs(rows.true_values - _outputs(rows)[:, 0])
        return [ours < theirs, theirs < ours]
    decided = rows.dataset.challenger.rule.decide(_outputs(rows))
    return [each == rows.truth for each in (rows.decisions, decided)]


def _notes(job: Job, groups: list[Rows]) -> list[str]:
    ours, challenger, notes = job.dataset.classifier.rule, job.dataset.challenger, []
    unusable = list(challenger.dataset.unusable)
    if left := sum(int(np.isin(rows.positions, unusable).sum()) for rows in groups):
        notes.append(f"This leaves out {count(left, 'row')} that the challenger cannot take.")
    if ours.is_custom and challenger.rule == ours:
        notes.append(f"Both decide at the cut-off of {exact(ours.threshold)}.")
    elif ours.is_custom or challenger.rule.is_custom:
        notes.append("Each model decides by its own cut-off.")
    if not job.dataset.has_truth:
        notes.append("There are no true labels, so I cannot say which is better.")
    return notes


def _disagreement(rows: Rows) -> list[Disagreement]:
    return [Disagreement(share=estimates.share(_differ(rows)))]


def _pairs(job: Job, rows: Rows, asked: str | None, positive: int | None) -> list[Pair]:
    if not job.dataset.has_truth or not (rows := rows.labelled()).size:
        return []
    rule, ours, outputs = job.dataset.challenger.rule, observed(rows), _outputs(rows)
    theirs: Predictions | Values
    if isinstance(ours, Values):
        theirs, usual = Values(ours.truth, outputs[:, 0]), [*_OF_VALUES]
    else:
        theirs, usual = (
            Predictions(ours.truth, rule.decide(outputs), outputs, rule.unit),
            [*_ALWAYS],
        )
        if ours.unit == rule.unit == "probability":
            usual += ["brier", "log_loss"]
    metrics = [summed_up_by(asked, job.dataset.is_regression)]
    if asked == "all":
        metrics += [*main_metrics(job.dataset.is_regression), *usual]
    elif not job.compares:
        metrics += usual
    pairs = (_pair(ours, theirs, metric, positive) for metric in dict.fromkeys(metrics))
    return [pair for pair in pairs if pair]


def _pair(
    ours: Predictions | Values, theirs: Predictions | Values, metric: str, positive: int | None
) -> Pair | None:
    """None unless the rows give the metric for both models."""
    model, challenger = measure(ours, metric, positive), measure(theirs, metric, positive)
    gap = paired(theirs, ours, metric, positive)
    if not (model and challenger and gap and gap.difference) or gap.p_value is None:
        return None
    return Pair(
        metric=metric,
        model=model,
        challenger=challenger,
        difference=gap.difference,
        p_value=gap.p_value,
        rows=len(ours.truth),
    )


def _listed(job: Job, rows: Rows, differ: np.ndarray) -> list[RowLine]:
    """The widest disagreements first."""
    rule, names, outputs = job.dataset.challenger.rule, job.dataset.classifier.names, _outputs(rows)
    places = np.arange(len(differ))
    if not job.request.row_ids:
        apart = np.abs(rule.bounded(outputs) - job.dataset.classifier.rule.bounded(rows.outputs))
        places = np.argsort(-apart.max(1), kind="stable")
        places = places[differ[places]][: job.listed()]
    lines = []
    for at, line in zip(places, with_decisions(rows, places), strict=True):
        if job.dataset.is_regression:
            says = job.dataset.quantity.figure(outputs[at, 0])
        else:
            decided = int(rule.decide(outputs[at]))
            sure = f" ({percent(outputs[at, decided])})" if rule.unit == "probability" else ""
            says = names[decided] + sure
        own = line.model_dump(exclude_unset=True) | {_CHALLENGER: says}
        lines.append(RowLine.model_validate(own))
    return lines


def word(result: Comparison, request: Request) -> list[str]:
    rows = row_table(result, result.lines)
    if result.rows == 1 and result.lines:
        verdict = "disagree" if result.disagreements else "agree"
        lead = f"The model and the challenger **{verdict}** about {tried(result)}."
        return [sentences(lead, _to_disagree(result)), rows]
    quantity = result.quantity
    columns = {
        "Metric": lambda pair: values.metric_heading(result, pair.metric),
        "Rows": lambda pair: pair.rows,
        "Model": lambda pair: with_span(pair.model, shown(pair.metric, quantity)),
        "Challenger": lambda pair: with_span(pair.challenger, shown(pair.metric, quantity)),
        "Challenger less model": lambda pair: with_span(pair.difference, _apart(result, pair)),
        "Test": lambda pair: p_value(pair.p_value),
    }
    groups = {"Rows": lambda x: x.share.rows, "They disagree on": lambda x: with_span(x.share)}
    which_is_better = [_word_better(result), tabulate(result.pairs, columns)]
    by_group = tabulate(result.by_group, groups) if len(result.by_group) > 1 else ""
    where_they_differ = [_word_disagreements(result), by_group, rows]
    paragraphs = [*which_is_better, *([] if _is_narrow(request) else where_they_differ)]
    if (request.top or not result.disagreements) and not (request.metric or request.significance):
        paragraphs = [*where_they_differ, *which_is_better]
    if request.significance:
        paragraphs.append(uncertainty.ASSUMPTION)
    return [each for each in paragraphs if each]


def _apart(result: Comparison, pair: Pair) -> uncertainty.Show:
    show = shown(pair.metric, result.quantity)
    return uncertainty.points if show is percent else show


def _to_disagree(result: Comparison) -> str | None:
    if not result.quantity:
        return None
    return f"To disagree, their predictions must be over {escape(values.real_move(result))} apart."


def _is_ahead(pair: Pair) -> bool:
    """Whether the challenger is."""
    if pair.metric == "residuals":
        return abs(pair.challenger.value) < abs(pair.model.value)
    is_a_loss = pair.metric in (*LOWER_IS_BETTER, *regression.LOWER_IS_BETTER)
    return (pair.difference.value > 0) != is_a_loss


def _word_better(result: Comparison) -> str:
    key = summed_up_by(result.metric, bool(result.quantity))
    name, show = metric_name(key), shown(key, result.quantity)
    if result.rival and key not in OF_NO_CLASS:
        name += f" for {class_name(result.rival)}"
    own = [pair for pair in result.pairs if pair.metric == key]
    if not own:
        return f"The {name} cannot be had for both on these rows." if result.metric else ""
    if result.metric == "all" and not own[0].group:
        return _word_all(result)
    pair = min(own, key=lambda each: (each.model.rows < HANDFUL, each.p_value))
    chance = min(1, pair.p_value * len(own))
    verdict = f"**the {'challenger' if _is_ahead(pair) else 'model'} is better**"
    rows = f"On {tried(result)}"
    if pair.group:
        rows = f"Where {escape(pair.group)}, the clearest of {count(len(own), 'group')}"
    # The first figure alone would hide a gap in the quality of the ranking.
    ranking = next((p for p in result.pairs if p.metric == "auc" and p is not pair), None)
    also = None
    if ranking and not pair.group and ranking.p_value < LEVEL:
        leader = "challenger" if ranking.difference.value > 0 else "model"
        also = f"By AUC the {leader} ranks the rows better ({p_value(ranking.p_value)})."
    ours, theirs = (stated(key, e.value, result.quantity) for e in (pair.model, pair.challenger))
    gap = f"a gap of {uncertainty.difference(pair.difference, show)}"
    if not result.metric:
        has = f"the model has {ours} and the challenger {theirs}"
        verdict += f" in {name}"
        if chance >= LEVEL:
            verdict = f"the gap between the two in {name} **could be chance**"
        return sentences(f"{rows}, {verdict} ({p_value(chance)}): {has}, {gap}.", also)
    which = "**could be chance**" if chance >= LEVEL else f"is unlikely to be chance, so {verdict}"
    return (
        f"{rows}, the {name} is **{theirs}** for the challenger and **{ours}** for the model. That "
        f"is {gap}, which {which} ({p_value(chance)})."
    )


def _word_all(result: Comparison) -> str:
    own = [pair for pair in result.pairs if pair.metric in main_metrics(bool(result.quantity))]
    told = [
        f"{metric_name(p.metric)} **{stated(p.metric, p.challenger.value, result.quantity)}** "
        f"against {stated(p.metric, p.model.value, result.quantity)}"
        for p in own
    ]
    clear = [pair for pair in own if pair.p_value * len(own) < LEVEL]
    verdicts = [
        f"The {name} is clearly better in {listing(metrics)}."
        for name, is_ahead in (("challenger", True), ("model", False))
        if (metrics := [metric_name(p.metric) for p in clear if _is_ahead(p) == is_ahead])
    ]
    return sentences(
        f"On {tried(result)}, the challenger has, beside the model: {'; '.join(told)}.",
        *(verdicts or ["Each of those gaps could be chance."]),
        result.rival and f"All but the accuracy are for {class_name(result.rival)}.",
    )


def _word_disagreements(result: Comparison) -> str:
    share = result.share
    if not result.disagreements and result.quantity:
        near = escape(values.real_move(result))
        return f"The two models are within {near} of each other on each of the {share.rows:,} rows."
    if not result.disagreements:
        return f"The two models make the same decision on each of the {share.rows:,} rows."
    lead = (
        f"The two models disagree on **{result.disagreements:,}** of {share.rows:,} rows, or "
        f"{percent(share.value)}{interval(share)}."
    )
    lead = sentences(lead, _to_disagree(result))
    if result.right:
        right = "closer" if result.quantity else "right"
        lead += f" The model is {right} on {result.right[0]:,} of those, and the challenger on "
        lead += f"{result.right[1]:,}."
    common = [
        f"{'Of the rest, where' if at else 'Where'} {escape(each.rule)}, they disagree on "
        f"{each.rate}, against {percent(each.wrong_elsewhere)} elsewhere."
        for at, each in enumerate(result.patterns)
    ]
    if common and share.rows > MOST_ROWS:
        common.append(f"Those rules are counted on a random {MOST_ROWS:,} of the rows.")
    if not common and result.disagreements < share.rows:
        common = ["I found no short rule for where they disagree."]
        if result.disagreements < 3 * HANDFUL:
            common = ["Those are too few to tell what they have in common."]
    return sentences(lead, *common)


def chart(result: Comparison) -> "charts.Figure | None":
    if result.rows == 1:
        return None
    if not result.pairs:
        shares = [each.share for each in result.by_group]
        bars = [(each.group or "They disagree", each.share.value) for each in result.by_group]
        if len(bars) == 1:
            return charts.shares("The two models", [*bars, ("They agree", 1 - result.share.value)])
        return charts.shares("Rows on which the two models disagree", bars, shares)
    pairs, show = result.pairs, shown(result.pairs[0].metric, result.quantity)
    if not result.quantity:
        show = uncertainty.decimal
    elif pairs[0].metric in IN_UNITS:  # One axis has one unit.
        pairs = [pair for pair in pairs if pair.metric in IN_UNITS]
    else:
        pairs = [pair for pair in pairs if pair.metric == pairs[0].metric]
    gaps = [pair.difference for pair in pairs]
    figure = charts.bars(
        "The challenger less the model",
        "Difference, with 95% intervals",
        [charts.named(pair.group, capital(metric_name(pair.metric))) for pair in pairs],
        [gap.value for gap in gaps],
        [show(gap.value) for gap in gaps],
        [charts.TOWARDS if pair.p_value < LEVEL else charts.NEUTRAL for pair in pairs],
    )
    return figure.update_traces(error_x=charts.whiskers(gaps))


def follow_ups(result: Comparison, request: Request) -> list[Choice]:
    return show.about_the_first(result.lines, request, "most_responsible", "Why row {row}?")


OPERATION = Operation(
    name="compare_models",
    meaning="the model against the challenger",
    needs=["challenger"],
    lists=True,
    examples=[
        Example("How does the model compare with the challenger?"),
        Example("Show {number} rows on which the two models disagree"),
        Example("Does the challenger agree about row {row}?"),
        Example("Compare the two models for rows with {condition}"),
        Example("Compare the two models by {by}"),
        Example(
            "Does the challenger have a higher recall?",
            needs=["labels", "classes"],
            metric="recall",
        ),
        Example(
            "Does the challenger have a lower RMSE?", needs=["labels", "values"], metric="rmse"
        ),
        Example("Is the challenger significantly better?", needs=["labels"], significance=True),
    ],
    methods=[
        Method(
            about="group",
            takes=GROUPS | CLASS | {"metric", "top", "significance"},
            result=Comparison,
            run=run,
            word=word,
            chart=chart,
            follow_ups=follow_ups,
        )
    ],
    prominence=21,
)
