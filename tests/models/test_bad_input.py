import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import mea
from tests.known import agent, asking, declined, loans, risk

NUMBERS = loans().drop(columns="city")
MODEL = LogisticRegression(max_iter=500).fit(NUMBERS, declined(NUMBERS))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"target": "incom"}, "Did you mean 'income'"),
        ({"frozen": ["agee"]}, "Did you mean 'age'"),
        ({"descriptions": {"dept": "what is owed"}}, "Did you mean 'debt'"),
        ({"class_names": {0: "a", 5: "b", 7: "c"}}, "no class labelled"),
        ({"threshold": 3}, "for 3%, 0.03"),
        ({"strategy": "tool"}, "Did you mean 'tools'"),
        ({"data": "no-such-file.csv"}, "There is no data file"),
        ({"model": "no-such-file.joblib"}, "There is no model file"),
        ({"data": loans().iloc[:0]}, "empty"),
        ({"model": MODEL, "data": NUMBERS.rename(columns={"debt": "debts"})}, "lacks: 'debt'"),
        ({"model": MODEL, "data": NUMBERS.assign(age="old")}, "read as text: 'age'"),
        ({"model": LogisticRegression()}, "not been fitted"),
        ({"model": lambda rows: 1 / 0}, "ZeroDivisionError"),
        ({"model": lambda rows: np.full(len(rows), np.nan)}, "NaN"),
        ({"data": pd.DataFrame(np.zeros((2, 5001)))}, "limits.columns"),
    ],
)
def test_a_bad_argument_is_named(arguments, message):
    with pytest.raises(mea.MeaError, match=message):
        agent(**arguments)


def test_an_unknown_row_gets_the_nearest_and_the_conversation_goes_on():
    chat = agent(data=loans().drop(index=[20, 21])).conversation()
    assert "19, 22" in chat.ask(asking(20)).error
    assert "from 0 to 399" in chat.ask(asking(4000)).text
    assert chat.ask(asking(12)).findings


@pytest.mark.parametrize("failure", [lambda: 1 / 0, lambda: np.nan])
def test_a_model_that_breaks_later_gives_a_message(failure):
    broken = []
    chat = agent(lambda rows: risk(rows) * (failure() if broken else 1)).conversation()
    broken.append(True)
    assert chat.ask(asking(12)).error.startswith("The model r")
    broken.clear()
    assert chat.ask(asking(12)).error is None


def test_a_question_past_the_limit_is_refused():
    assert "limits.question_characters" in agent().ask("why " * 3000).error


def test_a_transformers_model_that_cannot_be_loaded(tmp_path):
    (tmp_path / "config.json").write_text("{}")
    with pytest.raises(mea.MeaError, match="Check the name and the connection"):
        agent(tmp_path)
