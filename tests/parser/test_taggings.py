"""From the tagger's guess at each word to whole spans."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mea.parser.places import Place
from mea.parser.tagger import TAGS
from mea.parser.taggings import taggings


def guesses(*words):
    return np.array([[word.get(tag, 0.0) for tag in TAGS] for word in words])


def test_doubt_about_where_a_span_starts_does_not_make_two_spans():
    found = taggings(guesses({"": 0.6, "begin was": 0.4}, {"begin was": 0.6, "inside was": 0.4}))
    assert [places for _, places in found[:2]] == [[Place("was", 1, 2)], [Place("was", 0, 2)]]
    assert found[1][0] == pytest.approx(0.4 / 0.6, abs=0.05)
    assert sum(p for p, _ in found[2:]) < 0.1


def test_two_sure_spans_side_by_side_stay_two():
    found = taggings(guesses({"begin where": 1.0}, {"begin where": 0.99, "inside where": 0.01}))
    assert found[0][1] == [Place("where", 0, 1), Place("where", 1, 2)]


@settings(max_examples=30, derandomize=True)
@given(st.integers(0, 1000), st.integers(1, 12))
def test_spans_are_in_order_and_never_overlap(seed, words):
    for p, places in taggings(np.random.default_rng(seed).dirichlet([0.02] * len(TAGS), words)):
        edges = [edge for _, start, end in places for edge in (start, end)]
        assert 0 < p <= 1 and edges == sorted(edges) and max(edges, default=0) <= words
