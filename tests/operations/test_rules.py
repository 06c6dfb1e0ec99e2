import numpy as np
import pytest

import mea
from tests import known
from tests.operations.bank import column, where


def test_a_model_that_is_a_rule_is_recovered():
    agent = known.agent(
        lambda rows: np.where((rows["age"] > 40) & (rows["city"] == "Hull"), 0.9, 0.1)
    )
    (found,) = agent.explain("rules", assumed="declined").findings
    assert found.table[0]["rule"] == "city is Hull and age is over 40"
    assert column(found, "decision") == ["declined", "approved", "approved"]
    assert found.figures["agreement"] == 1 and sum(column(found, "rows")) == 200


def test_agreement_is_measured_on_rows_that_the_rules_never_saw():
    agent = known.agent(lambda rows: np.where((rows["n1"] * 100).round() % 2, 0.9, 0.1))
    assert agent.explain("rules", top=40).findings[0].figures["agreement"] < 0.7


def test_a_handful_of_rows_is_refused():
    with pytest.raises(mea.MeaError, match="at least 20 rows"):
        known.agent().explain("rules", filters=[where("debt", ">", 31)])
