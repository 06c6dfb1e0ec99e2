"""Wording that the operations on groups of rows share."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from mea.explainers.groups.flips import Flips
from mea.explainers.groups.listing import RowLine
from mea.metrics.estimates import HANDFUL
from mea.quantity import Quantity
from mea.rendering import figures
from mea.rendering.conditions import ALL_ROWS
from mea.rendering.uncertainty import precise
from mea.request import Request
from mea.results import Finding, Line
from mea.words import capital, cell, class_label, count, escape, listing, percent, sentences

L = TypeVar("L", bound=Line)

_MOST_WAYS = 3


def about(finding: Finding) -> str:
    """The rows, in Markdown: "the 182 rows where age is over 40"."""
    return escape(figures.subject(finding))


def tried(finding: Finding) -> str:
    """As `about`, for those on which the model was run."""
    return f"{finding.sampled:,} of {about(finding)}" if finding.sampled else about(finding)


def tabulate(lines: Sequence[L], columns: Mapping[str, Callable[[L], Any]]) -> str:
    """A Markdown table, from each heading and how to get its plain cell from a line.

    Groups come first where there are any, and a column with nothing in it is left out.
    """
    getters = {"Group": lambda line: line.group, **columns}
    cells = {heading: [get(line) for line in lines] for heading, get in getters.items()}
    cells = {name: own for name, own in cells.items() if any(each is not None for each in own)}
    rows = zip(*cells.values(), strict=True)
    shown = [["–" if each is None else _plain(each) for each in row] for row in rows]
    return figures.table([*map(escape, cells)], shown) if shown else ""


def row_table(finding: Finding, lines: Sequence[RowLine], of: str | None = None) -> str:
    """`of` is the class that the outputs are of, if the heading should name it."""

    def output(line: RowLine) -> str | None:
        is_shown = line.output is not None and finding.unit != "label"
        return figures.output(finding, line.output or 0) if is_shown else None

    def own(name: str) -> Callable[[RowLine], str]:
        return lambda line: line.cells[name]

    names = lines[0].cells if lines else {}
    columns = {
        "Row": lambda line: str(line.row),
        **{f"{name} ": own(name) for name in names},  # The space keeps them apart from ours.
    }
    if finding.quantity:
        return tabulate(lines, columns | _of_values(finding.quantity, lines))
    return tabulate(
        lines,
        {
            **columns,
            "True label": lambda line: line.truth,
            "Predicted": lambda line: line.predicted,
            capital(f"{finding.unit} of {class_label(of)}" if of else str(finding.unit)): output,
        },
    )


def _of_values(quantity: Quantity, lines: Sequence[RowLine]) -> dict[str, Callable[[RowLine], Any]]:
    fine = precise(quantity, max((abs(line.residual or 0) for line in lines), default=0))

    def written(value: float | None, sign: str = "") -> str | None:
        return None if value is None else fine.figure(value, sign)

    return {
        f"Predicted {quantity.axis}": lambda line: written(line.output),
        "True value": lambda line: written(line.true_value),
        "True less predicted": lambda line: written(line.residual, "+"),
    }


def by_group(
    finding: Finding,
    request: Request,
    lines: Sequence[L],
    told: Callable[[L], str],
    figure: Callable[[L], Any],
    size: Callable[[L], int] | None = None,
) -> str:
    """One sentence of what each group's first line tells.

    Of many groups it gives those whose `figure` is highest and lowest. With `size`, which
    is how many rows a figure rests on, it passes over those that have only a handful.
    """
    firsts: dict[str | None, L] = {}
    for line in lines:
        firsts.setdefault(line.group, line)
    if None in firsts:
        return f"For {tried(finding)}, {told(firsts[None])}."
    few = [name for name, line in firsts.items() if size and size(line) < HANDFUL]
    caveat = "Each rests on too few rows to say much." if few else None
    if 0 < len(few) < len(firsts):
        firsts = {name: line for name, line in firsts.items() if name not in few}
        caveat = f"The table also has {count(len(few), 'group')} with too few rows to say much."
    clauses = [f"{_where(str(name))}, {told(line)}" for name, line in firsts.items()]
    values = enumerate(map(figure, firsts.values()))
    ranked = sorted((value, at) for at, value in values if value is not None)
    if len(clauses) <= 3:
        text = "; ".join(clauses)
    elif len(ranked) < 2:
        text = f"{clauses[0]}; the table has the other groups"
    else:
        text = f"{clauses[ranked[-1][1]]}; {clauses[ranked[0][1]]}. "
        text += f"Those are the highest and the lowest of {len(clauses)} groups"
    is_narrowed = (request.filters or request.row_ids) and finding.group not in (None, ALL_ROWS)
    if is_narrowed and not request.versus:
        return sentences(f"Among the rows {escape(str(finding.group))}: {text}.", caveat)
    return sentences(f"{capital(text)}.", caveat)


def wrong_on(finding: Finding, wrong: int) -> str:
    rows = finding.sampled or finding.rows or 0
    if rows == 1:
        return f"The model is **{'wrong' if wrong else 'right'}** about {tried(finding)}."
    among = f"a sample of {tried(finding)}" if finding.sampled else about(finding)
    return f"Of {among}, the model is wrong on **{wrong:,}** ({percent(wrong / rows)})."


def flipped(flips: Flips) -> str:
    """A clause: "**9** of the 200 decisions flip: 7 from declined to approved and 2 from …"."""
    total, name = flips.total, figures.class_name
    if flips.tried == 1:
        told = [f"**flips** from {name(w.before)} to {name(w.after)}" for w in flips.ways]
        return f"the decision {told[0] if told else '**stays**'}"
    text = f"of the {flips.tried:,} decisions {'flip' if total > 1 else 'flips'}"
    if not total:
        return f"**none** {text}"
    ways = [f"from {name(way.before)} to {name(way.after)}" for way in flips.ways]
    if len(ways) == 1:
        return f"**{total:,}** {text}, {'all ' if total > 1 else ''}{ways[0]}"
    counted = [f"{way.rows:,} {told}" for way, told in zip(flips.ways, ways, strict=True)]
    if rest := sum(way.rows for way in flips.ways[_MOST_WAYS:]):
        counted[_MOST_WAYS:] = [f"{rest:,} in other ways"]
    return f"**{total:,}** {text}: {listing(counted)}"


def _plain(value: Any) -> str:
    if isinstance(value, str):
        return escape(value)
    return f"{value:,}" if isinstance(value, int) else cell(value)


def _where(group: str) -> str:
    return "for all rows" if group == "all rows" else f"where {escape(group)}"
