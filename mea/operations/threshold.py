"""Another cut-off, the best one, and who is near the present one. The agent's own never moves."""

from collections.abc import Callable

from mea.explainers.groups.cut_offs import WITH_A_BEST, Costs
from mea.explainers.groups.listing import RowLine
from mea.metrics.classification import LOWER_IS_BETTER, OF_NO_CLASS
from mea.metrics.estimates import HANDFUL
from mea.metrics.intervals import LEVEL
from mea.operations import show
from mea.operations.definition import CLASS, GROUPS, Example, Method, Operation
from mea.operations.operating_points import Point, Threshold, is_for_a_share, level_of, run
from mea.rendering import charts, figures, uncertainty
from mea.rendering.figures import class_name
from mea.rendering.groups import row_table, tabulate, tried
from mea.rendering.uncertainty import interval, metric_name, shown, with_span
from mea.request import Choice, Goal, Request
from mea.words import capital, cell, count, escape, exact, percent, sentences

_MOST_TOLD = 4  # groups in a sentence


def word(result: Threshold, request: Request) -> list[str]:
    if result.cut_off is None:
        paragraphs = _word_near(result, request)
        sure = uncertainty.how_sure(result.moved, "the share of rows near the cut-off")
    else:
        if result.share_of:
            lead, sure = _word_share(result, request), _word_change(result, is_held_out=False)
        elif result.is_reached is not None:
            lead, sure = _word_level(result, request), _word_held_out(result)
        elif request.cut_off is None:
            lead, sure = _word_best(result, request), _word_change(result, is_held_out=True)
        else:
            lead, sure = _word_other(result), _word_change(result, is_held_out=False)
        if groups := _word_groups(result):
            name, show = _figure(result, result.compared), _shown(result.compared)
            chance = uncertainty.chance(result.gaps[-1], f"the {name}", show)
            if request.cut_off is None:
                lead = sentences(lead, groups)
            else:  # The groups are what was asked about.
                at = f"At {exact(result.cut_off)}, {chance[0].lower()}{chance[1:]}"
                lead, sure = sentences(groups, lead), at
        lead = lead if request.significance else sentences(lead, sure)
        kept = f"The cut-off in use stays at {exact(result.present)}."
        paragraphs = [lead, _table(result), kept]
        sure = sure or uncertainty.how_sure(result.moved, "the share of decisions that change")
    return [sure, *paragraphs, uncertainty.ASSUMPTION] if request.significance else paragraphs


def _word_near(result: Threshold, request: Request) -> list[str]:
    near, rows = result.moved, [line for line in result.lines if isinstance(line, RowLine)]
    lead = (
        f"The model decides {class_name(result.rival)} from a {result.unit} of "
        f"**{exact(result.present)}** up. Of {tried(result)}, **{near.events:,}** lie within "
        f"{exact(result.reach)} of that, which is {percent(near.value)}{interval(near)}. "
        f"The table has the nearest, each with its {figures.measure(result, result.rival)}."
    )
    advice = (
        "Which cut-off is best depends on what a false positive and a false negative cost. Tell "
        "me, or name a metric such as F1, and I will find it."
    )
    has_truth = result.points[0].false_positives is not None
    at_present = ["At the present cut-off:", _table(result)]
    return [lead, row_table(result, rows), *at_present, advice if has_truth else ""]


def _word_other(result: Threshold) -> str:
    name, moved = class_name(result.rival), result.moved
    lead = f"With {name} decided from a {result.unit} of **{exact(result.cut_off)}** up"
    if result.cut_off == result.present:
        return f"{lead}, which is the present cut-off, these are the figures for {tried(result)}."
    lead += (
        f", in place of {exact(result.present)}, the decision changes for **{moved.events:,}** of "
        f"{tried(result)}, or {percent(moved.value)}{interval(moved)}."
    )
    if result.points[0].group is not None:
        return lead
    keys = ["share", result.key]
    if result.metric == "all":
        keys = ["precision", "recall", "f1", *keys]
    elif result.metric and result.metric != "confusion":  # What was asked for comes first.
        keys.reverse()
    return sentences(lead, *(_goes(result, key) for key in keys))


def _word_groups(result: Threshold) -> str | None:
    """Each group's figure at both cut-offs, and what becomes of the gap."""
    key, show = result.compared, _shown(result.compared)
    is_a_pair = len(result.points) == 2 * len(result.gaps)
    figures: dict[str, list[float]] = {}
    for point, own in zip(result.points, result.estimates, strict=True):
        if (each := own.get(key)) and (each.rows >= HANDFUL or is_a_pair):
            figures.setdefault(str(point.group), []).append(each.value)
    figures = {name: own for name, own in figures.items() if len(own) == len(result.gaps)}
    if len(figures) < 2:
        return None
    before, after = ([own[at] for own in figures.values()] for at in (0, -1))
    was, now = (max(values) - min(values) for values in (before, after))
    apart, unit = (uncertainty.points, " percentage points") if show is percent else (show, "")
    between = "the two groups" if len(figures) == 2 else "the highest and the lowest group"
    moves = f"is **{apart(now)}**{unit}"
    if len(result.gaps) > 1 and apart(was) == apart(now):
        moves = f"stays at **{apart(now)}**{unit}"
    elif len(result.gaps) > 1:
        moves = f"**{'narrows' if now < was else 'widens'}** from {apart(was)} to "
        moves += f"**{apart(now)}**{unit}"
    if len(figures) == 2 and (before[0] - before[1]) * (after[0] - after[1]) < 0:
        moves += ", and the groups change places"
    ends = {min(figures, key=lambda g: figures[g][-1]), max(figures, key=lambda g: figures[g][-1])}
    told = [
        f"where {escape(name)}, it {f'goes from {show(own[0])} to' if own[1:] else 'is'} "
        f"**{show(own[-1])}**"
        for name, own in figures.items()
        if len(figures) <= _MOST_TOLD or name in ends
    ]
    return (
        f"At a cut-off of {exact(result.cut_off)}, the gap between {between} in the "
        f"{_figure(result, key)} {moves}: {'; '.join(told)}."
    )


def _figure(result: Threshold, key: str) -> str:
    name = class_name(result.rival)
    if key == "share":
        return f"share that gets {name}"
    return _name(key) if key in (*OF_NO_CLASS, "balanced_accuracy") else f"{_name(key)} for {name}"


def _word_share(result: Threshold, request: Request) -> str:
    lead = (
        f"With {class_name(result.rival)} decided from a {result.unit} of "
        f"**{exact(result.cut_off)}** up, **{percent(result.shares[-1])}** of {tried(result)} get "
        f"{class_name(result.share_of)}. No cut-off comes nearer to {_share(request)}."
    )
    if result.cut_off == result.present:
        return f"{lead} That is the present cut-off."
    return (
        f"{lead} The present one, {exact(result.present)}, gives {percent(result.shares[0])}, and "
        f"moving changes {count(result.moved.events or 0, 'decision')}."
    )


def _share(request: Request) -> str:
    goal = request.goal or Goal()
    way = "" if goal.to is not None else " or more" if goal.at_least is not None else " or less"
    return f"{100 * (level_of(goal) or 0):g}%{way}"


def _word_level(result: Threshold, request: Request) -> str:
    metric, cut_off = str(result.metric), f"**{exact(result.cut_off)}**"
    name, show = f"{metric_name(metric)} for {class_name(result.rival)}", shown(metric)
    has = f"**{show(result.reached.value)}**" if result.reached else "undefined"
    if request.goal and result.is_reached:
        lead = (
            f"A cut-off of {cut_off} brings the {name} to {has} on {tried(result)}. Of those that "
            f"give {_level(request)}, it is the one {_least_cost(request)}."
        )
    elif request.goal:
        lead = (
            f"**No cut-off gives {_level(request)}** on {tried(result)}. The nearest is {has}, at "
            f"a cut-off of {cut_off}."
        )
    else:
        lead = (
            f"On {tried(result)}, the {name} is best at a cut-off of {cut_off}, where it is {has}."
        )
    if result.cut_off == result.present:
        return f"{lead} That is the present cut-off."
    changes = (
        f"Moving there from {exact(result.present)} changes "
        f"{count(result.moved.events or 0, 'decision')}."
    )
    price = "recall" if metric not in ("recall", "false_negative_rate") else "precision"
    goes = [_goes(result, key) for key in ("share", price) if result.points[0].group is None]
    advice = (
        f"The {metric_name(metric)} alone ignores one kind of mistake, so it is better to name the "
        "level that you need, or what each kind costs."
    )
    return sentences(lead, changes, *goes, None if request.goal else advice)


def _level(request: Request) -> str:
    metric = str(request.metric)
    level = level_of(request.goal) if request.goal else None
    figure = f"{level or 0:g}" if metric == "f1" else f"{100 * (level or 0):g}%"
    return f"{_a(metric)} of at {'most' if metric in LOWER_IS_BETTER else 'least'} {figure}"


def _a(metric: str) -> str:
    return f"{'an' if metric in ('accuracy', 'error_rate', 'f1') else 'a'} {metric_name(metric)}"


def _least_cost(request: Request) -> str:
    if request.costs:
        return f"that costs least if {_costs(request.costs)}"
    if request.metric in WITH_A_BEST:
        return "nearest to the present one"
    is_of_misses = request.metric in ("recall", "false_negative_rate")
    return f"with the fewest false {'positives' if is_of_misses else 'negatives'}"


def _word_held_out(result: Threshold) -> str:
    if not (held_out := result.held_out):
        return ""
    show = shown(str(result.metric))
    return (
        "Chosen on each half of the rows and tried on the other, such a cut-off gives "
        f"{_a(str(result.metric))} of {show(held_out.value)}{interval(held_out, show)}."
    )


def _word_best(result: Threshold, request: Request) -> str:
    aim = f"For the best {metric_name(str(request.metric))}"
    if costs := request.costs:
        aim = f"If {_costs(costs)}"
    lead = (
        f"{aim}, the best cut-off for {class_name(result.rival)} on {tried(result)} is "
        f"**{exact(result.cut_off)}**"
    )
    if result.cut_off == result.present:
        return f"{lead}, which is the present one."
    lead += f", against {exact(result.present)} now. It changes "
    lead += f"{count(result.moved.events or 0, 'decision')}."
    return sentences(lead, _goes(result, result.key) if result.points[0].group is None else None)


def _goes(result: Threshold, key: str) -> str | None:
    before, after = (own.get(key) for own in result.estimates)
    if not before or not after:
        return None
    name = f"share that gets {class_name(result.rival)}" if key == "share" else _name(key)
    return f"The {name} goes from {_shown(key)(before.value)} to **{_shown(key)(after.value)}**."


def _word_change(result: Threshold, is_held_out: bool) -> str:
    change = result.change
    if not change or not change.difference or change.p_value is None or not result.moved.events:
        return ""
    lead = "That"
    if is_held_out:
        lead = "Chosen on each half of the rows and tried on the other, the best"
    way = "lowers" if change.difference.value < 0 else "raises"
    verdict = "is unlikely to be chance" if change.p_value < LEVEL else "could be chance"
    show = _shown(result.key)
    if show(abs(change.difference.value)) == show(0):
        return f"{lead} cut-off leaves the {_name(result.key)} as it is."
    return (
        f"{lead} cut-off {way} the {_name(result.key)} by "
        f"{uncertainty.difference(change.difference, show)}, which {verdict} "
        f"({uncertainty.p_value(change.p_value)})."
    )


def _name(key: str) -> str:
    return "mean cost for a row" if key == "cost" else metric_name(key)


def _shown(key: str) -> uncertainty.Show:
    return (lambda value: cell(value).replace("-", "−")) if key == "cost" else shown(key)


def _table(result: Threshold) -> str:
    def column(key: str) -> Callable[[Point], str | None]:
        return lambda point: with_span(
            result.estimates[result.points.index(point)].get(key), _shown(key)
        )

    keys = dict.fromkeys(key for own in result.estimates for key in own if key != "share")
    columns = {
        "Cut-off": lambda p: exact(p.cut_off) + (" (now)" if p.cut_off == result.present else ""),
        "Rows": lambda point: point.rows,
        f"Gets {result.rival}": column("share"),
        "False positives": lambda point: point.false_positives,
        "False negatives": lambda point: point.false_negatives,
        **{capital(_name(key)): column(key) for key in keys},
    }
    return tabulate(result.points, columns)


def chart(result: Threshold) -> charts.Figure:
    up = "Cost for a row" if "Cost for a row" in result.curves else "Share of rows"
    title = f"As the cut-off for {result.rival} moves from {exact(result.present)} (dotted)"
    figure = charts.curves(title, "Cut-off", up, result.curves).update_layout(showlegend=True)
    figure.add_vline(result.present, line_dash="dot", line_color=charts.NEUTRAL)
    if result.cut_off is not None:
        figure.add_vline(result.cut_off, line_dash="dash", line_color=charts.AGAINST)
    return figure.update_yaxes(tickformat=".0%") if up == "Share of rows" else figure


def follow_ups(result: Threshold, request: Request) -> list[Choice]:
    rows = [line for line in result.lines if isinstance(line, RowLine)]
    offers = show.about_the_first(rows, request, "most_responsible", "Why row {row}?")
    if rows and result.points[0].recall is not None and result.moved.rows >= 20 * HANDFUL:
        best = Request(operations=["threshold"], metric="f1", filters=request.filters)
        offers.insert(0, Choice(label="Which cut-off gives the best F1?", request=best))
    return offers


def read_as(request: Request, parts: str) -> str | None:
    if request.cut_off is not None:
        return f"the figures at a cut-off of {exact(request.cut_off)}"
    if request.goal and request.metric:
        return f"the cut-off that gives {_level(request)}"
    if is_for_a_share(request):
        named = request.against or request.assumed or "the positive class"
        return f"the cut-off at which {_share(request)} get {named}"
    if request.costs:
        return f"the best cut-off if {_costs(request.costs)}"
    if request.metric in (None, "all", "confusion"):
        return None
    return f"the best cut-off for {metric_name(str(request.metric))}"


def _costs(costs: Costs) -> str:
    return f"a false positive costs {exact(costs[0])} and a false negative {exact(costs[1])}"


OPERATION = Operation(
    name="threshold",
    meaning="the cut-off, and the rows that are near it",
    read_as=read_as,
    needs=["classes", "cut_off"],
    lists=True,
    examples=[
        Example("What if the cut-off were {cut_off}?"),
        Example("Which rows are near the cut-off?"),
        Example("Show {number} borderline rows with {condition}"),
        Example("What would a cut-off of {cut_off} do, by {by}?"),
        Example("Recall at a cut-off of {cut_off}", needs=["labels"], metric="recall"),
        Example("Which cut-off gives the best F1?", needs=["labels"], metric="f1"),
        Example(
            "What is the best cut-off if a false positive costs 1 and a false negative 5?",
            needs=["labels"],
            costs=(1, 5),
        ),
    ],
    methods=[
        Method(
            about="group",
            takes=GROUPS | CLASS | {"cut_off", "costs", "metric", "goal", "top", "significance"},
            result=Threshold,
            run=run,
            word=word,
            chart=chart,
            follow_ups=follow_ups,
        )
    ],
    prominence=33,
)
