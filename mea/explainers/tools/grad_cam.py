"""Grad-CAM, on the last feature map of a convolutional network."""

from collections import Counter
from typing import Any

from mea.explainers.tools.errors import ToolFailed
from mea.inputs.case import Case
from mea.models.decision import Floats


def applies(case: Case) -> bool:
    """Not on a vision transformer, whose only feature map is that of its raw patches."""
    network = case.classifier.adapter.network
    if network is None or not network.has("Conv2d") or network.has("Attention", "Script"):
        return False
    return case.gradients is not None and case.gradients.inputs.ndim == 4  # channels of pixels


def attribute(case: Case) -> Floats:
    from captum.attr import LayerAttribution, LayerGradCam

    view = case.gradients
    assert view is not None
    with view.running(1):
        cam = LayerGradCam(view, _last_map(view)).attribute(view.inputs, relu_attributions=True)
    if cam.max() == cam.min():
        raise ToolFailed("grad_cam failed on this model: its map is constant, and points nowhere.")
    return view.by_part(LayerAttribution.interpolate(cam, view.inputs.shape[2:], "bilinear"))


def _last_map(view: Any) -> Any:
    calls = view.network.layers(view.inputs)
    uses = Counter(layer for layer, _ in calls)  # Captum cannot tell a shared layer's calls apart.
    maps = [
        each for each, size in calls if len(size) == 4 and min(size[2:]) > 1 and uses[each] == 1
    ]
    if not maps:
        raise ToolFailed("grad_cam failed on this model: it has no feature map.")
    return maps[-1]
