"""The rows at one end: of a column, of a class's output, or else of how sure the model is."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mea.errors import MeaError
from mea.explainers.groups.columns import has_order, is_from_model, label_of
from mea.explainers.groups.listing import with_decisions, with_values
from mea.explainers.groups.performance import sureness
from mea.operations import show
from mea.operations.definition import CLASS, ROWS, Example, Method, Operation
from mea.operations.job import Job
from mea.rendering import figures
from mea.rendering.groups import row_table, tried
from mea.request import CONFIDENCE, SCORE, Filter, Request
from mea.words import escape, first_few, listing


class Ranking(show.Shown):
    """`rival` is the class by whose output the rows are ranked, if they are."""

    column: str | None = None


def run(job: Job) -> Ranking:
    job = replace(job, request=_plain(job.request))
    dataset, request, rows, watched = job.dataset, job.request, job.group(), job.named_class()
    if len(request.features) + (watched is not None) > 1:
        raise MeaError("Rows can be ranked by one thing at a time: a column, or a class.")

    def first(keys: pd.Series) -> np.ndarray:
        keys = keys.reset_index(drop=True).dropna()
        ranked = keys.sort_values(ascending=request.order == "lowest", kind="stable")
        return ranked.index.to_numpy()[: job.listed()]

    if request.features:
        (name,) = request.features
        if not has_order(dataset, name) or rows.column(name).isna().all():
            raise MeaError(f"{label_of(dataset, name)} holds no amounts to rank those rows by.")
        ends = replace(rows, positions=rows.positions[first(rows.column(name))])
        decided = with_decisions(ends, np.arange(len(ends.sample)))
        lines = [
            line.model_copy(update=more.model_dump(exclude_unset=True))
            for line, more in zip(with_values(ends, [name]), decided, strict=False)
        ]
        ran, column = is_from_model(dataset, name), label_of(dataset, name)
        return job.result(Ranking, [rows], ran=ran, lines=lines, column=column)
    if dataset.classifier.rule.unit == "label":
        raise MeaError("This model gives only its decisions, so no row is surer than another.")
    keys = sureness(rows) if watched is None else rows.outputs[:, watched]
    lines = with_decisions(rows, first(pd.Series(keys)), watched)
    rival = None if watched is None else dataset.classifier.names[watched]
    return job.result(Ranking, [rows], ran=True, lines=lines, rival=rival)


def _plain(request: Request) -> Request:
    """A class beside the score says whose score it is, and beside confidence, which decisions."""
    if not (watched := request.assumed or request.against):
        return request
    plain: dict[str, Any] = {"assumed": watched, "against": None}
    if request.features in ([SCORE], [f"{SCORE}:{watched}"]):
        plain["features"] = []
    elif request.features == [CONFIDENCE]:
        decided = Filter(on="prediction", op="==", value=watched)
        plain |= {"features": [], "filters": [*request.filters, decided]}
    return request.model_copy(update=plain)


def word(result: Ranking, request: Request) -> list[str]:
    end = "lowest" if request.order == "lowest" else "highest"
    if result.column or result.rival:
        key = escape(result.column or "") or figures.measure(result, result.rival)
        which = f"with the {end} {key.removeprefix('the ')}"
    else:
        which = f"of which the model is {'least' if end == 'lowest' else 'most'} sure"
    ids = listing(first_few([f"**{escape(str(line.row))}**" for line in result.lines], 10))
    lead = f"the {len(result.lines)} {which} are rows {ids}"
    if len(result.lines) == 1:
        lead = f"the one {which} is row {ids}"
    paragraphs = [f"Of {tried(result)}, {lead}.", row_table(result, result.lines)]
    if result.unit != "label":
        whose = figures.class_name(result.rival or "each row's own decision")
        paragraphs.append(f"The {result.unit} in the last column is that of {whose}.")
    return paragraphs


def read_as(request: Request, parts: str) -> str:
    is_low, watched = request.order == "lowest", request.assumed or request.against
    if parts and _plain(request).features:
        return f"the {'lowest' if is_low else 'highest'} values of {parts}"
    what = f"likely to be {watched}" if watched else "clear decisions"
    if watched and request.features == [CONFIDENCE]:
        what = f"clear decisions of {watched}"
    return f"the {'least' if is_low else 'most'} {what}"


OPERATION = Operation(
    name="ranking",
    meaning="the rows at one end of a ranking",
    read_as=read_as,
    needs=["classes"],
    examples=[
        Example("Which {number} rows have the highest {column}?", order="highest"),
        Example("Which {number} rows is the model least sure about?", order="lowest"),
        Example("Which rows are most likely to be {class}?", order="highest"),
        Example("Which {number} rows are least likely to be {class}?", order="lowest"),
        Example("Which decisions is the model surest of?", order="highest"),
        Example("Of the rows with {condition}, which have the lowest {column}?", order="lowest"),
    ],
    methods=[
        Method(
            about="group",
            takes=ROWS | CLASS | {"features", "top", "order", "changes"},
            result=Ranking,
            run=run,
            word=word,
            follow_ups=show.follow_ups,
        )
    ],
    prominence=17,
    lists=True,
)
