"""Small datasets to ask about, and a short way to write what a question should be read as."""

from functools import cache
from types import SimpleNamespace

import numpy as np
import pandas as pd

from mea.agents.router import Router
from mea.limits import Limits
from mea.models.row_ids import RowIds
from mea.models.table import Table
from mea.request import Request


def table(frame, **options):
    """The router never runs the model, so any will do."""
    return Table(lambda rows: np.full((len(rows), 2), 0.5), frame, limits=Limits(), **options)


def media(kind, columns, class_names, limits=None):
    """All that the router reads of a dataset of texts or images."""
    frame = pd.DataFrame({name: ["boring film", "fine film"] * 10 for name in columns})
    return SimpleNamespace(
        input_kind=kind,
        input_columns=columns,
        frame=frame.assign(stars=range(20)),
        ids=RowIds(frame.index),
        shuffled=np.arange(20),
        target=None,
        id_column=None,
        descriptions={},
        limits=limits or Limits(),
        classifier=SimpleNamespace(names=class_names, classes=list(range(len(class_names)))),
    )


@cache
def loans():
    """A table with every style of column."""
    draw, size = np.random.default_rng(0), 200
    frame = pd.DataFrame(
        {
            "Age": draw.integers(18, 80, size),
            "Gender": draw.choice(["M", "F"], size),
            "LoanAmount": draw.integers(500, 20_000, size),
            "dur": draw.integers(6, 72, size),
            "annual_income": np.where(draw.random(size) < 0.1, np.nan, draw.normal(5e4, 1e4, size)),
            "children": draw.integers(0, 4, size),
            "purpose": draw.choice(["new car", "used car", "furniture", "business"], size),
            "HasGuarantor": draw.integers(0, 2, size),
            "is_student": draw.random(size) < 0.3,
            "smoker": draw.choice(["yes", "no"], size),
            "area": draw.integers(1, 4, size),
            "opened": pd.Timestamp("2019-01-01")
            + pd.to_timedelta(draw.integers(0, 999, size), "D"),
            "risk": draw.integers(0, 2, size),
        }
    )
    housing = pd.get_dummies(
        draw.choice(["own", "rent", "free"], size), prefix="housing", dtype=int
    )
    return Router(
        table(
            frame.join(housing),
            target="risk",
            class_names={0: "approved", 1: "declined"},
            descriptions={
                "dur": "loan duration in months",
                "area": "Where they live: 1 = rural, 2 = suburban, 3 = urban",
            },
        )
    )


def brief(request: Request) -> str:
    """Operations; rows; filters; changes."""
    signs = {"set": "=", "increase": "+", "decrease": "-"}
    changes = [f"{c.feature}{signs[c.action]}{c.value}{'%' * c.percent}" for c in request.changes]
    parts = [
        " ".join(request.operations),
        " ".join(map(str, request.row_ids)),
        conditions(request.filters),
        " ".join(changes),
    ]
    return "; ".join(parts).rstrip("; ")


def conditions(filters) -> str:
    each = [f" {'&|'[f.join == 'or']} {f.feature or f.on}{f.op}{f.value}" for f in filters]
    return "".join(each)[3:]
