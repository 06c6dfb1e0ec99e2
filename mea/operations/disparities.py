"""What `fairness` finds for a classifier and for a regressor, and the flags that each raises."""

from collections.abc import Iterator, Sequence
from typing import Any

from mea.explainers.groups import fairness
from mea.explainers.groups.columns import MOVE
from mea.explainers.groups.fairness import Gap, Mean, MeanGap, Proxy
from mea.metrics.rate import Rate
from mea.operations.flags import FLAG_LEVEL, Flag, Flagging, FlagKind
from mea.rendering import values
from mea.rendering.uncertainty import interval, p_value
from mea.request import Choice, Request
from mea.results import Line
from mea.words import listing, sentences

FOUR_FIFTHS = 0.8
_WIDE, _NARROW = 0.1, 0.05  # a gap that is flagged at any ratio, and the least that ever is
_PROXY_AUC, _PROXY_AT_LEAST = 0.75, 0.6  # the estimate, and the end of its interval
ERROR_RATES = {"true_positive": "true positive rate", "false_positive": "false positive rate"}
MEANS = {"predicted": "mean prediction", "mae": "mean absolute error", "residuals": "mean residual"}


class Treated(Flagging):
    """For one attribute."""

    attribute: list[str]
    swapped: Rate | None = None
    moved: float | None = None
    """How far a regressor's prediction moves, on average, when the attribute alone changes."""
    is_unread: bool = False
    proxy: Proxy | None = None
    compared: int = 1
    """How many attributes share the flags' allowance for chance."""

    def gaps(self) -> Sequence[Gap | MeanGap]:
        """In what the model gives the groups, the widest first."""
        raise NotImplementedError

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
                    evidence=proxy_evidence(self, self.proxy),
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
        raise NotImplementedError

    def _by_group(self, metric: Any = None) -> Choice:
        by = self.attribute[0]
        if metric:
            request = Request(operations=["score"], metric=metric, by=by)
            return Choice(label=f"What is the {MEANS[metric]}, by {by}?", request=request)
        request = Request(operations=["predict"], by=by)
        return Choice(label=f"What does the model predict, by {by}?", request=request)


class Treatment(Line):
    rows: int
    rate: float
    true_positive_rate: float | None = None
    false_positive_rate: float | None = None


class Fairness(Treated):
    """`predicted` is the decision whose rates these are."""

    in_figures = ("parity_ratio", "equalised_odds_difference")

    lines: list[Treatment]
    rates: dict[str, dict[str, Rate]]
    """Under "decided" and each key of `ERROR_RATES`, each group's."""
    is_favourable: bool
    parity_ratio: float | None = None
    equalised_odds_difference: float | None = None

    def gaps(self, rate: str = "decided") -> list[Gap]:
        return fairness.gaps(self.rates.get(rate, {}))

    def _disparities(self) -> Iterator[Flag]:
        level = FLAG_LEVEL / self.compared / len(self.rates)
        for rate in self.rates:
            for gap in sorted(self.gaps(rate), key=lambda gap: -gap.interval[0]):
                is_adverse = rate == "decided" and (gap.ratio or 0) < FOUR_FIFTHS
                if gap.size >= (_NARROW if is_adverse else _WIDE) and gap.p_value < level:
                    yield self._disparity(rate, gap, is_adverse)
                    break

    def _disparity(self, rate: str, gap: Gap, is_adverse: bool) -> Flag:
        measure = ERROR_RATES.get(rate, "rate")
        ratio = f"The ratio is {told_ratio(gap)}." if rate == "decided" else None
        return Flag(
            kind="disparity",
            features=self.attribute,
            text=f"The {measure} of the decision “{self.predicted}” is lower where {gap.low_name} "
            f"than where {gap.high_name}.",
            severity="high" if is_adverse else "medium",
            evidence=sentences(
                f"It is {gap.low} against {gap.high}, with {p_value(gap.p_value)}.", ratio
            ),
            question=self._by_group(),
        )


class ValueTreatment(Line):
    rows: int
    predicted: float
    mae: float | None = None
    residuals: float | None = None


class ValueFairness(Treated):
    in_figures = ("moved",)

    lines: list[ValueTreatment]
    means: dict[str, dict[str, Mean]]
    """Under each key of `MEANS` that the data allows, each group's."""

    def gaps(self, figure: str = "predicted") -> list[MeanGap]:
        return fairness.mean_gaps(self.means.get(figure, {}))

    def _disparities(self) -> Iterator[Flag]:
        """A lean comes first: the groups may truly differ, but their residuals should not."""
        level = FLAG_LEVEL / self.compared / len(self.means)
        wide = MOVE * values.quantity_of(self).spread
        for figure in reversed(MEANS):
            for gap in sorted(self.gaps(figure), key=lambda gap: -gap.interval[0]):
                is_wide = gap.size >= wide
                if figure == "mae":
                    is_wide = gap.size >= wide / 2 and gap.low.value < FOUR_FIFTHS * gap.high.value
                if is_wide and gap.p_value < level:
                    yield self._disparity(figure, gap)
                    break

    def _disparity(self, figure: str, gap: MeanGap) -> Flag:
        low, high = (
            f"{values.amount(self, each.value)}{interval(each.estimate, values.bare(self))} on "
            f"{each.rows:,} rows"
            for each in (gap.low, gap.high)
        )
        text = f"The {MEANS[figure]} is lower where {gap.low_name} than where {gap.high_name}."
        if figure == "residuals":
            text = (
                f"Against the true values, the model predicts less where {gap.high_name} than "
                f"where {gap.low_name}."
            )
            low, high = high, low
        return Flag(
            kind="disparity",
            features=self.attribute,
            text=text,
            severity="high" if figure == "residuals" else "medium",
            evidence=f"The {MEANS[figure]} is {low} against {high}, with {p_value(gap.p_value)}.",
            question=self._by_group(None if figure == "predicted" else figure),
        )


def proxy_evidence(result: Treated, proxy: Proxy) -> str:
    return (
        f"On held-out rows, that tells whether {proxy.group} with an AUC of {proxy.auc}, where "
        f"0.5 is guessing. Shuffling it {values.moves(result)} for {proxy.relied}."
    )


def told_ratio(gap: Gap) -> str:
    low, high = gap.ratio_interval
    return f"{gap.ratio:.2f} (95% interval {low:.2f} to {high:.2f})"
