"""Wording what drives the model over a group of rows."""

from itertools import pairwise

from mea.rendering import figures
from mea.rendering.figures import class_name, subject
from mea.rendering.groups import records
from mea.results import Finding, Record
from mea.words import cell, count, escape, listing, percent

_SLIGHT = 0.005  # an effect that is not worth the name


def importance(finding: Finding) -> list[str]:
    if finding.input_kind == "text":
        return _words(finding)
    table, columns, about = finding.table, int(finding.figures["columns"]), escape(subject(finding))
    if finding.figures["named"] or not any(record["effect"] for record in table):
        lead = "; ".join(_place(record, columns) + _lean(finding, record) for record in table[:5])
    elif finding.kind == "least_responsible":
        least = [record for record in table[:3] if record["rank"] > columns / 2] or table[:1]
        lead = f"the model relies least on {listing([_column(record) for record in least])}"
    else:
        used = [record for record in table[:3] if record["effect"] > table[0]["effect"] / 10]
        lead = f"the model relies most on {listing([_column(record) for record in used])}"
    some = f" The table has {len(table)} of the {columns:,} columns."
    some *= len(table) < columns and not finding.figures["named"]
    measure = figures.measure(finding, finding.rival) if finding.rival else finding.unit
    effect = f"The effect is how far a row's {measure} moves, on average,"
    if finding.unit == "label":
        effect = "The effect is how often a row's decision changes"
    ties = [
        f"{escape(a['column'])} and {escape(b['column'])} are too close to rank."
        for a, b in pairwise(table[:4])
        if a["effect"]
        and abs(a["effect"] - b["effect"]) < (a["error"] ** 2 + b["error"] ** 2) ** 0.5
    ]
    return [
        f"For {about}, {lead}.{some}",
        records(finding, "error", "lean"),
        " ".join([f"{effect} when the column takes another row's value.", *ties]),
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
        "The effect is how far changing both columns departs from the sum of changing each."
        + " Only the six most important columns were tried." * (finding.figures["named"] < 2),
    ]


def sweep(finding: Finding) -> list[str]:
    low, high = (pick(finding.table, key=lambda record: record["output"]) for pick in (min, max))
    name, single = f"**{escape(finding.parts[0].label)}**", finding.rows == 1
    measure = f"{'mean ' * (not single)}{figures.measure(finding, finding.rival)}"
    lowest, highest = (figures.output(finding, record["output"]) for record in (low, high))
    lead = (
        f"As {name} varies for {escape(subject(finding))}, the {measure} runs from **{lowest}** "
        f"(at {_value(low)}) to **{highest}** (at {_value(high)})."
    )
    if low["output"] == high["output"]:
        lead = f"For {escape(subject(finding))}, the {measure} is {lowest} whatever {name} is."
    turns = [
        f"between {_value(a)} and {_value(b)}"
        for a, b in pairwise(finding.table)
        if single and a["share"] != b["share"] and not isinstance(a["value"], str)
    ]
    return [lead + f" The decision changes {listing(turns[:4])}." * bool(turns)]


def flips(finding: Finding) -> list[str]:
    tried, flipped = int(finding.figures["tried"]), int(finding.figures["flipped"])
    sample = f"I looked for the shortest change for {tried} of {escape(subject(finding))}"
    sample += f", each classed as {class_name(finding.predicted)}" * bool(finding.predicted)
    if not flipped:
        return [f"{sample}. **None found within these limits.**"]
    first = finding.table[0]
    return [
        f"What most often turns the decision to {class_name(first['class'])} is changing "
        f"{_column(first)}, usually {escape(first['usual change'])}.",
        records(finding),
        f"{sample}, and found one for {flipped}. Each was run through the model. Name a row for "
        "its exact options.",
    ]


def _named_word(finding: Finding, record: Record) -> str:
    way, size = "lowers" if record["effect"] >= 0 else "raises", abs(record["effect"])
    return (
        f"Deleting “**{escape(record['word'])}**” {way} the "
        f"{figures.measure(finding, record['class'])} by **{figures.effect(finding, size)}** "
        f"{figures.effect_scale(finding)[1]}, on average over {count(record['rows'], 'text')} "
        "in which it stands."
    )


def _words(finding: Finding) -> list[str]:
    if finding.figures.get("named"):
        return [_named_word(finding, record) for record in finding.table]
    real = [record for record in finding.table if record["effect"] > _SLIGHT][:3]
    named = [f"“**{escape(r['word'])}**” (for {class_name(r['class'])})" for r in real]
    about = escape(subject(finding))
    lead = f"In {about}, the words that count most, of those tried, are {listing(named)}."
    if not finding.table:
        return [f"None of {about} gets that decision."]
    return [
        lead if real else f"No single word of those tried counts for much in {about}.",
        records(finding),
        "The words tried are those that go most with a decision. The effect is how far that class "
        "falls when the word is deleted from a few rows that have it.",
    ]


def _place(record: Record, columns: int) -> str:
    if not record["effect"]:
        return f"changing {_column(record)} made no difference"
    return (
        f"{_column(record)} ranks **{record['rank']} of {columns}**, and giving it other rows' "
        f"values changes {percent(record['changed'])} of the decisions"
    )


def _lean(finding: Finding, record: Record) -> str:
    """Which way one row's own value counts. Over a group, the ways cancel out."""
    if finding.rows != 1 or abs(record["lean"]) < _SLIGHT:
        return ""
    way = "towards" if record["lean"] > 0 else "against"
    return f". Its own value counts **{way}** {class_name(finding.rival)}"


def _column(record: Record) -> str:
    return f"**{escape(record['column'])}**"


def _value(record: Record) -> str:
    return escape(cell(record["value"]))
