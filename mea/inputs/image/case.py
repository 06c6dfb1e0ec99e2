"""One image, as a `Case` whose parts are the cells of a grid and whose claims are boxes."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from mea.inputs.case import (
    Baseline,
    Baselines,
    Case,
    Masks,
    Parts,
    Preview,
    Source,
    nearest_other,
    refuse_columns,
)
from mea.inputs.claims import ClaimSpace
from mea.inputs.image.boxes import Boxes
from mea.inputs.image.grid import Grid
from mea.inputs.image.inpainting import Inpainter, classical
from mea.models.budget import Budget
from mea.models.decision import Floats
from mea.models.target import ClassTarget, Target
from mea.request import Request
from mea.results import Edit, Part

if TYPE_CHECKING:
    from mea.inputs.gradients import Gradients

GREY, BLUR, ROUGH_PAINT, PAINT = range(4)
"""The draws. A search for a flip paints classically, since the user's inpainter may be slow."""

_BLUR_SIDE, _BLUR_RADIUS = 128, 6
_BLOCKS = 4  # a side, for the tools that hide one area after another


class ImageSource(Source, Protocol):
    """What a picture needs of its dataset."""

    inpainter: Inpainter

    def photo(self, position: int) -> Image.Image: ...


class Picture(Case):
    """Masks are laid on the picture as the person sees it, before any preprocessing."""

    input_kind = "image"
    noun = "area"
    dataset: ImageSource

    def __init__(
        self, dataset: ImageSource, image: Image.Image, budget: Budget, position: int | None = None
    ) -> None:
        super().__init__(dataset, budget, position)
        self.image, self.grid, self._inpainter = image, Grid(*image.size), dataset.inpainter
        self.parts = [Part(label="cell")] * (self.grid.rows * self.grid.columns)
        both = Baseline("paper", range(GREY, GREY + 1)), Baseline("second", range(BLUR, BLUR + 1))
        self.baselines = Baselines(search=both[:1], finalists=both, check=both)
        self.changes = np.ones((4, len(self.parts)), dtype=bool)

    def painted_over(self) -> "Picture":
        """From here on, hidden areas are inpainted."""
        last = ROUGH_PAINT if self._inpainter is classical else PAINT
        rough, final = (Baseline("paper", range(draw, draw + 1)) for draw in (ROUGH_PAINT, last))
        self.baselines = Baselines(search=(rough,), finalists=(final,), check=(final,))
        return self

    def render(self, masks: Masks, draws: NDArray[np.intp]) -> Any:
        return self.dataset.for_model(
            [self.masked(*each) for each in zip(masks, draws, strict=True)]
        )

    def masked(self, mask: NDArray[np.bool_], draw: int) -> Image.Image:
        if not mask.any():
            return self.image
        hole, result = Image.fromarray(self.grid.covered(mask)), self.image.copy()
        if draw in (GREY, BLUR):
            result.paste((128, 128, 128) if draw == GREY else self._blurred, mask=hole)
        else:
            paint = classical if draw == ROUGH_PAINT else self._inpainter
            painted = paint(self.image.copy(), hole.convert("L"))
            result.paste(painted.convert("RGB").resize(result.size), mask=hole)
        return result

    @cached_property
    def target(self) -> Target:
        """Among a picture's many classes, a counterfactual may lead to any other."""
        target = self.dataset.target_of(self.before)
        return replace(target, any_rival=True) if isinstance(target, ClassTarget) else target

    @cached_property
    def claims(self) -> ClaimSpace:
        return Boxes([part.label for part in self.parts], self.grid.quarter, self.grid)

    def pieces(self, parts: Parts) -> list[Parts]:
        return [parts]

    def describe(self, piece: Parts) -> Part:
        box = self.grid.around(piece)
        return Part(label=self.grid.place(box), box=self.grid.pixels(box))

    def named(self, request: Request) -> Parts:
        return self.grid.cells(self.grid.from_shares(*request.box)) if request.box else ()

    def altered(self, request: Request, parts: Callable[[], Parts]) -> "Picture":
        refuse_columns(request)
        cells = parts()
        painted = self.masked(self.masks([cells])[0], PAINT)
        new = Picture(self.dataset, painted, self.budget, self.position)
        new.edits = [Edit(part=self.describe(cells))]
        return new

    @property
    def preview(self) -> Preview:
        return Preview("a picture", image=self.image)

    def _shown(self, weights: Floats | None) -> dict[str, Any]:
        heatmap = [] if weights is None else weights.reshape(self.grid.rows, -1).tolist()
        return {"size": self.image.size, "heat": heatmap}

    @property
    def effort(self) -> int:
        return min(60 if self.classifier.is_expensive else 200, self.affordable // 2)

    @property
    def _batch_size(self) -> int:
        return max(1, min(self.classifier.batch_size, 50_000_000 // math.prod(self.image.size)))

    @cached_property
    def units(self) -> Masks:
        rows, columns = np.divmod(np.arange(len(self.parts)), self.grid.columns)
        blocks = rows * _BLOCKS // self.grid.rows * _BLOCKS + columns * _BLOCKS // self.grid.columns
        return np.unique(blocks)[:, None] == blocks

    def standing_out(self) -> Floats:
        colours = np.asarray(self.image.resize((self.grid.columns, self.grid.rows)), dtype=float)
        return np.abs(colours - np.median(colours, axis=(0, 1))).mean(2).ravel() / 255

    def neighbour(self) -> dict[int, str]:
        if (nearest := nearest_other(self)) is None:
            return {}
        size = self.grid.columns, self.grid.rows
        own, other = (
            np.asarray(i.resize(size), float) for i in (self.image, self.dataset.photo(nearest))
        )
        apart = np.abs(own - other).mean(2).ravel()
        return dict.fromkeys(np.flatnonzero(apart > np.median(apart)).tolist(), "looks different")

    @cached_property
    def gradients(self) -> "Gradients | None":
        if not self.classifier.adapter.network:
            return None
        from mea.inputs.image.gradients import pixel_gradients

        return pixel_gradients(self, self.image)

    @cached_property
    def _blurred(self) -> Image.Image:
        """By a twentieth of the picture's side, whatever its size."""
        small = self.image.resize((_BLUR_SIDE, _BLUR_SIDE))
        return small.filter(ImageFilter.GaussianBlur(_BLUR_RADIUS)).resize(self.image.size)
