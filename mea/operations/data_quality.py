"""What is wrong with the data itself."""

from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel

from mea.errors import MeaError
from mea.explainers.groups.columns import column_names, column_of
from mea.explainers.groups.listing import RowLine, with_decisions
from mea.explainers.groups.performance import surest_mistakes
from mea.explainers.groups.selection import Rows
from mea.inputs.tabular.background import is_quantity
from mea.inputs.tabular.dataset import Table
from mea.metrics.rate import Rate
from mea.operations.definition import Example, Method, Operation
from mea.operations.flags import Flag, Flagging
from mea.operations.job import Job
from mea.rendering import charts, figures
from mea.rendering.groups import about, row_table, tabulate
from mea.request import OUTCOME, Choice, Request, RowId
from mea.results import Line
from mea.words import cell, count, escape, first_few, listing, percent, sentences

_MOST_PICTURES, _MOST_LEVELS, _MOST_PROBLEMS = 500, 1000, 15
_FEWEST = 30  # Among fewer rows, a column may well be constant.
_MUCH_MISSING, _MANY_REPEATS = 0.2, 0.05
_BY_CHANCE = 0.001  # With no more repeats than this once its columns are shuffled, a row is unique.

Fault = Literal[
    "missing", "infinite", "constant", "spellings", "duplicates", "conflicts", "unusable"
]
_FAULTS: dict[Fault, str] = {
    "missing": "missing values",
    "infinite": "infinite values",
    "constant": "the same value throughout",
    "spellings": "values that differ only in case or spaces",
    "duplicates": "repeats of another row’s input",
    "conflicts": "equal inputs with different labels",
    "unusable": "rows that the model cannot take",
}


class Problem(BaseModel):
    fault: Fault
    column: str | None = None
    rate: Rate
    example: str | None = None
    is_serious: bool = False

    def __str__(self) -> str:
        return _FAULTS[self.fault] + (f" in {self.column}" if self.column else "")


class Suspect(Line):
    """A label that the model confidently contradicts. `output` is for the labelled class."""

    row: RowId
    true_label: str
    predicted: str
    output: float


class Quality(Flagging):
    lines: list[Suspect] | list[RowLine]
    """For a regressor, the rows on which it is furthest off."""
    problems: list[Problem]

    def flags(self) -> list[Flag]:
        flags = []
        for fault, name in _FAULTS.items():
            if not (own := [p for p in self.problems if p.fault == fault and p.is_serious]):
                continue
            columns = [each.column for each in own if each.column]
            where = f" in {listing(first_few(columns, 5))}" if columns else ""
            worst = own[0]
            question = Choice(
                label="What is in the data?", request=Request(operations=["describe"])
            )
            if columns:
                request = Request(operations=["statistic"], features=columns[:1])
                question = Choice(label=f"How is {columns[0]} distributed?", request=request)
            flags.append(
                Flag(
                    kind="data_quality",
                    features=columns,
                    text=f"The data has {name}{where}.",
                    severity="medium" if fault == "unusable" else "low",
                    evidence=sentences(
                        f"{worst.column or 'The data'} has this in {worst.rate.events:,} of "
                        f"{count(worst.rate.rows, 'row')}.",
                        worst.example,
                    ),
                    question=question,
                )
            )
        return flags


def run(job: Job) -> Quality:
    dataset, rows, named, only = job.dataset, job.group(), job.request.features, job.request.check
    is_picture = dataset.input_kind == "image"
    names = [n for n in column_names(dataset) if not (is_picture and n in dataset.input_columns)]
    columns = [] if only in ("duplicates", "labels") else named or names
    problems = [each for name in columns for each in _in_column(rows, name)]
    problems = [each for each in problems if only in (None, each.fault)]
    if only == "duplicates" or not (only or named):
        problems += _repeats(rows, named)
    if (unusable := dataset.base.unusable) and not (only or named or job.request.filters):
        rate = Rate(events=len(unusable), rows=len(dataset.base.frame))
        first = unusable[min(unusable)]
        problems.append(Problem(fault="unusable", rate=rate, example=first, is_serious=True))
    problems.sort(key=lambda each: (not each.is_serious, -each.rate.share))
    lines, notes = _labels_to_check(job, rows)
    if is_picture and only in (None, "duplicates") and not named and rows.size > _MOST_PICTURES:
        notes.append(f"Duplicates were sought among a random {_MOST_PICTURES} of the pictures.")
    return job.result(Quality, [rows], notes=notes, lines=lines, problems=problems, only=only)


def _labels_to_check(job: Job, rows: Rows) -> tuple[list[Suspect] | list[RowLine], list[str]]:
    """With any notes on them."""
    dataset, named, only = job.dataset, job.request.features, job.request.check
    is_asked = not named or any(rows.column(name).name == dataset.target for name in named)
    if only != "labels" and (only or not is_asked):
        return [], []
    if not dataset.has_truth or dataset.classifier.rule.unit == "label":
        why = "that takes true labels and the model's outputs"
        if only:
            raise MeaError(f"I cannot look for suspect labels: {why}.")
        return [], [f"Suspect labels were not sought: {why}."]
    lines = _suspects(rows.labelled(), job.listed())
    if len(rows.sample) == rows.size:
        return lines, []
    return lines, [f"Suspect labels were sought among a random {len(rows.sample):,} of the rows."]


def _in_column(rows: Rows, name: str) -> Iterator[Problem]:
    """A fault is serious only where the model reads it."""
    dataset, values = rows.dataset, rows.column(name)
    is_read = not dataset.is_unread(name)
    codes, levels = pd.factorize(values)
    texts = pd.Series(
        [each if isinstance(each, str) else None for each in levels.tolist()], dtype="str"
    )
    plain = texts.str.strip().str.casefold()
    missing = Rate.of((codes < 0) | np.isin(codes, np.flatnonzero(plain == "")))
    if missing.events:
        is_serious = is_read and missing.share >= _MUCH_MISSING
        yield Problem(fault="missing", column=name, rate=missing, is_serious=is_serious)
    if is_quantity(values) and (infinite := np.isinf(values.to_numpy(float, na_value=0))).any():
        yield Problem(fault="infinite", column=name, rate=Rate.of(infinite), is_serious=is_read)
    if len(levels) == 1 and not missing.events and len(values) > 1:
        yield Problem(
            fault="constant",
            column=name,
            rate=Rate.of(codes == 0),
            example=f"It is always {cell(levels[0])}.",
            is_serious=is_read and len(values) >= _FEWEST,
        )
    alike = np.flatnonzero(plain.duplicated(keep=False) & plain.notna() & (plain != ""))
    if len(alike) and len(levels) <= _MOST_LEVELS and name not in dataset.text_columns:
        one, other = texts[plain == plain[alike[0]]].head(2)
        yield Problem(
            fault="spellings",
            column=name,
            rate=Rate.of(np.isin(codes, alike)),
            example=f"It has both “{cell(one)}” and “{cell(other)}”.",
            is_serious=is_read,
        )


def _repeats(rows: Rows, named: Sequence[str]) -> list[Problem]:
    """Of the `named` columns or, with none, of the model's whole input."""
    dataset, positions = rows.dataset, rows.positions
    if named:
        codes = pd.DataFrame({name: pd.factorize(rows.column(name))[0] for name in named})
        is_unique = False
    elif isinstance(dataset, Table):
        inputs = dataset.inputs(positions)
        codes = pd.DataFrame({at: part.encode(inputs) for at, part in enumerate(dataset.groups)})
        random = np.random.default_rng(0)
        shuffled = pd.DataFrame(random.permuted(codes.to_numpy(), axis=0))
        is_unique = shuffled.duplicated().mean() <= _BY_CHANCE
    elif dataset.input_kind == "text":
        codes, is_unique = pd.DataFrame(dataset.inputs(positions)), True
    else:
        positions, is_unique = positions[:_MOST_PICTURES], True
        photos = (dataset.inputs(positions[at : at + 1])[0] for at in range(len(positions)))
        codes = pd.DataFrame([hash(photo.tobytes()) for photo in photos])
    keys = pd.util.hash_pandas_object(codes, index=False)
    repeats = Rate.of(keys.duplicated().to_numpy())
    if not repeats.events:
        return []
    first, second = positions[keys == keys[keys.duplicated()].iloc[0]][:2]
    ids = dataset.ids.values
    found = [
        Problem(
            fault="duplicates",
            rate=repeats,
            example=f"Rows {ids[first]} and {ids[second]} are the same.",
            is_serious=is_unique and repeats.share >= _MANY_REPEATS and repeats.rows >= _FEWEST,
        )
    ]
    if dataset.has_truth and not named:
        truth = column_of(dataset, OUTCOME).iloc[positions].reset_index(drop=True)
        labels = truth.groupby(keys).transform("nunique")
        if (conflicts := Rate.of(labels.to_numpy() > 1)).events:
            found.append(Problem(fault="conflicts", rate=conflicts))
    return found


def _suspects(rows: Rows, most: int) -> list[Suspect] | list[RowLine]:
    if rows.dataset.is_regression:
        return with_decisions(rows, surest_mistakes(rows)[:most])
    dataset, truth, decisions = rows.dataset, rows.truth, rows.decisions
    return [
        Suspect(
            row=dataset.ids.values[rows.sample[at]],
            true_label=dataset.outcome_names[truth[at]],
            predicted=dataset.classifier.names[decisions[at]],
            output=float(rows.outputs[at, truth[at]]),
        )
        for at in surest_mistakes(rows)[:most]
    ]


def word(result: Quality, request: Request) -> list[str]:
    if result.only == "labels":
        return _word_labels(result)
    if result.only == "duplicates":
        return [_word_duplicates(result, request)]
    problems = result.problems
    sought = "missing or infinite values, constant columns or stray spellings"
    if request.features:
        lead = f"In {about(result)}, {escape(listing(request.features))} has **no** {sought}."
    else:
        lead = f"I found **no** duplicates, {sought} in {about(result)}."
    if problems:
        named = listing(first_few([escape(str(each)) for each in problems], 3))
        lead = f"In {about(result)} I found **{count(len(problems), 'problem')}**: {named}."
    if result.only:
        lead = _word_columns(result, request)
    shown = [
        [escape(str(each)), f"{each.rate.events:,} of {each.rate.rows:,}", percent(each.rate.share)]
        for each in problems[:_MOST_PROBLEMS]
    ]
    more = f"The table has the first {len(shown)}." if len(problems) > len(shown) else None
    paragraphs = [sentences(lead, more)]
    if shown:
        examples = (
            escape(f"{each.column or ''}: {each.example}".lstrip(": "))
            for each in problems
            if each.example
        )
        paragraphs += [
            figures.table(["Problem", "Rows", "Share"], shown),
            " ".join([*examples][:3]),
        ]
    if result.lines:
        paragraphs += [
            "These labels are the first to check, since the model contradicts them most firmly. "
            "It may be the model that is wrong.",
            _suspects_table(result),
        ]
    return paragraphs


def _word_columns(result: Quality, request: Request) -> str:
    """Which have missing values, or are constant."""
    problems, is_missing = result.problems, result.only == "missing"
    has, have = (
        ("has missing values", "have missing values")
        if is_missing
        else ("is constant", "are constant")
    )
    if not problems and len(request.features) == 1:
        lacks = "has **no** missing values" if is_missing else "is **not** constant"
        return f"In {about(result)}, {escape(request.features[0])} {lacks}."
    if not problems:
        which = (
            f"None** of {escape(listing(request.features))}" if request.features else "No column**"
        )
        return f"**{which} {has} in {about(result)}."
    named = [
        f"**{escape(str(each.column))}**"
        + (f" ({count(each.rate.events, 'row')})" if is_missing else "")
        for each in problems
    ]
    if len(named) == 1:
        return f"In {about(result)}, {'' if request.features else 'only '}{named[0]} {has}."
    return f"In {about(result)}, **{len(named):,} columns** {have}: {listing(first_few(named, 5))}."


def _word_duplicates(result: Quality, request: Request) -> str:
    found = {each.fault: each for each in result.problems}
    what = f"another row’s {escape(listing(request.features)) or 'input'}"
    if not (repeats := found.get("duplicates")):
        return f"There are **no duplicates**: none of {about(result)} repeats {what}."
    rate = repeats.rate
    told = [
        f"Of {about(result)}, **{rate.events:,}** ({percent(rate.share)}) "
        f"{'repeats' if rate.events == 1 else 'repeat'} {what}."
    ]
    if not request.features:
        told.append(escape(repeats.example or ""))
    if conflicts := found.get("conflicts"):
        told.append(f"In {conflicts.rate.events:,} rows, equal inputs have different labels.")
    return sentences(*told)


def _word_labels(result: Quality) -> list[str]:
    if not result.lines:
        return [
            f"The model contradicts **no label** in {about(result)}, so I have none to suspect."
        ]
    ids = listing(first_few([f"**{escape(str(line.row))}**" for line in result.lines], 10))
    which = (
        "labels to check first are those of rows"
        if result.lines[1:]
        else "label to check first is that of row"
    )
    return [
        f"In {about(result)}, the {which} {ids}, which the model contradicts most firmly. It may "
        "be the model that is wrong.",
        _suspects_table(result),
    ]


def _suspects_table(result: Quality) -> str:
    if rows := [line for line in result.lines if isinstance(line, RowLine)]:
        return row_table(result, rows)
    columns = {
        "Row": lambda line: str(line.row),
        "Label": lambda line: line.true_label,
        "Predicted": lambda line: line.predicted,
        f"Its {result.unit} for the label": lambda line: figures.output(result, line.output),
    }
    return tabulate(result.lines, columns)


def chart(result: Quality) -> "charts.Figure | None":
    bars = [(str(each), each.rate.share) for each in result.problems[:_MOST_PROBLEMS]]
    return charts.shares("Rows with each problem", bars)


OPERATION = Operation(
    name="data_quality",
    meaning="the quality of the data",
    examples=[
        Example("Are there problems with the data?"),
        Example("Which columns have missing values?", only="table"),
        Example("Are any rows duplicated?"),
        Example("Is {column} clean?"),
        Example("Which {number} labels are most likely to be wrong?", needs=["labels"]),
        Example("How clean are the rows with {condition}?"),
    ],
    methods=[
        Method(
            about="group",
            takes={"filters", "features", "top", "check"},
            checks=["missing", "duplicates", "constant", "labels"],
            result=Quality,
            run=run,
            word=word,
            chart=chart,
        )
    ],
    lists=True,
    prominence=5,
)
