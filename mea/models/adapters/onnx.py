"""An onnxruntime session that takes one tensor, or one for each column."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from mea.models.base import Adapter, is_a

_NAME = "ONNX session"
_DTYPES = {"float": "float32", "double": "float64", "string": "object"}


def adapt(session: Any) -> Adapter | None:
    if not is_a(session, "onnxruntime", "InferenceSession"):
        return None
    outputs = session.get_outputs()
    numbers = [each.name for each in outputs if "float" in each.type or "double" in each.type]
    labels = [each.name for each in outputs if each.name not in numbers]
    decide = partial(_run, session, labels[0]) if labels else None
    fallback = Adapter(_NAME, decide, "label") if decide else None
    if not numbers:
        return fallback
    scores = next((name for name in numbers if "prob" in name.lower()), numbers[0])
    output = "logit" if "logit" in scores.lower() else None
    call = partial(_run, session, scores)
    return Adapter(_NAME, call, output, decide=decide, fallback=fallback)  # type: ignore[arg-type]


def _run(session: Any, output: str, rows: Any) -> Any:
    inputs = session.get_inputs()
    if inputs[0].shape[:1] == [1] and len(rows) > 1:  # It was exported for one row at a time.
        results = [_run(session, output, rows[at : at + 1])[0] for at in range(len(rows))]
        return results if isinstance(results[0], Mapping) else np.array(results)
    feed = {
        each.name: _tensor(rows[each.name] if len(inputs) > 1 else rows, each) for each in inputs
    }
    return session.run([output], feed)[0]


def _tensor(values: Any, wanted: Any) -> np.ndarray:
    element = wanted.type.removeprefix("tensor(").removesuffix(")")
    array = np.asarray(values)
    if element.startswith(("int", "uint")) and not (array % 1 == 0).all():
        raise ValueError(f"{wanted.name} takes whole numbers")
    array = array.astype(_DTYPES.get(element, element))
    return array[:, None] if array.ndim == 1 and len(wanted.shape) == 2 else array
