import numpy as np
import pandas as pd
import pytest

import mea
from mea.errors import MeaError
from mea.inputs.source import open_dataset
from mea.limits import Limits

RANDOM = np.random.default_rng(0)
DATA = pd.DataFrame(
    {"debt": RANDOM.integers(0, 100, 200), "savings": RANDOM.choice(["low", "mid", "high"], 200)}
)


def model(rows):
    return ((rows.debt > 50) & (rows.savings == "low")).to_numpy(float)


def table(**options):
    return open_dataset(model, DATA, limits=Limits(), **options)


def test_a_reason_code_is_found_by_value_or_way():
    codes = {"Debt": {"high": "Too much debt", "missing": "No record"}, "savings": {"low": "Few"}}
    code = table(reason_codes=codes).reason_code
    assert code("debt", "80", "high") == "Too much debt"
    assert code("debt", "not recorded") == "No record"
    assert code("savings", "low") == "Few"
    assert code("debt", "3", "low") is code("savings", "mid") is None
    assert table(reason_codes={"debt": "Debt"}).reason_code("debt", "3", "low") == "Debt"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"allowed": {"saving": ["low"]}}, "Did you mean 'savings'"),
        ({"allowed": {"savings": ["hihg"]}}, "Did you mean 'high'"),
        ({"allowed": ["savings"]}, "should be a dict"),
        ({"reason_codes": {"dept": "x"}}, "Did you mean 'debt'"),
        ({"reason_codes": {"debt": {"hihg": "x"}}}, "Did you mean 'high'"),
        ({"reason_codes": {"debt": 3}}, "should be some words"),
    ],
)
def test_unknown_names_are_refused_at_the_start(options, message):
    with pytest.raises(MeaError, match=message):
        table(**options)


def test_a_flip_keeps_to_allowed_protected_and_the_question():
    row = int(model(DATA).argmax())
    agent = mea.Agent(model, DATA, llm="none", allowed={"savings": ["high"]}, protected=["debt"])
    assert agent.explain("flip", row).findings[0].options == [{"savings": "high"}]
