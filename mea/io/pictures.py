"""Opening an image as a person sees it."""

import io
import os
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from mea.errors import MeaError
from mea.io.files import existing
from mea.limits import Limits

Source = str | os.PathLike[str] | bytes | Image.Image | np.ndarray

# Not every format that Pillow has: some start other programs.
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF")


def open_photo(source: Source, limits: Limits) -> Image.Image:
    """Upright, in 8-bit RGB, and with anything transparent on white."""
    name = Path(source).name if isinstance(source, Path) else "The picture"
    try:
        image = _lazily(source)
        limits.enforce("image_pixels", image.width * image.height, "The picture has {} pixels")
        return _as_rgb(ImageOps.exif_transpose(image))
    except MeaError:
        raise
    except Image.DecompressionBombError:
        raise MeaError(f"{name} has too many pixels (limits.image_pixels).") from None
    except (OSError, SyntaxError, ValueError, TypeError):
        raise MeaError(
            f"{name} could not be read. It is damaged, or not one of {', '.join(FORMATS)}."
        ) from None


def _lazily(source: Source) -> Image.Image:
    if isinstance(source, Image.Image):
        return source
    if isinstance(source, np.ndarray):
        scaled = (255 * source).round().astype("u1") if source.dtype.kind == "f" else source
        return Image.fromarray(scaled)
    content = source if isinstance(source, bytes) else existing(source, "image").read_bytes()
    return Image.open(io.BytesIO(content), formats=FORMATS)


def _as_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # Pillow would clip 16 bits to white, and not scale them.
        image = Image.fromarray((np.asarray(image) / 257).round().clip(0, 255).astype("u1"))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
