"""Small datasets to ask about, and a short way to write what a question should be read as."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from PIL import Image

from mea.inputs.image.dataset import Images
from mea.inputs.tabular.dataset import Table
from mea.inputs.text.dataset import Texts
from mea.limits import Limits
from mea.request import Request
from mea.router import Router


def undecided(classes):
    """The router never runs the model, so any will do."""
    return lambda inputs: np.full((len(inputs), classes), 1 / classes)


def table(frame, **options):
    return Table(undecided(2), frame, limits=Limits(), **options)


def texts(columns, class_names, limits=None):
    frame = pd.DataFrame({name: ["boring film", "fine film"] * 10 for name in columns})
    options = {"text_columns": columns, "class_names": class_names, "limits": limits or Limits()}
    return Texts(undecided(len(class_names)), frame.assign(stars=range(20)), **options)


def images(class_names):
    """The router opens no picture, so the folder need not outlast the first try of the model."""
    frame = pd.DataFrame({"path": ["a.png"] * 20, "stars": range(20)})
    options = {"image_column": "path", "class_names": class_names, "limits": Limits()}
    with TemporaryDirectory() as folder:
        Image.new("RGB", (16, 16)).save(Path(folder, "a.png"))
        return Images(undecided(len(class_names)), frame, folder=Path(folder), **options)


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


def recidivism():
    """Made-up rows under the columns of a COMPAS table, with no descriptions."""
    draw, size = np.random.default_rng(0), 500
    felony = draw.integers(0, 2, size)
    frame = pd.DataFrame(
        {
            "Age": draw.integers(18, 70, size),
            "NumberOfPriorCrimes": draw.poisson(3, size),
            "MonthsServed": draw.integers(0, 30, size),
            "Felony": felony,
            "Misdemeanor": 1 - felony,
            "Woman": draw.integers(0, 2, size),
            "Race": draw.choice(["African-American", "Caucasian", "Hispanic", "Other"], size),
            "y": draw.integers(0, 2, size),
        }
    )
    classes = {0: "likely to commit a crime", 1: "unlikely to commit a crime"}
    return table(frame, target="y", class_names=classes)


def churn():
    """Made-up rows under the columns of a telephone company's table, with no descriptions."""
    draw, size = np.random.default_rng(0), 500
    frame = pd.DataFrame(
        {
            "gender": draw.choice(["Male", "Female"], size),
            "SeniorCitizen": draw.integers(0, 2, size),
            "Dependents": draw.choice(["Yes", "No"], size),
            "tenure_months": draw.integers(0, 73, size),
            "InternetService": draw.choice(["DSL", "Fiber optic", "No"], size),
            "TechSupport": draw.choice(["Yes", "No"], size),
            "Contract": draw.choice(["Month-to-month", "One year", "Two year"], size),
            "PaymentMethod": draw.choice(
                ["Electronic check", "Bank transfer", "Credit card"], size
            ),
            "MonthlyCharges": draw.uniform(18, 120, size).round(2),
            "Churn": draw.integers(0, 2, size),
        }
    )
    return table(frame, target="Churn", class_names={0: "stay", 1: "churn"})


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
