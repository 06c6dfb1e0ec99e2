"""The rows at one end: of a column, of a class's output, or else of how sure the model is."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mea.errors import MeaError
from mea.explainers.groups.columns import has_order, holds_values, is_from_model, label_of
from mea.explainers.groups.listing import with_decisions, with_values
from mea.explainers.groups.performance import sureness
from mea.operations import show
from mea.operations.definition import CLASS, ROWS, Example, Method, Operation
from mea.operations.job import Job
from mea.rendering import figures
from mea.rendering.groups import row_table, tried
from mea.request import CONFIDENCE, ERROR, LOW, RESIDUAL, SCORE, Bracket, Filter, Request
from mea.words import escape, first_few, listing


class Ranking(show.Shown):
    """`rival` is the class by whose output the rows are ranked, if they are."""

    column: str | None = None
    is_lowest: bool | None = None
    """For a column. Answers that were saved without it go by the request's `order`."""


def run(job: Job) -> Ranking:
    plain = _of_values if job.dataset.is_regression else _plain
    job = replace(job, request=plain(job.request))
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
        is_listed = holds_values(dataset, name) or name in (RESIDUAL, ERROR)
        lines = [
            line.model_copy(update=more.model_dump(exclude_unset=True))
            for line, more in zip(
                with_values(ends, [] if is_listed else [name]), decided, strict=False
            )
        ]
        ran, column = is_from_model(dataset, name), label_of(dataset, name)
        is_lowest = request.order == "lowest"
        return job.result(Ranking, [rows], ran=ran, lines=lines, column=column, is_lowest=is_lowest)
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


def _of_values(request: Request) -> Request:
    """The rows that are most "low" are those with the lowest predictions."""
    side = request.assumed or request.against
    if not side and not request.features:
        raise MeaError(
            "This model predicts a number, and does not say how sure it is. Ask for its highest or "
            "lowest predictions, or for its largest errors."
        )
    plain: dict[str, Any] = {"assumed": None, "against": None}
    if not request.features:
        plain |= {"features": [SCORE], "order": "lowest" if _is_lowest(request) else "highest"}
    elif side and request.features == [SCORE]:
        plain["order"] = request.order or ("lowest" if side == LOW else "highest")
    elif side:
        of_side = Filter(on="prediction", op="==", value=side)
        plain["filters"] = (
            [Bracket(filters=request.filters), of_side] if request.filters else [of_side]
        )
    return request.model_copy(update=plain)


def _is_lowest(request: Request) -> bool:
    """Nobody asks for the least low, so "low" with "lowest" says one thing twice."""
    return request.order == "lowest" or (request.assumed or request.against) == LOW


def word(result: Ranking, request: Request) -> list[str]:
    is_lowest = request.order == "lowest" if result.is_lowest is None else result.is_lowest
    end = "lowest" if is_lowest else "highest"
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
    if result.unit not in ("label", "value"):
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


def read_as_for_values(request: Request, parts: str) -> str | None:
    side = request.assumed or request.against
    if parts and side and request.features != [SCORE]:
        return f"{read_as(request, parts)} among the {side} predictions"
    if not side:
        return None
    return f"the {_of_values(request).order} predictions"


OPERATION = Operation(
    name="ranking",
    meaning="the rows at one end of a ranking",
    read_as=read_as,
    read_as_for_values=read_as_for_values,
    examples=[
        Example("Which {number} rows have the highest {column}?", order="highest"),
        Example(
            "Which {number} rows is the model least sure about?", needs=["classes"], order="lowest"
        ),
        Example("Which rows are most likely to be {class}?", order="highest"),
        Example("Which {number} rows are least likely to be {class}?", order="lowest"),
        Example("Which decisions is the model surest of?", needs=["classes"], order="highest"),
        Example(
            "Which {number} rows have the highest predictions?",
            needs=["values"],
            features=[SCORE],
            order="highest",
        ),
        Example(
            "Which rows get the lowest predictions?",
            needs=["values"],
            features=[SCORE],
            order="lowest",
        ),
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
