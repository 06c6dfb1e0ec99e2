"""Wording what drives the model over a group of rows."""

from mea.agents.wording import figures
from mea.agents.wording.figures import class_name, subject
from mea.agents.wording.groups import records
from mea.results import Finding, Record
from mea.words import cell, count, escape, listing, percent

_SLIGHT = 0.005  # an effect that is not worth the name


def importance(finding: Finding) -> list[str]:
    if finding.input_kind == "text":
        return _words(finding)
    table, columns, about = finding.table, int(finding.figures["columns"]), escape(subject(finding))
    ranks = [record["rank"] for record in table]
    if ranks[0] == 1 and len(table) > 1 and ranks[-1] <= len(table) and table[0]["effect"]:
        used = [record for record in table[:3] if record["effect"] > table[0]["effect"] / 10]
        lead = f"For {about}, the model relies most on {listing([_column(r) for r in used])}."
    elif ranks == sorted(ranks, reverse=True) and len(table) > 2:
        lead = f"For {about}, the model relies least on {listing([_column(r) for r in table[:3]])}."
    else:
        lead = f"For {about}, " + "; ".join(_place(record, columns) for record in table[:5]) + "."
    ties = [
        f"{escape(a['column'])} and {escape(b['column'])} are too close to rank."
        for a, b in zip(table[:3], table[1:4], strict=False)
        if a["effect"]
        and abs(a["effect"] - b["effect"]) < (a["error"] ** 2 + b["error"] ** 2) ** 0.5
    ]
    return [
        lead,
        records(finding, without="error"),
        f"The effect is how far a row's {finding.unit} moves, on average, when the column takes "
        f"another row's value. {' '.join(ties)}",
    ]


def interactions(finding: Finding) -> list[str]:
    first, about = finding.table[0], escape(subject(finding))
    pair = f"{_column(first)} and **{escape(first['with'])}**"
    lead = f"For {about}, the strongest interaction found is between {pair}."
    if first["effect"] < _SLIGHT:
        lead = (
            f"For {about}, no interaction was found: the effects of the columns tried just add up."
        )
    return [
        lead,
        records(finding),
        "The effect is how far changing both columns departs from the sum of changing each. "
        "Unless you name a pair, only the six most important columns are paired.",
    ]


def sweep(finding: Finding) -> list[str]:
    low, high = (pick(finding.table, key=lambda record: record["output"]) for pick in (min, max))
    name, single = f"**{escape(finding.parts[0].label)}**", finding.rows == 1
    measure = f"{'mean ' * (not single)}{figures.measure(finding, finding.rival)}"
    lowest, highest = (figures.output(finding, record["output"]) for record in (low, high))
    lead = (
        f"As {name} varies for {escape(subject(finding))}, the {measure} runs from **{lowest}** (at "
        f"{_value(low)}) to **{highest}** (at {_value(high)})."
    )
    if low["output"] == high["output"]:
        lead = f"For {escape(subject(finding))}, the {measure} is {lowest} whatever {name} is."
    turns = [
        f"between {_value(a)} and {_value(b)}"
        for a, b in zip(finding.table, finding.table[1:], strict=False)
        if single and a["share"] != b["share"] and not isinstance(a["value"], str)
    ]
    return [lead + f" The decision changes {listing(turns[:4])}." * bool(turns)]


def flips(finding: Finding) -> list[str]:
    tried, flipped = int(finding.figures["tried"]), int(finding.figures["flipped"])
    classed = f" classed as {class_name(finding.predicted)}" if finding.predicted else ""
    sample = f"I looked for the shortest change for {count(tried, 'row')}{classed}, out of {subject(finding)}"
    if not flipped:
        return [f"{sample}. **None found within these limits.**"]
    first = finding.table[0]
    return [
        f"What most often changes the decision is {_column(first)}, usually "
        f"{escape(first['usual change'])}.",
        records(finding),
        f"{sample}, and found one for {flipped}. Each was run through the model. Name a row for its "
        "exact options.",
    ]


def _words(finding: Finding) -> list[str]:
    real = [record for record in finding.table if record["effect"] > _SLIGHT][:3]
    named = [f"“**{escape(r['word'])}**” (for {class_name(r['class'])})" for r in real]
    lead = (
        f"In {subject(finding)}, the words that count most, of those tried, are {listing(named)}."
    )
    return [
        lead if real else f"No single word of those tried counts for much in {subject(finding)}.",
        records(finding),
        "The words tried are those that go most with a decision. The effect is how far that class "
        "falls when the word is deleted from a few rows that have it.",
    ]


def _place(record: Record, columns: int) -> str:
    if not record["effect"]:
        return f"the model does not use {_column(record)}"
    return (
        f"{_column(record)} ranks **{record['rank']} of {columns}**, and giving it other rows' "
        f"values changes {percent(record['changed'])} of the decisions"
    )


def _column(record: Record) -> str:
    return f"**{escape(record['column'])}**"


def _value(record: Record) -> str:
    return escape(cell(record["value"]))
