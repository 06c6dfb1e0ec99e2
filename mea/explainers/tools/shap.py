"""KernelSHAP over masks, which serves every kind of input."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from mea.explainers.tools.sampling import by_part, can_sample, output, samples
from mea.inputs.case import Case
from mea.models.decision import Floats

applies = can_sample

_RANDOM_LOCK = threading.Lock()


def attribute(case: Case) -> Floats:
    import shap

    present = np.ones(len(case.units))
    explainer = shap.KernelExplainer(lambda kept: output(case, kept == 0), 0 * present[None])
    with _seeded():
        weights = explainer.shap_values(present, nsamples=samples(case), l1_reg=False, silent=True)
    return by_part(case, weights)


@contextmanager
def _seeded() -> Iterator[None]:
    """shap takes no seed and draws from NumPy's global generator, so borrow that and return it."""
    with _RANDOM_LOCK:
        state = np.random.get_state()
        np.random.seed(0)
        try:
            yield
        finally:
            np.random.set_state(state)
