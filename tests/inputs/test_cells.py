"""One cell that the model cannot take."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import mea
from mea.request import Change
from tests.known import agent, declined, loans, named, risk, why

DATA = loans(900)
ENCODE = make_column_transformer((OneHotEncoder(), ["city"]), remainder=StandardScaler())
MODEL = make_pipeline(ENCODE, LogisticRegression()).fit(DATA, DATA.debt > 20)
SHUFFLED = np.random.default_rng(0).permutation(len(DATA))


def spoilt(row, column, value):
    return DATA.assign(
        **{column: DATA[column].astype(object).mask(DATA.index == row, value)}
    ).infer_objects()


@pytest.mark.parametrize("row", SHUFFLED[[0, 300, -1]], ids=["first", "sampled", "unsampled"])
@pytest.mark.parametrize(
    ("column", "value", "told"),
    [
        ("income", np.nan, "is empty"),
        ("income", np.inf, "is '"),
        ("age", "n/k", "is 'n/k'"),
        ("city", "Paris", "is 'Paris'"),
    ],
)
def test_the_cell_is_named_and_the_other_rows_are_answered_for(row, column, value, told):
    asked = agent(MODEL, spoilt(row, column, value).assign(y=declined(DATA)), target="y")
    with pytest.raises(mea.MeaError, match=f"row {row}: its {column} {told}"):
        why(asked, row)
    assert named(why(asked))[0] == "debt"
    own = np.delete(MODEL.predict(DATA) == declined(DATA), row).mean()
    assert asked.explain("score").findings[0].table[0]["accuracy"] == pytest.approx(own)
    assert f"1 row is left out. The model cannot take row {row}" in asked.dataset.notes[0]


def test_a_function_that_returns_nan_for_it():
    assert list(agent(risk, spoilt(700, "debt", np.nan)).dataset.unusable) == [700]


def test_a_column_that_fails_in_many_rows_is_refused():
    with pytest.raises(mea.MeaError, match=r"its income is empty. It fails on 300 of the 900"):
        agent(MODEL, DATA.assign(income=DATA.income.mask(DATA.index % 3 == 0)))


def test_such_cells_are_found_in_rows_that_come_later():
    later = pd.concat([spoilt(1, "income", np.nan)[:2], spoilt(3, "age", "n/k")[2:4]])
    unusable = agent(MODEL, DATA).dataset.with_rows(later).unusable
    assert unusable == {
        901: "The model cannot take row 1: its income is empty.",
        903: "The model cannot take row 3: its age is 'n/k'.",
    }


def test_free_text_may_be_changed_to_any_text():
    data = loans().assign(note=lambda d: [f"called back on day {day}" for day in d.index])
    asked = agent(lambda rows: 0.2 + 0.7 * rows.note.str.contains("late"), data)
    change = Change(feature="note", action="set", value="paid late twice")
    assert asked.explain("change_effect", [3], changes=[change]).findings[0].predicted == "declined"


def test_a_column_that_is_not_read_is_not_said_to_make_no_difference():
    asked = agent(MODEL, DATA.assign(sex="f"))
    with pytest.raises(mea.MeaError, match=r"does not read 'sex', so changing that alone"):
        asked.explain(
            "change_effect", [3], changes=[Change(feature="sex", action="set", value="m")]
        )
