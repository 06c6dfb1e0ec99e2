"""How well the model does, by any metric and for any class."""

from collections.abc import Callable
from functools import partial

from mea.explainers.groups.performance import (
    main_metrics,
)
from mea.metrics import estimates
from mea.metrics.classification import OF_NO_CLASS
from mea.metrics.estimates import HANDFUL, Gap
from mea.metrics.intervals import LEVEL
from mea.operations import confusion, residuals
from mea.operations.definition import CLASS, GROUPS, Example, Method, Operation
from mea.operations.scoring import CURVES, USUAL, Baseline, Score, Scores, run
from mea.rendering import charts, figures, uncertainty, values
from mea.rendering.figures import class_name
from mea.rendering.groups import about, by_group, tabulate, wrong_on
from mea.rendering.uncertainty import (
    DECIMALS,
    IN_UNITS,
    interval,
    metric_name,
    stated,
    with_span,
)
from mea.request import Request
from mea.words import capital, count, escape, exact, listing, percent, sentences

_FEW = 30  # rows, below which a rate says little
_UNDEFINED = {"mape": "a true value of 0", "r2": "true values that are all the same"}


def word(result: Score, request: Request) -> list[str]:
    words = confusion.word if result.metric == "confusion" else _word_scores
    paragraphs = words(result, request)
    if result.cut_off:
        name, cut_off = result.cut_off
        lead = f"This is with {class_name(name)} decided from a cut-off of **{exact(cut_off)}** up."
        paragraphs[0] = sentences(lead, paragraphs[0])
    if result.quantity and request.metric in OF_NO_CLASS:
        asked = metric_name(str(request.metric))
        lead = f"The model predicts a number, so {asked} as such does not apply."
        paragraphs[0] = sentences(lead, paragraphs[0])
    if not request.significance or (result.quantity and result.rows == 1):
        return paragraphs
    what, show = f"the {metric_name(result.key)}", result.shown(result.key)
    if result.lines[0].group is not None:
        sure = uncertainty.chance(result.gap, what, show)
    else:
        sure = uncertainty.how_sure(result.estimates[0][result.key], what, show)
    return [sure, *paragraphs, uncertainty.ASSUMPTION]


def _word_scores(result: Score, request: Request) -> list[str]:
    key, lines = result.key, result.scores
    if result.rows == 1 and key in OF_NO_CLASS:
        return [wrong_on(result, int(not lines[0].accuracy))]
    if result.rows == 1 and result.spread:
        predicted, residual = result.spread.points[0]
        return [values.off_by(result, about(result), predicted, predicted + residual)]
    of = f"for {class_name(result.rival)}" if result.rival else "averaged over the classes"
    name, show = metric_name(key), result.shown(key)
    if not result.quantity and key not in (*OF_NO_CLASS, "balanced_accuracy", "log_loss"):
        name += f" {of}"
    elif key not in OF_NO_CLASS and (request.assumed or request.against):
        name += f" {of} against the rest"

    def told(line: Scores) -> str:
        if (value := getattr(line, key)) is None:
            is_bare = key in DECIMALS and key != "f1" and result.unit == "label"
            why = "a model that gives only decisions" if is_bare else "want of a class to count"
            return f"the {name} is undefined for {_UNDEFINED.get(key, why)}"
        text = f"the {name} is **{stated(key, value, result.quantity)}**"
        text += interval(result.estimate(line, key), show)
        if rest := result.elsewhere:
            others = "a sample of the other rows" if rest.is_sample else "the other rows"
            text += f", against {stated(key, rest.figure.value, result.quantity)} for {others}"
        elif key == "accuracy" and line.group is None and value < 1:
            text += f", so {percent(1 - value)} of the decisions are wrong"
        return text

    def size(line: Scores) -> int:
        return each.rows if (each := result.estimate(line, key)) else line.rows

    is_all = result.metric == "all"
    tell = partial(_told_in_all, result) if is_all else told
    lead = by_group(result, request, lines, tell, lambda line: getattr(line, key), size)
    if result.elsewhere:
        lead = sentences(lead, _word_gap(result.elsewhere.gap))
    if (
        key in OF_NO_CLASS
        and (request.assumed or request.against)
        and len(lines) == 1
        and not is_all
    ):
        lead = sentences(lead, *_of_the_class(result, lines[0]))
    if is_all and not result.quantity:
        lead = sentences(lead, f"All but the accuracy are {of}.")
    elif key in OF_NO_CLASS and result.baseline:
        lead = sentences(lead, _word_baseline(result.baseline))
    if result.spread:
        lead = sentences(lead, *_of_the_values(result, result.spread))
    if worst := _word_worst(result):
        is_enough = request.by and result.metric in (None, "all")
        lead = worst if is_enough else sentences(lead, worst)
    elif result.gap and not request.significance:
        lead = sentences(lead, uncertainty.chance(result.gap, f"the {name}", show))
    smallest = min(map(size, lines))
    few = f"With only {count(smallest, 'row')} to count, such figures are very uncertain."
    return [
        lead,
        _table(result),
        sentences(
            values.RESIDUAL_IS if result.quantity else None,
            None if result.quantity or is_all else f"Precision, recall, F1 and AUC are {of}.",
            few if smallest < _FEW else None,
            "These figures flatter the model if it was trained on these rows.",
        ),
    ]


def _word_gap(gap: Gap | None) -> str | None:
    if not gap or gap.p_value is None:
        return None
    verdict = "is unlikely to be" if gap.p_value < LEVEL else "could be"
    return f"That gap {verdict} chance ({uncertainty.p_value(gap.p_value)})."


def _word_worst(result: Score) -> str | None:
    """Which true class the model does worst on, and which best."""
    large = {name: each for name, each in result.missed.items() if each.rows >= HANDFUL}
    missed = large if len(large) > 1 else result.missed
    if len(missed) < 2:
        return None
    best, *_, worst = sorted(missed, key=lambda name: missed[name].value)
    high, low = missed[worst], missed[best]
    if high.value == low.value:
        return f"The model is wrong on {percent(high.value)} of the rows of each true class."
    gap = estimates.gap([high, low] if len(missed) == 2 else [*missed.values()])
    few = len(result.missed) - len(missed)
    among = f"Among {about(result)}, the" if result.scores[0].group else "The"
    return sentences(
        f"{among} model does worst where the true class is **{class_name(worst)}**: it is wrong on "
        f"**{percent(high.value)}** of those {count(high.rows, 'row')}, against "
        f"{percent(low.value)} of the {low.rows:,} where it is {class_name(best)}"
        f"{', its best' if len(missed) > 2 else ''}.",
        _word_gap(gap),
        f"This passes over {few:,} of the classes, with too few rows to say much." if few else None,
    )


def _told_in_all(result: Score, line: Scores) -> str:
    own = {key: getattr(line, key, None) for key in main_metrics(bool(result.quantity))}
    first, *rest = (
        (metric_name(key), f"**{stated(key, value, result.quantity)}**")
        for key, value in own.items()
        if value is not None
    )
    return listing(
        [f"the {first[0]} is {first[1]}", *(f"the {name} {text}" for name, text in rest)]
    )


def _of_the_values(result: Score, spread: residuals.Residuals) -> list[str | None]:
    own = result.estimates[0]
    if result.key == "residuals":
        return [residuals.word_lean(own["residuals"]), residuals.word_spread(result, spread)]
    told = [residuals.word_baseline(result, spread, result.key)]
    if not result.metric and (rmse := own["rmse"]) and (r2 := own["r2"]):
        told.append(
            f"The model's RMSE is {stated('rmse', rmse.value, result.quantity)}, and its R² is "
            f"{stated('r2', r2.value)}."
        )
    return told


def _table(result: Score) -> str:
    lines, shown = result.scores, result.shown
    if result.baseline or result.spread:
        rows = [
            [
                escape(result.heading(key)),
                shown(key)(each.value),
                uncertainty.span(each, shown(key)),
            ]
            for key, each in result.estimates[0].items()
            if each
        ]
        return figures.table(["Metric", "Value", "95% interval"], rows)
    if result.metric == "all":  # There are too many for a column each.
        rows = [
            [
                escape(result.heading(key)),
                *(with_span(own[key], shown(key)) or "–" for own in result.estimates),
            ]
            for key in result.estimates[0]
            if any(own[key] for own in result.estimates)
        ]
        return figures.table(
            ["Metric", *(escape(capital(str(line.group))) for line in lines)], rows
        )

    def column(key: str) -> Callable[[Scores], str | None]:
        def get(line: Scores) -> str | None:
            if (value := getattr(line, key)) is None:
                return None
            return with_span(result.estimate(line, key), shown(key)) or shown(key)(value)

        return get

    columns = {result.heading(key): column(key) for key in [result.key, *result.usual]}
    return tabulate(lines, {"Rows": lambda line: line.rows, **columns})


def _word_baseline(baseline: Baseline) -> str:
    lead = baseline.lead
    text = f"Always deciding {class_name(baseline.class_)} would be right for "
    text += percent(baseline.accuracy.value)
    if not lead or not lead.difference or lead.p_value is None or lead.p_value >= LEVEL:
        return f"{text}, and these rows do not show that the model does better."
    return f"{text}{'' if lead.difference.value > 0 else ', which is more than the model gets'}."


def _of_the_class(result: Score, line: Scores) -> list[str]:
    """Accuracy belongs to no class, so a question that names one gets what does."""
    name, told = class_name(result.rival), []
    if line.recall is not None:
        told.append(f"Of the rows that should be {name}, it gets **{percent(line.recall)}** right.")
    if line.precision is not None:
        told.append(f"Of those that it classes as {name}, **{percent(line.precision)}** are right.")
    return told


def chart(result: Score) -> "charts.Figure | None":
    if result.metric == "confusion":
        return confusion.chart(result)
    if result.curves:
        title, across, up = CURVES[str(result.metric)]
        figure = charts.curves(f"{capital(title)} for {result.rival}", across, up, result.curves)
        return charts.diagonal(figure, "Chance") if result.metric == "roc_curve" else figure
    if result.baseline:
        return _overview(result, result.baseline) if result.rows != 1 else None
    if result.spread:
        return values.residuals_chart(result, result.spread.points) if result.rows != 1 else None
    key, name = result.key, capital(metric_name(result.key))
    bars = [(str(line.group), getattr(line, key)) for line in result.scores]
    axis, factor = (result.heading(key), 1) if key in DECIMALS | IN_UNITS else ("Percent", 100)
    spans = [own[key] for own in result.estimates]
    return charts.compared(f"{name} by group", axis, bars, result.shown(key), factor, spans)


def _overview(result: Score, baseline: Baseline) -> "charts.Figure | None":
    """The metrics that run from 0 to 1, beside the accuracy of the majority baseline."""
    own = result.estimates[0]
    keys = dict.fromkeys([*USUAL, result.key if result.key != "log_loss" else "accuracy"])
    drawn = {capital(metric_name(key)): own[key] for key in keys}
    drawn[f"Accuracy of always deciding {baseline.class_}"] = baseline.accuracy
    bars = [(name, each.value if each else None) for name, each in drawn.items()]
    title = "How well the model does" + (f" for {result.rival}" if result.rival else "")
    return charts.compared(title, "From 0 to 1", bars, uncertainty.decimal, 1, [*drawn.values()])


def read_as(request: Request, parts: str) -> str:
    metric, named = request.metric, request.against or request.assumed
    what = metric_name(metric) if metric else "how well the model does"
    if metric in CURVES or metric == "confusion":
        what = f"the {CURVES[metric][0] if metric in CURVES else 'confusion matrix'}"
    return f"{what} for the class {named}" if named else what


def read_as_for_values(request: Request, parts: str) -> str | None:
    if request.metric in OF_NO_CLASS:
        return "how near the truth its predictions are"
    return "the residuals" if request.metric == "residuals" else None


OPERATION = Operation(
    name="score",
    meaning="how well the model does",
    read_as=read_as,
    read_as_for_values=read_as_for_values,
    needs=["labels"],
    examples=[
        Example("How accurate is the model?", metric="accuracy"),
        Example("How well does the model do for rows with {condition}?"),
        Example("What is the recall for {class}?", metric="recall"),
        Example("Precision by {by}", needs=["classes"], metric="precision"),
        Example(
            "What is the false positive rate by {by}?",
            needs=["classes"],
            metric="false_positive_rate",
        ),
        Example("Show the confusion matrix", needs=["classes"], metric="confusion"),
        Example("How good is the model?"),
        Example("What is the Gini coefficient?", needs=["classes"], metric="gini"),
        Example("Show the ROC curve for {class}", metric="roc_curve"),
        Example(
            "Is the gap in accuracy by {by} significant?", metric="accuracy", significance=True
        ),
        Example("What is the RMSE?", needs=["values"], metric="rmse"),
        Example("Mean absolute error by {by}", needs=["values"], metric="mae"),
        Example("What is the R² for rows with {condition}?", needs=["values"], metric="r2"),
        Example("What is the mean percentage error?", needs=["values"], metric="mape"),
        Example("What is the mean squared error?", needs=["values"], metric="mse"),
        Example("Plot the residuals", needs=["values"], metric="residuals"),
    ],
    methods=[
        Method(
            about="group",
            takes=GROUPS | CLASS | {"source", "changes", "metric", "cut_off", "significance"},
            result=Score,
            run=run,
            word=word,
            chart=chart,
            offer="How accurate is the model {subject}?",
        )
    ],
    prominence=70,
)
