from typing import get_args

import pytest

import mea
from mea.explainers.tools import TOOLS
from mea.operations.define import glossary, look_up
from mea.request import Metric
from mea.results import Unit, Verdict
from tests.operations.bank import bank, column, open_bank

FLAGS = "leak shortcut disparity proxy miscalibration weak_segment drift overfitting instability"


def terms(phrase):
    return [entry.term for entry in look_up(phrase, glossary())[0]]


def test_every_metric_verdict_tool_and_flag_is_defined_under_its_own_name():
    for name in [*get_args(Metric), *get_args(Verdict), *get_args(Unit), *TOOLS, *FLAGS.split()]:
        assert name == "all" or look_up(name, glossary())[1], name


@pytest.mark.parametrize(
    ("phrase", "expected"),
    [
        ("SHAP values", ["SHAP"]),
        ("the false positive rate", ["false positive rate"]),
        ("false positives", ["false positive"]),
        ("counterfactuals", ["counterfactual"]),
        ("percision", ["precision"]),
        ("what a weak verdict means", ["weak"]),
        ("precision, recall and F1 score", ["precision", "recall", "F1"]),
        ("the precision-recall curve", ["precision-recall curve"]),
        ("sensitivity", ["recall", "sensitivity analysis"]),
        ("the score", ["score"]),
    ],
)
def test_a_term_is_found_by_alias_or_near_spelling_within_a_phrase(phrase, expected):
    assert terms(phrase) == expected


@pytest.mark.parametrize(
    "phrase", ["precision medicine", "shape", "conclusion", "z score", "label smoothing", "?"]
)
def test_the_nearest_term_is_never_passed_off(phrase):
    with pytest.raises(mea.MeaError, match="I cannot define"):
        bank().explain("define", term=phrase)


def test_an_unknown_term_gets_the_nearest_and_a_respelling_is_owned():
    with pytest.raises(mea.MeaError, match="nearest terms that I know are precision"):
        terms("precision medicine")
    assert (
        "I took “percision” to ask about precision"
        in bank().explain("define", term="percision").text
    )


def test_a_column_or_class_gets_its_description():
    agent = open_bank(descriptions={"debt": "What is owed."}, outcome_names=["repaid", "defaulted"])
    (finding,) = agent.explain("define", term="Debt and defaulted").findings
    debt, defaulted = column(finding, "meaning")
    assert debt.startswith("A column of the data: What is owed. It holds")
    assert defaulted == "A true outcome, for which the right decision is declined."
