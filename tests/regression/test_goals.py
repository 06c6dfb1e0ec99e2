"""Bringing a regressor's prediction to a goal, and keeping it within a band."""

import re
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mea
from mea.explainers import goals
from mea.limits import Limits
from mea.models.value_target import ValueTarget
from mea.operations.answering import charts
from mea.operations.examples import filled, fillings
from mea.operations.reading import read_out
from mea.operations.registry import OPERATIONS
from mea.quantity import Quantity, Span
from mea.request import Filter, Goal
from tests import known

FLATS = known.flats()
valuer = cache(lambda: known.valuer(limits=Limits(model_calls=20_000)))


def ask(kind, row, agent=None, **details):
    answer = (agent or valuer()).explain(kind, [row], **details)
    return answer.findings[0], answer.text


def rent_after(row, option):
    return known.rent(FLATS.iloc[[row]].assign(**option))[0]


@pytest.mark.parametrize(
    ("row", "details", "low", "high"),
    [
        (13, {"goal": {"at_least": 1000}}, 1000, None),
        (12, {"goal": {"to": 1200}}, None, 1200),
        (12, {"goal": {"by": -10, "percent": True}}, None, 1242),
        (12, {"goal": {"by": 50}, "against": "low"}, None, 1330),
        (12, {"goal": {"at_least": 900, "at_most": 905}}, 900, 905),
        (12, {"against": "low"}, None, 953),
        (12, {"against": "high"}, 1470, None),
        (13, {}, 953, None),
    ],
)
def test_every_option_reaches_its_goal_when_run_as_shown(row, details, low, high):
    found, text = ask("flip", row, **details)
    assert found.goal == Span(low=low, high=high)
    assert found.options
    for option, outcome in zip(found.options, found.outcomes, strict=True):
        assert outcome.value == rent_after(row, option)
        assert found.goal.depth(outcome.value) >= 0
        # A town moves the rent by up to 120 at once. Of the numbers, a step of distance does most.
        past = min(abs(outcome.value - end) for end in (low, high) if end is not None)
        assert past <= (120 if option.keys() == {"city"} else 30), option
    assert ("No goal was named" in text) == ("goal" not in details)


def test_the_change_is_the_smallest_that_will_do():
    assert ask("flip", 13, goal={"at_least": 1000})[0].options[0] == {"area": 86}


def test_the_favourable_side_is_the_way_only_where_no_goal_says_another():
    agent = known.valuer(favourable="low", limits=Limits(model_calls=20_000))
    assert ask("flip", 13, agent)[0].goal.high < 640
    assert ask("flip", 13, agent, goal={"by": 20})[0].goal == Span(low=660)


def test_a_goal_out_of_reach_gets_the_nearest_and_no_option():
    found, text = ask("flip", 13, goal={"at_least": 5000}, features=["area", "city"])
    assert not found.options
    assert found.nearest.option == {"area": FLATS.area.max(), "city": "York"}
    assert found.nearest.value == rent_after(13, found.nearest.option)
    assert "I found no way to bring it to at least 5,000 euros" in text
    found, text = ask("flip", 13, goal={"at_least": 5000}, features=["n1"])
    assert found.nearest is None
    assert "No change that I tried brought it any nearer" in text


def test_a_goal_that_is_met_needs_no_change():
    assert "**already at least 1,000 euros**" in ask("flip", 12, goal={"at_least": 1000})[1]


@pytest.mark.parametrize(
    ("goal", "message"),
    [
        ({"at_least": 9, "at_most": 3}, "No value is both"),
        ({"at_least": 9, "by": 3}, "more than one goal"),
        ({"by": 0}, "distance of nothing"),
        ({"at_least": float("inf")}, "goal is not valid"),
    ],
)
def test_a_goal_that_means_nothing_is_refused(goal, message):
    with pytest.raises(mea.MeaError, match=message):
        ask("flip", 12, goal=goal)


def test_a_text_reaches_a_goal():
    agent = known.reviewer(known.stars, target=None, output="value")
    found, _ = ask("flip", 0, agent, goal={"at_least": 4})
    assert found.options
    assert all(known.stars([option["text"]])[0] >= 4 for option in found.options)


def test_a_group_reaches_a_goal():
    hull = [Filter(on="feature", feature="city", op="==", value="Hull")]
    (line,) = valuer().explain("flip", filters=hull, goal={"by": 100}).findings[0].table
    assert (line["column"], line["usual change"]) == ("area", "up by 10")


def test_how_far_a_column_can_go():
    found, text = ask("sufficient", 12, features=["area"], goal={"by": 10, "percent": True})
    assert found.goal == Span(low=1242, high=1518)
    assert [(each.op, each.value) for each in found.rule] == [(">=", 87), ("<=", 113)]
    assert "at 86 it is under 1,242 euros and at 114 it is over 1,518 euros" in text


def test_a_rule_keeps_real_rows_within_the_band():
    found, _ = ask("sufficient", 12, goal={"at_least": 950})
    met = FLATS.query(" and ".join(f"{f.feature} {f.op} {f.value!r}" for f in found.rule))
    assert found.details["standing"] == "sufficient"
    assert np.mean(known.rent(met) >= 950) >= 0.95
    with pytest.raises(mea.MeaError, match="nothing keeps it there"):
        ask("sufficient", 13, goal={"at_least": 950})


@given(st.floats(-1e4, 1e4), st.floats(1e-3, 1e3), st.sampled_from([-1, 1]), st.floats(1e-2, 1e3))
def test_a_rounded_goal_never_asks_less_than_the_question(value, distance, way, spread):
    quantity = Quantity(name="", label="", typical=0, spread=spread, rows=1)
    target, slack = ValueTarget.of(quantity, np.array([value])), 1e-6 * distance
    reach, _ = goals.to_reach(Goal(by=way * distance), target, None)
    assert reach.depth(value) <= slack - distance
    band, _ = goals.to_keep(Goal(by=distance), target, None)
    assert 0 < band.depth(value) <= distance + slack


@pytest.mark.parametrize(
    ("kind", "fields", "reading"),
    [
        ("flip", {"goal": Goal(at_least=20)}, "What would bring the prediction to at least 20"),
        ("flip", {"against": "low"}, "What would bring the prediction down"),
        ("sufficient", {"goal": Goal(by=5, percent=True)}, "within 5% of what it is"),
        ("most_responsible", {"side": "for", "towards": "low"}, "What pushes the prediction down"),
    ],
)
def test_the_reading_says_the_goal(kind, fields, reading):
    request = mea.Request(operations=[kind], row_ids=[12], **fields)
    assert read_out(request, valuer().dataset).endswith(f"{reading}, for row 12")


@pytest.mark.slow
def test_every_example_about_one_row_is_answered_saved_and_repeated(tmp_path):
    agent, file = valuer(), tmp_path / "answer.json"
    choices = (filled(each, agent.dataset, fillings(agent.dataset)) for each in OPERATIONS.values())
    requests = [choice.request for each in choices for choice in each if choice.request.row_ids]
    requests = [each for each in requests if each.operations != ["misleading"]]  # It may be right.
    requests.append(mea.Request(operations=["misleading"]))
    requests.append(mea.Request(operations=["flip"], row_ids=[13], goal=Goal(at_least=5000)))
    for request in requests:
        answer = agent.ask(request)
        assert not answer.error, request
        assert " class" not in answer.text, request
        assert not re.search(r"None(?! of)", answer.text + str(charts(answer))), request
        mea.save_answer(agent, answer, file)
        assert not mea.repeat_check(agent, file).differences, request
    dearer = known.valuer(lambda rows: known.rent(rows) + (rows.area > 110).to_numpy())
    assert any("nearest" in line for line in mea.repeat_check(dearer, file).differences)
