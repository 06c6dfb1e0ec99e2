"""A small loan model's SHAP table, and a model whose true explanation is known."""

import numpy as np
import pandas as pd

from mea.agents.narrative import Brief
from mea.agents.narrative.facts import Facts, features_of
from mea.agents.narrative.loop import Loop
from mea.inputs.tabular.dataset import Table
from mea.limits import Limits
from mea.models.budget import Budget
from mea.progress import Progress

TABLE = [
    {"feature": "dur", "shap_value": 0.21, "value": 48, "average": 20.8},
    {"feature": "income", "shap_value": -0.12, "value": 3150.5, "average": 2400.0},
    {"feature": "housing", "shap_value": 0.07, "value": "rent", "average": "own"},
    {"feature": "age", "shap_value": 0.04, "value": 23, "average": 35.5},
    {"feature": "savings", "shap_value": 0.01, "value": 120, "average": 900.0},
]
DESCRIPTIONS = {"dur": "loan duration in months", "age": "Age in years"}
KNOWN = {
    "descriptions": DESCRIPTIONS,
    "positive_class": "declined",
    "predicted": "declined",
    "probability": 0.72,
}
FACTS = Facts(features_of(TABLE, DESCRIPTIONS), 4, "declined", ["approved"], "declined", 0.72)

# In a writer's own words, not those of the table's sentences.
GOOD = (
    "The model predicted “declined” with a probability of 72%. "
    "The most important factor was the loan duration of 48 months, which is longer than the "
    "average of 21 months and increased the probability by 21 points. "
    "The applicant's income of 3,150.5, however, reduced the probability. "
    "Housing is recorded as “rent”, which made “declined” more likely. "
    "Finally, their age of 23 years pushed the prediction towards “declined”. "
    "Overall, loan duration, housing and age outweighed income."
)
REVERSED = GOOD.replace("reduced", "raised")


def tell(backbone=None, facts=FACTS, readers=(), progress=None, **brief):
    loop = Loop(facts, backbone, Brief(**brief), progress or Progress(), Limits(), readers)
    return loop.run(), loop.fallback


def loans(rows=200):
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "dur": random.integers(6, 60, rows),
            "income": random.normal(2400, 500, rows).round(1),
            "housing": random.choice(["own", "own", "rent"], rows),
            "noise": random.normal(size=rows),
        }
    )


def risk(frame):
    """Additive, and against common sense: a higher income is a higher risk."""
    rents = (frame["housing"] == "rent").to_numpy(float)
    p = 0.008 * frame["dur"].to_numpy(float) + frame["income"].to_numpy(float) / 12_000 + rents / 9
    return np.column_stack([1 - p, p])


def row_of(model=risk, frame=None, position=0, progress=None, limits=None, **settings):
    limits, frame = limits or Limits(), loans() if frame is None else frame
    settings.setdefault("class_names", {0: "approved", 1: "declined"})
    return Table(model, frame, limits=limits, **settings).case(position, Budget(limits, progress))
