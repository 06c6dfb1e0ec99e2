"""An answer on the reference, or with the challenger, is that of an agent that was given it."""

import numpy as np
import pytest

from mea.errors import MeaError
from mea.operations.answering import refuse
from mea.request import Request
from tests import known
from tests.operations.bank import where
from tests.operations.test_validation import applicants, asked, lender

DATA, OLD = applicants(rows=200), applicants(seed=1, rows=300).eval("debt = debt + 2")
SETTINGS = {"threshold": 0.4, "protected": ["city"], "favourable": 0}


def rival(rows):
    return np.clip(known.risk(rows) + (rows["age"] - 45) / 200, 0.01, 0.99)


@pytest.fixture(scope="module")
def agent():
    return lender(data=DATA, reference=OLD, challenger=rival, **SETTINGS)


@pytest.mark.parametrize("source", ["reference", "challenger"])
def test_every_operation_gives_the_figures_of_the_source(agent, source):
    own = lender(data=OLD, **SETTINGS)
    if source == "challenger":
        own = lender(rival, DATA, **SETTINGS)
    for kind, fields in {
        "score": {"metric": "recall", "cut_off": 0.25},
        "count": {"filters": [where("@score", ">", 0.5)]},
        "statistic": {"features": ["@score"], "by": "city"},
        "labels": {},
        "calibration": {},
        "fairness": {},
        "importance": {},
    }.items():
        before = agent.explain(kind, **fields)
        answer = agent.conversation().ask(Request(operations=[kind], source=source, **fields))
        assert answer.findings[0].table == own.explain(kind, **fields).findings[0].table, kind
        assert answer.findings[0].table != before.findings[0].table or kind == "labels"
        assert source in answer.text.split(":")[0] and source in answer.reading
        assert agent.explain(kind, **fields).text == before.text
        for offer in answer.follow_ups:
            assert offer.request.source == source and source in offer.label
            refuse(offer.request, agent.dataset)
    assert source in asked(agent, "score", source=source)[1]


def test_what_a_source_cannot_answer_is_refused(agent):
    bare = lender(data=DATA, reference=OLD.drop(columns="outcome"))
    for who, kind, fields, why in [
        (bare, "score", {"source": "challenger"}, "no challenger"),
        (lender(data=DATA), "count", {"source": "reference"}, "no reference"),
        (bare, "score", {"source": "reference"}, "outcome, which the reference data lacks"),
        (agent, "score", {"source": "reference", "row_ids": [3]}, "groups of rows only"),
        (agent, "mistakes", {"source": "reference"}, "cannot answer that for the reference"),
    ]:
        with pytest.raises(MeaError, match=why):
            refuse(Request(operations=[kind], **fields), who.dataset)
    assert bare.explain("count", source="reference").findings[0].rows == len(OLD)


def test_a_challenger_whose_classes_are_in_another_order(agent):
    class Reversed:
        classes_ = np.array([1, 0])

        def predict_proba(self, rows):
            return np.c_[rival(rows), 1 - rival(rows)]

    other = lender(data=DATA, challenger=Reversed(), **SETTINGS)
    for kind, fields in ("score", {"cut_off": 0.25}), ("score", {}), ("fairness", {}):
        first, second = (
            each.explain(kind, source="challenger", **fields) for each in (agent, other)
        )
        assert first.text == second.text
