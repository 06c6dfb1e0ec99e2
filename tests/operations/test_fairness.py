import numpy as np
import pytest
from scipy.special import expit

import mea
from mea.operations.disparities import Fairness
from mea.operations.examples import examples
from tests import known
from tests.operations.bank import column, where


def people(rows=600):
    """Nine women in ten live in the north, and one man in ten."""
    random, frame = np.random.default_rng(3), known.loans(rows)[["debt", "income", "age", "city"]]
    frame["sex"] = random.choice(["female", "male"], rows)
    frame["north"] = ((frame["sex"] == "female") ^ (random.random(rows) < 0.1)).astype(int)
    return frame.assign(outcome=(random.random(rows) < known.risk(frame)).astype(int))


def by_area(rows):
    return expit(0.4 * (rows["debt"] - 20) + 2 * rows["north"] - 1).to_numpy()


def by_sex(rows):
    return expit(0.4 * (rows["debt"] - 20) + 2 * (rows["sex"] == "female") - 1).to_numpy()


def lender(model=by_area, data=None, **options):
    options = {"target": "outcome", "favourable": "approved", "protected": ["sex"]} | options
    return known.agent(model, people() if data is None else data, **options)


def kinds(answer):
    return {flag.kind: flag.features for flag in Fairness.of(answer.findings[0]).flags()}


@pytest.mark.slow
@pytest.mark.parametrize("attribute", ["sex", "city"])
def test_the_figures_are_fairlearns(attribute):
    from fairlearn.metrics import demographic_parity_ratio, equalized_odds_difference

    data = people()
    (found,) = lender().explain("fairness", features=[attribute]).findings
    given = data["outcome"] == 0, by_area(data) <= 0.5
    for name, theirs in [
        ("parity_ratio", demographic_parity_ratio),
        ("equalised_odds_difference", equalized_odds_difference),
    ]:
        assert found.figures[name] == pytest.approx(
            theirs(*given, sensitive_features=data[attribute])
        )


def test_a_model_that_does_not_read_the_attribute_is_caught_through_its_proxy():
    answer = lender(features=["debt", "income", "north"]).explain("fairness")
    assert kinds(answer) == {"disparity": ["sex"], "proxy": ["north", "sex"]}
    assert "does not read sex" in answer.text


def test_a_column_that_the_model_ignores_is_no_proxy():
    answer = lender(known.risk).explain("fairness", significance=True)
    assert kinds(answer) == {}
    assert answer.text.startswith("The gap of") and "could be chance" in answer.text
    assert "fair" not in answer.text


def test_changing_the_attribute_alone_is_counted_exactly():
    data = people()
    other = data.assign(sex=data["sex"].map({"male": "female", "female": "male"}))
    swapped = lender(by_sex).explain("fairness").findings[0].details["swapped"]
    assert swapped == {"events": ((by_sex(data) > 0.5) != (by_sex(other) > 0.5)).sum(), "rows": 600}


def test_each_way_of_naming_the_groups_gives_the_same_rates():
    women, men = [where("sex", "==", "female")], [where("sex", "==", "male")]
    ways = [{}, {"by": "sex"}, {"filters": women}, {"filters": women, "versus": men}]
    agent, rates = lender(), set()
    for way in [*ways, {"filters": women, "features": ["sex"]}]:
        (found,) = agent.explain("fairness", **way).findings
        rates.add(frozenset(column(found, "rate")))
    assert len(rates) == 1


def test_a_number_is_cut_into_bands():
    (found,) = lender().explain("fairness", by="age", bands=[40]).findings
    assert column(found, "group") == ["age is under 40", "age is at least 40"]


def test_a_group_of_three_is_listed_and_not_compared():
    data = people()
    data.loc[data["debt"].nlargest(3).index, "sex"] = "other"
    answer = lender(known.risk, data).explain("fairness")
    assert "sex is other | 0% of 3" in answer.text
    assert answer.findings[0].figures["parity_ratio"] > 0.8


def test_no_attribute_is_guessed():
    with pytest.raises(mea.MeaError, match="No column is named as protected"):
        lender(protected=[]).explain("fairness")


def test_the_plain_question_is_offered_only_where_a_column_is_protected():
    def offered(agent):
        return [choice.label for choice in examples(agent.dataset)]

    assert "Is the model fair?" in offered(lender())
    assert "Is the model fair?" not in offered(lender(protected=[]))
