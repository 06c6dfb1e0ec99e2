"""Wording what was computed for a group of rows."""

from collections.abc import Callable

from mea.rendering import figures
from mea.rendering.figures import class_name, subject
from mea.results import Finding, Record
from mea.words import cell, escape, listing, percent
from mea.words import count as counted

_SHARES = ("share", "share before", "accuracy", "precision", "recall", "changed", "wrong")
_METRICS = {
    "accuracy": "accuracy",
    "precision": "precision",
    "recall": "recall",
    "f1": "F1",
    "auc": "AUC",
}
_LONGEST_CELL = 120  # characters; anything longer is a text, and is quoted
_FEW = 30  # rows, below which a rate says little


def count(finding: Finding) -> list[str]:
    first, about = finding.table[0], "about " * bool(finding.figures.get("estimated"))
    if "group" in first:
        sizes = _by_group(finding, lambda r: f"the count is {about}**{r['rows']:,}**", "rows")
        return [f"{_capital(sizes)}.", records(finding)]
    verb = "is" if first["rows"] == 1 else "are"
    part = f", which is {percent(first['share'])} of the data" * (0 < first["share"] < 1)
    if part and "among" in first:
        part += f" and {percent(first['share among'])} of the rows where {escape(first['among'])}"
    return [f"There {verb} {about}**{counted(first['rows'], 'row')}**{part}."]


def labels(finding: Finding) -> list[str]:
    def told(first: Record) -> str:
        return f"the true label is {_class(first)} in **{percent(first['share'])}**"

    return [f"{_capital(_by_group(finding, told, 'share'))}.", records(finding)]


def statistic(finding: Finding) -> list[str]:
    def told(first: Record) -> str:
        name = f"**{escape(first['column'])}**"
        if "mean" not in first:
            return f"{name} is most often **{escape(first['value'])}** ({percent(first['share'])})"
        mean, median, low, high = (cell(first[k]) for k in ("mean", "median", "lowest", "highest"))
        rest = f" and a median of {median}, and runs from {low} to {high}"
        return f"{name} has a mean of **{mean}**" + rest * ("group" not in first)

    paragraphs = []
    for name in dict.fromkeys(record["column"] for record in finding.table):
        table = [record for record in finding.table if record["column"] == name]
        own = finding.model_copy(update={"table": table})
        none_missing = ["missing"] * (not any(record.get("missing") for record in table))
        lead = _by_group(own, told, "mean")
        paragraphs += [f"{_capital(lead)}.", records(own, "column", *none_missing)]
    return paragraphs


def show(finding: Finding) -> list[str]:
    shown, first = len(finding.table), finding.table[0]
    cells = [(f"**{escape(key)}**", escape(value)) for key, value in first.items() if key != "row"]
    if shown > 1:
        some = f"the first {shown} of " * (shown < (finding.rows or 0))
        return [f"Here are {some}{escape(subject(finding))}.", records(finding)]
    row = escape(f"row {first['row']}")
    quotes = [f"> {key}: {value}" for key, value in cells if len(value) > _LONGEST_CELL]
    cells = [(key, value) for key, value in cells if len(value) <= _LONGEST_CELL]
    if 0 < len(cells) <= 3:
        return [f"For {row}, {listing([f'{key} is {value}' for key, value in cells])}.", *quotes]
    return [f"Here is {row}.", figures.table(["Column", "Value"], cells) * bool(cells), *quotes]


def ranking(finding: Finding) -> list[str]:
    """The order is the request's, which the line that ends an answer gives."""
    shown, whose = len(finding.table), class_name(finding.rival or "each row's own decision")
    return [
        f"Here {'is' if shown == 1 else 'are'} {shown} of {escape(subject(finding))}, in order.",
        records(finding, "output" * (finding.unit == "label")),
        f"The {finding.unit} is that of {whose}." * (finding.unit != "label"),
    ]


def describe(finding: Finding) -> list[str]:
    first, columns = finding.table[0], int(finding.figures["columns"])
    if len(finding.table) == 1 < columns:
        name, holds = f"**{escape(first['column'])}**", f"It holds {escape(first['holds'])}."
        if first["meaning"]:
            return [f"{name}: {escape(first['meaning'].rstrip('.'))}. {holds}"]
        return [f"No description of {name} was given. {holds}"]
    has_meanings = any(record["meaning"] for record in finding.table)
    some = f" Here are {len(finding.table)} of them." * (len(finding.table) < columns)
    return [
        f"The data has {counted(finding.rows or 0, 'row')} and {counted(columns, 'column')}.{some}",
        records(finding, "" if has_meanings else "meaning"),
    ]


def predict(finding: Finding) -> list[str]:
    def told(first: Record) -> str:
        text = f"the model classes **{percent(first['share'])}** as **{_class(first)}**"
        if "share before" in first:
            return f"{text} after the change, against {percent(first['share before'])} now"
        return text

    lead, first = f"{_capital(_by_group(finding, told, 'share'))}.", finding.table[0]
    if finding.unit == "label":
        return [lead, records(finding, "output", "output before")]
    if "group" not in first:
        was = first.get("output before")
        lead += f" Their mean {figures.measure(finding, first['class'])} "
        lead += "is " if was is None else f"goes from {figures.output(finding, was)} to "
        lead += f"{figures.output(finding, first['output'])}."
    return [lead, records(finding)]


def score(finding: Finding) -> list[str]:
    if finding.metric == "confusion":
        return _confusion(finding)
    key = finding.metric or "accuracy"
    if finding.rows == 1 and key == "accuracy":
        return [_wrong(finding, int(not finding.table[0][key]))]
    about = f"for {class_name(finding.rival)}" if finding.rival else "averaged over the classes"
    name = _METRICS[key] + f" {about}" * (key != "accuracy")

    def told(first: Record) -> str:
        if first[key] is None:
            lacks = "a model that gives only decisions" * (key == "auc" and finding.unit == "label")
            return f"the {name} is undefined for {lacks or 'want of a class to count'}"
        wrong = f", so {percent(1 - first[key])} of the decisions are wrong"
        alone = key == "accuracy" and "group" not in first and first[key] < 1
        return f"the {name} is **{_shown(finding, key, first[key])}**" + wrong * alone

    smallest = min(record["rows"] for record in finding.table)
    few = f"With only {counted(smallest, 'row')}, such figures are very uncertain. "
    return [
        f"{_capital(_by_group(finding, told, key))}.",
        records(finding),
        f"Precision, recall, F1 and AUC are {about}. {few * (smallest < _FEW)}"
        "These figures flatter the model if it was trained on these rows.",
    ]


def mistakes(finding: Finding) -> list[str]:
    wrong, shown, is_bare = (
        int(finding.figures["wrong"]),
        len(finding.table),
        finding.unit == "label",
    )
    some = f" Here {'is' if shown == 1 else 'are'} {shown} of them"
    some += "." if is_bare else ", those that it was surest of."
    return [_wrong(finding, wrong) + some * (shown < wrong), records(finding, "output" * is_bare)]


def mistake_patterns(finding: Finding) -> list[str]:
    overall = _wrong(finding, int(finding.figures["wrong"]))
    if not finding.figures["wrong"]:
        return [overall]
    usual = (
        f"{overall} Its commonest mistake ({finding.figures['commonest']:,.0f} of them) is to "
        f"decide {class_name(finding.rival)} where the truth is {class_name(finding.truth)}."
    )
    if not finding.table:
        return [f"{usual} I found no kind of row on which it is reliably worse."]
    first = finding.table[0]
    return [
        f"The model goes wrong more where **{escape(first['rule'])}**: on "
        f"{percent(first['wrong'])} of such rows, against {percent(first['wrong elsewhere'])} of "
        "the others.",
        records(finding),
        "Each rule was found on half of the rows, and its figures are from the other half"
        + ", less the rows of any rule above it" * (len(finding.table) > 1)
        + f". {usual}",
    ]


def records(finding: Finding, *without: str) -> str:
    """The finding's table in Markdown."""
    keys = [key for key in dict.fromkeys(k for r in finding.table for k in r) if key not in without]
    mean = f"{'Mean ' * (finding.kind == 'predict')}{finding.unit}".capitalize()
    headings = {
        **{key: _capital(name) for key, name in _METRICS.items()},
        "output": mean,
        "output before": f"{mean} before",
        "effect": f"Effect ({figures.effect_scale(finding)[1]})",
        "changed": "Decisions changed",
        "deviation": "Standard deviation",
        "truth": "True label",
        "rows": "Texts tried" if finding.table and "word" in finding.table[0] else "Rows",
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
        **dict.fromkeys((*_SHARES, "wrong elsewhere"), percent),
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
        return f"for {_tried(finding)}, {told(firsts[None])}"
    shown = list(firsts.values())
    told_of = [f"{_where(record['group'])}, {told(record)}" for record in shown]
    ranked = sorted((r[key], at) for at, r in enumerate(shown) if r.get(key) is not None)
    if len(shown) <= 3:
        return "; ".join(told_of)
    if len(ranked) < 2:
        return f"{told_of[0]}; the table has the other groups"
    highest, lowest = told_of[ranked[-1][1]], told_of[ranked[0][1]]
    return f"{highest}; {lowest}. Those are the highest and the lowest of {len(shown)} groups"


def _where(group: str) -> str:
    return "for all rows" if group == "all rows" else f"where {escape(group)}"


def _tried(finding: Finding) -> str:
    return f"{finding.sampled or 0:,} of " * bool(finding.sampled) + escape(subject(finding))


def _confusion(finding: Finding) -> list[str]:
    lead = f"How the model classes {_tried(finding)}, by their true label"
    if finding.figures.get("partial"):
        return [
            f"{lead}. With so many classes, only the fullest cells are given:",
            records(finding),
        ]
    paragraphs = [f"{lead}:"]
    for group in dict.fromkeys(record.get("group") for record in finding.table):
        own = (record for record in finding.table if record.get("group") == group)
        cells = {(r["truth"], r["predicted"]): r["rows"] for r in own}
        names = list(dict.fromkeys(truth for truth, _ in cells))
        header = [escape(group or "True label"), *(f"Predicted {escape(name)}" for name in names)]
        totals = {a: sum(cells[a, b] for b in names) for a in names}
        right = {a: percent(cells[a, a] / total) if total else "–" for a, total in totals.items()}
        lines = [[escape(a), *(f"{cells[a, b]:,}" for b in names), right[a]] for a in names]
        paragraphs.append(figures.table([*header, "Right"], lines))
        if len(names) == 2 and all(totals.values()):
            yes, no = sorted(names, key=lambda name: name != finding.rival)
            paragraphs.append(
                f"With {class_name(yes)} as the positive class, the false positive rate is "
                f"**{percent(cells[no, yes] / totals[no])}** and the false negative rate is "
                f"**{percent(cells[yes, no] / totals[yes])}**."
            )
    return paragraphs


def _wrong(finding: Finding, wrong: int) -> str:
    rows = finding.sampled or finding.rows or 0
    if rows == 1:
        return f"The model is **{'wrong' if wrong else 'right'}** about {escape(subject(finding))}."
    if wrong == rows:
        return f"The model is wrong on all **{wrong:,}** of these rows."
    share = percent(wrong / rows)
    return f"The model is wrong on **{wrong:,}** of {counted(rows, 'row')} ({share})."


def _class(record: Record) -> str:
    return class_name(record["class"])


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]
