"""Wording what was computed for a group of rows."""

from collections.abc import Callable

from mea.agents.wording import figures
from mea.agents.wording.figures import class_name, subject
from mea.results import Finding, Record
from mea.words import cell, escape, listing, percent
from mea.words import count as counted

_SHARES = {
    "share",
    "share before",
    "accuracy",
    "precision",
    "recall",
    "changed",
    "wrong",
    "wrong elsewhere",
}
_METRICS = {
    "accuracy": "accuracy",
    "precision": "precision",
    "recall": "recall",
    "f1": "F1",
    "auc": "AUC",
}
_FEW = 30  # rows, below which a rate says little


def count(finding: Finding) -> list[str]:
    first = finding.table[0]
    if "group" in first:
        return [f"Together there are {counted(finding.rows or 0, 'row')}.", records(finding)]
    verb = "is" if first["rows"] == 1 else "are"
    part = f", which is {percent(first['share'])} of the data" * (0 < first["share"] < 1)
    verb += " about" * bool(finding.figures.get("estimated"))
    return [f"There {verb} **{counted(first['rows'], 'row')}**{part}."]


def labels(finding: Finding) -> list[str]:
    def told(first: Record) -> str:
        return f"**{percent(first['share'])}** are {_class(first)}"

    lead = _by_group(_of_one_class(finding), told, "share")
    return [f"By their true labels, {lead}.", records(finding)]


def statistic(finding: Finding) -> list[str]:
    def told(first: Record) -> str:
        name = f"**{escape(first['column'])}**"
        if "mean" in first:
            return f"{name} has a mean of **{cell(first['mean'])}** and a median of {cell(first['median'])}"
        return f"{name} is most often **{escape(first['value'])}** ({percent(first['share'])})"

    paragraphs = []
    for name in dict.fromkeys(record["column"] for record in finding.table):
        own = finding.model_copy(
            update={"table": [r for r in finding.table if r["column"] == name]}
        )
        lead = _by_group(own, told, "mean")
        paragraphs += [f"{_capital(lead)}.", records(own, without="column")]
    return paragraphs


def show(finding: Finding) -> list[str]:
    shown, first = len(finding.table), finding.table[0]
    cells = [(f"**{escape(key)}**", escape(value)) for key, value in first.items() if key != "row"]
    if shown > 1:
        some = f"the first {shown} of " * (shown < (finding.rows or 0))
        return [f"Here are {some}{subject(finding)}.", records(finding)]
    row = escape(f"row {first['row']}")
    if len(cells) <= 3:
        return [f"For {row}, {listing([f'{key} is {value}' for key, value in cells])}."]
    return [f"Here is {row}.", figures.table(["Column", "Value"], cells)]


def describe(finding: Finding) -> list[str]:
    first, columns = finding.table[0], int(finding.figures["columns"])
    if len(finding.table) == 1 < columns:
        name, holds = f"**{escape(first['column'])}**", f"It holds {escape(first['holds'])}."
        if first["meaning"]:
            return [f"{name}: {escape(first['meaning'].rstrip('.'))}. {holds}"]
        return [f"No description of {name} was given. {holds}"]
    has_meanings = any(record["meaning"] for record in finding.table)
    return [
        f"The data has {counted(finding.rows or 0, 'row')} and {counted(columns, 'column')}.",
        records(finding, without="" if has_meanings else "meaning"),
    ]


def predict(finding: Finding) -> list[str]:
    def told(first: Record) -> str:
        text = f"the model classes **{percent(first['share'])}** as **{_class(first)}**"
        if "share before" in first:
            return (
                f"{text} after the change, against {percent(first['share before'])} as things stand"
            )
        return text

    lead = _by_group(_of_one_class(finding), told, "share")
    return [f"{_capital(lead)}.", records(finding, without="output" * (finding.unit == "label"))]


def score(finding: Finding) -> list[str]:
    if finding.metric == "confusion":
        return _confusion(finding)
    key = finding.metric or "accuracy"
    about = f"for {class_name(finding.rival)}" if finding.rival else "averaged over the classes"
    name = _METRICS[key] + f" {about}" * (key != "accuracy")

    def told(first: Record) -> str:
        if first[key] is None:
            return f"the {name} is undefined, since there is nothing to count"
        return f"the {name} is **{_shown(finding, key, first[key])}**"

    smallest = min(record["rows"] for record in finding.table)
    return [
        f"{_capital(_by_group(finding, told, key))}.",
        records(finding),
        f"Precision, recall, F1 and AUC are {about}. "
        + f"With only {counted(smallest, 'row')}, such figures are very uncertain. "
        * (smallest < _FEW)
        + "They flatter the model if it was trained on these rows.",
    ]


def mistakes(finding: Finding) -> list[str]:
    surest = "Here is the one" if len(finding.table) == 1 else f"Here are the {len(finding.table)}"
    lead = (
        f"{_wrong(finding)} {surest} that it was surest of." if finding.table else _wrong(finding)
    )
    return [lead, records(finding, without="output" * (finding.unit == "label"))]


def mistake_patterns(finding: Finding) -> list[str]:
    if not finding.figures["wrong"]:
        return [_wrong(finding)]
    usual = (
        f"{_wrong(finding)} Most often ({finding.figures['commonest']:,.0f}) it takes "
        f"{class_name(finding.truth)} for {class_name(finding.rival)}."
    )
    if not finding.table:
        return [f"{usual} No short rule for where it goes wrong held up on held-out rows."]
    first = finding.table[0]
    return [
        f"The model goes wrong most where **{escape(first['rule'])}**: on {percent(first['wrong'])} "
        f"of such rows, against {percent(first['wrong elsewhere'])} of the others.",
        records(finding),
        f"Each rule was found on half of the rows; the table's figures are from the other half. {usual}",
    ]


def records(finding: Finding, without: str = "") -> str:
    """The finding's table in Markdown."""
    keys = [key for key in dict.fromkeys(k for r in finding.table for k in r) if key != without]
    mean = f"{'Mean ' * (finding.kind == 'predict')}{finding.unit}".capitalize()
    headings = {
        **{key: _capital(name) for key, name in _METRICS.items()},
        "output": mean,
        "output before": f"{mean} before",
        "effect": f"Effect ({figures.effect_scale(finding)[1]})",
        "changed": "Decisions changed",
        "deviation": "Standard deviation",
    }
    # A key that ends in a space is the name of one of the user's columns.
    header = [escape(headings.get(k, k if k.endswith(" ") else k.capitalize())) for k in keys]
    lines = [[_shown(finding, key, record.get(key)) for key in keys] for record in finding.table]
    return figures.table(header, lines) if lines else ""


def _shown(finding: Finding, key: str, value: object) -> str:
    if value is None:
        return "–"
    if not isinstance(value, int | float) or key == "row":
        return escape(str(value))
    formats: dict[str, Callable[[float], str]] = {
        **dict.fromkeys(_SHARES, percent),
        **dict.fromkeys(("f1", "auc"), "{:.3f}".format),
        **dict.fromkeys(("output", "output before"), lambda v: figures.output(finding, v)),
        "effect": lambda v: figures.effect(finding, v),
        "rows": "{:,}".format,
    }
    return formats.get(key, cell)(value)


def _by_group(finding: Finding, told: Callable[[Record], str], key: str) -> str:
    """What each group's first record tells; of many groups, those highest and lowest in `key`."""
    firsts: dict[str | None, Record] = {}
    for record in finding.table:
        firsts.setdefault(record.get("group"), record)
    if None in firsts:
        return f"for {escape(subject(finding))}, {told(firsts[None])}"
    shown = list(firsts.values())
    if len(shown) > 3:
        shown.sort(key=lambda record: record.get(key) or 0)
        shown = [shown[-1], shown[0]]
    return "; ".join(f"for {escape(record['group'])}, {told(record)}" for record in shown)


def _of_one_class(finding: Finding) -> Finding:
    """So that groups are compared on the same."""
    same = [record for record in finding.table if record["class"] == finding.table[0]["class"]]
    return finding.model_copy(update={"table": same})


def _confusion(finding: Finding) -> list[str]:
    paragraphs = [f"How the model classes {subject(finding)}, by their true class:"]
    for group in dict.fromkeys(record.get("group") for record in finding.table):
        cells = {
            (r["truth"], r["predicted"]): r["rows"]
            for r in finding.table
            if r.get("group") == group
        }
        names = list(dict.fromkeys(truth for truth, _ in cells))
        if len(cells) != len(names) ** 2:  # too many classes for a grid
            return [paragraphs[0], records(finding)]
        header = [escape(group or "True class"), *(f"Predicted {escape(name)}" for name in names)]
        lines = [[escape(a), *(f"{cells[a, b]:,}" for b in names)] for a in names]
        paragraphs.append(figures.table(header, lines))
    return paragraphs


def _wrong(finding: Finding) -> str:
    wrong, rows = int(finding.figures["wrong"]), finding.sampled or finding.rows or 0
    if rows == 1:
        return f"The model is **{'wrong' if wrong else 'right'}** about {escape(subject(finding))}."
    return (
        f"The model is wrong on **{wrong:,}** of {counted(rows, 'row')} ({percent(wrong / rows)})."
    )


def _class(record: Record) -> str:
    return class_name(record["class"])


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]
