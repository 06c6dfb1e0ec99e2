import numpy as np
import pytest
from scipy.special import expit

from mea.explainers.check import check
from mea.explainers.kinds import KINDS
from mea.explainers.usage import usage
from tests.known import agent, case_of, loans, named, positions, risk, why


def checked(case, kind, *labels):
    return check(case, KINDS[kind], positions(case, *labels)).check


def test_the_figures_are_the_models_own():
    data, result = loans(), checked(case_of(agent()), "most_responsible", "debt")
    row = data.loc[[12]]
    real = risk(data.assign(income=42, age=45)).mean()
    assert result.before == pytest.approx(risk(row)[0])
    assert result.after == pytest.approx(risk(row.assign(debt=data.debt.mean()))[0])
    assert result.after_second == pytest.approx(real, abs=0.04)
    assert result.paper_score == pytest.approx(result.before - result.after)
    assert result.score == pytest.approx(result.before - (result.after + result.after_second) / 2)


@pytest.mark.parametrize(
    ("kind", "labels", "verdict"),
    [
        ("most_responsible", ["debt", "income"], "confirmed"),
        ("most_responsible", ["n1", "n2"], "not found"),
        ("distinctive", ["debt", "income"], "confirmed"),
        ("least_responsible", ["n1", "n2"], "confirmed"),
        ("least_responsible", ["n1", "debt"], "not found"),
    ],
)
def test_verdicts(kind, labels, verdict):
    assert checked(case_of(agent()), kind, *labels).verdict == verdict


@pytest.mark.parametrize("kind", ["most_responsible", "distinctive"])
def test_naming_everything_earns_nothing(kind):
    assert checked(case_of(agent()), kind, *loans().columns).score == 0


def test_least_responsible_must_fill_its_budget():
    result = checked(case_of(agent()), "least_responsible", "n1")
    assert (result.paper_score, result.score) == (1, 0)


def test_a_column_already_at_its_mean_is_not_least_responsible():
    data = loans()
    data.loc[12, ["debt", "income"]] = [data.debt.drop(12).mean(), 50]
    result = checked(case_of(agent(data=data)), "least_responsible", "debt", "n1")
    assert result.paper_score > 0.99
    assert result.verdict != "confirmed"


def test_effects_that_cancel_are_not_least_responsible():
    data = loans().assign(n2=lambda d: d.n1)
    data.loc[12, ["n1", "n2"]] = 2
    case = case_of(agent(lambda rows: expit(2 * (rows.n1 - rows.n2)), data))
    result = checked(case, "least_responsible", "n1", "n2")
    assert result.paper_score == pytest.approx(1)
    assert result.score < 0.6


def test_the_commonest_category_can_be_the_reason():
    data = loans().assign(city=np.where(np.arange(400) % 3 == 2, "female", "male"))
    asked = agent(lambda rows: np.where(rows.city == "male", 0.9, 0.1), data)
    answer = asked.explain("most_responsible", [12])
    finding = answer.findings[0]
    assert (named(finding), finding.check.rests_on) == (["city"], ["second"])
    assert (finding.check.paper_score, finding.check.verdict) == (0, "confirmed")
    assert finding.check.after == finding.check.before


def test_a_model_that_reads_nothing_gets_no_reason():
    finding = why(agent(lambda rows: np.full(len(rows), 0.7)))
    assert finding.check.verdict == "not found"


def two_rules(rows):
    """Row 12 fails both, so no change to one column moves it."""
    return np.where((rows.debt < 22) & (rows.income > 45), 0.0, 1.0)


def test_a_column_hidden_by_a_second_failing_rule_is_not_confirmed_idle():
    case = case_of(agent(two_rules))
    result = checked(case, "least_responsible", "income", "n1")
    assert (result.effect, result.verdict) == (0, "weak")
    income, n1 = usage(case, positions(case, "income", "n1"))
    assert (income.flips, income.is_used_elsewhere, income.is_unused) == (0, True, False)
    assert n1.is_unused


def test_the_search_prefers_columns_that_are_never_used():
    finding = why(agent(two_rules), kind="least_responsible")
    assert finding.check.verdict == "confirmed"
    assert not {"debt", "income"} & {*named(finding)}


def test_a_column_that_barely_moves_the_output_but_flips_the_row_is_not_confirmed_idle():
    data = loans()
    data.loc[12, "n1"] = 0.5
    case = case_of(agent(lambda rows: 0.5 + 0.004 * rows.n1, data))
    assert checked(case, "least_responsible", "n1", "n2").verdict == "not found"


def test_a_rare_flag_that_decides_is_not_confirmed_idle():
    data = loans(3000).assign(n1=np.arange(3000) == 7)
    case = case_of(agent(lambda rows: np.where(rows.n1, 0.01, risk(rows)), data))
    assert checked(case, "least_responsible", "n1", "n2").verdict != "confirmed"
