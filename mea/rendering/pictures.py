"""Drawing a finding on its picture: the tool's heat map, the box, and what the model was shown."""

import io
import textwrap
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

# A sheet is about 650 pixels wide, so that its captions can still be read at a phone's 280.
_SIDE, _THUMBNAIL, _GAP, _LETTERS = 320, 210, 10, 24
_PANELS_ACROSS, _THUMBNAILS_ACROSS = 2, 3
_MOST_SHOWN = 30
_BOX, _HEAT, _CAPTION = (255, 214, 0), (255, 60, 0), (51, 64, 74)


def of(finding: Finding, dataset: Images, upload: Image.Image | None) -> Iterator[bytes]:
    """PNG files: of each picture that was explained, and of the rows that are listed."""
    for each in finding.members or [finding]:
        if each.size:
            yield panels(each, dataset, upload)
    yield from gallery([line["row"] for line in finding.table if "row" in line], dataset)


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
    return _sheet(shown, _SIDE, _PANELS_ACROSS)


def gallery(rows: Sequence[RowId], dataset: Images) -> Iterator[bytes]:
    """Thumbnails of the first of these rows' pictures, in one PNG, if any can be opened."""
    shown = {}
    for row in rows[:_MOST_SHOWN]:
        with suppress(MeaError):
            shown[f"Row {row}"] = _fitted(dataset.photo(dataset.ids.position(row)), _THUMBNAIL)
    if shown:
        yield _sheet(shown, _THUMBNAIL, _THUMBNAILS_ACROSS)


def _hidden(case: Picture, part: Part, draw: int) -> Image.Image:
    assert part.box is not None
    return case.masked(case.masks([case.grid.cells(case.grid.from_pixels(part.box))])[0], draw)


def _fitted(image: Image.Image, side: int = _SIDE) -> Image.Image:
    scale = side / max(image.size)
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


def _sheet(shown: dict[str, Image.Image], side: int, across: int) -> bytes:
    """A grid on a clear ground, which suits a light page and a dark one."""
    width = round(side / (0.55 * _LETTERS))
    captions = [textwrap.wrap(text, width, max_lines=2, placeholder="…") for text in shown]
    strip = 10 + (_LETTERS + 4) * max(map(len, captions))
    pitch = side + _GAP, strip + max(image.height for image in shown.values()) + _GAP
    columns, rows = min(across, len(shown)), -(-len(shown) // across)
    sheet = Image.new("RGBA", (columns * pitch[0] - _GAP, rows * pitch[1] - _GAP))
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(_LETTERS)
    for at, (lines, image) in enumerate(zip(captions, shown.values(), strict=True)):
        left, top = at % across * pitch[0], at // across * pitch[1]
        draw.rectangle((left, top, left + side - 1, top + strip - 1), _CAPTION)
        draw.multiline_text((left + 8, top + 4), "\n".join(lines), "white", font)
        sheet.paste(image, (left + (side - image.width) // 2, top + strip))
    sheet.save(file := io.BytesIO(), "PNG")
    return file.getvalue()
