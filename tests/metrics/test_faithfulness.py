import pytest
from hypothesis import given
from hypothesis import strategies as st

from mea.metrics import faithfulness


def test_worked_examples():
    assert faithfulness.drop([0.3, -0.2]).tolist() == [0.3, 0]
    assert faithfulness.stillness([0.25, -0.25]).tolist() == [0.75, 0.75]
    closed = faithfulness.gap_closed(0.4, [0.4, 0, -0.4, -0.8, 0.6], swapped=False)
    assert closed == pytest.approx([0, 0.5, 1, 1, 0])


def test_with_no_gap_only_a_swap_counts():
    assert faithfulness.gap_closed(0, [-0.1, 0.1], swapped=[True, False]).tolist() == [1, 0]


def test_a_mask_that_changes_nothing_does_not_count():
    assert faithfulness.strict([0, 0.4], [False, True]) == 0.4
    assert faithfulness.strict([0.2, 0.4], [True, True]) == pytest.approx(0.3)
    assert faithfulness.strict([1, 1], [False, False]) == 0


@given(st.floats(), st.floats(0, 1))
def test_scores_lie_between_0_and_1_whatever_they_are_given(change, gap):
    assert 0 <= faithfulness.drop(change) <= 1
    assert 0 <= faithfulness.stillness(change) <= 1
    assert 0 <= faithfulness.gap_closed(gap, change, swapped=False) <= 1
