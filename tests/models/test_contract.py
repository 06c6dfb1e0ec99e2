"""MEA's numbers are the model's own: every set-up goes through the same checks."""

import json
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pandas as pd
import pytest
import sklearn

import mea
from mea.cli.main import main
from mea.request import Change
from tests.known import photo
from tests.models.setups import TABLES, TEXTS, Setup

pytestmark = pytest.mark.slow

ROW = 4


@pytest.fixture(scope="module", params=[*TABLES, *TEXTS])
def connected(request):
    with sklearn.config_context():
        setup = (TABLES | TEXTS)[request.param]()
        yield setup, mea.Agent(setup.model, setup.data, llm="none", **setup.options)


def decisions(setup: Setup, rows):
    return np.asarray(setup.decide(rows) if setup.decide else np.asarray(setup.own(rows)).argmax(1))


def assert_own(setup: Setup, found, one):
    assert found.predicted == setup.names[decisions(setup, one)[0]]
    own = dict(zip(setup.names, np.asarray(setup.own(one))[0].tolist(), strict=True))
    assert found.outputs == pytest.approx(own, abs=1e-4)


def is_text(setup):
    return isinstance(setup.rows, list)


def edited(text, edits):
    for edit in sorted(edits, key=lambda edit: -edit.part.start):
        text = text[: edit.part.start] + (edit.to or "") + text[edit.part.end :]
    return text


def test_the_decision_and_its_probability(connected):
    setup, agent = connected
    for row in (0, 3, ROW, 7):
        assert_own(setup, agent.explain("predict", [row]).findings[0], setup.rows[row : row + 1])


def test_a_why_from_another_thread(connected):
    setup, agent = connected
    with ThreadPoolExecutor(1) as thread:
        finding = thread.submit(agent.explain, "most_responsible", [ROW]).result().findings[0]
    assert_own(setup, finding, setup.rows[ROW : ROW + 1])
    assert finding == agent.explain("most_responsible", [ROW]).findings[0]


def test_a_what_if(connected):
    setup, agent = connected
    if is_text(setup):
        details = {"words": ["awful"], "replacement": "good"}
        changed = [setup.rows[ROW].replace("awful", "good")]
    else:
        details = {"changes": [Change(feature="debt", action="set", value=30)]}
        changed = setup.rows[ROW : ROW + 1].assign(debt=30.0)
    assert_own(setup, agent.explain("change_effect", [ROW], **details).findings[0], changed)


def test_a_flip(connected):
    setup, agent = connected
    row = 0 if is_text(setup) else ROW
    finding, one = agent.explain("flip", [row]).findings[0], setup.rows[row : row + 1]
    if is_text(setup):
        flipped = [[edited(one[0], outcome.edits)] for outcome in finding.outcomes]
    else:
        flipped = [one.assign(**option) for option in finding.options]
    assert flipped
    for changed, outcome in zip(flipped, finding.outcomes, strict=True):
        assert decisions(setup, changed)[0] != decisions(setup, one)[0]
        assert_own(setup, outcome, changed)


def test_the_accuracy(connected):
    setup, agent = connected
    own = np.mean(decisions(setup, setup.rows) == setup.truth)
    assert agent.explain("score").findings[0].table[0]["accuracy"] == pytest.approx(own)


@pytest.mark.parametrize("activation", ["softmax", "sigmoid"])
def test_an_image_pipeline(activation):
    import torch
    import transformers

    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1, "patch_size": 8}
    config = transformers.ViTConfig(
        image_size=16, num_hidden_layers=1, initializer_range=1.0, **sizes
    )
    pipe = transformers.pipeline(
        "image-classification",
        transformers.ViTForImageClassification(config).eval(),
        image_processor=transformers.ViTImageProcessor(size={"height": 16, "width": 16}),
        function_to_apply=activation,
    )
    photos = pd.DataFrame({"photo": [photo(left) for left in (None, 4, 30)]})
    agent = mea.Agent(pipe, photos, image_column="photo", llm="none")
    own = {each["label"]: each["score"] for each in pipe(photos.photo[1])}
    assert agent.explain("predict", [1]).findings[0].outputs == pytest.approx(own, abs=1e-4)


def test_the_command_with_catboost_on_german_credit_in_another_order(shared_data, tmp_path, capsys):
    catboost = pytest.importorskip("catboost")
    data = pd.read_csv(shared_data / "tabular" / "german_credit" / "german_credit.csv")
    rows = data.drop(columns="credit_risk")
    categories = [*rows.select_dtypes("str"), "installment_rate"]
    quiet = {"verbose": 0, "thread_count": 1, "allow_writing_files": False}
    model = catboost.CatBoostClassifier(iterations=30, cat_features=categories, **quiet)
    joblib.dump(model.fit(rows, data.credit_risk), tmp_path / "model.joblib")
    data[sorted(data)].to_csv(tmp_path / "credit.csv", index=False)
    source = ["--model", str(tmp_path / "model.joblib"), "--data", str(tmp_path / "credit.csv")]

    def ask(question):
        assert main(["ask", question, *source, "--target=credit_risk", "--llm=none", "--json"]) == 0
        return json.loads(capsys.readouterr().out)["findings"][0]

    own = dict(zip(model.classes_, model.predict_proba(rows)[12], strict=True))
    assert ask("Why row 12?")["outputs"] == pytest.approx(own)
    accuracy = ask("How accurate is the model?")["table"][0]["accuracy"]
    assert accuracy == pytest.approx(model.score(rows, data.credit_risk))
