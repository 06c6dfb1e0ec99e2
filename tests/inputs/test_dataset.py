import numpy as np
import pandas as pd
import pytest

import mea
from mea.inputs.row_ids import RowIds
from mea.models.budget import Budget


def loans(rows, seed=0):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {"debt": random.integers(0, 100, rows), "age": random.integers(18, 80, rows)}
    )


def risk(rows):
    return rows["debt"].to_numpy() / 101


def test_other_rows_are_explained_against_the_same_background_with_no_new_trial():
    calls = []
    base = mea.Agent(lambda rows: calls.append(1) or risk(rows), loans(200), llm="none").dataset
    calls.clear()
    other = base.with_rows(pd.DataFrame({"debt": [100, 99], "age": [900, 901]}, index=[3, 700]))
    assert not calls
    assert [other.ids.position(row) for row in (3, 700, 4)] == [200, 201, 4]
    case = other.case(201, Budget(base.limits))
    assert case.row_id == 700
    assert case.before[1] == pytest.approx(99 / 101)
    assert case.background is base.background
    assert other.survey(Budget(base.limits))[0].max() < 200
    assert len(base.frame) == 200


def test_budgeted_calls_go_through_a_predictor_and_the_original_is_left_alone():
    base, sizes = mea.Agent(risk, loans(200), llm="none").dataset, []

    def predictor(inputs, budget):
        sizes.append(len(inputs))
        return base.classifier.predict(inputs, budget)

    through = base.with_predictor(predictor).case(5, Budget(base.limits)).before
    assert np.array_equal(through, base.case(5, Budget(base.limits)).before)
    assert sizes == [1]


@pytest.mark.parametrize("typed", ["(5, 2023)", "5, 2023", "5,2023", "[05, '2023']", (5, 2023)])
def test_a_row_of_two_levels_is_found_however_it_is_typed(typed):
    ids = RowIds(pd.MultiIndex.from_product([[4, 5], [2022, 2023]]))
    assert ids.values[ids.position(typed)] == "(5, 2023)"


@pytest.mark.parametrize("typed", ["2024-01-04", "2024-01-04 00:00:00", pd.Timestamp("2024-01-04")])
def test_a_day_is_found_without_its_time(typed):
    ids = RowIds(pd.date_range("2024-01-01", periods=9))
    assert ids.values[ids.position(typed)] == "2024-01-04"


def test_named_levels_of_the_index_filter_rows_and_are_kept_from_the_model():
    index = pd.MultiIndex.from_product([range(50), [2022, 2023]], names=["customer", "year"])
    agent = mea.Agent(risk, loans(100).set_axis(index), llm="none")
    assert list(agent.dataset.features) == ["debt", "age"]
    year = mea.request.Filter(on="feature", feature="year", op="==", value=2023)
    assert "50" in agent.explain("count", filters=[year]).text
    groups = agent.explain("count", by="year").findings[0].table
    assert [group["rows"] for group in groups] == [50, 50]
    assert agent.explain("predict", [(5, 2023)]).findings[0].row_id == "(5, 2023)"
