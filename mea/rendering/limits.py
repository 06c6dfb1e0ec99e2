"""Wording how far a value can go. Each text is Markdown that starts in the middle of a sentence."""

from collections.abc import Sequence

from mea.explainers.sufficient.limits import Stretch, nearest
from mea.rendering.figures import class_name
from mea.rendering.inputs import name
from mea.request import Value
from mea.results import Part
from mea.words import escape, exact, first_few, listing, sentences

_MOST_LISTED = 8


def of_category(stretches: Sequence[Stretch], part: Part, decided: str, wanted: str | None) -> str:
    by_decision: dict[str, list[str]] = {wanted or decided: []}
    for each in stretches:
        by_decision.setdefault(each.decision, []).append(_shown(each.low))
    told = []
    for decision, values in by_decision.items():
        verb = "stays" if decision == decided else "becomes"
        listed = listing(first_few(values, _MOST_LISTED), "or")
        if not values:
            told.append(f"no value of {name(part)} that I tried gets {class_name(decision)}.")
        elif not told:
            now = f"(now {escape(str(part.value))})"
            told.append(f"it {verb} {class_name(decision)} if {name(part)} {now} is {listed}.")
        else:
            told.append(f"It {verb} {class_name(decision)} with {listed}.")
    return sentences(*told)


def of_number(stretches: Sequence[Stretch], part: Part, decided: str, wanted: str | None) -> str:
    column, goal = f"{name(part)} (now {escape(str(part.value))})", wanted or decided
    fitting = [each for each in stretches if each.decision == goal]
    tried = f"from {_plain(stretches[0].low)} to {_plain(stretches[-1].high)}"
    if not fitting:
        return f"no value of {column} that I tried, {tried}, gets {class_name(goal)}."
    if len(stretches) == 1:
        return f"it is {class_name(goal)} at every value of {column} that I tried, {tried}."
    main = nearest(stretches, goal)
    at, ends, beyond = stretches.index(main), [], []
    if at > 0:
        ends.append(
            f"{'on or after' if isinstance(main.low, str) else 'at least'} {_shown(main.low)}"
        )
        beyond.append((stretches[at - 1].high, stretches[at - 1].decision))
    if at < len(stretches) - 1:
        ends.append(
            f"{'on or before' if isinstance(main.high, str) else 'at most'} {_shown(main.high)}"
        )
        beyond.append((stretches[at + 1].low, stretches[at + 1].decision))
    span = _shown(main.low) if main.low == main.high else listing(ends)
    lead = (
        f"it stays {class_name(goal)} as long as"
        if not wanted
        else f"it becomes {class_name(goal)} once"
    )
    past = listing(
        [f"at {_plain(value)} it is {class_name(decision)}" for value, decision in beyond]
    )
    others = [_span(each) for each in fitting if each is not main]
    again = listing(first_few(others, _MOST_LISTED // 2))
    return sentences(
        f"{lead} {column} is {span}; {past}.",
        f"It is also {class_name(goal)} {again}." if others else None,
        f"I tried values {tried}.",
    )


def _span(stretch: Stretch) -> str:
    if stretch.low == stretch.high:
        return f"at {_plain(stretch.low)}"
    return f"from {_plain(stretch.low)} to {_plain(stretch.high)}"


def _plain(value: Value) -> str:
    return escape(exact(value))


def _shown(value: Value) -> str:
    return f"**{_plain(value)}**"
