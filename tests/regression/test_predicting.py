"""A regressor: opening it, naming what it predicts, and its prediction."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

import mea
from mea.operations.answering import charts
from mea.quantity import Quantity, read_description
from mea.request import Change
from tests import known


def test_the_prediction_is_in_the_targets_units_beside_the_typical_one():
    agent = known.valuer()
    typical = known.rent(known.flats()).mean()
    answer = agent.explain("predict", rows=[12])
    assert answer.findings[0].value == 1380
    assert answer.findings[0].quantity.typical == pytest.approx(typical)
    assert answer.text == (
        f"The predicted monthly rent for row 12 is **1,380 euros**, which is "
        f"{1380 - round(typical)} euros above the typical prediction of {typical:.0f} euros."
    )
    assert charts(answer)
    assert np.array_equal(agent.dataset.true_values, known.flats().rent)


def test_a_what_if_is_set_against_the_row_as_it_is():
    smaller = Change(feature="area", action="decrease", value=10)
    text = known.valuer().explain("predict", rows=[12], changes=[smaller]).text
    assert "is then **1,280 euros**, which is 100 euros below the 1,380 euros" in text


def test_an_estimator_says_that_it_is_a_regressor():
    data = known.flats().drop(columns="city")
    model = LinearRegression().fit(data.drop(columns="rent"), data.rent)
    assert mea.Agent(model, data, target="rent", llm="none").dataset.is_regression


@pytest.mark.parametrize(
    ("description", "label", "shown"),
    [
        (None, "sale price", "−1,234.5"),
        ("Sale price ($)", "sale price", "−$1,234.5"),
        ("The rent, in £ per month.", "rent", "−£1,234.5 per month"),
        ("length of stay in days", "length of stay", "−1,234.5 days"),
        ("house price in Boston", "house price in Boston", "−1,234.5"),
        ("price in Boston in thousands of dollars", "price in Boston", "−1,234.5 thousand dollars"),
        ("price (before tax)", "price (before tax)", "−1,234.5"),
        ("HbA1c [%]", "HbA1c", "−1,234.5%"),
        ("value, in $100,000s", "value", "−1,234.5 × $100,000"),
    ],
)
def test_units_are_read_from_the_description(description, label, shown):
    found, units = read_description("sale_price", description)
    quantity = Quantity(name="", label=found, units=units, typical=0, spread=50, rows=1)
    assert (found, quantity.show(-1234.54)) == (label, shown)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threshold": 0.5}, "threshold is for a classifier"),
        ({"class_names": ["cheap", "dear"]}, "class_names is for a classifier"),
        ({"favourable": "cheap"}, "favourable is 'high' or 'low'"),
        ({"output": None}, "pass output='value'"),
        ({"model": lambda rows: np.full(len(rows), np.inf)}, "NaN or infinity"),
        ({"model": lambda rows: [None] * len(rows)}, "NaN or infinity"),
        ({"model": lambda rows: rows.city}, "A regressor returns a number"),
    ],
)
def test_what_does_not_fit_a_regressor_is_refused(options, message):
    with pytest.raises(mea.MeaError, match=message):
        known.valuer(**options)


def test_what_does_not_apply_says_so_and_is_not_offered():
    agent = known.valuer()
    with pytest.raises(mea.MeaError, match="does not apply to this model, which predicts a number"):
        agent.explain("letter", rows=[12])
    offered = {choice.request.operations[0] for choice in agent.explain("help").follow_ups}
    assert offered and not offered & {"letter", "threshold"}
    with pytest.raises(mea.MeaError, match="no value to reach"):
        known.agent().explain("flip", rows=[12], goal={"at_least": 20})
