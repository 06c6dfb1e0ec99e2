"""From the tagger's score for each word to whole spans."""

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from mea.parser.taggings import TAGS, Place, log_likelihood, taggings, tags_of


def scores(*words):
    return torch.tensor([[word.get(tag, 1e-9) for tag in TAGS] for word in words]).log()


def test_doubt_about_where_a_span_starts_does_not_make_two_spans():
    found = taggings(scores({"": 0.6, "begin was": 0.4}, {"begin was": 0.5, "inside was": 0.5}))
    assert [places for _, places in found] == [[Place("was", 1, 2)], [Place("was", 0, 2)]]
    assert [p for p, _ in found] == pytest.approx([0.6, 0.4])


def test_two_sure_spans_side_by_side_stay_two():
    found = taggings(scores({"begin where": 1.0}, {"next where": 0.99, "inside where": 0.01}))
    assert found[0][1] == [Place("where", 0, 1), Place("where", 1, 2)]


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.integers(0, 1000), st.integers(1, 12))
def test_spans_never_overlap_and_are_as_likely_as_training_takes_them_to_be(seed, words):
    drawn = 8 * torch.randn(words + 2, len(TAGS), generator=torch.Generator().manual_seed(seed))
    is_word = torch.arange(words + 2) < words  # The rest is padding.
    for p, places in taggings(drawn[:words]):
        edges = [edge for _, start, end in places for edge in (start, end)]
        assert edges == sorted(edges) and max(edges, default=0) <= words
        tags = torch.tensor([tags_of(places, words + 2)])
        trained = log_likelihood(drawn[None], tags, is_word[None]).exp()
        assert p == pytest.approx(float(trained), rel=1e-3)
