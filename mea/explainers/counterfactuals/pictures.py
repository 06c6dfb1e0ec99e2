"""A box that flips a picture's decision when it is painted over."""

from collections.abc import Sequence

from mea.explainers.counterfactuals.base import FLIP, Counterfactual, CounterfactualSearch
from mea.explainers.counterfactuals.constraints import Constraints
from mea.explainers.search.boxes import BoxSearch
from mea.inputs.case import Parts
from mea.inputs.image.case import Picture
from mea.inputs.image.grid import Box, distinct
from mea.models.decision import Floats
from mea.results import Edit

_TRIMS = 4


class PictureCounterfactuals(CounterfactualSearch):
    case: Picture

    def __init__(self, case: Picture, constraints: Constraints | None = None) -> None:
        super().__init__(case.painted_over(), constraints)

    def run(self, seeds: Sequence[Parts], hints: Sequence[Floats] = ()) -> None:
        self.best, cells = seeds[0], self.case.grid.cells
        tried = BoxSearch(self.case, FLIP).explore(seeds, hints)
        first, *others = distinct(sorted(tried, key=tried.__getitem__, reverse=True), 2)
        self.keep([self.realise(seeds[0])])
        self.keep([self.realise(cells(box)) for box in (self._trimmed(first), first, *others)])

    def realise(self, parts: Parts) -> Counterfactual:
        case = self.case
        outputs = case.run(case.masks([parts]), case.baselines.check)[0][0, 0]
        part, size = case.describe(parts), len(parts) / case.claims.most
        option = {"box": list(part.box or ())}
        return Counterfactual(
            parts, [Edit(part=part)], option, [size], outputs, case.claims.allows(parts)
        )

    def repeats(self, one: Counterfactual, other: Counterfactual) -> bool:
        return len({*one.parts} & {*other.parts}) > len(other.parts) / 2

    def _trimmed(self, box: Box) -> Box:
        """Cut a strip off the side that needs it least, for as long as the flip holds."""
        case = self.case
        for _ in range(_TRIMS):
            left, top, width, height = box
            x, y = max(1, width // 4), max(1, height // 4)
            smaller = [Box(left + x, top, width - x, height), Box(left, top, width - x, height)]
            smaller += [Box(left, top + y, width, height - y), Box(left, top, width, height - y)]
            boxes = [box, *(each for each in smaller if each.area)]
            masks = case.masks(map(case.grid.cells, boxes))
            if (
                len(boxes) == 1
                or not FLIP.flips(case, case.run(masks[:1], case.baselines.search)[0])[0]
            ):
                break
            run = case.run(masks[1:], case.baselines.search)[0]
            if not FLIP.flips(case, run)[best := int(FLIP.pull(case, run).argmax())]:
                break
            box = boxes[1 + best]
        return box
