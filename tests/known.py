"""Small models whose true explanations are known."""

import numpy as np
import pandas as pd
from scipy.special import expit

import mea
from mea.models.budget import Budget

CLASSES = {0: "approved", 1: "declined"}


def loans(rows=400):
    """Eight columns, of which `risk` reads debt, then income, then a little of age."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "debt": random.normal(20, 5, rows).round(1),
            "income": random.normal(50, 10, rows).round(),
            "age": random.integers(20, 70, rows),
            "city": random.choice(["Leeds", "York", "Hull"], rows),
            **{name: random.normal(size=rows).round(2) for name in ("n1", "n2", "n3", "n4")},
        }
    )
    frame.loc[12, ["debt", "income", "age"]] = [27.0, 42.0, 45]
    frame.loc[13, ["debt", "income", "age"]] = [14.0, 58.0, 45]
    return frame


def risk(rows):
    margin = 0.4 * (rows["debt"] - 20) - 0.1 * (rows["income"] - 50) - 0.01 * (rows["age"] - 45)
    return expit(margin.to_numpy(float))


def declined(rows):
    return (risk(rows) > 0.5).astype(int)


def agent(model=risk, data=None, **options):
    options = {"llm": "none", "class_names": CLASSES} | options
    return mea.Agent(model, loans() if data is None else data, **options)


def why(agent, row=12, kind="most_responsible"):
    return agent.explain(kind, rows=[row]).findings[0]


def named(finding):
    return [part.feature or part.text for part in finding.parts]


def case_of(agent, row=12):
    dataset = agent.dataset
    return dataset.case(dataset.ids.position(row), Budget(dataset.limits))


def positions(case, *labels):
    return tuple([part.label for part in case.parts].index(label) for label in labels)
