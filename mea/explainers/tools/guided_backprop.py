"""Guided Backprop, times the distance from the paper's mask."""

import warnings

from mea.inputs.case import Case
from mea.models.decision import Floats


def applies(case: Case) -> bool:
    """Captum hooks `nn.ReLU` modules alone. On other activations it is the plain gradient."""
    view = case.gradients
    return view is not None and view.network.is_rectified


def attribute(case: Case) -> Floats:
    from captum.attr import GuidedBackprop

    view = case.gradients
    assert view is not None
    with view.running(1), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Setting backward hooks")
        slopes = GuidedBackprop(view).attribute(view.inputs)
    return view.by_part(slopes * (view.inputs - view.baseline))
