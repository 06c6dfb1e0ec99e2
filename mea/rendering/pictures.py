"""Drawing a finding on its picture: the tool's heat map, the box, and what the model was shown."""

import io
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from mea.errors import MeaError
from mea.inputs.image.case import GREY, PAINT, Picture
from mea.inputs.image.dataset import Images
from mea.models.budget import Budget
from mea.request import RowId
from mea.results import Finding, Part

_SIDE, _GAP, _CAPTION = 320, 10, 30
_MOST_SHOWN = 5
_BOX, _HEAT = (255, 214, 0), (255, 60, 0)


def panels(finding: Finding, dataset: Images, upload: Image.Image | None) -> bytes:
    """One PNG."""
    named = finding.row_id is not None
    photo = dataset.photo(dataset.ids.position(finding.row_id)) if named else upload
    assert photo is not None
    case = Picture(dataset, photo, Budget(dataset.limits))
    shown = {f"Row {finding.row_id}" if named else "Your picture": _fitted(photo)}
    for edit in finding.edits:
        case = Picture(dataset, _hidden(case, edit.part, PAINT), case.budget)
        shown["Painted over"] = _fitted(case.image)
    if finding.heat:
        shown[f"Heat map ({finding.tools[0]}, unchecked)"] = _heat_map(case.image, finding.heat)
    found = (
        finding.check and finding.check.verdict != "not found" and finding.kind != "change_effect"
    )
    for part in [part for part in finding.parts if part.box and found]:
        shown[next(iter(shown))] = _boxed(photo, part)
        is_flip = finding.kind == "flip"
        caption = "Painted over" if is_flip else "Greyed out for the check"
        shown[caption] = _fitted(_hidden(case, part, PAINT if is_flip else GREY))
    return _in_a_row(shown)


def gallery(rows: Sequence[RowId], dataset: Images) -> Iterator[bytes]:
    """The first few of these rows' pictures, side by side in one PNG, if any can be opened."""
    shown = {}
    for row in rows[:_MOST_SHOWN]:
        with suppress(MeaError):
            shown[f"Row {row}"] = _fitted(dataset.photo(dataset.ids.position(row)))
    if shown:
        yield _in_a_row(shown)


def _hidden(case: Picture, part: Part, draw: int) -> Image.Image:
    assert part.box is not None
    return case.masked(case.masks([case.grid.cells(case.grid.from_pixels(part.box))])[0], draw)


def _fitted(image: Image.Image) -> Image.Image:
    scale = _SIDE / max(image.size)
    return image.resize((max(1, round(image.width * scale)), max(1, round(image.height * scale))))


def _boxed(image: Image.Image, part: Part) -> Image.Image:
    small = _fitted(image)
    box = np.multiply(part.box or (), np.tile(np.divide(small.size, image.size), 2))
    ImageDraw.Draw(small).rectangle(box.tolist(), outline=_BOX, width=3)
    return small


def _heat_map(image: Image.Image, heat: list[list[float]]) -> Image.Image:
    small, weights = _fitted(image).convert("L").convert("RGB"), np.clip(heat, 0, None)
    strength = Image.fromarray((200 * weights / (weights.max() or 1)).astype("u1"))
    small.paste(_HEAT, mask=strength.resize(small.size))
    return small


def _in_a_row(shown: dict[str, Image.Image]) -> bytes:
    height = max(image.height for image in shown.values())
    sheet = Image.new("RGB", (len(shown) * (_SIDE + _GAP) - _GAP, height + _CAPTION), "white")
    for at, (caption, image) in enumerate(shown.items()):
        sheet.paste(image, (left := at * (_SIDE + _GAP), _CAPTION))
        ImageDraw.Draw(sheet).text((left, 4), caption, "black", ImageFont.load_default(18))
    sheet.save(file := io.BytesIO(), "PNG")
    return file.getvalue()
