"""The changes that lead a row to each leaf of a scikit-learn tree, or of each tree of a forest.

They find a leaf however small it is. They are only candidates: the model itself is run on each.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mea.explainers.counterfactuals.moves import OWN, Indices, Moves
from mea.explainers.trees import final_estimator, preprocessed
from mea.models.decision import Floats

_MOST_LEAVES = 6000
_MOST_CELLS = 10**7

Open = dict[int, NDArray[np.bool_]]
"""For each part that a path has met, the values that follow the path. The row's own is last."""


def leaf_changes(moves: Moves, parts: list[int], most: int) -> Indices:
    """Leaves by `parts`: the least change that leads there, if it is to `most` parts or fewer."""
    trees = _trees(final_estimator(moves.row.classifier))
    found: dict[tuple[int, ...], None] = {}
    if not trees or (traced := _traced(moves, parts)) is None:
        return np.empty((0, len(parts)), dtype=np.intp)
    choices = [moves.choices(part) for part in parts]
    for tree in trees:
        for path in _paths(tree, *traced, most):
            values = [OWN] * len(parts)
            for at, is_open in path.items():
                if not is_open[OWN]:
                    allowed = choices[at].allowed[is_open[:OWN]]
                    values[at] = allowed[choices[at].sizes[allowed].argmin()]
            found[tuple(values)] = None
        if len(found) > _MOST_LEAVES:
            break
    return np.array(list(found), dtype=np.intp).reshape(-1, len(parts))


def _trees(estimator: Any) -> list[Any]:
    members = getattr(estimator, "estimators_", [estimator])
    members = members.ravel() if isinstance(members, np.ndarray) else members
    return [member.tree_ for member in members if hasattr(member, "tree_")]


def _traced(moves: Moves, parts: list[int]) -> tuple[Floats, dict[int, tuple[int, Floats]]] | None:
    """The row as the trees see it; and by feature, its part and what each value makes of it."""

    def seen(values: dict[int, Indices], count: int) -> Floats:
        return preprocessed(moves.row.classifier, moves.table.for_model(moves.rows(values, count)))

    features: dict[int, tuple[int, Floats]] = {}
    try:
        own = seen({}, 1)[0]
        for at, part in enumerate(parts):
            values = np.append(moves.choices(part).allowed, OWN)
            if len(values) * len(own) > _MOST_CELLS:
                return None
            cells = seen({part: values}, len(values))
            moved = ~((cells == own) | (np.isnan(cells) & np.isnan(own))).all(0)
            features |= {
                feature: (at, cells[:, feature]) for feature in np.flatnonzero(moved).tolist()
            }
    except (ValueError, TypeError):  # the estimator takes more than numbers
        return None
    return own, features


def _paths(
    tree: Any, own: Floats, features: dict[int, tuple[int, Floats]], most: int
) -> Iterator[Open]:
    """For each leaf within reach, what is still open at the end of the path to it."""
    left, right, splits_on = tree.children_left, tree.children_right, tree.feature
    thresholds, missing_goes_left = tree.threshold, tree.missing_go_to_left
    stack: list[tuple[int, Open]] = [(0, {})]
    while stack:
        node, path = stack.pop()
        feature = splits_on[node]
        if left[node] < 0:
            yield path
            continue
        if feature >= len(own):
            return
        at, cells = features.get(feature, (None, own[feature]))
        goes_left = np.where(
            np.isnan(cells), missing_goes_left[node] > 0, cells <= thresholds[node]
        )
        if at is None:
            stack.append((left[node] if goes_left else right[node], path))
            continue
        for child, follows in ((left[node], goes_left), (right[node], ~goes_left)):
            onward = path | {at: follows & path.get(at, True)}
            if onward[at].any() and sum(not each[OWN] for each in onward.values()) <= most:
                stack.append((child, onward))
