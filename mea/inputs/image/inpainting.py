"""Painting over a part of a picture from what surrounds it."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from PIL import Image

from mea.errors import MeaError, cause

Inpainter = Callable[[Image.Image, Image.Image], Image.Image]
"""Takes a picture and a mask that is white where to paint. Only that area of its result is used."""

_SIDE = 32  # the result is smooth, so solving at full size would only cost time
_STEPS = 20


def choose_inpainter(given: Inpainter | str | None) -> Inpainter:
    return Diffusion(given) if isinstance(given, str) else given or classical


def classical(image: Image.Image, mask: Image.Image) -> Image.Image:
    """Continues the colours at the edge smoothly inwards, by the biharmonic equation."""
    from skimage.restoration import inpaint_biharmonic

    size = (min(_SIDE, image.width), min(_SIDE, image.height))
    small = np.asarray(image.resize(size, Image.Resampling.BOX)) / 255
    hole = np.asarray(mask.convert("L").resize(size, Image.Resampling.BOX)) > 0
    if hole.all():
        return Image.new("RGB", image.size, (128, 128, 128))
    painted = inpaint_biharmonic(small, hole, channel_axis=-1)
    return Image.fromarray((255 * painted).round().astype("u1")).resize(image.size)


class Diffusion:
    """A diffusers inpainting pipeline, by hub name or folder, loaded when first used."""

    def __init__(self, source: str) -> None:
        self.source = source

    def __call__(self, image: Image.Image, mask: Image.Image) -> Image.Image:
        import torch

        result = self._pipeline(
            prompt="",
            image=image,
            mask_image=mask,
            num_inference_steps=_STEPS,
            generator=torch.Generator().manual_seed(0),
        )
        return result.images[0]

    @cached_property
    def _pipeline(self) -> Any:
        from mea.models.network import best_device

        try:
            from diffusers import AutoPipelineForInpainting

            pipeline = AutoPipelineForInpainting.from_pretrained(self.source)
        except ImportError:
            raise MeaError("This inpainter needs diffusers: install MEA's inpaint extra.") from None
        except (OSError, ValueError) as error:
            raise MeaError("The inpainter could not be loaded.", private=cause(error)) from error
        pipeline.set_progress_bar_config(disable=True)
        return pipeline.to(best_device())
