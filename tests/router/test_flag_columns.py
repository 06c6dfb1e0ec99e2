"""A table of 0/1 columns, some each other's opposites and one named like the outcome."""

import numpy as np
import pandas as pd
import pytest

from tests.known import agent

FLAGS = ["man", "woman", "felony", "recidivated"]
DATA = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (50, 4)), columns=FLAGS)
AGENT = agent(lambda rows: rows.age / 100, DATA.assign(age=range(18, 68)), class_names=None)


@pytest.mark.parametrize(
    ("question", "filters"),
    [
        ("Show women who have not committed a felony", [("woman", "==", 1), ("felony", "==", 0)]),
        ("How many people in the data are over 30?", [("age", ">", 30)]),
        ("What is the likelihood of recidivism for row 10?", []),
        ("What do you predict for men in the future?", [("man", "==", 1)]),
    ],
)
def test_conditions(question, filters):
    request = AGENT.understand(question)
    assert request.unclear is None
    assert [(each.feature, each.op, each.value) for each in request.filters] == filters
