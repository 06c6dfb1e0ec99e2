"""MEA's numbers are the model's own, for regressors and for one output of several."""

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression

import mea
from mea.cli.main import main
from mea.limits import Limits
from mea.request import Change
from tests.models.setups import X
from tests.regression.setups import BOTH, LABELS, TAGS, VALUES, function

ROW = 4


def connect(setup, **changed):
    options = {"llm": "none", "limits": Limits(model_calls=4000)} | setup.options | changed
    if isinstance(setup.rows[:1], list):
        options["limits"] = Limits(model_calls=200)
    return mea.Agent(setup.model, setup.data, **options)


def own(setup, rows):
    return np.asarray(setup.own(rows), dtype=float)[0]


@pytest.mark.slow
@pytest.mark.parametrize("name", VALUES)
def test_a_regressor(name):
    setup = VALUES[name]()
    agent, one = connect(setup), setup.rows[ROW : ROW + 1]
    found = agent.explain("predict", [ROW]).findings[0]
    assert found.value == pytest.approx(own(setup, one), rel=1e-4)
    assert found.quantity.typical == pytest.approx(np.mean(setup.own(setup.rows)), rel=1e-4)
    side = "low" if found.value > found.quantity.typical else "high"
    why = agent.explain("most_responsible", [ROW]).findings[0]
    assert why.check.before == pytest.approx(found.value, rel=1e-4)
    if isinstance(one, pd.DataFrame):
        moved = [Change(feature="debt", action="set", value=30)]
        then = agent.explain("change_effect", [ROW], changes=moved).findings[0]
        assert then.value == pytest.approx(own(setup, one.assign(debt=30.0)), rel=1e-4)
        flip = agent.explain("flip", [ROW], against=side).findings[0]
        assert flip.options
        for option in flip.options:
            assert flip.goal.depth(own(setup, one.assign(**option))) >= 0


@pytest.mark.slow
@pytest.mark.parametrize("name", LABELS)
def test_one_label_of_several(name):
    setup = LABELS[name]()
    found = connect(setup).explain("most_responsible", [ROW]).findings[0]
    assert [*found.outputs] == ["not costly", "costly"]
    output = own(setup, setup.rows[ROW : ROW + 1])
    assert found.outputs["costly"] == pytest.approx(output, abs=1e-4)
    assert (found.predicted == "costly") == (output > (0 if found.unit == "score" else 0.5))
    names = {} if name == "logits" else {"output_names": None}  # Logits could be of classes.
    with pytest.raises(mea.MeaError, match=r"Choose one of .*'(costly|1)'.* with output_name"):
        connect(setup, output_name=None, **names)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "one of '0', '1' with output_name, or name them all"),
        ({"output_names": ["span", "cost"]}, "one of 'span', 'cost' with output_name"),
        ({"output_name": "cost"}, "no output 'cost'"),
        ({"output_name": 2}, "no output 2"),
        ({"output_name": "a", "output_names": [*"abc"]}, "has 2 outputs, but output_names lists 3"),
    ],
)
def test_an_output_must_be_chosen_from_those_there_are(options, message):
    with pytest.raises(mea.MeaError, match=message):
        mea.Agent(LinearRegression().fit(X, BOTH), X, llm="none", **options)


def test_a_model_with_one_output_has_none_to_choose():
    classifier = LogisticRegression().fit(X, TAGS[:, 0])
    for model in (LinearRegression().fit(X, BOTH[:, 0]), classifier):
        with pytest.raises(mea.MeaError, match="gives one number or makes one choice"):
            mea.Agent(model, X, llm="none", output_name=0)
    with pytest.raises(mea.MeaError, match="decides among classes"):
        mea.Agent(classifier, X, llm="none", output="value")


def test_named_outputs_are_listed():
    with pytest.raises(mea.MeaError, match="'debt', 'cost' with output_name"):
        connect(function("frame"), output_name=None)


def test_the_command_picks_an_output(tmp_path, capsys):
    joblib.dump(LinearRegression().fit(X, BOTH), tmp_path / "model.joblib")
    pd.concat([X, pd.DataFrame(BOTH, columns=["span", "cost"])], axis=1).to_csv(
        tmp_path / "data.csv", index=False
    )
    (tmp_path / "mea.toml").write_text(
        'model = "model.joblib"\ndata = "data.csv"\nllm = "none"\noutput_name = "span"\n'
        'output_names = ["span", "cost"]\n[descriptions]\ncost = "yearly cost (£)"\n',
        "utf-8",
    )
    assert main(["inspect", "--config", str(tmp_path / "mea.toml"), "--output-name", "cost"]) == 0
    printed = capsys.readouterr().out
    assert "Target:         cost" in printed
    assert f"Row 0:          £{BOTH[0, 1]:.1f}" in printed
