"""Ready-made models to try MEA on. Each returns the arguments for an `Agent`."""

from collections.abc import Callable
from typing import Any


def cancer() -> dict[str, Any]:
    """A forest on the Wisconsin breast cancer data (Wolberg, Street and Mangasarian, 1995)."""
    from sklearn.datasets import load_breast_cancer
    from sklearn.ensemble import RandomForestClassifier

    source = load_breast_cancer(as_frame=True)
    diagnosis = source.target.map(dict(enumerate(source.target_names.tolist())))
    # Half of the rows are held back, so that the model makes some mistakes to ask about.
    model = RandomForestClassifier(random_state=0).fit(source.data[1::2], diagnosis[1::2])
    return {"model": model, "data": source.data.assign(diagnosis=diagnosis), "target": "diagnosis"}


DEMOS: dict[str, Callable[[], dict[str, Any]]] = {"cancer": cancer}
