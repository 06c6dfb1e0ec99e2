"""Looking inside a scikit-learn model, for the shortcuts that trees allow.

What is learnt here is always compared with the model's own outputs before it is used.
"""

from typing import Any

import numpy as np
from scipy import sparse

from mea.models.adapters import final_step, is_a
from mea.models.decision import Floats
from mea.models.model import Model


def final_estimator(classifier: Model) -> Any:
    """The step that decides, or None where the model is a plain function."""
    return final_step(_model(classifier))


def preprocessed(classifier: Model, inputs: Any) -> Floats:
    """A batch for the model, as its final estimator gets it. Trees round that to float32."""
    step = _model(classifier)
    while step is not final_step(step):
        if is_a(step, "sklearn.pipeline", "Pipeline"):
            inputs, step = step[:-1].transform(inputs) if step[:-1] else inputs, step[-1]
        else:
            step = step.best_estimator_
    dense = inputs.toarray() if sparse.issparse(inputs) else inputs
    return np.asarray(dense, np.float32).astype(float)


def _model(classifier: Model) -> Any:
    return getattr(classifier.adapter.call, "__self__", None)
