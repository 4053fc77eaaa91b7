"""Images from a folder or a zip file."""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import polars as pl

from workbench import Block, Facts, File, InputError, Result, Role, Table, progress, reader, stored
from workbench.toolkit import note_on

if TYPE_CHECKING:
    from PIL.Image import Image

SUFFIXES = ".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp"
MAX_IMAGES = 5_000
MAX_PIXELS = 80_000_000
SIDE = 224
ROLES: dict[str, Role] = {"image": "text", "width": "count", "height": "count"}


@stored("workbench_anomaly.Images")
@dataclass(frozen=True, eq=False)
class Images(Result):
    """Images by their paths in a folder, sorted, each shrunk or stretched to the square that the backbone sees."""

    noun: ClassVar[str] = "a set of images"

    names: list[str]
    sizes: list[tuple[int, int]]
    """The width and height that each had."""
    squares: list[bytes]
    """Red, green and blue, row by row."""

    def content(self) -> Mapping[str, Any]:
        return {"images": self.names}

    def view(self) -> list[Block]:
        rows = [(name, *size) for name, size in zip(self.names, self.sizes, strict=True)]
        table = pl.DataFrame(rows, list(ROLES), orient="row")
        return [Facts({"Images": len(self.names)}), Table("Images", table, id="images", roles=ROLES)]


@reader(*SUFFIXES, many="either")
def read_images(file: File) -> Images:
    members = file.members()
    files = [member for member in members if member.suffix in SUFFIXES]
    if len(files) > MAX_IMAGES:
        raise InputError(
            f"{file.name} holds {len(files):,} images; the limit is {MAX_IMAGES:,}. "
            "Save a detector that is fitted on some, and score the others in parts."
        )
    sizes, squares = [], []
    for done, member in enumerate(files):
        image = _opened(member)
        sizes.append(image.size)
        squares.append(image.resize((SIDE, SIDE)).tobytes())
        progress("Reading images", done + 1, len(files))
    others = [member.name for member in members if member.suffix not in SUFFIXES]
    notes = note_on(others, "Set aside as no images")
    return Images([member.name for member in files], sizes, squares, notes=notes)


def _opened(file: File) -> "Image":
    """Return an image upright and in 8-bit colour."""
    from PIL import Image, ImageOps

    content = file.read()
    try:
        image = Image.open(io.BytesIO(content), formats=["PNG", "JPEG", "BMP", "TIFF", "WEBP"])
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        upright = ImageOps.exif_transpose(image)
        if upright.mode.startswith(("I", "F")):  # Plain conversion would turn everything above 255 white.
            deep = upright.convert("F")
            gain = 255 / (float(np.asarray(deep).max()) or 1)
            upright = deep.point(lambda value: value * gain)
        return upright.convert("RGB")
    except Image.DecompressionBombError:
        raise InputError(f"{file.name} is over the limit of {MAX_PIXELS:,} pixels. Shrink it.") from None
    except (OSError, ValueError, SyntaxError):
        raise InputError(f"{file.name} is damaged or is no image. Replace it or take it out.") from None
