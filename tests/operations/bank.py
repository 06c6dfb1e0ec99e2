"""A table with every style of column, a model of known form, and labels with a planted flaw."""

from functools import cache

import numpy as np
import pandas as pd

from tests import known


@cache
def _rows():
    random, frame = np.random.default_rng(1), known.loans(1200)[["debt", "income", "age", "city"]]
    size = len(frame)
    frame = frame.assign(
        sex=random.choice(["male", "female"], size),
        savings=np.where(random.random(size) < 0.2, np.nan, random.integers(0, 900, size)),
        opened=pd.Timestamp("2019-01-01") + pd.to_timedelta(random.integers(0, 999, size), "D"),
    )
    homes = pd.get_dummies(random.choice(["own", "rent", "free"], size), "housing", dtype=int)
    in_pocket = (frame["city"] == "Hull") & (frame["age"] > 50)
    wrong = random.random(size) < np.where(in_pocket, 0.7, 0.05)
    return frame.join(homes).assign(outcome=known.declined(frame) ^ wrong)


def rows():
    return _rows().copy()


def open_bank(model=known.risk, data=None, **options):
    return known.agent(model, rows() if data is None else data, target="outcome", **options)


bank = cache(open_bank)


def ask(kind, named=(), agent=None, **fields):
    return (agent or bank()).explain(kind, named, **fields)


def found(kind, named=(), agent=None, **fields):
    (finding,) = ask(kind, named, agent, **fields).findings
    return finding


def column(finding, key):
    return [record[key] for record in finding.table]


def where(feature, op, value, join="and"):
    return {"on": "feature", "feature": feature, "op": op, "value": value, "join": join}


def predicted(name, join="and"):
    return {"on": "prediction", "op": "==", "value": name, "join": join}


def change(feature, action, value, percent=False):
    return {"feature": feature, "action": action, "value": value, "percent": percent}


FEMALE, MALE = where("sex", "==", "female"), where("sex", "==", "male")
