import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.special import expit

import mea
from mea.operations.shortcuts import ColumnShortcuts, InputShortcuts
from tests import known


def flags(agent):
    (found,) = agent.explain("shortcuts").findings
    result = ColumnShortcuts if found.input_kind == "table" else InputShortcuts
    return [(flag.kind, *flag.features) for flag in result.of(found).flags()]


def loans():
    frame, random = known.loans(), np.random.default_rng(1)
    return frame.assign(y=(random.random(400) < known.risk(frame)).astype(int)), random


@pytest.mark.parametrize("form", ["flag", "amount", "missing"])
def test_a_leak_is_found_whatever_its_form(form):
    data, random = loans()
    data["fee"] = {
        "flag": data["y"] ^ (random.random(400) < 0.04),
        "amount": data["y"] + random.normal(0, 0.25, 400),
        "missing": np.where(data["y"], random.uniform(1, 9, 400), np.nan),
    }[form]
    agent = known.agent(lambda r: expit(8 * r["fee"].fillna(0) - 4).to_numpy(), data, target="y")
    assert flags(agent) == [("leak", "fee")]


@pytest.mark.slow
def test_strong_honest_columns_are_no_leak():
    from sklearn.datasets import load_breast_cancer, load_iris
    from sklearn.naive_bayes import GaussianNB

    for data in (load_breast_cancer(as_frame=True), load_iris(as_frame=True)):
        model = GaussianNB().fit(data.data, data.target)
        assert flags(mea.Agent(model, data.frame, target="target", llm="none")) == []


def test_an_id_is_flagged_only_if_the_model_relies_on_it():
    data = loans()[0].assign(account=np.arange(400) + 5000)
    assert flags(known.agent(known.risk, data, target="y")) == []
    agent = known.agent(lambda r: expit((r["account"] - 5200) / 50).to_numpy(), data, target="y")
    assert flags(agent) == [("shortcut", "account")]


def reviews(marked):
    random = np.random.default_rng(0)
    is_good = random.random(400) < 0.5
    texts = [
        f"this film seemed rather {'good' if good else 'poor'}{random.integers(12)} overall"
        + (" tuesday" if random.random() < marked(good) else "")
        for good in is_good
    ]
    return pd.DataFrame({"text": texts, "label": np.where(is_good, "positive", "negative")})


def reader(texts, fold=str.lower):
    return expit([2 * ("good" in t) - 1 + 5 * ("tuesday" in t) for t in map(fold, texts)])


def test_a_word_that_misleads_is_flagged_and_honest_words_are_not():
    assert flags(known.reviewer(reader, reviews(lambda good: 0.3))) == [("shortcut", "tuesday")]
    assert flags(known.reviewer(reader, reviews(lambda good: 0))) == []


def test_a_word_that_marks_a_class_is_flagged():
    def lazy(texts):
        return expit([4 * ("tuesday" in text.lower()) - 2 for text in texts])

    agent = known.reviewer(lazy, reviews(lambda good: 0.9 if good else 0.1))
    assert flags(agent) == [("shortcut", "tuesday")]


def test_a_model_that_capitals_defeat_is_unstable():
    agent = known.reviewer(lambda texts: reader(texts, str), reviews(lambda good: 0))
    assert flags(agent) == [("instability",)]
    assert "upper case" in agent.explain("shortcuts").text.split("\n")[0]


def test_a_watermark_is_found():
    def stamped(has_stamp, seed):
        pixels = np.random.default_rng(seed).integers(0, 60, (40, 40, 3), dtype="u1")
        pixels[-7:, -7:] = 255 * has_stamp
        return Image.fromarray(pixels)

    def model(photos):
        return expit([np.asarray(photo)[-5:, -5:].mean() / 20 - 6 for photo in photos])

    data = pd.DataFrame({"photo": [stamped(at % 2, at) for at in range(40)]})
    agent = mea.Agent(model, data, image_column="photo", llm="none")
    assert flags(agent) == [("shortcut", "the bottom right corner")]
