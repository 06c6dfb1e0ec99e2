"""The start check."""

import time
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import mea
from mea.models.caller import Caller
from mea.models.trial import Trial
from tests.known import REVIEWS, agent, loans, reviewer, risk, sentiment, why

RANDOM = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (lambda rows: RANDOM.random(len(rows)), "same inputs"),
        (lambda rows: RANDOM.random(len(rows)) < risk(rows), "same inputs"),
        (lambda rows: risk(rows) * RANDOM.uniform(0.99, 1, len(rows)), "same inputs"),
        (lambda rows: risk(rows.sort_values("age")), "order or the size"),
        (lambda rows: expit(rows.debt - rows.debt.mean()), "order or the size"),
        (lambda rows: rows.debt.rank(pct=True), "order or the size"),
        (lambda rows: expit(rows.debt.diff().fillna(0)), "order or the size"),
    ],
)
def test_an_unstable_model_is_refused(model, message):
    with pytest.raises(mea.MeaError, match=message):
        agent(model)


def test_rounding_that_follows_the_batch_goes_unmentioned():
    asked = agent(lambda rows: risk(rows) * (1 - 1e-6 * (len(rows) % 3)))
    assert not why(asked).notes


def test_more_noise_from_batching_is_stated():
    asked = agent(lambda rows: risk(rows) * (1 - 0.004 * (len(rows) % 3)))
    assert 0.001 < asked.dataset.classifier.noise < 0.009
    assert "with the batch" in " ".join(why(asked).notes)


@pytest.mark.slow
def test_a_slow_model_is_given_few_inputs_at_the_start():
    sizes = []
    agent(lambda rows: sizes.append(len(rows)) or time.sleep(0.06 * len(rows)) or risk(rows))
    assert sum(sizes) <= 12


@pytest.mark.parametrize("seconds", [0, pytest.param(0.06, marks=pytest.mark.slow)])
def test_scores_that_are_sorted_and_have_no_labels_are_refused(seconds):
    def best_first(texts):
        time.sleep(seconds * len(texts))
        return [sorted([p, 1 - p], reverse=True) for p in sentiment(texts).tolist()]

    with pytest.raises(mea.MeaError, match="labels and all"):
        reviewer(best_first, pd.concat([REVIEWS] * 2, ignore_index=True))


def test_the_best_of_three_classes_is_taken_as_a_label():
    def best(rows):
        return [{"label": city, "score": 0.7} for city in rows.city]

    finding = agent(best, class_names=None).explain("predict", [3]).findings[0]
    assert (finding.predicted, finding.unit) == (loans().city[3], "label")


@pytest.mark.slow
def test_a_pipeline_that_departs_from_its_network_is_refused():
    from tests.models.setups import TEXTS

    setup = TEXTS["text_pipeline-plain"]()
    postprocess = setup.model.postprocess

    def halved(outputs, **settings):
        return postprocess({"logits": outputs["logits"] / 20}, **settings)

    setup.model.postprocess = halved
    with pytest.raises(mea.MeaError, match="function that calls it"):
        mea.Agent(setup.model, setup.data, llm="none", target="y")


@pytest.mark.slow
def test_a_zero_shot_pipelines_default_template_is_stated():
    from tests.models.setups import TEXTS

    setup = TEXTS["zero_shot-bare"]()
    del setup.model._preprocess_params["hypothesis_template"]
    asked = mea.Agent(setup.model, setup.data, llm="none", target="y")
    assert "hypothesis_template" in " ".join(asked.explain("predict", [0]).findings[0].notes)


def test_one_pause_is_not_taken_for_the_models_speed(monkeypatch):
    clock, calls = [0.0], []

    def model(rows):
        calls.append(len(rows))
        clock[0] += 0.3 if calls.count(8) == 1 and len(rows) == 8 else 1e-6 * len(rows)
        return np.zeros(len(rows))

    monkeypatch.setattr("mea.models.trial.time", SimpleNamespace(perf_counter=lambda: clock[0]))
    trial = Trial(Caller(), model, list(range(100)))
    assert len(trial.batch) == 100 and trial.seconds_each == pytest.approx(1e-6)
