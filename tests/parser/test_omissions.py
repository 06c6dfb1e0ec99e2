"""A reading that lacks what the message plainly names."""

import pytest

from mea.parser.labels import Parse
from mea.parser.omissions import ways_round
from mea.request import Request
from tests.parser.made_up import brief, lender


@pytest.mark.parametrize(
    ("question", "read", "offered"),
    [
        ("Is the challenger any good?", {}, ["score source=challenger", "score"]),
        ("Is the challenger any good?", {"source": "challenger"}, []),
        ("How did it do last month?", {}, ["score"]),
        ("Row 3 rang last week. Was it right?", {"row_ids": [3]}, []),
        ("How good is it?", {}, []),
    ],
)
def test_it_is_confirmed_first(question, read, offered):
    request, parse = Request(operations=["score"], **read), Parse(("score",), {}, ())
    ways = ways_round(question, parse, request, lender().parser.vocabulary)
    assert [*map(brief, ways)] == offered
