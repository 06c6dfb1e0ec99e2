"""Labels that may be coded otherwise than the model's classes."""

import ast
import re

import numpy as np
import pytest
from sklearn.ensemble import IsolationForest
from sklearn.linear_model import LogisticRegression

import mea
from tests.known import CLASSES, agent, declined, loans, risk

NUMBERS = loans().drop(columns="city")
Y = declined(NUMBERS)
GRADE = np.digitize(NUMBERS.debt, [17, 23])
WORDS = np.array(["repaid", "defaulted"])[Y]
ODD = NUMBERS.assign(debt=NUMBERS.debt.mask(NUMBERS.index < 12, 500), income=lambda d: d.debt)
ODD = ODD[["debt", "income"]]


def fitted(labels):
    return LogisticRegression(C=10, solver="newton-cholesky").fit(NUMBERS, labels)


def accuracy(model, data, **options):
    asked = mea.Agent(model, data, target="y", llm="none", **options)
    return asked.explain("score").findings[0].table[0]["accuracy"]


def advice(error, which=0):
    name, value = re.findall(r"(\w+_names)=([\[{].*?[\]}])", str(error))[which]
    return {name: ast.literal_eval(value)}


DETECTOR = IsolationForest(n_estimators=10, contamination=0.03, random_state=0).fit(ODD)
IN_DOUBT = {
    "detector": (DETECTOR, ODD.assign(y=(ODD.index < 12) * 1), {}),
    "detector, signs swapped": (DETECTOR, ODD.assign(y=np.where(ODD.index < 12, 1, -1)), {}),
    "detector's score": (DETECTOR.decision_function, ODD.assign(y=(ODD.index < 12) * 1), {}),
    "swapped": (fitted(Y), NUMBERS.assign(y=1 - Y), {}),
    "swapped and named": (fitted(Y), NUMBERS.assign(y=1 - Y), {"class_names": CLASSES}),
    "one and two": (fitted(Y), NUMBERS.assign(y=Y + 1), {}),
    "words": (fitted(Y), NUMBERS.assign(y=WORDS), {}),
    "words and named": (fitted(Y), NUMBERS.assign(y=WORDS), {"class_names": CLASSES}),
    "a function's order": (risk, NUMBERS.assign(y=WORDS), {}),
    "grades": (fitted(GRADE), NUMBERS.assign(y=GRADE + 1), {}),
    "grades, one absent": (fitted(GRADE), NUMBERS.assign(y=GRADE + 1).query("y < 3"), {}),
    "two of three swapped": (fitted(GRADE), NUMBERS.assign(y=np.array([0, 2, 1])[GRADE]), {}),
}


@pytest.mark.parametrize("name", IN_DOUBT)
def test_doubtful_labels_are_asked_about_and_the_advice_works(name):
    model, data, options = IN_DOUBT[name]
    with pytest.raises(mea.MeaError) as error:
        accuracy(model, data, **options)
    assert accuracy(model, data, **options, **advice(error.value)) > 0.95


def test_a_model_may_really_be_wrong():
    model, data, _ = IN_DOUBT["swapped"]
    with pytest.raises(mea.MeaError) as error:
        accuracy(model, data)
    assert accuracy(model, data, **advice(error.value, 1)) < 0.05


def test_a_low_cut_off_is_no_reason_for_doubt():
    data = NUMBERS.assign(y=(risk(NUMBERS) > 0.95) * 1)
    own = np.mean((risk(NUMBERS) >= 0.1) == data.y)
    assert own < 0.3
    assert accuracy(risk, data, threshold=0.1) == pytest.approx(own)


@pytest.mark.parametrize(
    ("labels", "class_names", "outcome_names"),
    [
        (Y, CLASSES, {0: "repaid", 1: "defaulted"}),
        (Y, CLASSES, {"0": "repaid", "1": "defaulted"}),
        (Y, CLASSES, ["repaid", "defaulted"]),
        (WORDS, CLASSES, {0: "repaid", 1: "defaulted"}),
        (WORDS, CLASSES, {"approved": "repaid", "declined": "defaulted"}),
        (np.array(["N", "Y"])[Y], ["N", "Y"], {"N": "repaid", "Y": "defaulted"}),
        (Y + 1, ["1", "2"], {1: "repaid", 2: "defaulted"}),
    ],
)
def test_outcomes_are_named_by_label_or_by_class(labels, class_names, outcome_names):
    names = {"class_names": class_names, "outcome_names": outcome_names}
    dataset = agent(fitted(Y), NUMBERS.assign(y=labels), target="y", **names).dataset
    assert dataset.outcome_names == ["repaid", "defaulted"]
    assert np.array_equal(dataset.truth, Y)
    assert dataset.outcome_position("defaulted") == dataset.outcome_position(labels[12]) == 1


def test_a_detectors_classes_are_named_by_label():
    with pytest.raises(mea.MeaError, match="as a dict"):
        agent(DETECTOR, ODD, class_names=["genuine", "fraud"])
    asked = agent(DETECTOR, ODD, class_names={-1: "fraud", 1: "genuine"})
    assert asked.explain("predict", [0]).findings[0].predicted == "fraud"


@pytest.mark.parametrize("names", [["repaid", "defaulted"], ["repaid", "lost"]])
def test_a_list_may_not_give_one_class_the_name_of_another(names):
    with pytest.raises(mea.MeaError, match="in the order 'defaulted', 'repaid'"):
        agent(fitted(WORDS), NUMBERS, class_names=names)
