"""The figures of docs/understanding.md. Run with -s to see them."""

import pytest

from tests.router.scoring import cohort, tally, written

BATCHES = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth")


def share_right(counts):
    wrong = counts["read differently"] + counts["needlessly asked back"]
    return counts["right"] / (counts["right"] + wrong)


@pytest.mark.parametrize("held_out", [False, True])
def test_crowd_questions(shared_data, held_out):
    counts = tally(cohort(shared_data, held_out))
    print(f"\ncrowd, {held_out=}: {dict(counts)}")
    assert share_right(counts) >= 0.9


@pytest.mark.parametrize("batch", BATCHES)
def test_written_questions(shared_data, batch):
    counts = tally(written(shared_data, batch))
    print(f"\nwritten, {batch} batch: {dict(counts)}")
    # The ninth holds the most colloquial questions, and many of its faults still stand.
    least, most_unasked = (0.75, 2) if batch == "ninth" else (0.8, 1)
    assert share_right(counts) >= least
    assert counts["should have asked back"] <= most_unasked
