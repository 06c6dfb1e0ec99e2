"""A classifier of images and its data."""

import os
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from mea.errors import MeaError, cause, some
from mea.inputs.dataset import Dataset, Positions
from mea.inputs.image.case import Picture
from mea.inputs.image.inpainting import Inpainter, choose_inpainter
from mea.io.files import existing
from mea.io.pictures import Source, open_photo
from mea.models.adapters import adapt
from mea.models.budget import Budget
from mea.models.decision import Floats
from mea.models.schema import find_column
from mea.request import Request

Batch = list[Image.Image]

_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".gif", ".bmp", ".tif", ".tiff")
_SAMPLE = 8
_PROBES = 4
_FILES_READ = 1000  # A chat's first answer waits for this, so the other pictures go by their size.
_BATCH = 8
_THUMBNAIL = (8, 8)


def list_folder(folder: Path) -> tuple[pd.DataFrame, dict[str, str]]:
    """The images in a folder, and the arguments that fit them. Subfolders are taken as classes."""
    found = (file.relative_to(folder) for file in folder.rglob("*"))
    files = sorted(
        file
        for file in found
        if file.suffix.lower() in _SUFFIXES and not any(n.startswith(".") for n in file.parts)
    )
    if not files:
        raise MeaError(f"There are no images in {folder}. They should end in {some(_SUFFIXES)}.")
    frame = pd.DataFrame({"path": [file.as_posix() for file in files]})
    if all(file.parent.name for file in files):
        frame["label"] = [file.parent.name for file in files]
        return frame, {"image_column": "path", "target": "label"}
    return frame, {"image_column": "path"}


class Images(Dataset):
    input_kind = "image"
    noun, new_noun = "picture", "this picture"
    how_to_give = ", or upload a picture"
    takes_uploads = True

    def __init__(
        self,
        model: Any,
        frame: pd.DataFrame,
        *,
        folder: Path | None,
        image_column: str | None = None,
        preprocess: Any = None,
        inpainter: Inpainter | str | None = None,
        **shared: Any,
    ) -> None:
        super().__init__(frame, **shared)
        self.input_columns = [find_column(image_column or self._guess(), self.frame.columns)]
        self.inpainter = choose_inpainter(inpainter)
        self._folder = folder or Path.cwd()
        self._thumbnail = lru_cache(maxsize=10_000)(self._shrink)
        adapter = self.output_choice.of(adapt(model))
        forms: list[Callable[[Batch], Any]] = [list, _in_grey, _as_array]
        if adapter.network:
            adapter.network.encode, forms = _encoding(preprocess), forms[:2]
        elif preprocess:
            forms = [lambda batch: np.stack([np.asarray(preprocess(image)) for image in batch])]
        self._connect([(adapter, form) for form in forms], self._readable())
        self.classifier.batch_size = min(self.classifier.batch_size, _BATCH)  # full-sized pictures

    def photo(self, position: int) -> Image.Image:
        return self._opened(self.frame[self.input_columns[0]].iloc[position])

    def as_shown(self, column: pd.Series) -> pd.Series:
        return (
            column.map(_name, na_action="ignore") if column.name in self.input_columns else column
        )

    def located(self, cell: Any) -> Any:
        """The file that a cell names, or else the picture that it holds."""
        is_path = isinstance(cell, str | os.PathLike)
        return self._folder / Path(str(cell).replace("\\", "/")).expanduser() if is_path else cell

    def inputs(self, positions: Positions) -> Batch:
        return [self.photo(position) for position in positions]

    def inputs_of(self, rows: pd.DataFrame) -> Batch:
        return [self._opened(cell) for cell in rows[self.input_columns[0]]]

    def case(self, position: int, budget: Budget) -> Picture:
        return Picture(self, self.photo(position), budget, position)

    def new_case(self, request: Request, budget: Budget, upload: Any = None) -> Picture | None:
        is_asked = request.new_case and not request.row_ids and upload is not None
        return Picture(self, upload, budget) if is_asked else None

    def probes(self) -> Batch:
        return [photo for at in self.shuffled[:_PROBES] if (photo := self._photo_or_none(at))]

    def contents(self, name: str) -> Iterator[Any]:
        """A picture goes by its bytes or its size, and not its path, so the folder may move."""
        if name not in self.input_columns:
            yield from super().contents(name)
            return
        read = set(self.shuffled[:_FILES_READ].tolist())
        for position, cell in enumerate(self.frame[name]):
            if not isinstance(file := self.located(cell), Path):
                yield np.asarray(self._photo_or_none(position) or 0)
            elif not file.is_file():
                yield None
            else:
                yield np.fromfile(file, "u1") if position in read else file.stat().st_size

    def upload(self, source: Source) -> Image.Image:
        if isinstance(source, str | os.PathLike):
            file = existing(source, "image")
            self.limits.enforce("upload_bytes", file.stat().st_size, "The file has {} bytes")
            source = file.read_bytes()
        elif isinstance(source, bytes):
            self.limits.enforce("upload_bytes", len(source), "The file has {} bytes")
        return open_photo(source, self.limits)

    def distances(self, position: int, others: Positions) -> Floats:
        stored = len(self.base.frame)
        thumbnails = np.array(
            [
                self.base._thumbnail(each) if each < stored else self._shrink(each)
                for each in [position, *others.tolist()]
            ]
        )
        return np.abs(thumbnails[1:] - thumbnails[0]).mean(1)

    def _opened(self, cell: Any) -> Image.Image:
        source = self.located(cell)
        if isinstance(source, Path) and not source.is_file():
            raise MeaError(
                f"There is no image {_name(cell)!r}.", private=f"it was looked for at {source}"
            )
        return open_photo(source, self.limits)

    def _photo_or_none(self, position: int) -> Image.Image | None:
        try:
            return self.photo(position)
        except MeaError:  # One damaged file does not keep the rest from being used.
            return None

    def _readable(self) -> Positions:
        """A sample to try the model on. One damaged file should not keep the rest from opening."""
        readable, errors = [], []
        for position in self.shuffled[:_SAMPLE]:
            try:
                self.photo(position)
                readable.append(position)
            except MeaError as error:
                errors.append(error)
        if not readable:
            raise errors[0]
        return np.array(readable)

    def _shrink(self, position: int) -> Floats:
        return thumbnail(self.photo(position))

    def _guess(self) -> Any:
        first = self.frame.iloc[0]
        paths = [name for name, cell in first.items() if str(cell).lower().endswith(_SUFFIXES)]
        if len(paths) != 1:
            raise MeaError(f"Name the images with image_column. The data has {some(self.frame)}.")
        return paths[0]

    def _misfit(self, error: BaseException) -> str:
        return (
            f"The model failed on these images ({cause(error)}). A function should take a list of "
            "PIL images. A torch module needs preprocess, which turns one into its tensor."
        )


def thumbnail(photo: Image.Image) -> Floats:
    """A few pixels from 0 to 1, by which pictures are compared."""
    return np.asarray(photo.resize(_THUMBNAIL), dtype=float).ravel() / 255


def _name(cell: Any) -> str:
    """Of a file outside the data's folder only the name, since its path tells of the server."""
    if not isinstance(cell, str | os.PathLike):
        return "a picture"
    path = PureWindowsPath(cell)  # which reads either kind of slash
    is_outside = path.anchor or ".." in path.parts or str(path).startswith("~")
    return path.name if is_outside else str(cell)


def _in_grey(batch: Batch) -> Batch:
    return [image.convert("L") for image in batch]


def _as_array(batch: Batch) -> np.ndarray:
    """A failure here is the model's to report, so pictures of several sizes stay a list."""
    arrays = [np.asarray(image) for image in batch]
    return np.stack(arrays) if len({array.shape for array in arrays}) == 1 else arrays  # type: ignore[return-value]


def _encoding(preprocess: Any) -> Callable[[Batch], Any]:
    """A transformers image processor, or any function from one image to a tensor."""
    import torch

    def plain(image: Image.Image) -> np.ndarray:
        return np.atleast_3d(np.asarray(image)).transpose(2, 0, 1) / 255

    if hasattr(preprocess, "from_pretrained"):
        return lambda batch: preprocess(batch, return_tensors="pt")["pixel_values"]
    return lambda batch: torch.stack([torch.as_tensor((preprocess or plain)(i)) for i in batch])
