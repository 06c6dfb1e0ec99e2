"""One image, as a `Case` whose parts are the cells of a grid and whose claims are boxes."""

import math
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from mea.inputs.case import Baseline, Baselines, Case, Masks, Parts
from mea.inputs.image.grid import Box, Grid
from mea.inputs.image.inpainting import classical
from mea.models.budget import Budget
from mea.models.decision import Floats
from mea.results import Part

if TYPE_CHECKING:
    from mea.inputs.gradients import Gradients
    from mea.inputs.image.dataset import Images

GREY, BLUR, ROUGH_PAINT, PAINT = range(4)
"""The draws. A search for a flip paints classically, since the user's inpainter may be slow."""

_BLUR_SIDE, _BLUR_RADIUS = 128, 6
_BLOCKS = 4  # a side, for the tools that hide one area after another


class Picture(Case):
    """Masks are laid on the picture as the person sees it, before any preprocessing."""

    input_kind = "image"
    noun = "area"
    any_rival = True
    dataset: "Images"

    def __init__(
        self, dataset: "Images", image: Image.Image, budget: Budget, position: int | None = None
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
    def most_parts(self) -> int:
        return self.grid.quarter

    def allows(self, parts: Parts) -> bool:
        return super().allows(parts) and self.grid.around(parts).area == len(parts)

    def is_full(self, parts: Parts) -> bool:
        return len(parts) >= min(w * h for w, h in self.grid.shapes)

    def pick(self, preference: Floats, fill: bool) -> Parts:
        return self.grid.cells(self.grid.ranked(preference)[0])

    def pieces(self, parts: Parts) -> list[Parts]:
        return [parts]

    def describe(self, piece: Parts) -> Part:
        box = self.grid.around(piece)
        return Part(label=self.grid.place(box), box=self.grid.pixels(box))

    def at_random(self, like: Parts, most: int) -> list[Parts]:
        """Squares no smaller than the claim, so that claims of about one size share them."""
        side, grid = math.ceil(math.sqrt(len(like))), self.grid
        corners = np.random.default_rng(0).random((most, 2)) * [
            grid.columns - side,
            grid.rows - side,
        ]
        return [grid.cells(grid.inside(x, y, side, side)) for x, y in corners]

    @property
    def summary(self) -> str:
        return "a picture"

    @property
    def shown(self) -> dict[str, Any]:
        return {"size": self.image.size}

    @property
    def effort(self) -> int:
        return min(60 if self.classifier.is_expensive else 200, self.affordable // 2)

    @property
    def batch_size(self) -> int:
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
        if (nearest := self.nearest_other()) is None:
            return {}
        size = self.grid.columns, self.grid.rows
        own, other = (
            np.asarray(i.resize(size), float) for i in (self.image, self.dataset.photo(nearest))
        )
        apart = np.abs(own - other).mean(2).ravel()
        return dict.fromkeys(np.flatnonzero(apart > np.median(apart)).tolist(), "looks different")

    def regions(self) -> list[Box]:
        """The centre and the four corners."""
        width, height = self.grid.shapes[0]
        room = np.array([self.grid.columns - width, self.grid.rows - height])
        corners = (0.5, 0.5), (0, 0), (1, 0), (0, 1), (1, 1)
        return [self.grid.inside(x, y, width, height) for x, y in room * corners]

    @cached_property
    def gradients(self) -> "Gradients | None":
        if not self.classifier.adapter.network:
            return None
        from mea.inputs.image.gradients import pixel_gradients

        return pixel_gradients(self)

    @cached_property
    def _blurred(self) -> Image.Image:
        """By a twentieth of the picture's side, whatever its size."""
        small = self.image.resize((_BLUR_SIDE, _BLUR_SIDE))
        return small.filter(ImageFilter.GaussianBlur(_BLUR_RADIUS)).resize(self.image.size)
