"""MEA's numbers are the model's own: every set-up goes through the same checks."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import sklearn

import mea
from mea.request import Change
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
