"""Gaps between groups of people. It gives figures, and never a verdict of "fair"."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mea.errors import MeaError
from mea.explainers.groups import fairness
from mea.explainers.groups.fairness import FEWEST_ROWS, Gap, Proxy
from mea.explainers.groups.selection import Rows, select, subject_of
from mea.inputs.tabular.dataset import Table
from mea.metrics.intervals import LEVEL
from mea.metrics.rate import Rate
from mea.models.schema import plain_name
from mea.operations.definition import CLASS, Example, Method, Operation
from mea.operations.flags import FLAG_LEVEL, Flag, Flagging, FlagKind
from mea.operations.job import Job
from mea.rendering import charts
from mea.rendering.conditions import in_band
from mea.rendering.figures import class_name
from mea.rendering.groups import tabulate
from mea.rendering.inputs import spoken
from mea.rendering.rates import rates_chart
from mea.rendering.uncertainty import p_value, points
from mea.request import Choice, Request, leaves
from mea.results import Line
from mea.words import escape, listing, percent, sentences

_FOUR_FIFTHS = 0.8
_WIDE, _NARROW = 0.1, 0.05  # a gap that is flagged at any ratio, and the least that ever is
_PROXY_AUC, _PROXY_AT_LEAST = 0.75, 0.6  # the estimate, and the end of its interval
_ERROR_RATES = {"true_positive": "true positive rate", "false_positive": "false positive rate"}


class Treatment(Line):
    rows: int
    rate: float
    true_positive_rate: float | None = None
    false_positive_rate: float | None = None


class Fairness(Flagging):
    """For one attribute. `predicted` is the decision whose rates these are."""

    in_figures = ("parity_ratio", "equalised_odds_difference")

    lines: list[Treatment]
    attribute: list[str]
    rates: dict[str, dict[str, Rate]]
    """Under "decided" and each key of `_ERROR_RATES`, each group's."""
    is_favourable: bool
    parity_ratio: float | None = None
    equalised_odds_difference: float | None = None
    swapped: Rate | None = None
    is_unread: bool = False
    proxy: Proxy | None = None
    compared: int = 1
    """How many attributes share the flags' allowance for chance."""

    def gaps(self, rate: str = "decided") -> list[Gap]:
        return fairness.gaps(self.rates.get(rate, {}))

    @property
    def has_proxy(self) -> bool:
        if not self.proxy or self.proxy.auc.value < _PROXY_AUC:
            return False
        return self.proxy.auc.interval(FLAG_LEVEL / self.compared)[0] > _PROXY_AT_LEAST

    def flags(self) -> list[Flag]:
        flags = list(self._disparities())[:1]
        if self.proxy and self.has_proxy:
            columns = self.proxy.columns
            flags.append(
                Flag(
                    kind="proxy",
                    features=[*columns, *self.attribute],
                    text=f"The model relies on {listing(columns)}, which can stand in for "
                    f"{listing(self.attribute)}.",
                    severity="high" if flags else "medium",
                    evidence=_proxy_evidence(self.proxy),
                    question=Choice(
                        label=f"How does the prediction vary with {columns[0]}?",
                        request=Request(operations=["sweep"], features=columns[:1]),
                    ),
                )
            )
        return flags

    def unchecked(self) -> dict[FlagKind, str]:
        reasons: dict[FlagKind, str] = {}
        too_few = f"The groups of {listing(self.attribute)} have too few rows."
        if not self.gaps():
            reasons["disparity"] = too_few
        if not self.proxy:
            is_table = self.input_kind == "table"
            reasons["proxy"] = too_few if is_table else "Proxies are sought only in tables."
        return reasons

    def _disparities(self) -> Iterator[Flag]:
        level = FLAG_LEVEL / self.compared / len(self.rates)
        for rate in self.rates:
            for gap in sorted(self.gaps(rate), key=lambda gap: -gap.interval[0]):
                is_adverse = rate == "decided" and (gap.ratio or 0) < _FOUR_FIFTHS
                if gap.size >= (_NARROW if is_adverse else _WIDE) and gap.p_value < level:
                    yield self._disparity(rate, gap, is_adverse)
                    break

    def _disparity(self, rate: str, gap: Gap, is_adverse: bool) -> Flag:
        measure = _ERROR_RATES.get(rate, "rate")
        ratio = f"The ratio is {_ratio(gap)}." if rate == "decided" else None
        return Flag(
            kind="disparity",
            features=self.attribute,
            text=f"The {measure} of the decision “{self.predicted}” is lower where {gap.low_name} "
            f"than where {gap.high_name}.",
            severity="high" if is_adverse else "medium",
            evidence=sentences(
                f"It is {gap.low} against {gap.high}, with {p_value(gap.p_value)}.", ratio
            ),
            question=Choice(
                label=f"What does the model predict, by {self.attribute[0]}?",
                request=Request(operations=["predict"], by=self.attribute[0]),
            ),
        )


class _Comparison(NamedTuple):
    attribute: list[str]
    groups: list[Rows]
    group: str
    """As `Finding.group`."""


def run(job: Job) -> list[Fairness]:
    comparisons = list(_comparisons(job))
    return [_compare(job, each, len(comparisons)) for each in comparisons]


def _comparisons(job: Job) -> Iterator[_Comparison]:
    """A lone group is set against everyone else, unless a column is named to split it by."""
    request, dataset = job.request, job.dataset
    chosen = replace(job, request=request.model_copy(update={"by": None})).groups()
    named = list(dict.fromkeys([*request.features, *filter(None, [request.by])]))
    first, second = list(leaves(request.filters)), list(leaves(request.versus))
    differing = [each for each in first + second if (each in first) != (each in second)]
    columns = list(dict.fromkeys(subject_of(dataset, each) for each in differing))
    group = job.naming()["group"]
    if request.versus:
        yield _Comparison(columns, chosen, group)
        named = [name for name in named if name not in columns]
        for rows in chosen:
            yield from (_split(job, rows, name, f"where {rows.name}") for name in named)
        return
    (rows,) = chosen
    splits = [_split(job, rows, name, group) for name in named or dataset.protected]
    is_lone = not named or any(len(split.groups) < 2 for split in splits)
    if request.filters and is_lone:
        everyone = select(dataset, [], [], rows.budget, f"it is not true that {rows.name}")
        rest = replace(everyone, positions=_without(everyone.positions, rows))
        if rows.scale > 1 or not rest.size:
            raise MeaError("I cannot tell who else to compare them with. Name a second group.")
        yield _Comparison(columns, [rows, rest], "in the data")
        splits = [split for split in splits if named or split.attribute[0] not in columns]
        splits = [split for split in splits if len(split.groups) > 1]
    elif not splits:
        raise MeaError(
            "No column is named as protected, and I do not guess which are. Name one, as in 'Is "
            "it biased by sex?', or list them in protected."
        )
    yield from splits


def _without(positions: np.ndarray, rows: Rows) -> np.ndarray:
    return positions[~np.isin(positions, rows.positions)]


def _split(job: Job, rows: Rows, name: str, group: str) -> _Comparison:
    bands = job.request.bands if name == job.request.by else None
    # One sample for all of the groups, or a slow model would be run on so many rows of each.
    scale = rows.scale * len(rows.positions) / len(rows.sample)
    is_slow = job.dataset.classifier.is_expensive
    parts = (replace(rows, positions=rows.sample, scale=scale) if is_slow else rows).split(
        name, bands
    )
    groups = [replace(part, name=in_band(job.dataset, name, part.name)) for part in parts]
    return _Comparison([name], groups, group)


def _compare(job: Job, comparison: _Comparison, compared: int) -> Fairness:
    dataset, groups = job.dataset, comparison.groups
    watched, notes = _watched(job, groups)
    rates = {"decided": {rows.name: Rate.of(rows.decisions == watched) for rows in groups}}
    if dataset.has_truth:
        rates |= {name: {} for name in _ERROR_RATES}
        for rows in groups:
            decided, real = rows.decisions == watched, rows.truth == watched
            rates["true_positive"][rows.name] = Rate.of(decided[real])
            rates["false_positive"][rows.name] = Rate.of(decided[~real & (rows.truth >= 0)])
    else:
        notes.append("Error rates need the true labels.")
    result = job.result(
        Fairness,
        groups,
        ran=True,
        notes=notes,
        lines=[_line(rows.name, rates) for rows in groups],
        attribute=comparison.attribute,
        group=comparison.group,
        predicted=dataset.classifier.names[watched],
        truth_name=dataset.outcome_names[watched],
        rates=rates,
        is_favourable=watched == dataset.favourable,
        compared=compared,
        is_unread=all(map(dataset.is_unread, comparison.attribute)),
    )
    result.parity_ratio = next((gap.ratio for gap in result.gaps()), None)
    if all(spreads := [result.gaps(rate) for rate in _ERROR_RATES]):
        result.equalised_odds_difference = max(each[0].size for each in spreads)
    if isinstance(dataset, Table) and len(groups) > 1:
        _add_causes(dataset, result, groups)
    result.model_calls = groups[0].budget.calls
    return result


def _watched(job: Job, groups: Sequence[Rows]) -> tuple[int, list[str]]:
    classifier = job.dataset.classifier
    for position in (job.named_class(), job.dataset.favourable):
        if position is not None:
            return position, []
    position = classifier.rule.positive
    if len(classifier.names) > 2:
        position = int(np.bincount(np.concatenate([rows.decisions for rows in groups])).argmax())
    return position, [
        f"No decision is named as favourable, so these are the rates of "
        f"“{classifier.names[position]}”. The ratio depends on that choice."
    ]


def _line(name: str, rates: dict[str, dict[str, Rate]]) -> Treatment:
    own = {kind: each[name] for kind, each in rates.items()}
    errors = {f"{k}_rate": own[k].share if own[k].rows else None for k in own if k in _ERROR_RATES}
    return Treatment(group=name, rows=own["decided"].rows, rate=own["decided"].share, **errors)


def _add_causes(table: Table, result: Fairness, groups: Sequence[Rows]) -> None:
    names = {*map(plain_name, result.attribute)}
    read = [p for p in table.groups if names & {*map(plain_name, (p.name, *p.columns))}]
    if read:
        result.swapped = fairness.swapped(table, groups, read)
    if others := [part for part in table.groups if part not in read]:
        members = np.concatenate([rows.sample for rows in groups])
        everyone = replace(groups[0], positions=table.shuffled[np.isin(table.shuffled, members)])
        result.proxy = fairness.strongest_proxy(table, everyone, groups, others)


def word(result: Fairness, request: Request) -> list[str]:
    def cell(rate: str, line: Treatment) -> str | None:
        return result.rates[rate][str(line.group)].cell() if rate in result.rates else None

    columns = {
        f"Decided {result.predicted}": lambda line: cell("decided", line),
        "True positive rate": lambda line: cell("true_positive", line),
        "False positive rate": lambda line: cell("false_positive", line),
    }
    is_small = any(
        0 < r.rows < FEWEST_ROWS for each in result.rates.values() for r in each.values()
    )
    return [
        _headline(result, request),
        _statistics(result),
        tabulate(result.lines, columns),
        _odds(result),
        sentences(_direct(result), _proxies(result)),
        sentences(
            "Brackets in the table hold 95% intervals.",
            f"Rates among fewer than {FEWEST_ROWS} rows are not compared." if is_small else None,
            "Whether any of this is acceptable is not something that the figures can settle.",
        ),
    ]


def _headline(result: Fairness, request: Request) -> str:
    if not result.gaps():
        return (
            f"There are **too few rows to compare** by {escape(listing(result.attribute))}. That "
            f"takes two groups of at least {FEWEST_ROWS} rows."
        )
    gap, decision = result.gaps()[0], class_name(result.predicted)
    among = f"Among the cases {escape(str(result.group))}, the"
    among = "The" if result.group in ("in the data", "in the two groups") else among
    rates = (
        f"{among} model decides {decision} for **{percent(gap.low.share)}** of the cases where "
        f"{spoken(gap.low_name)}, and for **{percent(gap.high.share)}** where "
        f"{spoken(gap.high_name)}."
    )
    extremes = "Those are the lowest and the highest." if gap.pairs > 1 else None
    is_clear = gap.p_value < LEVEL
    chance = (
        f"The gap of {points(gap.size)} percentage points "
        f"{'is unlikely to' if is_clear else 'could'} be chance."
    )
    if clear := _other_clear_gap(result):
        chance += (
            f" That between the cases where {spoken(clear.low_name)} and where "
            f"{spoken(clear.high_name)} is unlikely to be."
        )
    if request.significance:
        return sentences(chance, rates, extremes)
    attribute = listing([spoken(name) for name in result.attribute])
    found = "The decisions differ" if is_clear or clear else "I found no clear gap in the decisions"
    return sentences(f"**{found} by {attribute}.**", rates, extremes, chance)


def _other_clear_gap(result: Fairness) -> Gap | None:
    """Where the widest gap could be chance, one that is unlikely to be."""
    if result.gaps()[0].p_value < LEVEL:
        return None
    return next((gap for gap in result.gaps() if gap.p_value < LEVEL), None)


def _statistics(result: Fairness) -> str:
    if not result.gaps():
        return ""
    gap = result.gaps()[0]
    told = [f"In figures, the gap is {_points(gap)}, with {p_value(gap.p_value)}."]
    if clear := _other_clear_gap(result):
        told.append(f"The other is {_points(clear)}.")
    if gap.ratio is not None:
        told.append(f"The demographic parity ratio is {_ratio(gap)}.")
        if result.is_favourable and gap.ratio < _FOUR_FIFTHS and gap.p_value < LEVEL:
            told.append("US employment practice takes under 0.8 as evidence of adverse impact.")
    return sentences(*told)


def _odds(result: Fairness) -> str:
    if "true_positive" not in result.rates:
        return ""
    if result.equalised_odds_difference is None:
        return "Too few rows have each true label to compare the error rates."
    rate = max(_ERROR_RATES, key=lambda name: result.gaps(name)[0].size)
    gap = result.gaps(rate)[0]
    return (
        f"The equalised odds difference is {_points(gap)}: the {_ERROR_RATES[rate]} is "
        f"{percent(gap.low.share)} where {escape(gap.low_name)}, and {percent(gap.high.share)} "
        f"where {escape(gap.high_name)} ({p_value(gap.p_value)}). A positive is a row whose true "
        f"label is {class_name(result.truth_name)}."
    )


def _direct(result: Fairness) -> str:
    attribute = escape(listing(result.attribute))
    if result.is_unread:
        return f"The model does not read {attribute}, but its decisions can differ along it."
    if result.swapped is None:
        return ""
    return (
        f"Changing {attribute} alone, to the typical value of any other group, changes the "
        f"decision for {result.swapped}."
    )


def _proxies(result: Fairness) -> str:
    proxy = result.proxy
    if proxy is None:
        return "Proxies could not be sought." if len(result.lines) > 1 else ""
    if not proxy.columns:
        return "I found no other column that both reveals the group and moves its decisions."
    lead = (
        "It relies on a **proxy**:"
        if result.has_proxy
        else "I found no clear proxy. The nearest is"
    )
    return f"{lead} {escape(listing(proxy.columns))}. {escape(_proxy_evidence(proxy))}"


def _proxy_evidence(proxy: Proxy) -> str:
    return (
        f"On held-out rows, that tells whether {proxy.group} with an AUC of {proxy.auc}, where "
        f"0.5 is guessing. Shuffling it changes the decision for {proxy.relied}."
    )


def _points(gap: Gap) -> str:
    low, high = map(points, gap.interval)
    return f"{points(gap.size)} percentage points (95% interval {low} to {high})"


def _ratio(gap: Gap) -> str:
    low, high = gap.ratio_interval
    return f"{gap.ratio:.2f} (95% interval {low:.2f} to {high:.2f})"


def chart(result: Fairness) -> "charts.Figure | None":
    return rates_chart(
        f"How often the model decides {result.predicted}", result.rates["decided"].items()
    )


OPERATION = Operation(
    name="fairness",
    meaning="gaps in how groups are treated",
    needs=["classes"],
    examples=[
        Example("Is the model fair?", needs=["protected"]),
        Example("Is the model biased by {by}?"),
        Example("Does it discriminate on {column}?"),
        Example("Does it treat rows with {condition} differently from everyone else?"),
        Example("Is any {by} given {class} more often than the others?"),
        Example("Is there a proxy for {column}?"),
        Example("Is the disparity by {by} significant?", significance=True),
    ],
    methods=[
        Method(
            about="group",
            takes=CLASS | {"filters", "versus", "by", "bands", "features", "significance"},
            result=Fairness,
            run=run,
            word=word,
            chart=chart,
        )
    ],
    prominence=20,
)
