import numpy as np
import pytest

from mea import MeaError
from mea.environment.changes import outcome
from mea.environment.items import GUESSED, KINDS, build_items, rows_of, usable_kinds
from mea.models.budget import Budget
from tests import known


def rows(items):
    return {row for item in items for row in item.request.row_ids}


def test_items_are_seeded_and_the_splits_share_no_row(loans):
    kinds = usable_kinds(loans)
    test = build_items(loans, kinds, 2)
    assert {item.kind for item in test} == set(KINDS) - {"concept"}
    assert test == build_items(loans, kinds, 2)
    assert not rows(test) & rows(build_items(loans, kinds, 2, "train", seed=1))
    assert rows(test) != rows(build_items(loans, kinds, 2, seed=1))
    assert not {*rows_of(loans, "train")} & {*rows_of(loans, "test")}


@pytest.mark.parametrize("kind", GUESSED)
def test_guessed_items_are_balanced(loans, kind):
    flips = []
    for item in build_items(loans, [kind], 5):
        case = loans.case(item.request.row_ids[0], Budget(loans.limits))
        flips.append(case.target.is_changed(outcome(case, item.request)))
    assert (len(flips), sum(flips)) == (6, 3)


def test_items_about_mistakes_are_real_mistakes(loans):
    assert all(
        row % 5 == 0 for row in rows(build_items(loans, ["misleading", "shared_mistake"], 3))
    )
    for item in build_items(loans, ["similar_but_different"], 3):
        assert sum(np.array(item.request.row_ids) % 5 == 0) == 1


def test_texts_and_pictures_have_items(tmp_path):
    pictures = known.agent(known.redness, known.photo_folder(tmp_path), class_names=None)
    for agent in (known.reviewer(), pictures):
        items = build_items(agent.dataset, ["most_responsible", "flip"], 2)
        assert [item.kind for item in items] == ["most_responsible"] * 2 + ["flip"] * 2


@pytest.mark.parametrize(
    ("kind", "message"),
    [("misleading", "true labels"), ("concept", "a network"), ("flips", "Did you mean 'flip'")],
)
def test_a_kind_that_does_not_apply(kind, message):
    with pytest.raises(MeaError, match=message):
        build_items(known.agent().dataset, [kind], 2)
