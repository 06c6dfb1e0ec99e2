"""Gradients for an image, carried back through its preprocessing onto the picture's own grid."""

import numpy as np
import torch
from PIL import Image

from mea.inputs.case import Case
from mea.inputs.gradients import Gradients
from mea.inputs.image.grid import Grid
from mea.models.decision import Floats


def pixel_gradients(case: Case, picture: Image.Image) -> Gradients | None:
    network, size = case.classifier.adapter.network, picture.size
    assert network is not None
    grid = Grid(*size)

    def encoded(image: Image.Image) -> torch.Tensor:
        values = network.encoded(case.dataset.for_model([image]))
        assert isinstance(values, torch.Tensor)
        return values

    inputs = encoded(picture)
    if inputs.ndim != 4 or inputs.shape[1] > 4 or not inputs.is_floating_point():
        return None

    def cells() -> np.ndarray:
        """Where each pixel of the tensor came from, or -1 for padding.

        Found by preprocessing two ramps, so any resizing, cropping or flipping is followed.
        """
        ramp = Image.linear_gradient("L")
        flat = [Image.new("L", size, level) for level in (0, 255)]
        probes = [*flat, ramp.resize(size), ramp.transpose(Image.Transpose.TRANSPOSE).resize(size)]
        black, white, down, across = (
            encoded(probe.convert("RGB"))[0, 0].cpu().double().numpy() for probe in probes
        )
        span = np.where(white == black, np.inf, white - black)
        row, column = (
            ((values - black) / span * count).astype(int).clip(0, count - 1)
            for values, count in ((down, grid.rows), (across, grid.columns))
        )
        return np.where(white == black, -1, row * grid.columns + column)

    def to_parts(values: np.ndarray) -> Floats:
        sums = np.bincount(cells().ravel() + 1, values.sum(0).ravel(), len(case.parts) + 1)
        return sums[1:].astype(float)

    baseline = encoded(Image.new("RGB", size, (128, 128, 128)))
    spread = float(inputs.std())
    return Gradients(
        case.classifier,
        case.target,
        case.budget,
        inputs=inputs,
        baseline=baseline,
        run=network,
        to_parts=to_parts,
        spread=spread,
    )
